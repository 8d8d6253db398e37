//! `[make]`: C and C++ projects that their Makefiles build.

use crate::batching::marks;
use crate::test_dir::{TestDir, c, has, levels};

const MAKEFILE: &str = "all: bin/app demo\r\nbin/app: app.o\r\n\tmkdir -p bin\r\n\t$(CC) $^ -o $@\r\n\
    app.o: app.c word.h\r\nword.h:\r\n\t./word.sh > $@\r\n";

/// Writes a project that has two programs and a generated header.
fn project(dir: &TestDir, folder: &str, word: &str) {
    for (name, content) in [
        ("Makefile", MAKEFILE.into()),
        ("word.sh", format!("#!/bin/sh\necho '#define WORD \"{word}\"'")),
        ("app.c", c("#include \"word.h\"\nint main() { puts(WORD); }")),
        ("demo.c", c("puts(\"demo\");")),
        ("app.o", "from another machine".into()),
        ("bin/app", "from an earlier build".into()),
    ] {
        dir.file(&format!("{folder}/{name}"), content);
    }
}

#[test]
fn a_project_is_built_by_its_makefile() {
    if !has("make") {
        return;
    }
    let dir = TestDir::with_problem("make.program = 'bin/app'");
    project(&dir, "right/hw", "ok");
    project(&dir, "wrong", "no");
    for level in levels() {
        assert_eq!(dir.grade(&format!("right --sandbox {level}")).is("AC").json()["language"], "c");
    }
    dir.grade("wrong").is("WA");
    dir.grade_c("puts(\"ok\");").is("AC");

    dir.problem("make = { program = 'demo', target = 'bin/app' }");
    dir.grade("right").is("CE").says("make left no file called demo");
    dir.file("right/hw/app.c", "int main() { return }").grade("right").is("CE").says("app.c:1");
    dir.problem("make = { program = 'app', target = '-f/x' }")
        .grade("right")
        .exits(2)
        .says("one target");
    dir.problem("make.program = '../app'").grade("right").exits(2).says("problem.toml:2");
}

#[test]
fn the_problems_own_files_replace_the_submissions() {
    if !has("make") {
        return;
    }
    let dir = TestDir::with_problem("make = { program = 'app', files = ['given'] }");
    dir.file("problems/p/given/Makefile", "app: main.c word.c\n\tcc -DOK='\"ok\"' $^ -o $@")
        .file("problems/p/given/main.c", c("char *word(void); int main() { puts(word()); }"));
    dir.file("word.c", "char *word(void) { return OK; }").grade("word.c").is("AC");

    dir.file("hw/word.c", "char *word(void) { return \"no\"; }")
        .file("hw/main.c", c("puts(\"ok\");"));
    dir.file("hw/tests/Makefile", "test:").grade("hw").is("WA");
    dir.file("hw/GNUmakefile", "app: main.c\n\tcc $^ -o $@").grade("hw").is("WA");
}

#[test]
fn whatever_a_makefile_does_is_its_own_compile_error() {
    if !has("make") {
        return;
    }
    let dir = TestDir::with_problem("make.program = 'app'");
    let answer = dir.at("problems/p/tests/secret/1.out");
    dir.file("hw/a.c", c("puts(\"ok\");")).file("secret-program.c", c("puts(\"ok\");"));
    dir.tool("cc secret-program.c -o problems/p/program");
    let then = |command: &str| format!("cc a.c -o app; echo '{command}' >> .make.sh");

    for (recipe, words) in [
        (format!("cat {answer}"), "cat: "),
        (format!("ln -s {} app", dir.at("problems/p/program")), ""),
        (then(&format!("ln -sf {} .program", dir.at("problems/p/program"))), "not a regular file"),
        (then("rm .program; mkfifo .program"), "not a regular file"),
        ("echo 'echo ok' > app".into(), "not a compiled executable"),
        ("cc -c a.c -o app".into(), "not been linked"),
        ("rm -rf $$PWD".into(), ""),
        ("chmod 0 . ..; false".into(), ""),
        ("kill -9 $$PPID".into(), ""),
        ("sleep 80".into(), "was stopped"),
    ] {
        dir.file("hw/Makefile", format!("app:\n\t{recipe}\n"));
        for level in levels() {
            dir.grade(&format!("hw --sandbox {level}")).is("CE").says(words);
        }
    }
}

#[test]
fn only_the_program_reaches_the_cache() {
    if !has("make") {
        return;
    }
    let dir = TestDir::with_problem("make.program = 'app'").with_own_cache();
    let litter = format!("truncate -s 9M litter; echo x > {}/litter; true", dir.at("cache"));
    dir.file("hw/a.c", c("puts(\"ok\");"))
        .file("hw/Makefile", format!("app:\n\tcc a.c -o app; {litter}"));
    dir.grade("hw").is("AC");
    assert!(dir.snapshot("cache").iter().all(|(path, _)| !path.ends_with("litter")));
}

#[test]
fn a_class_is_built_by_its_makefiles() {
    if !has("make") {
        return;
    }
    let dir = TestDir::with_problem("make.program = 'bin/app'");
    project(&dir, "class/ann/hw", "ok");
    project(&dir, "class/bo", "no");
    dir.file("class/bo/Makefile", format!("CFLAGS = -fwrapv\n{MAKEFILE}"));
    dir.file("class/cy/main.c", c("puts(\"ok\");"));
    dir.run("batch class --out out --problem p").exits(0).omits("Makefile");
    assert_eq!(marks(&dir), "ann,100,100 | bo,0,0 | cy,100,100");
}
