//! Guesses the cause of a failure. A hint never changes a verdict.

use tribunal_base::remedy::{Remedy, Wording};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_sandbox::{Exit, Limit};

use super::failure::mentions;
use super::{Observation, OutputStatus};
use crate::problem::{CaseSetup, NamedFiles};
use crate::program::{Clues, Language};

/// Phrases on standard error, and the hint that each suggests.
const CRASH_HINTS: [(&[&str], &str); 4] = [
    (
        &["SemLock"],
        "Python's multiprocessing cannot work at this machine's sandbox level; use one process",
    ),
    (&["RecursionError"], "raise Python's own limit with sys.setrecursionlimit"),
    (
        &["StackOverflowError", "Maximum call stack", "has overflowed its stack"],
        "the recursion is too deep or never ends",
    ),
    (&["EOFError", "NoSuchElementException"], "the program read past the end of the input"),
];
const MISSING_FILE: [&str; 3] =
    ["No such file", "Permission denied", "Could not find or load main class"];
/// How runtimes report a module that they cannot find. Its name follows, up to a quote.
const MISSING_MODULE: [&str; 2] = ["No module named '", "Cannot find module '"];

/// Everything that is known about a failed case.
pub(crate) struct Symptoms<'a> {
    pub verdict: Verdict,
    pub observation: &'a Observation,
    /// The start of the output.
    pub output: &'a [u8],
    pub clues: &'a Clues,
    pub named: &'a NamedFiles,
    pub setup: &'a CaseSetup,
    pub has_driver: bool,
    pub language: &'a Language,
    /// The language of the checker or the interactor.
    pub checker_language: Option<&'a Language>,
}

impl Symptoms<'_> {
    /// Returns the setter's hint, followed on a new line by our own best guess.
    pub fn hint(&self, wording: Wording) -> Option<String> {
        if self.verdict == Verdict::JudgeError {
            return None;
        }

        let fixed = || {
            self.waiting()
                .or_else(|| self.printed_result())
                .or_else(|| self.loose_code())
                .or_else(|| self.encoding())
                .or_else(|| self.second_reader())
                .or_else(|| self.crash())
                .or_else(|| self.survived_failure())
        };
        let guess = self.absent_file().or_else(|| fixed().map(Into::into));
        let guess = guess.or_else(|| self.missing_module()).or_else(|| self.hidden_file(wording));
        self.setup
            .hint
            .clone()
            .into_iter()
            .chain(guess)
            .reduce(|setters_hint, guess| setters_hint + "\n" + &guess)
    }

    fn stderr_has(&self, signs: &[&str]) -> bool {
        signs.iter().any(|sign| mentions(&self.observation.stderr, sign))
    }

    fn absent_file(&self) -> Option<String> {
        // A case with arguments or files may be meant to test a missing file.
        let is_call = self.observation.called.is_some();
        if self.setup.gives_input() || !self.setup.outputs.is_empty() || is_call {
            return None;
        }

        let NamedFiles { input, output } = self.named;
        let is_provided = |name: &str| {
            input.iter().chain(output).any(|provided| provided == name.trim_start_matches("./"))
        };
        let is_silent = self.output.trim_ascii().is_empty();

        let mut absent = self.clues.opened.iter().filter(|file| !is_provided(&file.name));
        let file = absent
            .find(|file| file.replaces_stream || is_silent || self.stderr_has(&[&file.name]))?;
        Some(format!(
            "the program opens \"{}\", which this problem does not provide; read {} and write {}",
            file.name,
            input.as_deref().unwrap_or("standard input"),
            output.as_deref().unwrap_or("standard output")
        ))
    }

    fn waiting(&self) -> Option<&'static str> {
        let outcome = &self.observation.outcome;
        if self
            .observation
            .interaction
            .as_ref()
            .is_some_and(|interaction| interaction.was_not_reading)
        {
            return Some("the program kept writing without reading the replies; read each one");
        }
        if outcome.broken != Some(Limit::Wall) || outcome.cpu >= outcome.wall / 2 {
            return None;
        }

        Some(match self.observation.interaction {
            Some(_) => "the program was waiting; flush the output after each line",
            None => "the program was asleep or blocked, not computing",
        })
    }

    fn printed_result(&self) -> Option<&'static str> {
        let called = self.observation.called.as_ref()?;
        if self.stderr_has(&["EOFError", "NoSuchElementException"]) {
            return Some("there is no input to read; the function gets its arguments");
        }
        (self.verdict == Verdict::WrongAnswer && called.is_blank && !called.printed.is_empty())
            .then_some("what the function prints is not its answer; return the result")
    }

    fn loose_code(&self) -> Option<&'static str> {
        // What is printed cannot spoil a function's result.
        if self.observation.called.is_some() {
            return None;
        }
        (self.has_driver && self.clues.has_loose_io && !self.stderr_has(&["ImportError"]))
            .then_some(
                "the file reads or prints outside its functions, which happens when the problem's \
             program imports it; move those lines into a function called `main`",
            )
    }

    fn encoding(&self) -> Option<&'static str> {
        let is_wrong = matches!(self.verdict, Verdict::WrongAnswer | Verdict::Presentation);
        let is_garbled = String::from_utf8_lossy(self.output).contains('\u{FFFD}');
        (is_wrong && is_garbled && self.clues.is_not_utf8).then_some(
            "the source is in a legacy encoding, such as CP949 or Shift_JIS, so the text that it \
             prints differs; save it as UTF-8",
        )
    }

    fn second_reader(&self) -> Option<&'static str> {
        let ran_out_of_input = self.stderr_has(&[
            "NoSuchElementException",
            "NullPointerException",
            "\"null\"",
            "string: null",
        ]);
        (ran_out_of_input && self.clues.wraps_input_again).then_some(
            "the program may make more than one Scanner or reader on System.in, and the first takes \
             input that was meant for the next; make one, and share it",
        )
    }

    /// A wrong answer may be caused by a crash that left no sign except a message.
    fn survived_failure(&self) -> Option<&'static str> {
        let interactor =
            self.observation.interaction.as_ref().map(|interaction| &interaction.reply);
        let reply = self.observation.checker.as_ref().or(interactor);
        let sign = self.checker_language.and_then(|language| language.uncaught.as_ref());
        if reply.zip(sign).is_some_and(|(reply, sign)| reply.message.contains(sign)) {
            return Some("the problem's checker may have crashed; tell whoever set the problem");
        }

        let is_reported = self.language.out_of_memory.iter().any(|sign| self.stderr_has(&[sign]));
        (self.verdict == Verdict::WrongAnswer && is_reported)
            .then_some("a part of the program ran out of memory")
    }

    fn missing_module(&self) -> Option<String> {
        let stderr_text = String::from_utf8_lossy(&self.observation.stderr);
        let (_, rest) = MISSING_MODULE.iter().find_map(|sign| stderr_text.rsplit_once(sign))?;
        let name = text::fit(&text::line(rest.split(['\'', '\n']).next()?), 60);
        (self.verdict == Verdict::RuntimeError).then(|| match name.starts_with(['.', '/']) {
            true => format!("`{name}` was not among the files; submit it too"),
            false => format!(
                "`{name}` is not installed for {} on this machine; do without it, have it installed, or submit its file if it is your own",
                self.language.name
            ),
        })
    }

    fn crash(&self) -> Option<&'static str> {
        if self.verdict != Verdict::RuntimeError {
            return None;
        }

        let has_exited = matches!(self.observation.outcome.exit, Exit::Code(_));
        if self.clues.has_void_main && has_exited && !self.has_driver {
            return Some(match self.observation.output {
                OutputStatus::Matches => {
                    "the output is right, but `void main` leaves the exit code to chance; write `int main`"
                }
                OutputStatus::Kept | OutputStatus::Differs(_) | OutputStatus::Missing(_) => {
                    "`void main` leaves the exit code to chance; write `int main`"
                }
            });
        }
        CRASH_HINTS.iter().find(|(signs, _)| self.stderr_has(signs)).map(|(_, hint)| *hint)
    }

    fn hidden_file(&self, wording: Wording) -> Option<String> {
        let is_missing = self.verdict == Verdict::RuntimeError
            && self.stderr_has(&MISSING_FILE)
            && !self.setup.gives_input();
        let remedy = wording(&Remedy::AllowReading);
        is_missing.then(|| format!("the sandbox hides other files; submit a folder, or {remedy}"))
    }
}
