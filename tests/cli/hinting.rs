//! Correct programs with unusual habits pass, and the hint for a failure points at its real cause.

use crate::test_dir::{TestDir, c, has};

fn with_interactor(body: &str) -> TestDir {
    let dir = TestDir::with_problem(
        "interactor = { path = 'talk.c', protocol = 'kattis' }\nlimits.time = 1",
    );
    dir.file("problems/p/talk.c", c(body));
    dir
}

#[test]
fn a_program_sees_the_end_of_an_interactors_output() {
    let dir = with_interactor(
        r#"int sum; puts("2 3"); fclose(stdout); return scanf("%d", &sum) == 1 && sum == 5 ? 42 : 43;"#,
    );
    dir.grade_c(r#"int n, sum = 0; while (scanf("%d", &n) == 1) sum += n; printf("%d\n", sum);"#)
        .is("AC");
}

#[test]
fn a_program_that_floods_an_interactor_is_told_to_read() {
    let dir = with_interactor(
        r#"char line[99]; while (fgets(line, 99, stdin)) { SPIN(1); printf("%999d\n", 1); fflush(stdout); } return 43;"#,
    );
    dir.grade_c(r#"for (;;) puts("? 1");"#).is("TLE").says("without reading").omits("flush");
}

#[test]
fn a_shell_script_can_source_the_files_that_came_with_it() {
    let dir = TestDir::with_problem("");
    dir.file("class/ann/lib.sh", "answer() { echo ok; }\r\n");
    for start in [
        "source ./lib.sh",
        ". lib.sh",
        "source \"$(dirname \"$0\")/lib.sh\"",
        "#!/bin/sh\n. \"$(dirname \"$0\")/lib.sh\"",
    ] {
        dir.file("class/ann/p.sh", format!("{start}\nanswer"));
        dir.grade("class/ann").is("AC");
        dir.grade("class/ann/p.sh").is("AC");
        dir.run("batch class --out out --problem p").exits(0);
        assert!(dir.read("out/gradebook.csv").contains("ann,100,100"), "{start}");
    }
}

#[test]
fn a_program_gets_its_data_files_but_not_its_copies_of_cases() {
    let dir = TestDir::with_problem("");
    let body = r#"if (fopen("input.txt", "r")) return 1; char word[9]; puts(fgets(word, 9, fopen("data/words.txt", "r")));"#;
    dir.file("work/a.c", c(body)).file("work/data/words.txt", "ok").file("work/input.txt", "5");
    dir.grade("work").is("AC");
}

#[test]
fn a_file_that_came_with_a_program_is_not_taken_for_its_output() {
    let dir = TestDir::with_problem("[files]\noutput = 'result.txt'");
    dir.file("work/a.c", c("")).file("work/result.txt", "ok\n");
    dir.grade("work").is("WA").says("wrote no file");
}

#[test]
fn a_missing_library_is_named() {
    if has("python3") {
        let dir = TestDir::with_problem("");
        let ran = dir.file("a.py", "import no_such_library").grade("a.py");
        ran.is("RE").says("`no_such_library` is not installed for Python").omits("submit a folder");
    }
}

#[test]
fn a_second_scanner_is_named() {
    if !has("javac") {
        return;
    }
    let dir = TestDir::with_problem("limits.time = 20");
    let next = "new java.util.Scanner(System.in).nextInt();";
    let program =
        |body: &str| format!("class A {{\n public static void main(String[] a) {{\n{body}\n}} }}");

    dir.case("secret/1", "1\n2\n", "ok").file("A.java", program(&next.repeat(2)));
    dir.grade("A.java").is("RE").says("more than one Scanner").omits("past the end");
    dir.file(
        "A.java",
        program("var in = new java.util.Scanner(System.in); for (;;) in.nextInt();"),
    );
    dir.grade("A.java").is("RE").says("past the end").omits("more than one");
}
