//! The text of a counterexample.

use super::case;
use super::style::{self, FAINT, paint};
use crate::judge::Counterexample;
use crate::units::Size;

pub fn counterexample(found: &Counterexample) -> String {
    let title = if found.minimal { "Smallest failing input:" } else { "Failing input:" };
    let mut shown = case::details(title, &found.case);
    let (before, after) = (Size(found.original_bytes as u64), Size(found.input_bytes.len() as u64));
    if before != after {
        shown += &format!("  {}\n", paint(FAINT, format!("shrunk from {before} to {after}")));
    }
    if !found.minimal {
        shown += &format!(
            "  {}",
            style::hint(
                "a smaller one may exist; that takes a shape or a validator, and more --shrink-budget"
            )
        );
    }
    shown + "\n"
}
