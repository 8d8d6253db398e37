//! Creates a problem, either as a working skeleton or as an editable copy of another.
//!
//! The folder appears complete or not at all, and never replaces an existing one.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;

use toml_edit::DocumentMut;
use tribunal_base::error::{Result, bail, ensure};
use tribunal_base::files;
use tribunal_base::staging::StagedFolder;
use tribunal_engine::problem::{CONFIG, Catalog, Problem, RECORD, ensure_inside};
use tribunal_engine::program::{Language, Languages};

const SKELETON: [(&str, &str); 4] = [
    (CONFIG, include_str!("skeleton/problem.toml")),
    ("statement.md", include_str!("skeleton/statement.md")),
    ("tests/sample/1.in", include_str!("skeleton/sample.in")),
    ("tests/sample/1.out", include_str!("skeleton/sample.out")),
];

const FUNCTION_SKELETON: [(&str, &str); 4] = [
    (CONFIG, include_str!("skeleton/function/problem.toml")),
    ("statement.md", include_str!("skeleton/function/statement.md")),
    ("tests/sample/1.in", include_str!("skeleton/function/sample.in")),
    ("tests/sample/1.out", include_str!("skeleton/function/sample.out")),
];

/// What a new problem starts from.
pub enum Start<'a> {
    Copy(&'a Problem),
    /// A skeleton whose reference is written in the given language.
    Skeleton(&'a Language, &'a Languages),
    /// Like `Skeleton`, for a problem that asks for a function.
    Function(&'a Language, &'a Languages),
}

/// Creates the problem and returns its folder. A copy also gets the original's reference and helper
/// files, even if those were kept outside its folder.
pub fn create(catalog: &Catalog, id: &str, start: Start) -> Result<PathBuf> {
    let place = catalog.place_for(id)?;
    let staged = StagedFolder::inside(&catalog.folder)?;

    match start {
        Start::Copy(original) => copy(original, id, &staged)?,
        Start::Skeleton(language, languages) | Start::Function(language, languages) => {
            let (skeleton, solvers) = match matches!(start, Start::Function(..)) {
                true => (FUNCTION_SKELETON, include_str!("skeleton/function/solvers.toml")),
                false => (SKELETON, include_str!("skeleton/solvers.toml")),
            };
            let (solver, entry, code) = solver(solvers, language, languages)?;
            staged.add(solver, code.as_bytes())?;
            for (name, text) in skeleton {
                staged.add(
                    name,
                    text.replace("{id}", id).replace("{reference}", &entry).as_bytes(),
                )?;
            }
        }
    }

    ensure!(staged.publish(&place)?, Call, "{} already exists; choose another id", place.display());
    Ok(place)
}

/// Returns the skeleton's reference: its file name, its value in `problem.toml`, and its code.
fn solver(
    solvers: &str,
    language: &Language,
    languages: &Languages,
) -> Result<(String, String, String)> {
    let extension = &language.extensions[0];
    let solvers: BTreeMap<String, String> = toml::from_str(solvers)?;
    let Some(code) = solvers.get(extension) else {
        bail!(
            Call,
            "there is no skeleton in {}; start with another language, and replace its solver",
            language.name
        );
    };

    let file = format!("solver.{extension}");
    let is_default =
        languages.by_extension(extension).is_some_and(|default| default.id == language.id);
    let entry = if is_default {
        format!("{file:?}")
    } else {
        format!("{{ path = {file:?}, lang = {:?} }}", language.id)
    };
    Ok((file, entry, code.clone()))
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
        let path = original.default_reference()?;
        let mut name = files::name(&path);
        if !path.starts_with(&original.folder) {
            name = format!("solver.{}", files::extension(&path));
            staged.add(&name, File::open(path)?)?;
        }
        config["reference"] = toml_edit::value(name);
    }
    // A copy with a new id must not take over the original's aliases.
    if id != original.id {
        config.remove("aliases");
    }

    staged.add(CONFIG, config.to_string().as_bytes())?;
    Ok(())
}
