//! Lateness in `batch`: zones, changes of the clocks, and extensions.

use crate::batching::{RIGHT, course, marks};
use crate::test_dir::Ran;
use crate::uploading::BATCH;

const LATE: &str = "late.percent_per_day = 10";
const NEW_YORK: &str = "timezone = 'america/new_york'";

/// Ann's total for work from this local time, under an assignment with these lines and her own.
fn total(time: &str, lines: &[&str], own: &str) -> (String, Ran) {
    let dir = course();
    dir.file(&format!("class/HW_ann_attempt_{time}-00_a.sh"), RIGHT);
    let text = format!("{}\n[[problems]]\nid = 'other'\n[students.ann]\n{own}", lines.join("\n"));
    let ran = dir.file("hw.toml", text).run("batch class --out out --assignment hw.toml");
    (marks(&dir).rsplit(',').next().unwrap().into(), ran)
}

#[test]
fn a_change_of_the_clocks_moves_no_mark() {
    let (winter, local) = ("due = 2027-03-12T23:59:00-05:00", "due = 2027-03-12T23:59:00");
    let summer = "due = 2027-03-14T23:59:00-04:00";
    for (time, lines, own, wanted) in [
        ("2027-03-14-23-30", &[winter, LATE][..], summer, "100"),
        ("2027-03-14-23-30", &[NEW_YORK, winter, LATE], summer, "100"),
        ("2027-03-14-23-30", &[NEW_YORK, local, LATE], "due = 2027-03-14 23:59:00", "100"),
        ("2027-03-14-23-30", &[NEW_YORK, local, LATE], "", "80"),
        ("2027-03-15-00-30", &[NEW_YORK, local, LATE], "", "70"),
        ("2027-11-07-23-30", &[NEW_YORK, "due = 2027-11-06T23:59:00", LATE], "", "90"),
        ("2027-03-12-23-30", &[NEW_YORK, "due = 2027-03-13T04:59:00Z"], "", "100"),
        ("2027-03-13-00-30", &[NEW_YORK, "due = 2027-03-13T04:59:00Z"], "", "0"),
    ] {
        assert_eq!(total(time, lines, own).0, wanted, "{time} {lines:?} {own}");
    }
}

#[test]
fn a_local_time_that_could_be_either_side_of_a_deadline_is_unsettled() {
    let utc = "due = 2027-03-13T04:59:00Z";
    let abroad = "due = 2027-03-14T23:59:00+09:00";
    for (time, lines, own, words) in [
        ("2027-03-13-00-30", &[utc][..], "", "set the assignment's `timezone`"),
        ("2027-03-14-20-00", &["due = 2027-03-12T23:59:00-05:00"], abroad, "`timezone`"),
        ("2027-11-07-01-30", &[NEW_YORK, "due = 2027-11-07T01:45:00-04:00"], "", "clocks changed"),
    ] {
        let (total, ran) = total(time, lines, own);
        assert_eq!(total, "", "{time}");
        ran.says(words);
    }
    assert_eq!(total("2027-03-12-12-00", &[utc], "").0, "100");
    assert_eq!(total("2027-03-14-12-00", &[utc], "").0, "0");
}

#[test]
fn a_zone_that_is_missing_or_unknown_is_refused_at_its_line() {
    let dir = course();
    dir.file("class/ann/a.sh", RIGHT);
    for (line, words) in [
        ("timezone = 'Mars/Base'", "by its city"),
        ("due = 2027-03-12T23:59:00", "or set `timezone`"),
    ] {
        dir.file("hw.toml", format!("\n{line}\n[[problems]]\nid = 'other'"));
        dir.run("batch class --out out --assignment hw.toml")
            .exits(2)
            .says("hw.toml:2")
            .says(words);
    }
}

#[test]
fn an_extension_never_makes_a_deadline_earlier() {
    for class in ["due", "closes"] {
        for own in ["due", "closes"] {
            let lines = [&*format!("{class} = 2027-03-20T23:59:00+09:00")];
            let (total, ran) =
                total("2027-03-19-12-00", &lines, &format!("{own} = 2027-03-15T23:59:00+09:00"));
            assert_eq!(total, "100", "{class}, {own}");
            ran.omits(" late");
        }
    }
}

#[test]
fn moodles_worksheet_gives_each_students_time_and_deadlines() {
    let day = |day: u8| format!("\"Friday, {day} March 2027, 8:00 PM\"");
    let extension = "\"Submitted - Extension granted until: Friday, 12 March 2027, 11:59 PM - \"";
    let rows = [
        ["", "", &day(20), &day(9)],
        ["", "", &day(20), &day(11)],
        ["", &day(12), &day(20), &day(11)],
        [extension, "", &day(20), &day(11)],
        ["", "", &day(13), &day(11)],
        ["", &day(5), &day(20), "2027-03-09 20:00"],
        ["", "3/12/27 23:59", &day(20), &day(11)],
    ]
    .map(|cells| cells.join(","));

    let dir = course();
    let mut sheet =
        "Identifier,Grade,Status,Due date,Cut-off date,Last modified (submission)".to_owned();
    for (id, row) in rows.iter().enumerate() {
        dir.file(&format!("class/Participant_{id}_assignsubmission_file/a.sh"), RIGHT);
        sheet += &format!("\nParticipant {id},,{row}");
    }
    for key in ["due", "closes"] {
        dir.file(
            "hw.toml",
            format!("{key} = 2027-03-09T23:59:00-05:00\n[[problems]]\nid = 'other'"),
        );
        dir.file("roster.csv", &sheet).run(BATCH).says("has no plain day and month");
        let all = marks(&dir);
        let totals: Vec<_> = all.split(" | ").map(|row| row.rsplit(',').next().unwrap()).collect();
        assert_eq!(totals, ["100", "0", "100", "100", "100", "100", ""], "{key}");
    }
}
