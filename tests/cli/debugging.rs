//! Tests of `--debug`: builds with run-time checks, and how their failures are reported.

use crate::test_dir::{TestDir, c, has, levels};

fn first_line(dir: &TestDir, arguments: &str) -> String {
    let graded = dir.grade(&format!("{arguments} --debug")).is("RE").json();
    graded["cases"][0]["message"].as_str().unwrap().lines().next().unwrap().into()
}

#[test]
fn each_fault_in_cpp_is_named_with_its_line() {
    if !has("g++") {
        return;
    }
    let faults = [
        ("return v[k];", "index 5 is out of bounds for a container of 5 elements"),
        ("return g[k];", "index 5 is out of bounds for type 'int [5]'"),
        ("p[k] = 1;", "writes out of the bounds of a block of 20 bytes"),
        ("{ int *q = l; return q[k]; }", "reads out of the bounds of `l`"),
        ("{ delete[] p; return *p; }", "uses memory that has been freed"),
        ("return k * 1000000000;", "signed integer overflow: 5 * 1000000000"),
        ("return k / (k - 5);", "division by zero"),
        ("assert(k < 0);", "the assertion `k < 0' failed"),
        ("return v.at(k);", "throws 'std::out_of_range'"),
        ("return std::string(\"ab\")[k];", "an index is out of the bounds of a string"),
    ];
    let mut source = "#include <cassert>\n#include <cstdio>\n#include <string>\n#include <vector>\n\
        int g[5]; int main() { int m, k = 5, l[5] = {}, *p = new int[5]; std::vector<int> v(5); scanf(\"%d\", &m);\n"
        .to_owned();
    let dir = TestDir::with_problem("");
    for (at, (code, _)) in faults.iter().enumerate() {
        source += &format!("if (m == {at}) {code}\n");
        dir.case(&format!("secret/{}", at + 1), at.to_string(), "");
    }
    dir.file("my work.cpp", source + "}");

    for level in levels() {
        let graded = dir.grade(&format!("'my work.cpp' --debug --sandbox {level}")).is("RE").json();
        for (at, (code, words)) in faults.iter().enumerate() {
            let message = graded["cases"][at]["message"].as_str().unwrap();
            assert!(message.starts_with(&format!("my work.cpp:{}: {words}", at + 6)), "{message}");
            assert!(message.ends_with(code), "{message}");
        }
    }
    dir.run("grade p 'my work.cpp' --debug --case 3").exits(1).says("allocated:").omits("Shadow");
    dir.run("grade p 'my work.cpp' --debug --hide-secret").exits(1).omits("index 5");
}

#[test]
fn other_languages_have_their_own_checks() {
    let dir = TestDir::with_problem("[limits]\ntime = 30");
    for (tool, name, source, finding) in [
        (
            "rustc",
            "a.rs",
            "fn main() {\n let n = std::env::args().count() as u8;\n let _: u8 = [n, 255].iter().sum(); print!(\"ok\") }",
            "a.rs:3: attempt to add with overflow",
        ),
        (
            "javac",
            "a.java",
            "class A { public static void main(String[] a) {\n assert a.length > 0 : \"none\"; System.out.print(\"ok\"); } }",
            "a.java:2: java.lang.AssertionError: none",
        ),
        (
            "fpc",
            "a.pas",
            "var a: array[1..2] of byte; b: byte; n: longint;\nbegin readln(n);\n b := a[n + 2]; write('ok') end.",
            "a.pas:3: an index or a value is out of range",
        ),
    ] {
        if has(tool) {
            dir.file(name, source).grade(name).is("AC");
            assert_eq!(first_line(&dir, name), finding);
        }
    }

    if has("python3") {
        dir.file("a.py", "def f():\n    return [][0]\nf()");
        assert_eq!(first_line(&dir, "a.py"), "a.py:2: IndexError: list index out of range");
        dir.run("grade p a.py --debug").says("no further checks");
    }
}

#[test]
fn limits_widen_unless_they_are_given() {
    let dir = TestDir::with_problem("[limits]\ntime = 1\nmemory = 64");
    dir.file("a.c", c("FILL(60 << 20); puts(\"ok\");"));
    let limits = |flags: &str| {
        let limits = dir.grade(&format!("a.c --debug {flags}")).is("AC").json()["limits"].clone();
        ["time_ms", "memory_kib"].map(|field| limits[field].as_u64().unwrap())
    };
    assert_eq!(limits(""), [10_000, 448 << 10]);
    assert_eq!(limits("--time-limit 9s --memory-limit 500"), [9000, 500 << 10]);
}

#[test]
fn only_an_unexplained_crash_suggests_the_flag() {
    let dir = TestDir::with_problem("");
    dir.file("a.c", c("*(volatile int *)8 = 1;")).file("b.c", c("return 1;"));
    dir.run("grade p a.c").exits(1).says("hint: --debug");
    dir.run("run a.c").exits(1).says("hint: --debug");
    dir.run("grade p a.c --debug").exits(1).omits("hint: --debug");
    dir.run("grade p b.c").exits(1).omits("--debug");
}

#[test]
fn a_binary_with_a_sanitizer_of_its_own_is_explained_too() {
    let dir = TestDir::with_problem("");
    dir.file("a.c", c("char *p = malloc(4); p[argc + 3] = 1;"))
        .tool("cc -fsanitize=address a.c -o checked");
    dir.grade("checked").is("RE").says("writes out of the bounds of a block of 4 bytes");
}

#[test]
fn checks_leave_searches_and_heaps_fast_and_still_see_an_unsorted_range() {
    if !has("g++") {
        return;
    }
    let source = "#include <algorithm>\n#include <cstdio>\n#include <queue>\n#include <vector>\n\
        int main() { int n; scanf(\"%d\", &n); std::vector<int> v(n); std::priority_queue<int> q; v[0] = n < 9;\n\
        for (int i = 0; i < n; i++) q.push(std::lower_bound(v.begin(), v.end(), 1) - v.begin());\nputs(\"ok\"); }";
    let dir = TestDir::with_problem("");
    dir.case("secret/1", "50000\n", "ok\n").case("secret/2", "3\n", "ok\n").file("a.cpp", source);
    assert_eq!(dir.grade("a.cpp --debug").verdicts(), "AC RE");
}
