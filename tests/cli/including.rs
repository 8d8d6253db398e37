//! What a single file finds beside it and through `--include`, and what it does not.

use crate::test_dir::{TestDir, c, has};

fn printing(include: &str) -> String {
    format!("#include {include}\n{}", c("puts(WORD);"))
}
const WORD: &str = "#define WORD \"ok\"\n";

#[test]
fn headers_are_found_beside_it_and_an_edit_rebuilds() {
    let dir = TestDir::with_problem("");
    dir.file("w/a.c", printing("\"lib/first.h\""))
        .file("w/lib/first.h", "#include \"../second.h\"");
    dir.file("w/second.h", WORD).grade("w/a.c").is("AC");
    dir.file("w/second.h", "#define WORD \"no\"").grade("w/a.c").is("WA");
}

#[test]
fn a_library_may_hold_any_file_and_be_named_in_any_way() {
    let dir = TestDir::with_problem("");
    dir.file("lib/acl/all", "#include \"word.c\"").file("lib/acl/word.c", WORD);
    for include in [
        "<acl/all>",
        "\"acl/all\"",
        "\"../lib/acl/all\"",
        &format!("\"{}\"", dir.at("lib/acl/all")),
    ] {
        dir.file("w/a.c", printing(include)).grade("w/a.c").is("CE");
        dir.grade("w/a.c --include lib").is("AC");
        dir.grade("w --include lib").is("AC");
    }
    dir.grade("w/a.c --include nowhere").exits(2).says("nowhere is not a folder");
}

#[test]
fn nothing_else_is_found() {
    let dir = TestDir::with_problem("reference = \"solver.h\"");
    for name in ["w/other.c", "w/notes.txt", "up.h", "problems/p/solver.h", "problems/p/secret.h"] {
        dir.file(name, WORD);
    }
    dir.link("w/link.h", "up.h");

    for (file, include, flags) in [
        ("w/a.c", "other.c", ""),
        ("w/a.c", "notes.txt", ""),
        ("w/a.c", "../up.h", ""),
        ("w/a.c", "link.h", ""),
        ("a.c", "problems/p/secret.h", ""),
        ("w/a.c", "problems/p/secret.h", "--include ."),
        ("problems/p/a.c", "solver.h", ""),
    ] {
        dir.file(file, printing(&format!("\"{include}\"")))
            .grade(&format!("{file} {flags}"))
            .is("CE");
    }

    // A header that is only mentioned is neither copied nor readable.
    let path = dir.file("w/unused.h", WORD).at("w/unused.h");
    let look = format!(
        r#"char copy[999]; strcpy(strrchr(strcpy(copy, *argv), '/'), "/unused.h");
        puts(fopen("{path}", "r") || fopen(copy, "r") ? "no" : "ok");"#
    );
    dir.file("w/a.c", c(&look)).grade("w/a.c").is("AC");
}

#[test]
fn batch_looks_at_nobody_elses_file() {
    let dir = TestDir::with_problem("");
    dir.file("class/ann.c", printing("\"word.h\"")).file("class/word.h", WORD);
    dir.run("batch class --out marks --problem p").exits(0);
    assert!(dir.read("marks/results.json").contains("\"CE\""));
}

#[test]
fn each_language_finds_its_modules() {
    for (tool, files) in [
        (
            "python3",
            &[
                ("a.py", "from lib import word\nimport main\nprint(word.OK + main.NONE)"),
                ("lib/word.py", "from .o import O\nOK = O + 'k'"),
                ("lib/o.py", "O = 'o'"),
                ("main.py", "NONE = ''"),
            ][..],
        ),
        (
            "python3",
            &[("a.py", "import queue\nqueue.Queue()\nprint('ok')"), ("queue.py", "input()")],
        ),
        (
            "rustc",
            &[
                ("a.rs", "mod word; fn main() { print!(\"{}\", word::ok::OK) }"),
                ("word.rs", "pub mod ok;"),
                ("word/ok.rs", "pub const OK: &str = \"ok\";"),
            ],
        ),
        (
            "node",
            &[("a.js", "console.log(require('./word'))"), ("word.js", "module.exports = 'ok'")],
        ),
        (
            "javac",
            &[
                (
                    "A.java",
                    "class A { public static void main(String[] a) { System.out.print(Word.OK); } }",
                ),
                ("Word.java", "class Word { static String OK = \"ok\"; }"),
            ],
        ),
        (
            "javac",
            &[
                (
                    "A.java",
                    "import java.util.*; class A { public static void main(String[] a) { System.out.print(new Stack<String>().push(\"ok\")); } }",
                ),
                ("Stack.java", "class Stack {}"),
            ],
        ),
        ("ruby", &[("a.rb", "require_relative 'word'\nputs OK"), ("word.rb", "OK = 'ok'")]),
        ("lua", &[("a.lua", "print((require 'lib.word'))"), ("lib/word.lua", "return 'ok'")]),
        ("php", &[("a.php", "<?php require __DIR__ . '/word.php';"), ("word.php", "ok")]),
        (
            "perl",
            &[
                ("a.pl", "use Word; print Word::ok();"),
                ("Word.pm", "package Word; sub ok { 'ok' } 1;"),
            ],
        ),
        (
            "fpc",
            &[
                ("a.pas", "uses words; begin write(ok) end."),
                ("words.pas", "unit words; interface const ok = 'ok'; implementation end."),
            ],
        ),
        (
            "ghc",
            &[
                ("a.hs", "import Words\nmain = putStr ok"),
                ("Words.hs", "module Words where ok = \"ok\""),
            ],
        ),
    ] {
        if has(tool) {
            let dir = TestDir::with_problem("[limits]\ntime = 30");
            for (name, text) in files {
                dir.file(&format!("w/{name}"), text);
            }
            dir.grade(&format!("w/{}", files[0].0)).is("AC");
        }
    }
}

#[test]
fn only_the_programs_own_includes_keep_a_source_from_the_compiler() {
    let dir = TestDir::with_problem("");
    dir.file("w/main.c", "void say(void);\nint main() { say(); }");
    dir.file("w/say.c", "#include <stdio.h>\nvoid say(void) { puts(\"ok\"); }");
    dir.file("w/README.md", "Do not write\n#include \"say.c\"\n").grade("w").is("AC");
    dir.file("w/say.h", "#include \"say.c\"\n").grade("w").is("AC");

    // The header makes say.c a part of main.c, so compiling say.c too would define `say` twice.
    dir.file("w/main.c", "#include <say.h>\nint main() { say(); }").grade("w").is("AC");
}
