//! `list`: lists every problem that loads, and prints an error for each that does not.

use serde_json::json;
use tribunal_base::error::Result;
use tribunal_report::catalog::{self, Summary};
use tribunal_report::{style, terminal};

use super::options::Output;
use super::{Context, Status, remedies};

/// List your problems and the built-in ones
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal list
  tribunal list --problems-dir course/problems --format json")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problems = context.catalog().all()?;

        let mut summaries = Vec::new();
        let mut status = Status::Done;
        for (id, loaded) in &problems {
            match loaded.as_ref().map_err(Clone::clone).and_then(Summary::new) {
                Ok(summary) => summaries.push(summary),
                Err(error) => {
                    let reason = error.worded(remedies::for_command_line);
                    terminal::note(&style::error(&format!("{id} does not load: {reason}")));
                    status = Status::UsageError;
                }
            }
        }

        self.output.print(json!({ "problems": summaries }), || catalog::list(&summaries))?;
        Ok(status)
    }
}
