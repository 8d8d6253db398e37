//! `verify`.

use crate::adding::{DOUBLE, doubling};
use crate::test_dir::c;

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
