//! Builds each snapshot: finds the problems on disk, records what has changed in the database, and
//! joins the records.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Context, Fault, OrFault, Result};
use tribunal_base::files;
use tribunal_base::toml_file::TomlFile;
use tribunal_course::assignment::Assignment;
use tribunal_engine::Engine;
use tribunal_engine::problem::Origin;

use super::assignment_files::{AssignmentFiles, ReadFile};
use super::folders::{Folder, Folders};
use super::identity::{self, Found, inode_of};
use super::served::{Starter, Use};
use super::{LibrarySnapshot, ServedAssignment, ServedProblem};
use crate::service::Settings;
use crate::store::{AssignmentRecord, Course, Place, ProblemRecord, Store};

pub(crate) struct Loader {
    settings: Arc<Settings>,
    store: Arc<Store>,
    engine: Arc<Engine>,
    cancel: Cancel,
    pub(super) folders: Folders,
    files: AssignmentFiles,
    /// Why the last snapshot could not be built, if it could not.
    failure: Option<String>,
}

impl Loader {
    pub fn new(
        settings: Arc<Settings>,
        store: Arc<Store>,
        engine: Arc<Engine>,
        cancel: &Cancel,
    ) -> Result<Self> {
        Ok(Self {
            folders: Folders::new(engine.clone(), &settings.data, cancel),
            files: AssignmentFiles::new(&settings.assignments)?,
            settings,
            store,
            engine,
            cancel: cancel.clone(),
            failure: None,
        })
    }

    pub(super) fn initial_snapshot(&mut self) -> Result<LibrarySnapshot> {
        self.settings.catalog.folders()?;
        for (_, problem) in self.settings.catalog.built_in() {
            self.folders.add_built_in(problem?)?;
        }

        let library = self.build(&LibrarySnapshot::default())?;
        self.folders.is_starting = false;
        library.faults.iter().for_each(|fault| (self.settings.warn)(fault));
        Ok(library)
    }

    /// Builds the next snapshot, and warns of what is newly wrong. Returns `None` if the database
    /// fails.
    pub(super) fn next_snapshot(&mut self, last: &LibrarySnapshot) -> Option<LibrarySnapshot> {
        let built = self.build(last);
        let failure = built.as_ref().err().map(|error| error.worded(self.engine.wording()));

        let faults = built.iter().flat_map(|library| &library.faults).chain(&failure);
        let new = faults
            .filter(|fault| !last.faults.contains(fault) && self.failure.as_ref() != Some(fault));
        new.filter(|_| !self.cancel.is_cancelled()).for_each(|fault| (self.settings.warn)(fault));
        self.failure = failure;
        built.ok()
    }

    fn build(&mut self, last: &LibrarySnapshot) -> Result<LibrarySnapshot> {
        let is_starting = self.folders.is_starting;
        let (mut assignments, records) = (self.store.assignments()?, self.store.problems()?);
        let waits = Some(&self.cancel).filter(|_| !is_starting);
        let read = self.files.read(&assignments, &self.settings.catalog, waits)?;
        read.iter().for_each(|file| self.engine.hide(files::parent(&file.path)));

        let mut library = LibrarySnapshot::default();
        let found = self.find_problems(&read, &assignments, &records, &mut library.faults);
        let publishes = is_starting && !self.store.has_started()?;
        let problems = identity::identify(&records, found, publishes);
        let changes =
            problems.iter().enumerate().map(|(at, (record, _))| (records.get(at), record));
        let changes: Vec<_> = changes.filter(|(old, new)| *old != Some(new)).collect();
        if !changes.is_empty() {
            self.store.save_problems(&changes)?;
        }

        let mut faults: HashMap<String, Vec<String>> = HashMap::new();
        for file in &read {
            let id = file.content.as_ref().map_or(&file.record.id, |(terms, _)| &terms.id).clone();
            match self.files.store(&self.store, file, &problems, self.engine.languages()) {
                Ok((notes, has_changed)) => {
                    faults.insert(id, notes);
                    if has_changed {
                        assignments = self.store.assignments()?;
                    }
                }
                // With no earlier terms to go by, its problems might be served as if open to all.
                Err(error) if file.record.terms.is_none() || file.record.is_removed => {
                    return Err(error);
                }
                Err(error) => {
                    let (id, why) = (&file.record.id, error.worded(self.engine.wording()));
                    let fault =
                        format!("{id} does not load, so its last good version is served: {why}");
                    faults.insert(id.clone(), vec![fault]);
                }
            }
        }

        library.courses = self.store.courses()?.into_iter().map(Arc::new).collect();
        self.join(&mut library, last, assignments, problems, faults)?;
        Ok(library)
    }

    /// Lists the problems on disk. Where ids clash, an assignment's problem wins over one in the
    /// problems folder, and that wins over a built-in one.
    fn find_problems(
        &mut self,
        read: &[ReadFile],
        assignments: &[AssignmentRecord],
        records: &[ProblemRecord],
        faults: &mut Vec<String>,
    ) -> Vec<Found> {
        let catalog = &self.settings.catalog;
        self.engine.hide(&catalog.folder);
        let listed = catalog.folders().unwrap_or_else(|error| {
            faults.push(error.worded(self.engine.wording()));
            Vec::new()
        });
        let listed: Vec<_> =
            listed.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect();

        let in_use = assignments.iter().filter(|assignment| !assignment.is_removed);
        let in_use: HashSet<_> = in_use.flat_map(|assignment| &assignment.problems).collect();
        let assigned = || records.iter().filter(|record| in_use.contains(&record.key));
        let resolved =
            || read.iter().flat_map(|file| &file.content).flat_map(|(_, all)| all).flatten();

        let is_listed: HashSet<_> = listed.iter().collect();
        let place = |path| if is_listed.contains(path) { Place::Listed } else { Place::Elsewhere };
        let mut candidates: Vec<_> = resolved()
            .filter(|problem| problem.origin != Origin::BuiltIn)
            .map(|problem| (problem.folder.clone(), place(&problem.folder)))
            .collect();
        let elsewhere = assigned().filter(|record| record.place == Place::Elsewhere);
        candidates.extend(elsewhere.filter_map(folder_now).map(|path| (path, Place::Elsewhere)));
        candidates.extend(listed.iter().map(|path| (path.clone(), Place::Listed)));

        // A folder stays while its `problem.toml` is gone for a moment, or an assignment needs it.
        let home = catalog.folder.canonicalize().ok();
        for record in records.iter().filter(|record| record.place == Place::Listed) {
            let is_known =
                |path: &PathBuf| !self.folders.is_starting && path.parent() == home.as_deref();
            let folder =
                record.folder.clone().filter(|path| !is_listed.contains(path) && path.is_dir());
            let folder = folder
                .filter(|path| in_use.contains(&record.key) || (!record.is_gone && is_known(path)));
            candidates.extend(folder.map(|path| (path, Place::Listed)));
        }

        let mut ids = HashSet::new();
        candidates.retain(|(path, _)| ids.insert(files::name(path)));
        self.folders.forget_all_but(&candidates.iter().map(|(path, _)| path.as_path()).collect());

        let mut found = Vec::new();
        for (path, place) in candidates {
            let state = self.folders.visit(&path, place == Place::Listed);
            // A folder that is still being written could not be recognised by its content.
            let is_known = || records.iter().any(|record| record.folder.as_ref() == Some(&path));
            if state.last_good.is_some() || state.fault.is_some() || is_known() {
                let (id, inode) = (files::name(&path), inode_of(&path));
                found.push(Found { id, place, path: Some(path), inode, state, rank: found.len() });
            }
        }

        // A built-in problem never takes the place of an assignment's own that has gone.
        let is_moved = |record: &ProblemRecord| {
            record.inode.is_some() && found.iter().any(|found| found.inode == record.inode)
        };
        let own = assigned().filter(|record| record.folder.is_some() && !is_moved(record));
        ids.extend(own.map(|record| record.id.clone()));
        for version in self.folders.built_in.iter().filter(|version| !ids.contains(version.id())) {
            let is_assigned = assigned().any(|record| record.id == version.id())
                || resolved().any(|problem| problem.id == version.id());
            if self.settings.has_built_in || is_assigned {
                let state = Folder { last_good: Some(version.clone()), ..Folder::default() };
                let (id, place) = (version.id().into(), Place::BuiltIn);
                found.push(Found { id, place, path: None, inode: None, state, rank: found.len() });
            }
        }
        found
    }

    /// Fills the snapshot with the problems and the assignments. `faults` are by assignment's id.
    fn join(
        &self,
        library: &mut LibrarySnapshot,
        last: &LibrarySnapshot,
        assignments: Vec<AssignmentRecord>,
        mut problems: Vec<(ProblemRecord, Option<Found>)>,
        mut faults: HashMap<String, Vec<String>>,
    ) -> Result<()> {
        let course =
            |key| library.course(key).cloned().or_fault(Fault::Machine, "a course is missing");
        let (mut loaded, mut dormant) = (Vec::new(), Vec::new());
        let mut uses: HashMap<i64, Vec<Use>> = HashMap::new();
        for record in assignments {
            if record.is_removed || record.terms.is_none() {
                dormant.push(record);
                continue;
            }
            let (course, (definition, starter)) =
                (course(record.course)?, self.parse(&record, last)?);
            for &problem in &record.problems {
                let opens = definition.config.opens.map(|opens| opens.instant);
                uses.entry(problem).or_default().push(Use { course: course.clone(), opens });
            }
            loaded.push((record, course, definition, starter));
        }

        let mut owners: HashMap<i64, Vec<Arc<Course>>> = HashMap::new();
        for (problem, owner) in self.store.owners()? {
            owners.entry(problem).or_default().push(course(owner)?);
        }

        problems.sort_by_key(|(_, found)| found.as_ref().map_or(usize::MAX, |found| found.rank));
        let serve = |(record, found): (ProblemRecord, _)| {
            let (owners, uses) = (owners.remove(&record.key), uses.remove(&record.key));
            Arc::new(self.serve(
                record,
                found,
                owners.unwrap_or_default(),
                uses.unwrap_or_default(),
                last,
            ))
        };
        library.problems = problems.into_iter().map(serve).collect();
        library.problem_indices =
            library.problems.iter().map(|problem| problem.key).zip(0..).collect();
        library.faults.extend(library.problems.iter().filter_map(|problem| problem.fault.clone()));
        library.dormant = dormant;

        for (record, course, definition, starter) in loaded {
            let problems = record.problems.iter().filter_map(|key| library.problem(*key).cloned());
            let languages = definition.languages(self.engine.languages());
            let mut faults = faults.remove(&record.id).unwrap_or_default();
            if faults.is_empty() {
                faults.extend(
                    languages
                        .as_ref()
                        .err()
                        .map(|error| format!("{} takes no work: {error}", record.id)),
                );
            }
            let assignment = ServedAssignment {
                key: record.key,
                revision: record.revision,
                course,
                problems: problems.collect(),
                definition,
                languages,
                starter,
                is_named_at_start: self.files.names(&record.id),
                file: record.file,
                faults,
            };
            library.faults.extend(assignment.faults.clone());
            library.assignments.push(assignment);
        }
        library.faults.sort();
        Ok(())
    }

    /// Parses an assignment's stored terms, unless the last snapshot has done so.
    fn parse(
        &self,
        record: &AssignmentRecord,
        last: &LibrarySnapshot,
    ) -> Result<(Arc<Assignment>, Arc<Starter>)> {
        if let Some(same) =
            last.assignment(record.key).filter(|old| old.revision == record.revision)
        {
            return Ok((same.definition.clone(), same.starter.clone()));
        }

        let file =
            TomlFile { path: PathBuf::new(), text: record.terms.clone().unwrap_or_default() };
        let definition = Assignment::parse(record.id.clone(), file)
            .with_context(|| format!("cannot read the stored terms of {}", record.id))?;
        let mut starter = Starter::default();
        for file in self.store.starter_files(record.key)? {
            starter.handouts.add(0, &file.content);
            starter.names.push((file.problem, file.name));
        }
        Ok((Arc::new(definition), Arc::new(starter)))
    }

    fn serve(
        &self,
        record: ProblemRecord,
        found: Option<Found>,
        owners: Vec<Arc<Course>>,
        uses: Vec<Use>,
        last: &LibrarySnapshot,
    ) -> ServedProblem {
        let earlier = last.problem(record.key).and_then(|earlier| earlier.version.clone());
        let (folder, state) = match found {
            // After a rename, the new folder may not load at once.
            Some(Found { path, state, .. }) => {
                (path, Folder { last_good: state.last_good.or(earlier), ..state })
            }
            None if uses.is_empty() => (None, Folder::default()),
            None => {
                let place = record.folder.as_deref().unwrap_or(Path::new(&record.id)).display();
                let fault = format!(
                    "{place} is gone; put it back, or say in the assignment's gradebook which problem it is now"
                );
                let is_needed = uses.iter().any(|used| !used.course.is_archived);
                (
                    None,
                    Folder { stamp: None, last_good: earlier, fault: is_needed.then_some(fault) },
                )
            }
        };

        let is_built_in = record.place == Place::BuiltIn;
        ServedProblem {
            key: record.key,
            title: record.title.unwrap_or_else(|| record.id.clone()),
            id: record.id,
            first_id: record.first_id,
            max_score: record.max_score.unwrap_or_default(),
            is_published: record.is_published && (self.settings.has_built_in || !is_built_in),
            is_built_in,
            folder,
            version: state.last_good,
            digest: record.digest,
            fault: state.fault,
            stamp: state.stamp,
            owners,
            uses,
        }
    }
}

/// Returns a problem's folder, or else the one beside it that it has been renamed to.
fn folder_now(record: &ProblemRecord) -> Option<PathBuf> {
    let folder = record.folder.clone()?;
    if folder.is_dir() {
        return Some(folder);
    }
    let is_same = |other: &PathBuf| record.inode.is_some() && inode_of(other) == record.inode;
    files::children(files::parent(&folder)).into_iter().find(is_same)
}
