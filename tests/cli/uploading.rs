//! `--roster`: each course system's export comes back as `upload.csv`, with the marks filled in.

use crate::batching::{HALF, RIGHT, course};
use crate::test_dir::{Ran, TestDir};

/// The students get 20, 10 and no mark. In a file's name, `|` parts them.
fn upload(files: &str, roster: impl AsRef<[u8]>) -> (String, Ran) {
    let dir = course();
    for (name, source) in files.split('|').zip([RIGHT, HALF, ""]) {
        dir.file(&format!("class/{name}"), source);
    }
    let late = "due = 2027-03-09T23:59:00Z\nlate.percent_per_day = 50";
    dir.file(
        "hw.toml",
        format!(
            "title = 'Week 3'\npartial = true\n{late}\n[[problems]]\nid = 'other'\npoints = 20"
        ),
    );

    let ran = dir
        .file("roster.csv", roster)
        .run("batch class --out out --assignment hw.toml --roster roster.csv");
    (read(&dir), ran)
}

fn read(dir: &TestDir) -> String {
    std::fs::read_to_string(dir.path("out/upload.csv")).unwrap_or_default().replace("\r\n", "\n")
}

/// In `wanted`, `{A>B}` is a cell that holds A in the roster and B in the upload.
#[track_caller]
fn fills(files: &str, wanted: &str) -> Ran {
    let side = |at: usize| {
        let pieces = wanted.split(['{', '}']).enumerate();
        pieces
            .map(|(n, piece)| if n % 2 == 1 { piece.split('>').nth(at).unwrap() } else { piece })
            .collect::<String>()
    };
    let (sheet, ran) = upload(files, side(0));
    assert_eq!(sheet, side(1), "{}", ran.all());
    ran
}

#[test]
fn canvas_is_matched_by_id_and_never_by_a_name_that_has_another() {
    let ran = fills(
        "kimann_71_901_a.sh|kimann_72_902_a.sh|leebo_73_903_a.7z",
        "Student,ID,SIS User ID,Section,Week 2 (500),Week 3 (501),Current Score
    Points Possible,,,,10.00,25.00,(read only)
\"Kim, Ann\",72,71,A,9,{>10},9
\"Kim, Ann\",71,72,A,8,{>20},8
\"Lee, Bo\",73,,A,7,{5>},7
\"Roe, Di\",74,,B,6,4,6
",
    );
    ran.says("absent (1 on the roster): Roe, Di").says("out of 25, and these marks are out of 20");

    let ran = fills(
        "kimann_71_901_a.sh|leebo_72_902_a.sh",
        "Student,ID,Section,Week 2 (500){>,Week 3}\nPoints Possible,,,10{>,20}\n\"Kim, Ann\",99,A,9{>,}\n\"Lee, Bo\",72,A,9{>,10}\n",
    );
    ran.says("kimann (unmatched)").says("so one was added");
}

#[test]
fn moodles_worksheet_gives_the_times() {
    fills(
        "Ann_71_assignsubmission_file/a.sh|Ann_72_assignsubmission_file/a.sh",
        "\u{feff}Identifier,Full name,Grade,Maximum Grade,Last modified (submission),Last modified (grade),Status
Participant 72,Ann,{>5},20.00,\"Wednesday, 10 March 2027, 12:01 AM\",-,Submitted
Participant 71,Ann,{>20},20.00,\"Friday, 12 March 2027, 1:00 PM\",-,\"Submitted - Extension granted until: Friday, 12 March 2027, 11:59 PM\"
",
    )
    .omits("warning");
}

#[test]
fn brightspace_and_blackboard_keep_their_own_columns() {
    fills(
        "2-7 - José Ruiz - Mar 9, 2027 159 PM/a.sh|1-7 - blee01 Bob Lee - Mar 9, 2027 159 PM - a.sh",
        "OrgDefinedId,Username,Last Name,First Name,{>Week 3 Points Grade,}End-of-Line Indicator\n#1,#jr,Ruiz,Jose,{>20,}#\n#2,#blee01,Lee,Robert,{>10,}#\n",
    );

    let roster = "Last Name\tUsername\tTotal [Total Pts: up to 20 Score] |1\tWeek 3 [Total Pts: 20 Score] |2\r\nKim\tann\t\t\r\n";
    let wide: Vec<u8> =
        "\u{feff}".encode_utf16().chain(roster.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let (sheet, _) = upload("W3_ann_attempt_2027-03-09-12-00-00_a.sh", wide);
    assert!(sheet.ends_with("|2\nKim\tann\t\t20\n"), "{sheet}");
}

#[test]
fn a_plain_list_is_matched_by_id_and_then_by_a_name_that_fits_one() {
    fills(
        "20271234_kim/a.sh|Lee_Bo/a.sh",
        "Spring;;\nName;Student ID;Grade\nX;20271234;{>20}\nBo Lee;1;{>10}\n{>'}=cmd();2;\n",
    );
    fills("ann.sh|bo.sh", "Ann{>,20}\nbo@example.edu{>,10}\nCy{>,}\n")
        .says("absent (1 on the roster): Cy");
    fills("ann.sh|bo.sh", "name,id{>,Week 3}\nAnn,1{>,}\nAnn,2{>,}\nBo,3{>,10}\n")
        .says("ann (unmatched)");
}

#[test]
fn a_roster_that_cannot_be_read_is_refused_before_grading() {
    for (roster, words) in [
        (&b"name\nok\n\xb1\xe8"[..], "roster.csv:3 is not UTF-8"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"name\n", "lists nobody"),
    ] {
        upload("ann.sh", roster).1.exits(2).says(words);
    }
}

#[test]
fn a_column_whose_title_has_other_numbers_is_not_filled() {
    let dir = course();
    dir.file("class/kimann_71_901_a.sh", RIGHT).file("class/leebo_72_902_a.sh", RIGHT);
    dir.file("hw.toml", "title = 'lab-11'\n[[problems]]\nid = 'other'");
    dir.file("roster.csv", "Student,ID,Section,Lab 1.1 (1),Lab 11 (2)\nAnn,71,A,7,\nBo,72,A,8,");

    dir.run("batch class --out out --assignment hw.toml --roster roster.csv").exits(0);
    assert!(read(&dir).ends_with("Ann,71,A,7,100\nBo,72,A,8,100\n"), "{}", read(&dir));
}

#[test]
fn a_student_called_sid_is_no_heading() {
    fills("ann/a.sh|sid/a.sh", "Ann{>,20}\nSid{>,10}\n");
    fills("ann/a.sh|sid/a.sh", "Sid{>,10}\nAnn{>,20}\n");
}

#[test]
fn headings_are_found_under_a_title_that_a_spreadsheet_has_padded() {
    fills("ann/a.sh|bo/a.sh", "CS101,,\nSpring,,\nName,Team,Grade\nAnn,Red,{>20}\nBo,Red,{>10}\n");
}

#[test]
fn moodles_extension_holds_where_the_assignment_only_closes() {
    let dir = course();
    dir.file("class/Ann_71_assignsubmission_file/a.sh", RIGHT);
    dir.file("hw.toml", "closes = 2027-03-09T23:59:00Z\n[[problems]]\nid = 'other'");
    dir.file(
        "roster.csv",
        "Identifier,Full name,Grade,Last modified (submission),Status
Participant 71,Ann,,\"Friday, 12 March 2027, 1:00 PM\",\"Extension granted until: Friday, 12 March 2027, 11:59 PM\"",
    );

    dir.run("batch class --out out --assignment hw.toml --roster roster.csv").exits(0);
    assert!(read(&dir).contains("Ann,100,"), "{}", read(&dir));
}
