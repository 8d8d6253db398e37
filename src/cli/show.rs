//! `show`: prints a problem's statement and samples. It never prints a secret case.

use tribunal_base::error::{Result, ensure};
use tribunal_report::catalog::{Description, StarterCode};

use super::options::Output;
use super::{Context, Status};

/// Show a problem's statement, limits and samples
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal show two-coins
  tribunal show 9944 --statement ko
  tribunal show top-few --starter python > solution.py")]
pub struct Args {
    /// The problem: its id, an alias, or the path of its folder
    problem: String,
    /// Show a translation of the statement, such as ko for statement.ko.md
    #[arg(long, value_name = "CODE")]
    statement: Option<String>,
    /// Print only the starter code in this language, for a problem that asks for a function
    #[arg(long, value_name = "LANG", conflicts_with = "statement")]
    starter: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let problem = context.problem(&self.problem)?;
        if let Some(id) = &self.starter {
            let starter = StarterCode::from(problem.starter_in(id, &context.languages()?)?);
            self.output.print(&starter, || starter.text.clone())?;
            return Ok(Status::Done);
        }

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
        let advice = problem.function.as_ref().map(|_| {
            format!(
                "\n{}",
                tribunal_report::style::hint("--starter LANG prints the code to start from")
            )
        });
        self.output.print(&description, || description.text() + &advice.unwrap_or_default())?;
        Ok(Status::Done)
    }
}
