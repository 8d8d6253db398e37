//! Tells apart the packages in a folder or a zip, and gives each an id.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use tribunal_base::archive::{self, Unpacking};
use tribunal_base::cancel::Cancel;
use tribunal_base::error::{Result, bail};
use tribunal_base::{files, text};
use tribunal_engine::problem::{Catalog, Problem};

use super::{Settings, companion, is_package, pairs};

/// How far below the named folder packages are looked for, and through how many zips.
const DEEPEST: usize = 5;
const MAX_ZIPS: usize = 3;

pub struct Package {
    /// As the user knows it.
    pub label: String,
    pub id: String,
    pub(super) path: PathBuf,
    /// What the user named, with links resolved.
    pub(super) named: PathBuf,
}

/// What it unpacks lasts as long as `scratch`.
pub struct Finder<'a> {
    scratch: &'a Path,
    cancel: &'a Cancel,
    /// The zips share one allowance.
    unpacking: Unpacking,
    zips: usize,
    /// What holds no package, beside those that were found.
    pub passed_over: Vec<String>,
}

/// A package's label below the named path, and where it is.
type Found = (PathBuf, PathBuf);

impl<'a> Finder<'a> {
    pub fn new(scratch: &'a Path, settings: Settings, cancel: &'a Cancel) -> Self {
        let unpacking =
            Unpacking { keep_links: true, encoding: settings.encoding, ..Unpacking::LARGE };
        Self { scratch, cancel, unpacking, zips: 0, passed_over: Vec::new() }
    }

    /// The path itself or, for a zip, its content.
    pub(super) fn unpacked(&mut self, path: &Path) -> Result<PathBuf> {
        if !archive::is_zip(path) {
            return Ok(path.to_owned());
        }

        self.zips += 1;
        let folder = self.scratch.join(format!("unpacked-{}", self.zips));
        let unpacked = self.unpacking.unpack(path, &folder, self.cancel)?;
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

    /// The package at `path`, or each of those below it. With `is_one`, folders of pairs stay together.
    pub fn find(&mut self, path: &Path, is_one: bool) -> Result<Vec<Package>> {
        let named = files::resolve(path)?;
        let root = self.unpacked(&named)?;
        let found = self.search(Path::new(""), &root, is_one, MAX_ZIPS);

        let short = |(label, place): &Found| match label.as_os_str().is_empty() {
            true => id_for(&own_name(&named, named.is_dir())),
            false => {
                id_for(&own_name(label, place.is_dir() && !archive::is_named_like_a_zip(label)))
            }
        };
        let are_distinct = found.iter().map(short).collect::<HashSet<_>>().len() == found.len();

        let package = |one: &Found| {
            let long =
                || id_for(&one.0.with_file_name(short(one)).to_string_lossy().replace(".zip", ""));
            let label =
                if one.0.as_os_str().is_empty() { path.to_owned() } else { path.join(&one.0) };
            Package {
                label: label.to_string_lossy().into_owned(),
                id: if are_distinct { short(one) } else { long() },
                path: one.1.clone(),
                named: named.clone(),
            }
        };
        Ok(found.iter().map(package).collect())
    }

    /// Never empty: with nothing better, `root` itself is tried.
    fn search(&mut self, label: &Path, root: &Path, is_one: bool, zips_left: usize) -> Vec<Found> {
        let labelled = |place: &Path| match place.strip_prefix(root) {
            Ok(below) if place != root => label.join(below),
            _ => label.to_owned(),
        };
        if is_package(root) || !root.is_dir() {
            return vec![(label.into(), root.into())];
        }

        let (mut found, mut used, mut samples) = (Vec::new(), Vec::new(), Vec::new());
        for place in packages_below(root) {
            let inner = match zips_left > 0 && archive::is_zip(&place) {
                // One that cannot be unpacked says why when it is imported.
                true => self
                    .unpacked(&place)
                    .map(|inner| self.search(&labelled(&place), &inner, is_one, zips_left - 1))
                    .ok(),
                false => None,
            };
            let inner = inner.unwrap_or_else(|| vec![(labelled(&place), place.clone())]);

            let is_plain = !inner.iter().any(|it| is_package(&it.1));
            if is_plain && pairs::names_samples(&files::stem(&place)) {
                samples.extend(inner);
            } else {
                found.extend(inner);
                used.push(place);
            }
        }

        // Zips of pairs beside loose pairs are more of one problem, and not problems of their own.
        if !found.iter().any(|it| is_package(&it.1)) && pairs::holds_any(root) {
            used = if is_one { vec![root.into()] } else { pairs::tasks_in(root, DEEPEST) };
            found = used.iter().map(|place| (labelled(place), place.clone())).collect();
        } else if found.is_empty() {
            return if samples.is_empty() { vec![(label.into(), root.into())] } else { samples };
        }

        let mut others = files::children(root);
        others.retain(|child| !used.iter().any(|it| it.starts_with(child) || it == root));
        self.passed_over
            .extend(others.iter().map(|it| labelled(it).to_string_lossy().into_owned()));
        found
    }
}

fn id_for(name: &str) -> String {
    // Polygon ends a zip's name with the revision and the system, as in `sum-7$linux`.
    let name =
        name.split_once('$').map_or(name, |(start, _)| start.trim_end_matches(char::is_numeric));
    let words =
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

fn own_name(path: &Path, is_folder: bool) -> String {
    if is_folder { files::name(path) } else { files::stem(path) }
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

/// A package of text that came in no file: a pasted statement, or Competitive Companion's JSON. Its
/// id is made from its title, and is free unless the same page has been imported before.
pub fn received(
    content: &[u8],
    label: &str,
    settings: Settings,
    scratch: &Path,
    catalog: &Catalog,
) -> Result<Package> {
    let text = settings.decoded(content).0;
    let json = serde_json::from_str::<serde_json::Value>(&text).ok().filter(|it| it.is_object());
    let field = |name| json.as_ref().and_then(|it| it[name].as_str());

    let path = scratch.join(if json.is_some() { "received.json" } else { "received.txt" });
    fs::write(&path, content)?;
    if json.is_some() && !companion::file::recognises(&path) {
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
    Ok(Package { label: field("url").unwrap_or(label).into(), id, named: path.clone(), path })
}
