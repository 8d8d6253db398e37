//! `import`: converts each package at a path. If one fails, the others are still imported.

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

use super::options::{Output, parse_encoding};
use super::{Context, Status, for_each, input, remedies};

const MAX_PASTE_BYTES: u64 = 16 * MIB;

/// Import another judge's package, a folder of test files or a pasted statement
#[derive(clap::Args)]
#[command(after_help = "Examples:
  tribunal import ./contest/hello           from Kattis, Polygon, DMOJ, Hydro, CMS and others
  tribunal import 'sum-7$linux.zip' --id sum
  tribunal import ./contest                 every package in it
  tribunal import statement.txt             the samples of a pasted statement
  tribunal import - --id sum                the same, pasted into the terminal
  tribunal import --listen                  whatever Competitive Companion sends")]
pub struct Args {
    /// A package's folder or zip, a folder of input and output files, Competitive Companion's JSON,
    /// or a statement as text; `-` reads standard input
    #[arg(required_unless_present = "listen")]
    path: Option<PathBuf>,
    /// Receive problems and contests from the Competitive Companion browser extension, until Ctrl-C
    #[arg(long, conflicts_with_all = ["path", "id"])]
    listen: bool,
    /// The port to listen on [default: the first free port that the extension sends to]
    #[arg(long, requires = "listen", conflicts_with = "path")]
    port: Option<u16>,
    /// The new problem's id [default: from the path, or the title]
    #[arg(long)]
    id: Option<String>,
    /// Import the problem even if a part that affects verdicts cannot be converted
    #[arg(long)]
    accept_loss: bool,
    /// The encoding of file names and text, where they are not UTF-8, such as cp1252 or cp949
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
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
                &input::display_name(path),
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
                "--id goes with one package, but {} were found; leave --id out",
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
                "skipped, because no package was found in them: {}; to import one, give its own path",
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
            "open a problem or a contest in your browser and press Competitive Companion's plus button; Ctrl-C stops listening",
        ));

        loop {
            let request = companion.next(&cancel)?;
            for_each(context, [request], |request| {
                let body = request.map_err(|status| {
                    fault!(
                        Call,
                        "refused a request that did not come from the extension, with {status}"
                    )
                })?;
                serde_json::from_slice::<serde_json::Value>(&body)
                    .or_fault(Fault::Call, "ignored a request that was not JSON")?;
                let (scratch, catalog) = (tempfile::tempdir()?, context.catalog());
                let package = import::received(
                    &body,
                    "the request",
                    self.settings(),
                    scratch.path(),
                    &catalog,
                )?;

                let folder = catalog.folder.join(&package.id);
                if folder.exists() {
                    terminal::warn(&format!(
                        "{} is there already, and was left as it is",
                        folder.display()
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
                let reason = error.worded(remedies::for_command_line);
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

/// Reads all of standard input or of a pipe, which can be read only once. Returns `None` for a file
/// or a folder.
fn read_stream(path: &Path) -> Result<Option<Vec<u8>>> {
    let is_stream = path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    if !input::is_stdin(path) && !is_stream {
        return Ok(None);
    }

    let mut text = Vec::new();
    let stream = input::open(path, "the statement")?;
    stream.take(MAX_PASTE_BYTES + 1).read_to_end(&mut text).map_err(files::cannot_read(path))?;
    let origin = input::display_name(path);
    ensure!(
        !text.trim_ascii().is_empty(),
        Call,
        "{origin} is empty; paste a statement with its samples"
    );
    ensure!(
        text.len() as u64 <= MAX_PASTE_BYTES,
        Call,
        "{origin} is over {}; name a file or a folder",
        Size(MAX_PASTE_BYTES)
    );
    Ok(Some(text))
}
