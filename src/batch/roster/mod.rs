//! A course system's list of its students, which is filled in with marks and uploaded again.
//!
//! A [`Roster`] keeps the export's own rows and columns. `layout` knows what each system's columns
//! mean, and `matching` finds each student's row.

mod layout;
mod matching;

use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

pub use matching::Enrolment;

use super::download::{Platform, local_time};
use super::names::is_number;
use crate::assignment::When;
use crate::base::error::{Fault, OrFault, Result, ensure, fault};
use crate::base::files;
use crate::base::remedy::Remedy;
use crate::base::units::MIB;
use layout::Layout;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// A title may come before the headings.
const ROWS_SEARCHED: usize = 10;
/// Every row is filled up to the widest when the marks are added.
const MOST_CELLS: usize = 10_000_000;

#[derive(Clone)]
pub struct Roster {
    pub rows: Vec<Vec<String>>,
    pub delimiter: u8,
    pub has_byte_order_mark: bool,
    pub people: Vec<Enrolled>,
    layout: Layout,
}

#[derive(Clone)]
pub struct Enrolled {
    /// Its number among the rows.
    pub row: usize,
    pub name: String,
    /// What best serves as the name of their account.
    pub login: String,
    /// By which its platform's download knows them.
    own_id: Option<(Platform, String)>,
    /// Every number, login and address, in lower case.
    ids: Vec<String>,
    pub submitted: Option<When>,
    pub extended_to: Option<When>,
}

fn parse(text: &str, delimiter: u8) -> csv::Result<Vec<Vec<String>>> {
    let mut reader = csv::ReaderBuilder::new();
    let reader =
        reader.has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    reader.into_records().map(|record| Ok(record?.iter().map(Into::into).collect())).collect()
}

/// In a status of Moodle's worksheet.
fn extension(status: &str) -> Option<When> {
    local_time(status.split_once("Extension granted until:")?.1.split(" - ").next()?)
}

impl Roster {
    /// `encoding` is for a file that is not UTF-8 and has no byte-order mark.
    pub fn read(path: &Path, encoding: Option<&'static Encoding>) -> Result<Self> {
        Self::parse(&path.to_string_lossy(), &files::read(path, 64 * MIB)?, encoding)
    }

    /// `shown` is what messages call it.
    pub fn parse(shown: &str, bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Self> {
        let is_workbook =
            [&b"PK\x03\x04"[..], b"\xD0\xCF\x11\xE0"].iter().any(|start| bytes.starts_with(start));
        ensure!(!is_workbook, Call, "{shown} is a workbook; export or save it as CSV");

        let encoding = encoding.filter(|_| str::from_utf8(bytes).is_err()).unwrap_or(UTF_8);
        let (text, _, is_malformed) = encoding.decode(bytes);
        if is_malformed {
            let line = 1 + text.split('\u{FFFD}').next().unwrap_or_default().matches('\n').count();
            return Err(fault!(Call, "{shown}:{line} is not {}", encoding.name())
                .with_remedy(Remedy::NameEncoding));
        }

        let mut readings = Vec::new();
        for delimiter in DELIMITERS {
            let rows = parse(&text, delimiter)
                .or_fault(Fault::Call, format!("{shown} is not CSV; export it again"))?;
            readings.push((Layout::of(&rows[..rows.len().min(ROWS_SEARCHED)]), rows, delimiter));
        }

        // The delimiter is the one that gives the most headings that are known, or else the most cells.
        let fit = |(layout, rows, _): &(Layout, Vec<Vec<String>>, u8)| {
            (layout.known(), rows.iter().map(Vec::len).sum::<usize>())
        };
        let (layout, rows, delimiter) =
            readings.into_iter().rev().max_by_key(fit).expect("never empty");

        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        ensure!(
            rows.len().saturating_mul(width) <= MOST_CELLS,
            Call,
            "{shown} has {} rows and {width} columns, which is over {MOST_CELLS} cells; export fewer columns",
            rows.len()
        );

        let has_byte_order_mark = Encoding::for_bom(bytes).is_some() || encoding != UTF_8;
        let mut roster = Self { rows, delimiter, has_byte_order_mark, people: Vec::new(), layout };
        roster.people = (roster.layout.first_row()..roster.rows.len())
            .filter_map(|row| roster.person(row))
            .collect();
        ensure!(
            !roster.people.is_empty(),
            Call,
            "{shown} lists nobody; give a course system's export, or a name on each line"
        );
        Ok(roster)
    }

    fn person(&self, row: usize) -> Option<Enrolled> {
        let Layout { platform, own_id, ids, logins, names, submitted, status, .. } = &self.layout;
        let cell = |&column: &usize| {
            let cell = self.rows[row].get(column)?.trim().trim_start_matches('#');
            let number = cell.strip_prefix("Participant").map(str::trim).filter(|it| is_number(it));
            Some(number.unwrap_or(cell)).filter(|it| !it.is_empty())
        };

        let (mut ids, mut names): (Vec<_>, Vec<_>) =
            (ids.iter().filter_map(cell).collect(), names.iter().filter_map(cell).collect());
        if self.layout.heading.is_none() {
            let cells = (0..self.rows[row].len()).filter_map(|column| cell(&column));
            (ids, names) =
                cells.partition(|it| it.contains(|c: char| c.is_ascii_digit() || c == '@'));
        }

        // Canvas has rows of its own under the headings, and they have no id.
        let own_id = platform.zip(own_id.as_ref().and_then(cell).map(Into::into));
        if *platform == Some(Platform::Canvas) && own_id.is_none() {
            return None;
        }
        let name = if names.is_empty() { (*ids.first()?).into() } else { names.join(" ") };

        // A platform's own number means nothing to a student.
        let known = ids
            .iter()
            .copied()
            .find(|id| own_id.as_ref().is_none_or(|own: &(_, String)| own.1 != *id));
        Some(Enrolled {
            row,
            login: logins.iter().find_map(cell).or(known).unwrap_or(&name).into(),
            name,
            own_id,
            ids: ids.iter().map(|id| id.to_lowercase()).collect(),
            submitted: submitted.as_ref().and_then(cell).and_then(local_time),
            extended_to: status.as_ref().and_then(cell).and_then(extension),
        })
    }

    /// The number of the column for the marks, which is added if there is none. Also returns what
    /// the teacher should know of it.
    pub fn column_for(&mut self, title: &str, points: f64) -> (usize, Vec<String>) {
        self.layout.column_for(&mut self.rows, &self.people, title, points)
    }
}
