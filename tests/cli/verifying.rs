//! Tests of `tribunal verify`.

use crate::adding::{DOUBLE, DOUBLE_CHECKER, SMALL_AND_LARGE, doubling};
use crate::test_dir::{TestDir, c};

#[test]
fn each_kind_of_fault_makes_a_problem_unfit() {
    let random = r#"long n = 0; read(open("/dev/urandom", O_RDONLY), &n, 7); printf("%ld", n);"#;
    let slow = format!("{DOUBLE} SPIN(600);");
    for (file, content, words) in [
        ("tests/secret/1.in", "10".into(), "FAIL  inputs are valid"),
        ("tests/secret/1.in", "1 \r\n".into(), "the same input as sample/1"),
        ("tests/secret/1.out", "17".into(), "FAIL  answers are current"),
        ("tests/secret/2.in", "5".into(), "has no expected output"),
        ("solver.c", c(random), "FAIL  the reference is deterministic"),
        ("solver.c", c(&slow), "FAIL  the reference is well inside the limits"),
    ] {
        let dir = doubling("[limits]\ntime = 1\n[input]\nshape = \"n: 1..9\"");
        dir.case("secret/1", "9", "18").run("verify p").exits(0).omits("warning");
        dir.file(&format!("problems/p/{file}"), content).run("verify p").exits(1).says(words);
    }
}

#[test]
fn a_bound_that_no_case_reaches_is_a_warning() {
    doubling("[input]\nshape = \"n: 1..10^6\"")
        .run("verify")
        .exits(0)
        .says("no case reaches n = 10^6");
}

#[test]
fn solutions_must_get_their_declared_verdicts() {
    for (declared, code, words) in [
        ("args = \"w\"\nexpect = \"WA\"", 0, ".W."),
        ("args = \"wr\"\nexpect = \"WA\"\nallow = [\"RE\"]", 0, ".WR"),
        ("args = \"r\"\nexpect = [\"WA\", \"RE\"]", 0, "..R"),
        ("args = \"-\"\nexpect = \"AC\"", 0, "..."),
        ("args = \"wr\"\nexpect = \"WA\"", 1, "RE on secret/3"),
        ("args = \"-\"\nexpect = \"WA\"", 1, "no case gives it WA"),
        ("args = \"w\"\nexpect = \"AC\"", 1, "WA on secret/2"),
    ] {
        let dir = doubling(&format!("[[solutions]]\npath = \"s.c\"\n{declared}"));
        let faults = r#"if (n == 2 && strchr(argv[1], 'w')) puts("x"); return n == 3 && strchr(argv[1], 'r');"#;
        dir.file("problems/p/s.c", c(&format!("{DOUBLE} {faults}")));
        dir.case("secret/2", "2", "4").case("secret/3", "3", "6");
        dir.run("verify p").exits(code).says(words);
    }
}

#[test]
fn the_checker_must_accept_each_stored_answer() {
    for reference in ["", "reference = \"solver.c\"\n"] {
        let dir = doubling("");
        let config = format!("{reference}[checker]\npath = \"c.c\"\n");
        dir.problem(&config).file("problems/p/c.c", c(DOUBLE_CHECKER));
        dir.run("verify p").exits(0).says("ok    the checker accepts the answers");

        let ran = dir.case("secret/1", "2", "junk").run("verify p");
        ran.exits(1).says("secret/1: as an output its answer gets WA").says("answers_are_outputs");
        dir.problem(&format!("{config}answers_are_outputs = false")).run("verify p").exits(0);
    }

    let dir = TestDir::with_problem("checker.path = \"c.c\"");
    for (points, code) in [("0.5", 0), ("0", 1)] {
        dir.file("problems/p/c.c", c(&format!(r#"fputs("points {points}", stderr); return 7;"#)));
        dir.run("verify p").exits(code);
    }
}

#[test]
fn the_checker_must_reject_empty_and_garbage_outputs() {
    let read = r#"int in = fgetc(fopen(argv[1], "r")), out = fgetc(fopen(argv[2], "r")),
        answer = fgetc(fopen(argv[3], "r"));"#;
    for (body, code, words) in [
        ("return 0;", 1, "a garbage output gets full marks on every case"),
        ("return out != EOF && out != answer;", 1, "an empty output gets full marks on every case"),
        ("return in != '2' && out != answer;", 0, "an empty output gets full marks on secret/1;"),
        ("if (out != answer) abort();", 0, "a garbage output gets JE on sample/1 and 1 other"),
        ("return out != answer;", 0, "ok    the checker rejects wrong outputs"),
    ] {
        let dir = doubling("");
        dir.problem("checker.path = \"c.c\"").file("problems/p/c.c", c(&format!("{read} {body}")));
        dir.case("secret/1", "2", "4").case("secret/blank", "3", "");
        dir.run("verify p").exits(code).says(words).omits("secret/blank");
    }
}

#[test]
fn the_interactor_must_reject_a_silent_program() {
    let dir = TestDir::with_problem("interactor.path = \"i.c\"");
    for (body, code, words) in [
        ("return 0;", 1, "a program that says nothing passes every case"),
        ("abort();", 0, "warning: a program that says nothing gets JE"),
        ("return getchar() == EOF;", 0, "ok    the interactor rejects silence"),
    ] {
        dir.file("problems/p/i.c", c(body)).run("verify p").exits(code).says(words);
    }
}

#[test]
fn every_case_must_count_or_be_declared_not_to() {
    for (more, code) in [
        ("", 1),
        (", { name = \"extra\", points = 0 }", 0),
        (", { name = \"sample\", points = 0, requires = \"extra/\" }", 0),
    ] {
        let dir = doubling(&SMALL_AND_LARGE.replace(']', &format!("{more}]")));
        dir.case("secret/small/1", "2", "4").case("secret/large/1", "3", "6");
        let ran = dir.case("extra/1", "4", "8").run("verify p");
        assert_eq!(ran.exits(code).stdout.contains("extra/1: failing it costs no"), code == 1);
    }
}

#[test]
fn an_import_declares_the_cases_that_earn_nothing() {
    let dir = TestDir::new();
    dir.file("p/problem.yaml", "problem_format_version: 2025-09\ntype: scoring");
    for (group, points) in [("a", 100), ("b", 0)] {
        let file = |name: &str| format!("p/data/secret/{group}/{name}");
        dir.file(&file("test_group.yaml"), format!("max_score: {points}"));
        dir.file(&file("1.in"), group).file(&file("1.ans"), group);
    }

    dir.run("import p").exits(0);
    assert!(dir.read("problems/p/problem.toml").contains("name = \"secret/b\"\npoints = 0"));
    dir.run("verify p").exits(0);
    assert_eq!(dir.grade("-- cat").is("AC").omits("warning").json()["max_score"], 100);
}
