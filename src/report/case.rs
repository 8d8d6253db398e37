//! Shows one failing case: its input, and the diff, the dialogue or the end of stderr.

use std::fmt::Write;

use super::style::{self, BAD, FAINT, GOOD, STRONG, paint};
use super::terminal;
use crate::base::text;
use crate::base::units::Size;
use crate::base::verdict::Verdict;
use crate::compare::{DiffLine, Side};
use crate::judge::CaseResult;

/// Enough for the largest board of a typical grid problem's small cases.
const INPUT_LINES: usize = 22;
const OTHER_LINES: usize = 8;

fn quoted_lines<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let fitted = |line: &str| {
        text::fit(&text::line(&line.replace('\t', "    ")), terminal::columns().min(120) - 6)
    };
    lines.map(|line| format!("  {} {}\n", paint(FAINT, "│"), fitted(line))).collect()
}

/// The first lines of someone's text. `is_cut` says that `content` is itself only a start.
pub fn start_of(content: &str, most_lines: usize, is_cut: bool) -> String {
    let hidden = content.lines().count().saturating_sub(most_lines);
    let rest = match hidden {
        _ if content.is_empty() => "(nothing)".into(),
        _ if is_cut => "…".into(),
        0 => return quoted_lines(content.lines()),
        _ => format!("… {}", text::count(hidden, "more line")),
    };
    format!(
        "{}  {}\n",
        quoted_lines(content.lines().take(most_lines)),
        paint(FAINT, format!("│ {rest}"))
    )
}

fn end_of(content: &str, most_lines: usize) -> String {
    let skipped = content.trim_end().lines().count().saturating_sub(most_lines);
    quoted_lines(content.trim_end().lines().skip(skipped))
}

pub fn heading(text: &str) -> String {
    format!("  {}\n", paint(STRONG, text))
}

/// `names` are those of the two sides.
pub fn diff(lines: &[DiffLine], names: [&str; 2]) -> String {
    let digits = lines.iter().map(|line| line.line.to_string().len()).max().unwrap_or(1);
    let legend = [paint(GOOD, format!("- {}", names[0])), paint(BAD, format!("+ {}", names[1]))];
    let mut shown = format!("  {} {}  {}\n", paint(STRONG, "diff"), legend[0], legend[1]);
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
        if let (Side::Output, false, [before, token, ..]) = (line.side, is_marked, &line.pieces[..])
            && line.pieces.concat().len() > token.len()
        {
            let carets = paint(BAD, "^".repeat(style::width(token)));
            let _ = writeln!(
                shown,
                "    {:digits$} {} {}{carets}",
                "",
                paint(FAINT, "│"),
                " ".repeat(style::width(before))
            );
            is_marked = true;
        }
    }
    shown
}

pub fn details(title: &str, case: &CaseResult) -> String {
    let mut shown =
        format!("{} {}\n", paint(STRONG, text::line(title)), style::verdict(case.verdict));
    for line in case.message.iter().flat_map(|message| message.lines().take(OTHER_LINES)) {
        let _ = writeln!(shown, "  {}", text::line(line));
    }
    let Some(evidence) = &case.evidence else { return shown };
    let is_cut = |name: &str| evidence.truncated.iter().any(|cut| cut == name);
    shown += &heading(&if is_cut("input") {
        format!("input ({})", Size(evidence.input_bytes))
    } else {
        "input".into()
    });
    shown += &start_of(
        &evidence.input,
        if is_cut("input") { OTHER_LINES } else { INPUT_LINES },
        is_cut("input"),
    );
    if let Some(dialogue) = &evidence.dialogue {
        shown += &heading("end of the dialogue (> program, < interactor)");
        shown += &start_of(dialogue, usize::MAX, false);
    } else if !evidence.diff.is_empty() {
        shown += &diff(&evidence.diff, ["expected", "output"]);
    } else if matches!(
        case.verdict,
        Verdict::WrongAnswer | Verdict::Presentation | Verdict::JudgeError
    ) {
        shown += &(heading("output") + &start_of(&evidence.output, OTHER_LINES, is_cut("output")));
        shown += &(heading("the stored answer")
            + &start_of(&evidence.expected, OTHER_LINES, is_cut("expected")));
    }
    if !evidence.stderr.trim().is_empty() {
        let lines = if case.verdict == Verdict::RuntimeError { OTHER_LINES + 4 } else { 4 };
        shown += &(heading("end of stderr") + &end_of(&evidence.stderr, lines));
    }
    shown.extend(evidence.hint.iter().map(|hint| format!("  {}", style::hint(hint))));
    shown
}
