//! A snapshot that is ready to judge with: its checker and its interactor are built.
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
use crate::problem::{CheckerSnapshot, Overrides, Protocol, Snapshot, own_fault};
use crate::program::{Build, Drivers, Program, Source};

pub struct Judge {
    pub engine: Arc<Engine>,
    pub client: Client,
    pub snapshot: Arc<Snapshot>,
    /// Whether a submission gets even those of its own files that look like cases.
    pub keeps_case_files: bool,
    pub(super) checker: Option<Checker>,
    pub(super) interactor: Option<Checker>,
}

impl Judge {
    pub fn new(engine: &Arc<Engine>, client: Client, snapshot: Arc<Snapshot>) -> Result<Self> {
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
        own: Option<&CheckerSnapshot>,
    ) -> Result<Option<Checker>> {
        let Some(own) = own else { return Ok(None) };
        // In the Kattis protocol no runtime's exit code for a crash is a verdict.
        let source = Source { is_checker: own.protocol == Protocol::Testlib, ..own.source.clone() };
        let program = self.build_own(role, &source, &Drivers::default())?;

        let rules = ReplyRules {
            role,
            protocol: own.protocol,
            max_points: own.max_points,
            limits: self.snapshot.limits.of_checker(own.time),
            gives_percentages: own.mentions(&["_pc", "_partially", "partially correct"])?,
        };
        Ok(Some(Checker { program, args: own.args.clone(), rules }))
    }

    /// Builds a submission, or a solution of the problem's own.
    pub fn build(&self, source: &Source) -> Result<Build> {
        let build = self.engine.builder.build(source, &self.snapshot.drivers, &self.client)?;
        let program = match build.program {
            Ok(program) => Ok(self.as_submission(program)?),
            Err(message) => Err(message),
        };
        Ok(Build { program, ..build })
    }

    /// Many programs read a file such as `input.txt` in place of standard input if it is there. So a
    /// copy of a case that came with one is left out, unless there is no problem to have cases.
    fn as_submission(&self, program: Program) -> Result<Program> {
        let keeps_all = self.keeps_case_files;
        program.with_its_data(self.engine.languages(), |path| keeps_all || !looks_like_a_case(path))
    }

    /// Builds the problem's `role`.
    pub(super) fn build_own(
        &self,
        role: &str,
        source: &Source,
        drivers: &Drivers,
    ) -> Result<Program> {
        let build = self.engine.builder.build(source, drivers, &self.client);
        let build = build.map_err(|error| own_fault(role, error))?;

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
            program.with_its_data(self.engine.languages(), |_| true)
        }
    }

    /// A digest of all that decides a grade, apart from the submission and the options.
    pub fn fingerprint(&self) -> Digest {
        let mut hasher = Hasher::default();
        hasher.add(self.snapshot.digest()).add_value(&self.engine.level());
        // A program may go wrong under a low limit with no sign of why.
        hasher.add_value(&Inherited::now().warnings());
        for checker in self.checker.iter().chain(&self.interactor) {
            hasher.add(checker.program.key);
        }
        hasher.finish()
    }

    /// `time` is a case's own limit.
    pub fn limits_for(&self, program: &Program, given: &Overrides, time: Option<Time>) -> Limits {
        let own = time.map(|time| self.snapshot.limits.with_time(time));
        own.as_ref().unwrap_or(&self.snapshot.limits).in_force(&program.language, given)
    }
}

fn looks_like_a_case(path: &Path) -> bool {
    const NAMES: [&str; 9] =
        ["in", "inp", "input", "stdin", "out", "output", "ans", "test", "sample"];
    let stem = files::stem(path).to_lowercase();
    let words = stem.split(|c: char| !c.is_alphabetic());
    NAMES.contains(&&*files::extension(path)) || words.into_iter().any(|word| NAMES.contains(&word))
}
