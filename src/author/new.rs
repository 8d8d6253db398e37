//! Starts a problem: a working skeleton, or an editable copy of another.
//!
//! The folder appears whole or not at all, and never in place of one that exists.

use std::fs::File;
use std::path::PathBuf;

use toml_edit::DocumentMut;

use crate::base::error::{Result, ensure};
use crate::base::files;
use crate::base::staging::StagedFolder;
use crate::problem::{CONFIG, Catalog, Problem, RECORD, ensure_inside};

const SKELETON: [(&str, &str); 5] = [
    (CONFIG, include_str!("skeleton/problem.toml")),
    ("statement.md", include_str!("skeleton/statement.md")),
    ("solver.rs", include_str!("skeleton/solver.rs")),
    ("tests/sample/1.in", include_str!("skeleton/sample.in")),
    ("tests/sample/1.out", include_str!("skeleton/sample.out")),
];

/// Returns the new folder. It holds its own programs, so that it can be moved or sent as it is.
pub fn create(catalog: &Catalog, id: &str, from: Option<&Problem>) -> Result<PathBuf> {
    let place = catalog.place_for(id)?;
    let staged = StagedFolder::inside(&catalog.folder)?;

    match from {
        Some(original) => copy(original, id, &staged)?,
        None => {
            for (name, text) in SKELETON {
                staged.add(name, text.replace("{id}", id).as_bytes())?;
            }
        }
    }

    ensure!(staged.publish(&place)?, Call, "{} already exists; choose another id", place.display());
    Ok(place)
}

fn copy(original: &Problem, id: &str, staged: &StagedFolder) -> Result<()> {
    let helpers = original.reference_folder().join(&original.id);
    for folder in [&original.folder, &helpers].into_iter().filter(|folder| folder.is_dir()) {
        for entry in files::walk(folder, |_| false)? {
            let path = folder.join(&entry.relative);
            ensure_inside(&path, folder)?;
            let is_config = entry.relative.as_os_str().eq_ignore_ascii_case(CONFIG);
            if !is_config && !staged.path().join(&entry.relative).exists() {
                staged.add(&entry.relative, File::open(path)?)?;
            }
        }
    }

    let record = original.record_path();
    if record.is_file() {
        ensure_inside(&record, &original.folder)?;
        staged.add(RECORD, File::open(record)?)?;
    }

    let mut config: DocumentMut = original.config_file()?.text.parse()?;
    if original.config.reference.is_none() && original.has_reference() {
        ensure_inside(&original.default_reference(), &original.reference_folder())?;
        staged.add("solver.rs", File::open(original.default_reference())?)?;
        config["reference"] = toml_edit::value("solver.rs");
    }
    // Under a new id it must not take over the original's aliases.
    if id != original.id {
        config.remove("aliases");
    }

    staged.add(CONFIG, config.to_string().as_bytes())?;
    Ok(())
}
