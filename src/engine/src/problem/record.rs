//! The record of which cases were generated, which lets us notice a case whose `[[generate]]` entry
//! has been removed.
//!
//! The record never affects a grade, and a problem may lack it. A name stays in it until the case's
//! files are deleted or the setter removes the line.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use tribunal_base::error::{Fault, Result};
use tribunal_base::files;
use tribunal_base::units::MIB;

use super::{Case, Problem, ensure_inside};

/// The record's path within a problem's folder. It holds one case name on each line.
pub const RECORD: &str = "tests/.generated";

pub struct Record {
    /// The stored cases that were generated, but no longer have an entry.
    pub orphans: Vec<String>,
    /// The new content for the file, or `None` if it is up to date.
    pub update: Option<String>,
}

impl Record {
    /// Returns the message that follows an orphan's name.
    pub fn orphan_in_words() -> String {
        format!(
            "was generated, but has no [[generate]] entry now; delete its files, or remove its line from {RECORD} to keep it"
        )
    }
}

impl Problem {
    pub fn record_path(&self) -> PathBuf {
        self.folder.join(RECORD)
    }

    /// Compares the record with `cases`, which must be all of the problem's cases.
    pub fn record(&self, cases: &[Case]) -> Result<Record> {
        let text = self.read_record().map_err(|error| error.blame(Fault::Problem))?;
        let recorded: BTreeSet<_> =
            text.split(['\r', '\n']).map(str::trim).filter(|line| !line.is_empty()).collect();

        let generated: HashSet<_> = self.config.generated().map(|entry| entry.case).collect();
        let is_orphan =
            |name: &&String| recorded.contains(name.trim()) && !generated.contains(*name);
        let orphans: Vec<_> =
            cases.iter().map(|case| &case.name).filter(is_orphan).cloned().collect();

        let wanted: BTreeSet<_> =
            generated.iter().chain(&orphans).map(|name| name.trim()).collect();
        let update = (wanted != recorded)
            .then(|| wanted.into_iter().flat_map(|name| [name, "\n"]).collect());
        Ok(Record { orphans, update })
    }

    fn read_record(&self) -> Result<String> {
        let path = self.record_path();
        if !path.exists() {
            return Ok(String::new());
        }

        ensure_inside(&path, &self.folder)?;
        files::read_text(&path, 16 * MIB)
    }
}
