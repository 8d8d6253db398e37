//! Reads a case's text from a file, a pipe or the keyboard, up to the size limit for a case.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::Path;

use tribunal_authoring::author;
use tribunal_base::clean::{self, LineEnds, LoneCr};
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::problem::Problem;
use tribunal_report::terminal;
use tribunal_sandbox::Blob;

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Names the source of an input, for messages.
pub fn display_name(path: &Path) -> String {
    if is_stdin(path) { "standard input".into() } else { path.to_string_lossy().into_owned() }
}

/// Opens a file, or standard input for `-`. At a terminal it first prompts the user to type `what`.
pub fn open(path: &Path, what: &str) -> Result<File> {
    if !is_stdin(path) {
        return File::open(path).map_err(files::cannot_read(path));
    }

    if io::stdin().is_terminal() {
        terminal::note(&format!("Type or paste {what}, then press Ctrl-D on a line of its own.\n"));
    }
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Reads and cleans a whole input. The path may be a pipe, as in `add p <(python gen.py)`.
pub fn read(problem: &Problem, path: &Path, what: &str) -> Result<Blob> {
    let origin = display_name(path);
    let file = open(path, what)?;
    let metadata = file.metadata().map_err(files::cannot_read(origin.as_ref()))?;
    author::ensure_case_fits(&origin, metadata.len())?;
    author::read_case_text(problem, &origin, file)
}

/// Streams standard input as it arrives, cleaned in the same way as a case's file.
pub struct LiveInput {
    is_exact: bool,
    source: Option<Box<dyn Read + Send>>,
}

impl LiveInput {
    pub fn new(problem: &Problem) -> Self {
        Self { is_exact: problem.is_exact(), source: None }
    }
}

impl Read for LiveInput {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if let Some(source) = &mut self.source {
            return source.read(into);
        }

        // We decide on the first byte alone. Waiting for all three bytes of a byte-order mark would
        // hold back a first line as short as one digit.
        let mut stdin = BufReader::new(io::stdin());
        self.source = Some(match stdin.fill_buf()?.first() {
            None => return Ok(0),
            Some(_) if self.is_exact => Box::new(stdin),
            Some(byte) if byte.is_ascii() => Box::new(LineEnds::new(stdin, LoneCr::EndsLine)),
            Some(_) => Box::new(clean::case_file(stdin)),
        });
        self.read(into)
    }
}
