//! Turns another judge's package into an ordinary problem folder.
//!
//! `find` locates the packages. The module for a package's format then fills a `Draft`, which keeps
//! an account of what was not taken. `finish` does the work that needs programs to be run. The
//! problem's folder then appears whole or not at all.

mod account;
mod adapter;
mod cms;
mod companion;
mod constants;
mod dmoj;
mod draft;
mod fields;
mod find;
mod finish;
mod hydro;
mod kattis;
mod library_checker;
mod pairs;
mod pasted;
mod polygon;
mod programs;
mod statement;
mod testcase_ac;

use std::fs;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::Encoding;
use serde::Serialize;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Fault, OrFault, Result, fault};
use tribunal_base::files;
use tribunal_base::remedy::Remedy;
use tribunal_base::staging::StagedFolder;
use tribunal_engine::Engine;
use tribunal_engine::problem::Catalog;

pub use companion::Companion;
use draft::Draft;
pub use find::{Finder, Package, received};

struct Format {
    name: &'static str,
    recognises: fn(&Path) -> bool,
    read: fn(&mut Draft, &Path) -> Result<()>,
}

macro_rules! format_of {
    ($name:literal, $($module:ident)::+) => {
        Format { name: $name, recognises: $($module)::+::recognises, read: $($module)::+::read }
    };
}

/// The formats that have a telltale file, by which a package is also found inside a larger folder.
const PACKAGES: [Format; 8] = [
    format_of!("Polygon package", polygon),
    // Hydro comes before Kattis, since it may have a `problem.yaml` too.
    format_of!("Hydro problem", hydro),
    format_of!("Kattis package", kattis),
    format_of!("DMOJ problem", dmoj),
    format_of!("CMS task", cms),
    format_of!("Library Checker problem", library_checker),
    format_of!("testcase.ac folder", testcase_ac),
    format_of!("Competitive Companion file", companion::file),
];

/// Formats that any folder or file fits, so they are tried last.
const FALLBACKS: [Format; 2] = [
    Format { name: "folder of pairs", recognises: Path::is_dir, read: pairs::read },
    Format { name: "pasted statement", recognises: Path::is_file, read: pasted::read },
];

/// The user's choices for an import.
#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Whether to go on when something that may change a verdict cannot be taken.
    pub accepts_loss: bool,
    /// The encoding of those file names and texts that are not UTF-8.
    pub encoding: Option<&'static Encoding>,
}

/// What one import did. This is also the command's JSON output.
#[derive(Serialize)]
pub struct Imported {
    pub problem: String,
    pub path: String,
    /// The package's label.
    pub from: String,
    pub format: &'static str,
    pub cases: usize,
    /// What was taken besides the cases, in words.
    pub took: Vec<String>,
    /// Everything that was not taken, in words.
    pub left: Vec<String>,
    /// The entries of `left` that may change a verdict.
    pub lost: Vec<String>,
    /// Guesses that the user should check.
    pub doubts: Vec<String>,
}

fn is_package(path: &Path) -> bool {
    PACKAGES.iter().any(|format| (format.recognises)(path))
}

/// Makes a new problem in the catalog's folder from `package`. A failure leaves nothing behind.
pub fn import(
    package: &Package,
    settings: Settings,
    catalog: &Catalog,
    engine: &Arc<Engine>,
    cancel: &Cancel,
) -> Result<Imported> {
    let had_folder = catalog.folder.exists();
    convert(package, settings, catalog, engine, cancel).inspect_err(|_| {
        if !had_folder {
            let _ = fs::remove_dir(&catalog.folder);
        }
    })
}

fn convert(
    package: &Package,
    settings: Settings,
    catalog: &Catalog,
    engine: &Arc<Engine>,
    cancel: &Cancel,
) -> Result<Imported> {
    let place = catalog
        .place_for(&package.id)
        .map_err(|error| error.with_remedy(Remedy::ChooseProblemId))?;

    let scratch = tempfile::tempdir()?;
    let path =
        Finder::new(scratch.path(), settings, cancel).unpacked(&package.path)?.canonicalize()?;
    let format = PACKAGES.iter().chain(&FALLBACKS).find(|format| (format.recognises)(&path));
    let format = format.or_fault(Fault::Problem, "name a folder, a zip or a text file")?;
    let root = if path.is_dir() { &path } else { files::parent(&path) };
    engine.hide(&path);

    let staged = StagedFolder::inside(&catalog.folder)?;
    let mut draft = Draft::new(root, &package.named, settings, engine, cancel, staged)?;
    (format.read)(&mut draft, &path).map_err(|error| error.blame(Fault::Problem))?;
    if path.is_dir() {
        draft.leave_the_rest()?;
    }

    // Finishing may take minutes, so the losses that are already known stop the import first.
    draft.ensure_nothing_lost()?;
    let (cases, took) = finish::finish(&mut draft, &package.id)?;
    draft.ensure_nothing_lost()?;

    cancel.check()?;
    if !draft.staged.publish(&place)? {
        let error = fault!(Call, "{} already exists", place.display());
        return Err(error.with_remedy(Remedy::ChooseProblemId));
    }

    Ok(Imported {
        problem: package.id.clone(),
        path: place.to_string_lossy().into_owned(),
        from: package.label.clone(),
        format: format.name,
        cases,
        took,
        left: [draft.left, draft.lost.clone()].concat(),
        lost: draft.lost,
        doubts: draft.doubts,
    })
}
