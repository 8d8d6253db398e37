//! A package that Tribunal exported also carries the original problem. If the package is unchanged,
//! we import that problem, and so keep the settings that Kattis's format cannot express.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::toml_file::TomlFile;
use tribunal_engine::problem::{CONFIG, Config};

use crate::export::{MANIFEST, Manifest, ORIGINAL};
use crate::import::draft::Draft;

/// Takes the original problem if possible, and returns whether it did.
pub fn take(draft: &mut Draft, package: &Path) -> Result<bool> {
    let zip = package.join(ORIGINAL);
    if !zip.is_file() {
        return Ok(false);
    }

    let folder = draft.unpack(&zip)?;
    let read = |name: &str| {
        let text = draft.text(&folder.join(name));
        text.map(|text| TomlFile { path: Path::new(ORIGINAL).join(name), text })
    };
    let (manifest, config): (Manifest, _) = (read(MANIFEST)?.parse()?, read(CONFIG)?);
    if manifest.digest != Manifest::digest_of(package)? {
        draft.leave(&zip, "the package has changed since it was exported, so its own rules hold");
        return Ok(false);
    }

    let config = Config::parse(&config)?;
    for path in draft.files_at(&folder)? {
        let name = path.strip_prefix(&folder)?.to_string_lossy();
        if ![MANIFEST, CONFIG].contains(&&*name) {
            draft.write(&name, draft.open(&path)?)?;
        }
    }

    draft.keeps_duplicates = true;
    let needs_answers = config.interactor.is_none() || config.checker.is_some();
    for (case, exported) in &manifest.cases {
        let [input, answer] =
            ["in", "ans"].map(|extension| draft.path_of(&format!("data/{exported}.{extension}")));
        let answer = Some(answer?)
            .filter(|path| needs_answers || path.metadata().is_ok_and(|file| file.len() > 0));
        draft.copy_case(case, &input?, answer.as_deref())?;
    }

    draft.config = config;
    // An export writes no aliases, and one from a package could take another problem's name.
    draft.config.aliases.clear();
    draft.mark_handled(package);
    Ok(true)
}
