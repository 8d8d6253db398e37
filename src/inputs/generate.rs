//! Makes inputs: those of `[[generate]]` entries, and random ones from the shape and generators.

use std::collections::HashMap;
use std::ffi::OsString;

use anyhow::{Result, ensure};

use super::Inspector;
use crate::base::error::judge_failure;
use crate::judge::{Judge, failure_in_words};
use crate::problem::Problem;
use crate::program::{Program, Runner};
use crate::sandbox::Blob;
use crate::shape::{Input, Random};

fn run(problem: &Problem, runner: &mut Runner, args: &[String]) -> Result<Blob> {
    let command = runner.command(&args.iter().map(OsString::from).collect::<Vec<_>>());
    let (finished, input) =
        runner.run(&command, &Blob::empty()?, &[], |output| problem.cleaned(output))?;
    match failure_in_words(&finished, &runner.limits) {
        Some(what) => Err(judge_failure(format!(
            "with the arguments `{}` the generator {what}; correct it",
            args.join(" ")
        ))),
        None => Ok(input),
    }
}

/// The programs of the `[[generate]]` entries, by case.
pub struct Generators(HashMap<String, (Program, Vec<String>)>);

impl Generators {
    pub fn of_stored_cases(judge: &Judge) -> Result<Self> {
        let mut by_case = HashMap::new();
        for entry in &judge.problem.config.generate {
            let mut own = judge.problem.program(&entry.into())?;
            let args = std::mem::take(&mut own.args);
            by_case
                .insert(entry.case.get_ref().clone(), (judge.build_own("generator", &own)?, args));
        }
        Ok(Self(by_case))
    }

    /// `None` for a case that is not generated.
    pub fn make_stored(&self, judge: &Judge, case: &str) -> Result<Option<Blob>> {
        self.0
            .get(case)
            .map(|(program, args)| run(judge.problem, &mut judge.helper(program), args))
            .transpose()
    }
}

/// Where a problem's random inputs come from.
pub struct Source(Vec<Program>);

impl Source {
    pub fn new(judge: &Judge) -> Result<Self> {
        let (problem, named) = (judge.problem, &judge.problem.config.input.generator);
        ensure!(
            problem.shape.is_some() || !named.is_empty(),
            "{} has no way to make inputs; add a `shape` or a `generator` under [input] in problem.toml",
            problem.id
        );
        named
            .iter()
            .map(|program| judge.build_own("generator", &problem.program(program)?))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub fn spring<'a>(&'a self, judge: &'a Judge) -> Spring<'a> {
        Spring {
            problem: judge.problem,
            runners: self.0.iter().map(|program| judge.helper(program)).collect(),
        }
    }
}

/// One worker's means of drawing inputs.
pub struct Spring<'a> {
    problem: &'a Problem,
    runners: Vec<Runner<'a>>,
}

impl Spring<'_> {
    /// A valid input, or `None` if this draw gave none. Early draws, with a low `maturity`, are
    /// tiny. A `parent` is mutated.
    pub fn draw(
        &mut self,
        random: &mut Random,
        maturity: usize,
        parent: Option<&Input>,
        inspector: &mut Inspector,
    ) -> Result<Option<Blob>> {
        let wants_program =
            parent.is_none() && maturity > 16 && !self.runners.is_empty() && random.one_in(2);
        let Some(shape) = self.problem.shape.as_ref().filter(|_| !wants_program) else {
            let (which, seed) =
                (random.below(self.runners.len()), random.below(1 << 31).to_string());
            let input = run(self.problem, &mut self.runners[which], std::slice::from_ref(&seed))?;
            return match inspector.inspect(&input)? {
                Ok(_) => Ok(Some(input)),
                Err(reason) => Err(judge_failure(format!(
                    "with the seed {seed} the generator made an invalid input; correct it: {reason}"
                ))),
            };
        };
        let values = match parent {
            Some(parent) => shape.mutate(parent, random),
            None => {
                let reach = reach(random, maturity);
                shape.generate(random, reach)
            }
        };
        let Some(values) = values else { return Ok(None) };
        let input = Blob::copy_of(&shape.write(&values)[..])?;
        Ok(inspector.objection(&input)?.is_none().then_some(input))
    }
}

/// Most bugs show on small inputs, which are also quick, so large ones are the exception.
fn reach(random: &mut Random, maturity: usize) -> Option<i128> {
    let grown = (maturity / 4) as i128;
    match random.below(16) {
        0 | 1 if maturity > 32 => None,
        2..5 => Some(random.spread(grown.min(2000))),
        5..9 => Some(grown.min(20)),
        _ => Some(random.between(0, grown.min(8))),
    }
}
