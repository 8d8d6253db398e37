//! The example submissions, with the verdicts that their folders and `submissions.yaml` demand.
//!
//! An entry under a folder's own name replaces what that folder implies. Every other entry that
//! matches is a further demand. A submission of which nothing is demanded is left out.

use std::path::{Path, PathBuf};
use std::slice;

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict::{self, *};
use tribunal_engine::problem::{Solution, glob_set};

use crate::import::draft::Draft;
use crate::import::programs::is_header;
use crate::import::yaml::{items, merged, words};

const ANY_VERDICT: &str = "AC WA TLE RTE";
const KEYS: [&str; 8] = [
    "language",
    "entrypoint",
    "authors",
    "model_solution",
    "permitted",
    "required",
    "score",
    "use_for_time_limit",
];

/// In Kattis's codes: the verdicts of which one must occur, and all that may.
#[derive(PartialEq)]
struct Expectation {
    required: Vec<String>,
    permitted: Vec<String>,
}

impl Expectation {
    fn new(required: &str, permitted: &str) -> Self {
        Self { required: words(&required.into()), permitted: words(&permitted.into()) }
    }

    fn of_folder(folder: &str, is_legacy: bool) -> Self {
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

    fn follow(&mut self, entry: &Value, replaces: bool) {
        for (key, own) in [("required", &mut self.required), ("permitted", &mut self.permitted)] {
            let Some(stated) = entry.get(key).map(words) else { continue };
            own.retain(|it| stated.contains(it));
            // Of two verdicts that must both occur, a solution can demand only one.
            if replaces || own.is_empty() {
                *own = stated;
            }
        }
    }

    /// A solution's `expect` and `allow`.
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
    let listed = draft.yaml(&root.join("submissions.yaml"))?;

    for folder in files::children(&root) {
        for path in files::children(&folder).into_iter().filter(|it| !is_header(it)) {
            let mut expectation = Expectation::of_folder(&files::name(&folder), is_legacy);
            expectation.follow(&listed[files::name(&folder)], true);

            let mut settings = Value::Null;
            for (pattern, entry) in listed.as_object().into_iter().flatten() {
                if glob_set(slice::from_ref(pattern))?.is_match(path.strip_prefix(&root)?) {
                    expectation.follow(entry, false);
                    settings = merged(&settings, entry);
                }
            }
            take_one(draft, &path, &expectation, &settings)?;
        }
    }
    Ok(())
}

fn take_one(
    draft: &mut Draft,
    path: &Path,
    expectation: &Expectation,
    settings: &Value,
) -> Result<()> {
    let ends: Vec<_> = items(&settings["score"]).into_iter().filter_map(Value::as_f64).collect();
    let score = ends.first().zip(ends.last()).map(|(least, most)| [*least, *most]);
    let (expect, allow) = expectation.verdicts();
    let language = settings["language"].as_str().map(|code| draft.kattis_language(code));

    // To Kattis a `.pl` file is Prolog.
    let is_prolog = language.is_none()
        && draft.files_at(path)?.iter().any(|it| files::extension(it) == "pl")
        && !draft.mentions(path, &["perl"])?;

    let obstacle = match () {
        () if *expectation == Expectation::new(ANY_VERDICT, ANY_VERDICT) && score.is_none() => {
            Some("its folder names no verdict")
        }
        () if expect.is_empty() => Some("no verdict is both required and permitted"),
        () if settings["language"] == "python2" => Some("it is in Python 2"),
        () if is_prolog || language.is_some_and(|it| it.is_none()) => {
            Some("its language is not in languages.toml")
        }
        () => None,
    };
    if let Some(reason) = obstacle {
        draft.leave(path, reason);
        return Ok(());
    }
    let Some(mut program) = draft.optional_program(path)? else { return Ok(()) };

    // Kattis runs Python with PyPy, and its labels assume that speed.
    let own = draft.files_at(path)?;
    let pypy = draft
        .engine
        .languages()
        .by_id("pypy")?
        .filter(|it| draft.engine.builder.version(it).is_ok());
    let pypy = pypy.filter(|pypy| own.iter().any(|it| pypy.has_extension(&files::extension(it))));
    let language = language
        .flatten()
        .filter(|it| !own.iter().any(|file| it.has_extension(&files::extension(file))));
    program.lang = pypy.or(language).map(|it| it.id.clone());

    // Java and Kotlin name a class, and the others a file.
    if let Some(start) = settings["entrypoint"].as_str().filter(|_| path.is_dir()) {
        let class = start.rsplit('.').next().unwrap_or(start);
        let is_it = |file: &&PathBuf| {
            file.ends_with(start)
                || [class, class.trim_end_matches("Kt")]
                    .iter()
                    .any(|it| files::stem(file).eq_ignore_ascii_case(it))
        };
        match own.iter().find(is_it) {
            Some(file) => program.main = Some(file.strip_prefix(path)?.to_string_lossy().into()),
            None => {
                draft.leave(path, &format!("none of its files is its entry point, {start}"));
                return Ok(());
            }
        }
    }

    if let Some(key) = settings
        .as_object()
        .into_iter()
        .flatten()
        .map(|it| it.0)
        .find(|it| !KEYS.contains(&it.as_str()))
    {
        draft.leave(path, &format!("what `{key}` demands of it is not checked"));
    }
    draft.config.solutions.push(Solution { expect, allow, score, ..program.into() });
    Ok(())
}
