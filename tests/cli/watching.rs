//! Tests of `grade --watch`.

use std::fs;

use crate::live::Live;
use crate::test_dir::{TestDir, c};

const IDLE: &str = "Watching for a save";

#[test]
fn every_way_of_saving_grades_again_with_the_last_failure_first() {
    let dir = TestDir::with_problem("");
    dir.case("secret/2", "2\n", "ok\n");
    let source = |wrong_on: &str| {
        format!(
            "#include \"word.h\"\n{}",
            c(&format!("puts(getchar() == '{wrong_on}' ? \"no\" : WORD);"))
        )
    };
    dir.file("a.c", source("2"));

    let mut live = Live::piped(&dir, "grade p a.c --watch");
    assert!(live.until(IDLE).contains("CE compile error"));
    dir.file("word.h", "#define WORD \"ok\"");
    assert!(live.until(IDLE).contains("WA   secret/2"));

    dir.file("a.c.new", source("3"));
    fs::rename(dir.path("a.c.new"), dir.path("a.c")).unwrap();
    let round = live.until(IDLE);
    assert!(
        round.contains("AC accepted") && round.find("secret/2") < round.find("secret/1"),
        "{round}"
    );

    fs::rename(dir.path("a.c"), dir.path("a.c~")).unwrap();
    assert!(live.until(IDLE).contains("there is no file a.c"));
    dir.file("a.c", source("1"));
    assert!(live.until(IDLE).contains("WA   secret/1"));

    dir.file("word.h", "#define WORD \"no\"");
    assert!(live.until(IDLE).contains("0 of 2"));
    assert_eq!(live.interrupt(), Some(130));
}

#[test]
fn a_save_cancels_the_run_in_progress() {
    let dir = TestDir::with_problem("[limits]\ntime = 300");
    dir.file("work/a.sh", "sleep 300");

    let mut live = Live::piped(&dir, "grade p work --watch");
    live.until("limits:");
    dir.file("work/a.sh", "echo ok");
    assert!(!live.until("AC accepted").contains("TLE"));
}

#[test]
fn a_wrong_call_is_not_waited_on() {
    let dir = TestDir::with_problem("");
    dir.run("grade p nothing.c --watch").exits(2).says("there is no file");
    dir.file("a.sh", "echo").run("grade q a.sh --watch").exits(2).says("no problem is called");
}
