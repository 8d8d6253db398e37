//! Reads a run's facts: which limit or crash ended it, and what may be behind that.

use memchr::memmem;

use crate::base::text;
use crate::base::units::{Size, Time};
use crate::base::verdict::Verdict;
use crate::program::Language;
use crate::sandbox::{Exit, Finished, Limit, Limits, MAX_FILES, MAX_TASKS};

/// Words on standard error, and what they suggest. They never change a verdict.
const HINTS: [(&[&str], &str); 5] = [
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
    (
        &[
            "No such file",
            "Permission denied",
            "Could not find or load main class",
            "ModuleNotFoundError",
            "Cannot find module",
        ],
        "the sandbox hides other files; submit a folder, or add --allow-read PATH",
    ),
];

fn mentions(stderr: &[u8], words: &str) -> bool {
    memmem::find(stderr, words.as_bytes()).is_some()
}

/// The verdict of a run that did not end well, whatever it printed.
pub fn failure(
    finished: &Finished,
    limits: &Limits,
    language: &Language,
) -> Option<(Verdict, String)> {
    let outcome = &finished.outcome;
    let heap_is_exhausted =
        || language.out_of_memory.iter().any(|words| mentions(&finished.stderr, words));
    Some(match outcome.broken {
        Some(Limit::Cpu) => {
            (Verdict::TimeLimit, format!("passed the CPU time limit of {}", Time(limits.cpu)))
        }
        Some(Limit::Wall) => {
            (Verdict::TimeLimit, format!("passed the wall time limit of {}", Time(limits.wall)))
        }
        Some(Limit::Memory) => {
            (Verdict::MemoryLimit, format!("passed the memory limit of {}", Size(limits.memory)))
        }
        Some(Limit::Output) => {
            (Verdict::OutputLimit, format!("passed the output limit of {}", Size(limits.output)))
        }
        Some(Limit::Files) => (
            Verdict::OutputLimit,
            format!("passed the limit of {} or {MAX_FILES} files on disk", Size(limits.files())),
        ),
        Some(Limit::Tasks) => {
            (Verdict::RuntimeError, format!("started more than {MAX_TASKS} processes and threads"))
        }
        None if outcome.exit == Exit::Code(0) => return None,
        None if heap_is_exhausted() => (
            Verdict::MemoryLimit,
            format!("exhausted its heap under the memory limit of {}", Size(limits.memory)),
        ),
        None => (Verdict::RuntimeError, outcome.exit.to_string()),
    })
}

/// How one of the problem's own programs failed, with the end of what it said; `None` if it did not.
pub fn failure_in_words(finished: &Finished, limits: &Limits) -> Option<String> {
    let (_, what) = failure(finished, limits, &Language::default())?;
    Some(with_last_words(what, &finished.stderr))
}

pub fn with_last_words(what: String, said: &[u8]) -> String {
    match text::from_bytes(text::tail(said.trim_ascii(), 500)) {
        words if words.is_empty() => what,
        words => format!("{what}: {words}"),
    }
}

pub fn hint(finished: &Finished, verdict: Verdict, is_interactive: bool) -> Option<String> {
    let outcome = &finished.outcome;
    let was_waiting = outcome.broken == Some(Limit::Wall) && outcome.cpu < outcome.wall / 2;
    let hint = match verdict {
        Verdict::TimeLimit if was_waiting && is_interactive => {
            "the program was waiting; flush the output after each line"
        }
        Verdict::TimeLimit if was_waiting => "the program was asleep or blocked, not computing",
        Verdict::RuntimeError => {
            HINTS
                .iter()
                .find(|(signs, _)| signs.iter().any(|sign| mentions(&finished.stderr, sign)))?
                .1
        }
        _ => return None,
    };
    Some(hint.into())
}
