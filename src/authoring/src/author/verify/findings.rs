//! Runs a problem's own programs on each case and records what happened. `cases` draws the
//! conclusions.

use std::io::Read;

use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::verdict::Verdict;
use tribunal_engine::compare::{Mode, compare};
use tribunal_engine::inputs::{GeneratedCases, Reached, Validator, Validators};
use tribunal_engine::judge::CaseResult;
use tribunal_engine::problem::TestCase;
use tribunal_engine::program::Program;
use tribunal_engine::{CaseData, CaseRunner, OpenProblem, Retrials};

use crate::author::input_digest;

/// What was observed about one case.
pub(crate) struct Findings {
    pub case: String,
    pub digest: Digest,
    pub reached: Reached,
    /// Why the input is invalid, if it is.
    pub invalid: Option<String>,
    /// Whether the input has extra spaces or blank lines.
    pub is_untidy: bool,
    /// Whether its generator now produces a different input.
    pub is_stale: bool,
    pub reference: Option<CaseResult>,
    /// Whether two runs of the reference differ.
    pub varies: bool,
}

struct Worker<'a> {
    open: &'a OpenProblem<'a>,
    generated: &'a GeneratedCases,
    retrials: &'a Retrials,
    validator: Validator<'a>,
    reference: Option<CaseRunner<'a>>,
}

pub(crate) fn examine_all(
    open: &OpenProblem,
    cases: &[TestCase],
    reference: Option<&Program>,
    progress: &(dyn Fn() + Sync),
) -> Result<Vec<Findings>> {
    let validators = Validators::new(open)?;
    let generated = GeneratedCases::new(open)?;
    let retrials = Retrials::new(open.client().is_parallel(cases.len()));

    let workers = open.client().workers(|| Worker {
        open,
        generated: &generated,
        retrials: &retrials,
        validator: validators.validator(open),
        reference: reference.map(|program| open.reference_runner(program)),
    });
    workers.map(cases.len(), |worker, index| {
        worker.examine(index, &cases[index]).inspect(|_| progress())
    })
}

impl Worker<'_> {
    fn examine(&mut self, index: usize, case: &TestCase) -> Result<Findings> {
        let problem = self.open.problem;
        let input = case.input.read(|input| Ok(problem.cleaned(input)?))?;
        let digest = input_digest(problem, &input)?;

        let inspected = self.validator.inspect(&input, Some(&case.name))?;
        let fresh = self.generated.make(self.open, &case.name)?;
        let fresh = fresh.map(|fresh| input_digest(problem, &fresh)).transpose()?;

        let (reference, varies) = self.try_reference(index, CaseData::stored(case, &input))?;

        Ok(Findings {
            case: case.name.clone(),
            digest: case.setup.with_input(digest),
            invalid: inspected.as_ref().err().cloned(),
            reached: inspected.unwrap_or_default(),
            is_untidy: input_digest(problem, &self.validator.tidied(input)?)? != digest,
            is_stale: fresh.is_some_and(|fresh| fresh != digest),
            reference,
            varies,
        })
    }

    /// Judges the reference on a case. Also runs it twice more, and returns whether those runs
    /// differ.
    fn try_reference(
        &mut self,
        index: usize,
        case: CaseData,
    ) -> Result<(Option<CaseResult>, bool)> {
        let Some(reference) = &mut self.reference else { return Ok((None, false)) };
        let result =
            CaseResult::or_judge_error(case.name, self.retrials.judge(reference, index, case))?;
        if self.open.problem.config.suite.is_some()
            || !matches!(
                result.verdict,
                Verdict::Accepted | Verdict::WrongAnswer | Verdict::Presentation
            )
        {
            return Ok((Some(result), false));
        }

        let (first_run, first) = reference.answer(case)?;
        let (second_run, second) = reference.answer(case)?;
        let rules = self.open.problem.rules.literal();
        let differ = |a: &mut dyn Read, b: &mut dyn Read| Ok(compare(&rules, a, b)?.is_some());

        let mut varies = differ(&mut first.output.reader(), &mut second.output.reader())?;
        for (a, b) in first.setup.outputs.iter().zip(&second.setup.outputs) {
            varies |= a.read(|a| b.read(|b| differ(a, b)))?;
        }
        // In `regex` mode the output may vary, since the patterns are there to allow for that.
        varies &= self.open.problem.rules.mode != Mode::Regex;
        Ok((Some(result), varies || first_run.verdict != second_run.verdict))
    }
}
