//! The text that `add` and `regen` print: which cases were added, and which files changed.
//! `regen` cuts a long list short and says so, since its JSON has every change.

use tribunal_base::text;
use tribunal_engine::problem::Record;
use tribunal_report::style::{CAUTION, FAINT, GOOD, STRONG, paint};
use tribunal_report::{case, terminal};

use crate::author::add::Added;
use crate::author::regen::Regenerated;

const DIFFS_SHOWN: usize = 5;
const CHANGES_LISTED: usize = 60;

pub fn added(cases: &[Added]) -> String {
    let mut shown = String::new();
    for Added { case, added, pinned, origin, answer } in cases {
        let name = paint(STRONG, text::line(case));
        let origin = text::line(origin);
        let pin = if *pinned { " (pinned)" } else { "" };

        if !added {
            shown += &format!(
                "{} {origin} is already there, as {name}{pin}\n",
                paint(CAUTION.bold(), "skipped")
            );
            continue;
        }

        shown += &format!("{} {name} from {origin}{pin}", paint(GOOD.bold(), "added"));
        if answer.is_empty() {
            shown += "\n";
        } else if cases.len() == 1 {
            shown += "\n";
            shown += &case::heading("answer");
            shown += &case::start_of(answer, 12, false, terminal::columns());
        } else {
            let answer = text::fit(&text::line(answer.trim_end()), 40);
            shown += &format!("  {}\n", paint(FAINT, format!("answer: {answer}")));
        }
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
        shown += &format!("{status} {} ({})\n", text::line(&change.case), text::line(&change.file));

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

    for case in result.orphans.iter().take(CHANGES_LISTED) {
        let status = paint(CAUTION.bold(), "orphan ");
        shown += &format!("{status} {} {}\n", text::line(case), Record::orphan_in_words());
    }
    let orphans = match result.orphans.len() {
        0 => String::new(),
        count => format!(", {count} with no entry"),
    };

    let files = text::count(result.changes.len(), "file");
    let summary = if result.changes.is_empty() {
        if orphans.is_empty() { "all up to date" } else { "the rest up to date" }.into()
    } else if result.written {
        format!("{files} written")
    } else {
        format!("{files} out of date; run `tribunal regen` without --check")
    };

    let id = paint(STRONG, text::line(&result.problem));
    format!("{shown}{id}: {}{orphans}, {summary}\n", text::count(result.cases, "case"))
}
