//! Checks that the validators and the checker reject the bad examples under `invalid/`.
//!
//! An input with no output beside it must be refused. An input with an output must be valid, and
//! that output must be rejected.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::verdict::Verdict;
use tribunal_engine::compare::compare;
use tribunal_engine::inputs::{Validator, Validators};
use tribunal_engine::problem::ensure_inside;
use tribunal_engine::{CaseData, OpenProblem};
use tribunal_sandbox::Blob;

use super::Verification;
use crate::author::reference;

const FOLDER: &str = "invalid";

pub(crate) fn check_invalid(open: &OpenProblem, report: &mut Verification) -> Result<()> {
    let folder = open.problem.folder.join(FOLDER);
    if !folder.is_dir() {
        return Ok(());
    }
    let mut validator = Validators::new(open)?.validator(open);
    let (mut inputs, mut outputs) = (None::<Vec<_>>, None::<Vec<_>>);

    for entry in files::walk(&folder, |_| false)? {
        let path = folder.join(&entry.relative);
        let case = entry.relative.with_extension("").to_string_lossy().into_owned();
        let (faults, fault) = match files::extension(&path).as_str() {
            "out" => (&mut outputs, check_output(open, &mut validator, &path, &case)?),
            "in" if !path.with_extension("out").exists() => {
                let is_accepted = validator.inspect(&read(open, &path)?, Some(&case))?.is_ok();
                (
                    &mut inputs,
                    is_accepted
                        .then(|| "it passes as valid; tighten the shape or the validator".into()),
                )
            }
            _ => continue,
        };
        faults
            .get_or_insert_default()
            .extend(fault.map(|fault| format!("{FOLDER}/{}: {fault}", entry.relative.display())));
    }

    for (name, faults) in
        [("bad inputs are refused", inputs), ("bad outputs are rejected", outputs)]
    {
        faults.into_iter().for_each(|faults| report.check(name, faults));
    }
    Ok(())
}

fn read(open: &OpenProblem, path: &Path) -> Result<Blob> {
    ensure_inside(path, &open.problem.folder)?;
    open.problem.read_case_file(path)
}

/// Judges one bad output. Returns what is wrong, or `None` if the output is rejected as it should
/// be.
fn check_output(
    open: &OpenProblem,
    validator: &mut Validator,
    path: &Path,
    name: &str,
) -> Result<Option<String>> {
    let [input, answer] = ["in", "ans"].map(|extension| path.with_extension(extension));
    if open.problem.config.interactor.is_some() {
        return Ok(Some(
            "an interactive problem has no output to judge; declare a wrong solution".into(),
        ));
    }
    if !input.exists() || !(answer.exists() || open.problem.has_reference()) {
        return Ok(Some("it needs an .in file beside it, and an .ans file or a reference".into()));
    }

    let (input, setup) = (read(open, &input)?, open.setups.of(name)?);
    if let Err(reason) = validator.inspect(&input, None)? {
        return Ok(Some(format!("its input must be valid: {reason}")));
    }
    let answer = match answer.exists() {
        true => read(open, &answer)?,
        false => {
            let mut runner = open.reference_runner(&open.build_reference()?);
            reference::answer(&mut runner, CaseData::new(name, &input, None, &setup))?.output
        }
    };

    let output = read(open, path)?;
    let Some(mut runner) = open.checker_runner() else {
        let passes = compare(&open.problem.rules, answer.reader(), output.reader())?.is_none();
        return Ok(passes.then(|| "it is accepted; tighten [compare]".into()));
    };
    let result =
        runner.check_output(CaseData::new(name, &input, Some(&answer), &setup), &output)?;
    let message = result.words();
    let passes = [Verdict::Accepted, Verdict::JudgeError].contains(&result.verdict);
    Ok(passes
        .then(|| format!("it gets {} ({message}); make the checker reject it", result.verdict)))
}
