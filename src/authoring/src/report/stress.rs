//! The text of a counterexample, for `stress` and `grade --shrink`.
//! An input is called the smallest only if shrinking ran to its end.

use tribunal_base::text;
use tribunal_base::units::Size;
use tribunal_engine::judge::{Counterexample, Grade};
use tribunal_report::case;
use tribunal_report::style::{self, FAINT, STRONG, paint};

use crate::stress::Search;

/// What follows the failing case that `grade` has shown.
pub fn after_grading(found: &Counterexample, grade: &Grade) -> String {
    let shown = grade.smallest_failure().and_then(|case| case.evidence.as_ref());
    if found.minimal && shown.is_some_and(|evidence| evidence.input == found.input) {
        format!("No smaller input fails in this way.\n{}\n", whereabouts(found))
    } else {
        counterexample(found)
    }
}

pub fn counterexample(found: &Counterexample) -> String {
    let title = if found.minimal { "Smallest failing input:" } else { "Failing input:" };
    let mut whole = found.case.clone();
    if let Some(evidence) = &mut whole.evidence {
        // What matters may follow one long line.
        evidence.input.clone_from(&found.input);
        evidence.truncated.retain(|name| name != "input");
    }
    let mut shown = case::details(title, &whole);

    let before = Size(found.original_bytes as u64);
    let after = Size(found.input_bytes.len() as u64);
    if before != after {
        shown += &format!("  {}\n", paint(FAINT, format!("shrunk from {before} to {after}")));
    }

    if !found.minimal {
        let needs = if found.can_shrink {
            "shrinking ended early; see --shrink-budget"
        } else {
            "shrinking needs a shape or a validator"
        };
        shown += &format!("  {}", style::hint(format!("a smaller one may exist: {needs}")));
    }
    shown + &whereabouts(found) + "\n"
}

fn whereabouts(found: &Counterexample) -> String {
    let mut shown = case::fact("saved as", found.file.as_deref().unwrap_or_default());
    if let Some(command) = &found.rerun {
        shown += &format!("  {} {}\n", paint(STRONG, "rerun"), text::line(command));
    }

    if found.may_be_invalid {
        let doubt = match &found.original_file {
            Some(file) => format!(
                "it was shrunk by a shape guessed from the generator's inputs; {file} is the generator's own, and fails too"
            ),
            None => "its shape is a guess, so check it against the statement".into(),
        };
        shown += &format!("  {}", style::warning(&format!("this input may be invalid: {doubt}")));
    }
    shown
}

pub fn proposal(shape: &str) -> String {
    let lines = shape.split_once('\n').map_or(shape, |(_, rest)| rest);
    let lines = case::start_of(lines, usize::MAX, false, usize::MAX);
    format!(
        "{}\n{lines}",
        paint(STRONG, "There is no shape, so this one is guessed from the samples:")
    )
}

/// What was left untried.
pub fn skipped(search: &Search) -> Vec<String> {
    let reasons = [
        (search.too_large, "ran out of time or memory on", "so later inputs were kept smaller"),
        (search.doubtful, "failed on", "which the guessed shape may be wrong to allow"),
    ];
    let said = reasons.into_iter().filter(|(count, ..)| *count > 0).map(|(count, what, then)| {
        format!("the reference {what} {}, {then}", text::count(count, "skipped input"))
    });
    said.collect()
}
