//! The marks as spreadsheets: the gradebook, and the roster filled in for uploading.
//! Both must open correctly in Excel, and no text in them may run as a formula.

use super::{cell, total};
use crate::base::error::Result;
use crate::base::text;
use crate::batch::{Class, Enrolment};

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
fn inert(cell: String) -> String {
    let start = cell.trim_start();
    let is_plain = start == "-" || start.replace(',', ".").parse::<f64>().is_ok();
    if start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) && !is_plain {
        format!("'{cell}")
    } else {
        cell
    }
}

pub fn sheet(
    rows: impl IntoIterator<Item = Vec<String>>,
    delimiter: u8,
    has_byte_order_mark: bool,
) -> Result<Vec<u8>> {
    let start = if has_byte_order_mark { "\u{FEFF}" } else { "" };
    let mut writer = csv::WriterBuilder::new();
    let mut sheet = writer
        .terminator(csv::Terminator::CRLF)
        .delimiter(delimiter)
        .flexible(true)
        .from_writer(Vec::from(start));

    for row in rows {
        sheet.write_record(row.into_iter().map(inert))?;
    }
    Ok(sheet.into_inner()?)
}

/// A student's name, a cell for each problem, the total, and a note that may be empty.
pub type Row = (String, Vec<String>, String, String);

/// A column `note` is there only if a row has one.
pub fn gradebook_of<'a>(
    problems: impl Iterator<Item = &'a String>,
    rows: Vec<Row>,
) -> Result<Vec<u8>> {
    let has_notes = rows.iter().any(|(.., note)| !note.is_empty());
    let headings = (
        "student".into(),
        problems.map(|id| text::line(id)).collect(),
        "total".into(),
        "note".into(),
    );

    let cells = |(name, marks, total, note): Row| {
        let end = [total].into_iter().chain(has_notes.then_some(note));
        [text::line(&name)].into_iter().chain(marks).chain(end).collect()
    };
    // Without the byte-order mark, Excel reads the names in the system's legacy encoding.
    sheet([headings].into_iter().chain(rows).map(cells), b',', true)
}

pub fn gradebook(class: &Class) -> Result<Vec<u8>> {
    let rows = class.students.iter().map(|student| {
        let marks = student.marks.iter().map(cell).collect();
        (student.name.clone(), marks, total(student), String::new())
    });
    gradebook_of(class.problems.iter().map(|it| &it.id), rows.collect())
}

/// Also returns what the teacher should know before uploading it.
pub fn upload(class: &Class, enrolment: &Enrolment) -> Result<(Vec<u8>, Vec<String>)> {
    let mut roster = enrolment.roster.clone();
    let (column, mut notes) = roster.column_for(&enrolment.column, class.points());

    for (student, place) in class.students.iter().zip(&enrolment.places) {
        let Some(row) = place.map(|at| &mut roster.rows[roster.people[at].row]) else { continue };
        row.resize(row.len().max(column + 1), String::new());
        if row[column].trim().eq_ignore_ascii_case("EX") {
            notes.push(format!("{} is excused in the roster, and stays so", student.name));
        } else {
            row[column] = total(student);
        }
    }
    Ok((sheet(roster.rows, roster.delimiter, roster.has_byte_order_mark)?, notes))
}
