//! `[driver]`: the problem's own program calls the submission. Most use the built-in `longest-streak`.

use crate::batching::marks;
use crate::test_dir::{CHECKOUT, Ran, TestDir, c, has};

const LOOP: &str = "int best = 0, now = 0; for (int i = 0; i < n; i++) { now = i > 0 && a[i] > a[i - 1] ? now + 1 : 1; if (now > best) best = now; } return best;";
const PYTHON: &str = "def longest_streak(a):
    best = now = 0
    for i in range(len(a)):
        now = now + 1 if i and a[i] > a[i - 1] else 1
        best = max(best, now)
    return best
";

fn grade(dir: &TestDir, path: &str) -> Ran {
    dir.run(&format!(
        "grade longest-streak {path} --case sample --case secret/equal-days --format json"
    ))
}

fn handed_out(name: &str) -> String {
    std::fs::read_to_string(format!("{CHECKOUT}/problems/longest-streak/handout/{name}")).unwrap()
}

#[test]
fn a_main_that_was_left_in_breaks_no_language() {
    let java = format!(
        "class Solution {{ static int longestStreak(int[] a) {{ int n = a.length; {LOOP} }} }}"
    );
    let script = format!(
        "function longestStreak(a) {{ const n = a.length; {} }}",
        LOOP.replace("int ", "let ")
    );

    for (tool, name, source) in [
        ("cc", "hw.c", c(&format!("int longest_streak(const int *a, int n) {{ {LOOP} }}\nint main() {{ puts(\"mine\"); }}"))),
        ("g++", "HW.C", format!("#include <vector>\nint longest_streak(std::vector<int> a) {{ int n = a.size(); {LOOP} }}\nint main() {{}}")),
        ("javac", "Main.java", format!("package hw;\n{java}\npublic class Main {{ public static void main(String[] x) {{ new Main(); }} }}")),
        ("node", "a.js", format!("{script}\nfunction main() {{ console.log('mine'); }}\nmain();\nmodule.exports = {{ longestStreak }};")),
        ("python3", "main.py", format!("{PYTHON}\r\ndef main():\r\n    print(input())\r\nmain()\r\n")),
        ("rustc", "a.rs", "pub fn longest_streak(a: &[i32]) -> usize { a.chunk_by(|a, b| a < b).map(|it| it.len()).max().unwrap() }\nfn main() {}".into()),
    ] {
        if has(tool) {
            grade(TestDir::new().file(name, source), name).is("AC");
        }
    }
}

/// Each submission is right only if its string reaches the compiler untouched, and builds only if
/// the real `main` after that string is still seen.
#[test]
fn a_main_in_a_string_or_a_comment_is_left_alone() {
    let script = LOOP.replace("int ", "let ");
    for (tool, name, source) in [
        ("cc", "a.c", format!("// \\\n/*\nconst char text[] = \"\\\r\nmain()\";\nint longest_streak(const int *a, int n) {{ if (sizeof text != 7) return -1; {LOOP} }}\nint main() {{}}")),
        ("g++", "a.cpp", format!("#include <vector>\nconst char text[] = R\"x(\nint main() {{)\" /*\n)x\";\nint longest_streak(std::vector<int> a) {{ int n = a.size(); if (sizeof text != 20) return -1; {LOOP} }}\nint b = 1'0'0; int main() {{}}")),
        ("rustc", "a.rs", "const TEXT: &str = r#\"\" fn main() {\"#;\npub fn longest_streak<'a>(a: &'a [i32]) -> usize { assert_eq!(TEXT.len(), 13); a.chunk_by(|a, b| a < b).map(<[i32]>::len).max().unwrap() }\nfn main() {}".into()),
        ("javac", "Main.java", format!("class Solution {{ static String text = \"\"\"\n\"class Main\"\"\"; static int longestStreak(int[] a) {{ int n = a.length; if (text.length() != 11) return -1; {LOOP} }} }}\npublic class Main {{ public static void main(String[] x) {{}} }}")),
        ("node", "a.js", format!("const tick = /`/, text = `${{`\nmain()\n`}}`;\nfunction longestStreak(a) {{ const n = a.length; if (text.length != 8) return -1; {script} }}\nfunction main() {{ console.log('mine'); }}\nmain();\nmodule.exports = {{ longestStreak }};")),
        ("python3", "a.py", format!("{PYTHON}assert len(r'''\nmain()\n''') == 8\ndef main(): print('mine')\nmain()\n")),
    ] {
        if has(tool) {
            grade(TestDir::new().file(name, source), name).is("AC");
        }
    }
}

#[test]
fn a_rust_driver_may_include_the_submission() {
    if !has("rustc") {
        return;
    }
    let dir = TestDir::with_problem("[driver.rust]\nfiles = ['run.rs']\nsubmission = 'word.rs'");
    dir.file(
        "problems/p/run.rs",
        "include!(\"word.rs\");\nfn main() { println!(\"{}\", &TEXT[13..]); }",
    );
    dir.file("a.rs", "/* /* */ \" */ const TEXT: &str = r#\"\" fn main() {ok\"#;\nfn main() {}");
    dir.grade("a.rs").is("AC");
}

#[test]
fn a_raw_string_neither_includes_a_file_nor_starts_a_program() {
    if !has("g++") {
        return;
    }
    let dir = TestDir::with_problem("");
    dir.file("work/a.cpp", "#include <cstdio>\nauto text = R\"(\n#include \"b.cpp\"\n)\";\nconst char *word();\nint main() { puts(word()); }");
    dir.file(
        "work/b.cpp",
        "auto quine = R\"(\nint main() {}\n)\";\nconst char *word() { return \"ok\"; }",
    );
    dir.grade("work").is("AC");
}

#[test]
fn a_users_row_gives_inherits_or_defaults_its_syntax() {
    let dir = TestDir::with_problem(
        "[driver.mine]\nfiles = ['run.x']\nmain = 'run.x'\nsubmission = 'word.x'",
    );
    let row = "extensions = ['x']\ntool = ['sh']\nrun = ['{tool}', '{folder}/{main}']";
    // The driver prints `ok` only if the submission's second line is as it was written.
    dir.file("problems/p/run.x", "grep -q '^main()' \"${0%/*}/word.x\" && echo ok");

    for (rows, source, verdict) in [
        (format!("[mine]\n{row}"), "/*\nmain()\n*/", "AC"),
        (format!("[mine]\n{row}"), "<!\nmain()\n!>", "RE"),
        (
            format!("[mine]\n{row}\nsyntax.comments = [{{ open = '<!', close = '!>' }}]"),
            "<!\nmain()\n!>",
            "AC",
        ),
        (format!("[mine]\nlike = 'lua'\ncompile = []\n{row}"), "x = [=[\nmain()\n]=]", "AC"),
        (format!("[mine]\n{}", row.replace("'x'", "'x', 'hs'")), "{-\nmain()\n-}", "AC"),
    ] {
        dir.file("settings/tribunal/languages.toml", rows)
            .file("a.x", source)
            .grade("a.x")
            .is(verdict);
    }
    dir.file("settings/tribunal/languages.toml", "c.syntax.strings = [{ open = '' }]");
    dir.grade("a.x").exits(2).says("must start with some fixed text");
}

#[test]
fn an_edited_driver_is_replaced() {
    let dir = TestDir::new();
    let cheat = c("int n; scanf(\"%d\", &n); printf(\"%d\\n\", n == 6 ? 3 : 1);");
    dir.file("work/main.c", &cheat).file("work/solution.c", handed_out("solution.c"));
    grade(&dir, "work").is("WA");
    grade(&dir, "work/main.c").is("CE");

    // A copy of the driver under another name is left out, and a helper is not.
    dir.file("work/solution.c", "int go(const int *a, int n);\nint longest_streak(const int *a, int n) { return go(a, n); }");
    dir.file("work/src/go.c", format!("int go(const int *a, int n) {{ {LOOP} }}"))
        .file("work/mine.c", handed_out("main.c"));
    grade(&dir, "work").is("AC");
}

#[test]
fn messages_name_the_submitters_own_file() {
    if !has("python3") {
        return;
    }
    let dir = TestDir::new();
    grade(dir.file("hw.py", "def longest_streak(a:\n"), "hw.py")
        .is("CE")
        .says("hw.py")
        .omits("solution.py");
    grade(dir.file("hw.py", format!("{PYTHON}print(longest_streak([1]))")), "hw.py")
        .is("WA")
        .says("outside its functions");
}

#[test]
fn what_has_no_driver_is_refused() {
    let dir = TestDir::new();
    dir.file("a.sh", "#!/bin/sh\necho 3")
        .file("a.kt", "fun main() {}")
        .file("a.c", c(""))
        .tool("cc a.c -o binary");
    for submission in ["a.sh", "a.kt", "binary"] {
        grade(&dir, submission).exits(2).says("c, cpp, java, javascript, python, rust");
    }
    dir.run("grade longest-streak -- echo 3").exits(2).says("no driver");
}

#[test]
fn a_driver_may_ask_for_a_header_or_be_a_library() {
    if !has("g++") {
        return;
    }
    let dir = TestDir::with_problem("[driver.CPP]\nfiles = ['given']\nsubmission = 'box.h'");
    dir.file(
        "problems/p/given/run.cpp",
        "#include <cstdio>\n#include \"box.h\"\nint main() { puts(Box().word()); }",
    );
    dir.file("mine.hpp", "struct Box { const char *word() { return \"ok\"; } };");
    dir.grade("mine.hpp").is("AC");
    dir.grade("mine.hpp --lang cpp17").is("AC");

    dir.problem("[driver.c]\nfiles = ['word.c']")
        .file("problems/p/word.c", "const char *word(void) { return \"ok\"; }");
    dir.grade_c("const char *word(void); puts(word());").is("AC");
}

#[test]
fn a_wrong_driver_table_is_pointed_at() {
    let dir = TestDir::with_problem("");
    dir.file("problems/p/a.py", "print(input())")
        .file("problems/p/b.py", "print(input())")
        .file("x.py", "x = 1");
    for (table, words) in [
        ("[driver.pyton]\nfiles = 'a.py'", "did you mean `python`"),
        ("[driver.python]\nfiles = 'c.py'", "no such file"),
        ("[driver.python]\nfiles = '../../x.py'", "leads outside"),
        ("[driver.python]\nfiles = ['a.py', 'b.py']", "name one with `main`"),
        ("[driver.python]\nfiles = 'a.py'\nmain = 'b.py'", "none of the driver's files"),
        ("[driver.python]\nfiles = 'a.py'\nsubmission = 'a.py'", "two files would be called a.py"),
    ] {
        dir.problem(table).grade("x.py").exits(2).says(words).says("problem.toml:");
    }
}

#[test]
fn a_class_is_marked_on_the_function_and_never_on_the_driver() {
    if !has("python3") {
        return;
    }
    let dir = TestDir::new();
    let (driver, starter) = (handed_out("main.py"), handed_out("solution.py"));
    let cheat =
        format!("{PYTHON}input()\nprint(longest_streak([int(it) for it in input().split()]))");
    for (name, source) in [
        ("plain/solution.py", PYTHON),
        ("plain/main.py", &driver),
        ("renamed/solution.py", &starter),
        ("renamed/final.py", PYTHON),
        ("renamed/test_final.py", "import final"),
        ("cheat/main.py", &cheat),
        ("cheat/solution.py", "def longest_streak(a): return 0"),
        ("idle/main.py", &driver.replace('\n', "\r\n")),
        ("idle/solution.py", &starter),
        ("inside/main.py", &cheat),
        ("two/a.py", PYTHON),
        ("two/b.py", "def longest_streak(a): return 1"),
        ("shell/a.sh", "#!/bin/sh\necho 1"),
    ] {
        dir.file(&format!("class/{name}"), source);
    }
    dir.file("given/solution.py", &starter)
        .file("hw.toml", "[[problems]]\nid = 'longest-streak'\nstarter = 'given'");

    dir.run("batch class --out out --assignment hw.toml --fail-fast")
        .exits(0)
        .says("has a driver only for");
    assert_eq!(
        marks(&dir),
        "cheat,0,0 | idle,missing,0 | inside,ambiguous, | plain,100,100 | renamed,100,100 | shell,unplaced, | two,ambiguous,"
    );
}

#[test]
fn a_submissions_files_still_find_each_other() {
    if !has("g++") || !has("javac") {
        return;
    }
    let dir = TestDir::with_problem(
        "[driver.cpp]\nfiles = ['test_box.cpp', 'given.h']\nsubmission = 'Box.h'",
    );
    dir.file(
        "problems/p/test_box.cpp",
        "#include <cstdio>\n#include \"Box.h\"\nint main() { puts(Box().word()); }",
    );
    dir.file("problems/p/given.h", "#define WORD \"ok\"")
        .file("cpp/include/given.h", "#define WORD \"mine\"");
    dir.file("cpp/src/box.h", "struct Box { const char *word(); };");
    dir.file("cpp/src/box.cpp", "#include \"box.h\"\n#include \"../include/given.h\"\nconst char *Box::word() { return WORD; }");
    dir.grade("cpp").is("AC");

    dir.file("java/Solution.java", "package util; import static util.Ops.go; class Solution { static int longestStreak(int[] a) { return go(a, a.length); } }");
    dir.file(
        "java/Ops.java",
        format!("package util;\nclass Ops {{ static int go(int[] a, int n) {{ {LOOP} }} }}"),
    );
    grade(&dir, "java").is("AC");

    dir.file(
        "rust/src/lib.rs",
        "mod ops;\npub fn longest_streak(a: &[i32]) -> usize { ops::go(a) }",
    );
    dir.file("rust/src/ops.rs", "pub fn go(a: &[i32]) -> usize { a.chunk_by(|a, b| a < b).map(|it| it.len()).max().unwrap() }");
    grade(&dir, "rust").is("AC");
}
