//! `import`: converts each package at a path. One that fails stops no other.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use serde_json::json;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context as _, Detail, Fault, OrFault, Result, ensure, fault};
use tribunal_base::files;
use tribunal_base::units::{MIB, Size};
use tribunal_engine::Engine;
use tribunal_formats::import::{self, Companion, Finder, Package, Settings};
use tribunal_formats::report;
use tribunal_report::style;
use tribunal_report::terminal::{self, Progress};

use super::options::{Output, encoding};
use super::{Context, Status, for_each, input, remedies};

const LARGEST_PASTE: u64 = 16 * MIB;

/// Make a problem from another judge's package, a folder of pairs or a pasted statement
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal import ./contest/hello           from Kattis, Polygon, DMOJ, Hydro, CMS and others
  tribunal import 'sum-7$linux.zip' --id sum
  tribunal import ./contest                 every package in it
  tribunal import statement.txt             the samples of a pasted statement
  tribunal import - --id sum                the same, pasted into the terminal
  tribunal import --listen                  whatever Competitive Companion sends")]
pub struct Args {
    /// A folder, a zip, Competitive Companion's JSON, or a text file; `-` reads standard input
    #[arg(required_unless_present = "listen")]
    path: Option<PathBuf>,
    /// Take problems and contests from the Competitive Companion browser extension, until Ctrl-C
    #[arg(long, conflicts_with_all = ["path", "id"])]
    listen: bool,
    /// The port to listen on [default: the first free one that the extension sends to]
    #[arg(long, requires = "listen", conflicts_with = "path")]
    port: Option<u16>,
    /// The new problem's id [default: from the path, or the title]
    #[arg(long)]
    id: Option<String>,
    /// Import it even if something that bears on a verdict cannot be taken
    #[arg(long)]
    accept_loss: bool,
    /// How names and text are encoded where they are not UTF-8, such as cp1252 or cp949
    #[arg(long, value_name = "LABEL", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<Status> {
        let Some(path) = &self.path else { return self.listen(context) };
        let text = read_stream(path)?;

        let cancel = context.catch_signals()?;
        let engine = context.engine(&[])?;
        let scratch = tempfile::tempdir()?;
        let mut packages = match text {
            Some(text) => vec![import::received(
                &text,
                &input::origin(path),
                self.settings(),
                scratch.path(),
                &context.catalog(),
            )?],
            None => self.packages(path, scratch.path(), &cancel)?,
        };

        if let Some(id) = &self.id {
            ensure!(
                packages.len() == 1,
                Call,
                "--id goes with one package, and this holds {}; leave it out",
                packages.len()
            );
            packages[0].id = id.clone();
        }
        self.import(context, &engine, &packages, &cancel)
    }

    fn settings(&self) -> Settings {
        Settings { accepts_loss: self.accept_loss, encoding: self.encoding }
    }

    fn packages(&self, path: &Path, scratch: &Path, cancel: &Cancel) -> Result<Vec<Package>> {
        let _progress = Progress::new("reading");
        let mut finder = Finder::new(scratch, self.settings(), cancel);
        let packages = finder.find(path, self.id.is_some())?;

        if !finder.passed_over.is_empty() {
            terminal::warn(&format!(
                "passed over, as no package is in them: {}; import any such by its own path",
                finder.passed_over.join(", ")
            ));
        }
        Ok(packages)
    }

    fn listen(&self, context: &Context) -> Result<Status> {
        let cancel = context.catch_signals()?;
        let engine = context.engine(&[])?;
        let companion = Companion::listen(self.port)?;

        let address = format!("listening on http://127.0.0.1:{}\n", companion.port);
        if self.output.is_text() {
            terminal::print(&address)?
        } else {
            terminal::note(&address)
        }
        terminal::note(&style::hint(
            "press Competitive Companion's plus on a problem or a contest; Ctrl-C ends this",
        ));

        loop {
            let request = companion.next(&cancel)?;
            for_each(context, [request], |request| {
                let body = request.map_err(|status| {
                    fault!(Call, "a request that was not the extension's got {status}")
                })?;
                serde_json::from_slice::<serde_json::Value>(&body)
                    .or_fault(Fault::Call, "a request was not JSON, and was passed over")?;
                let (scratch, catalog) = (tempfile::tempdir()?, context.catalog());
                let package = import::received(
                    &body,
                    "the request",
                    self.settings(),
                    scratch.path(),
                    &catalog,
                )?;

                let place = catalog.folder.join(&package.id);
                if place.exists() {
                    terminal::warn(&format!(
                        "{} is there already, and was left as it is",
                        place.display()
                    ));
                    return Ok(Status::Done);
                }
                self.import(context, &engine, &[package], &Cancel::default())
            });
        }
    }

    fn import(
        &self,
        context: &Context,
        engine: &Arc<Engine>,
        packages: &[Package],
        cancel: &Cancel,
    ) -> Result<Status> {
        let catalog = context.catalog();
        let progress = Progress::new("reading");

        let mut imported = Vec::new();
        let mut failed = Vec::new();
        let status = for_each(context, packages, |package| {
            progress.say(&package.label);
            let result = import::import(package, self.settings(), &catalog, engine, cancel);
            progress.step(packages.len());

            if let Err(error) = &result {
                let reason = error.worded(remedies::words);
                let lost = if let Some(Detail::ImportLosses(lost)) = error.detail() {
                    &lost[..]
                } else {
                    &[]
                };
                failed.push(json!({ "from": package.label, "error": reason, "lost": lost }));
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
}

/// The content of standard input or of a pipe, which can be read only once.
fn read_stream(path: &Path) -> Result<Option<Vec<u8>>> {
    let is_stream = path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    if !input::is_stdin(path) && !is_stream {
        return Ok(None);
    }

    let mut text = Vec::new();
    let stream = input::open(path, "the statement")?;
    stream.take(LARGEST_PASTE + 1).read_to_end(&mut text).map_err(files::cannot_read(path))?;
    let origin = input::origin(path);
    ensure!(
        !text.trim_ascii().is_empty(),
        Call,
        "{origin} is empty; paste a statement with its samples"
    );
    ensure!(
        text.len() as u64 <= LARGEST_PASTE,
        Call,
        "{origin} is over {}; name a file or a folder",
        Size(LARGEST_PASTE)
    );
    Ok(Some(text))
}
