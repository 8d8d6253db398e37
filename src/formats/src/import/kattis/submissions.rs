//! Takes the example submissions, with the verdicts that their folders and `submissions.yaml`
//! demand.
//!
//! An entry under a folder's own name replaces what that folder implies. Every other entry that
//! matches is a further demand. A submission of which nothing is demanded is left out.

use std::path::{Path, PathBuf};
use std::slice;

use serde::de::IgnoredAny;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{Solution, glob_set};
use tribunal_engine::program::Language;

use super::config::SubmissionRules;
use crate::import::draft::Draft;
use crate::import::fields::{AnyOf, Entries};
use crate::import::programs::{UNKNOWN_LANGUAGE, is_header};

const ANY_VERDICT: &str = "AC WA TLE RTE";

/// The verdicts, in Kattis's codes, of which one must occur, and all those that may occur.
#[derive(PartialEq)]
struct Expectation {
    required: Vec<String>,
    permitted: Vec<String>,
}

impl Expectation {
    fn new(required: &str, permitted: &str) -> Self {
        let codes = |list: &str| list.split(' ').map(Into::into).collect();
        Self { required: codes(required), permitted: codes(permitted) }
    }

    fn for_folder(folder: &str, is_legacy: bool) -> Self {
        match folder {
            "accepted" => Self::new(ANY_VERDICT, "AC"),
            "wrong_answer" => Self::new("WA", "AC WA"),
            "time_limit_exceeded" if is_legacy => Self::new("TLE", "AC TLE WA"),
            "time_limit_exceeded" => Self::new("TLE", "AC TLE"),
            "run_time_error" if is_legacy => Self::new("RTE", ANY_VERDICT),
            "run_time_error" => Self::new("RTE", "AC RTE"),
            "brute_force" => Self::new("RTE TLE", "AC RTE TLE"),
            "rejected" | "partially_accepted" => Self::new("WA TLE RTE", ANY_VERDICT),
            _ => Self::new(ANY_VERDICT, ANY_VERDICT),
        }
    }

    /// Narrows the verdicts to those that `rules` allow, or with `replaces` takes theirs instead.
    fn apply(&mut self, rules: &SubmissionRules, replaces: bool) {
        for (stated, codes) in
            [(&rules.required, &mut self.required), (&rules.permitted, &mut self.permitted)]
        {
            let Some(stated) = stated else { continue };
            codes.retain(|code| stated.has(code));
            // If two different verdicts must both occur, our config can demand only one of them.
            if replaces || codes.is_empty() {
                *codes = stated.to_vec();
            }
        }
    }

    /// Returns the `expect` and the `allow` of a solution in our config.
    fn verdicts(&self) -> (Vec<Verdict>, Vec<Verdict>) {
        let mut expect = verdicts(&self.required);
        let mut allow = verdicts(&self.permitted);

        expect.retain(|verdict| allow.contains(verdict));
        allow.retain(|verdict| verdict.is_failure() && !expect.contains(verdict));
        (expect, allow)
    }
}

/// Kattis has four verdicts, each of which covers some of ours.
fn verdicts(codes: &[String]) -> Vec<Verdict> {
    let ours = |code: &String| match code.as_str() {
        "AC" => &[Accepted][..],
        "WA" => &[WrongAnswer, Presentation, OutputLimit],
        "TLE" => &[TimeLimit],
        "RTE" => &[RuntimeError, MemoryLimit],
        _ => &[],
    };
    codes.iter().flat_map(ours).copied().collect()
}

pub fn take(draft: &mut Draft, package: &Path, is_legacy: bool) -> Result<()> {
    let root = package.join("submissions");
    let listed: Entries<AnyOf<IgnoredAny, IgnoredAny, SubmissionRules>> =
        draft.read_yaml(&root.join("submissions.yaml"))?;

    for folder in files::children(&root) {
        for path in files::children(&folder).into_iter().filter(|path| !is_header(path)) {
            let mut expectation = Expectation::for_folder(&files::name(&folder), is_legacy);
            if let Some(AnyOf::Table(rules)) = listed.get(&files::name(&folder)) {
                expectation.apply(rules, true);
            }

            let mut matching = Vec::new();
            for (pattern, rules) in listed.iter() {
                if glob_set(slice::from_ref(pattern))?.is_match(path.strip_prefix(&root)?)
                    && let AnyOf::Table(rules) = rules
                {
                    matching.push(rules);
                }
            }
            matching.iter().for_each(|rules| expectation.apply(rules, false));
            take_submission(draft, &path, &expectation, &matching)?;
        }
    }
    Ok(())
}

/// Where several of the `matching` entries have the same key, the last one counts.
fn take_submission(
    draft: &mut Draft,
    path: &Path,
    expectation: &Expectation,
    matching: &[&SubmissionRules],
) -> Result<()> {
    let score = matching.iter().rev().find_map(|rules| rules.score.as_ref());
    let score = score.and_then(|ends| Some([ends.first()?.get()?, ends.last()?.get()?]));
    let (expect, allow) = expectation.verdicts();
    let code = matching.iter().rev().find_map(|rules| rules.language.get());
    let language = code.and_then(|code| draft.kattis_language(code));

    // Kattis takes a `.pl` file for Prolog, and we take it for Perl.
    let is_prolog = code.is_none()
        && draft.files_at(path)?.iter().any(|file| files::extension(file) == "pl")
        && !draft.mentions(path, &["perl"])?;

    let demands_nothing = *expectation == Expectation::new(ANY_VERDICT, ANY_VERDICT);
    for (is_left, reason) in [
        (demands_nothing && score.is_none(), "its folder names no verdict"),
        (expect.is_empty(), "no verdict is both required and permitted"),
        (code == Some("python2"), "it is in Python 2"),
        (is_prolog || (code.is_some() && language.is_none()), UNKNOWN_LANGUAGE),
    ] {
        if is_left {
            draft.leave(path, reason);
            return Ok(());
        }
    }
    let Some(mut program) = draft.optional_program(path)? else { return Ok(()) };

    // Kattis runs Python with PyPy, and its labels assume that speed.
    let sources = draft.files_at(path)?;
    let is_written_in = |language: &Language| {
        sources.iter().any(|file| language.has_extension(&files::extension(file)))
    };
    let pypy = draft.engine.languages().by_id("pypy")?;
    let pypy =
        pypy.filter(|pypy| is_written_in(pypy) && draft.engine.builder.version(pypy).is_ok());
    let language = language.filter(|language| !is_written_in(language));
    program.lang = pypy.or(language).map(|language| language.id.clone());

    // For Java and Kotlin the entry point is a class, and for other languages it is a file.
    let entrypoint = matching.iter().rev().find_map(|rules| rules.entrypoint.get());
    if let Some(start) = entrypoint.filter(|_| path.is_dir()) {
        let class = start.rsplit('.').next().unwrap_or(start);
        let is_entrypoint = |file: &&PathBuf| {
            file.ends_with(start)
                || [class, class.trim_end_matches("Kt")]
                    .iter()
                    .any(|stem| files::stem(file).eq_ignore_ascii_case(stem))
        };
        let Some(file) = sources.iter().find(is_entrypoint) else {
            draft.leave(path, &format!("none of its files is its entry point, {start}"));
            return Ok(());
        };
        program.main = Some(file.strip_prefix(path)?.to_string_lossy().into());
    }

    let mut unknown =
        matching.iter().flat_map(|rules| rules.other.except(SubmissionRules::HARMLESS_KEYS));
    if let Some(key) = unknown.next() {
        draft.leave(path, &format!("what `{key}` demands of it is not checked"));
    }
    draft.config.solutions.push(Solution { expect, allow, score, ..program.into() });
    Ok(())
}
