//! Compares a suite's stored cases with the tests that a run of the reference finds.

use std::collections::HashSet;

use tribunal_base::error::Result;
use tribunal_engine::problem::{Case, SuiteEntry, Test};
use tribunal_engine::{CaseRunner, Collected, OpenProblem};

pub(super) struct Survey {
    pub collected: Collected,
    /// The name of the case for each of the collected tests.
    pub names: Vec<String>,
    /// The index of each test whose case is out of date, and whether that is `missing` or `stale`.
    pub outdated: Vec<(usize, &'static str)>,
    /// The stored cases that stand for no test.
    pub obsolete: Vec<Case>,
}

pub(super) fn survey(
    open: &OpenProblem,
    suite: &SuiteEntry,
    reference: &mut CaseRunner,
) -> Result<Survey> {
    let problem = open.problem;
    let (mut collected, files) = (reference.collect_tests()?, problem.suite_digest()?);
    collected.tests.iter_mut().for_each(|test| test.files.clone_from(&files));
    let names = problem.case_names_for(suite, &collected.tests)?;

    let mut outdated = Vec::new();
    for (at, (name, test)) in names.iter().zip(&collected.tests).enumerate() {
        let path = problem.case_named(name).input;
        if !path.exists() {
            outdated.push((at, "missing"));
        } else if Test::parse(&problem.read_case_file(&path)?.to_vec()?) != *test {
            outdated.push((at, "stale"));
        }
    }

    let wanted: HashSet<_> = names.iter().collect();
    let mut obsolete = problem.cases()?;
    obsolete.retain(|case| !wanted.contains(&case.name));
    Ok(Survey { collected, names, outdated, obsolete })
}
