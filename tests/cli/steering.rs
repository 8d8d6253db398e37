//! A submission cannot steer the judge. Whatever it prints or makes its compiler say, it gets the
//! verdict that its behaviour earns, and never a JE.

use std::fs;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::test_dir::{Ran, TestDir, c, has, levels, wait_until};

/// What compilers, kernels and runtimes say when something is wrong with the machine.
const ALARMS: [&str; 14] = [
    "cc1: fatal error: Killed signal terminated program cc1",
    "/tmp/tribunal-run-9/tmp/b.o: No such file or directory",
    "Disk quota exceeded",
    "No space left on device",
    "Too many open files",
    "Resource temporarily unavailable",
    "virtual memory exhausted: Cannot allocate memory",
    "File size limit exceeded",
    "Segmentation fault",
    "Traceback (most recent call last):",
    "the compiler exceeded its time limit",
    "internal compiler error: precompiled header",
    "partially correct (257)",
    "points 7",
];

const QUOTING_CHECKER: &str = "import sys
said = open(sys.argv[2]).read()
if said.strip() != 'ok':
    sys.exit('expected ok, found ' + said)";

#[test]
fn twins_that_differ_only_in_their_text_get_one_verdict() {
    if !has("python3") {
        return;
    }
    let dir = TestDir::with_problem("checker.path = 'check.py'\nlimits.time = 20");
    dir.file("problems/p/check.py", QUOTING_CHECKER);
    let behaviours = [
        ("\n#error TEXT\n", "CE"),
        ("\n#include \"TEXT\"\n", "CE"),
        (r#"fputs("TEXT\n", stderr); return 1;"#, "RE"),
        (r#"fputs("TEXT\n", stderr); abort();"#, "RE"),
        (r#"fputs("TEXT\n", stderr); puts("TEXT");"#, "WA"),
        (r#"fputs("TEXT\n", stderr); puts("ok");"#, "AC"),
    ];

    let seed = std::env::var("TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut draw = || ALARMS[random.next_u32() as usize % ALARMS.len()];
    for level in levels() {
        for (body, verdict) in behaviours {
            let drawn = [draw(), draw()].join(" ");
            for text in ["hello", &drawn, &ALARMS.join(" ")] {
                dir.file("a.c", c(&body.replace("TEXT", text)));
                dir.grade(&format!("a.c --sandbox {level}")).is(verdict);
            }
        }
    }
}

#[test]
fn a_source_that_stalls_or_kills_its_compiler_does_not_compile() {
    let dir = TestDir::with_problem("");
    for level in levels() {
        dir.file("a.c", "#include \"/proc/self/fd/1\"\n")
            .grade(&format!("a.c --sandbox {level}"))
            .is("CE");
    }
    dir.file("a.c", "#include \"/dev/fd/2\"\n").grade("a.c").is("CE").says("waited for something");

    if has("perl") {
        for code in ["sleep 999", "kill 9, $$", "kill 'STOP', $$"] {
            dir.file("a.pl", format!("BEGIN {{ {code} }}")).grade("a.pl").is("CE");
        }
    }
}

#[test]
fn a_build_that_locks_its_own_files_is_no_judge_error() {
    for dir in TestDir::for_each_user().into_iter().filter(|_| has("perl")) {
        dir.problem("").case("secret/1", "", "ok");
        for code in ["open F, '>f'; chmod 0, 'f'", "mkdir 'd'; chmod 0, 'd'", "chmod 0, '.'"] {
            let ran = dir.file("a.pl", format!("BEGIN {{ {code} }} exit 1")).grade("a.pl");
            ran.exits(1);
        }
    }
}

#[test]
fn folders_too_deep_to_count_are_past_the_limit_and_are_removed() {
    let dir = TestDir::with_problem("");
    let temporary = dir.file("tmp/.keep", "").at("tmp");
    let dir = dir.with_env("TMPDIR", &temporary);
    dir.file(
        "a.c",
        c(r#"for (int i = 0; i < 5000 && !mkdir("deeper", 0700); i++) chdir("deeper"); sleep(1);"#),
    );

    for level in levels() {
        dir.grade(&format!("a.c --sandbox {level}")).is("OLE");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 1);
    }
}

#[test]
fn an_executable_with_no_loader_is_a_runtime_error() {
    let dir = TestDir::with_problem("");
    dir.file("a.c", c(""));
    for loader in ["/no/such/loader", "/usr", "/dev/null"] {
        dir.tool(&format!("cc a.c -o program -Wl,--dynamic-linker={loader}"));
        for level in levels() {
            dir.grade(&format!("program --sandbox {level}")).is("RE");
        }
    }
}

/// Each checker crashes if the output is `crash`, and otherwise rejects it with its own runtime's
/// words for a crash.
#[test]
fn a_checkers_crash_is_told_from_its_words_in_every_language() {
    let checkers = [
        ("python3", "c.py", "import sys\nassert open(sys.argv[2]).read() != 'crash'\nsys.exit('Traceback (most recent call last)')"),
        ("pypy3", "c.py", "#!/usr/bin/env pypy3\nimport sys\nassert open(sys.argv[2]).read() != 'crash'\nsys.exit('Traceback (most recent call last)')"),
        ("node", "c.js", "if (require('fs').readFileSync(process.argv[3], 'utf8') == 'crash') null.x;\nconsole.error('Error\\n    at x'); process.exit(1);"),
        ("ruby", "c.rb", "raise 'no' if File.read(ARGV[1]) == 'crash'\nabort 'c.rb:1:in x'"),
        ("lua", "c.lua", "assert(io.open(arg[2]):read('*a') ~= 'crash')\nio.stderr:write('stack traceback:') os.exit(1)"),
        ("go", "c.go", "package main\nimport \"os\"\nfunc main() { said, _ := os.ReadFile(os.Args[2]); if string(said) == \"crash\" { panic(1) }; os.Exit(1) }"),
        ("javac", "C.java", "class C { public static void main(String[] a) throws Exception {
            if (java.nio.file.Files.readString(java.nio.file.Path.of(a[1])).equals(\"crash\")) throw new Error();
            System.err.println(\"Exception in thread \\\"main\\\"\"); System.exit(1); } }"),
        ("kotlinc", "c.kt", "fun main(a: Array<String>) { check(java.io.File(a[1]).readText() != \"crash\")
            System.err.println(\"Exception in thread \\\"main\\\"\"); System.exit(1) }"),
        ("mcs", "c.cs", "class C { static int Main(string[] a) { if (System.IO.File.ReadAllText(a[1]) == \"crash\") throw new System.Exception();
            System.Console.Error.WriteLine(\"Unhandled Exception\"); return 1; } }"),
    ];
    for (_, name, source) in checkers.into_iter().filter(|(tool, ..)| has(tool)) {
        let dir = TestDir::with_problem(&format!("checker.path = '{name}'"));
        dir.file(&format!("problems/p/{name}"), source);
        dir.grade("-- printf crash").is("JE");
        dir.grade("-- printf other").is("WA");
    }
}

#[test]
fn a_failed_program_is_not_excused_by_the_interactor_that_it_left() {
    let dir = TestDir::with_problem("interactor.path = 'talk.c'");
    dir.file(
        "problems/p/talk.c",
        c(r#"puts("1"); fflush(stdout); if (getchar() == EOF) abort();"#),
    );
    dir.grade_c("return 1;").is("RE");
}

#[test]
fn a_readable_file_that_is_replaced_again_and_again_costs_no_verdict() {
    let dir = TestDir::with_problem("limits.time = 20");
    (2..40).for_each(|case| _ = dir.case(&format!("secret/{case}"), "", "ok\n"));
    let shared = dir.file("shared/list", "ok\n").at("shared/list");
    dir.file("a.c", c(&format!(r#"usleep(20000); puts(fopen("{shared}", "r") ? "ok" : "no");"#)));

    for level in levels() {
        let mut grader = dir
            .start(&format!("grade p a.c --format json --sandbox {level} --allow-read {shared}"));
        // The file is replaced by renaming, as a package manager would do, but far more often.
        while grader.try_wait().unwrap().is_none() {
            fs::rename(dir.file("shared/new", "ok\n").path("shared/new"), &shared).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        Ran::from(grader).is("AC");
    }
}

#[test]
fn a_fault_that_passes_during_a_batch_leaves_no_judge_error() {
    let dir = TestDir::with_problem("checker.path = 'c.c'");
    let sign = dir.file("signs/.keep", "").at("signs/repaired");
    dir.file("problems/p/c.c", c(&format!(r#"return access("{sign}", F_OK) ? 3 : 0;"#)));
    dir.file("class/ann/p.sh", "echo ok");

    let grader = dir.start(&format!("batch class --out out --allow-read {}", dir.at("signs")));
    let is_result = |entry: fs::DirEntry| entry.file_name().len() == 40;
    wait_until("the JE is saved", || {
        fs::read_dir(dir.path("out/.results")).into_iter().flatten().flatten().any(is_result)
    });
    dir.file("signs/repaired", "");
    Ran::from(grader).exits(0);
    assert!(dir.read("out/gradebook.csv").contains("ann,100,100"));
}
