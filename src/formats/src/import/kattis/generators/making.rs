//! Makes the files of the declared cases. The generator runs first. Then `copy`, and after it any
//! text in the rule, replace what the generator wrote. If there is still no answer, a solution
//! gives one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_engine::OpenProblem;
use tribunal_engine::program::Program;
use tribunal_sandbox::Blob;

use super::command::{Invocation, STEM};
use super::plan::DeclaredCase;
use super::programs::Programs;
use super::rules::Rule;
use super::tree::{EXTENSIONS, Tree};
use crate::import::draft::Draft;
use crate::import::fields::unquoted;
use crate::import::programs::{ToolRun, run_tool};

/// For each case that could not be made, the reason by the case's name.
pub(crate) type Failures = BTreeMap<String, String>;

pub(crate) struct CaseMaker<'a> {
    pub open: &'a OpenProblem<'a>,
    pub tree: &'a Tree,
    pub root: &'a Rule,
    pub is_interactive: bool,
}

impl CaseMaker<'_> {
    pub fn make(&self, draft: &mut Draft, cases: &[&DeclaredCase]) -> Result<Failures> {
        let mut programs = Programs::new(self.open, self.root);
        let mut failures = Failures::new();

        let mut commands = Vec::new();
        for case in cases {
            if case.rule.gives_input() {
                // A stored answer may not fit the input that is made now.
                self.tree.remove(&case.name);
            }
            let Some(line) = &case.rule.generate else { continue };

            let call = Invocation::parse(line, case, &draft.constants);
            let call = call.ok_or("its command is empty, or leaves a quote open".to_owned());
            match call.and_then(|call| Ok((programs.generator(draft, &call.program)?, call))) {
                Ok(command) => commands.push((case.name.as_str(), command)),
                Err(reason) => drop(failures.insert(case.name.clone(), reason)),
            }
        }
        failures.extend(
            self.run_each(&commands, |case, (program, call)| self.generate(case, program, call))?,
        );

        let mut unanswered = Vec::new();
        for case in cases {
            if failures.contains_key(&case.name) {
                continue;
            }
            self.write_given(draft, case)?;

            let [input, answer] =
                ["in", "ans"].map(|extension| self.tree.file(&case.name, extension));
            if !input.exists() {
                failures.insert(case.name.clone(), without_input(case.rule));
            } else if !answer.exists() && self.is_interactive {
                self.tree.write(&answer, io::empty())?;
            } else if !answer.exists() {
                match programs.solution(draft, case.inherited.solution) {
                    Ok(program) => unanswered.push((case.name.as_str(), program)),
                    Err(reason) => drop(failures.insert(case.name.clone(), reason)),
                }
            }
        }
        failures.extend(self.run_each(&unanswered, |case, program| self.solve(case, program))?);

        // A build that was cancelled must not be reported as one that failed.
        draft.cancel.check()?;
        failures.keys().for_each(|case| self.tree.remove(case));
        Ok(failures)
    }

    /// Runs the jobs in parallel. `run` returns the reason if its case failed.
    fn run_each<T: Sync>(
        &self,
        jobs: &[(&str, T)],
        run: impl Fn(&str, &T) -> Result<Option<String>> + Sync,
    ) -> Result<Failures> {
        let work = |(): &mut (), position: usize| {
            let (case, job) = &jobs[position];
            Ok(run(case, job)?.map(|reason| (case.to_string(), reason)))
        };
        let failures = self.open.client().workers(|| ()).map(jobs.len(), work)?;
        Ok(failures.into_iter().flatten().collect())
    }

    fn generate(&self, case: &str, program: &Program, call: &Invocation) -> Result<Option<String>> {
        let mut failure = String::new();

        for args in call.tries() {
            let ToolRun { finished, stdout, failure: this_failure } =
                run_tool(self.open, program, &args, &Blob::empty()?)?;
            if let Some(what) = this_failure {
                failure = what;
                // Another seed seldom cures a generator that exceeds a limit, and each try may take
                // a minute.
                if finished.outcome.broken.is_some() {
                    break;
                }
                continue;
            }
            if stdout.is_empty() && finished.folder.open(&format!("{STEM}.in"))?.is_none() {
                failure = "wrote no input".into();
                continue;
            }

            self.tree.write(&self.tree.file(case, "in"), stdout.reader())?;
            for extension in EXTENSIONS {
                if let Some(written) = finished.folder.open(&format!("{STEM}.{extension}"))? {
                    self.tree.write(&self.tree.file(case, extension), written)?;
                }
            }
            return Ok(None);
        }
        Ok(Some(format!("the generator {} {failure}", text::line(&call.program))))
    }

    /// Writes the files that the rule copies, or whose content it gives as text.
    fn write_given(
        &self,
        draft: &Draft,
        DeclaredCase { name, rule, .. }: &DeclaredCase,
    ) -> Result<()> {
        let settings = rule.case_settings.as_ref().map(unquoted);
        for (extension, text) in EXTENSIONS.into_iter().zip([&rule.input, &rule.answer, &settings])
        {
            let path = self.tree.file(name, extension);
            if let Some(stem) = &rule.copy {
                let source = draft.path_of(&format!("generators/{stem}.{extension}"))?;
                if source.is_file() {
                    self.tree.write(&path, draft.open(&source)?)?;
                }
            }

            if let Some(text) = text {
                let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
                self.tree.write(&path, format!("{text}{end}").as_bytes())?;
            }
        }

        if let Some(hint) = &rule.hint {
            let path = self.tree.file(name, "yaml");
            let mut settings = draft.read_table(&path)?;
            settings.insert("hint".into(), hint.as_str().into());
            self.tree.write(&path, Value::from(settings).to_string().as_bytes())?;
        }
        Ok(())
    }

    fn solve(&self, case: &str, program: &Program) -> Result<Option<String>> {
        let input = Blob::copy_of(File::open(self.tree.file(case, "in"))?)?;
        let run = run_tool(self.open, program, &[], &input)?;
        if let Some(what) = run.failure {
            return Ok(Some(format!("the solution {what}")));
        }
        self.tree.write(&self.tree.file(case, "ans"), run.stdout.reader())?;
        Ok(None)
    }
}

fn without_input(rule: &Rule) -> String {
    match &rule.copy {
        Some(stem) => format!("there is no generators/{}.in to copy", text::line(stem)),
        None => "it has no `in`, `copy` or `generate`".into(),
    }
}
