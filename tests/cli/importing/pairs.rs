//! Folders of inputs and answers, in no judge's format.

use serde_json::json;

use super::NUMBER_IN;
use crate::test_dir::{TestDir, c};

#[test]
fn every_way_of_naming_pairs_is_matched() {
    for (input, answer) in [
        ("#.in", "#.out"),
        ("in/#.txt", "out/#.txt"),
        ("SUM#.INP", "SUM#.OUT"),
        ("I.#", "O.#"),
        ("Test0#/SUM.INP", "Test0#/SUM.OUT"),
        ("#/input.txt", "#/output.txt"),
        ("sum.in.#", "sum.out.#"),
    ] {
        let dir = TestDir::new();
        dir.doubles(&format!("p/{input}"), &format!("p/{answer}"), &[1, 2, 3]);
        dir.run("import p").exits(0).says("took 3 cases");
        assert_eq!(dir.grade("-- echo 4").verdicts(), "WA AC WA", "{input}");
    }
}

#[test]
fn lettered_cases_count() {
    let dir = TestDir::new();
    dir.doubles("p/sum.in.#", "p/sum.out.#", &[1]).doubles("p/sum.in.1a", "p/sum.out.1a", &[5]);
    dir.doubles("p/sum.dummy.in.1", "p/sum.dummy.out.1", &[7]);

    dir.run("import p").exits(0).says("took 3 cases");
    assert_eq!(dir.grade("-- echo 2").verdicts(), "WA AC WA");
}

#[test]
fn a_contest_with_a_folder_for_each_task_gives_a_problem_for_each() {
    let dir = TestDir::new();
    let names = ["day/sum/1.in", "day/sum/1.out", "day/tree/tests/1.in", "day/tree/tests/1.out"];
    dir.zip("contest.zip", &names.map(|name| (name, name.as_bytes())));
    dir.run("import contest.zip").exits(0).says("2 of 2 packages");
    dir.run("list").says("sum").says("tree").omits("contest");

    // Subtasks stay together, and what may be either is asked about.
    dir.doubles("parts/subtask1/#.in", "parts/subtask1/#.out", &[1, 2]);
    dir.doubles("parts/subtask2/#.in", "parts/subtask2/#.out", &[3, 4]);
    dir.run("import parts").exits(0).says("took 4 cases");
    dir.doubles("p/sum.in.#", "p/sum.out.#", &[1]).doubles("p/tree.in.#", "p/tree.out.#", &[2]);
    dir.loses("sum, tree may be tasks of their own");
}

#[test]
fn what_is_in_no_pair_is_named_and_is_a_loss_unless_plainly_harmless() {
    let with = |name: &str, content: &str| {
        let dir = TestDir::new();
        dir.doubles("p/#.in", "p/#.out", &[1]).file(&format!("p/{name}"), content);
        dir
    };

    with("README.md", "").run("import p").exits(0).says("left 1 file in no pair: README.md");
    with("lone.in", "").loses("lone.in: it has no answer");
    with("limits.cfg", "").loses("limits.cfg");
    for name in ["chk.cc", "spj.cc", "checker.py"] {
        with(name, "").loses("protocol is not known").run("grade ./p -- cat").exits(2).says(name);
    }
    with("a.c", "fopen(argv[3]").loses("a.c: it may judge");
}

#[test]
fn a_testlib_checker_is_taken_under_any_name() {
    let dir = TestDir::new();
    dir.doubles("p/#.in", "p/#.out", &[1]).file("p/testlib.h", NUMBER_IN);
    dir.file(
        "p/spj.c",
        c("#include \"testlib.h\"\nreturn abs(NUMBER_IN(argv[2])) != NUMBER_IN(argv[3]);"),
    );

    dir.run("import p").exits(0).says("the checker spj.c");
    dir.grade("-- echo -2").is("AC");
}

#[test]
fn a_competitive_companion_file_is_taken() {
    let dir = TestDir::new();
    let mut sent = json!({"name": "A. Echo", "timeLimit": 1000, "memoryLimit": 64, "tests": [{"input": "5\n", "output": "5\n"}]});
    dir.file("a.json", sent.to_string())
        .run("import a.json --id p")
        .exits(0)
        .says("1 s and 64 MiB");
    dir.grade("-- cat").is("AC");
    sent["interactive"] = true.into();
    dir.file("b.json", sent.to_string()).run("import b.json").exits(2).says("no interactor");
}

#[test]
fn series_that_may_be_tasks_and_a_program_that_may_judge_are_named() {
    let dir = TestDir::new();
    dir.doubles("p/apple#.in", "p/apple#.out", &[1, 2]).doubles(
        "p/bread#.in",
        "p/bread#.out",
        &[3, 4],
    );
    dir.run("import p --id both").exits(0).says("apple, bread were taken for cases of one problem");
    dir.file("p/verify.sh", "true").run("import p").exits(2).says("verify.sh: it may judge");
}
