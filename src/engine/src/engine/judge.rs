//! A snapshot that is ready for judging, because its checker and its interactor have been built.
//!
//! If one of a problem's own programs does not build, that is never a submission's fault.

use std::path::Path;
use std::sync::Arc;

use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Result, fault};
use tribunal_base::files;
use tribunal_base::scheduler::Client;
use tribunal_base::units::Time;
use tribunal_sandbox::{Inherited, Limits};

use super::Engine;
use super::checker::Checker;
use crate::judge::ReplyRules;
use crate::problem::{CheckerSnapshot, Overrides, Protocol, Snapshot, blame_problem};
use crate::program::{Build, Drivers, Program, Source};

pub struct Judge {
    pub engine: Arc<Engine>,
    pub client: Client,
    pub snapshot: Arc<Snapshot>,
    /// Whether a submission keeps even those of its own files that look like test cases.
    pub keeps_case_files: bool,
    pub(super) checker: Option<Checker>,
    pub(super) interactor: Option<Checker>,
}

impl Judge {
    pub fn new(engine: &Arc<Engine>, client: Client, snapshot: Arc<Snapshot>) -> Result<Self> {
        engine.builder.check_settings(&snapshot.build, &client)?;
        let mut judge = Self {
            engine: engine.clone(),
            client,
            snapshot,
            keeps_case_files: false,
            checker: None,
            interactor: None,
        };
        judge.checker = judge.build_checker("checker", judge.snapshot.checker.as_ref())?;
        judge.interactor = judge.build_checker("interactor", judge.snapshot.interactor.as_ref())?;
        Ok(judge)
    }

    fn build_checker(
        &self,
        role: &'static str,
        checker: Option<&CheckerSnapshot>,
    ) -> Result<Option<Checker>> {
        let Some(checker) = checker else { return Ok(None) };
        // Only a testlib checker needs guarding, since in the Kattis protocol no runtime's exit
        // code for a crash is also a verdict.
        let source =
            Source { is_checker: checker.protocol == Protocol::Testlib, ..checker.source.clone() };
        let program = self.build_problem_program(role, &source, &Drivers::default())?;

        let rules = ReplyRules {
            role,
            protocol: checker.protocol,
            max_points: checker.max_points,
            limits: self.snapshot.limits.for_checker(checker.time),
            gives_percentages: checker.mentions(&["_pc", "_partially", "partially correct"])?,
        };
        Ok(Some(Checker { program, args: checker.args.clone(), rules }))
    }

    /// Builds a submission, or a solution of the problem's own.
    pub fn build(&self, source: &Source) -> Result<Build> {
        let source = &source.under(&self.snapshot.build);
        let build = self.engine.builder.build(source, &self.snapshot.drivers, &self.client)?;
        let build = self.snapshot.drivers.explain(build, source, self.engine.languages())?;
        let program = match build.program {
            Ok(program) => Ok(self.as_submission(program)?),
            Err(message) => Err(message),
        };
        Ok(Build { program, ..build })
    }

    /// Gives the program its data files, except those that look like test cases. Many programs read
    /// a file such as `input.txt` instead of standard input if it exists, and would then ignore the
    /// real case.
    fn as_submission(&self, program: Program) -> Result<Program> {
        let keeps_all = self.keeps_case_files;
        program
            .with_data_files(self.engine.languages(), |path| keeps_all || !looks_like_a_case(path))
    }

    /// Returns one of the problem's own programs with the settings that it is built under.
    pub fn with_settings(&self, source: &Source, is_solver: bool) -> Source {
        let settings = &self.snapshot.build;
        source.under(&if is_solver { settings.clone() } else { Arc::new(settings.for_tools()) })
    }

    /// Builds one of the problem's own programs. `role` names it in error messages.
    pub(super) fn build_problem_program(
        &self,
        role: &str,
        source: &Source,
        drivers: &Drivers,
    ) -> Result<Program> {
        let source = &self.with_settings(source, role == "reference");
        let build = self.engine.builder.build(source, drivers, &self.client);
        let build = build.map_err(|error| blame_problem(role, error))?;
        let build = drivers.explain(build, source, self.engine.languages())?;

        let program = build.program.map_err(|message| {
            fault!(
                ProblemProgram,
                "the {role} {} does not compile; correct it:\n{message}",
                source.name
            )
        })?;

        // A reference is run just as a submission is.
        if role == "reference" {
            self.as_submission(program)
        } else {
            program.with_data_files(self.engine.languages(), |_| true)
        }
    }

    /// Returns a digest of everything that decides a grade, apart from the submission and the
    /// options.
    pub fn fingerprint(&self) -> Digest {
        let mut hasher = Hasher::default();
        hasher.add(self.snapshot.digest()).add_value(&self.engine.level());
        // A low inherited resource limit can make a program fail with no sign of why, so it counts
        // too.
        hasher.add_value(&Inherited::now().warnings());
        for checker in self.checker.iter().chain(&self.interactor) {
            hasher.add(checker.program.key);
        }
        hasher.finish()
    }

    /// Returns the limits for `program`. `time` is the case's own time limit, if it has one.
    pub fn limits_for(
        &self,
        program: &Program,
        overrides: &Overrides,
        time: Option<Time>,
    ) -> Limits {
        let case_limits = time.map(|time| self.snapshot.limits.with_time(time));
        case_limits.as_ref().unwrap_or(&self.snapshot.limits).in_force(&program.language, overrides)
    }
}

fn looks_like_a_case(path: &Path) -> bool {
    const NAMES: [&str; 9] =
        ["in", "inp", "input", "stdin", "out", "output", "ans", "test", "sample"];
    let stem = files::stem(path).to_lowercase();
    let words = stem.split(|c: char| !c.is_alphabetic());
    NAMES.contains(&&*files::extension(path)) || words.into_iter().any(|word| NAMES.contains(&word))
}
