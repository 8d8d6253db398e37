//! A problem's own files that are built with every submission in one language, and usually call it.
//!
//! They replace a submission's files of the same names, so editing a copy of them earns nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use tribunal_base::error::{Error, fault};
use tribunal_base::files;

use super::source::SourceFile;
use super::{Language, Languages};

#[derive(Clone, Serialize, Deserialize)]
pub struct Driver {
    pub files: Vec<SourceFile>,
    /// The one of them that starts the program, unless the submission does.
    pub start: Option<String>,
    /// The name that the submission's main file is given.
    pub submission: Option<String>,

    /// The words that it uses and does not define, and the modules that it imports.
    pub(super) wanted: BTreeSet<String>,
    pub(super) imports: BTreeSet<String>,
}

/// By the id of a language. With none, a submission is a whole program in any language.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Drivers(pub BTreeMap<String, Driver>);

impl Driver {
    /// A file system that ignores letter case would take the two for one.
    pub fn has_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| files::name(file.path()).eq_ignore_ascii_case(name))
    }

    pub fn asks_for(&self, name: &str) -> bool {
        self.submission.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name))
    }

    pub(super) fn asks_for_a_header(&self, languages: &Languages) -> bool {
        let extension = self.submission.as_ref().map(|name| files::extension(name.as_ref()));
        extension.is_some_and(|it| languages.by_extension(&it).is_none())
    }

    /// Those of `names` that it uses. The smaller of the two sets is the one that is gone through.
    pub(super) fn wanted_of<'a>(
        &'a self,
        names: &'a HashSet<String>,
    ) -> impl Iterator<Item = &'a String> {
        let are_few = names.len() < self.wanted.len();
        let of_few = are_few.then(|| names.iter().filter(|it| self.wanted.contains(*it)));
        let of_many = (!are_few).then(|| self.wanted.iter().filter(|it| names.contains(*it)));
        of_few.into_iter().flatten().chain(of_many.into_iter().flatten())
    }
}

impl Drivers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its own, or that of the nearest language which it is a dialect of.
    pub fn of(&self, language: &Language, languages: &Languages) -> Option<&Driver> {
        languages.lineage(language).find_map(|it| self.0.get(&it.id))
    }

    /// The language that a file of this extension is built in, and its driver.
    pub fn for_extension<'a>(
        &self,
        extension: &str,
        languages: &'a Languages,
    ) -> Option<(&'a Language, &Driver)> {
        let all = languages.all().iter();
        let served = all.filter_map(|language| Some((language, self.of(language, languages)?)));

        // A header is in the language whose driver asks for one.
        let fit = |(language, driver): &(&Language, &Driver)| {
            let is_asked_for = driver
                .submission
                .as_ref()
                .is_some_and(|it| files::extension(it.as_ref()) == extension);
            let is_header = language.headers.iter().any(|it| it == extension);
            [language.has_extension(extension), is_header && is_asked_for, is_header]
                .iter()
                .position(|it| *it)
        };
        served.filter(|it| fit(it).is_some()).min_by_key(fit)
    }

    pub fn ids(&self) -> String {
        self.0.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// For a submission that none of them is for.
    pub(super) fn refusal(&self, name: &str) -> Error {
        fault!(
            NotAProgram,
            "this problem's own program calls the submission, and has no driver for {name}; submit source in one of: {}",
            self.ids()
        )
    }
}
