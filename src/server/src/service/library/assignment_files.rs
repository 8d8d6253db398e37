//! Brings the database up to date with the assignments that are edited in files.
//!
//! A file is only a way to set the terms. If it is broken or gone, or the command line no longer
//! names it, the terms that it last gave still hold.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Result, bail, ensure, fault};
use tribunal_base::files;
use tribunal_base::toml_file::TomlFile;
use tribunal_base::units::MIB;
use tribunal_course::assignment::Assignment;
use tribunal_engine::problem::{Catalog, Origin, Problem};
use tribunal_engine::program::Languages;

use super::identity::Found;
use super::stamp;
use crate::store::{AssignmentRecord, DEFAULT_COURSE, NewTerms, ProblemRecord, StarterFile, Store};

/// Larger starter files are taken for data. They are not stored, and not offered on the site.
const MAX_STARTER_BYTES: u64 = 4 * MIB;

pub(super) struct AssignmentFiles {
    /// The id and the path of each assignment that the command line names.
    named: Vec<(String, PathBuf)>,
    /// For each assignment's id, a digest of what was last found to be stored.
    stored: HashMap<String, Digest>,
}

/// An assignment's file as it is now.
pub(super) struct ReadFile {
    /// Its record, whose key is 0 if the assignment is new.
    pub record: AssignmentRecord,
    pub path: PathBuf,
    /// The terms, and what each of their problems' ids leads to.
    pub content: Result<(Assignment, Vec<Result<Problem>>)>,
}

impl AssignmentFiles {
    pub fn new(paths: &[PathBuf]) -> Result<Self> {
        let mut named: Vec<(String, PathBuf)> = Vec::new();
        for path in paths {
            let (absolute, file) = (std::path::absolute(path)?, Assignment::file_at(path));
            let id = Assignment::id_of(&file).unwrap_or_else(|_| files::name(files::parent(&file)));
            ensure!(
                named.iter().all(|(other, _)| *other != id),
                Call,
                "two assignments are called {id}; rename {}",
                path.display()
            );
            named.push((id, absolute));
        }
        Ok(Self { named, stored: HashMap::new() })
    }

    pub fn names(&self, id: &str) -> bool {
        self.named.iter().any(|(named, _)| named == id)
    }

    /// Reads every file, those of the oldest assignments first. With `cancel`, it waits for an edit
    /// to finish.
    pub fn read(
        &self,
        records: &[AssignmentRecord],
        catalog: &Catalog,
        cancel: Option<&Cancel>,
    ) -> Result<Vec<ReadFile>> {
        let mut sources = Vec::new();
        for (id, path) in &self.named {
            let path = Assignment::file_at(path);
            sources.push((self.record_for(id, &path, records)?, id.clone(), path));
        }
        for record in records.iter().filter(|record| !record.is_removed) {
            if sources.iter().all(|(named, ..)| named.key != record.key) {
                sources.extend(
                    record.file.clone().map(|path| (record.clone(), record.id.clone(), path)),
                );
            }
        }
        sources.sort_by_key(|(record, ..)| (record.key == 0, record.key));

        let load = |id: String, path: &Path| {
            cancel
                .map(|cancel| stamp::wait_until_stable(|| stamp::scan(&[path]), cancel))
                .transpose()?;
            let terms = Assignment::parse(id, TomlFile::read(path)?)?;
            let problems = (0..terms.config.problems.len()).map(|at| terms.problem(at, catalog));
            let problems = problems.collect();
            Ok((terms, problems))
        };
        let read = |(record, id, path): (_, _, PathBuf)| ReadFile {
            content: load(id, &path),
            record,
            path,
        };
        Ok(sources.into_iter().map(read).collect())
    }

    /// Finds the record of an assignment that the command line names.
    fn record_for(
        &self,
        id: &str,
        path: &Path,
        records: &[AssignmentRecord],
    ) -> Result<AssignmentRecord> {
        if let Some(record) = records.iter().find(|record| record.id == id) {
            let is_free = record.file.is_some() || record.terms.is_none() || record.is_removed;
            ensure!(
                is_free && record.course == DEFAULT_COURSE,
                Call,
                "the site has an assignment {id} that is edited in the browser; rename {}, or leave it out",
                path.display()
            );
            return Ok(record.clone());
        }

        let text = TomlFile::read(path).ok().map(|file| file.text);
        let is_renamed = |record: &&AssignmentRecord| {
            !self.names(&record.id)
                && record.terms == text
                && record.file.as_ref().is_some_and(|old| !old.exists())
        };
        let new = AssignmentRecord { id: id.into(), course: DEFAULT_COURSE, ..Default::default() };
        Ok(records.iter().find(is_renamed).cloned().unwrap_or(new))
    }

    /// Stores a file's terms if they are good and have changed. Returns notes on what the file should
    /// say instead, and whether anything was stored.
    pub fn store(
        &mut self,
        store: &Store,
        file: &ReadFile,
        problems: &[(ProblemRecord, Option<Found>)],
        languages: &Languages,
    ) -> Result<(Vec<String>, bool)> {
        let (terms, resolved) = file.content.as_ref().map_err(Clone::clone)?;
        let record = &file.record;
        terms.languages(languages)?;

        let (mut keys, mut notes, mut names) = (Vec::new(), Vec::new(), Vec::new());
        let earlier = earlier_keys(record);
        for (entry, resolved) in terms.config.problems.iter().zip(resolved) {
            let earlier =
                problems.iter().find(|(problem, _)| earlier.get(&entry.id) == Some(&problem.key));
            let problem = bind(resolved, earlier.map(|(problem, _)| problem), problems)?;
            let is_renamed = resolved.as_ref().ok().is_none_or(|found| found.id != problem.id);
            if is_renamed && !problem.is_gone && files::name(entry.id.as_ref()) != problem.id {
                notes.push(format!(
                    "{} names the problem {}, which is now called {}; correct the file",
                    file.path.display(),
                    entry.id,
                    problem.id
                ));
            }

            let mut stand_in = Problem::loose(&problem.id);
            let aliases = resolved.iter().flat_map(|found| &found.config.aliases);
            stand_in.config.aliases = aliases.chain([&problem.first_id]).cloned().collect();
            names.push(stand_in);
            keys.push(problem.key);
        }
        terms.check_problems(&Vec::from_iter(&names))?;

        let paths = terms.starter_files()?;
        let scanned = stamp::scan(&Vec::from_iter(paths.iter().map(|starter| &*starter.path)));
        let mut hasher = Hasher::default();
        let digest =
            hasher.add(terms.text()).add_value(&(&keys, scanned.digest, record.revision)).finish();
        if self.stored.get(&terms.id) == Some(&digest) {
            return Ok((notes, false));
        }

        let mut starter = Vec::new();
        for found in paths {
            if found.path.metadata().is_ok_and(|file| file.len() <= MAX_STARTER_BYTES) {
                let content = files::read(&found.path, MAX_STARTER_BYTES)?;
                starter.push(StarterFile {
                    problem: keys[found.problem],
                    name: found.name,
                    content,
                });
            }
        }
        let is_stored = (record.terms.as_deref(), &record.problems) == (Some(terms.text()), &keys)
            && (&record.id, record.file.as_ref(), record.is_removed)
                == (&terms.id, Some(&file.path), false)
            && store.starter_files(record.key)? == starter;
        if is_stored {
            self.stored.insert(terms.id.clone(), digest);
            return Ok((notes, false));
        }

        let new = NewTerms {
            key: Some(record.key).filter(|key| *key != 0),
            id: terms.id.clone(),
            file: Some(file.path.clone()),
            text: terms.text().into(),
            problems: keys,
            starter,
            author: None,
            reason: None,
        };
        store.save_assignment(DEFAULT_COURSE, &new)?;
        Ok((notes, true))
    }
}

/// Returns the problem that each id in the stored terms stands for.
fn earlier_keys(record: &AssignmentRecord) -> HashMap<String, i64> {
    let file = TomlFile { path: PathBuf::new(), text: record.terms.clone().unwrap_or_default() };
    let entries = Assignment::parse(record.id.clone(), file).into_iter();
    let ids = entries.flat_map(|terms| terms.config.problems).map(|entry| entry.id);
    ids.zip(record.problems.iter().copied()).collect()
}

/// Finds the problem that an id in the file stands for. Where the id leads nowhere any more, or only
/// to a built-in namesake, it still stands for the `earlier` one.
fn bind<'p>(
    resolved: &Result<Problem>,
    earlier: Option<&'p ProblemRecord>,
    problems: &'p [(ProblemRecord, Option<Found>)],
) -> Result<&'p ProblemRecord> {
    let resolved = match (resolved, earlier) {
        (Ok(problem), Some(earlier))
            if problem.origin == Origin::BuiltIn && earlier.folder.is_some() =>
        {
            return Ok(earlier);
        }
        (Ok(problem), _) => problem,
        (Err(error), _) => return earlier.ok_or_else(|| error.clone()),
    };

    let namesake = problems.iter().find_map(|(record, found)| {
        Some((record, found.as_ref().filter(|found| found.id == resolved.id)?))
    });
    let (record, found) = namesake.ok_or(fault!(Problem, "{} is being edited", resolved.id))?;
    if let Some(other) = found.path.as_ref().filter(|path| **path != resolved.folder) {
        let [a, b] = [other, &resolved.folder].map(|folder| folder.display());
        bail!(Call, "both {a} and {b} are called {}; rename one", resolved.id);
    }
    if found.state.last_good.is_none() && earlier.is_none_or(|earlier| earlier.key != record.key) {
        bail!(Problem, "{}", found.state.fault.as_deref().unwrap_or_default());
    }
    Ok(record)
}
