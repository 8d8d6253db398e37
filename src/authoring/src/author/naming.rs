//! Chooses the group and the name of a new case.

use std::collections::{HashMap, HashSet};

use tribunal_base::error::{Result, fault};
use tribunal_base::remedy::Remedy;
use tribunal_engine::problem::{Problem, check_case_name};
use tribunal_sandbox::Blob;

pub const DEFAULT_GROUP: &str = "secret";

/// How new cases are to be named.
#[derive(Clone, Default)]
pub struct Naming {
    /// If `None`, a case goes into the group whose `where` it meets, or into the default group when
    /// no group has a `where`.
    pub group: Option<String>,
    /// The exact name, for a single case.
    pub name: Option<String>,
    /// Without an exact name, a case is named with this prefix and the next free number.
    pub prefix: &'static str,
}

/// Hands out case names that are not yet in use.
pub struct Names<'a> {
    problem: &'a Problem,
    naming: Naming,
    /// The names in use, in lower case, since names that differ only in letter case collide on
    /// macOS and Windows.
    taken: HashSet<String>,
    /// For each group, the number at which the search for a free name resumes.
    next_number: HashMap<String, usize>,
}

impl Naming {
    pub fn numbered(prefix: &'static str) -> Self {
        Self { prefix, ..Self::default() }
    }

    /// Checks the name, and expands a short group name. If cases in the given group would earn no
    /// points, it must be the last part of the name of a declared group.
    pub fn resolve(&mut self, problem: &Problem) -> Result<()> {
        // Folders that differ only in letter case would be one folder on macOS and Windows.
        if let Some(group) = &mut self.group {
            let cases = problem.cases()?;
            let folders = cases.iter().filter_map(|case| Some(case.name.rsplit_once('/')?.0));
            let alike = folders.filter(|folder| folder.eq_ignore_ascii_case(group));
            if let Some(folder) = alike.max_by_key(|folder| folder == group) {
                *group = folder.into();
            }
        }

        let example = full_name(
            self.group.as_deref().unwrap_or(DEFAULT_GROUP),
            self.name.as_deref().unwrap_or("N"),
        );
        check_case_name(&example)?;

        let grouping = problem.grouping();
        if let Some(group) = self.group.as_mut().filter(|_| grouping.leaves_out(&example)) {
            *group = grouping.ending_in(group)?.into();
        }
        Ok(())
    }

    pub fn names<'a>(&self, problem: &'a Problem) -> Result<Names<'a>> {
        let taken = problem.cases()?.iter().map(|case| case.name.to_lowercase()).collect();
        Ok(Names { problem, naming: self.clone(), taken, next_number: HashMap::new() })
    }
}

fn full_name(group: &str, name: &str) -> String {
    format!("{}/{}", group.trim_end_matches('/'), name.strip_suffix(".in").unwrap_or(name))
}

impl Names<'_> {
    /// Chooses the group for an input. Returns `None` if the input meets no group's `where`.
    pub(crate) fn group_for(&self, input: &Blob) -> Result<Option<String>> {
        if self.naming.group.is_some() || self.problem.group_shapes.is_empty() {
            return Ok(Some(self.naming.group.clone().unwrap_or(DEFAULT_GROUP.into())));
        }
        Ok(self.problem.group_for(&input.to_vec()?).map(Into::into))
    }

    /// The name that the next case of the group would get.
    pub fn next_in(&mut self, group: &str) -> String {
        if let Some(name) = &self.naming.name {
            return full_name(group, name);
        }

        let number = self.next_number.entry(group.into()).or_insert(1);
        loop {
            let name = full_name(group, &format!("{}{number}", self.naming.prefix));
            if !self.taken.contains(&name.to_lowercase()) {
                return name;
            }
            *number += 1;
        }
    }

    /// Reserves the group's next name. Fails if an exact name was asked for and is in use.
    pub fn take_in(&mut self, group: &str) -> Result<String> {
        let name = self.next_in(group);
        if !self.taken.insert(name.to_lowercase()) {
            return Err(
                fault!(Call, "the case {name} already exists").with_remedy(Remedy::ChooseCaseName)
            );
        }
        Ok(name)
    }
}
