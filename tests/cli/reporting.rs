//! JUnit files hold the same text wherever they are written, whatever bytes a program prints.

use crate::batching::course;
use crate::test_dir::{Ran, TestDir, has};

/// Runs with stdout on a terminal of 60 columns.
fn on_narrow_terminal(dir: &TestDir, line: &str) -> Ran {
    let launcher =
        r#"BINARY="$0" script -qec "stty cols 60; \"\$BINARY\" $* 2>/dev/null" /dev/null"#;
    dir.run_under(&["sh", "-c", launcher], line)
}

fn failure_text(xml: &str) -> String {
    let document = roxmltree::Document::parse(xml).unwrap();
    let failure = document.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    failure.text().unwrap().to_owned()
}

#[test]
fn junit_does_not_depend_on_the_terminal() {
    if !has("script") {
        return;
    }
    let dir = TestDir::with_problem("");
    dir.case("secret/1", "7".repeat(200) + "\n", "ok\n");
    let cut_after = |digits| format!("│ {}…", "7".repeat(digits));

    // The text report shows that the terminal is really in use, since it is fitted to the width.
    on_narrow_terminal(&dir, "grade p --color never -- echo no").exits(1).says(&cut_after(53));

    let narrow = on_narrow_terminal(&dir, "grade p --format junit --color always -- echo no");
    let piped = dir.run("grade p --format junit -- echo no");
    assert_eq!(failure_text(&narrow.exits(1).stdout), failure_text(&piped.exits(1).stdout));
    piped.says(&cut_after(113));

    dir.file("class/ann.sh", "#!/bin/sh\necho no");
    on_narrow_terminal(&dir, "batch class --out out --problem p").exits(0);
    assert_eq!(failure_text(&dir.read("out/junit.xml")), failure_text(&piped.stdout));
}

#[test]
fn junit_spells_out_what_xml_forbids() {
    let hostile = "a\0b \x1b[31mred ]]> \u{ffff} <&>";
    let spelled = r"a\x00b \x1B[31mred ]]> \u{ffff} <&>";
    let dir = TestDir::with_problem("");
    dir.case("secret/1", hostile, "ok\n");

    let text = failure_text(&dir.run("grade p --format junit -- cat").exits(1).stdout);
    assert!(text.contains(&format!("input\n  │ {spelled}\n")), "{text}");
    assert!(text.contains(&format!("+ 1 │ {spelled}\n")), "{text}");
}

#[test]
fn junit_keeps_a_students_odd_name() {
    let dir = course();
    dir.file("class/a\x1b[31m]]>\u{ffff}<testsuite \"b/other.sh", "#!/bin/sh\ncat");
    dir.run("batch class --out out --problem other").exits(0);

    let xml = dir.read("out/junit.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.root_element().first_element_child().unwrap();
    assert_eq!(suite.attribute("name"), Some(r#"a\x1B[31m]]>\u{ffff}<testsuite "b/other"#));
}
