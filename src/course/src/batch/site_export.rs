//! The manifest in the zip of sources that Tribunal's own site gives out.
//!
//! It states what the files alone cannot: the terms, each submission's time and language, and what was
//! decided on the site. So nothing about such a download is guessed, and `batch` gives the site's marks.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tribunal_base::error::{Fault, OrFault, Result, ensure};
use tribunal_base::units::MIB;
use tribunal_base::{archive, files};

use crate::assignment::{Assignment, StudentEntry};

const FORMAT: u32 = 1;
const MAX_BYTES: u64 = 64 * MIB;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    assignment: String,
    /// The assignment's keys, as TOML.
    terms: String,
    pub students: Vec<ExportedStudent>,
}

#[derive(Serialize, Deserialize)]
pub struct ExportedStudent {
    pub name: String,
    pub full_name: Option<String>,
    /// Their extension and their hand marks.
    pub decisions: StudentEntry,
    pub submissions: Vec<ExportedSubmission>,
}

#[derive(Serialize, Deserialize)]
pub struct ExportedSubmission {
    pub problem: String,
    /// The folder of the zip that holds its files.
    pub folder: String,
    pub submitted_at: Timestamp,
    /// The language that was chosen for it, if any.
    pub language: Option<String>,
}

impl Manifest {
    /// No account's name starts with an underscore, so no student's folder can have this name.
    pub const FILE: &str = "_tribunal.toml";

    pub fn new(assignment: &str, terms: String) -> Self {
        Self { format: FORMAT, assignment: assignment.into(), terms, students: Vec::new() }
    }

    pub fn text(&self) -> Result<String> {
        Ok(toml::to_string(self)?)
    }

    /// Reads the manifest at the top of a download, which is a zip or a folder. One that lies deeper
    /// could be a student's.
    pub fn read(download: &Path) -> Result<Option<Self>> {
        let text = match archive::is_zip(download) {
            true => archive::read_entry(download, Self::FILE, MAX_BYTES)?,
            false if !download.join(Self::FILE).is_file() => None,
            false => Some(files::read(&download.join(Self::FILE), MAX_BYTES)?),
        };
        let Some(text) = text else { return Ok(None) };

        let damaged = format!("{} is damaged, so download the sources again", Self::FILE);
        let manifest: Self = toml::from_slice(&text).or_fault(Fault::Call, &damaged)?;
        ensure!(manifest.format == FORMAT, Call, "a later release of Tribunal made this download");
        let mut all = manifest.students.iter().flat_map(|student| &student.submissions);
        ensure!(all.all(|sent| archive::inside(sent.folder.as_ref()).is_some()), Call, "{damaged}");
        Ok(Some(manifest))
    }

    pub fn assignment(&self) -> Result<Assignment> {
        Assignment::parse_untrusted(self.assignment.clone(), self.terms.clone())
    }
}
