//! Checks each case: its input, its answer, and how the reference does on it.

use std::collections::HashMap;

use anyhow::Result;

use super::{Check, Verification};
use crate::author::input_digest;
use crate::base::parallel;
use crate::base::units::{KIB, Size, Time, milliseconds};
use crate::base::verdict::Verdict;
use crate::compare::compare;
use crate::inputs::{Generators, Inspector, Validators};
use crate::judge::{CaseResult, Examiner, Expected, Judge, Retrials};
use crate::problem::{Case, Overrides, is_within};
use crate::sandbox::Limits;
use crate::shape::Coverage;

/// The reference should need no more than these shares of the limits.
const COMFORTABLE_TIME: f64 = 0.5;
const COMFORTABLE_MEMORY: f64 = 0.75;

/// What was learned of one case.
#[derive(Default)]
struct Findings {
    digest: String,
    coverage: Coverage,
    invalid: Option<String>,
    untidy: bool,
    stale_input: bool,
    reference: Option<CaseResult>,
    varies: bool,
}

pub fn check_cases(
    judge: &Judge,
    cases: &[Case],
    jobs: usize,
    progress: &(dyn Fn() + Sync),
    report: &mut Verification,
) -> Result<()> {
    let problem = judge.problem;
    let (validators, generators) = (Validators::new(judge)?, Generators::of_stored_cases(judge)?);
    let reference = problem.has_reference().then(|| judge.build_reference()).transpose()?;
    let retrials = Retrials::new(jobs > 1);
    let new_worker = || {
        (
            validators.inspector(judge),
            reference.as_ref().map(|program| judge.examiner(program, &Overrides::default())),
        )
    };
    let examine = |(inspector, reference): &mut (Inspector, Option<Examiner>), index: usize| {
        let case = &cases[index];
        let input = problem.read_case_file(&case.input)?;
        let mut found = Findings { digest: input_digest(problem, &input)?, ..Findings::default() };
        match inspector.inspect(&input)? {
            Ok(coverage) => found.coverage = coverage,
            Err(reason) => found.invalid = Some(reason),
        }
        if let Some(fresh) = generators.make_stored(judge, &case.name)? {
            found.stale_input = input_digest(problem, &fresh)? != found.digest;
        }
        if let Some(reference) = reference {
            let stored = Expected::Stored(case);
            let result = retrials.judge(reference, index, &case.name, &input, stored)?;
            if matches!(
                result.verdict,
                Verdict::Accepted | Verdict::WrongAnswer | Verdict::Presentation
            ) {
                let [first, second] =
                    [(); 2].map(|()| reference.answer(&case.name, &input, Some(stored)));
                let ((first_run, first), (second_run, second)) = (first?, second?);
                let differs =
                    compare(&problem.rules.literal(), first.reader(), second.reader())?.is_some();
                found.varies = differs || first_run.verdict != second_run.verdict;
            }
            found.reference = Some(result);
        }
        found.untidy = input_digest(problem, &inspector.tidied(input)?)? != found.digest;
        progress();
        Ok(found)
    };
    let findings = parallel::map(cases.len(), jobs, new_worker, examine)?;
    let faults = |fault: &mut dyn FnMut(&Case, &Findings) -> Option<String>| -> Vec<String> {
        cases
            .iter()
            .zip(&findings)
            .filter_map(|(case, found)| Some(format!("{}: {}", case.name, fault(case, found)?)))
            .collect()
    };
    let mut check = |name, faults| report.checks.push(Check { name, faults });
    if problem.shape.is_some() || !validators.is_empty() {
        check("inputs are valid", faults(&mut |_, found| found.invalid.clone()));
    } else {
        report
            .warnings
            .push("inputs were not validated; add a `shape` or a `validator` under [input]".into());
    }
    // A case may be repeated in another group, where it earns other points.
    let group_of = |case: &Case| {
        problem.config.groups.iter().rposition(|group| is_within(&case.name, group.name.get_ref()))
    };
    let mut first_with = HashMap::new();
    let mut repeated = |case: &Case, found: &Findings| {
        let first =
            first_with.entry((group_of(case), found.digest.clone())).or_insert(case.name.clone());
        (*first != case.name).then(|| format!("the same input as {first}; remove one"))
    };
    check("inputs are distinct", faults(&mut repeated));
    if !problem.config.generate.is_empty() {
        check(
            "generated inputs are current",
            faults(&mut |_, found| found.stale_input.then(|| "run `tribunal regen`".into())),
        );
    }
    if let Some(program) = &reference {
        let failed = |wanted: fn(Verdict) -> bool, remedy: &'static str| {
            move |_: &Case, found: &Findings| {
                let result = found.reference.as_ref().filter(|result| wanted(result.verdict))?;
                Some(format!(
                    "{} ({}); {remedy}",
                    result.verdict,
                    result.message.as_deref().unwrap_or("no message")
                ))
            }
        };
        let mut wrong = failed(
            |verdict| matches!(verdict, Verdict::WrongAnswer | Verdict::Presentation),
            "correct the reference, or run `tribunal regen` (with --force for a sample or a pinned case)",
        );
        check("answers are current", faults(&mut wrong));
        check(
            "the reference is deterministic",
            faults(&mut |_, found| {
                found
                    .varies
                    .then(|| "two runs differ; fix its seeds and its iteration order".into())
            }),
        );
        let limits = judge.limits_for(&program.language, &Overrides::default());
        let broken =
            failed(|verdict| verdict > Verdict::Presentation, "correct the program or the limits");
        let mut strained = |case: &Case, found: &Findings| {
            broken(case, found).or_else(|| strain(found.reference.as_ref()?, &limits))
        };
        check("the reference is well inside the limits", faults(&mut strained));
        report.judge_failed |= findings
            .iter()
            .flat_map(|found| &found.reference)
            .any(|result| result.verdict == Verdict::JudgeError);
    } else {
        report.warnings.push(
            "there is no reference, so the answers were not checked; name one with `reference`"
                .into(),
        );
    }
    report.warnings.extend(faults(&mut |_, found| {
        found
            .untidy
            .then(|| "has spaces or blank lines that the shape does not; remove them".into())
    }));
    if let Some(shape) = &problem.shape {
        let mut coverage = Coverage::default();
        findings.into_iter().for_each(|found| coverage.merge(found.coverage));
        report.warnings.extend(
            shape
                .unreached(&coverage)
                .iter()
                .map(|bound| format!("no case reaches {bound}; add one that does")),
        );
    }
    Ok(())
}

fn strain(result: &CaseResult, limits: &Limits) -> Option<String> {
    let outcome = result.outcome?;
    let (used, limit) = if result.cpu_ms? > milliseconds(limits.cpu) * COMFORTABLE_TIME {
        (Time(outcome.cpu).to_string(), Time(limits.cpu).to_string())
    } else if (result.memory_kib? * KIB) as f64 > limits.memory as f64 * COMFORTABLE_MEMORY {
        (Size(outcome.memory).to_string(), Size(limits.memory).to_string())
    } else {
        return None;
    };
    Some(format!("takes {used} of {limit}; raise the limit, or improve the reference"))
}
