//! Guesses at what is behind a failure. A hint never changes a verdict.

use super::Observation;
use super::assess::mentions;
use crate::base::remedy::{Remedy, Wording};
use crate::base::verdict::Verdict;
use crate::sandbox::Limit;

/// Words on standard error, and what they suggest.
const CRASHES: [(&[&str], &str); 4] = [
    (&["RecursionError"], "raise Python's own limit with sys.setrecursionlimit"),
    (
        &["StackOverflowError", "Maximum call stack", "has overflowed its stack"],
        "the recursion is too deep or never ends",
    ),
    (&["EOFError", "NoSuchElementException"], "the program read past the end of the input"),
    (
        &["bad_alloc", "MemoryError", "memory allocation of"],
        "one allocation was larger than the machine would grant",
    ),
];
const MISSING_FILE: [&str; 5] = [
    "No such file",
    "Permission denied",
    "Could not find or load main class",
    "ModuleNotFoundError",
    "Cannot find module",
];

pub fn hint(seen: &Observation, verdict: Verdict, wording: Wording) -> Option<String> {
    let outcome = &seen.outcome;
    let says = |signs: &[&str]| signs.iter().any(|sign| mentions(&seen.stderr, sign));

    let was_waiting = outcome.broken == Some(Limit::Wall) && outcome.cpu < outcome.wall / 2;
    if verdict == Verdict::TimeLimit && was_waiting {
        return Some(match seen.interaction {
            Some(_) => "the program was waiting; flush the output after each line".into(),
            None => "the program was asleep or blocked, not computing".into(),
        });
    }

    if verdict != Verdict::RuntimeError {
        return None;
    }
    if let Some((_, hint)) = CRASHES.iter().find(|(signs, _)| says(signs)) {
        return Some((*hint).into());
    }
    let remedy = wording(&Remedy::AllowReading);
    says(&MISSING_FILE)
        .then(|| format!("the sandbox hides other files; submit a folder, or {remedy}"))
}
