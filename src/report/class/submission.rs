//! One student's work on one problem as HTML: the mark, the grade or why there is none, and the source.
//! The same markup goes into the report and the student's own page, so it holds no note that is
//! meant for the teacher.

use maud::{Markup, html};

use super::cell;
use crate::base::files;
use crate::batch::{Column, Mark, Status};
use crate::judge::Grade;
use crate::report::html::{graded, quoted};

/// Bytes shown of all of a submission's files together.
const SOURCE_SHOWN: usize = 24 << 10;

/// The word for a mark, which is also its class in the style sheet.
pub fn result(mark: &Mark) -> String {
    match mark.verdict {
        Some(verdict) if mark.status == Status::Graded => verdict.to_string(),
        _ => cell(mark),
    }
}

pub fn article(problem: &Column, mark: &Mark, grade: Option<&Grade>) -> Markup {
    let result = result(mark);

    html! {
        article {
            h2 { (problem.title) " " span.mark.(result) { b { (result) } } }

            @match (mark.status, grade) {
                (Status::Graded, Some(grade)) => (graded(grade)),
                (Status::Missing, _) => p { "No submission was found for this problem." },
                (Status::Ambiguous, _) => {
                    p { "Not marked yet: it is not clear which file is the submission." }
                }
                (Status::JudgeError, _) | (Status::Graded, None) => {
                    p { "Not marked yet: the judge failed, which is no fault of the submission." }
                }
            }

            @for source in sources(mark) { (source) }
        }
    }
}

fn sources(mark: &Mark) -> Vec<Markup> {
    let mut sources = Vec::new();
    let mut room = SOURCE_SHOWN;

    for item in &mark.handed.items {
        // One byte more than fits shows that the file is cut.
        let start = files::start_of(&item.path, room as u64 + 1);
        let source = encoding_rs::UTF_8.decode(&start).0.replace("\r\n", "\n");

        sources.push(html! {
            details { summary { "Source: " (item.label) } (quoted(&source, room)) }
        });
        room = room.saturating_sub(start.len());
    }
    sources
}
