//! Under default settings, nothing that students receive reveals a secret case.

use serde_json::Value;

use crate::test_dir::{TRIBUNAL, TestDir, c, levels};

fn with_a_secret() -> TestDir {
    let dir = TestDir::new();
    dir.problem("limits = { time = 10, memory = 500 }").case("sample/1", "1\n", "1\n");
    dir.case("secret/zebra", "77\n", "31337\n");
    dir
}

#[test]
fn time_and_memory_do_not_spell_a_secret_case_out() {
    let dir = with_a_secret();
    dir.file("a.c", c(r#"long n; scanf("%ld", &n); FILL(n << 20); puts("1");"#));
    let grade = dir.grade("a.c --hide-secret").json();

    for field in ["cpu_ms", "wall_ms", "memory_kib"] {
        assert!(grade["cases"][0][field].is_number());
        assert_eq!(grade["cases"][1][field], Value::Null);
    }
    assert_eq!(
        [&grade["cpu_ms"], &grade["memory_kib"]].map(Value::as_f64),
        [1000.0, 102_400.0].map(Some)
    );
    dir.run("grade p a.c --hide-secret").says("at most 1.00 s and 100.0 MiB");

    let whole = dir.grade("a.c").json();
    assert_eq!(whole["memory_kib"], whole["cases"][1]["memory_kib"]);
}

#[test]
fn students_pages_have_secret_cases_only_when_that_is_asked_for() {
    let dir = with_a_secret();
    dir.file("class/ann/p.sh", "echo 1");
    let shows = |page: &str| ["zebra", "31337"].map(|secret| dir.read(page).contains(secret));

    dir.run("batch class --out out").exits(0);
    assert_eq!([shows("out/feedback/ann.html"), shows("out/report.html")], [[false; 2], [true; 2]]);
    dir.run("batch class --out out --show-secret").exits(0);
    assert_eq!(shows("out/feedback/ann.html"), [true; 2]);

    let quoting = r#"char said[9] = ""; fgets(said, 9, fopen(argv[3], "r")); fputs(said, stderr); return said[0] == '3' ? 3 : 0;"#;
    dir.problem("checker.path = 'c.c'").file("problems/p/c.c", c(quoting));
    dir.run("batch class --out out").exits(3);
    assert_eq!([shows("out/feedback/ann.html"), shows("out/report.html")], [[false; 2], [true; 2]]);
}

#[test]
fn gradescope_gets_a_secret_cases_verdict_and_nothing_else() {
    let dir = with_a_secret();
    let ran = dir.file("a.sh", "echo 1").run("grade p a.sh --format gradescope");
    let test = &ran.omits("zebra").omits("31337").json()["tests"][1];
    assert_eq!([&test["visibility"], &test["status"]], ["visible", "failed"]);

    let ran = dir.run("grade p a.sh --format gradescope --show-secret");
    assert_eq!(ran.says("31337").json()["tests"][1]["visibility"], "after_published");
}

#[test]
fn an_installed_binary_cannot_be_read_from_the_sandbox() {
    let dir = TestDir::with_problem("");
    let bin = dir.file("prefix/bin/other", "").at("prefix/bin");
    dir.tool(&format!("cp {} prefix/bin/tribunal", shlex::try_quote(TRIBUNAL).unwrap()));
    let reads =
        |path: &str| format!(r#"({{ FILE *f = fopen("{path}", "r"); f && fgetc(f) != EOF; }})"#);
    let copies = [&format!("{bin}/tribunal"), TRIBUNAL, "/proc/1/exe"].map(reads).join(" || ");
    dir.file(
        "a.c",
        c(&format!(r#"puts({copies} || !fopen("{bin}/other", "r") ? "leak" : "ok");"#)),
    );

    // The folders stand for `/usr/local/bin`, which every program may read.
    let own = std::path::Path::new(TRIBUNAL).parent().unwrap().display().to_string();
    let dir = dir.with_env("PATH", &format!("{bin}:/usr/bin:/bin"));
    for level in levels() {
        dir.grade(&format!("a.c --sandbox {level} --allow-read {bin} --allow-read '{own}'"))
            .is("AC");
    }
}
