//! The marks as a spreadsheet: a row for each student, and a column for each problem.
//! It must open correctly in Excel, and no name in it may run as a formula.

use super::{cell, total};
use crate::base::error::Result;
use crate::base::text;
use crate::batch::Class;

/// A leading apostrophe keeps a spreadsheet from running the text as a formula.
fn as_text(name: &str) -> String {
    let name = text::line(name);
    if name.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        format!("'{name}")
    } else {
        name
    }
}

pub fn csv(class: &Class) -> Result<Vec<u8>> {
    // Without the byte-order mark, Excel reads the names in the system's legacy encoding.
    let mut sheet = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(Vec::from("\u{FEFF}"));

    let ids = class.problems.iter().map(|problem| as_text(&problem.id));
    sheet.write_record(["student".into()].into_iter().chain(ids).chain(["total".into()]))?;

    for student in &class.students {
        let scores = student.marks.iter().map(cell).chain([total(student)]);
        sheet.write_record([as_text(&student.name)].into_iter().chain(scores))?;
    }
    Ok(sheet.into_inner()?)
}
