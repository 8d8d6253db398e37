//! A failing case as text, for the terminal and also for JUnit and Gradescope files.
//!
//! Those files must not depend on the terminal, so most functions take the width as an argument.

use std::fmt::Write;

use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::compare::{DiffLine, Side};
use tribunal_engine::judge::CaseResult;

use super::style::{self, BAD, FAINT, GOOD, STRONG, paint};
use super::terminal;
use super::view::{CaseView, Content, DIFF_SIDES, Section};

/// How many lines of an input are shown. This fits the board of a typical small grid case.
const INPUT_LINES: usize = 22;
/// How many lines of a message or of any other text are shown.
const OTHER_LINES: usize = 8;
/// Quoted lines grow no longer on a wider terminal.
const MAX_COLUMNS: usize = 120;

fn quoted_lines<'a>(lines: impl Iterator<Item = &'a str>, columns: usize) -> String {
    let width = columns.min(MAX_COLUMNS).saturating_sub(6);
    let fitted = |line: &str| text::fit(&text::line(&line.replace('\t', "    ")), width);

    lines.map(|line| format!("  {} {}\n", paint(FAINT, "│"), fitted(line))).collect()
}

/// Quotes the first lines of a text. `is_cut` says that `content` has already been truncated.
pub fn start_of(content: &str, max_lines: usize, is_cut: bool, columns: usize) -> String {
    let shown = quoted_lines(content.lines().take(max_lines), columns);
    let hidden = content.lines().count().saturating_sub(max_lines);

    let rest = if content.is_empty() {
        "(nothing)".into()
    } else if is_cut {
        "…".into()
    } else if hidden > 0 {
        format!("… {}", text::count(hidden, "more line"))
    } else {
        return shown;
    };
    format!("{shown}  {}\n", paint(FAINT, format!("│ {rest}")))
}

fn end_of(content: &str, max_lines: usize, columns: usize) -> String {
    let skipped = content.trim_end().lines().count().saturating_sub(max_lines);
    quoted_lines(content.trim_end().lines().skip(skipped), columns)
}

/// Returns the line that introduces a quoted text.
pub fn heading(text: &str) -> String {
    format!("  {}\n", paint(STRONG, text))
}

/// Renders a diff with line numbers. `names` label the removed and the added side.
pub fn diff(lines: &[DiffLine], names: [&str; 2]) -> String {
    let expected = paint(GOOD, format!("- {}", names[0]));
    let output = paint(BAD, format!("+ {}", names[1]));
    let mut shown = format!("  {} {expected}  {output}\n", paint(STRONG, "diff"));

    let digits = lines.iter().map(|line| line.line.to_string().len()).max().unwrap_or(1);
    let mut is_marked = false;
    for line in lines {
        let (sign, colour) = match line.side {
            Side::Both => (' ', anstyle::Style::new()),
            Side::Expected => ('-', GOOD),
            Side::Output => ('+', BAD),
        };
        let pieces = line.pieces.iter().zip([colour, colour.bold().invert()].into_iter().cycle());
        let body: String = pieces.map(|(piece, style)| paint(style, piece)).collect();
        let number = paint(FAINT, format!("{:>digits$} │", line.line));
        let _ = writeln!(shown, "  {} {number} {body}", paint(colour, sign));

        // Carets point at the first differing token, so that it can be found without colour.
        if !is_marked
            && let (Side::Output, [before, token, ..]) = (line.side, &line.pieces[..])
            && line.pieces.concat().len() > token.len()
        {
            let indent = " ".repeat(style::width(before));
            let carets = paint(BAD, "^".repeat(style::width(token)));
            let _ = writeln!(shown, "    {:digits$} {} {indent}{carets}", "", paint(FAINT, "│"));
            is_marked = true;
        }
    }
    shown
}

/// Renders a case for the terminal, in colour and as wide as the terminal is.
pub fn details(title: &str, case: &CaseResult) -> String {
    render(title, &CaseView::new(case), terminal::columns())
}

/// Renders a case for a file, without colour and at a fixed width.
pub(crate) fn plain_details(case: &CaseResult) -> String {
    style::strip(&render(&case.name, &CaseView::new(case), terminal::PIPED_COLUMNS))
}

fn render(title: &str, case: &CaseView, columns: usize) -> String {
    let mut shown =
        format!("{} {}\n", paint(STRONG, text::line(title)), style::verdict(case.verdict));
    for line in case.message.iter().flat_map(|message| message.lines().take(OTHER_LINES)) {
        let _ = writeln!(shown, "  {}", text::line(line));
    }

    // After a crash, stderr is likely to hold a stack trace.
    let stderr = if case.verdict == Verdict::RuntimeError { OTHER_LINES + 4 } else { 4 };
    let max_lines = MaxLines { input: INPUT_LINES, text: OTHER_LINES, stderr };
    let essential = case.sections.iter().filter(|part| !part.is_background);
    shown.extend(essential.map(|part| section(part, max_lines, columns)));
    shown.extend(case.hints.iter().map(|hint| format!("  {}", style::hint(hint))));
    shown
}

/// Returns a label and a short value on one line, or nothing if the value is empty.
pub fn fact(label: &str, value: &str) -> String {
    if value.is_empty() {
        return String::new();
    }
    format!("  {} {}\n", paint(STRONG, label), text::fit(&text::line(value), 4 * MAX_COLUMNS))
}

/// How many lines are quoted of each kind of text.
#[derive(Clone, Copy)]
pub(crate) struct MaxLines {
    pub input: usize,
    pub text: usize,
    pub stderr: usize,
}

pub(crate) fn section(section: &Section, max_lines: MaxLines, columns: usize) -> String {
    let body = match section.content {
        Content::Fact(ref value) | Content::Line(ref value) => return fact(&section.label, value),
        Content::Diff(lines) => return diff(lines, DIFF_SIDES),
        Content::Input { text, is_cut: false } => start_of(text, max_lines.input, false, columns),
        Content::Input { text, is_cut } | Content::Text { text, is_cut } => {
            start_of(text, max_lines.text, is_cut, columns)
        }
        Content::Dialogue(dialogue) => start_of(dialogue, usize::MAX, false, columns),
        Content::Stderr(stderr) => end_of(stderr, max_lines.stderr, columns),
    };
    heading(&text::line(&section.label)) + &body
}
