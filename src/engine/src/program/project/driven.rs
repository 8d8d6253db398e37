//! Finds which of the submitted files a problem's driver should call.
//!
//! Under a driver no submitted file starts the program. So what counts is a file's name, and
//! whether it defines what the driver uses.

use std::path::Path;

use tribunal_base::error::{Result, bail, ensure};
use tribunal_base::files;

use super::{Belongs, Candidate, Part, Project, Rank};
use crate::program::{Driver, Drivers, Languages, SourceFile};

impl Driver {
    /// Reads a driver's files. Any error is about the key `main`.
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
            |word: &String| parts.iter().any(|part| !part.is_header && part.defines.contains(word));
        let wanted = parts
            .iter()
            .flat_map(|part| &part.words)
            .filter(|word| !is_defined(word))
            .cloned()
            .collect();
        let imports = parts.iter().flat_map(|part| &part.imports).cloned().collect();

        let start = match main {
            None => only_start(Project::new(parts, languages))?,
            Some(main) if Some(main) == submission => None,
            Some(main) => {
                // `main` may include the folder that the file is kept in.
                let file = files.iter().find(|file| Path::new(main).ends_with(file.path()));
                let Some(file) = file else {
                    bail!(Problem, "this is none of the driver's files; name one")
                };
                Some(file.path().to_string_lossy().into_owned())
            }
        };
        let submission = submission.map(Into::into);
        Ok(Self { files, start, submission, wanted, imports, adapter: None })
    }
}

fn only_start(project: Project) -> Result<Option<String>> {
    let mut candidates = project.candidates(&Drivers::default(), &|_, _| true);
    candidates
        .retain(|candidate| candidate.rank != Rank::Script && project.can_start(candidate.entry()));

    let best = project.best(&candidates);
    ensure!(
        best.len() < 2,
        Problem,
        "several of its files could start the program; name one with `main`"
    );
    Ok(best
        .first()
        .map(|candidate| project.parts[candidate.entry()].name.to_string_lossy().into_owned()))
}

impl Project<'_> {
    /// The driver that would start a program of this part.
    pub(super) fn driver_of<'d>(&self, at: usize, drivers: &'d Drivers) -> Option<&'d Driver> {
        let (_, driver) = drivers.for_extension(&self.parts[at].extension, self.languages)?;
        driver.start.is_some().then_some(driver)
    }

    pub(super) fn driven(&self, drivers: &Drivers, belongs: Belongs) -> Vec<Candidate> {
        let mut found: Vec<Candidate> = Vec::new();
        for (at, part) in self.parts.iter().enumerate() {
            let Some(driver) = self.driver_of(at, drivers) else { continue };
            let name = files::name(&part.name);
            let serves = self.serves(at, driver);

            let usual = match driver.has_file(&name) {
                _ if driver.asks_for(&name) => Rank::Named,
                true if serves => Rank::Helper,
                true => Rank::Accessory,
                false if part.is_header && !driver.asks_for_a_header(self.languages) => continue,
                false if serves => Rank::Main,
                false => Rank::Uncalled,
            };
            found.push(self.candidate(self.driven_from(at, driver, belongs), usual));
        }

        // Files that make one program together are one candidate.
        found.sort_by_key(|candidate| (candidate.rank, usize::MAX - candidate.members.len()));
        let mut is_taken = vec![false; self.parts.len()];
        found.retain(|candidate| {
            let is_new = !is_taken[candidate.entry()];
            if is_new {
                candidate.members.iter().for_each(|&at| is_taken[at] = true);
            }
            is_new
        });
        found
    }

    /// Returns `entry`, the other files that the driver needs, and everything that those use.
    pub(super) fn driven_from(
        &self,
        entry: usize,
        driver: &Driver,
        belongs: Belongs,
    ) -> Vec<usize> {
        let offered: Vec<_> = driver.wanted_of(&self.parts[entry].defines).collect();
        let may_join = |at: usize| {
            let part = &self.parts[at];
            let name = files::name(&part.name);
            let is_rival = offered.iter().any(|name| part.defines.contains(*name));
            let is_replaced = driver.has_file(&name) || driver.asks_for(&name);
            let is_beside = part.is_header || self.parts[entry].is_header;
            !is_replaced
                && (is_beside || !is_rival)
                && self.parts[entry].builds_with(part)
                && belongs(at, entry)
        };
        let is_needed = |&at: &usize| {
            let part = &self.parts[at];
            let is_imported = driver.imports.contains(&files::stem(&part.name));
            may_join(at)
                && part.counts_as_user()
                && (is_imported || (part.is_linked() && self.serves(at, driver)))
        };

        let mut members = self.uses.reached_from(entry, may_join);
        let mut is_member = vec![false; self.parts.len()];
        members.iter().for_each(|&at| is_member[at] = true);
        for other in (0..self.parts.len()).filter(is_needed) {
            if !is_member[other] {
                let more = self.uses.reached_from(other, |at| !is_member[at] && may_join(at));
                more.iter().for_each(|&at| is_member[at] = true);
                members.extend(more);
            }
        }
        members
    }

    /// Whether the part defines something that its driver uses.
    pub fn is_called(&self, at: usize, drivers: &Drivers) -> bool {
        self.driver_of(at, drivers).is_some_and(|driver| self.serves(at, driver))
    }

    fn serves(&self, at: usize, driver: &Driver) -> bool {
        driver.wanted_of(&self.parts[at].defines).next().is_some()
    }
}
