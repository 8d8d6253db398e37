//! Takes the files under `include/`, which Kattis adds to every submission. Code becomes a driver,
//! and data goes into each case's working folder.

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_engine::problem::CaseEntry;
use tribunal_engine::program::Language;

use crate::import::draft::Draft;
use crate::import::programs::UNKNOWN_LANGUAGE;

const DEFAULT: &str = "include/default";

impl<'a> Draft<'a> {
    /// Returns our language for one of Kattis's language codes.
    pub(super) fn kattis_language(&self, code: &str) -> Option<&'a Language> {
        let id = match code {
            "python3" | "python3numpy" => "python",
            "cppgmp" => "cpp",
            "cgmp" => "c",
            _ => code,
        };
        self.engine.languages().by_id(id).ok()?
    }
}

pub fn take(draft: &mut Draft, package: &Path) -> Result<()> {
    for folder in files::children(&package.join("include")) {
        match draft.kattis_language(&files::name(&folder)) {
            _ if folder.ends_with(DEFAULT) => take_default(draft, &folder)?,
            None => draft.leave(&folder, UNKNOWN_LANGUAGE),
            Some(language) => {
                let paths = files::children(&folder);
                draft.add_driver(language, &paths, None)?;
                let is_code = |path: &Path| language.is_code(&files::extension(path));
                for data in paths.iter().filter(|path| path.is_file() && !is_code(path)) {
                    let reason = "it is there when a submission is built, but not when it runs";
                    draft.lose_file(data, reason);
                }
            }
        }
    }
    Ok(())
}

fn take_default(draft: &mut Draft, folder: &Path) -> Result<()> {
    // A case that has a folder of its own files needs these files in that folder too.
    let own: Vec<_> = draft.config.cases.iter().filter_map(|entry| entry.files.clone()).collect();
    for path in draft.files_at(folder)? {
        if draft.engine.languages().is_code(&files::extension(&path)) {
            let reason = "it is not built with submissions; move it to the folder of its language";
            draft.lose_file(&path, reason);
        }
        for home in own.iter().map(String::as_str).chain([DEFAULT]) {
            let name = format!("{home}/{}", path.strip_prefix(folder)?.display());
            draft.write(&name, draft.open(&path)?)?;
        }
    }

    if draft.has_written(DEFAULT) {
        let everywhere = CaseEntry {
            patterns: vec!["*".into()],
            files: Some(DEFAULT.into()),
            ..CaseEntry::default()
        };
        draft.config.cases.insert(0, everywhere);
    }
    Ok(())
}
