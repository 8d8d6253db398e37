//! Finds a problem by path, id or alias: in the user's `problems/`, then among those built in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use include_dir::{Dir, include_dir};

use super::{CONFIG, Origin, Problem};
use crate::base::files::{self, StagedFolder};
use crate::base::text;
use crate::cache;

static BUILT_IN: [(&str, Dir); 2] = [
    ("problems", include_dir!("$CARGO_MANIFEST_DIR/problems")),
    ("reference", include_dir!("$CARGO_MANIFEST_DIR/reference")),
];

pub struct Catalog {
    /// The user's `problems/`. It need not exist.
    pub folder: PathBuf,
    is_named: bool,
}

impl Catalog {
    pub fn new(named: Option<PathBuf>) -> Self {
        let nearest = || {
            let here = std::env::current_dir().ok()?;
            let found = here
                .ancestors()
                .map(|folder| folder.join("problems"))
                .find(|folder| folder.is_dir())?;
            Some(found.strip_prefix(&here).map_or(found.clone(), Into::into))
        };
        Self {
            is_named: named.is_some(),
            folder: named.or_else(nearest).unwrap_or("problems".into()),
        }
    }

    /// For a command that will create the folder if it is missing.
    pub fn not_necessarily_there(&self) -> Self {
        Self { folder: self.folder.clone(), is_named: false }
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
        if own.is_empty() && BUILT_IN[0].1.get_dir(name).is_some() {
            return load_built_in(name);
        }
        let mut names = Vec::new();
        let mut broken = String::new();
        for group in [own, built_in()] {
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
                bail!("`{name}` names both {} and {}; use the id", first.id, second.id);
            }
            if let Some(problem) = matches.pop() {
                return Ok(problem);
            }
        }
        let hint = match Path::new(name).is_dir() {
            true => format!("; for the folder, write ./{name}"),
            false => text::suggestion(name, names.iter().map(String::as_str)),
        };
        bail!("no problem is called `{name}` (`tribunal list` shows them all){hint}{broken}")
    }

    /// The user's own problems by id, each loaded or with the reason why not.
    pub fn own(&self) -> Result<Vec<(String, Result<Problem>)>> {
        ensure!(
            !self.is_named || self.folder.is_dir(),
            "the problems folder {} does not exist; check --problems-dir and TRIBUNAL_PROBLEMS_DIR",
            self.folder.display()
        );
        let folders =
            files::children(&self.folder).into_iter().filter(|folder| folder.join(CONFIG).exists());
        Ok(folders.map(|folder| (files::name(&folder), Problem::load(&folder))).collect())
    }

    /// The user's own problems, then those built in under other ids.
    pub fn all(&self) -> Result<Vec<(String, Result<Problem>)>> {
        let mut all = self.own()?;
        let mut others = built_in();
        others.retain(|(id, _)| all.iter().all(|(own, _)| own != id));
        all.extend(others);
        Ok(all)
    }

    /// Where a new problem goes. The id must be free.
    pub fn place_for(&self, id: &str) -> Result<PathBuf> {
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        ensure!(
            id.len() <= 100 && id.starts_with(char::is_alphanumeric) && id.chars().all(is_plain),
            "`{}` cannot be an id; use letters, digits, `-` and `_`, as in `two-coins`",
            text::line(id)
        );
        let place = self.folder.join(id);
        ensure!(
            place.symlink_metadata().is_err(),
            "{} already exists; choose another id",
            place.display()
        );
        Ok(place)
    }
}

fn built_in() -> Vec<(String, Result<Problem>)> {
    let ids = BUILT_IN[0].1.dirs().map(|folder| files::name(folder.path()));
    ids.map(|id| (id.clone(), load_built_in(&id))).collect()
}

/// Built-in problems are unpacked into the cache once, and are ordinary folders from then on.
fn load_built_in(id: &str) -> Result<Problem> {
    let shelf = cache::folder("built-in")?;
    let root = shelf.join(env!("BUILT_IN_DIGEST"));
    if !root.exists() {
        let staged = StagedFolder::inside(&shelf)?;
        for (name, folder) in &BUILT_IN {
            std::fs::create_dir(staged.path().join(name))?;
            folder.extract(staged.path().join(name))?;
        }
        staged.publish(&root)?;
    }
    Ok(Problem { origin: Origin::BuiltIn, ..Problem::load(&root.join("problems").join(id))? })
}
