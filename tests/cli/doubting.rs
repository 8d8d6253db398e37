//! Marks in `batch` that may be the grader's doing, and results that must not outlive their cause.

use crate::batching::{HALF, RIGHT, course, marks};
use crate::test_dir::has;

#[test]
fn a_helper_beside_work_that_cannot_be_graded_gets_no_settled_mark() {
    let dir = course();
    let helper = "#!/bin/sh\nhelp() { :; }";
    for (student, work) in
        [("ann", "hw.ipynb"), ("bo", "hw3.mojo"), ("cy", "other.pdf"), ("di", "notes.md")]
    {
        dir.file(&format!("class/{student}/{work}"), "the work")
            .file(&format!("class/{student}/util.sh"), helper);
    }
    dir.file("class/ed/run.bat", "run").file("class/ed/a.sh", HALF);
    dir.file("class/flo/scratch.ipynb", "{}".repeat(99)).file("class/flo/a.sh", RIGHT);

    dir.run("batch class --out out --problem other --partial").says("ann/hw.ipynb may be the work");
    assert_eq!(
        marks(&dir),
        "ann,unplaced, | bo,unplaced, | cy,unplaced, | di,0,0 | ed,50,50 | flo,100,100"
    );
}

#[test]
fn a_project_that_needs_its_makefiles_flags_gets_no_settled_mark() {
    let dir = course();
    let copy = |test: &str| {
        format!(
            "#include <stdio.h>\nint main() {{ int c; while ((c = getchar()) != {test}) putchar(c); }}"
        )
    };
    for (student, source, flags) in [
        ("ann", copy("END"), "-DEND=-1"),
        ("bo", format!("#ifndef END\n#define END '\\n' && 0\n#endif\n{}", copy("END")), "-DEND=-1"),
        ("cy", copy("-1 && 0"), "-Wall -std=c99 -DDEBUG"),
        ("di", "int main() { return 0 }".into(), "-std=c99"),
        ("ed", copy("-1"), "-fwrapv"),
    ] {
        dir.file(&format!("class/{student}/main.c"), source);
        dir.file(&format!("class/{student}/Makefile"), format!("CFLAGS = {flags}\nmain: main.c"));
    }
    for (student, recipe, text) in
        [("flo", "config.mk", "F = -DEND=-1"), ("gus", "build/Makefile", "CC = g++")]
    {
        dir.file(&format!("class/{student}/main.c"), copy("END"))
            .file(&format!("class/{student}/{recipe}"), text);
    }
    dir.run("batch class --out out --problem other")
        .says("ann/Makefile builds it with -DEND=-1")
        .omits("file = ");
    assert_eq!(
        marks(&dir),
        "ann,ambiguous, | bo,ambiguous, | cy,0,0 | di,0,0 | ed,100,100 | flo,ambiguous, | gus,ambiguous,"
    );
}

#[test]
fn a_library_that_is_installed_later_regrades() {
    if !has("python3") {
        return;
    }
    let dir = course();
    dir.tool("python3 -m venv --without-pip env");
    let path = format!("{}:{}", dir.at("env/bin"), std::env::var("PATH").unwrap());
    let dir = dir.with_env("PATH", &path);
    dir.file("class/ann/other.py", "import parrot");

    let again = |words: &str, wanted: &str| {
        dir.run("batch class --out out").says(words);
        assert_eq!(marks(&dir), wanted);
    };
    again("1 submission graded now", "ann,0,0");
    again("1 unchanged", "ann,0,0");
    let version = std::fs::read_dir(dir.path("env/lib")).unwrap().next().unwrap().unwrap();
    std::fs::write(version.path().join("site-packages/parrot.py"), "print(input())").unwrap();
    again("1 submission graded now", "ann,100,100");
}

#[test]
fn a_changed_answer_regrades_only_its_own_problem() {
    if !has("python3") {
        return;
    }
    let dir = course();
    dir.file("class/ann/other.py", "print(input())").file("class/ann/echo-back.py", "print(1)");
    dir.run("batch class --out out").says("2 submissions graded now");
    dir.file("class/ann/echo-back.py", "print(input())");
    dir.run("batch class --out out").says("1 submission graded now, 1 unchanged");
}

#[test]
fn a_problems_programs_are_built_only_once_somebody_answers_it() {
    let dir = course();
    dir.file("problems/other/problem.toml", "title = ''\nchecker.path = 'c.c'")
        .file("problems/other/c.c", "(");
    dir.file("class/ann/echo-back.sh", RIGHT);
    let line = "batch class --out out --problem echo-back --problem other";
    dir.run(line).exits(0);
    assert_eq!(marks(&dir), "ann,100,missing,100");
    dir.file("class/ann/other.sh", RIGHT).run(line).says("checker").omits("graded now");
}
