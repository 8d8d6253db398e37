//! `add`.

use crate::test_dir::{Ran, TestDir, c};

pub const DOUBLE: &str = r#"long n; scanf("%ld", &n); printf("%ld\n", 2 * n);"#;

/// A problem `p` that asks for twice a number.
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
