//! The text that `add` and `regen` print.

use super::case;
use super::style::{CAUTION, FAINT, GOOD, STRONG, paint};
use crate::author::add::Added;
use crate::author::regen::Regenerated;
use crate::base::text;

const DIFFS_SHOWN: usize = 5;
const CHANGES_LISTED: usize = 60;

pub fn added(cases: &[Added]) -> String {
    let mut shown = String::new();
    for Added { case, added, pinned, origin, answer } in cases {
        let (name, origin) = (paint(STRONG, text::line(case)), text::line(origin));
        let pin = if *pinned { " (pinned)" } else { "" };
        if !added {
            shown += &format!(
                "{} {origin} is already there, as {name}{pin}\n",
                paint(CAUTION.bold(), "skipped")
            );
            continue;
        }
        shown += &format!("{} {name} from {origin}{pin}", paint(GOOD.bold(), "added"));
        shown += &match cases.len() {
            _ if answer.is_empty() => "\n".into(),
            1 => format!("\n{}{}", case::heading("answer"), case::start_of(answer, 12, false)),
            _ => format!(
                "  {}\n",
                paint(FAINT, format!("answer: {}", text::fit(&text::line(answer.trim_end()), 40)))
            ),
        };
    }
    shown
}

pub fn regenerated(result: &Regenerated) -> String {
    let mut shown = String::new();
    for (index, change) in result.changes.iter().enumerate().take(CHANGES_LISTED) {
        let status = match (result.written, change.was) {
            (false, was) => paint(CAUTION.bold(), format!("{was:<7}")),
            (true, "missing") => paint(GOOD.bold(), "created"),
            (true, _) => paint(GOOD.bold(), "updated"),
        };
        shown += &format!("{status} {} ({})\n", text::line(&change.case), change.file);
        if index < DIFFS_SHOWN && !change.diff.is_empty() {
            shown += &case::diff(&change.diff, ["old", "new"]);
        }
    }
    if result.changes.len() > CHANGES_LISTED {
        shown += &format!(
            "… and {} more (--format json lists them all)\n",
            result.changes.len() - CHANGES_LISTED
        );
    }
    let (id, files) = (text::line(&result.problem), text::count(result.changes.len(), "file"));
    let summary = match (result.changes.is_empty(), result.written) {
        (true, _) => "all up to date".into(),
        (false, true) => format!("{files} written"),
        (false, false) => format!("{files} out of date; run `tribunal regen` without --check"),
    };
    format!("{shown}{}: {}, {summary}\n", paint(STRONG, id), text::count(result.cases, "case"))
}
