//! Decides which of a student's files answer which problem. It never guesses between two.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use super::collect::{Collector, Item, start_of};
use super::names::Matcher;
use crate::files;
use crate::program::Languages;
use crate::units::MIB;

/// What a student handed in for one problem.
#[derive(Clone, Default)]
pub struct Handed {
    pub items: Vec<Item>,
    /// The file or folder to build. `None` when the items are not one program.
    pub program: Option<PathBuf>,
}

pub struct Placer<'a> {
    pub matcher: &'a Matcher,
    pub languages: &'a Languages,
    /// The ids of the problems that the matcher knows.
    pub ids: Vec<&'a str>,
    /// How many of them, from the first, were asked for. With none asked for, all count.
    pub selected: usize,
}

impl Placer<'_> {
    fn is_source(&self, item: &Item) -> bool {
        self.languages.by_extension(&files::extension(&item.name)).is_some()
            || start_of(&item.path).starts_with(b"#!")
    }

    fn is_header(&self, item: &Item) -> bool {
        self.languages
            .all()
            .iter()
            .any(|language| language.headers.contains(&files::extension(&item.name)))
    }

    /// The problems that the item's own name holds or, failing that, the nearest folder's.
    fn named_problems(&self, item: &Item) -> Vec<usize> {
        let folders =
            files::parent(&item.name).iter().rev().map(|name| name.to_string_lossy().into_owned());
        let names = [files::stem(&item.name)].into_iter().chain(folders).filter(|_| !item.is_loose);
        names
            .map(|name| self.matcher.problems_in(&name))
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    }

    pub fn place(
        &self,
        items: Vec<Item>,
        collector: &mut Collector,
    ) -> Result<BTreeMap<usize, Handed>> {
        let mut placed: BTreeMap<usize, Vec<Item>> = BTreeMap::new();
        for item in items {
            let problem = match self.named_problems(&item)[..] {
                _ if !self.is_source(&item) && !self.is_header(&item) => {
                    Err("it is in no known language".into())
                }
                [] if self.selected == 1 => Ok(0),
                [] if item.is_loose => {
                    Err("it is in no student's folder; for STUDENT.ext, give one --problem".into())
                }
                [] => {
                    Err("its name holds no problem's id or alias; rename it, or give one --problem"
                        .into())
                }
                [problem] if problem < self.selected || self.selected == 0 => Ok(problem),
                [problem] => {
                    Err(format!("it is for {}, which no --problem names", self.ids[problem]))
                }
                [a, b, ..] => Err(format!(
                    "its name holds both {} and {}; rename it",
                    self.ids[a], self.ids[b]
                )),
            };
            match problem {
                Ok(problem) => placed.entry(problem).or_default().push(item),
                Err(reason) => collector.leave(&item.label, reason),
            }
        }
        let mut handed = BTreeMap::new();
        for (problem, items) in placed {
            if items.iter().any(|item| self.is_source(item)) {
                handed.insert(problem, Handed { program: self.program(&items, collector)?, items });
            } else {
                items
                    .iter()
                    .for_each(|item| collector.leave(&item.label, "it is a header with no source"));
            }
        }
        Ok(handed)
    }

    /// Several files are one program if they share a language and only one of them can start it.
    fn program(&self, items: &[Item], collector: &mut Collector) -> Result<Option<PathBuf>> {
        if let [only] = items {
            return Ok(Some(only.path.clone()));
        }
        let sources: Vec<_> = items.iter().filter(|item| self.is_source(item)).collect();
        let texts: Vec<_> = sources
            .iter()
            .map(|item| files::read_text(&item.path, 16 * MIB).unwrap_or_default())
            .collect();
        let language = |item: &Item| self.languages.by_extension(&files::extension(&item.name));
        let Some(first) = language(sources[0]) else { return Ok(None) };
        let is_compiled_together = first.compile.iter().any(|word| word == "{sources}");
        let can_start = |at: &usize| {
            let stem = files::stem(&sources[*at].name);
            let imports_it = |text: &String| {
                text.lines().any(|line| {
                    ["import", "require", "mod "].iter().any(|word| line.contains(word))
                        && line.contains(&stem)
                })
            };
            match is_compiled_together {
                true => texts[*at].contains("main(") || texts[*at].contains("main ("),
                false => {
                    !texts.iter().enumerate().any(|(other, text)| other != *at && imports_it(text))
                }
            }
        };
        let starts: Vec<_> = (0..sources.len()).filter(can_start).collect();
        let are_alike =
            sources.iter().all(|item| language(item).is_some_and(|own| own.id == first.id));
        if !are_alike || (starts.len() != 1 && sources.len() > 1) {
            return Ok(None);
        }
        // Copied to a folder of their own, so that the compiler sees these files and no others.
        let entry = sources[starts.first().copied().unwrap_or(0)];
        let folder = collector.new_folder();
        for item in items {
            let mut name = item
                .name
                .strip_prefix(entry.name.parent().unwrap_or(&entry.name))
                .unwrap_or(&item.name)
                .to_owned();
            if item.path == entry.path && !is_compiled_together {
                name = name.with_file_name("main").with_extension(files::extension(&name));
            }
            let copy = folder.join(name);
            std::fs::create_dir_all(files::parent(&copy))?;
            if copy.exists() || std::fs::copy(&item.path, copy).is_err() {
                return Ok(None);
            }
        }
        Ok(Some(folder))
    }
}
