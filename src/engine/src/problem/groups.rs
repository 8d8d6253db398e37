//! Works out which groups a case belongs to.
//!
//! A case is looked up by the folders above it, so that no query takes time in proportion to the
//! groups times the cases.

use std::collections::{HashMap, HashSet};

use tribunal_base::error::{Result, fault};
use tribunal_base::remedy::Remedy;
use tribunal_base::text;
use tribunal_shape::Shape;

use super::{Case, Group, Problem, is_sample, is_within};

const MAX_GROUPS_LISTED: usize = 20;

/// An index of a problem's groups.
pub struct Grouping<'a> {
    groups: &'a [Group],
    /// Each group's index, by its name.
    declared: HashMap<&'a str, usize>,
    required: HashSet<&'a str>,
    /// For each folder, the requirements of the groups in it.
    inherited: HashMap<&'a str, Vec<&'a str>>,
}

/// Returns each folder above the case, outermost first, and then the case's own name.
pub fn homes(case: &str) -> impl Iterator<Item = &str> {
    case.match_indices('/').map(|(at, _)| &case[..at]).chain([case])
}

fn trimmed(name: &str) -> &str {
    name.trim_end_matches('/')
}

impl<'a> Grouping<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        let declared = groups.iter().enumerate().map(|(at, group)| (trimmed(&group.name), at));
        let required = groups.iter().flat_map(|group| &group.requires).map(|name| trimmed(name));

        let (mut inherited, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for group in groups {
            for prefix in homes(trimmed(&group.name)) {
                let names = group.requires.iter().map(String::as_str);
                let new = names.filter(|name| seen.insert((prefix, *name)));
                inherited.entry(prefix).or_default().extend(new);
            }
        }
        Self { groups, declared: declared.collect(), required: required.collect(), inherited }
    }

    /// Returns the folders and cases that a group requires, directly or through the groups in them.
    pub fn requirements(&self, group: &'a Group) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        let direct = group.requires.iter().map(String::as_str);
        let mut found: Vec<_> = direct.filter(|name| seen.insert(trimmed(name))).collect();

        let mut next = 0;
        while let Some(&name) = found.get(next) {
            let further = self.inherited.get(trimmed(name)).into_iter().flatten();
            found.extend(further.filter(|name| seen.insert(trimmed(name))));
            next += 1;
        }
        found
    }

    /// Returns the index of the last group that holds the case.
    pub fn group_of(&self, case: &str) -> Option<usize> {
        homes(case).filter_map(|prefix| self.declared.get(prefix).copied()).max()
    }

    /// Whether the case belongs to no group by oversight, so that failing it would cost nothing.
    pub fn leaves_out(&self, case: &str) -> bool {
        let is_named =
            |prefix| self.declared.contains_key(prefix) || self.required.contains(prefix);
        !self.groups.is_empty() && !is_sample(case) && !homes(case).any(is_named)
    }

    /// Returns a warning if any of the cases is left out of every group.
    pub fn warning<'c>(
        &self,
        cases: impl IntoIterator<Item = &'c String>,
        hides_names: bool,
    ) -> Option<String> {
        let mut left_out = cases.into_iter().filter(|case| self.leaves_out(case));
        let first = left_out.next().map(|name| if hides_names { "a case" } else { name })?;

        let (subject, them) = match left_out.count() {
            0 => (format!("{first} is"), "it"),
            more => (format!("{first} and {more} more are"), "them"),
        };
        Some(format!(
            "{subject} in no group, so failing {them} costs no points; move {them} into one, or declare a group of 0 points"
        ))
    }

    /// Returns the fewest groups of 0 points that would hold all the cases that are left out, and
    /// no others.
    pub fn groups_for_left_out(&self, cases: &[Case]) -> Vec<Group> {
        let (left_out, others): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| self.leaves_out(&case.name));
        let in_use: HashSet<_> = others.iter().flat_map(|case| homes(&case.name)).collect();

        let mut seen = HashSet::new();
        let names = left_out.iter().map(|case| {
            homes(&case.name).find(|prefix| !in_use.contains(prefix)).unwrap_or(&case.name)
        });
        let group = |name: &str| Group { name: name.into(), ..Group::default() };
        names.filter(|name| seen.insert(*name)).map(group).collect()
    }

    /// Returns the only group whose name ends in `short`, ignoring letter case.
    pub fn ending_in(&self, short: &str) -> Result<&'a str> {
        let end = format!("/{}", trimmed(short).to_lowercase());
        let mut names: Vec<_> = self.groups.iter().map(|group| trimmed(&group.name)).collect();
        let mut fitting = names.clone();
        fitting.retain(|name| format!("/{}", name.to_lowercase()).ends_with(&end));

        let fault = match fitting[..] {
            [only] => return Ok(only),
            [] => "lies outside every group",
            _ => {
                names = fitting;
                "fits several groups"
            }
        };
        let more = if names.len() > MAX_GROUPS_LISTED { ", …" } else { "" };
        names.truncate(MAX_GROUPS_LISTED);

        let error = fault!(Call, "`{short}` {fault} ({}{more})", names.join(", "));
        Err(error.with_remedy(Remedy::ChooseGroup))
    }
}

impl Problem {
    pub fn grouping(&self) -> Grouping<'_> {
        Grouping::new(&self.config.groups)
    }

    /// Returns the index and the narrowed shape of each group that holds the case and has a
    /// `where`.
    pub fn group_shapes_of<'a>(
        &'a self,
        case: &'a str,
    ) -> impl Iterator<Item = (usize, &'a Shape)> {
        let shapes = self.group_shapes.iter().map(|(at, shape)| (*at, shape));
        shapes.filter(move |(at, _)| is_within(case, &self.config.groups[*at].name))
    }

    /// Returns the groups that a new case could be added to: those that are folders, except the
    /// samples.
    pub fn open_groups(&self) -> impl DoubleEndedIterator<Item = &Group> {
        let is_open = |group: &&Group| {
            !is_sample(&group.name) && !self.case_named(trimmed(&group.name)).input.exists()
        };
        self.config.groups.iter().filter(is_open)
    }

    /// Chooses a group for a new input: the first whose `where` it meets, or else the last that has
    /// no `where`.
    pub fn group_for(&self, input: &[u8]) -> Option<&str> {
        let admits = |group: &&Group| {
            self.group_shapes_of(&group.name).all(|(_, shape)| shape.validate(input).is_ok())
        };
        let bounded = self.open_groups().filter(|group| group.condition.is_some());
        let others = self.open_groups().filter(|group| group.condition.is_none());

        let (paid, free): (Vec<_>, Vec<_>) = others.rev().partition(|group| group.points > 0.0);
        bounded.chain(paid).chain(free).find(admits).map(|group| trimmed(&group.name))
    }

    pub(super) fn check_groups(&self, cases: &[Case]) -> Result<()> {
        let in_use: HashSet<_> = cases.iter().flat_map(|case| homes(&case.name)).collect();

        for (at, group) in self.config.groups.iter().enumerate() {
            let mut names = [&group.name].into_iter().chain(&group.requires);
            if let Some(name) = names.find(|name| !in_use.contains(trimmed(name))) {
                let folders = cases.iter().filter_map(|case| Some(case.name.rsplit_once('/')?.0));
                let hint = text::suggestion(name, folders);
                let message = format!("tests/{name} holds no case; add one or fix the name{hint}");
                return Err(self.error_at(&format!("groups/{at}/name"), &message));
            }
        }
        Ok(())
    }
}
