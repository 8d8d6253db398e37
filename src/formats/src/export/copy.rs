//! Writes a problem's settings with every program that they name, as a self-contained folder.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::{archive, files};
use tribunal_engine::problem::{CONFIG, Config, ProgramEntry};
use tribunal_engine::program::{Source, SourceFile};

use super::Writer;

impl Writer<'_> {
    /// Writes `config`, which is the problem's own or a part of it, with its programs. A header
    /// whose digest is in `withheld` is left out.
    pub(super) fn add_problem(&self, mut config: Config, withheld: &HashSet<Digest>) -> Result<()> {
        let (problem, languages) = (self.open.problem, self.open.engine().languages());
        let moved = |entry: ProgramEntry| {
            self.add_program(&entry.path, &problem.source(&entry, languages)?, withheld)
        };

        let input = &mut config.input;
        for entry in
            config.reference.iter_mut().chain(&mut input.validator).chain(&mut input.generator)
        {
            entry.path = moved(entry.clone())?;
        }
        for entry in config.checker.iter_mut().chain(&mut config.interactor) {
            entry.path = moved((&*entry).into())?;
        }
        for entry in &mut config.generate {
            entry.path = moved((&*entry).into())?;
        }
        for entry in &mut config.solutions {
            entry.path = moved((&*entry).into())?;
        }

        // Drivers are kept under the ids as they were written, which may differ in letter case.
        for (id, entry) in &mut config.driver {
            let folder = format!("driver/{}", id.to_lowercase());
            let driver = &self.open.judge.snapshot.drivers.0[&id.to_lowercase()];
            self.add_files(&folder, &driver.files)?;
            entry.files = vec![folder];
            entry.main = entry.main.take().map(|main| driver.start.clone().unwrap_or(main));
        }

        let settings = &self.open.judge.snapshot.build;
        for (path, jar) in config.libraries.java.iter_mut().zip(&settings.jars) {
            self.add(place_for(path), &*jar.content.bytes()?)?;
            *path = place_for(path).to_string_lossy().into_owned();
        }
        let make = config.make.as_mut().zip(settings.make.as_ref());
        if let Some((entry, make)) = make.filter(|(_, make)| !make.files.is_empty()) {
            self.add_files("make", &make.files)?;
            entry.files = vec!["make".into()];
        }

        for folder in config.cases.iter().filter_map(|entry| entry.files.as_ref()) {
            for (name, path) in problem.data_files(folder)? {
                self.add(place_for(folder).join(name), File::open(path)?)?;
            }
        }
        for folder in config.cases.iter_mut().filter_map(|entry| entry.files.as_mut()) {
            *folder = place_for(folder).to_string_lossy().into_owned();
        }

        self.add_statements()?;
        self.add_text(CONFIG, &config.to_toml()?)
    }

    /// Writes a program with its headers, and returns its new path.
    pub(super) fn add_program(
        &self,
        path: &str,
        source: &Source,
        withheld: &HashSet<Digest>,
    ) -> Result<String> {
        let (place, own) = (place_for(path), source.files());
        let others = own.iter().copied().skip(usize::from(!source.is_folder()));
        let others = others.filter(|file| !withheld.contains(&file.content.digest));

        if source.is_folder() {
            // The program's folder may be the problem's own.
            let is_not_config = |file: &&SourceFile| place.join(file.path()) != Path::new(CONFIG);
            self.add_files(&place, others.filter(is_not_config))?;
        } else {
            self.add(&place, &*own[0].content.bytes()?)?;
            self.add_files(place.parent().unwrap_or(Path::new("")), others)?;
        }
        Ok(place.to_string_lossy().into_owned())
    }
}

/// Returns where a file goes in the copy. One from `reference/` goes into `programs/`.
fn place_for(written: &str) -> PathBuf {
    let path = PathBuf::from(written.replace('\\', "/"));
    let below =
        path.iter().skip_while(|part| ["..", ".", "reference"].iter().any(|name| part == name));
    archive::inside(&path).unwrap_or_else(|| {
        let below = archive::inside(&below.collect::<PathBuf>());
        Path::new("programs").join(below.unwrap_or(files::name(&path).into()))
    })
}
