//! A driver is a set of the problem's files that is built with each submission in one language, and
//! that usually calls the submission.
//!
//! The driver's files replace a submission's files of the same names, so editing a copy of them
//! gains nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use tribunal_base::error::{Error, fault};
use tribunal_base::files;

use super::function::Adapter;
use super::source::SourceFile;
use super::{Language, Languages};

#[derive(Clone, Serialize, Deserialize)]
pub struct Driver {
    pub files: Vec<SourceFile>,
    /// The file that starts the program, unless the submission does.
    pub start: Option<String>,
    /// The name that the submission's main file is given.
    pub submission: Option<String>,

    /// The names that the driver uses and does not define.
    pub(super) wanted: BTreeSet<String>,
    /// The modules that the driver imports.
    pub(super) imports: BTreeSet<String>,
    /// If the driver was made from a function's signature, this fits it to each submission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) adapter: Option<Adapter>,
}

/// A problem's drivers, by language id. If there are none, a submission is a whole program in any
/// language.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Drivers(pub BTreeMap<String, Driver>);

impl Driver {
    /// Letter case is ignored, because some file systems ignore it.
    pub fn has_file(&self, name: &str) -> bool {
        self.files.iter().any(|file| files::name(file.path()).eq_ignore_ascii_case(name))
    }

    pub fn asks_for(&self, name: &str) -> bool {
        self.submission.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(name))
    }

    pub(super) fn asks_for_a_header(&self, languages: &Languages) -> bool {
        let extension = self.submission.as_ref().map(|name| files::extension(name.as_ref()));
        extension.is_some_and(|extension| languages.by_extension(&extension).is_none())
    }

    /// Returns those of `names` that the driver uses. It iterates over the smaller of the two sets.
    pub(super) fn wanted_of<'a>(
        &'a self,
        names: &'a HashSet<String>,
    ) -> impl Iterator<Item = &'a String> {
        let are_few = names.len() < self.wanted.len();
        let of_few = are_few.then(|| names.iter().filter(|name| self.wanted.contains(*name)));
        let of_many = (!are_few).then(|| self.wanted.iter().filter(|name| names.contains(*name)));
        of_few.into_iter().flatten().chain(of_many.into_iter().flatten())
    }
}

impl Drivers {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the language's driver, or else that of the nearest language that it is a dialect of.
    pub fn of(&self, language: &Language, languages: &Languages) -> Option<&Driver> {
        languages.lineage(language).find_map(|language| self.0.get(&language.id))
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
                .is_some_and(|name| files::extension(name.as_ref()) == extension);
            let is_header = language.headers.iter().any(|header| header == extension);
            [language.has_extension(extension), is_header && is_asked_for, is_header]
                .iter()
                .position(|fits| *fits)
        };
        served.filter(|pair| fit(pair).is_some()).min_by_key(fit)
    }

    pub fn ids(&self) -> String {
        self.0.keys().map(String::as_str).collect::<Vec<_>>().join(", ")
    }

    /// The error for a submission in a language that has no driver.
    pub(super) fn refusal(&self, name: &str) -> Error {
        fault!(
            NotAProgram,
            "this problem's own program calls the submission, and has no driver for {name}; submit source in one of: {}",
            self.ids()
        )
    }
}
