//! Checkers, groups, named files and plain folders of pairs.

use serde_json::json;

use crate::test_dir::{TestDir, c, has, levels};

fn checked_by(keys: &str, checker: &str) -> TestDir {
    let dir = TestDir::with_problem(&format!("[checker]\npath = \"checker.c\"\n{keys}"));
    dir.file("problems/p/checker.c", c(checker));
    dir
}

const NUMBER_IN: &str = "#define IN(file) ({ int n_ = -1; fscanf(file, \"%d\", &n_); n_; })\n";

#[test]
fn a_testlib_checker_gets_its_files_and_gives_the_verdict() {
    let dir = checked_by(
        "protocol = \"testlib\"",
        &format!(
            r#"{NUMBER_IN} int code = IN(fopen(argv[2], "r"));
               fprintf(stderr, "input %d, answer %d", IN(fopen(argv[1], "r")), IN(fopen(argv[3], "r"))); return code;"#
        ),
    );
    dir.case("secret/1", "5", "6");
    for (code, verdict) in [(0, "AC"), (1, "WA"), (2, "PE"), (3, "JE"), (42, "JE")] {
        dir.grade(&format!("-- echo {code}")).is(verdict).says("input 5, answer 6");
    }
    dir.run("grade p -- echo 1").says("input 5, answer 6").says("the stored answer");
}

#[test]
fn a_kattis_checker_reads_the_output_and_leaves_feedback() {
    let dir = checked_by(
        "protocol = \"kattis\"\nargs = [\"flag\"]",
        &format!(
            r#"{NUMBER_IN} char path[99]; sprintf(path, "%sjudgemessage.txt", argv[3]);
               fprintf(fopen(path, "w"), "%d %d %s", IN(fopen(argv[1], "r")), IN(fopen(argv[2], "r")), argv[4]); return IN(stdin);"#
        ),
    );
    dir.case("secret/1", "5", "6");
    for (code, verdict) in [(42, "AC"), (43, "WA"), (0, "JE"), (1, "JE")] {
        dir.grade(&format!("-- echo {code}")).is(verdict).says("5 6 flag");
    }
}

#[test]
fn a_broken_checker_is_never_the_submissions_fault() {
    for (checker, words) in
        [("abort();", "SIGABRT"), ("for (;;);", "CPU time"), ("pause();", "wall time")]
    {
        checked_by("time = \"200ms\"", checker).grade("-- echo ok").is("JE").says(words);
    }
    checked_by("", "not C").grade("-- echo ok").exits(3).says("does not compile");
    checked_by("", "abort();").grade("-- false").is("RE");
}

#[test]
fn an_uncaught_exception_in_a_checker_is_no_wrong_answer() {
    for (tool, name, crash, reject) in [
        ("python3", "c.py", "print(undefined)", "exit(1)"),
        ("node", "c.js", "undefined.x", "process.exit(1)"),
    ] {
        let dir = TestDir::with_problem(&format!("[checker]\npath = \"{name}\""));
        for (source, verdict) in [(crash, "JE"), (reject, "WA")].into_iter().filter(|_| has(tool)) {
            dir.file(&format!("problems/p/{name}"), source).grade("-- cat").is(verdict);
        }
    }
}

#[test]
fn a_checker_that_rejects_the_reference_is_the_problems_fault() {
    let dir = checked_by("", "return 1;");
    dir.problem(
        "reference = \"solver.c\"\nchecker.path = \"checker.c\"\ninput.shape = \"n: 1..9\"",
    );
    dir.file("problems/p/solver.c", c(r#"puts("ok");"#)).file("two", "2");
    for command in ["add p two", "regen p", "stress p -- echo ok"] {
        dir.run(command).exits(3).says("does not accept the reference's answer");
    }
}

#[test]
fn a_checkers_points_are_used() {
    let relay = r#"char points[99]; fscanf(fopen(argv[2], "r"), "%s", points); fprintf(stderr, "points %s", points); return 7;"#;
    let dir = checked_by("", relay);
    dir.case("secret/1", "1", "").case("secret/2", "0.5", "");
    let ran = dir.grade("-- cat");
    assert_eq!((ran.is("WA").verdicts().as_str(), ran.measured(1, "score")), ("AC WA", 0.5));
    assert_eq!(ran.json()["score"], 75);
    for points in ["2", "-1", "nan"] {
        dir.grade(&format!("-- echo {points}")).is("JE");
    }
    let mixed = checked_by("max_points = 1", r#"return fgetc(fopen(argv[2], "r")) != 'y';"#);
    assert_eq!(mixed.case("secret/2", "y", "").grade("-- cat").json()["score"], 50);
    for percent in [0, 25] {
        let partial =
            format!(r#"fputs("partially correct ({percent}) so-so", stderr); return {percent};"#);
        assert_eq!(checked_by("", &partial).grade("-- cat").is("WA").json()["score"], percent);
    }
    let kattis = r#"fputs("5", fopen("score.txt", "w")); return 42;"#;
    let ran = checked_by("protocol = \"kattis\"\nmax_points = 20", kattis).grade("-- cat");
    assert_eq!(ran.json()["score"], 25);
}

#[test]
fn a_checker_sees_the_headers_beside_it_and_may_be_a_folder() {
    let dir = checked_by("", "#include \"codes.h\"\nreturn WRONG;");
    dir.file("problems/p/codes.h", "#define WRONG 1").grade("-- cat").is("WA");
    dir.problem("[checker]\npath = \"check\"");
    dir.file("problems/p/check/main.c", "int code(void); int main() { return code(); }");
    dir.file("problems/p/check/code.c", "int code(void) { return 0; }").grade("-- cat").is("AC");
}

#[test]
fn regen_keeps_an_official_answer_that_the_checker_finds_as_good() {
    let dir = checked_by("", "return 0;");
    dir.problem("reference = \"solver.c\"\n[checker]\npath = \"checker.c\"")
        .case("sample/1", "2", "theirs");
    dir.file("problems/p/solver.c", c(r#"puts("ours");"#)).run("regen p").exits(0);
    let answers =
        ["sample", "secret"].map(|group| dir.read(&format!("problems/p/tests/{group}/1.out")));
    assert_eq!(answers, ["theirs", "ours\n"]);
}

#[test]
fn groups_are_scored_by_their_rule_and_requirements() {
    let group = |name, points, rest| {
        format!("[[groups]]\nname = \"secret/{name}\"\npoints = {points}\n{rest}\n")
    };
    let groups = [
        group("a", 10, "requires = [\"sample\"]"),
        group("b", 30, "score = \"proportional\""),
        group("c", 20, ""),
        group("d", 40, "requires = [\"secret/c\"]"),
    ];
    let dir = TestDir::new();
    dir.problem(&groups.concat()).case("sample/1", "y", "y");
    for (name, input) in
        [("a/1", "y"), ("b/1", "y"), ("b/2", "n"), ("c/1", "y"), ("c/2", "n"), ("d/1", "y")]
    {
        dir.case(&format!("secret/{name}"), input, "y");
    }
    let grade = dir.grade("-- cat").is("WA").json();
    let scores: Vec<_> =
        grade["groups"].as_array().unwrap().iter().map(|group| &group["score"]).collect();
    assert_eq!(
        json!([scores, grade["score"], grade["max_score"]]),
        json!([[10, 15, 0, 0], 25, 100])
    );
    dir.run("grade p -- cat").says("15/30").says("requires secret/c").says("score 25/100");
    dir.problem(&group("e", 1, "")).grade("-- cat").exits(2).says("holds no case");
    assert_eq!(dir.problem("").grade("--case secret/b --partial -- cat").json()["score"], 50);
}

#[test]
fn named_files_replace_the_standard_streams() {
    let dir = TestDir::with_problem("[files]\ninput = \"cow.in\"\noutput = \"cow.out\"");
    dir.case("secret/1", "moo", "moo");
    let answer = dir.at("problems/p/tests/secret/1.out");
    for level in levels() {
        dir.grade(&format!("--sandbox {level} -- cp cow.in cow.out")).is("AC");
        dir.grade(&format!("--sandbox {level} -- cat cow.in"))
            .is("WA")
            .says("wrote no file cow.out");
        dir.file("a.c", c(&format!("symlink(\"{answer}\", \"cow.out\");")));
        dir.grade(&format!("a.c --sandbox {level}")).is("WA");
    }
}

#[test]
fn a_plain_folder_of_pairs_needs_no_problem_toml() {
    let dir = TestDir::new();
    for name in ["1.in", "1.ans", "input2.txt", "output2.txt", "in/3", "out/3"] {
        dir.file(&format!("pairs/{name}"), "same");
    }
    assert_eq!(dir.run("grade ./pairs --format json -- cat").verdicts(), "AC AC AC");
    dir.file("pairs/4.in", "").run("grade ./pairs -- cat").exits(2).says("has no expected output");
}

#[test]
fn hiding_secrets_leaves_nothing_of_a_secret_case() {
    let echoing =
        r#"char word[99]; fscanf(fopen(argv[1], "r"), "%s", word); fputs(word, stderr); return 1;"#;
    for dir in [TestDir::with_problem(""), checked_by("", echoing)] {
        dir.case("secret/1", "classified", "classified-too").case("sample/1", "public", "other");
        for format in ["text", "json", "junit"] {
            let line = format!("grade p --format {format}");
            dir.run(&format!("{line} --case secret -- tee /dev/stderr")).says("classified");
            dir.run(&format!("{line} --hide-secret -- tee /dev/stderr"))
                .says("public")
                .omits("classified");
        }
    }
}

#[test]
fn a_checker_that_quotes_the_output_cannot_be_made_to_give_points() {
    let quoting =
        r#"char line[99]; fputs(fgets(line, 99, fopen(argv[2], "r")), stderr); return 1;"#;
    for claim in ["partially correct (100)", "partially correct (1)", "points 1"] {
        let ran = checked_by("max_points = 1", quoting).grade(&format!("-- echo '{claim}'"));
        assert_eq!(ran.is("WA").json()["score"], 0, "{claim}");
    }
}

#[test]
fn a_percentage_counts_after_debugging() {
    for percent in [0, 1, 2, 3, 7, 40] {
        let checker = format!(
            r#"fputs("n = 3\npartially correct ({percent}) so-so\n", stderr); return {percent};"#
        );
        assert_eq!(checked_by("", &checker).grade("-- cat").is("WA").json()["score"], percent);
    }
}

#[test]
fn a_percentage_counts_from_a_header_of_the_checkers_own() {
    let dir = checked_by("", "#include \"validate.h\"");
    dir.file("problems/p/validate.h", r#"fputs("partially correct (0) no", stderr); return 0;"#);
    assert_eq!(dir.grade("-- cat").is("WA").json()["score"], 0);
}

#[test]
fn a_third_of_a_hundred_can_be_earned_in_full() {
    let keys = format!("protocol = \"kattis\"\nmax_points = {}", 100.0 / 3.0);
    let dir = checked_by(
        &keys,
        r#"char s[99]; scanf("%s", s); fputs(s, fopen("score.txt", "w")); return 42;"#,
    );
    for (points, verdict) in
        [("33.3333", "AC"), ("33.333333333334", "AC"), ("33.3", "WA"), ("33.4", "JE")]
    {
        dir.grade(&format!("-- echo {points}")).is(verdict);
    }
}

#[test]
fn a_kattis_answer_with_part_of_the_score_meets_a_requirement() {
    let groups = "[[groups]]\nname = \"secret/a\"\npoints = 40\nscore = \"lowest\"\n\
        [[groups]]\nname = \"secret/b\"\npoints = 60\nrequires = \"secret/a\"";
    let checker = r#"char s[99]; scanf("%s", s); if (*s == 'x') return 43; fputs(s, fopen("score.txt", "w")); return 42;"#;
    let dir = checked_by(&format!("protocol = \"kattis\"\n{groups}"), checker);

    for (earned, score) in [("0.5", 80), ("0", 60), ("x", 0)] {
        dir.case("secret/a/1", earned, "").case("secret/b/1", "1", "");
        assert_eq!(dir.grade("-- cat").json()["score"], score, "{earned}");
    }
}

#[test]
fn a_legacy_group_that_always_accepts_stops_no_later_one() {
    for (flags, score) in [("min", 0), ("min always_accept", 7)] {
        let dir = TestDir::new();
        dir.file("kit/problem.yaml", "type: scoring\nlimits:\n  time_limit: 2");
        dir.file(
            "kit/data/secret/a/testdata.yaml",
            format!("grader_flags: {flags}\naccept_score: 3"),
        );
        dir.file("kit/data/secret/b/testdata.yaml", "grader_flags: min\naccept_score: '7'");
        for (name, text) in [("a/1.in", "x"), ("a/1.ans", "y"), ("b/1.in", "z"), ("b/1.ans", "z")] {
            dir.file(&format!("kit/data/secret/{name}"), text);
        }

        dir.run("import kit --id p").exits(0);
        assert_eq!(dir.grade("-- cat").json()["score"], score, "{flags}");
    }
}

#[test]
fn a_long_chain_of_requirements_is_scored() {
    let dir = TestDir::new();
    let group = |at: usize| {
        format!("[[groups]]\nname = \"{at}\"\npoints = 1\nrequires = \"{}\"\n", at.max(1) - 1)
    };
    dir.problem(&(0..1500).map(group).collect::<String>());
    for at in 0..1500 {
        dir.case(&at.to_string(), "y", if at == 1400 { "n" } else { "y" });
    }
    assert_eq!(dir.grade("-- cat").json()["score"], 1400);
}
