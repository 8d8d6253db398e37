//! One failing case as HTML: its input beside the dialogue, the diff, or both answers.
//! Every quoted text is cut, so a submission cannot make a page large by printing a lot.

use maud::{Markup, html};

use super::{TEXT_SHOWN, badge, quoted};
use crate::base::text;
use crate::compare::{DiffLine, Side};
use crate::judge::CaseResult;

/// Nothing, for a case that has no evidence to show.
pub fn failure(case: &CaseResult, is_open: bool) -> Markup {
    let Some(evidence) = &case.evidence else { return html! {} };
    let message = case.message.as_deref().unwrap_or(case.verdict.meaning());
    let stderr_end = text::from_bytes(text::tail(evidence.stderr.as_bytes(), TEXT_SHOWN));

    html! {
        details.failure open[is_open] {
            summary { (badge(case.verdict)) " " (case.name) ": " (message) }
            @if let Some(hint) = &evidence.hint { p { "Hint: " (hint) } }

            div.parts {
                (text_part("Input", &evidence.input))

                @if let Some(dialogue) = &evidence.dialogue {
                    (text_part("End of the dialogue (> program, < judge)", dialogue))
                } @else if !evidence.diff.is_empty() {
                    (part("Expected (−) and output (+)", &diff(&evidence.diff)))
                } @else {
                    (text_part("A right answer", &evidence.expected))
                    @if !evidence.output.is_empty() { (text_part("Output", &evidence.output)) }
                }

                @if !evidence.stderr.trim().is_empty() { (text_part("End of stderr", &stderr_end)) }
            }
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
