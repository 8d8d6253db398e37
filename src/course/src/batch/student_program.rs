//! One program that a student handed in, and how it becomes a submission.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::units::MIB;
use tribunal_engine::program::{
    Drivers, Language, Languages, Source, SourceFile, check_folder_size,
};

use super::work::StudentFile;
use crate::assignment::Allowed;

#[derive(Clone, Default)]
pub struct StudentProgram {
    /// The files that the program visibly uses, with the main file first. If it is not known which
    /// of several programs is meant, these are their main files.
    pub items: Vec<Arc<StudentFile>>,
    /// Further files that the program may use, although nothing in its source shows that.
    pub(super) spare: Vec<Arc<StudentFile>>,
    /// The language's id, or `None` for a script.
    pub(super) language: Option<String>,
    /// Whether the engine must use that language instead of detecting one.
    pub(super) is_chosen: bool,
    /// Whether `items` are a whole submission to the site, in which the engine finds the main file.
    pub(super) is_unordered: bool,
    /// Whether a Makefile builds it, which may use any of its files.
    pub(super) is_made: bool,
}

/// Converts a source from `encoding` to UTF-8, unless it is valid UTF-8 already.
pub(crate) fn decoded(bytes: Vec<u8>, encoding: Option<&'static Encoding>) -> Vec<u8> {
    match encoding.filter(|_| str::from_utf8(&bytes).is_err()) {
        Some(encoding) => encoding.decode(&bytes).0.into_owned().into(),
        None => bytes,
    }
}

fn check_size(label: &str, items: &[&Arc<StudentFile>]) -> Result<()> {
    let sizes = items.iter().flat_map(|item| item.path.metadata()).map(|file| file.len());
    check_folder_size(label, items.len(), sizes.fold(0, u64::saturating_add))
}

impl StudentProgram {
    /// Lists the files by their paths in the download.
    pub fn label(&self) -> String {
        self.items.iter().map(|item| item.label.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// Sets the language for a main file with this extension. The error says why such a file cannot
    /// be graded.
    pub(super) fn allowed_by(
        self,
        allowed: &Allowed,
        extension: &str,
        drivers: &Drivers,
    ) -> Result<Self, String> {
        let (language, is_chosen) = allowed.language_for(extension, drivers)?;
        Ok(Self { language: language.map(|language| language.id.clone()), is_chosen, ..self })
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        self.items.first().map(|item| &item.path) == other.items.first().map(|item| &item.path)
    }

    pub(super) fn language_in<'a>(&self, languages: &'a Languages) -> Result<Option<&'a Language>> {
        self.language.as_deref().map_or(Ok(None), |id| languages.by_id(id))
    }

    /// Reads the program as a folder, so that it is built exactly as `grade` would build that
    /// folder.
    pub(super) fn source(
        &self,
        languages: &Languages,
        encoding: Option<&'static Encoding>,
    ) -> Result<Source> {
        let label = self.label();
        let mut items: Vec<_> = self.items.iter().chain(&self.spare).collect();
        if check_size(&label, &items).is_err() && !self.is_made {
            items.truncate(self.items.len());
        }
        check_size(&label, &items)?;

        let holds_all = |above: &&Path| items.iter().all(|item| item.name.starts_with(above));
        let root = items[0].name.ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
        let language = self.language_in(languages)?;

        let mut files: Vec<SourceFile> = Vec::new();
        for item in &items {
            let name = item.name.strip_prefix(root).unwrap_or(&item.name).iter();
            let name: PathBuf =
                name.map(|part| files::shortened(&part.to_string_lossy())).collect();
            if files.iter().all(|file| file.path() != name) {
                let bytes = files::read(&item.path, 64 * MIB)?;
                let is_code = files.is_empty()
                    || language.is_some_and(|language| language.is_code(&files::extension(&name)));
                let is_declared = language.is_some_and(|language| language.is_declared_in(&bytes));
                files.push(SourceFile::new(
                    name,
                    decoded(bytes, encoding.filter(|_| is_code && !is_declared)),
                ));
            }
        }

        let lang = self.language.clone().filter(|_| self.is_chosen);
        let mut source = Source { lang, ..Source::folder(&label, files) };
        source.entry.take_if(|_| self.is_unordered && self.items.len() > 1);
        Ok(source)
    }
}
