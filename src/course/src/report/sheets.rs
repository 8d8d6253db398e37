//! The marks as spreadsheets: the gradebook, and the roster filled in for uploading.
//! Both must open correctly in Excel, and no text in them may run as a formula.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::text;

use super::{cell, total};
use crate::batch::{Class, Enrolment, MarkColumn, Roster, Upload};

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
fn escape_formula(cell: String) -> String {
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
    let rows = rows.into_iter().map(|row| row.into_iter().map(escape_formula));
    write_csv(rows, delimiter, has_byte_order_mark)
}

fn write_csv(
    rows: impl Iterator<Item = impl Iterator<Item = String>>,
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
        sheet.write_record(row)?;
    }
    Ok(sheet.into_inner()?)
}

/// A student's name, a cell for each problem, the total, and a note that may be empty.
pub type GradebookRow = (String, Vec<String>, String, String);

/// Writes a gradebook. It has a `note` column only if some row has a note.
pub fn gradebook_of<'a>(
    problems: impl Iterator<Item = &'a String>,
    rows: Vec<GradebookRow>,
) -> Result<Vec<u8>> {
    let has_notes = rows.iter().any(|(.., note)| !note.is_empty());
    let headings = (
        "student".into(),
        problems.map(|id| text::line(id)).collect(),
        "total".into(),
        "note".into(),
    );

    let cells = |(name, marks, total, note): GradebookRow| {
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
    gradebook_of(class.problems.iter().map(|problem| &problem.id), rows.collect())
}

/// Returns the upload and its warnings. `earlier` is the path of the previous upload, which need
/// not exist.
pub fn upload(
    class: &Class,
    enrolment: &Enrolment,
    earlier: &Path,
) -> Result<(Vec<u8>, Vec<String>)> {
    let students = class.students.iter().zip(&enrolment.places);
    let marks = students.filter_map(|(student, place)| place.zip(student.total())).collect();
    let column = MarkColumn { title: enrolment.column.clone(), points: class.points(), marks };
    let earlier = Roster::read(earlier, None).ok();
    write_upload(enrolment.roster.clone().upload(vec![column], earlier.as_ref()))
}

/// Returns the upload as a file, and its warnings.
pub fn write_upload(upload: Upload) -> Result<(Vec<u8>, Vec<String>)> {
    let Upload { rows, delimiter, has_byte_order_mark, stored, notes } = upload;
    let cell =
        |(at, cell): (usize, String)| if Some(at) == stored { cell } else { escape_formula(cell) };
    let rows = rows.into_iter().map(|row| row.into_iter().enumerate().map(cell));
    Ok((write_csv(rows, delimiter, has_byte_order_mark)?, notes))
}
