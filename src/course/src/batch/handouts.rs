//! The files that the teacher gave out: starter files, and the problems' drivers.
//!
//! A handout that comes back unchanged is not a student's work, even under another name.

use std::collections::HashMap;

use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::Result;
use tribunal_engine::program::Drivers;
use tribunal_engine::program::notebook::Notebook;
use tribunal_engine::program::project::Part;

use super::work::read_start;
use crate::assignment::Assignment;

/// Maps each handout's content to the indices of the problems that it was given out for.
#[derive(Default)]
pub struct Handouts(HashMap<Digest, Vec<usize>>);

/// Returns a digest that stays the same however an editor saves the file again, or `None` for a
/// blank file. Indentation counts, since in Python it may be the exercise.
fn key(bytes: &[u8]) -> Option<Digest> {
    // Running a notebook changes its outputs, so only its cells count.
    let notebook = bytes.starts_with(b"{").then(|| Notebook::parse("".as_ref(), bytes).ok());
    let cells = notebook.flatten().map(|notebook| notebook.listing());
    let text = cells.map_or_else(|| encoding_rs::UTF_8.decode(bytes).0, Into::into);
    let mut hasher = Hasher::default();
    for line in text.split(['\r', '\n']).map(str::trim_end).filter(|line| !line.is_empty()) {
        hasher.add(line);
    }
    (!text.trim().is_empty()).then(|| hasher.finish())
}

impl Handouts {
    pub fn read(assignment: Option<&Assignment>, drivers: &[(usize, &Drivers)]) -> Result<Self> {
        let mut handouts = Self::default();
        for file in assignment.map(Assignment::starter_files).transpose()?.unwrap_or_default() {
            handouts.add(file.problem, &read_start(&file.path, &file.path, Part::READ));
        }

        for (problem, drivers) in drivers {
            for file in drivers.0.values().flat_map(|driver| &driver.files) {
                handouts.add(*problem, &file.content.bytes()?);
            }
        }
        Ok(handouts)
    }

    pub fn add(&mut self, problem: usize, bytes: &[u8]) {
        if let Some(key) = key(bytes) {
            self.0.entry(key).or_default().push(problem);
        }
    }

    /// The problems that a file with this content was given out for.
    pub fn problems_of(&self, bytes: &[u8]) -> &[usize] {
        let found = || self.0.get(&key(bytes)?);
        if self.0.is_empty() { &[] } else { found().map_or(&[], Vec::as_slice) }
    }
}
