//! A failure's message gives its cause, with the submitter's own file names.

use crate::test_dir::{Ran, TestDir, c, has, levels};

fn field(ran: &Ran, name: &str) -> String {
    ran.json()["cases"][0][name].as_str().unwrap_or_default().to_owned()
}

#[test]
fn void_main_is_named() {
    let dir = TestDir::with_problem("");
    let source = "#include <stdio.h>\nvoid main(void) { printf(\"%s\\n\", \"ok\"); }";
    dir.file("a.c", source).grade("a.c").is("RE").says("the output is right, but `void main`");
    dir.grade_c("/* not void main() */ return 3;").is("RE").omits("hint");
}

#[test]
fn a_file_that_is_not_there_is_named() {
    let dir = TestDir::with_problem("");
    let hint = r#"opens "input.txt", which this problem does not provide; read standard input"#;
    let reopening = r#"freopen("input.txt", "r", stdin); printf("%d\n", getchar());"#;
    assert!(field(dir.grade_c(reopening).is("WA"), "hint").contains(hint));
    dir.grade_c(&format!("\n#ifndef ONLINE_JUDGE\n{reopening}\n#endif\n")).is("WA").omits("hint");

    if has("python3") {
        let ran = dir.file("a.py", "print('start')\nopen('input.txt')").grade("a.py");
        assert!(field(ran.is("RE"), "hint").contains(hint));
    }
    dir.problem("files.input = \"input.txt\"").grade_c(reopening).is("WA").omits("hint");
}

#[test]
fn a_source_in_a_legacy_encoding_is_named() {
    let dir = TestDir::with_problem("");
    let saved =
        |start: &str, text: &[u8], end: &str| [start.as_bytes(), text, end.as_bytes()].concat();

    for (answer, text) in [("동전", b"\xb5\xbf\xc0\xfc"), ("硬貨", b"\x8d\x64\x89\xdd")] {
        dir.case("secret/1", "", answer);
        dir.file("a.c", saved("int puts(); int main() { puts(\"", text, "\"); }"));
        dir.grade("a.c").is("WA").says("save it as UTF-8");
        if has("python3") {
            dir.file("a.py", saved("print('", text, "')"))
                .grade("a.py")
                .is("WA")
                .says("save it as UTF-8");
            dir.file("a.py", saved("print(1) # ", text, "")).grade("a.py").is("WA").omits("UTF-8");
        }
    }
}

#[test]
fn messages_name_the_submitters_own_files() {
    let dir = TestDir::with_problem("[limits]\ntime = 30").with_own_cache();
    let java = "class A { public static void main(String[] a) { a[9] = \"\"; } }";

    for (tool, name, source, verdict) in [
        ("python3", "mine.py", "1 / 0", "RE"),
        ("python3", "mine.py", "def", "CE"),
        ("python3", "mine", "#!/usr/bin/env python3\n1 / 0", "RE"),
        ("node", "mine.js", "null.x", "RE"),
        ("node", "mine.js", "let let", "CE"),
        ("javac", "mine.java", java, "RE"),
        ("rustc", "mine.rs", "fn main() { panic!() }", "RE"),
        ("go", "mine.go", "package main\nfunc main() { panic(1) }", "RE"),
        ("cc", "mine.c", "#include <assert.h>\nint main() { assert(0); }", "RE"),
    ] {
        for level in levels().into_iter().filter(|_| has(tool)) {
            let ran = dir.file(name, source).grade(&format!("{name} --sandbox {level}"));
            let said = ran.is(verdict).json()["compile_message"]
                .as_str()
                .map_or(field(&ran, "stderr"), Into::into);

            assert!(said.contains(name) && !said.contains(&format!("/{name}")), "{said}");
            for ours in [
                "main.py",
                "main.js",
                "Main.java",
                "main.rs",
                "main.go",
                "main.c",
                "/cache",
                "/work",
            ] {
                assert!(!said.contains(ours), "{said}");
            }
        }
    }
}

#[test]
fn the_line_that_states_a_crashs_cause_is_kept_wherever_it_is() {
    let dir = TestDir::with_problem("[limits]\ntime = 30");
    let noise = r#"for (int i = 0; i < 99999; i++) fputs("\tat somewhere\n", stderr);"#;
    dir.file("a.c", c(&format!(r#"{noise} fputs("KeyError: 7\n", stderr); {noise} return 1;"#)));
    assert_eq!(field(dir.grade("a.c").is("RE"), "message"), "exited with code 1: KeyError: 7");
    dir.grade("a.c --hide-secret").is("RE").omits("KeyError");

    if has("javac") {
        let deep = "static int f(int n) { return n == 0 ? 1 / n : f(n - 1); }";
        dir.file(
            "a.java",
            format!("class A {{ {deep} public static void main(String[] a) {{ f(5000); }} }}"),
        );
        dir.run("grade p a.java").exits(1).says("ArithmeticException: / by zero");
    }
}

#[test]
fn a_program_that_ends_well_is_no_mle_whatever_it_says() {
    if has("python3") {
        let source = "import threading\nthreading.Thread(target=lambda: [0] * 10**12).start()";
        TestDir::with_problem("").file("a.py", source).grade("a.py").is("WA").says("MemoryError");
    }
}
