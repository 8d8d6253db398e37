//! Tests of `tribunal add`.

use crate::test_dir::{Ran, TestDir, c, skip};

pub const DOUBLE: &str = r#"long n; scanf("%ld", &n); printf("%ld\n", 2 * n);"#;

/// This checker works the answer out for itself, and never reads the stored one.
pub const DOUBLE_CHECKER: &str = r#"long n, said; fscanf(fopen(argv[1], "r"), "%ld", &n);
    return fscanf(fopen(argv[2], "r"), "%ld", &said) != 1 || said != 2 * n;"#;
pub const SMALL_AND_LARGE: &str = r#"groups = [
    { name = "secret/small", points = 40 }, { name = "secret/large", points = 60 }]"#;

/// Makes a folder with a problem `p` that asks for twice a number.
pub fn doubling(config: &str) -> TestDir {
    let dir = TestDir::new();
    dir.problem(&format!("reference = \"solver.c\"\n{config}"));
    dir.file("problems/p/solver.c", c(DOUBLE)).case("sample/1", "1\n", "2\n");
    dir
}

#[test]
fn files_and_standard_input_get_the_next_free_names() {
    let dir = doubling("");
    dir.type_in("add p", b"21").exits(0).says("added secret/1").says("│ 42");
    dir.file("a", "\u{feff}5\r\n").file("b", "6\n").run("add p a b").exits(0);
    dir.type_in("add p - --group secret/big --name most", b"7").exits(0);
    let stored = ["1.in", "1.out", "2.in", "3.out", "big/most.out"];
    let stored = stored.map(|name| dir.read(&format!("problems/p/tests/secret/{name}")));
    assert_eq!(stored, ["21\n", "42\n", "5\n", "12\n", "14\n"]);
}

#[test]
fn nothing_is_overwritten_repeated_or_put_outside() {
    let dir = doubling("");
    dir.type_in("add p --name one", b"5").exits(0);
    dir.file("elsewhere/.keep", "").file("six", "6");
    let before = dir.snapshot("");
    dir.type_in("add p", b"5 \r\n\r\n").exits(0).says("already there, as secret/one");
    dir.run("add p six --name ONE").exits(2).says("already exists");
    for place in ["--name ../../x", "--group ../..", "--group /tmp", "--name .x"] {
        dir.run(&format!("add p six {place}")).exits(2).says("cannot name a case");
    }
    dir.link("problems/p/tests/out", "elsewhere").run("add p six --group out").exits(2);
    assert_eq!(dir.snapshot(""), before);
}

#[test]
fn additions_at_the_same_moment_all_land() {
    let dir = doubling("");
    let start = |number: u32| {
        dir.file(&format!("{number}"), format!("{number}")).start(&format!("add p {number}"))
    };
    for child in (2..10).map(start).collect::<Vec<_>>() {
        Ran::from(child).exits(0);
    }
    assert_eq!(dir.grade("problems/p/solver.c").is("AC").json()["total"], 9);
}

#[test]
fn an_official_answer_is_checked_and_pinned() {
    let dir = doubling("# A comment that must stay.");
    dir.file("in", "4").file("wrong", "9").file("right", "8\r\n");
    let before = dir.snapshot("problems");
    dir.run("add p in --expected wrong").exits(3).says("expected 9, got 8");
    assert_eq!(dir.snapshot("problems"), before);
    dir.run("add p in --expected right").exits(0).says("(pinned)");
    let config = dir.read("problems/p/problem.toml");
    assert!(config.contains("pinned = [\"secret/1\"]") && config.contains("must stay"), "{config}");
}

#[test]
fn an_official_answer_for_a_stored_input_is_not_dropped() {
    let dir = doubling("");
    dir.case("secret/1", "4", "7").file("in", "4").file("right", "8");
    dir.run("add p in --expected right").exits(2).says("without this answer");
    dir.case("secret/1", "4", "8")
        .run("add p in --expected right")
        .exits(0)
        .says("secret/1 (pinned)");
    assert!(dir.read("problems/p/problem.toml").contains("pinned"));
}

#[test]
fn one_invalid_input_or_failure_adds_nothing() {
    let dir = doubling("[input]\nshape = \"n: 1..100\"\nvalidator = \"odd.c\"");
    dir.file(
        "problems/p/odd.c",
        c(r#"int n; scanf("%d", &n); puts("it is even"); return n % 2 ? 0 : 3;"#),
    );
    dir.file("good", "3").file("large", "101").file("even", "4").file("empty", "");
    let before = dir.snapshot("problems/p/tests");
    dir.run("add p good large")
        .exits(2)
        .says("line 1, column 1: expected n, an integer from 1 to 100, found `101`");
    dir.run("add p good even").exits(2).says("it is even");
    dir.run("add p empty").exits(2).says("is empty");
    dir.file("problems/p/solver.c", c("abort();")).run("add p good").exits(3).says("SIGABRT");
    assert_eq!(dir.snapshot("problems/p/tests"), before);
}

#[test]
fn random_cases_are_valid_distinct_and_repeatable() {
    let inputs = [(); 2].map(|()| {
        let dir = doubling("[input]\nshape = \"n: 1..30\"");
        dir.run("add p --random 12 --seed 5").exits(0);
        dir.run("verify p").exits(0).says("13 cases");
        dir.run("add p --random 30").exits(2).says("ask for fewer");
        dir.snapshot("problems/p/tests").into_iter().map(|(_, bytes)| bytes).collect::<Vec<_>>()
    });
    assert_eq!(inputs[0], inputs[1]);
}

#[test]
fn an_official_answer_must_pass_the_checker() {
    let dir = doubling("checker.path = \"c.c\"");
    dir.file("problems/p/c.c", c(DOUBLE_CHECKER)).file("in", "4").file("junk", "junk");
    let before = dir.snapshot("problems");
    dir.run("add p in --expected junk").exits(2).says("answers_are_outputs = false");
    assert_eq!(dir.snapshot("problems"), before);

    dir.file("right", "8").run("add p in --expected right").exits(0);
    dir.problem("reference = \"solver.c\"\n[checker]\npath = \"c.c\"\nanswers_are_outputs = false");
    dir.file("in", "5").run("add p in --expected junk").exits(0);
}

#[test]
fn a_case_goes_into_a_declared_group_or_is_warned_of() {
    let dir = doubling(&format!("input.shape = \"n: 1..99\"\n{SMALL_AND_LARGE}"));
    dir.case("secret/small/1", "2", "4").case("secret/large/1", "3", "6");
    dir.type_in("add p --group SMALL", b"4").exits(0).says("secret/small/2").omits("warning");
    dir.type_in("add p --group secret/large/x", b"5").exits(0).says("secret/large/x/1");
    dir.type_in("add p --group sample", b"6").exits(0).says("sample/2").omits("warning");
    for group in ["mall", "secret", "other/small"] {
        let ran = dir.file("in", "7").run(&format!("add p in --group {group}"));
        ran.exits(2).says("(secret/small, secret/large)").says("--group");
    }
    assert_eq!(dir.grade("problems/p/solver.c").is("AC").stderr, "");

    dir.run("add p in").exits(0).says("warning: secret/1 is in no group");
    assert!(dir.grade("problems/p/solver.c").stderr.contains("secret/1 is in no group"));
    dir.file("class/ann/p.c", c(DOUBLE));
    dir.run("batch class --out out").exits(0).says("warning: in p, secret/1 is in no group");

    dir.file("w.c", c(r#"int n; scanf("%d", &n); printf("%d", n < 50 ? 2 * n : 0);"#));
    dir.run("stress p w.c --seed 1 --budget 2m --save").exits(1).says("stress-1 is in no group");

    dir.problem(&SMALL_AND_LARGE.replace("secret/large", "extra/small"));
    dir.run("add p in --group small").exits(2).says("fits several groups");
}

#[test]
fn a_shape_that_nothing_fits_is_given_up_with_the_cause() {
    let nested = "repeat 2 { ".repeat(5) + "x: 1..5; require x > 9" + &" }".repeat(5);
    for (shape, cause) in [
        ("n: 1..10^6; a[n]: 1..10^9; require n < 0", "`require n < 0` never held"),
        ("a[10^6]: 0..1; k: 1..5; require k > 1; require k > 5", "`require k > 5` never held"),
        ("n: 1..10; m: n+1..n", "the range of m is empty"),
        ("n: 1..9; a[n]: 1..3 distinct; require n > 5", "too few distinct values"),
        ("t: 10..100; repeat t { n: 5..9 }; sum n <= 20", "`sum n <= 20` cannot be kept"),
        ("n: 2..10^5; graph(n, n-2) connected { u, v }", "no such graph"),
        ("n: 10^7..10^8; a[n]: 1..2", "more values than are ever generated"),
        (&nested, "`require x > 9` never held"),
    ] {
        let dir = doubling(&format!("input.shape = \"{shape}\""));
        dir.run("add p --random 1 --seed 1").exits(2).says(cause);
    }

    let dir = doubling("input.shape = \"n: 1..10^6; a[n]: 1..9; require n < 0\"");
    dir.run("stress p --budget 1h -- cat").exits(2).says("`require n < 0` never held");

    let dir = doubling("[input]\nshape = \"n: 1..9\"\nvalidator = \"v.c\"");
    dir.file("problems/p/v.c", c(r#"puts("not today"); return 1;"#));
    dir.run("add p --random 1").exits(2).says("the validator says: not today");
}

#[test]
fn more_cases_than_descriptors_are_added_at_once() {
    let dir = doubling("input.shape = \"n: 1..10^9\"");
    for number in 2..152 {
        dir.file(&format!("in/{number}"), format!("{number}"));
    }
    let few = ["sh", "-c", "ulimit -n 64; exec \"$@\" $FILES", "sh"];
    dir.run_under(&few, "add p --random 100").exits(0).says("secret/random-100");
    let dir = dir.with_env("FILES", "in/*");
    dir.run_under(&few, "add p").exits(0).omits("error");
    assert!(dir.snapshot("problems/p/tests").len() > 2 * 151);
}

#[test]
fn a_write_that_fails_adds_no_case_folder_or_pin() {
    let dir = doubling(&"# A long file.\n".repeat(9000));
    dir.file("a", "2").file("b", "3").file("answer", "4");
    dir.run("regen p").exits(0);
    let listing = || (dir.tool("find problems"), dir.snapshot("problems"));

    // The case fits under this limit on file size, but problem.toml, which must pin it, does not.
    let before = listing();
    let capped = ["sh", "-c", "trap '' XFSZ; ulimit -f 64; exec \"$@\"", "sh"];
    let ran = dir.run_under(&capped, "add p a --expected answer --group new/deep");
    ran.exits(3).says("nothing was added").says("problem.toml");
    assert_eq!(listing(), before);

    // A folder is in the way of the last file that `add` writes.
    dir.file("problems/p/tests/secret/2.out/.keep", "");
    let before = listing();
    dir.run("add p a b").exits(2).says("nothing was added");
    assert_eq!(listing(), before);
}

#[test]
fn a_disk_that_fills_midway_keeps_no_case() {
    let mount = "mount -t tmpfs -o size=16k small problems/p/tests";
    let dir = doubling("");
    let mut probe = dir.command_under(&["unshare", "-rm", "sh", "-c", mount], "");
    if !probe.output().is_ok_and(|output| output.status.success()) {
        return skip("a mount namespace, for a small disk");
    }

    // Each file takes at least a page of the small disk.
    dir.file("a", "2").file("b", "3").file("c", "4");
    let script = format!("{mount}; \"$@\"; echo \"left: [$(ls -A problems/p/tests)]\"");
    let small = ["unshare", "-rm", "sh", "-c", &script, "sh"];
    dir.run_under(&small, "add p a b c --sandbox none").says("No space left").says("left: []");
}

#[test]
fn an_oversized_file_is_refused_by_its_size() {
    let dir = doubling("");
    std::fs::File::create(dir.path("huge")).unwrap().set_len(3 << 30).unwrap();

    // Copying the huge file would exceed this limit on file size.
    let capped = ["sh", "-c", "ulimit -f 64; exec \"$@\" < huge", "sh"];
    for arguments in ["huge", "-", "problems/p/tests/sample/1.in --expected huge"] {
        dir.run_under(&capped, &format!("add p {arguments}")).exits(2).says("is over 2 GiB");
    }
}
