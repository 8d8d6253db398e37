//! Tasks of CMS and task-maker.

use super::{NUMBER_IN, WRONG_FROM_THREE};
use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c};

const TASK: &str =
    "name: twice\ntitle: Twice\ntime_limit: 1.5\nmemory_limit: 64\ninfile: ''\noutfile: ''\n";

/// Its inputs are 1, 2 and 3, in subtasks of 40 and 60 points.
fn task(more: &str) -> TestDir {
    let dir = TestDir::new();
    dir.file("p/task.yaml", format!("{TASK}{more}")).file("p/sol/solution.c", c(DOUBLE));
    dir.file("p/gen/GEN", "# n\n#ST: 40\n#STNAME: small\n#COPY: gen/first.txt\n2\n\n#ST: 60\n#STNAME: large\n3 # the last\n");
    dir.file("p/gen/first.txt", "1\n").file("p/gen/generator.c", c("puts(argv[1]);"));
    dir
}

#[test]
fn a_task_is_generated_with_its_limits_subtasks_and_labels() {
    let dir = task("");
    let labelled = |large: &str| {
        format!("// @check-accepted: small\n// @check-{large}: large\n{}", c(WRONG_FROM_THREE))
    };
    dir.file("p/sol/wrong.c", labelled("wrong-answer")).file("p/sol/plain.c", c(DOUBLE));

    dir.run("import p")
        .exits(0)
        .says("1.5 s and 64 MiB")
        .says("2 labelled solutions")
        .says("sol/plain.c");
    dir.run("verify p").exits(0);
    assert_eq!(dir.score_of("p/sol/wrong.c"), 40.0);

    dir.file("p/sol/wrong.c", labelled("accepted")).run("import p --id mislabelled").exits(0);
    dir.run("verify mislabelled").exits(1);
}

#[test]
fn cases_gen_names_generators_and_dependencies() {
    let dir = task("");
    dir.file("p/gen/cases.gen", ": GEN echo gen/generator.c N\n: SUBTASK 40 large\n: RUN echo 3\n: SUBTASK 60 small\n: STDEP large\n: GEN echo\n1\n");

    let checks = "// @check-wrong-answer: large\n// @check-accepted: small\n";
    dir.file("p/sol/wrong.c", checks.to_owned() + &c(WRONG_FROM_THREE));
    dir.run("import p").exits(0).says("took 2 cases");
    dir.run("verify p").exits(0);
    let graded = dir.grade("-- echo 2");
    assert_eq!((graded.verdicts().as_str(), graded.json()["score"].as_f64()), ("WA AC", Some(0.0)));
}

#[test]
fn stored_cases_use_files_unless_told_otherwise() {
    let dir = TestDir::new();
    dir.file("p/task.yaml", "nome: Twice\ntimeout: 3\nmemlimit: 32\nn_input: 2");
    dir.doubles("p/input/input#.txt", "p/output/output#.txt", &[0, 1]);

    dir.run("import p")
        .exits(0)
        .says("3 s and 32 MiB")
        .says("input.txt in place of standard input");
    assert_eq!(dir.score_of("-- cp input.txt output.txt"), 50.0);
}

#[test]
fn a_checker_prints_its_share_and_a_grader_becomes_a_driver() {
    let dir = task("");
    dir.file(
        "p/check/checker.c",
        c(&format!(
            r#"{NUMBER_IN}puts(NUMBER_IN(argv[2]) == NUMBER_IN(argv[3]) ? "1.0" : "0.25");"#
        )),
    );
    dir.file(
        "p/sol/grader.c",
        c(r#"int twice(int), n; scanf("%d", &n); printf("%d\n", twice(n));"#),
    );
    dir.file("p/sol/solution.c", "int twice(int n) { return 2 * n; }");

    dir.run("import p").exits(0).says("drivers for c");
    dir.run("verify p").exits(0);
    assert_eq!(
        dir.file("w.c", "int twice(int n) { return n < 3 ? 2 * n : 0; }").score_of("w.c"),
        55.0
    );
}

#[test]
fn what_cannot_be_kept_is_named() {
    task("novel: 1").loses("`novel` in task.yaml");
    task("output_only: true").refuses("handed in as files");
    task("score_type: GroupThreshold").refuses("`GroupThreshold`");
    task("").file("p/check/manager.cpp", "").refuses("a manager");
    task("").file("p/gen/GEN", "#ST: many").refuses("gen/GEN:1");
}

#[test]
fn score_parameters_count_only_beside_a_type_and_a_count() {
    for (settings, score) in [
        ("score_type_parameters: [[10, 2], [90, 1]]", 40.0),
        ("score_type: GroupMin\nn_input: 3\nscore_type_parameters: [[10, 2], [90, 1]]", 10.0),
        (
            "score_type: GroupMin\nn_input: 3\nscore_type_parameters: [[15, ['001']], [85, ['002']]]",
            15.0,
        ),
        ("score_type: Sum\nn_input: 3\nscore_type_parameters: 7", 14.0),
    ] {
        let dir = task(settings);
        dir.run("import p").exits(0).says("took 3 cases").says("blank line");
        assert_eq!(dir.file("w.c", c(WRONG_FROM_THREE)).score_of("w.c"), score, "{settings}");
    }
}

#[test]
fn a_lone_subtask_is_a_sum_only_to_task_maker() {
    for (config, score) in [("task.yaml", 0.0), ("task.yaml.orig", 50.0)] {
        let dir = task("");
        dir.file(&format!("p/{config}"), TASK).file("p/gen/GEN", "#ST: 100\n1\n3\n");
        dir.run("import p").exits(0);
        assert_eq!(dir.score_of("-- echo 2"), score, "{config}");
    }
}

#[test]
fn cases_that_are_counted_must_be_there() {
    task("n_input: 4").loses("`n_input` is 4");
    task("n_input: 4\nscore_type: Sum\nscore_type_parameters: 25").refuses("input3.txt");
    task("n_input: 3\nscore_type: GroupMin\nscore_type_parameters: [[100, ['000', '007']]]")
        .refuses("007");
}
