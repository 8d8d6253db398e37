//! A problem's own files that are built with every submission in one language, and usually call it.
//!
//! They replace a submission's files of the same names, so editing a copy of them earns nothing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use tribunal_base::error::{Error, Result, bail, ensure, fault};
use tribunal_base::files;

use super::project::{Part, Project, Rank};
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
    wanted: BTreeSet<String>,
    pub(super) imports: BTreeSet<String>,
}

/// By the id of a language. With none, a submission is a whole program in any language.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Drivers(pub BTreeMap<String, Driver>);

impl Driver {
    /// An error is about `main`.
    pub fn new(
        files: Vec<SourceFile>,
        main: Option<&str>,
        submission: Option<&str>,
        languages: &Languages,
    ) -> Result<Self> {
        let mut parts = Vec::new();
        for file in &files {
            parts.extend(
                Part::read(file.path(), &file.content.bytes()?, languages).map(Part::meant),
            );
        }

        let is_defined =
            |word: &String| parts.iter().any(|it| !it.is_header && it.defines.contains(word));
        let wanted =
            parts.iter().flat_map(|it| &it.words).filter(|it| !is_defined(it)).cloned().collect();
        let imports = parts.iter().flat_map(|it| &it.imports).cloned().collect();

        let start = match main {
            None => only_start(Project::new(parts, languages))?,
            Some(main) if Some(main) == submission => None,
            Some(main) => {
                // It may be written with the folder that it is kept in.
                let file = files.iter().find(|file| Path::new(main).ends_with(file.path()));
                let Some(file) = file else {
                    bail!(Problem, "this is none of the driver's files; name one")
                };
                Some(file.path().to_string_lossy().into_owned())
            }
        };
        Ok(Self { files, start, submission: submission.map(Into::into), wanted, imports })
    }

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

fn only_start(project: Project) -> Result<Option<String>> {
    let mut candidates = project.candidates(&Drivers::default(), &|_, _| true);
    candidates.retain(|it| it.rank != Rank::Script && project.can_start(it.entry()));

    let best = project.best(&candidates);
    ensure!(
        best.len() < 2,
        Problem,
        "several of its files could start the program; name one with `main`"
    );
    Ok(best.first().map(|it| project.parts[it.entry()].name.to_string_lossy().into_owned()))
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
