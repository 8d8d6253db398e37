//! `doctor`: reports what works on this machine. It fails only if no sandbox level works.

mod report;

use tribunal_base::error::Result;
use tribunal_engine::doctor;
use tribunal_report::terminal::Progress;
use tribunal_sandbox::Level;

use super::options::Output;
use super::{Context, Status};

/// Check which languages, sandbox levels and libraries of your problems work on this machine
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal doctor
  tribunal doctor --sandbox landlock    test the languages at that level")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let settings = context.settings(Level::None, false)?;

        // A problem that does not load is for `verify` to report.
        let own = context.catalog().own().unwrap_or_default().into_iter();
        let problems: Vec<_> = own.filter_map(|(_, problem)| problem.ok()).collect();

        let progress = Progress::new("testing each language");
        let step = |total| progress.step(total);
        let diagnosis =
            doctor::examine(settings, context.requested_level(), &problems, &cancel, &step)?;
        drop(progress);

        self.output.print(&diagnosis, || report::text(&diagnosis))?;
        Ok(if diagnosis.sandbox.is_some() { Status::Done } else { Status::JudgeFailed })
    }
}
