//! Colours and tables.
//!
//! Styles are always written into the text, and [`crate::terminal`] strips them when the output is
//! piped. So measure text with [`width`], which ignores styles and counts columns.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};
use tribunal_base::verdict::Verdict;
use unicode_width::UnicodeWidthStr;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Returns the style in which a verdict is written.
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
    let text = tribunal_base::text::block(&text.to_string());
    format!("{} {text}\n", paint(AnsiColor::Cyan.on_default().bold(), "hint:"))
}

pub fn warning(text: &str) -> String {
    format!("{} {}\n", paint(CAUTION.bold(), "warning:"), tribunal_base::text::block(text))
}

pub fn error(text: &str) -> String {
    format!("{} {}\n", paint(BAD.bold(), "error:"), tribunal_base::text::block(text))
}

pub(crate) fn strip(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

/// Counts the terminal columns that a text takes.
pub fn width(text: &str) -> usize {
    anstream::adapter::strip_str(text).map(UnicodeWidthStr::width).sum()
}

pub fn padded(text: &str, columns: usize) -> String {
    format!("{text}{}", " ".repeat(columns.saturating_sub(width(text))))
}

/// Aligns cells under faint headings. The caller must already have escaped the cells.
pub fn table(headings: &[&str], mut rows: Vec<Vec<String>>) -> String {
    if !headings.is_empty() {
        rows.insert(0, headings.iter().map(|heading| paint(FAINT, heading)).collect());
    }

    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(cell).max(*widest);
        }
    }

    let line = |row: &Vec<String>| {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| padded(cell, *width)).collect();
        format!("  {}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}
