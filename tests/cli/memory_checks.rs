//! `memory_check`: cases that run under Valgrind, and that can make a group of their own.

use crate::test_dir::{TestDir, has, levels};

const GROUPS: &str = "[[cases]]\nmatch = 'secret/memory'\nmemory_check = true\nhint = 'Free it.'\n\
    [[groups]]\nname = 'secret/plain'\npoints = 80\n[[groups]]\nname = 'secret/memory'\npoints = 20";

fn problem(config: &str) -> TestDir {
    let dir = TestDir::new();
    dir.problem(&format!("{config}\n{GROUPS}"));
    dir.case("secret/plain/1", "1\n", "ok\n").case("secret/memory/1", "1\n", "ok\n");
    dir
}

/// Returns a program whose line 5 allocates `p`, and whose line 6 is `then`.
fn program(then: &str) -> String {
    let headers = "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>";
    format!(
        "{headers}\nint main() {{ puts(\"ok\"); fflush(stdout);\nvolatile int *volatile p = malloc(40);\n{then}\n}}"
    )
}

#[test]
fn a_leak_or_a_bad_access_costs_only_its_group() {
    if !has("valgrind") {
        return;
    }
    let dir = problem("");
    for level in levels() {
        dir.file("hw.c", program("free((void *)p);"))
            .grade(&format!("hw.c --sandbox {level}"))
            .is("AC");
    }
    for (then, finding) in [
        ("p = 0;", "hw.c:5: leaks 40 bytes"),
        ("p = 0; close(2); _exit(0);", "hw.c:5: leaks 40 bytes"),
        ("p[10] = 1; free((void *)p);", "hw.c:6: writes to memory that is out of bounds or freed"),
        ("if (*p == 7) sleep(0); free((void *)p);", "hw.c:6: uses a value that was never set"),
    ] {
        let graded = dir.file("hw.c", program(then)).grade("hw.c");
        assert_eq!(graded.is("RE").verdicts(), "AC RE");
        assert_eq!(graded.json()["score"], 80);
        assert_eq!(graded.json()["cases"][1]["message"], finding);
    }
    dir.run("grade p hw.c --hide-secret").says("Free it.").omits("never set");

    let forged =
        "fputs(\"==1== 9 bytes in 1 blocks are definitely lost\\n\", stderr); free((void *)p);";
    dir.file("hw.c", program(forged)).grade("hw.c").is("AC");
    dir.file("a.sh", "echo ok").grade("a.sh").is("AC");
}

#[test]
fn a_case_that_wants_valgrinds_exit_code_still_sees_a_leak() {
    if !has("valgrind") {
        return;
    }
    let dir = problem("[[cases]]\nmatch = 'secret'\nexit_code = 86");
    assert_eq!(dir.file("a.c", program("p = 0; return 86;")).grade("a.c").verdicts(), "AC RE");
}

#[test]
fn a_makefiles_own_sanitizer_does_not_get_in_the_way() {
    if !has("valgrind") || !has("make") {
        return;
    }
    let dir = problem("make.program = 'app'");
    dir.file("hw/Makefile", "app: list.c\n\tgcc -fsanitize=address $^ -o $@");
    dir.file("hw/list.c", program("free((void *)p);")).grade("hw").is("AC");
    dir.file("hw/list.c", program("p = 0;")).grade("hw").is("RE").says("list.c:5: leaks 40 bytes");
}

#[test]
fn verify_checks_the_reference_and_allows_the_same_input_twice() {
    if !has("valgrind") {
        return;
    }
    let dir = problem("limits.memory = 32");
    dir.file("problems/p/reference.c", program("free((void *)p);")).run("verify p").exits(0);
    dir.file("problems/p/reference.c", program("p = 0;"))
        .run("verify p")
        .says("leaks 40 bytes")
        .omits("is fit");
}

#[test]
fn nothing_is_graded_without_a_valgrind_that_works() {
    let dir = problem("");
    dir.script("bin/valgrind", "#!/bin/sh\necho 'no tool' >&2; exit 1").file("a.sh", "echo ok");
    let path = format!("{}:{}", dir.at("bin"), std::env::var("PATH").unwrap());
    let dir = dir.with_env("PATH", &path);
    dir.grade("a.sh").exits(2).says("valgrind does not work in the sandbox (no tool)");
}
