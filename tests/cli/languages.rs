//! Right programs in every language must not notice the sandbox.

use crate::test_dir::{TestDir, c, has, levels, skip};

const ROOMY: &str = "[limits]\ntime = 30\nmemory = 512";

/// Each program passes its input through a thread and a temporary file.
fn works_at_every_level(tool: &str, arguments: &str, source: &str) {
    if !has(tool) {
        return;
    }
    let dir = TestDir::with_problem(ROOMY);
    dir.case("secret/1", "동전\n", "동전\n");
    // The source is saved as an editor on Windows may leave it, with a byte-order mark, CRLF and a
    // comment in EUC-KR.
    let comment: &[u8] = if arguments.contains(".py") { b"#" } else { b"//" };
    let text = source.replace('\n', "\r\n");
    let saved =
        [b"\xef\xbb\xbf", text.as_bytes(), b"\r\n", comment, b" \xb5\xbf\xc0\xfc\r\n"].concat();
    dir.file(arguments.split(' ').next().unwrap(), saved);
    for level in levels() {
        dir.grade(&format!("{arguments} --sandbox {level}")).is("AC");
    }
}

#[test]
fn c_and_cpp() {
    let source = c(r#"FILE *f; char b[99];
        void *work(void *) { fputs(fgets(b, 99, stdin), f); return 0; }
        int main() { f = tmpfile(); pthread_t t; pthread_create(&t, 0, work, 0); pthread_join(t, 0);
                     rewind(f); fputs(fgets(b, 99, f), stdout); }"#);
    works_at_every_level("cc", "a.c", &source.replace("(void *)", "(void *_)"));
    for arguments in ["a.cpp", "a.cc --lang cpp17", "a.cpp --lang cpp20", "a.cpp --lang cpp23"] {
        works_at_every_level("g++", arguments, &source);
    }
}

#[test]
fn rust() {
    let source = r#"fn main() {
        let path = std::env::temp_dir().join("t");
        let text = std::thread::spawn(|| std::io::read_to_string(std::io::stdin())).join();
        std::fs::write(&path, text.unwrap().unwrap()).unwrap();
        print!("{}", std::fs::read_to_string(path).unwrap());
    }"#;
    works_at_every_level("rustc", "a.rs", source);
}

#[test]
fn python_and_pypy() {
    let source = "import tempfile, threading\nf = tempfile.TemporaryFile('w+')\n\
        t = threading.Thread(target=lambda: f.write(open(0).read()))\nt.start()\nt.join()\nf.seek(0)\nprint(f.read())";
    works_at_every_level("python3", "a.py", source);
    works_at_every_level("pypy3", "a.py --lang pypy", source);
}

#[test]
fn javascript() {
    let source = r#"const fs = require("fs"), path = require("os").tmpdir() + "/t";
        fs.writeFile(path, fs.readFileSync("/dev/stdin"), () => console.log(fs.readFileSync(path, "utf8")));"#;
    works_at_every_level("node", "a.js", source);
}

#[test]
fn go() {
    let source = r#"package main
        import ("io"; "os")
        func main() {
            f, _ := os.CreateTemp("", "t"); done := make(chan bool)
            go func() { io.Copy(f, os.Stdin); done <- true }()
            <-done; f.Seek(0, 0); io.Copy(os.Stdout, f)
        }"#;
    works_at_every_level("go", "a.go", source);
}

#[test]
fn java() {
    let source = r#"import java.nio.file.*;
        public class Main { public static void main(String[] args) throws Exception {
            Path path = Files.createTempFile("t", "");
            Files.write(path, java.util.concurrent.ForkJoinPool.commonPool().submit(System.in::readAllBytes).get());
            System.out.println(Files.readString(path));
        } }"#;
    works_at_every_level("javac", "a.java", source);
}

#[test]
fn kotlin() {
    let source = r#"fun main() {
        val file = java.io.File.createTempFile("tmp", "")
        kotlin.concurrent.thread { file.writeText(readLine()!!) }.join()
        println(file.readText())
    }"#;
    works_at_every_level("kotlinc", "a.kt", source);
}

#[test]
fn a_java_class_may_have_any_name_and_place() {
    if !has("javac") {
        return;
    }
    let dir = TestDir::with_problem(ROOMY);
    let main = r#"{ public static void main(String[] a) { System.out.println("ok"); } }"#;
    for start in
        ["public class Other", "class Helper {} class Quiet", "package a.b; public class Main"]
    {
        dir.file("boj 1.java", format!("{start} {main}")).grade("'boj 1.java'").is("AC");
    }
}

#[test]
fn an_exhausted_heap_is_a_memory_verdict() {
    let dir = TestDir::with_problem("[limits]\ntime = 30\nmemory = 128");
    if has("javac") {
        let body = "var all = new java.util.ArrayList<int[]>(); for (;;) all.add(new int[99999]);";
        dir.file(
            "a.java",
            format!("class A {{ public static void main(String[] a) {{ {body} }} }}"),
        );
        dir.grade("a.java").is("MLE");
    }
    if has("node") {
        dir.file("a.js", "const all = []; for (;;) all.push(Array(99999).fill(1));");
        dir.grade("a.js").is("MLE");
    }
}

#[test]
fn garbage_leaves_room_for_a_deep_stack() {
    if !has("javac") {
        return;
    }
    let source = r#"class A {
        static int deep(int n) { return n == 0 ? 0 : 1 + deep(n - 1); }
        public static void main(String[] a) {
            int[][] live = new int[240][];
            for (int i = 0; i < 9000; i++) live[i % 240] = new int[25000];
            System.out.println(deep(1000000) > live.length ? "ok" : "");
        } }"#;
    TestDir::with_problem("[limits]\ntime = 30").file("a.java", source).grade("a.java").is("AC");
}

#[test]
fn limits_follow_the_language_then_the_problem_then_the_command_line() {
    if !has("python3") {
        return;
    }
    let dir = TestDir::with_problem("[limits]\nlanguage_bonus = true");
    let limits = |flags: &str| {
        let limits = dir.grade(&format!("a.py {flags}")).is("AC").json()["limits"].clone();
        ["time_ms", "wall_ms", "memory_kib"].map(|field| limits[field].as_u64().unwrap())
    };
    dir.file("a.py", "print('ok')");
    assert_eq!(limits(""), [8000, 17_000, 544 << 10]);
    dir.problem("[limits]\nlanguage_bonus = true\n[limits.language.python]\ntime = 30");
    assert_eq!(limits(""), [30_000, 61_000, 544 << 10]);
    assert_eq!(limits("--time-limit 5s --memory-limit 100"), [5000, 11_000, 100 << 10]);
}

/// Makes a folder in which the language uses the tool that `variable` names, or returns `None` if
/// it names none.
fn with_newer(language: &str, variable: &str, what: &str) -> Option<TestDir> {
    let Ok(tool) = std::env::var(variable) else {
        skip(&format!("{what}, named by {variable}"));
        return None;
    };
    let dir = TestDir::with_problem(ROOMY);
    dir.file("settings/tribunal/languages.toml", format!("{language}.tool = \"{tool}\""));
    Some(dir)
}

#[test]
fn node_loses_no_output_when_it_exits_at_once() {
    if !has("node") {
        return;
    }
    let dir = TestDir::with_problem(ROOMY);
    dir.case("secret/1", "300000", "ok\n".repeat(300_000));
    let source = r#"const count = +require("fs").readFileSync("dev/stdin"); console.log("ok\n".repeat(count)); process.exit()"#;
    dir.file("a.js", source).file("script", format!("#!/usr/bin/env node\n{source}"));

    for level in levels().into_iter().chain(["none"]) {
        for submission in ["a.js", "script", "-- node a.js"] {
            dir.grade(&format!("--sandbox {level} {submission}")).is("AC");
        }
    }
}

#[test]
fn python_prints_and_reads_integers_of_any_length() {
    if has("python3") {
        let dir = TestDir::with_problem(ROOMY);
        let large = format!("1{}", "0".repeat(20_000));
        dir.case("secret/1", &large, &large)
            .file("a.py", format!("print(min(int(input()), {large}))"));
        dir.grade("a.py").is("AC");
    }
}

#[test]
fn a_process_pool_works_in_python_3_14() {
    let Some(dir) = with_newer("python", "TEST_PYTHON_3_14", "Python 3.14") else { return };
    if !levels().contains(&"namespaces") {
        return;
    }

    for (import, pool) in
        [("multiprocessing", "Pool"), ("concurrent.futures", "ProcessPoolExecutor")]
    {
        let source = format!(
            "import sys\nfrom {import} import {pool}\nassert sys.version_info >= (3, 14)\n\
             if __name__ == '__main__':\n    with {pool}(2) as pool:\n        print(*pool.map(str.lower, ['OK']))"
        );
        dir.file("a.py", source).grade("a.py").is("AC");
    }
}

#[test]
fn a_compact_java_file_may_be_part_of_a_folder() {
    let Some(dir) = with_newer("java", "TEST_JAVAC_25", "Java 25") else { return };
    let compact = "public record Word(String text) {}\nvoid main() { IO.println(new Word(Helper.OK).text()); }";
    dir.file("work/Solver.java", compact);
    dir.file("work/Helper.java", "class Helper { /* void main() */ static String OK = \"ok\"; }");
    dir.grade("work").is("AC");
    dir.file("one file.java", compact.replace("Helper.OK", "\"ok\""))
        .grade("'one file.java'")
        .is("AC");
}

#[test]
fn an_allocation_that_the_runtime_refuses_is_a_memory_verdict() {
    let dir = TestDir::with_problem("[limits]\ntime = 30");
    for (tool, name, source) in [
        (
            "g++",
            "a.cpp",
            "#include <vector>\nint main(int n, char **) { return std::vector<char>(n * 1L << 40)[n]; }",
        ),
        ("python3", "a.py", "a = [0] * 2**37"),
        ("rustc", "a.rs", "fn main() { std::hint::black_box(vec![1u8; 1 << 40]); }"),
        (
            "go",
            "a.go",
            "package main\nvar n = 1 << 40\nfunc main() { a := make([]byte, n); for i := range a { a[i] = 1 } }",
        ),
    ] {
        if has(tool) {
            dir.file(name, source).grade(name).is("MLE");
        }
    }
    if has("python3") {
        dir.file("a.py", "1 / 0  # no MemoryError").grade("a.py").is("RE");
    }
}
