//! Grades one built submission on a list of cases. No terminal is in sight: it emits events.

use std::ops::ControlFlow;

use anyhow::Result;

use super::fairness::Retrials;
use super::{CaseResult, Expected, Grade, Judge, SCHEMA, score};
use crate::base::parallel;
use crate::base::verdict::Verdict;
use crate::problem::{Case, Overrides};
use crate::program::{Build, Language};
use crate::sandbox::Limits;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub jobs: usize,
    /// Whether other gradings run beside this one.
    pub shares_machine: bool,
    pub fail_fast: bool,
    pub hide_secret: bool,
    /// Scores a problem without groups by the share of cases passed.
    pub partial: bool,
    pub limits: Overrides,
}

pub enum Event<'a> {
    Began {
        language: &'a Language,
        limits: &'a Limits,
        cases: &'a [Case],
    },
    /// Cases are reported in their order, whichever ends first.
    Judged(&'a CaseResult),
}

impl Judge<'_> {
    pub fn grade(
        &self,
        submission: &str,
        build: &Build,
        cases: &[Case],
        options: &Options,
        emit: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Grade> {
        let limits = self.limits_for(&build.language, &options.limits);
        emit(Event::Began { language: &build.language, limits: &limits, cases });
        let mut results = Vec::with_capacity(cases.len());
        if let Ok(program) = &build.program {
            let retrials =
                Retrials::new(options.shares_machine || options.jobs.min(cases.len()) > 1);
            let judge = |examiner: &mut _, index: usize| {
                let case = &cases[index];
                let input = self.problem.read_case_file(&case.input)?;
                retrials.judge(examiner, index, &case.name, &input, Expected::Stored(case))
            };
            let receive = |_, mut result: CaseResult| {
                if options.hide_secret {
                    result.hide_if_secret();
                }
                emit(Event::Judged(&result));
                let stop = options.fail_fast && result.verdict.is_failure();
                results.push(result);
                Ok(if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            };
            parallel::in_order(
                cases.len(),
                options.jobs,
                || self.examiner(program, &options.limits),
                judge,
                receive,
            )?;
        }
        let skipped = cases[results.len()..]
            .iter()
            .map(|case| CaseResult::unmeasured(&case.name, Verdict::Skipped, None));
        results.extend(skipped);
        let declared = &self.problem.config.groups;
        let groups = score::groups(declared, &results);
        let (score, max_score) =
            score::total(declared, &groups, &results, options.partial || self.declares_points());
        Ok(Grade {
            schema: SCHEMA,
            problem: self.problem.id.clone(),
            submission: submission.to_owned(),
            language: build.language.id.clone(),
            sandbox: self.workshop.level,
            verdict: if build.program.is_ok() {
                score::overall(&results)
            } else {
                Verdict::CompileError
            },
            passed: score::passed(&results),
            total: results.len(),
            score,
            max_score,
            limits: (&limits).into(),
            groups,
            compile_message: build.program.as_ref().err().cloned(),
            cases: results,
        })
    }
}
