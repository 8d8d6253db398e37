use anyhow::Result;

use super::context::Output;
use super::{Context, Status};
use crate::base::interrupt;
use crate::report::terminal::Progress;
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
        interrupt::catch()?;
        let progress = Progress::new("testing each language");
        let checkup = doctor::examine(
            context.languages()?,
            context.wanted_level(),
            context.jobs(),
            &|total| progress.step(total),
        )?;
        drop(progress);
        self.output.print(&checkup, || report::doctor::text(&checkup))?;
        Ok(if checkup.sandbox.is_some() { Status::Done } else { Status::JudgeFailed })
    }
}
