//! The problems that are compiled into the binary. Each is unpacked into the cache when it is first
//! asked for, and is an ordinary folder from then on.

use std::path::Path;

use include_dir::{Dir, DirEntry, include_dir};

use super::{Origin, Problem};
use crate::base::cancel::Cancel;
use crate::base::digest::Hasher;
use crate::base::error::{Fault, Result};
use crate::base::files;
use crate::base::staging::StagedFolder;
use crate::cache::{Cache, Shelf};

static PROBLEMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/problems");
static REFERENCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/reference");

pub fn ids() -> impl Iterator<Item = String> {
    PROBLEMS.dirs().map(|folder| files::name(folder.path()))
}

pub fn load(id: &str, cache: &Cache) -> Result<Problem> {
    let key = Hasher::default().add(env!("BUILT_IN_DIGEST")).add(id).finish();
    let entry = cache.get_or_make(Shelf::BuiltIn, key, &Cancel::default(), |staged| {
        for (top, folder) in [("problems", &PROBLEMS), ("reference", &REFERENCE)] {
            for own in folder.entries().iter().filter(|entry| files::stem(entry.path()) == id) {
                unpack(own, top.as_ref(), staged)?;
            }
        }
        Ok(())
    })?;

    let loaded = Problem::load(&entry.path().join("problems").join(id));
    let problem = entry.check().and(loaded).map_err(|error| error.blame(Fault::Machine))?;
    Ok(Problem { origin: Origin::BuiltIn, _entry: Some(entry), ..problem })
}

fn unpack(entry: &DirEntry, top: &Path, staged: &StagedFolder) -> Result<()> {
    if let Some(file) = entry.as_file() {
        staged.add(top.join(file.path()), file.contents())?;
    }
    entry.children().iter().try_for_each(|child| unpack(child, top, staged))
}
