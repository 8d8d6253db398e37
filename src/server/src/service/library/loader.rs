//! Loads the problems and assignments, and reloads those that have changed.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Digest;
use tribunal_base::error::{Error, Fault, Result, bail, ensure};
use tribunal_base::files;
use tribunal_base::units::MIB;
use tribunal_course::assignment::Assignment;
use tribunal_course::batch::Handouts;
use tribunal_engine::problem::{Origin, Problem};
use tribunal_engine::{Engine, Judge};

use super::{LibrarySnapshot, ProblemVersion, ServedAssignment, stamp};
use crate::service::Settings;

/// How many bytes of all the problems' files are kept in memory.
const MAX_BYTES_IN_MEMORY: u64 = 16 * MIB;
/// The folder inside the data folder that holds copies of the files that do not stay in memory.
const COPIES_FOLDER: &str = "copies";

pub(crate) struct Loader {
    settings: Settings,
    engine: Arc<Engine>,
    cancel: Cancel,
    is_first: bool,

    built_in: Vec<Arc<ProblemVersion>>,
    /// The problems' folders, by their canonical paths.
    folders: HashMap<PathBuf, Folder>,
    /// Whether a problem has been loaded since unused copies were last deleted.
    needs_cleanup: bool,
}

#[derive(Default)]
struct Folder {
    /// The folder's stamp when it was last loaded.
    stamp: Option<Digest>,
    last_good: Option<Arc<ProblemVersion>>,
    fault: Option<String>,
    /// Whether the snapshot that is being built has visited this folder.
    is_used: bool,
}

/// Fails if one of the assignment's problems has lost its folder and its id now finds a built-in
/// problem, which is a different one.
fn reject_fallback_to_built_in(
    new: ServedAssignment,
    old: &ServedAssignment,
) -> Result<ServedAssignment> {
    let is_built_in = |version: &ProblemVersion| version.problem.origin == Origin::BuiltIn;
    for own in old.problems.iter().filter(|version| !is_built_in(version)) {
        let is_replaced =
            new.problems.iter().any(|version| version.id() == own.id() && is_built_in(version));
        ensure!(
            !is_replaced,
            Problem,
            "{} is gone; put it back, or restart to use the built-in problem",
            own.problem.folder.display()
        );
    }
    Ok(new)
}

impl Loader {
    pub fn new(settings: Settings, engine: Arc<Engine>, cancel: &Cancel) -> Self {
        Self {
            settings,
            engine,
            cancel: cancel.clone(),
            is_first: true,
            built_in: Vec::new(),
            folders: HashMap::new(),
            needs_cleanup: true,
        }
    }

    /// Loads everything at startup. A broken assignment is fatal here, because its problems would
    /// otherwise be served as if they were open to all.
    pub(super) fn initial_snapshot(&mut self) -> Result<LibrarySnapshot> {
        self.settings.catalog.folders()?;
        for (_, problem) in self.settings.catalog.built_in() {
            let version = self.read(problem?)?;
            self.built_in.push(Arc::new(version));
        }

        let mut library = LibrarySnapshot::default();
        for path in self.settings.assignments.clone() {
            let assignment = self.load_assignment(&path, &library.assignments)?;
            library.assignments.push(assignment);
        }
        self.add_problems(&mut library, None);

        self.is_first = false;
        library.faults.iter().for_each(|fault| (self.settings.warn)(fault));
        Ok(library)
    }

    /// Builds the next snapshot. Whatever fails to load keeps its version from `last`.
    pub(super) fn next_snapshot(&mut self, last: &LibrarySnapshot) -> LibrarySnapshot {
        self.folders.values_mut().for_each(|folder| folder.is_used = false);

        let mut library = LibrarySnapshot::default();
        for (path, old) in self.settings.assignments.clone().iter().zip(&last.assignments) {
            let assignment = self
                .load_assignment(path, &library.assignments)
                .and_then(|new| reject_fallback_to_built_in(new, old))
                .unwrap_or_else(|error| {
                    library.faults.push(self.describe_fault(old.id(), &error, true));
                    let problems = old.problems.iter();
                    let problems = problems.map(|version| {
                        self.version_of(&version.problem).unwrap_or(version.clone())
                    });
                    ServedAssignment { problems: problems.collect(), ..old.clone() }
                });
            library.assignments.push(assignment);
        }

        // While an assignment is broken, add no new problem: the edit may have been meant to hide
        // it.
        let only = Some(last).filter(|_| !library.faults.is_empty());
        self.add_problems(&mut library, only);

        let new = library
            .faults
            .iter()
            .filter(|fault| !last.faults.contains(fault) && !self.cancel.is_cancelled());
        new.for_each(|fault| (self.settings.warn)(fault));
        library
    }

    fn describe_fault(&self, id: &str, error: &Error, has_last_good: bool) -> String {
        let effect =
            if has_last_good { "its last good version is served" } else { "it is not served" };
        format!("{id} does not load, so {effect}: {}", error.worded(self.engine.wording()))
    }

    fn load_assignment(
        &mut self,
        path: &Path,
        others: &[ServedAssignment],
    ) -> Result<ServedAssignment> {
        let file = Assignment::file_at(path);
        if !self.is_first {
            stamp::wait_until_stable(|| stamp::scan(&[&file]), &self.cancel)?;
        }
        let assignment = Assignment::load(&file)?;
        self.engine.hide(files::parent(&file));
        ensure!(
            others.iter().all(|other| other.id() != assignment.id),
            Call,
            "two assignments are called {}; rename {}",
            assignment.id,
            path.display()
        );

        let mut problems = Vec::new();
        for problem in assignment.problems(&self.settings.catalog)? {
            let mut served =
                others.iter().flat_map(|other| &other.problems).map(|version| &version.problem);
            let namesake =
                served.find(|other| other.id == problem.id && other.folder != problem.folder);
            if let Some(namesake) = namesake {
                let [a, b] = [&namesake.folder, &problem.folder].map(|folder| folder.display());
                bail!(Call, "both {a} and {b} are called {}; rename one", problem.id);
            }

            let Some(version) = self.version_of(&problem) else {
                let fault =
                    self.folders.get(&problem.folder).and_then(|folder| folder.fault.as_deref());
                bail!(Problem, "{}", fault.unwrap_or("one of its problems is being edited"));
            };
            problems.push(version);
        }

        let languages = assignment.languages(self.engine.languages())?;
        let handouts = Arc::new(Handouts::read(Some(&assignment), &[])?);
        Ok(ServedAssignment { definition: Arc::new(assignment), languages, problems, handouts })
    }

    /// Adds the problems to a snapshot. Where ids clash, an assignment's problem wins over one in
    /// the problems folder, and that wins over a built-in one. With `only`, problems in the folder
    /// that are not in that snapshot are left out.
    fn add_problems(&mut self, library: &mut LibrarySnapshot, only: Option<&LibrarySnapshot>) {
        self.engine.hide(&self.settings.catalog.folder);
        let listed = self.settings.catalog.folders().unwrap_or_else(|error| {
            library.faults.push(error.worded(self.engine.wording()));
            Vec::new()
        });
        let mut folders: Vec<_> =
            listed.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect();

        // Keep known folders that are no longer listed: `problem.toml` may be gone for just a
        // moment.
        let home = self.settings.catalog.folder.canonicalize().ok();
        let is_unlisted = |path: &&PathBuf| {
            path.parent() == home.as_deref() && !folders.contains(path) && path.is_dir()
        };
        folders.extend(self.folders.keys().filter(is_unlisted).cloned().collect::<Vec<_>>());

        let mut all: Vec<_> =
            library.assignments.iter().flat_map(|assignment| assignment.problems.clone()).collect();
        let own = folders.iter().filter_map(|folder| self.version_in(folder));
        all.extend(
            own.filter(|version| only.is_none_or(|only| only.problem(version.id()).is_some())),
        );
        let is_free = |version: &&Arc<ProblemVersion>| {
            folders.iter().all(|own| files::name(own) != version.id())
        };
        all.extend(
            self.built_in.iter().filter(is_free).filter(|_| self.settings.has_built_in).cloned(),
        );

        let mut ids = HashSet::new();
        all.retain(|version| ids.insert(version.id().to_owned()));
        for version in &all {
            let stamp = self.folders.get(&version.problem.folder).and_then(|folder| folder.stamp);
            library.stamps.extend(stamp.map(|stamp| (version.id().into(), stamp)));
        }
        library.problems = all;

        self.folders.retain(|_, folder| folder.is_used);
        library.faults.extend(self.folders.values().filter_map(|folder| folder.fault.clone()));
        library.faults.sort();
    }

    fn version_of(&mut self, problem: &Problem) -> Option<Arc<ProblemVersion>> {
        match problem.origin {
            Origin::BuiltIn => {
                self.built_in.iter().find(|version| version.id() == problem.id).cloned()
            }
            Origin::Folder | Origin::Pairs | Origin::Loose => self.version_in(&problem.folder),
        }
    }

    /// Returns the last good version of the problem in a folder, reloading it first if it has
    /// changed.
    fn version_in(&mut self, path: &Path) -> Option<Arc<ProblemVersion>> {
        let mut folder = self.folders.remove(path).unwrap_or_default();
        if !folder.is_used && folder.stamp != Some(stamp::scan_problem(path).digest) {
            self.needs_cleanup = true;
            self.reload(path, &mut folder);
        }

        let last_good = folder.last_good.clone();
        self.folders.insert(path.into(), Folder { is_used: true, ..folder });
        last_good
    }

    /// Reloads a folder. If it changes meanwhile, the result is dropped, and the next refresh tries
    /// again.
    fn reload(&self, path: &Path, folder: &mut Folder) {
        let scan = || stamp::scan_problem(path);
        let before = match self.is_first {
            true => Some(scan().digest),
            false => stamp::wait_until_stable(scan, &self.cancel).ok().flatten(),
        };
        let read = before.map(|_| self.load(path, folder.last_good.as_deref()));
        let Some(read) = read.filter(|_| before == Some(scan().digest)) else { return };

        let is_transient = read.as_ref().is_err_and(|error| error.fault == Fault::Machine);
        folder.stamp = before.filter(|_| !is_transient);
        match read {
            Ok(version) => (folder.last_good, folder.fault) = (Some(Arc::new(version)), None),
            Err(error) => {
                folder.fault = Some(self.describe_fault(
                    &files::name(path),
                    &error,
                    folder.last_good.is_some(),
                ));
            }
        }
    }

    fn load(&self, path: &Path, last: Option<&ProblemVersion>) -> Result<ProblemVersion> {
        self.engine.hide(path);
        let problem = Problem::load(path)?;
        let had_config = last.is_some_and(|version| version.problem.origin == Origin::Folder);
        if had_config {
            problem.config_file()?;
        }

        let version = self.read(problem)?;
        // An edit after which the checker does not compile counts as broken too.
        last.map(|_| self.build_checker(&version)).transpose()?;
        Ok(version)
    }

    /// Compiles the problem's checker. With a queue, a missing toolchain is fine: only workers need
    /// it.
    fn build_checker(&self, version: &ProblemVersion) -> Result<()> {
        match Judge::new(&self.engine, self.engine.client(&self.cancel), version.snapshot.clone()) {
            Err(error) if error.fault != Fault::MissingTool || self.engine.queue().is_none() => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// Records a fault if the checker does not compile. The fault stays until the problem is
    /// reloaded.
    pub(super) fn check_checker(&mut self, version: &Arc<ProblemVersion>) {
        let Err(error) = self.build_checker(version) else { return };
        let folder = self.folders.get_mut(&version.problem.folder);
        let folder = folder.filter(|folder| {
            folder.last_good.as_ref().is_some_and(|good| Arc::ptr_eq(good, version))
        });

        if let Some(folder) = folder.filter(|_| error.fault != Fault::Machine) {
            let why = error.worded(self.engine.wording());
            folder.fault = Some(format!("every submission to {} will be JE: {why}", version.id()));
        }
    }

    fn read(&self, problem: Problem) -> Result<ProblemVersion> {
        let in_memory: u64 = self.versions().map(|version| version.bytes_in_memory).sum();
        let copies = self.settings.data.join(COPIES_FOLDER);
        ProblemVersion::read(
            problem,
            &self.engine,
            &copies,
            MAX_BYTES_IN_MEMORY.saturating_sub(in_memory),
            &self.cancel,
        )
    }

    fn versions(&self) -> impl Iterator<Item = &Arc<ProblemVersion>> {
        self.built_in.iter().chain(self.folders.values().flat_map(|folder| &folder.last_good))
    }

    /// Deletes the copies that no current version uses. A job that still needs one fails, notices
    /// that its problem has changed, and starts again.
    pub(super) fn delete_unused_copies(&mut self) {
        if !std::mem::take(&mut self.needs_cleanup) {
            return;
        }
        let used: HashSet<_> =
            self.versions().flat_map(|version| &version.copied).map(Digest::to_string).collect();
        for copy in
            fs::read_dir(self.settings.data.join(COPIES_FOLDER)).into_iter().flatten().flatten()
        {
            if !used.contains(&*copy.file_name().to_string_lossy()) {
                let _ = fs::remove_file(copy.path());
            }
        }
    }
}
