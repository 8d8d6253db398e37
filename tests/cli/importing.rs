//! `import`. Every package here asks for twice a number.

use serde_json::json;

use crate::adding::DOUBLE;
use crate::test_dir::{TestDir, c};

const WRONG_FROM_THREE: &str = r#"int n; scanf("%d", &n); printf("%d\n", n < 3 ? 2 * n : 0);"#;

fn kattis(metadata: &str) -> TestDir {
    let dir = TestDir::new();
    dir.file("p/problem.yaml", metadata).file("p/submissions/accepted/a.c", c(DOUBLE));
    for (name, number) in [("sample/1", 1), ("secret/a/1", 2), ("secret/b/1", 3)] {
        dir.file(&format!("p/data/{name}.in"), format!("{number}\n"));
        dir.file(&format!("p/data/{name}.ans"), format!("{}\n", 2 * number));
    }
    dir
}

#[test]
fn a_legacy_kattis_package_keeps_its_rules_and_labels() {
    let dir = kattis("validator_flags: float_tolerance 1e-3\nlimits:\n  memory: 100");
    dir.file("p/problem_statement/problem.en.tex", "\\problemname{Twice}\nDouble it.");
    dir.file("p/input_validators/v.c", c("return 42;"))
        .file("p/input_validators/v.ctd", "INT(1, 9)");
    dir.file("p/submissions/wrong_answer/w.c", c(WRONG_FROM_THREE));
    dir.file("p/submissions/run_time_error/two/main.c", c("FILL(200 << 20);"));
    dir.link("p/data/secret/again.in", "p/data/sample/1.in")
        .file("p/data/secret/again.ans", "2\r\n");
    let ran = dir.run("import p");
    ran.exits(0)
        .says("took 3 cases")
        .says("5 times the slowest")
        .says("left input_validators/v.ctd");
    ran.says("1 case with the same content").says("3 labelled solutions");
    dir.run("show p").says("Twice (p)").says("Double it.").says("100 MiB");
    dir.run("verify p").exits(0).says("inputs are valid");
    dir.grade("--case sample -- echo '  2.0001'").is("AC");
    dir.file("problems/p/tests/secret/a/1.out", "5")
        .run("regen p")
        .exits(3)
        .says("official answer");
    dir.run("import p").exits(2).says("already exists");
}

#[test]
fn a_current_kattis_package_brings_its_validator_constants_and_scores() {
    let dir = kattis(
        "problem_format_version: 2025-09\ntype: scoring\nname: {en: Twice}\nlimits: {time_limit: 1.5}\nconstants: {yes_code: 42}",
    );
    let checker = r#"int a, b; fscanf(fopen(argv[2], "r"), "%d", &a); scanf("%d", &b); return a == b ? {{yes_code}} : 43;"#;
    dir.file("p/output_validator/check.c", c(checker))
        .file("p/submissions/odd/w.c", c(WRONG_FROM_THREE));
    dir.file("p/submissions/submissions.yaml", "odd/*:\n  required: [WA]");
    dir.file("p/data/secret/a/test_group.yaml", "max_score: 30");
    dir.file("p/data/secret/b/test_group.yaml", "max_score: 70\nrequire_pass: secret/a");
    dir.run("import p").exits(0).says("limits of 1.5 s").says("2 labelled solutions");
    dir.run("verify p").exits(0);
    assert_eq!(dir.grade("p/submissions/odd/w.c").json()["score"], 30);
    assert_eq!(dir.grade("-- echo 6").json()["score"], 0);
}

#[test]
fn legacy_scores_stop_at_a_rejection_unless_told_otherwise() {
    for (rule, score) in [("break", 0), ("continue", 70)] {
        let dir = kattis("type: scoring");
        dir.file("p/data/testdata.yaml", format!("on_reject: {rule}\ngrader_flags: ignore_sample"));
        for (group, points) in [("a", 30), ("b", 70)] {
            dir.file(
                &format!("p/data/secret/{group}/testdata.yaml"),
                format!("accept_score: {points}\ngrader_flags: min"),
            );
        }
        dir.run("import p").exits(0);
        let grade = dir.grade("-- echo 6").json();
        assert_eq!(json!([grade["score"], grade["max_score"]]), json!([score, 100]));
    }
}

#[test]
fn what_cannot_be_judged_correctly_is_refused_and_leaves_nothing() {
    for (metadata, file, content, words) in [
        ("type: [pass-fail, multi-pass]", "x", "", "several passes"),
        ("", "include/c/grader.c", "", "included with each submission"),
        (
            "",
            "data/secret/a/testdata.yaml",
            "output_validator_flags: case_sensitive",
            "differ between cases",
        ),
        ("type: scoring", "data/testdata.yaml", "grading: custom", "custom grader"),
        ("validation: custom", "output_validators/v.rkt", "", "its language"),
        ("validation: custom", "output_validators/v.c", "not C", "does not compile"),
        ("name: [", "x", "", "problem.yaml"),
    ] {
        let dir = kattis(metadata);
        std::fs::remove_dir(dir.path("problems")).unwrap();
        let ran = dir.file(&format!("p/{file}"), content).run("import p --problems-dir problems");
        assert!(ran.says(words).code > Some(1) && !dir.path("problems").exists());
    }
}

#[test]
fn a_polygon_zip_has_its_missing_tests_generated() {
    let xml = r#"<problem><names><name language="english" value="Twice"/></names>
        <judging input-file="" output-file=""><testset name="tests">
          <time-limit>1500</time-limit><memory-limit>134217728</memory-limit>
          <input-path-pattern>tests/%02d</input-path-pattern><answer-path-pattern>tests/%02d.a</answer-path-pattern>
          <tests><test sample="true"/><test cmd="gen 2" group="1" points="40"/><test cmd="gen 3" group="2" points="60"/></tests>
          <groups><group name="1" points-policy="each-test"/>
            <group name="2" points-policy="complete-group"><dependencies><dependency group="1"/></dependencies></group></groups>
        </testset></judging>
        <files><executables><executable><source path="files/gen.c"/></executable></executables></files>
        <assets><checker><source path="files/check.c"/></checker><solutions>
          <solution tag="main"><source path="solutions/a.c"/></solution>
          <solution tag="wrong-answer"><source path="solutions/w.c"/></solution>
          <solution tag="accepted"><source path="solutions/a.d"/></solution>
        </solutions></assets></problem>"#;
    let sources = [
        "puts(argv[1]);",
        "#include \"lib.h\"\nreturn FIRST(2) != FIRST(3);",
        DOUBLE,
        WRONG_FROM_THREE,
    ]
    .map(c);
    let names = ["files/gen.c", "files/check.c", "solutions/a.c", "solutions/w.c"];
    let mut entries: Vec<_> = names.into_iter().zip(sources.iter().map(String::as_bytes)).collect();
    entries.extend([
        ("problem.xml", xml.as_bytes()),
        ("files/lib.h", b"#define FIRST(at) fgetc(fopen(argv[at], \"r\"))\n"),
        ("solutions/a.d", b"begin end."),
        ("tests/01", b"1\r\n"),
        ("tests/01.a", b"2\r\n"),
    ]);
    let dir = TestDir::new();
    dir.zip("p-7$linux.zip", &entries)
        .run("import 'p-7$linux.zip'")
        .exits(0)
        .says("1.5 s and 128 MiB")
        .says("left solutions/a.d");
    assert_eq!(dir.read("problems/p/tests/secret/2/03.out"), "6\n");
    dir.run("verify p").exits(0);
    assert_eq!(dir.grade("problems/p/solutions/w.c").json()["score"], 40);
    assert_eq!(dir.grade("-- echo 6").json()["score"], 0);
}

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
fn pairs_and_companion_files_are_taken() {
    let dir = TestDir::new();
    dir.file("Pairs/sample1.in", "1").file("Pairs/sample1.out", "1").file("Pairs/lone.in", "");
    dir.file("Pairs/in/7.txt", "7").file("Pairs/out/7.txt", "7");
    dir.run("import Pairs").exits(0).says("left lone.in: it has no answer");
    assert_eq!(dir.read("problems/pairs/tests/secret/7.out"), "7");
    dir.file("Pairs/old.zip", "").run("import Pairs --id again").says("1 file in no pair: old.zip");
    dir.file("Pairs/checker.c", "")
        .run("import Pairs --id checked")
        .exits(2)
        .says("protocol is not known");
    dir.run("grade ./Pairs -- cat").exits(2).says("checker.c");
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
fn a_pasted_statement_yields_exactly_its_samples() {
    for text in [
        "두 배\n시간 제한\t메모리 제한\n3 초\t128 MB\n입력\n출력\n예제 입력 1 복사\n\n1 2\n#.\n\n예제 출력 1 복사\n\n3\n\n예제 입력 2\nnote\n예제 출력 2\n-1\n\n풀이\n\n99",
        "\u{feff}Twice\r\nTime Limit: 3,000 ms / Memory Limit: 131072 KB\r\n### Sample Input 1\r\n```\r\n1 2\r\n#.\r\n```\r\nSAMPLE OUTPUT 1:\r\n3\r\n\r\nThe sum is three here.\r\nSample Input #2\r\nnote\r\nSample Output #2\r\n-1",
        "A. Twice\ntime limit per test3 seconds\nmemory limit per test128 megabytes\nInput\nOutput\nExamples\nInputCopy\n1 2\n#.\nOutputCopy\n3\nInput\nCopy\nnote\nOutput\nCopy\n-1\nNote\nNone.",
    ] {
        let dir = TestDir::new();
        dir.file("p.txt", text).run("import p.txt").exits(0).says("3 s and 128 MiB");
        let stored: Vec<_> = dir
            .snapshot("problems/p/tests")
            .into_iter()
            .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
            .collect();
        assert_eq!(stored, ["1 2\n#.\n", "3\n", "note\n", "-1\n"]);
    }
    let dir = TestDir::new();
    dir.file("p.txt", "T\nSample Input\n1\nSample Output\nSolution #1:\n2\n\n1+1=2 です。")
        .run("import p.txt")
        .says("the prose");
    assert_eq!(dir.read("problems/p/tests/sample/1.out"), "Solution #1:\n2\n");
    TestDir::new()
        .file("p.txt", "T\nSample Input\n1")
        .run("import p.txt")
        .exits(2)
        .says("line 2 has no output");
}

#[test]
fn a_package_cannot_reach_outside_itself() {
    let dir = kattis("");
    dir.file("private", "classified")
        .link("p/data/secret/x.in", "private")
        .file("p/data/secret/x.ans", "");
    dir.run("import p").exits(2).says("leads outside");
    let absolute = dir.at("escaped");
    for entries in [
        &[("../escaped", &b""[..])][..],
        &[(&absolute, b"")],
        &[("a\\..\\..\\escaped", b"")],
        &[("1.in", b"->../../private")],
        &[("a/up", b"->.."), ("a/out", b"->up/..")],
    ] {
        dir.zip("z.zip", entries).run("import z.zip").exits(2).says("leads outside");
    }
    assert!(dir.snapshot("problems").is_empty() && !dir.path("escaped").exists());
}

#[test]
fn a_zip_that_is_or_claims_to_be_too_large_is_refused() {
    let dir = TestDir::new();
    for (claimed, words) in [(u32::MAX - 9, "unpacks to over 4 GiB"), (5, "cannot unpack")] {
        dir.zip("z.zip", &[("1.in", &[b'0'; 99]), ("1.out", &[b'0'; 99])]);
        let mut bytes = std::fs::read(dir.path("z.zip")).unwrap();
        let directory = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&claimed.to_le_bytes());
        dir.file("z.zip", bytes).run("import z.zip").exits(2).says(words);
    }
}

#[test]
fn a_folder_of_packages_is_imported_one_by_one() {
    let dir = kattis("limits: {time_limit: 1}");
    dir.file("contest/broken/problem.yaml", "").tool("cp -r p contest/first");
    dir.zip("contest/second.zip", &[("wrapped/1.in", b"1"), ("wrapped/1.out", b"1")]);
    dir.run("import contest")
        .exits(2)
        .says("2 of 3 packages imported")
        .says("contest/broken was not imported");
    dir.run("list").exits(0).says("first").says("second").omits("broken");
}
