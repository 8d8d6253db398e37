//! Names the cases that the rules declare, as BAPCtools names them.
//!
//! Cases in lists share one series of numbers over the whole package. Folders in a list are
//! numbered within it.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::Value;
use tribunal_base::error::{Result, bail, ensure};
use tribunal_base::text;
use tribunal_engine::problem::check_case_name;

use super::rules::Rule;
use crate::import::kattis::data::{MAX_DEPTH, ROOTS};

const MAX_ENTRIES: usize = 50_000;

/// The settings that a rule inherits from its folder, unless it has its own.
#[derive(Clone, Copy, Default)]
pub struct Inherited<'a> {
    /// This is `None` if any accepted submission may give the answers, and `Some(None)` if none
    /// may.
    pub solution: Option<Option<&'a str>>,
    pub salt: &'a str,
    pub retries: u32,
}

impl<'a> Inherited<'a> {
    fn under(self, rule: &'a Rule) -> Self {
        Self {
            solution: rule.solution.as_ref().map(Option::as_deref).or(self.solution),
            salt: rule.salt.as_deref().unwrap_or(self.salt),
            retries: rule.retries.unwrap_or(self.retries),
        }
    }
}

#[derive(Clone)]
pub(crate) struct DeclaredCase<'a> {
    /// The case's path under `data/`, without an extension.
    pub name: String,
    pub rule: &'a Rule,
    pub inherited: Inherited<'a>,
    pub count: i64,
    /// For an included case, the position of the one that it repeats.
    pub original: Option<usize>,
    /// Whether a list or a `count` put a number into its name.
    pub is_numbered: bool,
}

#[derive(Default)]
pub(crate) struct Plan<'a> {
    pub cases: Vec<DeclaredCase<'a>>,
    /// Each folder's name with its settings.
    pub settings: Vec<(String, &'a Value)>,
    pub unknown_keys: Vec<&'a str>,

    positions: HashMap<String, usize>,
    /// The cases of each rule so far, by its key.
    by_key: HashMap<&'a str, Vec<Range<usize>>>,
    last_number: usize,
    number_width: usize,
    entries: usize,
}

/// The folder that a rule is in.
#[derive(Clone)]
struct Place<'a> {
    name: String,
    inherited: Inherited<'a>,
    is_numbered: bool,
}

impl<'a> Plan<'a> {
    pub fn new(root: &'a Rule) -> Result<Self> {
        let is_table = !root.children.is_numbered && !root.gives_input();
        ensure!(is_table, Problem, "its top must be a table `data` of folders such as `secret`");

        let number_width = count_numbered(root, 0)?.to_string().len();
        let mut plan = Self { number_width, ..Self::default() };
        let top =
            Place { name: String::new(), inherited: Inherited::default(), is_numbered: false };
        plan.add_folder(root, top)?;
        Ok(plan)
    }

    fn add_folder(&mut self, folder: &'a Rule, place: Place<'a>) -> Result<()> {
        let inherited = place.inherited.under(folder);
        self.unknown_keys.extend(folder.unknown_keys.iter().map(String::as_str));
        self.settings.extend(folder.folder_settings.iter().map(|own| (place.name.clone(), own)));

        // Included cases are looked up first, since a folder cannot include its own.
        let included = folder.include.iter().map(|key| self.cases_of(key));
        let included = included.collect::<Result<Vec<_>>>()?;

        let (entries, is_list) = (&folder.children.entries, folder.children.is_numbered);
        let width = entries.iter().filter(|(_, rule)| rule.is_folder()).count().to_string().len();
        let mut folders = 0;
        for (key, rule) in entries {
            // The other folders at the top test the validators, and come last in the numbering.
            if place.name.is_empty() && !(ROOTS.contains(&key.as_str()) && rule.is_folder()) {
                continue;
            }

            let start = self.cases.len();
            let is_numbered = place.is_numbered || is_list;
            let mut inner = Place { name: place.name.clone(), inherited, is_numbered };
            if rule.is_folder() {
                folders += 1;
                let own = if is_list { numbered(folders, width, key) } else { key.clone() };
                inner.name = self.name_in(&place.name, &own)?;
                self.add_folder(rule, inner)?;
            } else {
                self.add_cases(key, rule, &inner, is_list)?;
            }
            self.by_key.entry(key).or_default().push(start..self.cases.len());
        }

        for position in included.into_iter().flatten() {
            let case = self.cases[position].clone();
            let name =
                self.name_in(&place.name, case.name.rsplit('/').next().unwrap_or_default())?;
            let is_numbered = case.is_numbered || place.is_numbered;
            let original = case.original.or(Some(position));
            self.add(DeclaredCase { name, is_numbered, original, ..case })?;
        }
        Ok(())
    }

    fn add_cases(
        &mut self,
        key: &str,
        rule: &'a Rule,
        place: &Place<'a>,
        is_listed: bool,
    ) -> Result<()> {
        self.unknown_keys.extend(rule.unknown_keys.iter().map(String::as_str));
        let counts = rule.counts()?;
        let width = suffix_width(&counts);

        for count in counts {
            let mut own = key.strip_suffix(".in").unwrap_or(key).to_owned();
            if is_listed {
                self.last_number += 1;
                own = numbered(self.last_number, self.number_width, &own);
            }
            if rule.count.is_some() {
                own += &format!("-{count:0width$}");
            }

            let name = self.name_in(&place.name, &own)?;
            let is_numbered = place.is_numbered || rule.count.is_some();
            let inherited = place.inherited.under(rule);
            if rule.gives_input() || !rule.is_displayed {
                self.add(DeclaredCase {
                    name,
                    rule,
                    inherited,
                    count,
                    original: None,
                    is_numbered,
                })?;
            }
        }
        Ok(())
    }

    fn add(&mut self, case: DeclaredCase<'a>) -> Result<()> {
        if let Some(&known) = self.positions.get(&case.name) {
            let is_included_again =
                case.original.is_some() && case.original == self.cases[known].original;
            ensure!(is_included_again, Problem, "two cases are named {}", case.name);
            return Ok(());
        }

        self.positions.insert(case.name.clone(), self.cases.len());
        self.cases.push(case);
        Ok(())
    }

    fn cases_of(&self, key: &str) -> Result<Range<usize>> {
        match self.by_key.get(key).map(Vec::as_slice) {
            Some([only]) => Ok(only.clone()),
            Some(_) => bail!(Problem, "the included `{}` names several entries", text::line(key)),
            None => bail!(Problem, "the included `{}` names no earlier entry", text::line(key)),
        }
    }

    /// Every entry gets its name here, so this is also where they are counted.
    fn name_in(&mut self, folder: &str, own: &str) -> Result<String> {
        self.entries += 1;
        let fits = self.entries <= MAX_ENTRIES;
        ensure!(fits, Problem, "it has over {MAX_ENTRIES} cases and folders");
        ensure!(!own.contains('/'), Problem, "the name `{}` has a slash", text::line(own));

        let name = if folder.is_empty() { own.into() } else { format!("{folder}/{own}") };
        check_case_name(&name)?;
        Ok(name)
    }
}

fn count_numbered(folder: &Rule, depth: usize) -> Result<usize> {
    ensure!(depth <= MAX_DEPTH, Problem, "its cases lie over {MAX_DEPTH} folders deep");
    let count = |(_, rule): &(String, Rule)| match (rule.is_folder(), folder.children.is_numbered) {
        (true, _) => count_numbered(rule, depth + 1),
        (false, true) => Ok(rule.counts()?.len()),
        (false, false) => Ok(0),
    };
    folder.children.entries.iter().map(count).sum()
}

fn numbered(number: usize, width: usize, key: &str) -> String {
    let dash = if key.is_empty() { "" } else { "-" };
    format!("{number:0width$}{dash}{key}")
}

/// Only an unbroken run of numbers is padded.
fn suffix_width(counts: &[i64]) -> usize {
    let ends = counts.iter().min().zip(counts.iter().max());
    let is_run = ends.is_some_and(|(least, most)| most.abs_diff(*least) == counts.len() as u64 - 1);
    counts.iter().filter(|_| is_run).map(|count| count.to_string().len()).max().unwrap_or(0)
}
