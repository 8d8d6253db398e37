//! `doctor`: what works on this machine. It fails only if no sandbox does.

use super::options::Output;
use super::{Context, Status};
use crate::base::error::Result;
use crate::report::terminal::Progress;
use crate::sandbox::Level;
use crate::{doctor, report};

/// Show the languages found, and what the sandbox enforces on this machine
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

        let progress = Progress::new("testing each language");
        let step = |total| progress.step(total);
        let diagnosis = doctor::examine(settings, context.wanted_level(), &cancel, &step)?;
        drop(progress);

        self.output.print(&diagnosis, || report::doctor::text(&diagnosis))?;
        Ok(if diagnosis.sandbox.is_some() { Status::Done } else { Status::JudgeFailed })
    }
}
