//! Finishes a problem whose inputs were collected for stress testing, and are not official cases.
//!
//! Nobody has checked them, so each must be valid, unique, and solved by the reference.

use std::collections::{BTreeMap, HashSet};

use tribunal_authoring::author::input_digest;
use tribunal_base::digest::Digest;
use tribunal_base::error::{Fault, Result};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::inputs::{GeneratedCases, Validator, Validators};
use tribunal_engine::problem::{Case, ProgramEntry};
use tribunal_engine::{CaseData, CaseRunner, OpenProblem, Options};

use super::incomplete_cases;
use crate::import::draft::Draft;
use crate::import::testcase_ac::SEEDED;

const REPEATED: &str = "that another case has already";

impl Draft<'_> {
    pub(super) fn complete_spare_inputs(&mut self, id: &str) -> Result<()> {
        if self.config.reference.is_none() {
            self.config.generate.retain(|entry| !entry.case.starts_with(SEEDED));
            let problem = self.load(id)?;
            let incomplete = incomplete_cases(&problem)?;
            if !incomplete.is_empty() {
                let lacking = self.drop_unanswered(&problem, incomplete)?;
                self.left.push(lacking);
            }
            return Ok(());
        }

        let problem = self.load(id)?;
        let unusable = unusable_cases(&self.engine.open(&problem, self.cancel)?)?;
        for (reason, cases) in unusable {
            self.remove_cases(id, &cases)?;
            // A duplicate that we generated ourselves is not worth reporting.
            let mut own: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
            own.retain(|name| !name.starts_with(SEEDED) || reason != REPEATED);
            if !own.is_empty() {
                let (inputs, names) = (text::count(own.len(), "input"), own.join(", "));
                self.left.push(format!("{inputs} {reason}: {}", text::fit(&names, 200)));
            }
        }

        let problem = self.load(id)?;
        let incomplete = incomplete_cases(&problem)?.len();
        if incomplete > 0 {
            self.regenerate(&problem, incomplete)?;
        }
        if self.lost.is_empty() { self.drop_unproven_labels(id) } else { Ok(()) }
    }

    /// Drops the solutions whose labels do not hold here. They were labelled on another machine,
    /// and with inputs that may not be among these.
    fn drop_unproven_labels(&mut self, id: &str) -> Result<()> {
        let problem = self.load(id)?;
        let open = self.engine.open(&problem, self.cancel)?;
        let options = Options { fail_fast: true, ..Options::default() };

        for solution in std::mem::take(&mut self.config.solutions) {
            let (entry, is_correct) =
                (ProgramEntry::from(&solution), solution.expect == [Verdict::Accepted]);
            let is_reference = Some(&entry) == self.config.reference.as_ref();
            let verdict = if is_reference {
                Some(Verdict::Accepted)
            } else {
                self.grade(&open, &entry, options)?.map(|grade| grade.verdict)
            };

            match verdict {
                None => self.left.push(format!("{}: it does not build here", entry.path)),
                Some(Verdict::Accepted) if !is_correct => {
                    let reason = "no case here rejects it; `tribunal harden` may find one";
                    self.left.push(format!("the label of {}: {reason}", entry.path));
                }
                Some(verdict @ (Verdict::TimeLimit | Verdict::MemoryLimit)) if is_correct => {
                    let reason = format!("it gets {verdict} on this machine");
                    self.left.push(format!("the label of {}: {reason}", entry.path));
                }
                Some(_) => self.config.solutions.push(solution),
            }
        }
        Ok(())
    }
}

/// Returns the cases without an official answer that cannot be given one, grouped by the reason.
fn unusable_cases(open: &OpenProblem) -> Result<BTreeMap<String, Vec<Case>>> {
    let (problem, generators) = (open.problem, GeneratedCases::new(open)?);
    let (validators, reference) = (Validators::new(open)?, open.build_reference()?);
    let mut cases = problem.cases()?;
    cases.sort_by_key(|case| (!case.has_answer, case.name.starts_with(SEEDED)));

    let examine = |(validator, runner): &mut (Validator, CaseRunner),
                   at: usize|
     -> Result<Result<Digest, String>> {
        let case = &cases[at];
        let input = match generators.make(open, &case.name) {
            Err(error) if error.fault == Fault::ProblemProgram => {
                return Ok(Err("whose generator fails".into()));
            }
            made => made?.map_or_else(|| problem.read_case_file(&case.input), Ok)?,
        };

        if !case.has_answer {
            if validator.inspect(&input, Some(&case.name))?.is_err() {
                return Ok(Err("that the validator refuses".into()));
            }
            let setup = open.setups.of(&case.name)?;
            let verdict =
                runner.answer_once(CaseData::new(&case.name, &input, None, &setup))?.0.verdict;
            if verdict != Verdict::Accepted {
                return Ok(Err(format!("on which the reference gets {verdict}")));
            }
        }
        input_digest(problem, &input).map(Ok)
    };
    let workers =
        open.client().workers(|| (validators.validator(open), open.reference_runner(&reference)));

    let (mut unusable, mut known) = (BTreeMap::<_, Vec<_>>::new(), HashSet::new());
    for (case, found) in cases.iter().zip(workers.map(cases.len(), examine)?) {
        let reason = found.map_or_else(Some, |digest| {
            (!known.insert(digest) && !case.has_answer).then(|| REPEATED.into())
        });
        if let Some(reason) = reason {
            unusable.entry(reason).or_default().push(case.clone());
        }
    }
    Ok(unusable)
}
