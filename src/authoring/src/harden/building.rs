//! Builds the mutants of a reference, and keeps those that pass every stored case.
//!
//! Where the language allows, many share one compile. A bundle is believed only if its first copy,
//! which is the reference itself, still passes.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::OpenProblem;
use tribunal_engine::program::{Language, Program, Source, prepared};

use super::baseline::Baseline;
use super::target::{Role, Target};
use super::{Progress, is_past};
use crate::mutation::{self, Bundle, Mutant, SELECTOR};

const MAX_MUTANTS: usize = 240;
const MAX_IN_A_BUNDLE: usize = 30;
const BUNDLE_BYTES: usize = 150_000;
/// A compiler may show only some of its errors each time.
const MAX_COMPILES: usize = 6;

/// What became of a mutant.
enum Fate {
    NotBuilt,
    OutOfTime,
    Caught,
    Survived(Box<Program>),
}

struct MutantBuilder<'a> {
    open: &'a OpenProblem<'a>,
    baseline: &'a Baseline,
    /// The reference, the number of the file of it that is changed, and that file's text.
    source: Source,
    file: usize,
    text: Vec<u8>,
    language: &'a Language,
    /// Cleared once a bundle has failed.
    may_bundle: AtomicBool,
    deadline: Option<Instant>,
}

/// The survivors, and how many others the cases catch.
pub(crate) fn survivors(
    open: &OpenProblem,
    reference: &Program,
    baseline: &Baseline,
    deadline: Option<Instant>,
    warnings: &mut Vec<String>,
    progress: Progress,
) -> Result<(Vec<Target>, usize)> {
    let language = &reference.language;
    let source = open.problem.reference(open.engine().languages())?;
    let files = source.files();
    let is_own = |at: &usize| language.has_extension(&files::extension(files[*at].path()));
    let file = if source.is_folder() {
        (0..files.len()).filter(is_own).max_by_key(|&at| files[at].content.len)
    } else {
        None
    };
    let file = file.unwrap_or(0);

    let (name, text) = (files::name(files[file].path()), prepared(&files[file].content, language)?);

    let Some(mutants) = mutation::mutants(&text, language, &baseline.letters()?, MAX_MUTANTS)
    else {
        warnings.push(format!(
            "no mutants are made of a reference in {}, so only bounds and answers guide the search",
            language.name
        ));
        return Ok((Vec::new(), 0));
    };

    let may_bundle = !source.is_folder()
        && open.judge.snapshot.drivers.is_empty()
        && Bundle::of(std::slice::from_ref(&text), language).is_some();
    let each =
        if may_bundle { (BUNDLE_BYTES / text.len().max(1)).clamp(4, MAX_IN_A_BUNDLE) } else { 4 };
    let source = Source { lang: Some(language.id.clone()), ..source };
    let builder = MutantBuilder {
        open,
        baseline,
        source,
        file,
        text,
        language,
        may_bundle: may_bundle.into(),
        deadline,
    };

    // Each lot is spread over the source, so that stopping early leaves no part of it out.
    let lots = mutants.len().div_ceil(each).next_multiple_of(2);
    let done = AtomicUsize::new(0);
    let build = |(): &mut (), lot: usize| {
        progress(&format!(
            "building mutants: {} of {}",
            done.load(Ordering::Relaxed),
            mutants.len()
        ));
        let fates = builder.fates(&mutants.iter().skip(lot).step_by(lots).collect::<Vec<_>>())?;
        done.fetch_add(fates.len(), Ordering::Relaxed);
        Ok(fates.into_iter())
    };
    let mut fates = open.client().workers(|| ()).map(lots, build)?;

    let (mut survivors, mut caught, mut left) = (Vec::new(), 0, 0);
    for (at, mutant) in mutants.into_iter().enumerate() {
        match fates[at % lots].next().unwrap_or(Fate::NotBuilt) {
            Fate::NotBuilt => {}
            Fate::OutOfTime => left += 1,
            Fate::Caught => caught += 1,
            Fate::Survived(program) => {
                survivors.push(Target::new(Role::Mutant(name.clone(), mutant), *program))
            }
        }
    }
    warnings.extend((left > 0).then(|| {
        format!("{left} more mutants were left out for lack of time; a larger budget takes them in")
    }));
    Ok((survivors, caught))
}

impl MutantBuilder<'_> {
    fn fates(&self, lot: &[&Mutant]) -> Result<Vec<Fate>> {
        let texts: Vec<_> = lot.iter().map(|mutant| mutant.text(&self.text)).collect();
        let may_bundle =
            self.may_bundle.load(Ordering::Relaxed) && !is_past(self.deadline) && !lot.is_empty();
        let bundled = if may_bundle { self.bundled(&texts)? } else { None };
        self.may_bundle.fetch_and(bundled.is_some() || !may_bundle, Ordering::Relaxed);

        let fate = |(at, text): (usize, Vec<u8>)| {
            let program = match &bundled {
                Some(programs) => programs[at].clone(),
                None if is_past(self.deadline) => return Ok(Fate::OutOfTime),
                None => self.build(text)?.ok(),
            };
            Ok(match program {
                None => Fate::NotBuilt,
                Some(program) if self.baseline.catches(self.open, &program)? => Fate::Caught,
                Some(program) => Fate::Survived(Box::new(program)),
            })
        };
        texts.into_iter().enumerate().map(fate).collect()
    }

    /// For each text its program, if it compiles. `None` if they must be built one by one.
    fn bundled(&self, texts: &[Vec<u8>]) -> Result<Option<Vec<Option<Program>>>> {
        let name = files::name(self.source.files()[self.file].path());
        let mut kept: Vec<_> = (0..texts.len()).collect();

        for _ in 0..MAX_COMPILES {
            let copies = [&self.text].into_iter().chain(kept.iter().map(|&at| &texts[at]));
            let Some(bundle) = Bundle::of(&copies.cloned().collect::<Vec<_>>(), self.language)
            else {
                break;
            };

            let blamed = match self.build(bundle.text.clone().into())? {
                Err(message) => bundle.blamed(&message, &name),
                Ok(program) => {
                    let copy = |number: usize| program.with_env(format!("{SELECTOR}={number}"));
                    let own =
                        |at| kept.iter().position(|it| *it == at).map(|place| copy(place + 1));
                    let is_sound = !self.baseline.catches(self.open, &copy(0))?;
                    return Ok(is_sound.then(|| (0..texts.len()).map(own).collect()));
                }
            };
            if blamed.is_empty() || blamed.contains(&0) {
                break;
            }
            kept =
                (1..).zip(kept).filter(|(copy, _)| !blamed.contains(copy)).map(|it| it.1).collect();
        }
        tracing::info!("mutants cannot share a compile");
        Ok(None)
    }

    fn build(&self, text: Vec<u8>) -> Result<Result<Program, String>> {
        let mut source = self.source.clone();
        source.files_mut()[self.file].content = text.into();
        let judge = &self.open.judge;
        judge.engine.builder.build_once(&source, &judge.snapshot.drivers, &judge.client)
    }
}
