//! `[[cases]]`: arguments, files, exit codes, times and hints, and the comparisons that forgive prompts.

use crate::test_dir::{TestDir, c, levels};

/// This script copies the file that it is given to `out/copy.txt`, and prints whether it could.
const COPY: &str = "#!/bin/sh\n[ -f \"$1\" ] || { echo none; exit 2; }\nmkdir out; cat \"$1\" > out/copy.txt; echo \"copied $1\"";
const CASES: &str = r#"reference = "copy.sh"
[[cases]]
match = "*"
files = "data"
args = ["in/a b.txt"]
outputs = ["out/copy.txt"]
[[cases]]
match = "missing-*"
args = ["$(absent)"]
outputs = []
exit_code = 2
hint = "What if it is not there?"
"#;

fn copying() -> TestDir {
    let dir = TestDir::new();
    dir.problem(CASES)
        .file("problems/p/copy.sh", COPY)
        .file("problems/p/data/in/a b.txt", "\u{feff}classified\r\n");
    dir.type_in("add p", b"").exits(0).says("copied in/a b.txt");
    dir.type_in("add p --name missing-answer-is-none", b"").exits(0).says("added");
    dir
}

#[test]
fn a_case_has_arguments_files_and_an_exit_code() {
    let dir = copying();
    assert_eq!(dir.read("problems/p/tests/secret/1.outputs/out/copy.txt"), "classified\n");
    dir.type_in("add p --name again", b"").exits(0).says("already there");
    dir.run("verify p").exits(0);

    for level in levels() {
        for (change, verdicts, words) in [
            (("", ""), "AC AC", ""),
            (("exit 2", "exit 0"), "AC RE", "should exit with code 2"),
            (
                ("cat \"$1\"", "echo other"),
                "WA AC",
                "in out/copy.txt, line 1: expected classified, got other",
            ),
            (("copy.txt", "other.txt"), "WA AC", "wrote no file out/copy.txt"),
            (("mkdir out;", "mkdir real; ln -s real out;"), "WA AC", "wrote no file"),
            (("; echo \"copied", "; rm \"$1\"; echo \"copied"), "AC AC", ""),
        ] {
            let ran = dir
                .file("a.sh", COPY.replacen(change.0, change.1, 1))
                .grade(&format!("a.sh --sandbox {level}"));
            assert_eq!(ran.says(words).verdicts(), verdicts, "{change:?}");
        }
    }
}

#[test]
fn a_hint_is_all_that_a_secret_case_shows() {
    let dir = copying();
    dir.file("a.sh", "#!/bin/sh\ncat in/*").file("class/ann/p.sh", dir.read("a.sh"));
    for format in ["text", "json", "junit", "gradescope"] {
        let ran = dir.run(&format!("grade p a.sh --hide-secret --format {format}"));
        ran.exits(1)
            .says("What if it is not there?")
            .says("secret/2")
            .omits("answer-is")
            .omits("classified")
            .omits("absent");
    }

    // The second run reuses the full results of the first, and must still hide the secret cases.
    dir.run("batch class --out out").exits(0);
    dir.run("batch class --out out --hide-secret").says("0 submissions graded now");
    for (path, bytes) in dir.snapshot("out") {
        assert!(!String::from_utf8_lossy(&bytes).contains("answer-is"), "{}", path.display());
    }
    assert!(dir.read("out/feedback/ann.html").contains("What if it is not there?"));
}

#[test]
fn regen_and_verify_know_the_files_that_are_written() {
    let dir = copying();
    dir.file("problems/p/data/in/a b.txt", "new\n")
        .run("regen p --check")
        .exits(1)
        .says("secret/1 (out/copy.txt)");
    dir.run("verify p").exits(1).says("in out/copy.txt");
    dir.run("regen p").exits(0);
    assert_eq!(dir.read("problems/p/tests/secret/1.outputs/out/copy.txt"), "new\n");

    std::fs::remove_dir_all(dir.path("problems/p/tests/secret/1.outputs")).unwrap();
    dir.grade("-- true").exits(2).says("tribunal regen p");
    let before =
        dir.file("problems/p/copy.sh", COPY.replace("copy.txt", "other.txt")).snapshot("problems");
    dir.run("regen p").exits(3).says("wrote no file out/copy.txt");
    assert_eq!(dir.snapshot("problems"), before);

    dir.file("problems/p/copy.sh", COPY).run("regen p").exits(0).says("created");
    dir.problem(&format!("{CASES}[[cases]]\nmatch = 'mising-*'\ntime = 5"))
        .run("verify p")
        .exits(1)
        .says("`mising-*` matches no case");
}

#[test]
fn a_case_may_have_its_own_time_and_checker_arguments() {
    let dir =
        TestDir::with_problem("limits.time = '100ms'\n[[cases]]\nmatch = 'secret/2'\ntime = '20s'");
    dir.case("secret/2", "2", "ok");
    let ran = dir.grade_c("SPIN(600); puts(\"ok\");");
    assert_eq!((ran.verdicts(), ran.measured(1, "time_limit_ms")), ("TLE AC".into(), 20_000.0));
    assert_eq!(dir.grade("a.c --time-limit 100ms").verdicts(), "TLE TLE");

    dir.problem("checker.path = 'c.c'\n[[cases]]\nmatch = 'secret/2'\nchecker_args = ['strict']\nfiles = 'data'");
    dir.file("problems/p/data/a", "")
        .file("problems/p/c.c", c("return argc > 4 && !access(\"files/a\", R_OK);"));
    assert_eq!(dir.grade("-- true").verdicts(), "AC WA");
}

#[test]
fn a_wrong_entry_is_pointed_at() {
    let dir = TestDir::with_problem("");
    dir.link("problems/p/linked", "problems");
    for (keys, words) in [
        ("files = 'absent'", "no such folder"),
        ("files = 'linked'", "no such folder"),
        ("files = '.'", "hand programs the answers"),
        ("outputs = ['../a']", "within the working folder"),
        ("exit_code = -1", "0 to 255"),
        ("checker_args = 'a'", "no checker"),
        ("arg = 'a'", "did you mean `args`"),
    ] {
        dir.problem(&format!("[[cases]]\nmatch = '*'\n{keys}"))
            .grade("-- true")
            .exits(2)
            .says(words)
            .says("problem.toml:4");
    }
}

#[test]
fn a_prompt_is_forgiven() {
    let dir = TestDir::new();
    dir.file(
        "a.sh",
        "#!/bin/sh\nprintf 'Enter a number: '; read n; echo \"Twice that is $((2 * n)).\"",
    );
    for (mode, right, wrong, words) in [
        ("contains", "that is 6", "that is 60", "the closest line is"),
        ("numbers", "6.0", "60", "number 1 should be 60, but is 6"),
        ("regex", r".* is \d\.", r"\d", "does not fit"),
    ] {
        dir.problem(&format!("compare.mode = '{mode}'"))
            .case("1", "3", right)
            .case("2", "3", wrong);
        assert_eq!(dir.grade("a.sh").says(words).verdicts(), "AC WA");
    }
    dir.case("2", "3", "a\n(").grade("a.sh").exits(2).says("2.out:2 is not a pattern");
    dir.problem("compare = { mode = 'tokens', any_order = true }")
        .grade("a.sh")
        .exits(2)
        .says("goes with the mode");
}

#[test]
fn regen_keeps_an_answer_that_describes_the_output() {
    let dir = TestDir::new();
    dir.file("problems/p/r.sh", "#!/bin/sh\necho 'Number? (6)'");
    for (mode, own, written, code) in
        [("contains", "6\n", "Number? (6)\n", 0), ("regex", ".*6.\n", "Number\\? \\(6\\)\n", 3)]
    {
        dir.problem(&format!("reference = 'r.sh'\ncompare.mode = '{mode}'"))
            .case("secret/1", "1", own);
        dir.run("regen p --check").exits(0);
        dir.case("secret/1", "1", "7").run("regen p").exits(code);
        dir.run("regen p --force").exits(0);
        assert_eq!(dir.read("problems/p/tests/secret/1.out"), written);
    }
}
