//! Turns another judge's package into an ordinary problem folder. Each format fills a `Draft`,
//! `finish` supplies what takes running programs, and the folder then appears whole or not at all.

mod draft;
mod finish;
mod kattis;
mod manifest;
mod pasted;
mod plain;
mod polygon;
mod testcase_ac;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::base::archive::{self, Unpacking};
use crate::base::files::{self, StagedFolder};
use crate::problem::{Catalog, pairs};
use crate::program::Workshop;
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
const OTHERS: [Format; 2] = [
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
fn opened(path: &Path, scratch: &Path) -> Result<PathBuf> {
    if !archive::is_zip(path) {
        return Ok(path.to_owned());
    }
    let folder = scratch.join("unpacked");
    Unpacking { keep_links: true, ..Unpacking::LARGE }.unpack(path, &folder)?;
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
pub fn find(path: &Path, scratch: &Path) -> Result<(Vec<Package>, Vec<String>)> {
    let real = files::resolve(path)?;
    let root = opened(&real, scratch)?;
    let (mut found, mut level) = (Vec::new(), vec![root.clone()]);
    for _ in (0..DEEPEST).filter(|_| !is_package(&root)) {
        let children = level.iter().flat_map(|folder| files::children(folder));
        let (packages, others): (Vec<_>, _) = children
            .filter(|child| !child.is_symlink())
            .partition(|child| is_package(child) || archive::is_zip(child));
        found.extend(packages);
        level = others;
    }
    let has_pairs = || {
        pairs::find(&root).is_ok_and(|cases| cases.iter().any(|it| it.has_input && it.has_answer))
    };
    if found.is_empty() || (found.iter().all(|package| archive::is_zip(package)) && has_pairs()) {
        let label = path.to_string_lossy().into_owned();
        return Ok((vec![Package { label, id: id_for(&own_name(&real)), path: root }], Vec::new()));
    }
    let mut others = files::children(&root);
    others.retain(|child| !found.iter().any(|package| package.starts_with(child)));
    let ids: Vec<_> = found.iter().map(|package| id_for(&own_name(package))).collect();
    let are_distinct = ids.iter().collect::<std::collections::HashSet<_>>().len() == ids.len();
    let packages = found.into_iter().zip(ids).map(|(package, id)| {
        let relative = package.strip_prefix(&root).unwrap_or(&package);
        let id =
            if are_distinct { id } else { id_for(&relative.with_file_name(id).to_string_lossy()) };
        Package { label: path.join(relative).to_string_lossy().into_owned(), id, path: package }
    });
    Ok((packages.collect(), others.iter().map(|other| files::name(other)).collect()))
}

pub fn import(
    package: &Package,
    catalog: &Catalog,
    workshop: &Workshop,
    jobs: usize,
) -> Result<Imported> {
    let had_folder = catalog.folder.exists();
    convert(package, catalog, workshop, jobs).inspect_err(|_| {
        if !had_folder {
            let _ = std::fs::remove_dir(&catalog.folder);
        }
    })
}

fn convert(
    package: &Package,
    catalog: &Catalog,
    workshop: &Workshop,
    jobs: usize,
) -> Result<Imported> {
    let place = catalog.place_for(&package.id).context("give a name with --id")?;
    let scratch = tempfile::tempdir()?;
    let path = opened(&package.path, scratch.path())?.canonicalize()?;
    let format = PACKAGES.iter().chain(&OTHERS).find(|format| (format.recognises)(&path));
    let format = format.context("name a folder, a zip or a text file")?;
    let root = if path.is_dir() { &path } else { files::parent(&path) };
    let workshop = workshop.hiding([path.clone()]);
    let mut draft = Draft::new(root, &workshop, StagedFolder::inside(&catalog.folder)?)?;
    (format.read)(&mut draft, &path)?;
    let (cases, took) = finish::finish(&mut draft, &package.id, jobs)?;
    ensure!(
        draft.staged.publish(&place)?,
        "{} already exists; choose another --id",
        place.display()
    );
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
