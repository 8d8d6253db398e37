//! Tests of `stress` and `grade --shrink`.

use rustix::process::{Pid, Signal, kill_process};

use crate::adding::{DOUBLE, doubling};
use crate::test_dir::{CHECKOUT, Ran, TestDir, c, wait_until};

const SHAPE: &str = "[input]\nshape = \"n: 1..10^6\"";

fn wrong_when(dir: &TestDir, condition: &str, fault: &str) {
    dir.file("a.c", c(&format!("{DOUBLE} if ({condition}) {fault};")));
}

#[test]
fn a_seed_repeats_the_search_for_any_number_of_jobs() {
    let dir = doubling(SHAPE);
    wrong_when(&dir, "n >= 777", "puts(\"more\")");
    let search =
        |jobs| dir.run(&format!("stress p a.c --seed 7 --budget 2m --format json -j {jobs}"));
    let found = search(1).exits(1).json();
    assert_eq!(found, search(3).json());
    let shown = ["verdict", "input", "expected", "output"].map(|key| &found["counterexample"][key]);
    assert_eq!(shown, ["WA", "777\n", "1554\n", "1554\nmore\n"]);
    assert_eq!(found["seed"], 7);
}

#[test]
fn a_crash_is_found_and_saved_as_a_case() {
    let dir = doubling(SHAPE);
    wrong_when(&dir, "n == 1000000", "abort()");
    dir.grade("a.c").is("AC");
    dir.run("stress p a.c --seed 1 --budget 2m --save").exits(1).says("added secret/stress-1");
    dir.grade("a.c").is("RE");
}

#[test]
fn a_right_solution_raises_no_alarm() {
    let dir = TestDir::new();
    for problem in ["two-coins", "full-board"] {
        let brute = format!("'{CHECKOUT}/reference/{problem}/brute.rs'");
        let ran = dir.run(&format!("stress {problem} {brute} --seed 3 --budget 1s --format json"));
        let result = ran.exits(0).json();
        assert!(result["counterexample"].is_null() && result["tried"].as_u64() > Some(0));
    }
}

#[test]
fn a_one_cell_mistake_shrinks_to_one_cell() {
    let dir = TestDir::new();
    dir.tool(&format!("rustc -O --edition 2021 '{CHECKOUT}/reference/full-board/mistakes.rs'"));
    let line = "grade full-board --case secret/thousand-boards";
    dir.run(&format!("{line} -- ./mistakes one-cell-takes-one")).exits(1).says("hint: --shrink");
    let ran = dir.run(&format!("{line} --shrink --format json -- ./mistakes one-cell-takes-one"));
    assert_eq!(ran.is("WA").json()["counterexample"]["input"], "1 1\n.\n");
}

#[test]
fn a_board_with_no_row_to_spare_still_gets_smaller() {
    let dir = TestDir::new();
    dir.tool(&format!("rustc -O --edition 2021 '{CHECKOUT}/reference/two-coins/mistakes.rs'"));
    let line = "grade two-coins --case secret/ten-presses --shrink --format json";
    let found =
        dir.run(&format!("{line} -- ./mistakes limit-nine")).json()["counterexample"].clone();
    assert!(found["input"].as_str().unwrap().len() < 60 && found["expected"] == "10\n", "{found}");
}

#[test]
fn a_failing_reference_is_the_problems_fault() {
    let dir = doubling(SHAPE);
    dir.file("a.c", c(DOUBLE)).file("problems/p/solver.c", c(&format!("{DOUBLE} return n > 5;")));
    dir.run("stress p a.c --seed 1 --budget 2m").exits(3).says("the reference got RE");
    // The failing input is kept, even though the reference fails during shrinking.
    dir.file("problems/p/solver.c", c(&format!("{DOUBLE} return n == 1;")));
    let ran = dir.case("secret/1", "900", "1800").grade("--case secret --shrink -- echo 0");
    assert_eq!(ran.exits(3).json()["counterexample"]["input"], "900\n");
}

#[test]
fn shrinking_keeps_the_verdict_and_the_validators_consent() {
    let dir = doubling(&format!("{SHAPE}\nvalidator = \"v.c\""));
    dir.file("problems/p/v.c", c(r#"int n; scanf("%d", &n); return n > 1 && n < 600;"#));
    dir.case("secret/1", "900000", "1800000");
    for (fault, smallest) in
        [("puts(\"more\")", "600\n"), ("n < 800 ? abort() : puts(\"more\")", "800\n")]
    {
        wrong_when(&dir, "n > 1", fault);
        assert_eq!(dir.grade("a.c --shrink").is("WA").json()["counterexample"]["input"], smallest);
    }
}

#[test]
fn a_case_that_is_itself_wrong_is_not_shrunk() {
    let dir = doubling(SHAPE);
    dir.file("a.c", c(DOUBLE));
    dir.case("secret/1", "50", "stale")
        .grade("a.c --shrink")
        .exits(2)
        .says("gets AC against the reference");
    dir.case("secret/1", "0", "stale").grade("a.c --shrink").exits(2).says("not a valid input");
}

#[test]
fn without_a_shape_lines_and_words_are_removed_under_the_validator() {
    let dir = doubling("");
    let reading = r#"int n, a, sum = 0, count = 0; scanf("%d", &n); while (scanf("%d", &a) == 1) count++, sum += "#;
    dir.file("problems/p/solver.c", c(&format!(r#"{reading} a; printf("%d", sum);"#)));
    dir.file("problems/p/v.c", c(&format!("{reading} a; return n != count;")));
    dir.file("a.c", c(&format!(r#"{reading} abs(a); printf("%d", sum);"#)));
    dir.case("sample/1", "8\n1 2 3 4\n5 -6 7 8\n", "24");
    dir.grade("a.c --shrink").exits(2).says("add a `shape` or a `validator`");
    dir.case("sample/2", "동전", "0")
        .run("stress p a.c")
        .exits(2)
        .says("add a `shape` or a `generator`");
    dir.problem("reference = \"solver.c\"\n[input]\nvalidator = \"v.c\"");
    assert_eq!(dir.grade("a.c --shrink").json()["counterexample"]["input"], "1\n-6\n");
}

#[test]
fn a_generator_can_stand_in_for_a_shape() {
    let dir = doubling("[input]\ngenerator = \"g.c\"");
    dir.file("problems/p/g.c", c(r#"printf("%d\n", atoi(argv[argc - 1]) % 10);"#));
    wrong_when(&dir, "n == 7", "puts(\"more\")");
    let ran = dir.run("stress p a.c --seed 1 --budget 2m --format json");
    assert_eq!(ran.exits(1).json()["counterexample"]["input"], "7\n");
}

#[test]
fn an_interrupt_keeps_the_best_so_far() {
    let dir = doubling(&format!("{SHAPE}\n[limits]\ntime = 60"));
    dir.case("secret/1", "900000", "1800000");
    // This program stalls on the first smaller candidate, so that the interrupt comes during
    // shrinking.
    let stall = format!(
        "n == 900000 ? puts(\"more\") : mkdir(\"{}\", 0700) + sleep(90)",
        dir.at("stalled")
    );
    wrong_when(&dir, "n > 1", &stall);
    let grader = dir.start("grade p a.c --shrink --sandbox none --format json");
    wait_until("shrinking has begun", || dir.path("stalled").exists());
    kill_process(Pid::from_child(&grader), Signal::INT).unwrap();
    let found = Ran::from(grader).exits(130).json()["counterexample"].clone();
    assert!(found["input"] == "900000\n" && found["minimal"] == false, "{found}");
}
