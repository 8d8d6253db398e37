//! DMOJ's problem folders.

use super::{NUMBER_IN, WRONG_FROM_THREE};
use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c, has};

const ONE_CASE: &str = "test_cases: [{in: 1.in, out: 1.out, points: 10}]\n";

fn dmoj(config: &str) -> TestDir {
    let dir = TestDir::new();
    dir.file("p/init.yml", config).doubles("p/#.in", "p/#.out", &[1, 2, 3]);
    dir.file("w.c", c(WRONG_FROM_THREE));
    dir
}

#[test]
fn batches_keep_their_points_and_dependencies() {
    let dir = dmoj(
        "test_cases:
        - {points: 10, batched: [{in: 1.in, out: 1.out}, {in: 2.in, out: 2.out}]}
        - {points: 20, batched: [{in: 3.in, out: 3.out}]}
        - {points: 30, dependencies: [2], batched: [{in: 1.in, out: 1.out}]}
        - {points: 5, in: 2.in, out: 2.out}",
    );

    dir.run("import p")
        .exits(0)
        .says("took 5 cases")
        .says("DMOJ keeps the time and memory limits on its site");
    assert_eq!(dir.score_of("w.c"), 15.0);
    assert_eq!(dir.file("a.c", c(DOUBLE)).score_of("a.c"), 65.0);
}

#[test]
fn cases_are_found_in_an_archive_or_made_by_a_generator() {
    let dir = dmoj("archive: data.zip\ntest_cases: {case_points: [40, 60]}");
    dir.zip(
        "p/data.zip",
        &[
            ("t.1.1.in", b"1"),
            ("t.1.1.out", b"2"),
            ("t.1.2.in", b"3"),
            ("t.1.2.out", b"6"),
            ("t.2.1.in", b"2"),
            ("t.2.1.out", b"4"),
        ],
    );
    dir.run("import p").exits(0);
    assert_eq!(dir.score_of("w.c"), 60.0);

    let dir = dmoj(
        "generator: gen.c\npoints: 50\ntest_cases: [{generator_args: [2]}, {generator_args: [8]}]",
    );
    dir.file("p/gen.c", c(r#"puts(argv[1]); fprintf(stderr, "%d\n", 2 * atoi(argv[1]));"#));
    dir.run("import p").exits(0);
    assert_eq!(dir.grade("w.c").verdicts(), "AC WA");
}

#[test]
fn named_checkers_judge_as_they_do_there() {
    for (checker, answer, right, wrong) in [
        ("standard", "1 2\n3", "1   2\\n\\n3", "1\\n2 3"),
        ("{name: floats, args: {precision: 2}}", "1.0", "1.005", "1.05"),
        ("sorted", "a b\nc", "c\\na  b", "c\\nb a"),
        ("identical", "1 2\n", "1 2\\n", "1 2 \\n"),
    ] {
        let dir = dmoj(&format!("{ONE_CASE}checker: {checker}"));
        dir.file("p/1.out", answer).run("import p").exits(0);
        dir.grade(&format!("-- printf '{right}'")).is("AC");
        dir.grade(&format!("-- printf '{wrong}'")).exits(1);
    }
}

#[test]
fn a_python_checker_gives_its_points() {
    if !has("python3") {
        return;
    }
    let dir = dmoj(&format!("{ONE_CASE}checker: {{name: near.py, args: {{share: 0.3}}}}"));
    dir.file(
        "p/near.py",
        "from dmoj.result import CheckerResult\n\
        def check(process_output, judge_output, point_value, share, **kwargs):\n \
        off = abs(int(process_output) - int(judge_output))\n \
        return CheckerResult(True, point_value * share) if off == 1 else off == 0\n",
    );

    dir.run("import p").exits(0);
    assert_eq!(
        [2, 3, 4].map(|output| dir.score_of(&format!("-- echo {output}"))),
        [10.0, 3.0, 0.0]
    );
}

#[test]
fn a_native_checker_or_interactor_is_adapted() {
    let dir = dmoj(&format!(
        "{ONE_CASE}checker: {{name: bridged, args: {{files: k.c, lang: C, type: coci}}}}"
    ));
    let checker = r#"if (NUMBER_IN(argv[2]) == NUMBER_IN(argv[3])) return 0; fputs("partial 1/5\n", stderr); return 7;"#;
    dir.file("p/k.c", c(&format!("{NUMBER_IN}{checker}"))).run("import p").exits(0);
    assert_eq!([2, 3].map(|output| dir.score_of(&format!("-- echo {output}"))), [10.0, 2.0]);

    let dir = dmoj(&format!("{ONE_CASE}interactive: {{files: i.c, lang: C}}"));
    let interactor = r#"printf("%d\n", NUMBER_IN(argv[1])); fflush(stdout); int n; scanf("%d", &n); return n != NUMBER_IN(argv[2]);"#;
    dir.file("p/i.c", c(&format!("{NUMBER_IN}{interactor}"))).run("import p").exits(0);
    dir.grade("w.c").is("AC");
    dir.grade("-- sh -c 'read n; echo 5'").is("WA");
}

#[test]
fn a_signature_grader_becomes_a_driver() {
    let dir = dmoj(&format!("{ONE_CASE}signature_grader: {{entry: main.c, header: twice.h}}"));
    dir.file("p/twice.h", "typedef int number;\nnumber twice(number);");
    dir.file("p/main.c", c("#include \"twice.h\"\nint main() { int n; scanf(\"%d\", &n); printf(\"%d\\n\", twice(n)); }"));

    dir.run("import p").exits(0).says("drivers for c, cpp");
    dir.file("a.c", "number twice(number n) { return 2 * n; }\nint main() { return 1; }")
        .grade("a.c")
        .is("AC");
}

#[test]
fn what_cannot_be_kept_is_named() {
    let with = |line: &str| dmoj(&format!("{ONE_CASE}{line}"));

    with("symlinks: {a: b}").loses("`symlinks`");
    with("novel: 1").loses("`novel` in init.yml");
    with("custom_judge: grader.py").refuses("`custom_judge`");
    with("checker: k.py")
        .file("p/k.py", "def check(submission_source): pass")
        .refuses("`submission_source`");
}

#[test]
fn a_batch_is_worth_the_points_of_its_cases() {
    let batch = |second: u32| {
        dmoj(&format!(
            "test_cases: [{{batched: [{{in: 1.in, out: 1.out, points: 7}}, {{in: 2.in, out: 2.out, points: {second}}}]}}]"
        ))
    };
    let dir = batch(7);
    dir.run("import p").exits(0);
    assert_eq!(dir.score_of("w.c"), 7.0);
    batch(3).loses("points that differ");
    dmoj("test_cases: [{in: 1.in, points: many}]").refuses("not a plain number");
}

#[test]
fn points_for_cases_that_the_archive_lacks_are_lost() {
    dmoj("archive: d.zip\ntest_cases: {case_points: [40, 60]}")
        .zip("p/d.zip", &[("1.in", b"1"), ("1.out", b"2")])
        .loses("`case_points` lists 2");
}

#[test]
fn empty_arguments_give_way_to_the_generators_own_and_a_lone_cr_ends_a_line() {
    let dir = dmoj("generator: {source: gen.c, args: [4]}\ntest_cases: [{generator_args: []}]");
    dir.file("p/gen.c", c(r#"printf("%s\r5\r\n6\r", argv[1]);"#)).run("import p").exits(0);
    assert_eq!(dir.read("problems/p/tests/secret/1.in"), "4\n5\n6\n");
}

#[test]
fn rstripped_counts_every_line() {
    if !has("python3") {
        return;
    }
    for (args, scores) in
        [("{}", [10.0, 0.0, 0.0, 0.0]), ("{filter_new_line: true}", [10.0, 10.0, 10.0, 0.0])]
    {
        let dir = dmoj(&format!("{ONE_CASE}checker: {{name: rstripped, args: {args}}}"));
        dir.run("import p").exits(0);
        let outputs = ["2 \\n", "2", "2\\n\\n", " 2\\n"];
        assert_eq!(outputs.map(|output| dir.score_of(&format!("-- printf '{output}'"))), scores);
    }
}

#[test]
fn the_entry_of_a_signature_grader_knows_that_it_is_one() {
    let dir = dmoj(&format!("{ONE_CASE}signature_grader: {{entry: main.c, header: twice.h}}"));
    dir.file("p/twice.h", "int twice(int);");
    dir.file("p/main.c", "#include <stdio.h>\n#include \"twice.h\"\nint main() { printf(\"%d\\n\", twice(SIGNATURE_GRADER)); }");
    dir.run("import p").exits(0);
    dir.file("a.c", "int twice(int n) { return 2 * n; }").grade("a.c").is("AC");
}
