//! Turns another judge's package into an ordinary problem folder. Each format fills a `Draft`,
//! `finish` supplies what takes running programs, and the folder then appears whole or not at all.

mod companion;
mod draft;
mod finish;
mod kattis;
mod pasted;
mod plain;
mod polygon;
mod testcase_ac;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use crate::base::archive::{self, Unpacking};
use crate::base::cancel::Cancel;
use crate::base::error::{Fault, OrFault, Result, bail, fault};
use crate::base::remedy::Remedy;
use crate::base::staging::StagedFolder;
use crate::base::{files, text};
use crate::engine::Engine;
use crate::problem::{Catalog, Problem, pairs};
pub use companion::Companion;
use draft::Draft;

/// How far below the named folder packages are looked for.
const DEEPEST: usize = 5;

struct Format {
    name: &'static str,
    recognises: fn(&Path) -> bool,
    read: fn(&mut Draft, &Path) -> Result<()>,
}

/// Formats with a mark of their own, by which they are found inside a folder too.
const PACKAGES: [Format; 4] = [
    Format { name: "Polygon package", recognises: polygon::recognises, read: polygon::read },
    Format { name: "Kattis package", recognises: kattis::recognises, read: kattis::read },
    Format {
        name: "testcase.ac folder",
        recognises: testcase_ac::recognises,
        read: testcase_ac::read,
    },
    Format {
        name: "Competitive Companion file",
        recognises: plain::is_companion,
        read: plain::read_companion,
    },
];

/// Formats that any folder or file fits, so they are tried last.
const FALLBACKS: [Format; 2] = [
    Format { name: "folder of pairs", recognises: Path::is_dir, read: plain::read_pairs },
    Format { name: "pasted statement", recognises: Path::is_file, read: pasted::read },
];

pub struct Package {
    /// As the user knows it.
    pub label: String,
    pub id: String,
    path: PathBuf,
}

#[derive(Serialize)]
pub struct Imported {
    pub problem: String,
    pub path: String,
    pub from: String,
    pub format: &'static str,
    pub cases: usize,
    pub took: Vec<String>,
    pub left: Vec<String>,
}

fn is_package(path: &Path) -> bool {
    PACKAGES.iter().any(|format| (format.recognises)(path))
}

/// The path itself or, for a zip, its content in a new folder under `scratch`.
fn unpacked(path: &Path, scratch: &Path, cancel: &Cancel) -> Result<PathBuf> {
    if !archive::is_zip(path) {
        return Ok(path.to_owned());
    }

    let folder = scratch.join("unpacked");
    let unpacked =
        Unpacking { keep_links: true, ..Unpacking::LARGE }.unpack(path, &folder, cancel)?;
    if let Some(repeated) = unpacked.repeated.iter().find(|it| it.differs) {
        bail!(
            Call,
            "{} holds two different files called {}; pack it again with one",
            files::name(path),
            repeated.name
        );
    }
    Ok(if is_package(&folder) { folder } else { archive::unwrapped(&folder) })
}

fn id_for(name: &str) -> String {
    // Polygon ends a zip's name with the revision and the system, as in `sum-7$linux`.
    let name =
        name.split_once('$').map_or(name, |(start, _)| start.trim_end_matches(char::is_numeric));
    let words =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

fn own_name(path: &Path) -> String {
    if path.is_dir() { files::name(path) } else { files::stem(path) }
}

/// The package at `path` or each of those below it, which last as long as `scratch`; and the
/// names of the entries beside those that hold none.
pub fn find(path: &Path, scratch: &Path, cancel: &Cancel) -> Result<(Vec<Package>, Vec<String>)> {
    let real = files::resolve(path)?;
    let root = unpacked(&real, scratch, cancel)?;
    let found = if is_package(&root) { Vec::new() } else { packages_below(&root) };

    let only_zips = || found.iter().all(|package| archive::is_zip(package));
    if found.is_empty() || (only_zips() && has_pairs(&root)) {
        let label = path.to_string_lossy().into_owned();
        return Ok((vec![Package { label, id: id_for(&own_name(&real)), path: root }], Vec::new()));
    }

    let mut others = files::children(&root);
    others.retain(|child| !found.iter().any(|package| package.starts_with(child)));

    let ids: Vec<_> = found.iter().map(|package| id_for(&own_name(package))).collect();
    let are_distinct = ids.iter().collect::<HashSet<_>>().len() == ids.len();
    let packages = found.into_iter().zip(ids).map(|(package, id)| {
        let relative = package.strip_prefix(&root).unwrap_or(&package);
        let id =
            if are_distinct { id } else { id_for(&relative.with_file_name(id).to_string_lossy()) };
        Package { label: path.join(relative).to_string_lossy().into_owned(), id, path: package }
    });
    Ok((packages.collect(), others.iter().map(|other| files::name(other)).collect()))
}

/// A package of text that came in no file: a pasted statement, or Competitive Companion's JSON. Its
/// id is made from its title, and is free unless the same page has been imported before.
pub fn received(content: &[u8], label: &str, scratch: &Path, catalog: &Catalog) -> Result<Package> {
    let text = encoding_rs::UTF_8.decode(content).0;
    let json = serde_json::from_str::<serde_json::Value>(&text).ok().filter(|it| it.is_object());
    let field = |name| json.as_ref().and_then(|it| it[name].as_str());

    let path = scratch.join(if json.is_some() { "received.json" } else { "received.txt" });
    fs::write(&path, content)?;
    if json.is_some() && !plain::is_companion(&path) {
        bail!(
            Call,
            "{label} is JSON, but no problem from Competitive Companion; send one with `name` and `tests`"
        );
    }

    let title = field("name").or(text.trim().lines().next()).unwrap_or_default();
    let stem = text::from_bytes(text::head(id_for(&title.replace('$', " ")).as_bytes(), 60));
    let stem = Some(stem.trim_matches(['-', '_'])).filter(|it| !it.is_empty()).unwrap_or("problem");

    // Many contests have a problem of one name.
    let is_another = |id: &String| {
        let known = Problem::load(&catalog.folder.join(id));
        json.is_some() && known.is_ok_and(|it| it.config.source.as_deref() != field("url"))
    };
    let mut ids =
        [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
    let id = ids.find(|id| !is_another(id)).expect("endless");
    Ok(Package { label: field("url").unwrap_or(label).into(), id, path })
}

/// Nearest first. Any zip counts, as it may hold one.
fn packages_below(root: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut level = vec![root.to_owned()];
    for _ in 0..DEEPEST {
        let children = level.iter().flat_map(|folder| files::children(folder));
        let (packages, others): (Vec<_>, _) = children
            .filter(|child| !child.is_symlink())
            .partition(|child| is_package(child) || archive::is_zip(child));
        found.extend(packages);
        level = others;
    }
    found
}

fn has_pairs(folder: &Path) -> bool {
    pairs::find(folder).is_ok_and(|cases| cases.iter().any(|it| it.has_input && it.has_answer))
}

pub fn import(
    package: &Package,
    catalog: &Catalog,
    engine: &Arc<Engine>,
    cancel: &Cancel,
) -> Result<Imported> {
    let had_folder = catalog.folder.exists();
    convert(package, catalog, engine, cancel).inspect_err(|_| {
        if !had_folder {
            let _ = fs::remove_dir(&catalog.folder);
        }
    })
}

fn convert(
    package: &Package,
    catalog: &Catalog,
    engine: &Arc<Engine>,
    cancel: &Cancel,
) -> Result<Imported> {
    let place = catalog
        .place_for(&package.id)
        .map_err(|error| error.with_remedy(Remedy::ChooseProblemId))?;

    let scratch = tempfile::tempdir()?;
    let path = unpacked(&package.path, scratch.path(), cancel)?.canonicalize()?;
    let format = PACKAGES.iter().chain(&FALLBACKS).find(|format| (format.recognises)(&path));
    let format = format.or_fault(Fault::Problem, "name a folder, a zip or a text file")?;
    let root = if path.is_dir() { &path } else { files::parent(&path) };
    engine.hide(&path);

    let mut draft = Draft::new(root, engine, cancel, StagedFolder::inside(&catalog.folder)?)?;
    (format.read)(&mut draft, &path).map_err(|error| error.blame(Fault::Problem))?;
    let (cases, took) = finish::finish(&mut draft, &package.id)?;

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
        left: draft.left,
    })
}
