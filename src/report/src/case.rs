//! One failing case as text: its input, and the diff, the dialogue or the end of stderr.
//! JUnit files hold this text too, so the width is an argument. Only [`details`] asks the terminal.

use std::fmt::Write;

use tribunal_base::text;
use tribunal_base::units::Size;
use tribunal_base::verdict::Verdict;
use tribunal_engine::compare::{DiffLine, Side};
use tribunal_engine::judge::{CaseResult, Evidence};

use super::style::{self, BAD, FAINT, GOOD, STRONG, paint};
use super::terminal;

/// Enough for the largest board of a typical grid problem's small cases.
const INPUT_LINES: usize = 22;
const OTHER_LINES: usize = 8;
/// Quoted lines grow no longer on a wider terminal.
const MAX_COLUMNS: usize = 120;

fn quoted_lines<'a>(lines: impl Iterator<Item = &'a str>, columns: usize) -> String {
    let room = columns.min(MAX_COLUMNS).saturating_sub(6);
    let fitted = |line: &str| text::fit(&text::line(&line.replace('\t', "    ")), room);

    lines.map(|line| format!("  {} {}\n", paint(FAINT, "│"), fitted(line))).collect()
}

/// The first lines of someone's text. `is_cut` says that `content` is itself only a start.
pub fn start_of(content: &str, most_lines: usize, is_cut: bool, columns: usize) -> String {
    let shown = quoted_lines(content.lines().take(most_lines), columns);
    let hidden = content.lines().count().saturating_sub(most_lines);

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

fn end_of(content: &str, most_lines: usize, columns: usize) -> String {
    let skipped = content.trim_end().lines().count().saturating_sub(most_lines);
    quoted_lines(content.trim_end().lines().skip(skipped), columns)
}

pub fn heading(text: &str) -> String {
    format!("  {}\n", paint(STRONG, text))
}

/// `names` are those of the two sides.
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

        // Without colour, the first differing token is still pointed at.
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

/// For the terminal, and as wide as that is.
pub fn details(title: &str, case: &CaseResult) -> String {
    details_within(title, case, terminal::columns())
}

pub(crate) fn details_within(title: &str, case: &CaseResult, columns: usize) -> String {
    let mut shown =
        format!("{} {}\n", paint(STRONG, text::line(title)), style::verdict(case.verdict));
    for line in case.message.iter().flat_map(|message| message.lines().take(OTHER_LINES)) {
        let _ = writeln!(shown, "  {}", text::line(line));
    }

    if let Some(evidence) = &case.evidence {
        shown += &self::evidence(evidence, case.verdict, columns);
    }
    for hint in case.hint.iter().flat_map(|hint| hint.lines()) {
        shown += &format!("  {}", style::hint(hint));
    }
    shown
}

/// As they would be typed.
pub fn arguments(args: &[String]) -> String {
    text::shell_line(args)
}

/// A heading with a few words after it; nothing if there are none.
pub fn fact(name: &str, words: &str) -> String {
    if words.is_empty() {
        return String::new();
    }
    format!("  {} {}\n", paint(STRONG, name), text::fit(&text::line(words), 4 * MAX_COLUMNS))
}

fn evidence(evidence: &Evidence, verdict: Verdict, columns: usize) -> String {
    let is_cut = |name: &str| evidence.truncated.iter().any(|cut| cut == name);
    let mut shown =
        fact("arguments", &arguments(&evidence.args)) + &fact("files", &evidence.files.join(", "));

    if is_cut("input") {
        shown += &heading(&format!("input ({})", Size(evidence.input_bytes)));
        shown += &start_of(&evidence.input, OTHER_LINES, true, columns);
    } else if evidence.input_bytes > 0 || shown.is_empty() {
        shown += &heading("input");
        shown += &start_of(&evidence.input, INPUT_LINES, false, columns);
    }

    if let Some(dialogue) = &evidence.dialogue {
        shown += &heading("end of the dialogue (> program, < interactor)");
        shown += &start_of(dialogue, usize::MAX, false, columns);
    } else if !evidence.diff.is_empty() {
        shown += &diff(&evidence.diff, ["expected", "output"]);
    } else if matches!(verdict, Verdict::WrongAnswer | Verdict::Presentation | Verdict::JudgeError)
    {
        shown += &heading(&text::line(evidence.output_file.as_deref().unwrap_or("output")));
        shown += &start_of(&evidence.output, OTHER_LINES, is_cut("output"), columns);
        shown += &heading("the stored answer");
        shown += &start_of(&evidence.expected, OTHER_LINES, is_cut("expected"), columns);
    }

    if !evidence.stderr.trim().is_empty() {
        let lines = if verdict == Verdict::RuntimeError { OTHER_LINES + 4 } else { 4 };
        shown += &heading("end of stderr");
        shown += &end_of(&evidence.stderr, lines, columns);
    }
    shown
}
