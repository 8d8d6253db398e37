//! Reads a roster's rows and cells, and refuses a file whose cells may have shifted under other
//! headings.

use tribunal_base::error::{Fault, OrFault, Result, bail, ensure};

use super::layout::Layout;

const DELIMITERS: [u8; 3] = [b',', b';', b'\t'];
/// How many rows are searched for the headings, since a title may come first.
const ROWS_SEARCHED: usize = 10;
/// The limit counts rows times columns, since every row is padded to the widest when the marks are
/// added.
const MAX_CELLS: usize = 10_000_000;

#[derive(Clone)]
pub(crate) struct Table {
    pub rows: Vec<Vec<String>>,
    /// For each row, the line that it starts on.
    pub lines: Vec<usize>,
    pub delimiter: u8,
    pub layout: Layout,
}

/// Returns a record's cells. People type a space between a comma and a quoted cell, which makes CSV
/// read the quotes as text and split the cell at any comma inside them. Such a cell is put together
/// again.
fn cells(record: &csv::StringRecord, delimiter: u8) -> Vec<String> {
    let unquoted = |text: &str| Some(text.trim().strip_prefix('"')?.strip_suffix('"')?.to_owned());
    let mut cells: Vec<String> = Vec::new();
    let mut opened = None;
    for cell in record {
        if cell.starts_with(' ') && cell.trim_start().starts_with('"') {
            opened = opened.filter(|_| cell.trim() == "\"").or(Some(cells.len()));
        }
        cells.push(cell.into());

        let first = opened.filter(|first| delimiter == b',' || first + 1 == cells.len());
        if let Some(first) = first.filter(|_| cell.trim_end().ends_with('"'))
            && let Some(whole) = unquoted(&cells[first..].join(","))
        {
            cells.truncate(first);
            cells.push(whole.replace("\"\"", "\""));
            opened = None;
        }
    }
    cells
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

impl Table {
    /// Parses a roster's text. `file_name` is what messages call it.
    pub fn parse(file_name: &str, text: &str) -> Result<Self> {
        let mut readings = Vec::new();
        for delimiter in DELIMITERS {
            let read = Self::split(text, delimiter);
            readings.push(
                read.or_fault(Fault::Call, format!("{file_name} is not CSV; export it again"))?,
            );
        }

        // The delimiter is the one that gives the most headings that are known, or else the most cells.
        let fit =
            |table: &Self| (table.layout.known(), table.rows.iter().map(Vec::len).sum::<usize>());
        let table = readings.into_iter().rev().max_by_key(fit).expect("never empty");

        let (height, width) = (table.rows.len(), table.width());
        ensure!(
            height.saturating_mul(width) <= MAX_CELLS,
            Call,
            "{file_name} has {height} rows and {width} columns, which is over {MAX_CELLS} cells; export fewer columns"
        );

        // A quote that is never closed swallows the rest of the file.
        let last = table.rows.last().and_then(|row| row.last());
        let is_open = text.matches('"').count() % 2 == 1
            && last.is_some_and(|cell| cell.trim().contains(['\n', '\r']));
        for row in table.layout.first_row()..height {
            if let Some(shift_error) = table.shift_error(row, is_open && row + 1 == height) {
                bail!(Call, "{file_name}:{} {shift_error}", table.lines[row]);
            }
        }
        Ok(table)
    }

    fn split(text: &str, delimiter: u8) -> csv::Result<Self> {
        let mut reader = csv::ReaderBuilder::new();
        reader.has_headers(false).flexible(true).delimiter(delimiter);

        let (mut rows, mut lines) = (Vec::new(), Vec::new());
        let (mut line, mut counted) = (1, 0);
        for record in reader.from_reader(text.as_bytes()).into_records() {
            let record = record?;
            // The position that the parser reports is before any empty lines above the record.
            let above = record.position().map_or(counted, |position| position.byte() as usize);
            let start = text.len() - text[above..].trim_start_matches(['\r', '\n']).len();
            (line, counted) = (line + text[counted..start].matches('\n').count(), start);

            rows.push(cells(&record, delimiter));
            lines.push(line);
        }
        let layout = Layout::of(&rows[..rows.len().min(ROWS_SEARCHED)]);
        Ok(Self { rows, lines, delimiter, layout })
    }

    pub fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// Explains why a row's cells may not be under their headings, if there is a sign of that.
    fn shift_error(&self, row: usize, is_open: bool) -> Option<String> {
        let Layout { heading, ids, names, .. } = &self.layout;
        let cells = &self.rows[row];
        let says_who = |at: &usize| heading.is_none() || ids.contains(at) || names.contains(at);
        let is_open_quote = |cell: &str| {
            cell.contains(['\n', '\r']) || (cell.starts_with('"') && !cell[1..].contains('"'))
        };
        if is_open || (0..cells.len()).filter(says_who).any(|at| is_open_quote(cells[at].trim())) {
            return Some("has a quote that is not closed in its cell; close or remove it".into());
        }

        let used =
            |row: &[String]| row.iter().rposition(|cell| !is_blank(cell)).map_or(0, |at| at + 1);
        let (own, headed) = (used(cells), used(&self.rows[(*heading)?]));
        (own > headed).then(|| {
            format!(
                "has {own} cells under {headed} headings; put quotes around a cell that holds a `{}`, or give each column a heading",
                char::from(self.delimiter).escape_default()
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn quoted_names_read_back_on_their_lines_however_they_are_spaced(
            names in prop::collection::vec("[A-Z][a-z]{1,4}(, ?[A-Z][a-z]{1,4}){0,2}", 1..6),
            space in " {0,2}",
            (end, gap) in (prop::sample::select(vec!["\n", "\r\n"]), 1..3usize),
        ) {
            let row = |name| format!("u1,{space}\"{name}\",{space}a@b");
            let lines = ["username,name,email".into()].into_iter().chain(names.iter().map(row));
            let table = Table::parse("", &lines.collect::<Vec<_>>().join(&end.repeat(gap))).unwrap();

            prop_assert_eq!(table.rows[1..].iter().map(|row| row[1].clone()).collect::<Vec<_>>(), names);
            prop_assert!(table.lines.iter().enumerate().all(|(at, line)| *line == 1 + gap * at));
        }

        #[test]
        fn any_text_is_read_or_refused_without_a_panic(text in "(name|id|,|;|\"| |é|\u{feff}|\r|\n){0,14}") {
            prop_assert!(Table::parse("", &text).ok().is_none_or(|table| table.rows.len() == table.lines.len()));
        }
    }
}
