//! `--roster`: whose row each mark reaches, and what goes back to the course system in `upload.csv`.

use crate::batching::{HALF, RIGHT, course, marks};
use crate::test_dir::{Ran, TestDir};

pub const BATCH: &str = "batch class --out out --assignment hw.toml --roster roster.csv";
const MOODLE: &str = "Identifier,Full name,Status,Grade,Last modified (grade),Feedback comments";

/// The students get 20, 10 and no mark. In `files`, `|` parts them.
pub fn class(files: &str, more: &str) -> TestDir {
    let dir = course();
    for (name, source) in files.split('|').zip([RIGHT, HALF, ""]) {
        dir.file(&format!("class/{name}"), source);
    }
    let late = "due = 2027-03-09T23:59:00+00:00\nlate.percent_per_day = 50";
    let problem = "[[problems]]\nid = 'other'\npoints = 20";
    dir.file("hw.toml", format!("title = 'Week 3'\npartial = true\n{late}\n{problem}\n{more}"));
    dir
}

pub fn read(dir: &TestDir) -> String {
    let sheet = std::fs::read_to_string(dir.path("out/upload.csv")).unwrap_or_default();
    sheet.replace("\r\n", "\n").trim_start_matches('\u{feff}').into()
}

/// A roster as a spreadsheet saves it: with a title, a byte-order mark, `;`, and empty cells and rows.
fn saved_again(roster: &str) -> Vec<u8> {
    let mut reader = csv::ReaderBuilder::new();
    let rows = reader.has_headers(false).flexible(true).from_reader(roster.as_bytes());
    let mut writer = csv::WriterBuilder::new();
    writer.delimiter(b';').flexible(true).terminator(csv::Terminator::CRLF);

    let mut sheet = writer.from_writer(Vec::from("\u{feff}Spring;;\r\n"));
    for row in rows.into_records() {
        sheet.write_record(row.unwrap().iter().chain([""])).unwrap();
        sheet.write_record(["", ""]).unwrap();
    }
    sheet.into_inner().unwrap()
}

/// In `wanted`, `{A>B}` is text that is A in the roster and B in the upload.
fn sides(wanted: &str) -> [String; 2] {
    [0, 1].map(|at| {
        let pieces = wanted.split(['{', '}']).enumerate();
        pieces.map(|(n, it)| if n % 2 == 1 { it.split('>').nth(at).unwrap() } else { it }).collect()
    })
}

#[track_caller]
fn fills_in(dir: &TestDir, wanted: &str) -> Ran {
    let [roster, upload] = sides(wanted);
    let ran = dir.file("roster.csv", roster).run(BATCH);
    assert_eq!(read(dir), upload, "{}", ran.all());
    ran
}

#[track_caller]
fn fills(files: &str, wanted: &str) -> Ran {
    fills_in(&class(files, ""), wanted)
}

/// For a course system's export, which must give the same once a spreadsheet has saved it.
#[track_caller]
pub fn sends(dir: &TestDir, wanted: &str) -> Ran {
    let [roster, upload] = sides(wanted);
    let ran = dir.file("roster.csv", saved_again(&roster)).run(BATCH);
    let cells = |sheet: &str| {
        sheet.replace(';', ",").replace('"', "").replace(",\n", "\n").replace(",\n", "\n")
    };
    assert_eq!(cells(&read(dir)), cells(&upload), "{}", ran.all());
    fills_in(dir, wanted)
}

#[test]
fn canvas_gets_this_assignments_settled_marks_and_no_other_cell() {
    let dir = class("kimann_71_901_a.sh|kimann_72_902_a.sh|leebo_73_903_a.7z", "");
    let ran = sends(
        &dir,
        "Student,ID,SIS User ID,Section,{Notes,Week 2 (500),>}Week 3 (501){,Current Score>}
{,,,,,Manual Posting,,
>}    Points Possible,,,,{,10.00,>}25.00{,(read only)>}
\"Kim, Ann\",72,71,A,{+1 day,9,>}{,9>10}
\"Kim, Ann\",71,72,A,{,8,>}{3,8>20}
{\"Lee, Bo\",73,,A,,7,5,7
\"Roe, Di\",74,,B,,6,4,6
>}",
    );
    ran.says("absent (1 on the roster): Roe, Di").says("out of 25, and these marks are out of 20");
    ran.omits("passed over").omits("group");
}

#[test]
fn canvas_is_never_matched_by_a_name_that_has_another_id() {
    let ran = fills(
        "kimann_71_901_a.sh|leebo_72_902_a.sh",
        "Student,ID,Section,{Week 2 (500)>Week 3}\nPoints Possible,,,{10>20}\n{\"Kim, Ann\",99,A,9\n>}\"Lee, Bo\",72,A,{9>10}\n",
    );
    ran.says("kimann (unmatched)").says("so one was added");
}

#[test]
fn canvas_may_export_its_names_split() {
    let ran = sends(
        &class("leeann_71_901_a.sh|kimbo_72_902_a.sh", ""),
        "LastName,FirstName,ID,SIS Login ID,Section,Week 3 (501){,Current Score>}
    Points Possible,,,,,20.00{,(read only)>}
Lee,Ann,71,ann,A,{,50>20}
{Kim,Bo,72,bo,A,EX,50
Fox,Cy,73,cy,A,17.00,50
>}",
    );
    ran.says("absent (1 on the roster): Cy Fox\n").says("Bo Kim is excused").omits("was added");
}

#[test]
fn canvas_groups_are_named_as_such_and_may_be_given() {
    let files = "teama_71_901_a.sh|teamb_72_902_a.sh";
    let people = |cy: &str| {
        format!(
            "Student,ID,SIS Login ID,Section,Week 3 (5)\n\"Lee, Ann\",71,ann,A,{{>20}}\n\"Kim, Bo\",72,bo,A,{{>10}}\n{cy}"
        )
    };
    fills(files, &people("{\"Fox, Cy\",73,cy,A,\n>}"))
        .says("teama seems to be a group's work, filed under Lee, Ann")
        .says("perhaps in a group (1 on the roster): Fox, Cy")
        .omits("absent");

    let all = people("\"Fox, Cy\",73,cy,A,{>20}\n");
    for groups in ["'Team A' = ['cy']\nteamb = 'bo'", "first = ['Ann Lee', 73]\nsecond = 'bo'"] {
        let dir = class(files, &format!("[groups]\n{groups}"));
        sends(&dir, &all).omits("group").omits("absent");
        assert_eq!(marks(&dir), r#""Fox, Cy",20,20 | "Kim, Bo",10,10 | "Lee, Ann",20,20"#);
    }
    fills(
        files,
        "Student,ID,Section,Week 3 (5){,Group>}\nAnn,71,A,{,Team A>20}\nBo,72,A,{,Team B>10}\nCy,73,A,{,Team B>10}\n",
    );

    // A group in the roster may be a section, and a student may have changed their name.
    fills(
        "leeann_71_901_a.sh",
        "Student,ID,Section,Week 3 (5){,Group>}\n\"Park, Ann\",71,A,{,Lab 1>20}\n{Cy,73,A,0,Lab 1\n>}",
    );

    let dir = class("teama_71_901_a.sh|teama_72_902_a.sh", "[groups]\nteama = ['ann', 'bo', 'cy']");
    dir.file("roster.csv", &sides(&all)[0]).run(BATCH).says("To decide (3)").omits("seems to be");

    for (groups, words) in [
        ("a = ['ann', 'cyy']", "cyy is not on the roster"),
        ("a = ['ann', 'cy']\nb = ['73']", "73 is in a group already"),
    ] {
        let dir = class(files, &format!("[groups]\n{groups}"));
        dir.file("roster.csv", &sides(&all)[0]).run(BATCH).exits(2).says(words).says("hw.toml:");
    }
}

#[test]
fn a_moodle_groups_number_is_no_participants() {
    let files = "Team A_3_assignsubmission_file/a.sh|B team_4_assignsubmission_file/a.sh";
    let sheet = |cy: &str| {
        format!(
            "Identifier,Full name,Group,Grade,Last modified (grade)
Participant 1,Ann Lee,Team A,{{>20}},-
Participant 2,Bo Kim,B_team,{{>10}},-
Participant 3,Cy Fox,B_team,{{>{cy}}},-
Participant 4,Di Roe,Team A,{{>20}},-
Participant 5,Ed Poe,Team C,,-
"
        )
    };
    let dir = class(files, "");
    sends(&dir, &sheet("10")).says("absent (1 on the roster): Ed Poe").omits("identical");
    assert!(dir.read("out/feedback/Di Roe.html").contains("the work of Team A"));

    let own = "[students.'B team'.problems.other]\nscore = 12\n[students.'Cy Fox'.problems.other]\nscore = 7";
    fills_in(&class(files, own), &sheet("7").replace(">10", ">12"));

    // A group that the worksheet does not have is nobody's, and older versions name each member.
    fills(
        "Team Z_1_assignsubmission_file/a.sh|Team A-Bo Kim_2_assignsubmission_file/a.sh",
        "Identifier,Full name,Group,Grade\nParticipant 1,Ann Lee,Team A,\nParticipant 2,Bo Kim,Team A,{>10}\n",
    )
    .says("Team Z (unmatched)");
    fills("Team A_1_assignsubmission_file/a.sh", "name,id{>,Week 3}\nAnn Lee,1{>,}\n");
}

#[test]
fn moodles_drafts_are_unsettled_and_its_comments_stay() {
    let files = "Ann_1_assignsubmission_file/a.sh|Bo_2_assignsubmission_file/a.sh";
    let sheet = |bo: &str| {
        format!(
            "{MOODLE}\nParticipant 1,Ann,Submitted for grading,{{16>20}},-,- Good work
Participant 2,Bo,Draft (not submitted) -  - ,{{3>{bo}}},-,=late\n"
        )
    };
    let dir = class(files, "");
    sends(&dir, &sheet("3")).says("Bo, other (ambiguous): it is a draft");
    fills_in(&class(files, "[students.Bo]\nsubmitted = 2027-03-09T12:00:00Z"), &sheet("10"));

    // The export has lost this comment's paragraphs, and importing it would lose them in Moodle too.
    let flattened = "Identifier,Grade,Last modified (grade){,Feedback comments>}\nParticipant 1,{>20},-{,One.   Two.   >}\n";
    fills(files, flattened);
}

#[test]
fn a_regraded_mark_is_not_stale_to_moodle() {
    let dir = class("Ann_1_assignsubmission_file/a.sh|Bo_2_assignsubmission_file/a.sh", "");
    fills_in(
        &dir,
        &format!("{MOODLE}\nParticipant 1,Ann,,{{>20}},-,\nParticipant 2,Bo,,{{>10}},-,\n"),
    );

    let before = jiff::Timestamp::now().as_second();
    dir.file("class/Bo_2_assignsubmission_file/a.sh", RIGHT);
    for _ in 0..2 {
        dir.run(BATCH).says("1 mark changed since an earlier upload.csv");
        let sheet = read(&dir);
        let unchanged =
            "Identifier,Full name,Status,Grade,Last modified (grade)\nParticipant 1,Ann,,20,-\n";
        let date =
            sheet.strip_prefix(unchanged).and_then(|it| it.strip_prefix("Participant 2,Bo,,20,"));
        let date = jiff::civil::DateTime::strptime(
            "\"%A, %d %B %Y, %I:%M %p UTC\"\n",
            date.expect(&sheet),
        );
        assert!(
            jiff::tz::Offset::UTC.to_timestamp(date.unwrap()).unwrap().as_second() + 60 >= before
        );
    }
}

#[test]
fn brightspace_and_blackboard_get_no_other_assignments_marks() {
    fills(
        "2-7 - José Ruiz - Mar 9, 2027 159 PM/a.sh|1-7 - blee01 Bob Lee - Mar 9, 2027 159 PM - a.sh",
        "OrgDefinedId,Username,Last Name,First Name,{Quiz>Week 3} Points Grade,End-of-Line Indicator\n#1,#jr,Ruiz,Jose,{4>20},#\n#2,#blee01,Lee,Robert,{5>10},#\n",
    );

    let roster = "Last Name\tUsername\tTotal [Total Pts: up to 20 Score] |1\tWeek 3 [Total Pts: 20 Score] |2\r\nKim\tann\t\t\r\n";
    let wide: Vec<u8> =
        "\u{feff}".encode_utf16().chain(roster.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let dir = class("W3_ann_attempt_2027-03-09-12-00-00_a.sh", "");
    dir.file("roster.csv", wide).run(BATCH).exits(0);
    assert_eq!(read(&dir), "Last Name\tUsername\tWeek 3 [Total Pts: 20 Score] |2\nKim\tann\t20\n");
}

#[test]
fn a_plain_list_is_matched_by_id_and_then_by_a_name_that_fits_one() {
    fills(
        "20271234_kim/a.sh|Lee_Bo/a.sh|cy/a.7z",
        "Spring;;\nName;Student ID;Week 3\nX;20271234;{>20}\nBo Lee;1;{>10}\n{>'}=cmd();2;\nCy;3;8\n",
    );
    fills("ann.sh|bo.sh", "Ann{>,20}\nbo@example.edu{>,10}\nCy{>,}\n")
        .says("absent (1 on the roster): Cy");
    fills("ann.sh|bo.sh", "name,id{>,Week 3}\nAnn,1{>,}\nAnn,2{>,}\nBo,3{>,10}\n")
        .says("ann (unmatched)");
}

#[test]
fn a_login_matches_exactly_apart_from_its_case() {
    for heading in ["username{>,Week 3}\n", ""] {
        fills("jo-ann/a.sh|Bo.Li/a.sh", &format!("{heading}joann{{>,}}\nbo.li{{>,10}}\n"))
            .says("jo-ann (unmatched)");
    }
    fills(
        "hw-submissions/hw-ann-lee/a.sh|hw-submissions/hw-bo1999-dev/a.sh",
        "identifier,github_username,name{>,Week 3}\n\"Lee, Ann\",moon-cat,Ann Lee{>,}\nBo,bo1999,{>,}\n",
    );

    // The table is for somebody who handed nothing in.
    let dir = class("jo-ann/a.sh", "[students.joann.problems.other]\nscore = 3");
    dir.run("batch class --out out --assignment hw.toml").says("joann, who is not in the download");
    assert_eq!(marks(&dir), "jo-ann,20,20 | joann,3,3");
}

#[test]
fn a_likeness_puts_no_mark_in_another_students_row() {
    for (file, roster) in [
        (
            "1-7 - Sam Green - Mar 9, 2027 159 PM/a.sh",
            "OrgDefinedId,Username,Last Name,First Name\n#1,#sam,Jones,Sam",
        ),
        (
            "Team A_3_assignsubmission_file/a.sh",
            "Identifier,Full name,Grade\nParticipant 3,Cy Fox,",
        ),
        ("hw-submissions/hw-sam/a.sh", "github_username,email\nswift99,sam@example.edu"),
        ("Ann Lee 2027/a.sh", "name,id\nAnn Lee,1\nZed Roe,2027"),
        ("Week 3_j_smith_attempt_2027-03-09-12-00-00_a.sh", "username\nsmith\nj_smith"),
    ] {
        class(file, "").file("roster.csv", roster).run(BATCH).exits(0).says("(unmatched)");
    }
    fills(
        "hw-submissions/hw-sam/a.sh",
        "github_username,email{>,Week 3}\nx,sam@example.edu{>,}\nsam,{>,20}\n",
    );
}

#[test]
fn a_member_with_files_of_their_own_still_has_the_groups() {
    let dir = class("Team A/a.sh", "[groups]\n'Team A' = ['ann', 'bo']");
    dir.file("class/ann/notes.txt", "").run("batch class --out out --assignment hw.toml");
    assert_eq!(marks(&dir), "ann,20,20 | bo,20,20");
}

#[test]
fn a_sheet_with_decimal_commas_gets_them() {
    let dir = class("bo/x.pdf|ann/a.sh", "[students.ann.problems.other]\nscore = 12.5");
    fills_in(&dir, "name;Quiz;Week 3\nAnn;7,5;{>12,5}\n");
}

#[test]
fn each_row_of_a_roster_is_used_or_named() {
    fills(
        "moon-cat/a.sh|Di Noname/a.sh",
        "identifier,github_username,team{>,Week 3}\n\"Lee, Ann\",moon-cat,{>,20}\n\"Noname, Di\",,{>,10}\n,,Red{>,}\n",
    )
    .says("roster.csv:4 has no name, login or id, and was passed over: Red");
    fills("ann1/a.sh", "username, name{>,Week 3}\nann1,{ >}\"Lee, Ann\"{>,20}\n");
    fills(
        "ann_71_901_a.sh|bo_72_902_a.sh",
        "Student,ID,Section,Week 3 (5)\nAnn,71,A,{>20}\n{Bo,,A,\n>}",
    )
    .says("roster.csv:3 has no `ID`");
}

#[test]
fn a_roster_that_cannot_serve_is_refused_before_grading() {
    for (roster, words) in [
        (&b"name\nok\n\xb1\xe8"[..], "roster.csv:3 is not UTF-8"),
        (b"PK\x03\x04", "save it as CSV"),
        (b"name\n", "lists nobody"),
        (b"name,id\n\nLee, Ann,1\n", "roster.csv:3 has 3 cells under 2 headings"),
        (b"id,name\n1,\"Ann\n2,Bo\n3,\"Cy\"\n", "roster.csv:2 has a quote that is not closed"),
        (b"id,name,notes\n1,Ann,\"late\n2,Bo,\n", "roster.csv:2 has a quote that is not closed"),
        (b"Identifier,Grade,Scale\nParticipant 1,,\"Fail\nPass\"", "graded on a scale"),
        (b"Student,ID,Section,Week 3 (1),Week 3 (2)\nAnn,1,A,,", "two columns for Week 3"),
    ] {
        let dir = class("ann.sh", "");
        dir.file("roster.csv", roster).run(BATCH).exits(2).says(words);
        assert!(!dir.path("out").exists());
    }
}

#[test]
fn a_column_whose_title_has_other_numbers_is_not_filled() {
    let dir = class("ann_71_901_a.sh|bo_72_902_a.sh", "");
    dir.file("hw.toml", "title = 'lab-11'\n[[problems]]\nid = 'other'");
    fills_in(
        &dir,
        "Student,ID,Section,{Lab 1.1 (1),>}Lab 11 (2)\nAnn,71,A,{7,>100}\nBo,72,A,{8,>0}\n",
    );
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
