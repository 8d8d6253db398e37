//! One failing case as HTML: its input beside the dialogue, the diff, or both answers.
//! Every quoted text is cut, so a submission cannot make a page large by printing a lot.

use maud::{Markup, html};
use tribunal_base::text;
use tribunal_engine::compare::{DiffLine, Side};
use tribunal_engine::judge::{CaseResult, Evidence};

use super::{TEXT_SHOWN, badge, quoted};
use crate::case::arguments;

/// `alike` is the number of other cases that fail with the same verdict.
pub fn failure(case: &CaseResult, alike: usize) -> Markup {
    let message = case.message.as_deref().unwrap_or(case.verdict.meaning());

    html! {
        details.failure open {
            summary { (badge(case.verdict)) " " (case.name) ": " (message) }
            @for hint in case.hint.iter().flat_map(|hint| hint.lines()) { p.comment { "Hint: " (hint) } }
            @if let Some(evidence) = &case.evidence { (parts(evidence)) }
            @if alike > 0 { p { (case.verdict.code()) " on " (text::count(alike, "other case")) " too." } }
        }
    }
}

fn parts(evidence: &Evidence) -> Markup {
    let stderr_end = text::from_bytes(text::tail(evidence.stderr.as_bytes(), TEXT_SHOWN));
    let output = evidence.output_file.as_deref().unwrap_or("Output");

    html! {
        div.parts {
            @if !evidence.args.is_empty() { (text_part("Arguments", &arguments(&evidence.args))) }
            @if !evidence.files.is_empty() { (text_part("Files", &evidence.files.join("\n"))) }
            @if evidence.input_bytes > 0 { (text_part("Input", &evidence.input)) }

            @if let Some(dialogue) = &evidence.dialogue {
                (text_part("End of the dialogue (> program, < judge)", dialogue))
            } @else if !evidence.diff.is_empty() {
                (part("Expected (−) and output (+)", &diff(&evidence.diff)))
            } @else {
                @if !evidence.expected.is_empty() { (text_part("A right answer", &evidence.expected)) }
                @if !evidence.output.is_empty() { (text_part(output, &evidence.output)) }
            }

            @if !evidence.stderr.trim().is_empty() { (text_part("End of stderr", &stderr_end)) }
        }
    }
}

fn part(title: &str, content: &Markup) -> Markup {
    html! { div { h3 { (title) } (content) } }
}

fn text_part(title: &str, content: &str) -> Markup {
    part(title, &quoted(content, TEXT_SHOWN))
}

fn diff(lines: &[DiffLine]) -> Markup {
    html! {
        pre.diff {
            @for line in lines {
                @match line.side {
                    Side::Both => span { (diff_line(' ', line)) },
                    Side::Expected => del { (diff_line('−', line)) },
                    Side::Output => ins { (diff_line('+', line)) },
                }
            }
        }
    }
}

fn diff_line(sign: char, line: &DiffLine) -> Markup {
    html! {
        i { (format!("{sign} {:>2} ", line.line)) }
        @for (at, piece) in line.pieces.iter().enumerate() {
            @if at % 2 == 1 { mark { (piece) } } @else { (piece) }
        }
    }
}
