//! `import`: converts each package at a path. One that fails stops no other.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::options::Output;
use super::{Context, Status, for_each, remedies};
use crate::base::cancel::Cancel;
use crate::base::error::{Context as _, Result, ensure};
use crate::import::{self, Package};
use crate::report::import as report;
use crate::report::style;
use crate::report::terminal::{self, Progress};

/// Make a problem from another judge's package, a folder of pairs or a pasted statement
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal import ./contest/hello           a Kattis, Polygon or testcase.ac folder
  tribunal import 'sum-7$linux.zip' --id sum
  tribunal import ./contest                 every package in it
  tribunal import statement.txt             the samples of a pasted statement")]
pub struct Args {
    /// A folder, a zip, Competitive Companion's JSON, or a text file
    path: PathBuf,
    /// The new problem's id [default: from the path]
    #[arg(long)]
    id: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let engine = context.engine(&[])?;
        let catalog = context.catalog();

        let scratch = tempfile::tempdir()?;
        let progress = Progress::new("reading");
        let packages = self.packages(scratch.path(), &cancel)?;

        let mut imported = Vec::new();
        let mut failed = Vec::new();
        let status = for_each(context, &packages, |package| {
            progress.say(&package.label);
            let result = import::import(package, &catalog, &engine, &cancel);
            progress.step(packages.len());

            if let Err(error) = &result {
                let reason = error.worded(remedies::words);
                failed.push(json!({ "from": package.label, "error": reason }));
            }
            let result = result.with_context(|| format!("{} was not imported", package.label))?;

            if self.output.is_text() {
                terminal::print(&report::imported(&result))?;
            }
            imported.push(result);
            Ok(Status::Done)
        });
        drop(progress);

        let result = json!({ "problems": imported, "failed": failed });
        self.output.print(result, || report::summary(&imported, packages.len()))?;
        Ok(status)
    }

    fn packages(&self, scratch: &Path, cancel: &Cancel) -> Result<Vec<Package>> {
        let (mut packages, others) = import::find(&self.path, scratch, cancel)?;
        if !others.is_empty() {
            terminal::note(&style::warning(&format!(
                "passed over, as no package is in them: {}; import any such by its own path",
                others.join(", ")
            )));
        }

        if let Some(id) = &self.id {
            ensure!(
                packages.len() == 1,
                Call,
                "--id goes with one package, and this holds {}; leave it out",
                packages.len()
            );
            packages[0].id = id.clone();
        }
        Ok(packages)
    }
}
