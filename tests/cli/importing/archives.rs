//! The folders of testcase.ac and Library Checker.

use super::{NUMBER_IN, WRONG_FROM_THREE};
use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c, has};

#[test]
fn a_testcase_ac_folder_gets_answers_and_seeded_cases() {
    let dir = TestDir::new();
    dir.file("archive/third_party/testlib/testlib.h", "#define VALID 0");
    for (name, content) in [
        ("metadata.yaml", "title: Twice\ntimeLimitMs: 500".into()),
        ("sample_1.in", "1".into()),
        ("sample_1.out", "2".into()),
        ("testcase_2.txt", "2".into()),
        ("correct_a.c", c(DOUBLE)),
        ("rejected_w.c", c(WRONG_FROM_THREE)),
        ("validator.c", c("#include \"testlib.h\"\nreturn VALID;")),
        ("generator_r.c", c(r#"printf("%d\n", atoi(argv[1]) % 4 + 1);"#)),
        ("singlegen_big.c", c(r#"puts("99");"#)),
    ] {
        dir.file(&format!("archive/boj/p/{name}"), content);
    }
    dir.file("archive/q/metadata.yaml", "timeLimitMs: 0")
        .file("archive/q/generator.c", c("puts(argv[1]);"));
    dir.run("import archive/q").exits(2).says("it has no cases");
    dir.run("import archive/boj/p").exits(0).says("took 5 cases").omits("left");
    assert_eq!(dir.read("problems/p/tests/secret/singlegen_big.out"), "198\n");
    dir.run("verify p").exits(0).says("inputs are valid");
}

#[test]
fn a_testcase_ac_folder_with_samples_and_no_solver_imports() {
    let dir = TestDir::new();
    dir.file("p/metadata.yaml", "title: Twice").doubles("p/sample_#.in", "p/sample_#.out", &[1]);
    dir.file("p/testcase_5.txt", "5").file("p/generator_r.c", c("puts(argv[1]);"));

    dir.run("import p").exits(0).says("took 1 case").says("1 case with no answer");
    dir.grade("-- echo 2").is("AC");
}

#[test]
fn unfit_inputs_and_unproven_labels_are_named_so_that_the_problem_verifies() {
    let dir = TestDir::new();
    dir.file("p/metadata.yaml", "title: Twice").doubles("p/sample_#.in", "p/sample_#.out", &[1]);
    dir.file("p/correct.c", c(DOUBLE)).file("p/rejected.c", c(WRONG_FROM_THREE));
    dir.file("p/validator.c", c(r#"int n; scanf("%d", &n); return n > 9;"#))
        .file("p/testcase_big.txt", "10");

    dir.run("import p").exits(0).says("that the validator refuses").says("the label of rejected.c");
    dir.run("verify p").exits(0);

    dir.tool("rm -r problems/p");
    dir.file("p/metadata.yaml", "isSpecialJudge: true").loses("no checker.cpp");
}

#[test]
fn a_library_checker_problem_is_generated_with_its_parameters() {
    if !has("g++") {
        return;
    }
    let dir = TestDir::new();
    let info = "title = 'Twice'\ntimelimit = 1.5\n[params]\nN_MAX = 7\n\
        [[tests]]\nname = 'example.in'\nnumber = 1\n[[tests]]\nname = 'down.cpp'\nnumber = 2\n\
        [[solutions]]\nname = 'wa.cpp'\nexpect = 'WA'";
    let with_bounds =
        |body: &str| format!("#include \"random.h\"\n#include \"../params.h\"\n{}", c(body));
    for (name, content) in [
        ("info.toml", info.into()),
        ("task.md", "## @{keyword.statement}\n@{lang.en}\nUp to @{param.N_MAX}.\n@{lang.ja}\n二倍\n@{lang.end}".into()),
        ("gen/example_00.in", "1\n".into()),
        ("gen/down.cpp", with_bounds(r#"printf("%lld\n", N_MAX - SEED);"#)),
        ("verifier.cpp", c("#include \"params.h\"\nint n; scanf(\"%d\", &n); return n > N_MAX;")),
        ("checker.cpp", c(&format!("{NUMBER_IN}return NUMBER_IN(argv[2]) != NUMBER_IN(argv[3]);"))),
        ("sol/correct.cpp", c(DOUBLE)),
        ("sol/wa.cpp", c(WRONG_FROM_THREE)),
    ] {
        dir.file(&format!("library/math/p/{name}"), content);
    }
    dir.file("library/common/random.h", "#define SEED atoi(argv[1])");

    dir.run("import library/math/p").exits(0).says("took 3 cases").says("1.5 s and 1 GiB");
    assert_eq!(dir.read("problems/p/tests/secret/down_01.out"), "12\n");
    dir.run("verify p").exits(0).says("inputs are valid");
    dir.run("show p").says("Up to 7.").omits("二倍");
}
