//! Interactive problems. Each race is run many times, and must end the same way in all of them.

use serde_json::json;

use crate::test_dir::{TestDir, c};

/// This interactor prints a number, and accepts that number plus one. `ACCEPT` and `REJECT` are the
/// protocol's exit codes.
const INTERACTOR: &str = r#"int n, reply; fscanf(fopen(argv[1], "r"), "%d", &n);
    printf("%d\n", n); fflush(stdout);
    return scanf("%d", &reply) == 1 && reply == n + 1 ? ACCEPT : REJECT;"#;
const READ: &str = r#"int n; scanf("%d", &n);"#;

fn interactive(protocol: &str, keys: &str, interactor: &str, cases: usize) -> TestDir {
    let dir = TestDir::new();
    dir.problem(&format!(
        "reference = \"a.c\"\n[interactor]\npath = \"i.c\"\nprotocol = \"{protocol}\"\n{keys}"
    ));
    let codes = if protocol == "kattis" {
        "enum { ACCEPT = 42, REJECT };"
    } else {
        "enum { ACCEPT, REJECT };"
    };
    dir.file("problems/p/i.c", c(&format!("{codes} {interactor}")));
    for number in 0..cases {
        dir.file(&format!("problems/p/tests/secret/{number}.in"), format!("{number}"));
    }
    dir
}

#[test]
fn the_first_cause_wins_every_time() {
    const RUNS: usize = 100;
    for protocol in ["testlib", "kattis"] {
        let dir = interactive(protocol, "[limits]\ntime = 20", INTERACTOR, RUNS);
        for (rest, verdict) in [
            (r#"printf("%d\n", n + 1);"#, "AC"),
            (r#"for (;;) puts("-5"), fflush(stdout);"#, "WA"),
            (r#"puts("-5"); fflush(stdout); abort();"#, "WA"),
            (r#"puts("-5"); fflush(stdout); for (;;);"#, "WA"),
            ("abort();", "RE"),
            ("return 0;", "WA"),
            ("close(1); usleep(20000);", "WA"),
            ("close(1); usleep(20000); abort();", "RE"),
            (r#"printf("%d\n", n + 1); return 1;"#, "RE"),
        ] {
            let verdicts = dir.grade_c(&format!("{READ} {rest}")).verdicts();
            assert_eq!(verdicts, [verdict; RUNS].join(" "), "{protocol}: {rest}");
        }
    }
}

#[test]
fn a_program_that_never_flushes_gets_a_hint_and_the_dialogue() {
    let dir = interactive("kattis", "[limits]\nwall = \"500ms\"", INTERACTOR, 1);
    dir.file("a.c", c(&format!(r#"{READ} printf("%d\n", n + 1); scanf("%d", &n);"#)));
    dir.run("grade p a.c").exits(1).says("TLE").says("flush");
    dir.file("a.c", c(&format!(r#"{READ} puts("7");"#)));
    dir.run("grade p a.c").exits(1).says("│ < 0\n  │ > 7\n");
}

#[test]
fn the_interactors_time_is_not_charged() {
    let limits = "[limits]\ntime = \"300ms\"\nwall = \"600ms\"";
    for delay in ["SPIN(1000);", "sleep(1);"] {
        let dir = interactive("testlib", limits, &format!("{delay} {INTERACTOR}"), 1);
        dir.grade_c(&format!(r#"{READ} printf("%d\n", n + 1);"#)).is("AC");
    }
}

#[test]
fn a_broken_interactor_is_a_judge_error() {
    for interactor in ["abort();", "for (;;);", "return 0;"] {
        interactive("kattis", "time = \"200ms\"", interactor, 1).grade_c(READ).is("JE");
    }
}

#[test]
fn a_checker_may_judge_what_a_testlib_interactor_wrote() {
    let keeping = r#"fputc(getchar(), fopen(argv[2], "w")); return ACCEPT;"#;
    let dir = interactive("testlib", "[checker]\npath = \"c.c\"", keeping, 0);
    dir.file(
        "problems/p/c.c",
        c(r#"return fgetc(fopen(argv[2], "r")) != fgetc(fopen(argv[3], "r"));"#),
    );
    dir.case("secret/1", "1", "y");
    dir.grade("-- echo y").is("AC");
    dir.grade("-- echo n").is("WA");
}

#[test]
fn no_checker_overrules_an_interactors_rejection() {
    let patient = "while (getchar() != EOF); usleep(200000); return 2;";
    let dir = interactive("testlib", "[checker]\npath = \"c.c\"", patient, 0);
    dir.file("problems/p/c.c", c("return 0;")).case("secret/1", "1", "y");
    dir.grade("-- true").is("PE");
}

#[test]
fn authoring_and_stress_work_through_the_interactor() {
    let dir = interactive("kattis", "[input]\nshape = \"n: 0..999\"", INTERACTOR, 1);
    dir.file("problems/p/a.c", c(&format!(r#"{READ} printf("%d\n", n + 1);"#)));
    dir.type_in("add p", b"999").exits(0);
    dir.run("regen p --check").exits(0);
    dir.run("verify p").exits(0);
    dir.file("a.c", c(&format!(r#"{READ} printf("%d\n", (char)n + 1);"#)));
    let ran = dir.run("stress p a.c --seed 1 --budget 2m --format json");
    assert!(
        ["128\n", "256\n"]
            .contains(&ran.exits(1).json()["counterexample"]["input"].as_str().unwrap())
    );
}

#[test]
fn a_program_that_closes_its_output_is_judged_by_how_it_goes_on() {
    for protocol in ["testlib", "kattis"] {
        let dir = interactive(protocol, "[limits]\ntime = 1\nwall = 60", INTERACTOR, 1);
        for (rest, verdict) in
            [("SPIN(300); abort();", "RE"), ("for (;;);", "TLE"), ("sleep(90);", "WA")]
        {
            dir.grade_c(&format!("{READ} close(1); {rest}")).is(verdict);
        }
    }
}

#[test]
fn points_never_hide_a_broken_limit_or_a_crash() {
    let limits = "[limits]\ntime = 1\nmemory = 64";
    for ending in [
        r#"fputs("partially correct (100) ", stderr); return 100;"#,
        r#"fputs("points 1", stderr); return 7;"#,
    ] {
        let dir = interactive("testlib", limits, ending, 1);
        for (body, verdict) in [
            ("", "AC"),
            ("for (;;);", "TLE"),
            ("FILL(200 << 20);", "MLE"),
            ("usleep(200000); abort();", "RE"),
        ] {
            assert_eq!(
                dir.grade_c(body).is(verdict).json()["score"],
                if verdict == "AC" { 100 } else { 0 }
            );
        }
    }
}

#[test]
fn a_dialogue_says_which_of_its_texts_were_cut() {
    let dir = interactive("testlib", "", "while (getchar() != EOF); return REJECT;", 1);
    for (lines, cut) in
        [(3, json!([])), (20, json!(["dialogue"])), (5000, json!(["output", "dialogue"]))]
    {
        let ran = dir.grade_c(&format!(r#"for (int i = 0; i < {lines}; i++) printf("%d\n", i);"#));
        let case = &ran.is("WA").json()["cases"][0];
        assert_eq!(case["truncated"], cut);
        assert!(case["output"].as_str().unwrap().starts_with("0\n1\n"));
    }
}
