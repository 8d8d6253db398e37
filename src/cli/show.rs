//! `show`: prints a problem's statement and samples. It never prints a secret case.

use tribunal_base::error::{Result, ensure};
use tribunal_report::catalog::Description;

use super::options::Output;
use super::{Context, Status};

/// Show a problem's statement, limits and samples
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal show two-coins
  tribunal show 9944 --statement ko")]
pub struct Args {
    /// The problem: its id, an alias, or the path of its folder
    problem: String,
    /// Show a translation of the statement, such as ko for statement.ko.md
    #[arg(long, value_name = "CODE")]
    statement: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problem = context.problem(&self.problem)?;
        let statement = problem.statement(self.statement.as_deref())?;
        if let Some(code) = &self.statement {
            ensure!(
                statement.is_some(),
                Call,
                "{} has no statement.{code}.md; leave --statement out for the default",
                problem.id
            );
        }

        let description = Description::new(&problem, statement)?;
        self.output.print(&description, || description.text())?;
        Ok(Status::Done)
    }
}
