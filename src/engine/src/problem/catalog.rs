//! Finds a problem by path, id or alias: in the user's `problems/`, then among those built in.
//!
//! The user's problems hide the built-in ones. A name that fits two problems is an error, and a
//! problem that does not load stops no search for another. What cannot be read is never taken to be
//! absent.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tribunal_base::cache::Cache;
use tribunal_base::error::{Result, bail, ensure, fault};
use tribunal_base::remedy::Remedy;
use tribunal_base::{files, text};

use super::{BuiltIn, Problem, children, config_in};

pub struct Catalog {
    /// The user's `problems/`. It need not exist.
    pub folder: PathBuf,
    /// Whether the user chose that folder.
    pub is_named: bool,
    built_in: &'static BuiltIn,
    /// Only the built-in problems need it.
    cache: Result<Arc<Cache>>,
}

/// The `problems/` in or above the working folder.
fn nearest_folder() -> Option<PathBuf> {
    let here = env::current_dir().ok()?;
    let mut folders = here.ancestors().map(|folder| folder.join("problems"));
    let found = folders.find(|folder| folder.is_dir() || is_out_of_reach(folder))?;
    Some(found.strip_prefix(&here).map_or(found.clone(), Into::into))
}

/// A link that cannot be followed, and so may stand for a folder.
fn is_out_of_reach(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// All but what is known to be none, so that loading it says what is wrong.
fn may_be_problem(path: &Path) -> bool {
    let is_folder = path.metadata().ok().map(|found| found.is_dir());
    is_folder != Some(false)
        && !path.ends_with("lost+found")
        && !matches!(config_in(path), Ok(None))
}

impl Catalog {
    pub fn new(
        named: Option<PathBuf>,
        built_in: &'static BuiltIn,
        cache: Result<Arc<Cache>>,
    ) -> Self {
        let is_named = named.is_some();
        let folder = named.or_else(nearest_folder).unwrap_or("problems".into());
        Self { folder, is_named, built_in, cache }
    }

    /// For a command that will create the folder if it is missing.
    pub fn not_necessarily_there(&self) -> Self {
        Self { folder: self.folder.clone(), is_named: false, cache: self.cache.clone(), ..*self }
    }

    pub fn find(&self, name: &str) -> Result<Problem> {
        if name.contains('/') || name == "." || name == ".." {
            return Problem::load(name.as_ref());
        }

        // Aliases need every problem read, so the id is tried first.
        if !name.is_empty() && self.folder.join(name).is_dir() {
            return Problem::load(&self.folder.join(name));
        }
        let own = self.own()?;
        if own.is_empty() && self.built_in.ids().contains(name) {
            return self.load_built_in(name);
        }

        self.search(name, own)
    }

    /// Matches ids and aliases in any letter case.
    fn search(&self, name: &str, own: Vec<(String, Result<Problem>)>) -> Result<Problem> {
        let mut names = Vec::new();
        let mut broken = String::new();
        for group in [own, self.built_in()] {
            let mut matches = Vec::new();
            for (id, loaded) in group {
                let aliases = loaded.iter().flat_map(|problem| problem.config.aliases.clone());
                let known: Vec<_> = [id.clone()].into_iter().chain(aliases).collect();
                if known.iter().any(|known| known.to_lowercase() == name.to_lowercase()) {
                    matches.push(loaded?);
                } else if loaded.is_err() {
                    broken = format!(
                        "\nthe aliases of {id} are unknown, as it does not load; see `tribunal show {id}`"
                    );
                }
                names.extend(known);
            }

            if let [first, second, ..] = &matches[..] {
                bail!(Call, "`{name}` names both {} and {}; use the id", first.id, second.id);
            }
            if let Some(problem) = matches.pop() {
                return Ok(problem);
            }
        }

        let hint = if Path::new(name).is_dir() {
            format!("; for the folder, write ./{name}")
        } else {
            text::suggestion(name, names.iter().map(String::as_str))
        };
        bail!(Call, "no problem is called `{name}` (`tribunal list` shows them all){hint}{broken}")
    }

    /// The user's own problems by id, each loaded or with the reason why not.
    pub fn own(&self) -> Result<Vec<(String, Result<Problem>)>> {
        let folders = self.folders()?.into_iter();
        Ok(folders.map(|folder| (files::name(&folder), Problem::load(&folder))).collect())
    }

    /// Where the user's own problems are.
    pub fn folders(&self) -> Result<Vec<PathBuf>> {
        let is_hidden = self.folder.try_exists().is_err() || is_out_of_reach(&self.folder);
        if !self.folder.is_dir() && !is_hidden {
            if !self.is_named {
                return Ok(Vec::new());
            }
            let error =
                fault!(Call, "the problems folder {} does not exist", self.folder.display());
            return Err(error.with_remedy(Remedy::CheckProblemsFolder));
        }

        Ok(children(&self.folder)?.into_iter().filter(|path| may_be_problem(path)).collect())
    }

    /// The user's own problems, then those built in under other ids.
    pub fn all(&self) -> Result<Vec<(String, Result<Problem>)>> {
        let mut all = self.own()?;
        let mut others = self.built_in();
        others.retain(|(id, _)| all.iter().all(|(own, _)| own != id));
        all.extend(others);
        Ok(all)
    }

    pub fn built_in(&self) -> Vec<(String, Result<Problem>)> {
        self.built_in.ids().into_iter().map(|id| (id.into(), self.load_built_in(id))).collect()
    }

    fn load_built_in(&self, id: &str) -> Result<Problem> {
        self.built_in.load(id, &*self.cache.clone()?)
    }

    /// Where a new problem goes. The id must be free.
    pub fn place_for(&self, id: &str) -> Result<PathBuf> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        ensure!(
            id.len() <= 100 && id.starts_with(char::is_alphanumeric) && id.chars().all(is_plain),
            Call,
            "`{}` cannot be an id; use letters, digits, `-` and `_`, as in `two-coins`",
            text::line(id)
        );

        let place = self.folder.join(id);
        ensure!(
            place.symlink_metadata().is_err(),
            Call,
            "{} already exists; choose another id",
            place.display()
        );
        Ok(place)
    }
}
