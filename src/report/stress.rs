//! The text of a counterexample, for `stress` and `grade --shrink`.
//! An input is called the smallest only if shrinking ran to its end.

use super::case;
use super::style::{self, FAINT, paint};
use crate::base::units::Size;
use crate::judge::{Counterexample, Grade};

/// What follows the failing case that `grade` has shown.
pub fn after_grading(found: &Counterexample, grade: &Grade) -> String {
    let shown = grade.smallest_failure().and_then(|case| case.evidence.as_ref());
    if found.minimal && shown.is_some_and(|evidence| evidence.input == found.input) {
        "No smaller input fails in this way.\n\n".into()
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
    shown + "\n"
}
