//! Marks one submission: takes its saved result if nothing has changed, and else grades it.

use std::path::Path;

use anyhow::Result;

use super::{Ledger, Mark, Settings, Status, ledger};
use crate::base::error::NotAProgram;
use crate::base::files::{self, Digest};
use crate::base::verdict::Verdict;
use crate::judge::{Grade, Judge, Options};
use crate::problem::{Case, Problem};
use crate::program::{Build, Language, Submission, Workshop};

/// One problem, ready for any number of submissions.
pub struct Marker<'a> {
    judge: Judge<'a>,
    cases: Vec<Case>,
    options: Options,
    settings: &'a Settings,
    /// Of all that decides a result, apart from the submission.
    digest: Digest,
}

impl<'a> Marker<'a> {
    pub fn new(
        problem: &'a Problem,
        workshop: &Workshop,
        settings: &'a Settings,
        mut digest: Digest,
    ) -> Result<Self> {
        let (judge, cases) = (Judge::new(problem, workshop)?, problem.cases_to_grade(&[])?);
        let config = &problem.config;
        let counts_every_case =
            settings.grading.partial || !config.groups.is_empty() || judge.may_give_points();
        let options = Options {
            jobs: 1,
            shares_machine: settings.grading.jobs > 1,
            fail_fast: settings.grading.fail_fast && !counts_every_case,
            ..settings.grading.clone()
        };
        digest
            .add(judge.fingerprint(&cases)?)
            .add([u8::from(options.partial), u8::from(options.fail_fast)]);
        Ok(Self { judge, cases, options, settings, digest })
    }

    pub fn case_names(&self) -> Vec<String> {
        self.cases.iter().map(|case| case.name.clone()).collect()
    }

    /// Fills in `mark`. Only Ctrl-C and a failure to save are errors, so nobody can stop the run.
    pub fn mark(&self, mark: &mut Mark, ledger: &Ledger) -> Result<()> {
        let Some(program) = &mark.handed.program else { return Ok(()) };
        let mut extensions = mark.handed.items.iter().map(|item| files::extension(&item.name));
        let lang = extensions.find_map(|extension| {
            self.settings.languages.iter().find(|it| it.has_extension(&extension))
        });
        match self.graded(&mark.handed.label(), program, lang.map(|it| it.id.as_str()), ledger) {
            Ok((key, grade, is_new)) => {
                if is_new {
                    ledger.save(&key, &grade)?;
                }
                let failure =
                    grade.smallest_failure().filter(|_| grade.verdict == Verdict::JudgeError);
                mark.note = failure.map(|case| {
                    format!("{}: {}", case.name, case.message.as_deref().unwrap_or("JE"))
                });
                mark.status = if failure.is_some() { Status::JudgeError } else { Status::Graded };
                (mark.verdict, mark.score, mark.is_new) =
                    (Some(grade.verdict), grade.score, is_new);
                mark.cases = grade.cases.iter().map(|case| case.verdict).collect();
                mark.key = Some(key);
            }
            Err(error) => {
                crate::base::interrupt::check()?;
                (mark.status, mark.note) = (Status::JudgeError, Some(format!("{error:#}")));
            }
        }
        Ok(())
    }

    /// The grade, its key, and whether it has yet to be saved.
    fn graded(
        &self,
        label: &str,
        program: &Path,
        lang: Option<&str>,
        ledger: &Ledger,
    ) -> Result<(String, Grade, bool)> {
        let (workshop, mut digest) = (&self.judge.workshop, self.digest.clone());
        // Being no program at all is the student's compile error.
        let (language, refusal) = match workshop.fingerprint(program, lang) {
            Ok((language, fingerprint)) => {
                digest.add(fingerprint);
                (language, None)
            }
            Err(error) => {
                let reason =
                    error.downcast::<NotAProgram>()?.0.replace(&*program.to_string_lossy(), label);
                (Language::executable(), Some(reason))
            }
        };
        let limits = self.judge.limits_for(&language, &self.options.limits);
        let id = &self.judge.problem.id;
        digest.add(label).add(format!("{limits:?} {refusal:?}"));
        let (whole, hidden) = (ledger::key(id, &digest), ledger::key(id, digest.add("hidden")));
        let key = if self.options.hide_secret { hidden } else { whole.clone() };
        let saved = |key: &str| {
            ledger
                .load(key)
                .filter(|grade| !self.settings.force && grade.verdict != Verdict::JudgeError)
        };
        if let Some(grade) = saved(&key) {
            return Ok((key, grade, false));
        }
        if let Some(mut grade) = saved(&whole).filter(|_| self.options.hide_secret) {
            grade.cases.iter_mut().for_each(|case| case.hide_if_secret());
            ledger.save(&key, &grade)?;
            return Ok((key, grade, false));
        }
        let build = match refusal {
            Some(reason) => Build { language, program: Err(reason) },
            None => workshop.build(&Submission::Path(program.into()), lang)?,
        };
        Ok((key, self.judge.grade(label, &build, &self.cases, &self.options, &mut |_| ())?, true))
    }
}
