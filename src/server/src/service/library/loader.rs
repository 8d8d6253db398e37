//! Reads the problems and assignments, and then again those that have changed.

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

use super::{Course, Shelf, Version, stamp};
use crate::service::Settings;

/// Of all problems' files, so much stays in memory.
const MAX_HELD: u64 = 16 * MIB;
/// In the data folder.
const COPIES: &str = "copies";

pub(crate) struct Loader {
    settings: Settings,
    engine: Arc<Engine>,
    cancel: Cancel,
    is_first: bool,

    built_in: Vec<Arc<Version>>,
    /// By its path, with links resolved.
    folders: HashMap<PathBuf, Folder>,
    /// Whether a problem has been read since the copies were last tidied.
    is_untidy: bool,
}

#[derive(Default)]
struct Folder {
    /// Its state when it was last read.
    stamp: Option<Digest>,
    good: Option<Arc<Version>>,
    fault: Option<String>,
    /// Whether the shelf that is being made has looked at it.
    is_used: bool,
}

/// When a problem's folder goes, its id may still find a built-in one, which is another problem.
fn with_its_own_problems(new: Course, old: &Course) -> Result<Course> {
    let is_built_in = |it: &Version| it.problem.origin == Origin::BuiltIn;
    for own in old.problems.iter().filter(|it| !is_built_in(it)) {
        let is_replaced = new.problems.iter().any(|it| it.id() == own.id() && is_built_in(it));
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
            is_untidy: true,
        }
    }

    /// Fails on a broken assignment, since its problems would be taken for open ones.
    pub(super) fn first(&mut self) -> Result<Shelf> {
        self.settings.catalog.folders()?;
        for (_, problem) in self.settings.catalog.built_in() {
            let version = self.read(problem?)?;
            self.built_in.push(Arc::new(version));
        }

        let mut shelf = Shelf::default();
        for path in self.settings.assignments.clone() {
            let course = self.course(&path, &shelf.courses)?;
            shelf.courses.push(course);
        }
        self.add_problems(&mut shelf, None);

        self.is_first = false;
        shelf.faults.iter().for_each(|fault| (self.settings.complain)(fault));
        Ok(shelf)
    }

    pub(super) fn next(&mut self, last: &Shelf) -> Shelf {
        self.folders.values_mut().for_each(|folder| folder.is_used = false);

        let mut shelf = Shelf::default();
        for (path, old) in self.settings.assignments.clone().iter().zip(&last.courses) {
            let course = self
                .course(path, &shelf.courses)
                .and_then(|new| with_its_own_problems(new, old))
                .unwrap_or_else(|error| {
                    shelf.faults.push(self.fault(old.id(), &error, true));
                    let problems = old.problems.iter();
                    let problems =
                        problems.map(|it| self.version_of(&it.problem).unwrap_or(it.clone()));
                    Course { problems: problems.collect(), ..old.clone() }
                });
            shelf.courses.push(course);
        }

        // A broken edit may have been meant to keep a new problem hidden.
        let only = Some(last).filter(|_| !shelf.faults.is_empty());
        self.add_problems(&mut shelf, only);

        let new = shelf
            .faults
            .iter()
            .filter(|it| !last.faults.contains(it) && !self.cancel.is_cancelled());
        new.for_each(|fault| (self.settings.complain)(fault));
        shelf
    }

    fn fault(&self, id: &str, error: &Error, has_good: bool) -> String {
        let effect = if has_good { "its last good version is served" } else { "it is not served" };
        format!("{id} does not load, so {effect}: {}", error.worded(self.engine.wording()))
    }

    fn course(&mut self, path: &Path, others: &[Course]) -> Result<Course> {
        let file = Assignment::file_at(path);
        if !self.is_first {
            stamp::when_quiet(|| stamp::of(&[&file]), &self.cancel)?;
        }
        let assignment = Assignment::load(&file)?;
        self.engine.hide(files::parent(&file));
        ensure!(
            others.iter().all(|it| it.id() != assignment.id),
            Call,
            "two assignments are called {}; rename {}",
            assignment.id,
            path.display()
        );

        let mut problems = Vec::new();
        for problem in assignment.problems(&self.settings.catalog)? {
            let mut theirs = others.iter().flat_map(|it| &it.problems).map(|it| &it.problem);
            let twin = theirs.find(|it| it.id == problem.id && it.folder != problem.folder);
            if let Some(twin) = twin {
                let [a, b] = [&twin.folder, &problem.folder].map(|it| it.display());
                bail!(Call, "both {a} and {b} are called {}; rename one", problem.id);
            }

            let Some(version) = self.version_of(&problem) else {
                let fault = self.folders.get(&problem.folder).and_then(|it| it.fault.as_deref());
                bail!(Problem, "{}", fault.unwrap_or("one of its problems is being edited"));
            };
            problems.push(version);
        }

        let languages = assignment.languages(self.engine.languages())?;
        let handouts = Arc::new(Handouts::read(Some(&assignment), &[])?);
        Ok(Course { assignment: Arc::new(assignment), languages, problems, handouts })
    }

    /// An assignment's problem outranks another of its id, and the user's a built-in one. With
    /// `only`, none is added that is not there.
    fn add_problems(&mut self, shelf: &mut Shelf, only: Option<&Shelf>) {
        self.engine.hide(&self.settings.catalog.folder);
        let listed = self.settings.catalog.folders().unwrap_or_else(|error| {
            shelf.faults.push(error.worded(self.engine.wording()));
            Vec::new()
        });
        let mut folders: Vec<_> =
            listed.into_iter().map(|it| it.canonicalize().unwrap_or(it)).collect();

        // Its `problem.toml` may be gone for just a moment.
        let home = self.settings.catalog.folder.canonicalize().ok();
        let is_unlisted =
            |it: &&PathBuf| it.parent() == home.as_deref() && !folders.contains(it) && it.is_dir();
        folders.extend(self.folders.keys().filter(is_unlisted).cloned().collect::<Vec<_>>());

        let mut all: Vec<_> = shelf.courses.iter().flat_map(|it| it.problems.clone()).collect();
        let own = folders.iter().filter_map(|folder| self.version_in(folder));
        all.extend(own.filter(|it| only.is_none_or(|only| only.problem(it.id()).is_some())));
        let is_free = |it: &&Arc<Version>| folders.iter().all(|own| files::name(own) != it.id());
        all.extend(
            self.built_in.iter().filter(is_free).filter(|_| self.settings.has_built_in).cloned(),
        );

        let mut ids = HashSet::new();
        all.retain(|it| ids.insert(it.id().to_owned()));
        for version in &all {
            let stamp = self.folders.get(&version.problem.folder).and_then(|it| it.stamp);
            shelf.stamps.extend(stamp.map(|stamp| (version.id().into(), stamp)));
        }
        shelf.problems = all;

        self.folders.retain(|_, folder| folder.is_used);
        shelf.faults.extend(self.folders.values().filter_map(|it| it.fault.clone()));
        shelf.faults.sort();
    }

    fn version_of(&mut self, problem: &Problem) -> Option<Arc<Version>> {
        match problem.origin {
            Origin::BuiltIn => self.built_in.iter().find(|it| it.id() == problem.id).cloned(),
            Origin::Folder | Origin::Pairs | Origin::Loose => self.version_in(&problem.folder),
        }
    }

    /// The last good one.
    fn version_in(&mut self, path: &Path) -> Option<Arc<Version>> {
        let mut folder = self.folders.remove(path).unwrap_or_default();
        if !folder.is_used && folder.stamp != Some(stamp::of_problem(path).digest) {
            self.is_untidy = true;
            self.reread(path, &mut folder);
        }

        let good = folder.good.clone();
        self.folders.insert(path.into(), Folder { is_used: true, ..folder });
        good
    }

    /// What changes while it is read is left for the next look.
    fn reread(&self, path: &Path, folder: &mut Folder) {
        let look = || stamp::of_problem(path);
        let before = match self.is_first {
            true => Some(look().digest),
            false => stamp::when_quiet(look, &self.cancel).ok().flatten(),
        };
        let read = before.map(|_| self.load(path, folder.good.as_deref()));
        let Some(read) = read.filter(|_| before == Some(look().digest)) else { return };

        let is_passing = read.as_ref().is_err_and(|it| it.fault == Fault::Machine);
        folder.stamp = before.filter(|_| !is_passing);
        match read {
            Ok(version) => (folder.good, folder.fault) = (Some(Arc::new(version)), None),
            Err(error) => {
                folder.fault = Some(self.fault(&files::name(path), &error, folder.good.is_some()));
            }
        }
    }

    fn load(&self, path: &Path, last: Option<&Version>) -> Result<Version> {
        self.engine.hide(path);
        let problem = Problem::load(path)?;
        let had_config = last.is_some_and(|it| it.problem.origin == Origin::Folder);
        if had_config {
            problem.config_file()?;
        }

        let version = self.read(problem)?;
        // A checker that does not compile is a broken edit too.
        last.map(|_| self.build_checker(&version)).transpose()?;
        Ok(version)
    }

    /// With a queue, only the workers need its toolchain.
    fn build_checker(&self, version: &Version) -> Result<()> {
        match Judge::new(&self.engine, self.engine.client(&self.cancel), version.snapshot.clone()) {
            Err(error) if error.fault != Fault::MissingTool || self.engine.queue().is_none() => {
                Err(error)
            }
            _ => Ok(()),
        }
    }

    /// A fault is kept until the problem is read again.
    pub(super) fn try_checker(&mut self, version: &Arc<Version>) {
        let Err(error) = self.build_checker(version) else { return };
        let folder = self.folders.get_mut(&version.problem.folder);
        let folder =
            folder.filter(|it| it.good.as_ref().is_some_and(|it| Arc::ptr_eq(it, version)));

        if let Some(folder) = folder.filter(|_| error.fault != Fault::Machine) {
            let why = error.worded(self.engine.wording());
            folder.fault = Some(format!("every submission to {} will be JE: {why}", version.id()));
        }
    }

    fn read(&self, problem: Problem) -> Result<Version> {
        let held: u64 = self.versions().map(|it| it.held).sum();
        let copies = self.settings.data.join(COPIES);
        Version::read(problem, &self.engine, &copies, MAX_HELD.saturating_sub(held), &self.cancel)
    }

    fn versions(&self) -> impl Iterator<Item = &Arc<Version>> {
        self.built_in.iter().chain(self.folders.values().flat_map(|it| &it.good))
    }

    /// A job that still needs a copy fails, sees that its problem has changed, and starts again.
    pub(super) fn forget_unused(&mut self) {
        if !std::mem::take(&mut self.is_untidy) {
            return;
        }
        let used: HashSet<_> =
            self.versions().flat_map(|it| &it.copied).map(Digest::to_string).collect();
        for copy in fs::read_dir(self.settings.data.join(COPIES)).into_iter().flatten().flatten() {
            if !used.contains(&*copy.file_name().to_string_lossy()) {
                let _ = fs::remove_file(copy.path());
            }
        }
    }
}
