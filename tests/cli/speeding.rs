//! Each speed-up is really used, and none changes a program's meaning or its mark.

use crate::test_dir::{Ran, TestDir, c, has, levels};

const HEAVY: &str = "#include <bits/stdc++.h>\nusing namespace std;\n";

fn logged() -> TestDir {
    TestDir::with_problem("").with_own_cache().with_env("TRIBUNAL_LOG", "info")
}

fn was_aided(ran: &Ran) -> bool {
    ran.stderr.contains("aided=true")
}

fn cached(dir: &TestDir, extension: &str) -> Vec<std::path::PathBuf> {
    let found = walkdir::WalkDir::new(dir.path("cache")).into_iter().flatten();
    found
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

#[test]
fn the_third_heavy_source_makes_a_header_that_changes_nothing() {
    if !has("g++") {
        return;
    }
    let dir = logged();
    let grade = |source: &str| dir.file("a.cpp", source).grade("a.cpp");
    let wrong = format!("// Mine\n\n{HEAVY}int main() {{ set<int> s; sort(s.begin(), s.end()); }}");
    // Other dialects are turned off, as compiling in them would count towards their own precompiled
    // headers.
    dir.file("own.toml", "[cpp]\nalternatives = []");
    let refuse = || dir.file("b.cpp", &wrong).grade("b.cpp --languages own.toml");

    let plain = refuse();
    assert!(!was_aided(plain.is("CE")));
    assert!(!was_aided(&refuse()) && cached(&dir, "gch").is_empty());
    let aided = refuse();
    assert!(was_aided(&aided), "{}", aided.stderr);
    assert_eq!(aided.json()["compile_message"], plain.json()["compile_message"]);

    let grade_own = |source: &str| dir.file("a.cpp", source).grade("a.cpp --languages own.toml");
    let asserting = format!("{HEAVY}int main() {{ assert(__LINE__ != 3); puts(\"ok\"); }}");
    assert!(was_aided(grade_own(&asserting).is("RE")));
    assert!(!was_aided(
        grade_own(&format!("#define NDEBUG\n\n{asserting}").replace("!= 3", "== 0")).is("AC")
    ));

    // A compile with other flags cannot use the precompiled header.
    assert!(!was_aided(grade(&format!("{HEAVY}int main() {{ puts(\"ok\"); }}")).is("AC")));

    std::fs::File::create(cached(&dir, "gch")[0].with_file_name(".seal")).unwrap();
    assert!(!was_aided(grade_own(&format!("{asserting} ")).is("RE")));
}

#[test]
fn a_problems_own_header_is_shared_only_where_it_is_the_same() {
    if !has("g++") {
        return;
    }
    let dir = logged();
    dir.problem("reference = \"solver.cpp\"");
    let regenerate = |word: &str, round: usize| {
        // This header has no include guard, so it must be read exactly once.
        dir.file(
            "problems/p/testlib.h",
            format!("#include <cstdio>\nconst char *word = \"{word}\";"),
        );
        let solver = format!("#include \"testlib.h\"\nint main() {{ puts(word); }} // {round}");
        let ran = dir.file("problems/p/solver.cpp", solver).run("regen p");
        assert_eq!(dir.read("problems/p/tests/secret/1.out").trim(), word, "{}", ran.all());
        was_aided(&ran)
    };

    let aided: Vec<_> = (0..4).map(|round| regenerate("one", round)).collect();
    assert_eq!(aided, [false, false, true, true]);
    assert!(!regenerate("two", 4));
}

#[test]
fn a_java_program_has_its_archive_from_the_first_and_its_compiler_from_the_third() {
    if !has("javac") {
        return;
    }
    let dir = logged();
    let source = r#"class Main { public static void main(String[] a) throws Exception {
        var maps = java.nio.file.Files.readString(java.nio.file.Path.of("/proc/self/maps"));
        System.out.println(maps.contains("/builds/") + " " + new Object().hashCode()); } }"#;

    let grade = |round: usize| {
        let ran = dir.file("Main.java", format!("{source} // {round}")).grade("Main.java");
        (was_aided(&ran), ran.is("WA").json()["cases"][0]["output"].to_string())
    };
    let (aided, printed): (Vec<_>, Vec<_>) = (0..3).map(grade).unzip();
    assert_eq!(aided, [false, false, true]);
    assert!(
        printed.iter().all(|output| *output == printed[0] && output.contains("true")),
        "{printed:?}"
    );

    let ran = dir.file("Main.java", "class Main { int x = y; }").grade("Main.java");
    assert!(was_aided(&ran));
    let message = ran.is("CE").json()["compile_message"].to_string();
    assert!(message.starts_with("\"Main.java:1: error: cannot find symbol"), "{message}");
}

#[test]
#[cfg(target_os = "linux")]
fn huge_pages_are_given_as_outside_and_never_cause_an_mle() {
    let dir = TestDir::with_problem("limits = { memory = 128, time = 20 }");
    let touching = |mib: usize, stride: usize, then: &str| {
        c(&format!(
            r#"long size = {mib}L << 20; volatile char *p = aligned_alloc(2 << 20, size);
               madvise((void *)p, size, MADV_HUGEPAGE);
               for (long at = 0; at < size; at += {stride}) p[at] = 1;
               {then}"#
        ))
    };

    let tells = r#"char line[99]; long kib = 0; FILE *totals = fopen("/proc/self/smaps_rollup", "r");
        while (fgets(line, 99, totals)) sscanf(line, "AnonHugePages: %ld", &kib);
        puts(kib ? "huge" : "small");"#;
    dir.file("tells.c", touching(64, 4096, tells)).tool("cc -w tells.c -o tells");
    let outside = dir.tool("./tells");

    for level in levels() {
        let grade =
            |source: String| dir.file("a.c", source).grade(&format!("a.c --sandbox {level}"));
        let inside = grade(touching(64, 4096, tells));
        assert_eq!(inside.json()["cases"][0]["output"], outside.as_str());
        assert!((64.0..72.0).contains(&(inside.measured(0, "memory_kib") / 1024.0)));

        for then in ["puts(\"ok\");", "usleep(200000); puts(\"ok\");"] {
            let sparse = grade(touching(512, 2 << 20, then));
            assert!(sparse.is("AC").measured(0, "memory_kib") < 16.0 * 1024.0);
            grade(touching(136, 4096, then)).is("MLE");
        }
    }
}

#[test]
fn what_a_program_never_calls_of_testlib_is_not_compiled() {
    if !has("g++") {
        return;
    }
    let dir = logged();
    dir.problem("reference = \"solver.cpp\"");
    // `unused` cannot be linked, so only a build that drops it succeeds.
    dir.file(
        "problems/p/testlib.h",
        "#include <cstdio>\nvoid absent(); void unused() { absent(); }",
    );
    let regenerate = |more: &str| {
        let solver = format!("#include \"testlib.h\"\n{more}\nint main() {{ puts(\"ok\"); }}");
        dir.file("problems/p/solver.cpp", solver).run("regen p")
    };

    regenerate("").exits(0);
    regenerate("void operator  delete(void *) noexcept {}").exits(3).says("absent()");
}
