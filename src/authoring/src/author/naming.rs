//! Chooses the group and the name of a new case.

use std::collections::{HashMap, HashSet};

use tribunal_base::error::{Result, fault};
use tribunal_base::remedy::Remedy;
use tribunal_engine::problem::{Problem, check_case_name};
use tribunal_sandbox::Blob;

pub const DEFAULT_GROUP: &str = "secret";

#[derive(Clone, Default)]
pub struct Naming {
    /// With none, a case goes where its bounds say or, if no group has any, into the default.
    pub group: Option<String>,
    /// The exact name, for a single case.
    pub name: Option<String>,
    /// Otherwise names are this followed by the next free number.
    pub prefix: &'static str,
}

/// The names that are free, as things stand.
pub struct Names<'a> {
    problem: &'a Problem,
    naming: Naming,
    /// In lower case, since names that differ only in that would collide on macOS and Windows.
    taken: HashSet<String>,
    /// For each group, a number below which none is free.
    lowest: HashMap<String, usize>,
}

impl Naming {
    pub fn numbered(prefix: &'static str) -> Self {
        Self { prefix, ..Self::default() }
    }

    /// If no points are earned in the group that the setter named, it must be short for one of the
    /// problem's own.
    pub fn resolve(&mut self, problem: &Problem) -> Result<()> {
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
        Ok(Names { problem, naming: self.clone(), taken, lowest: HashMap::new() })
    }
}

fn full_name(group: &str, own: &str) -> String {
    format!("{}/{}", group.trim_end_matches('/'), own.strip_suffix(".in").unwrap_or(own))
}

impl Names<'_> {
    /// `None` for an input that meets the bounds of no group.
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

        let number = self.lowest.entry(group.into()).or_insert(1);
        loop {
            let name = full_name(group, &format!("{}{number}", self.naming.prefix));
            if !self.taken.contains(&name.to_lowercase()) {
                return name;
            }
            *number += 1;
        }
    }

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
