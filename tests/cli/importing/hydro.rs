//! Hydro's test data and exported problems.

use super::{NUMBER_IN, WRONG_FROM_THREE};
use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c};

fn hydro(config: &str, numbers: &[u32]) -> TestDir {
    let dir = TestDir::new();
    dir.file("p/config.yaml", config).doubles("p/#.in", "p/#.out", numbers);
    dir
}

#[test]
fn subtasks_keep_their_limits_points_and_conditions() {
    let dir = hydro(
        "time: 1500ms\nmemory: 64m\nsubtasks:
        - {id: 1, score: 20, type: sum, cases: [{input: 1.in, output: 1.out}, {input: 3.in, output: 3.out}]}
        - {id: 2, score: 30, type: min, time: 3s, cases: [{input: 2.in, output: 2.out}]}
        - {id: 3, if: [1], cases: [{input: 2.in, output: 2.out}]}",
        &[1, 2, 3],
    );

    dir.run("import p").exits(0).says("1.5 s and 64 MiB");
    assert!(dir.read("problems/p/problem.toml").contains("time = \"3s\""));
    assert_eq!(dir.file("w.c", c(WRONG_FROM_THREE)).score_of("w.c"), 40.0);
    assert_eq!(dir.file("a.c", c(DOUBLE)).score_of("a.c"), 100.0);
}

#[test]
fn an_exported_problem_has_its_statement_and_cases_by_their_names() {
    let dir = TestDir::new();
    dir.file("p/problem.yaml", "title: Twice")
        .file("p/problem_en.md", "Double it. ![](file://a.png)");
    dir.file("p/additional_file/a.png", "A").doubles(
        "p/testdata/a#.in",
        "p/testdata/a#.out",
        &[1, 2, 3],
    );

    dir.run("import p").exits(0).says("Hydro").says("1 s and 256 MiB");
    assert_eq!(dir.read("problems/p/a.png"), "A");
    assert_eq!(dir.score_of("-- echo 6"), 34.0);
}

#[test]
fn each_type_of_checker_is_called_in_its_own_way() {
    // Each takes the answer's negative too, and those that can give half for anything else.
    for (kind, checker, otherwise) in [
        (
            "testlib",
            r#"if (IS_NEAR(argv[2], argv[3])) return 0; fputs("points 50", stderr); return 7;"#,
            50.0,
        ),
        ("hustoj", "return IS_NEAR(argv[3], argv[2]) ? 0 : 5;", 0.0),
        ("qduoj", "return abs(NUMBER_IN(argv[2])) != 2 * NUMBER_IN(argv[1]);", 0.0),
        (
            "lemon",
            r#"fprintf(fopen(argv[5], "w"), "%d", atoi(argv[4]) / (2 - IS_NEAR(argv[2], argv[3])));"#,
            50.0,
        ),
        ("syzoj", r#"puts(IS_NEAR("user_out", "answer") ? "100" : "50");"#, 50.0),
    ] {
        let dir = hydro(&format!("checker_type: {kind}\nchecker: chk.c"), &[1]);
        let is_near =
            "#define IS_NEAR(output, answer) (abs(NUMBER_IN(output)) == NUMBER_IN(answer))\n";
        dir.file("p/chk.c", c(&format!("{NUMBER_IN}{is_near}{checker}"))).run("import p").exits(0);
        assert_eq!(
            [-2, 3].map(|output| dir.score_of(&format!("-- echo {output}"))),
            [100.0, otherwise],
            "{kind}"
        );
    }
}

#[test]
fn what_cannot_be_kept_is_named() {
    hydro("checker: chk.cc", &[1]).loses("`checker_type` does not say");
    hydro("cases: [{input: 1.in, memory: 1g}, {input: 2.in}]", &[1, 2])
        .loses("memory limits that differ");
    hydro("score: 10\ncases: [{input: 1.in}]", &[1]).loses("`score` beside `cases`");
    hydro("score: 50\ncases: [{input: 1.in}, {input: 2.in}]", &[1, 2]).run("import p").exits(0);
    hydro("type: submit_answer", &[1]).refuses("handed in as files");
    hydro("subtasks: [{type: max, cases: [{input: 1.in}]}]", &[1]).refuses("scored by `max`");
    hydro("time: soon", &[1]).refuses("1s or 500ms");
}

#[test]
fn only_a_judges_config_keeps_pairs_from_being_graded_in_place() {
    let dir = TestDir::new();
    dir.file("p/1.in", "1\n").file("p/1.out", "ok\n").file("a.sh", "echo ok");
    dir.file("p/config.yml", "theme: dark").run("grade ./p a.sh").exits(0);

    for config in ["time: 2s", "memory: 1m", "filename: a", "{ \"type\": interactive }"] {
        dir.file("p/config.yml", config).run("grade ./p a.sh").exits(2).says("tribunal import");
    }
}

#[test]
fn partial_points_are_rounded_down() {
    for (kind, checker) in [
        ("testlib", r#"fputs("points 0.5 half", stderr); return 7;"#),
        ("testlib", r#"/* _pc(50) */ fputs("partially correct (50) half", stderr); return 50;"#),
        ("syzoj", r#"puts("50");"#),
    ] {
        let cases = "cases: [{input: 1.in, output: 1.out, score: 33}]";
        let dir = hydro(&format!("checker_type: {kind}\nchecker: chk.c\n{cases}"), &[1]);
        dir.file("p/chk.c", c(checker)).run("import p").exits(0);
        let score = dir.score_of("-- echo 2");
        assert!((score - 16.0).abs() < 1e-9, "{checker} gave {score}");
    }
}

#[test]
fn subtasks_follow_the_judges_defaults() {
    let dir = hydro(
        "time: 2s\nsubtasks:
        - {score: 20, time: 0, memory: ~, if: [9], cases: [{input: 1.in, output: 1.out, score: 50}]}
        - {score: 5, type: sum, cases: [{id: 2, input: 1.in, output: 1.out}, {id: 1, input: 2.in, output: 2.out}]}",
        &[1, 2],
    );
    dir.run("import p").exits(0).says("2 s and 256 MiB");
    assert_eq!(dir.score_of("-- echo 2"), 23.0);
}

#[test]
fn only_the_names_that_hydro_knows_are_cases() {
    for (input, answer, score) in [
        ("a#.in.txt", "a#.ans.txt", 50.0),
        ("input#.txt", "output#.txt", 50.0),
        ("a.in#", "a.ou#", 50.0),
        ("#-large.in", "#-large.out", 50.0),
        ("a1-#.in", "a1-#.out", 0.0),
    ] {
        let dir = hydro("time: 1s", &[]);
        dir.doubles(&format!("p/{input}"), &format!("p/{answer}"), &[1, 2]);
        dir.doubles("p/sample.in", "p/sample.out", &[1]);
        dir.run("import p").exits(0).says("took 2 cases").says("sample.in");
        assert_eq!(dir.score_of("-- echo 2"), score, "{input}");
    }
}
