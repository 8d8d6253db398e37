//! Answers the question "is this problem fit to judge with?".

use std::collections::HashMap;

use anyhow::Result;
use serde::Serialize;

use super::input_digest;
use crate::compare::compare;
use crate::error::{MissingTool, NotAProgram};
use crate::inputs::{Generators, Inspector, Validators};
use crate::judge::{CaseResult, Event, Examiner, Expected, Judge, Options, Retrials};
use crate::problem::{Case, Overrides, Solution, is_within};
use crate::sandbox::Limits;
use crate::shape::Coverage;
use crate::units::{KIB, Size, Time, milliseconds};
use crate::verdict::Verdict;
use crate::{parallel, text};

/// The reference should need no more than these shares of the limits.
const COMFORTABLE_TIME: f64 = 0.5;
const COMFORTABLE_MEMORY: f64 = 0.75;

#[derive(Serialize)]
pub struct Verification {
    pub problem: String,
    pub fit: bool,
    pub cases: Vec<String>,
    pub checks: Vec<Check>,
    pub warnings: Vec<String>,
    pub solutions: Vec<SolutionResult>,
    /// Whether a checker, an interactor or the sandbox failed.
    #[serde(skip)]
    pub judge_failed: bool,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    /// What went wrong; empty if the check passed.
    pub faults: Vec<String>,
}

#[derive(Serialize)]
pub struct SolutionResult {
    pub name: String,
    pub expect: Vec<Verdict>,
    pub allow: Vec<Verdict>,
    /// `None` when it was not run, as its language is not installed.
    pub verdict: Option<Verdict>,
    /// One for each of the problem's cases.
    pub cases: Vec<Verdict>,
    /// How it departs from what was declared.
    pub fault: Option<String>,
}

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

pub fn verify(
    judge: &Judge,
    jobs: usize,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<Verification> {
    let (problem, config) = (judge.problem, &judge.problem.config);
    let mut report = Verification {
        problem: problem.id.clone(),
        fit: false,
        cases: Vec::new(),
        checks: Vec::new(),
        warnings: Vec::new(),
        solutions: Vec::new(),
        judge_failed: false,
    };
    let cases = match problem.cases_to_grade(&[]) {
        Ok(cases) => cases,
        Err(error) => {
            report
                .checks
                .push(Check { name: "every case is complete", faults: vec![format!("{error:#}")] });
            return Ok(report);
        }
    };
    report.cases = cases.iter().map(|case| case.name.clone()).collect();
    let steps = cases.len() * (1 + config.solutions.len());
    check_cases(judge, &cases, jobs, &|| progress(steps), &mut report)?;
    for solution in &config.solutions {
        let result =
            run_solution(judge, solution, &cases, jobs, &|| progress(steps), &mut report.warnings)?;
        report.judge_failed |= result.verdict == Some(Verdict::JudgeError);
        report.solutions.push(result);
    }
    let is_ungrouped =
        |name: &&String| !config.groups.iter().any(|group| is_within(name, group.name.get_ref()));
    let mut ungrouped =
        report.cases.iter().filter(is_ungrouped).filter(|name| !crate::problem::is_sample(name));
    if let Some(name) = ungrouped.next().filter(|_| !config.groups.is_empty()) {
        report
            .warnings
            .push(format!("{name} is in no group, so it earns no points; move it into one"));
    }
    report.fit = report.checks.iter().all(|check| check.faults.is_empty())
        && report.solutions.iter().all(|solution| solution.fault.is_none());
    Ok(report)
}

fn check_cases(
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
            "correct the reference, or run `tribunal regen`",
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

fn run_solution(
    judge: &Judge,
    solution: &Solution,
    cases: &[Case],
    jobs: usize,
    progress: &(dyn Fn() + Sync),
    warnings: &mut Vec<String>,
) -> Result<SolutionResult> {
    let own = judge.problem.program(&solution.into())?;
    let name = [solution.path.get_ref().clone()]
        .into_iter()
        .chain(own.args.clone())
        .collect::<Vec<_>>()
        .join(" ");
    let (expect, allow) = (solution.expect.clone(), solution.allow.clone());
    let mut result =
        SolutionResult { name, expect, allow, verdict: None, cases: Vec::new(), fault: None };
    let mut build = match judge.workshop.build_own(&own.path, own.lang.as_deref()) {
        Err(error) if error.is::<MissingTool>() => {
            warnings.push(format!("{} was not run: {error:#}", result.name));
            return Ok(result);
        }
        Err(error) if error.is::<NotAProgram>() => {
            return Ok(SolutionResult { fault: Some(error.to_string()), ..result });
        }
        build => build?,
    };
    build.program = build.program.map(|program| program.with_args(&own.args));
    let mut step = |event: Event| {
        if matches!(event, Event::Judged(_)) {
            progress();
        }
    };
    let grade = judge.grade(
        &result.name,
        &build,
        cases,
        &Options { jobs, ..Options::default() },
        &mut step,
    )?;
    result.cases = grade.cases.iter().map(|case| case.verdict).collect();
    result.verdict = Some(grade.verdict);
    let is_declared = |verdict: &Verdict| {
        !verdict.is_failure() || result.expect.contains(verdict) || result.allow.contains(verdict)
    };
    let occurred = |verdict: &Verdict| {
        *verdict == grade.verdict || (verdict.is_failure() && result.cases.contains(verdict))
    };
    let only_accepted =
        result.expect == [Verdict::Accepted] && grade.verdict != Verdict::CompileError;
    result.fault = if let Some(case) = grade.cases.iter().find(|case| !is_declared(&case.verdict)) {
        Some(format!(
            "{} on {} ({})",
            case.verdict,
            case.name,
            case.message.as_deref().unwrap_or("no message")
        ))
    } else if only_accepted || result.expect.iter().any(occurred) {
        None
    } else if let Some(message) = &grade.compile_message {
        Some(format!(
            "does not compile: {}",
            text::fit(message.lines().find(|line| line.contains("rror")).unwrap_or(message), 200)
        ))
    } else {
        Some(format!(
            "no case gives it {}; add one, with `tribunal stress --save` for example",
            codes(&result.expect)
        ))
    };
    Ok(result)
}

pub fn codes(verdicts: &[Verdict]) -> String {
    let codes: Vec<_> = verdicts.iter().map(|verdict| verdict.code()).collect();
    if Verdict::REJECTIONS.iter().all(|one| verdicts.contains(one)) {
        "a failure".into()
    } else {
        codes.join("/")
    }
}
