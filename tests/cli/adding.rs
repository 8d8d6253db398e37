//! `add`.

use crate::desk::{Desk, Ran, c};

pub const DOUBLE: &str = r#"long n; scanf("%ld", &n); printf("%ld\n", 2 * n);"#;

/// A problem `p` that asks for twice a number.
pub fn doubling(config: &str) -> Desk {
    let desk = Desk::new();
    desk.problem(&format!("reference = \"solver.c\"\n{config}"));
    desk.file("problems/p/solver.c", c(DOUBLE)).case("sample/1", "1\n", "2\n");
    desk
}

#[test]
fn files_and_standard_input_get_the_next_free_names() {
    let desk = doubling("");
    desk.type_in("add p", b"21").exits(0).says("added secret/1").says("│ 42");
    desk.file("a", "\u{feff}5\r\n").file("b", "6\n").run("add p a b").exits(0);
    desk.type_in("add p - --group secret/big --name most", b"7").exits(0);
    let stored = ["1.in", "1.out", "2.in", "3.out", "big/most.out"];
    let stored = stored.map(|name| desk.read(&format!("problems/p/tests/secret/{name}")));
    assert_eq!(stored, ["21\n", "42\n", "5\n", "12\n", "14\n"]);
}

#[test]
fn nothing_is_overwritten_repeated_or_put_outside() {
    let desk = doubling("");
    desk.type_in("add p --name one", b"5").exits(0);
    desk.file("elsewhere/.keep", "").file("six", "6");
    let before = desk.snapshot("");
    desk.type_in("add p", b"5 \r\n\r\n").exits(0).says("already there, as secret/one");
    desk.run("add p six --name ONE").exits(2).says("already exists");
    for place in ["--name ../../x", "--group ../..", "--group /tmp", "--name .x"] {
        desk.run(&format!("add p six {place}")).exits(2).says("cannot name a case");
    }
    desk.link("problems/p/tests/out", "elsewhere").run("add p six --group out").exits(2);
    assert_eq!(desk.snapshot(""), before);
}

#[test]
fn additions_at_the_same_moment_all_land() {
    let desk = doubling("");
    let start = |number: u32| {
        desk.file(&format!("{number}"), format!("{number}")).start(&format!("add p {number}"))
    };
    for child in (2..10).map(start).collect::<Vec<_>>() {
        Ran::from(child).exits(0);
    }
    assert_eq!(desk.grade("problems/p/solver.c").is("AC").json()["total"], 9);
}

#[test]
fn an_official_answer_is_checked_and_pinned() {
    let desk = doubling("# A comment that must stay.");
    desk.file("in", "4").file("wrong", "9").file("right", "8\r\n");
    let before = desk.snapshot("problems");
    desk.run("add p in --expected wrong").exits(3).says("expected 9, got 8");
    assert_eq!(desk.snapshot("problems"), before);
    desk.run("add p in --expected right").exits(0).says("(pinned)");
    let config = desk.read("problems/p/problem.toml");
    assert!(config.contains("pinned = [\"secret/1\"]") && config.contains("must stay"), "{config}");
}

#[test]
fn an_official_answer_for_a_stored_input_is_not_dropped() {
    let desk = doubling("");
    desk.case("secret/1", "4", "7").file("in", "4").file("right", "8");
    desk.run("add p in --expected right").exits(2).says("without this answer");
    desk.case("secret/1", "4", "8")
        .run("add p in --expected right")
        .exits(0)
        .says("secret/1 (pinned)");
    assert!(desk.read("problems/p/problem.toml").contains("pinned"));
}

#[test]
fn one_invalid_input_or_failure_adds_nothing() {
    let desk = doubling("[input]\nshape = \"n: 1..100\"\nvalidator = \"odd.c\"");
    desk.file(
        "problems/p/odd.c",
        c(r#"int n; scanf("%d", &n); puts("it is even"); return n % 2 ? 0 : 3;"#),
    );
    desk.file("good", "3").file("large", "101").file("even", "4").file("empty", "");
    let before = desk.snapshot("problems/p/tests");
    desk.run("add p good large")
        .exits(2)
        .says("line 1, column 1: expected n, an integer from 1 to 100, found `101`");
    desk.run("add p good even").exits(2).says("it is even");
    desk.run("add p empty").exits(2).says("is empty");
    desk.file("problems/p/solver.c", c("abort();")).run("add p good").exits(3).says("SIGABRT");
    assert_eq!(desk.snapshot("problems/p/tests"), before);
}

#[test]
fn random_cases_are_valid_distinct_and_repeatable() {
    let inputs = [(); 2].map(|()| {
        let desk = doubling("[input]\nshape = \"n: 1..30\"");
        desk.run("add p --random 12 --seed 5").exits(0);
        desk.run("verify p").exits(0).says("13 cases");
        desk.run("add p --random 30").exits(2).says("ask for fewer");
        desk.snapshot("problems/p/tests").into_iter().map(|(_, bytes)| bytes).collect::<Vec<_>>()
    });
    assert_eq!(inputs[0], inputs[1]);
}
