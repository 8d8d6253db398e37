//! A problem folder for checking one's own work: the samples, and all that judges them.
//!
//! It is made of a list of what may be shown, so nothing that is added to a problem later can leak.

use std::collections::HashSet;
use std::fs::File;

use super::Writer;
use crate::base::error::{Fault, Result, ensure, fault};
use crate::base::{files, text};
use crate::problem::{Case, CaseEntry, Config, OUTPUTS, Problem, ProgramEntry, is_sample};

pub fn write(writer: &mut Writer) -> Result<usize> {
    let (problem, engine) = (writer.open.problem, writer.open.engine());
    let (samples, secret): (Vec<_>, Vec<_>) =
        problem.cases()?.into_iter().partition(|it| is_sample(&it.name));
    ensure!(
        !samples.is_empty(),
        Problem,
        "{} has no samples, so students could check nothing; add one to tests/sample",
        problem.id
    );

    let own = problem.config.clone();
    let mut config = Config::titled(&own.title);
    (config.source, config.limits, config.files) = (own.source, own.limits, own.files);
    (config.compare, config.checker, config.interactor) =
        (own.compare, own.checker, own.interactor);
    (config.driver, config.input.shape) = (own.driver, own.input.shape);
    for case in &samples {
        config.cases.extend(add_sample(writer, case)?);
    }

    // A header is taken along wherever its name occurs, and in Rust every source is one.
    let languages = engine.languages();
    let solutions =
        own.solutions.iter().map(|it| problem.source(&ProgramEntry::from(it), languages));
    let mut withheld = HashSet::new();
    for source in solutions.chain(problem.has_reference().then(|| problem.reference(languages))) {
        let source = source?;
        let is_source = |extension: String| languages.by_extension(&extension).is_some();
        let mut own = source.files();
        own.truncate(if source.is_folder() { usize::MAX } else { 1 });
        withheld.extend(
            own.iter()
                .filter(|it| is_source(files::extension(it.path())))
                .map(|it| it.content.digest),
        );
    }
    writer.add_problem(config, &withheld)?;

    let copy = Problem::load(writer.staged.path())?;
    engine.open(&copy, writer.open.cancel()).map_err(|error| match error.fault == Fault::ProblemProgram {
        true => fault!(Problem, "its checker or interactor is built from a solution's source, which students must not get; give it code of its own"),
        false => error,
    })?;

    writer.left.push(format!(
        "{}, the reference and every solution",
        text::count(secret.len(), "secret case")
    ));
    Ok(samples.len())
}

/// Returns the settings that it has of its own.
fn add_sample(writer: &Writer, case: &Case) -> Result<Option<CaseEntry>> {
    let (problem, name) = (writer.open.problem, &case.name);
    problem.check_complete(case)?;
    writer.add(format!("tests/{name}.in"), File::open(&case.input)?)?;
    if case.has_answer {
        writer.add(format!("tests/{name}.out"), File::open(&case.answer)?)?;
    }

    for file in writer.open.setups.of(name)?.outputs {
        file.read(|content| writer.add(format!("tests/{name}{OUTPUTS}/{}", file.name), content))?;
    }
    let entry = CaseEntry { patterns: Vec::new(), ..problem.entry_for(name) };
    Ok((entry != CaseEntry::default())
        .then(|| CaseEntry { patterns: vec![globset::escape(name)], ..entry }))
}
