//! The colours, and tables. Styles are always written, and the stream strips them when piped.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::base::verdict::Verdict;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn of(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Accepted => GOOD.bold(),
        Verdict::WrongAnswer
        | Verdict::Presentation
        | Verdict::RuntimeError
        | Verdict::CompileError => BAD.bold(),
        Verdict::TimeLimit | Verdict::MemoryLimit | Verdict::OutputLimit => CAUTION.bold(),
        Verdict::JudgeError => AnsiColor::Magenta.on_default().bold(),
        Verdict::Skipped => FAINT,
    }
}

pub fn verdict(verdict: Verdict) -> String {
    paint(of(verdict), verdict)
}

pub fn hint(text: impl Display) -> String {
    format!("{} {text}\n", paint(AnsiColor::Cyan.on_default().bold(), "hint:"))
}

pub fn warning(text: &str) -> String {
    format!("{} {}\n", paint(CAUTION.bold(), "warning:"), crate::base::text::block(text))
}

pub fn error(text: &str) -> String {
    format!("{} {}\n", paint(BAD.bold(), "error:"), crate::base::text::block(text))
}

pub fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

pub fn padded(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Aligns cells, which must already be safe to show, under faint headings.
pub fn table(headings: &[&str], rows: Vec<Vec<String>>) -> String {
    let headings = Some(headings.iter().map(|heading| paint(FAINT, heading)).collect::<Vec<_>>())
        .filter(|row| !row.is_empty());
    let rows: Vec<_> = headings.into_iter().chain(rows).collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let widest = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell: &String| width(cell))
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<_> = (0..columns).map(widest).collect();
    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| padded(cell, *width)).collect();
        format!("  {}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
