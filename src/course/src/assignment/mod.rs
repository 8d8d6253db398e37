//! A homework or a contest, as `assignment.toml` describes it, and the marks that follow from it.
//!
//! An [`Assignment`] has the problems and the teacher's decisions. It gives each student their
//! [`Terms`], and [`Counts::count`] is the one pure function from graded attempts to a mark.

mod allowed;
mod config;
mod deadlines;
mod marks;
pub mod standings;
mod time;

use std::path::{Path, PathBuf};

use jiff::Timestamp;

pub use allowed::Allowed;
pub use config::{Counts, Decision, Scoreboard, StudentEntry};
pub use deadlines::{CourseDeadlines, HandedIn, Lateness, Terms, TimeDoubt};
pub use marks::Attempt;
pub(crate) use marks::rounded;
pub use time::When;

use tribunal_base::error::{Error, Result};
use tribunal_base::files;
use tribunal_base::toml_file::TomlFile;
use tribunal_engine::problem::{Catalog, Problem};
use tribunal_engine::program::{Language, Languages};

use config::Config;

pub struct Assignment {
    pub id: String,
    pub config: Config,
    pub title: String,
    file: TomlFile,
}

impl Assignment {
    /// Returns the assignment's file. `path` is that file, or a folder that holds an
    /// `assignment.toml`.
    pub fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() { path.join("assignment.toml") } else { path.to_owned() }
    }

    pub fn load(path: &Path) -> Result<Self> {
        let path = Self::file_at(path);
        let file = TomlFile::read(&path)?;
        let config = Config::parse(&file)?;

        let is_plain = files::stem(&path).eq_ignore_ascii_case("assignment");
        let id = if is_plain {
            files::name(&files::resolve(files::parent(&path))?)
        } else {
            files::stem(&path)
        };
        Ok(Self { title: config.title.clone().unwrap_or(id.clone()), id, config, file })
    }

    /// An error that points at a key, written like `problems/0/id`.
    pub(crate) fn error_at(&self, key: &str, message: &str) -> Error {
        self.file.error_at(key, message)
    }

    fn beside(&self, written: &str) -> PathBuf {
        files::parent(&self.file.path).join(written.replace('\\', "/"))
    }

    /// Loads the problems in the order of the file. Each is looked for beside the file, and then in
    /// the catalog.
    pub fn problems(&self, catalog: &Catalog) -> Result<Vec<Problem>> {
        let mut problems: Vec<Problem> = Vec::new();
        for (at, entry) in self.config.problems.iter().enumerate() {
            let refuse = |message: &str| self.error_at(&format!("problems/{at}/id"), message);
            let own = self.beside(&format!("problems/{}", entry.id));

            let problem = if entry.id.contains('/') {
                Problem::load(&self.beside(&entry.id))?
            } else if own.is_dir() && !catalog.is_named {
                Problem::load(&own)?
            } else {
                catalog
                    .find(&entry.id)
                    .map_err(|error| error.context(format!("in {}", self.file.path.display())))?
            };

            if problems.iter().any(|known| known.id == problem.id) {
                return Err(refuse("this problem is listed twice; remove one entry"));
            }
            problems.push(problem);
        }

        self.check_decisions(&problems)?;
        Ok(problems)
    }

    fn check_decisions(&self, problems: &[Problem]) -> Result<()> {
        for (student, entry) in &self.config.students {
            let is_known =
                |name: &&String| (0..problems.len()).any(|at| self.names(name, at, &problems[at]));
            if let Some(name) = entry.problems.keys().find(|name| !is_known(name)) {
                let ids: Vec<_> = problems.iter().map(|problem| problem.id.as_str()).collect();
                let message = format!(
                    "this is none of the assignment's problems ({}); correct it",
                    ids.join(", ")
                );
                return Err(self.error_at(&format!("students/{student}/problems/{name}"), &message));
            }

            for (at, problem) in problems.iter().enumerate() {
                let mut names = entry.problems.keys().filter(|name| self.names(name, at, problem));
                if let Some((first, name)) = names.next().zip(names.next()) {
                    let message =
                        format!("this is the same problem as `{first}`; join the two tables");
                    return Err(
                        self.error_at(&format!("students/{student}/problems/{name}"), &message)
                    );
                }
            }
        }
        Ok(())
    }

    /// Whether `name` is an id or an alias of `problem`, which has the index `at` in the
    /// assignment.
    pub fn names(&self, name: &str, at: usize, problem: &Problem) -> bool {
        let mut names =
            [&problem.id, &self.config.problems[at].id].into_iter().chain(&problem.config.aliases);
        names.any(|known| known.to_lowercase() == name.to_lowercase())
    }

    /// Returns the teacher's decision about a student's work on `problem`, which has the index
    /// `at`.
    pub fn decision<'a>(
        &self,
        student: &'a StudentEntry,
        at: usize,
        problem: &Problem,
    ) -> Option<&'a Decision> {
        student.problems.iter().find(|(name, _)| self.names(name, at, problem)).map(|entry| entry.1)
    }

    /// Returns the time at which the scoreboard stops showing verdicts.
    pub fn freezes(&self) -> Option<Timestamp> {
        let end = self.config.closes.or(self.config.due)?;
        end.instant.checked_sub(self.config.freeze?.0).ok()
    }

    /// Returns the languages that are allowed. An empty list allows all.
    pub fn languages(&self, languages: &Languages) -> Result<Vec<Language>> {
        let find = |id: &String| {
            let found = languages
                .by_id(id)
                .map_err(|error| self.error_at("languages", &error.to_string()))?;
            Ok(found.cloned().unwrap_or_else(Language::executable))
        };
        self.config.languages.iter().map(find).collect()
    }

    /// Returns the files that were handed out, each with the index of its problem.
    pub(crate) fn starter_files(&self) -> Result<Vec<(usize, PathBuf)>> {
        let mut found = Vec::new();
        for (at, entry) in self.config.problems.iter().enumerate() {
            for path in entry.starter.iter().map(|written| self.beside(written)) {
                if path.is_dir() {
                    found.extend(
                        files::walk(&path, |_| false)?
                            .into_iter()
                            .map(|entry| (at, path.join(entry.relative))),
                    );
                } else if path.is_file() {
                    found.push((at, path));
                } else {
                    let message = format!(
                        "there is no {}; give a path from this file's folder",
                        path.display()
                    );
                    return Err(self.error_at(&format!("problems/{at}/starter"), &message));
                }
            }
        }
        Ok(found)
    }
}
