//! Tests of `run`, and of `add` with no reference.

use std::time::Duration;

use crate::live::Live;
use crate::test_dir::{CHECKOUT, TestDir, c, has, levels};

const SUM: &str =
    r#"long n, sum = 0; while (printf("n? "), scanf("%ld", &n) == 1) printf("%ld\n", sum += n);"#;

#[test]
fn output_passes_through_and_measurements_go_beside_it() {
    for dir in TestDir::for_each_user() {
        dir.file(
            "a.c",
            c(r#"for (int c; (c = getchar()) != EOF;) putchar(c); fputs("note\n", stderr);"#),
        );
        dir.file("in.txt", "\u{feff}a\x1b[1m\r\nb").problem("").case("secret/1", "1\n", "ok\n");

        for ran in [
            dir.run("run a.c --input in.txt"),
            dir.type_in("run a.c", dir.read("in.txt").as_bytes()),
        ] {
            assert_eq!(ran.exits(0).stdout, "a\x1b[1m\nb\n");
            assert!(
                ran.stderr.starts_with("note\nexited with code 0 · ")
                    && ran.stderr.contains(" MiB")
            );
        }
        assert_eq!(dir.run("run a.c --problem p --case 1").says("not compared").stdout, "1\n");

        let result = dir.type_in("run a.c --format json", b"7\r\n").is("AC").json();
        assert!(result["output"] == "7\n" && result["stderr"] == "note\n", "{result}");
        assert!(result["cpu_ms"].is_number() && result["memory_kib"].as_u64() > Some(0));
    }
}

#[test]
fn each_failure_has_its_verdict() {
    let dir = TestDir::with_problem("[limits]\ntime = 0.2\nmemory = 32\noutput = 1");
    for (code, verdict) in [
        ("return 3;", "RE"),
        ("for (;;);", "TLE"),
        ("pause();", "TLE"),
        ("FILL(99 << 20);", "MLE"),
        ("for (;;) puts(\"y\");", "OLE"),
        ("no", "CE"),
    ] {
        dir.file("a.c", c(code)).type_in("run a.c --problem p --format json", b"1\n").is(verdict);
    }
    dir.run("run a.c").exits(1).says("the compiler said");
    dir.run("run a.c --input nothing").exits(2).says("cannot read nothing");
    dir.case("secret/2", "", "")
        .run("run a.c --problem p --case secret")
        .exits(2)
        .says("matches 2 cases");
}

#[test]
fn a_prompt_shows_before_the_answer_is_typed_and_thinking_costs_no_time() {
    let dir = TestDir::with_problem("[limits]\ntime = 0.2\nwall = 0.5");
    dir.file("a.c", c(&format!("{SUM} puts(\"\\033[2J\");")));

    for level in levels() {
        let mut live = Live::at_a_terminal(&dir, &format!("run a.c --problem p --sandbox {level}"));
        live.until("n? ");
        std::thread::sleep(Duration::from_secs(1));
        live.types("5\n").until("n? ");
        live.types("6\n").until("11");
        live.types("\x04").until("\\x1B[2J");
        live.until("exited with code 0");
        assert_eq!(live.exit_code(), Some(0));
    }

    let mut live = Live::at_a_terminal(&dir, "run a.c");
    live.until("n? ");
    assert_eq!(live.interrupt(), Some(130));
}

#[test]
fn a_pipe_is_answered_line_by_line_and_need_not_end() {
    let dir = TestDir::new();
    let mut live = Live::piped(&dir, "run -- sh -c 'read n; echo got $n; read n'");
    live.types("5\n").until("got 5");
    live.types("6\n").until("exited with code 0");
}

#[test]
fn typed_input_can_be_opened_by_name() {
    if has("python3") {
        let dir = TestDir::new();
        dir.file("a.py", "print(open('/dev/stdin').read().upper())");
        for level in levels() {
            let mut live = Live::at_a_terminal(&dir, &format!("run a.py --sandbox {level}"));
            live.types("word\n\x04").until("WORD");
        }
    }
}

#[test]
fn an_interactive_problem_shows_its_whole_dialogue() {
    let dir = TestDir::new();
    let solver = format!("'{CHECKOUT}/reference/hidden-coin.rs' --problem hidden-coin");
    let ran = dir.run(&format!("run {solver}"));
    let marks: Vec<_> =
        ran.exits(0).says("AC accepted").stdout.lines().map(|line| &line[..2]).collect();
    assert!(
        marks.len() > 3 && marks.chunks(2).all(|pair| pair[0] == "< " && pair[1..] != ["< "]),
        "{}",
        ran.stdout
    );

    let result = dir.run(&format!("run {solver} --format json")).is("AC").json();
    assert_eq!(result["dialogue"], ran.stdout);
    dir.run("run --problem hidden-coin -- echo nonsense").exits(1).says("> nonsense");
}

#[test]
fn a_case_brings_its_arguments_and_its_files() {
    let config = "[files]\ninput = \"in.txt\"\noutput = \"out.txt\"\n[[cases]]\nmatch = \"1\"\nargs = [\"word\"]";
    let dir = TestDir::with_problem(config);
    dir.file("a.sh", "echo $1 $(cat in.txt) > out.txt");
    assert_eq!(dir.run("run a.sh --problem p --case 1").exits(0).stdout, "word 1\n");
    assert_eq!(dir.type_in("run a.sh --problem p", b"2").exits(0).stdout, "2\n");
}

#[test]
fn an_answer_can_be_added_where_there_is_no_reference() {
    let dir = TestDir::with_problem("[input]\nshape = \"n: 1..9\"");
    dir.file("2.in", "2\r\n").file("2.out", "four\r\n").file("big.in", "10");
    dir.run("add p 2.in").exits(2).says("--expected");
    dir.run("add p big.in --expected 2.out").exits(2).says("not a valid input");
    dir.run("add p 2.in --expected 2.out").exits(0).says("added secret/2").says("pinned");
    assert_eq!(dir.read("problems/p/tests/secret/2.out"), "four\n");
    assert_eq!(dir.grade("-- echo four").verdicts(), "WA AC");

    dir.problem("[checker]\npath = \"no.c\"").file("problems/p/no.c", c("return 1;"));
    dir.run("add p big.in --expected 2.out").exits(2).says("as an output its answer gets WA");
}
