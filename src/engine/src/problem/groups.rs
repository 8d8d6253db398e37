//! Tells which groups a case lies in.
//!
//! A case is looked up by the folders above it, so no question costs the groups times the cases.

use std::collections::{HashMap, HashSet};

use tribunal_base::error::{Result, fault};
use tribunal_base::remedy::Remedy;
use tribunal_base::text;
use tribunal_shape::Shape;

use super::{Case, Group, Problem, is_sample, is_within};

const GROUPS_LISTED: usize = 20;

pub struct Grouping<'a> {
    groups: &'a [Group],
    /// Each group's place in the list, by its name.
    declared: HashMap<&'a str, usize>,
    required: HashSet<&'a str>,
    /// For each folder, what the groups in it require.
    passed_on: HashMap<&'a str, Vec<&'a str>>,
}

/// Every name that the case is within, from the outermost folder to its own.
pub fn homes(case: &str) -> impl Iterator<Item = &str> {
    case.match_indices('/').map(|(at, _)| &case[..at]).chain([case])
}

fn plain(name: &str) -> &str {
    name.trim_end_matches('/')
}

impl<'a> Grouping<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        let declared = groups.iter().enumerate().map(|(at, group)| (plain(&group.name), at));
        let required = groups.iter().flat_map(|group| &group.requires).map(|name| plain(name));

        let (mut passed_on, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for group in groups {
            for home in homes(plain(&group.name)) {
                let names = group.requires.iter().map(String::as_str);
                let new = names.filter(|name| seen.insert((home, *name)));
                passed_on.entry(home).or_default().extend(new);
            }
        }
        Self { groups, declared: declared.collect(), required: required.collect(), passed_on }
    }

    /// The folders and cases that a group requires, and those that the groups in them do in turn.
    pub fn requirements(&self, group: &'a Group) -> Vec<&'a str> {
        let mut seen = HashSet::new();
        let own = group.requires.iter().map(String::as_str);
        let mut found: Vec<_> = own.filter(|name| seen.insert(plain(name))).collect();

        let mut next = 0;
        while let Some(&name) = found.get(next) {
            let further = self.passed_on.get(plain(name)).into_iter().flatten();
            found.extend(further.filter(|name| seen.insert(plain(name))));
            next += 1;
        }
        found
    }

    /// The last of the groups that hold the case.
    pub fn group_of(&self, case: &str) -> Option<usize> {
        homes(case).filter_map(|home| self.declared.get(home).copied()).max()
    }

    /// Whether a submission could fail the case and lose nothing, though nobody declared so.
    pub fn leaves_out(&self, case: &str) -> bool {
        let is_named = |home| self.declared.contains_key(home) || self.required.contains(home);
        !self.groups.is_empty() && !is_sample(case) && !homes(case).any(is_named)
    }

    /// Says so, if any of the cases is left out.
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

    /// The fewest groups of 0 points that hold all that is left out, and nothing else.
    pub fn groups_for_left_out(&self, cases: &[Case]) -> Vec<Group> {
        let (left_out, others): (Vec<_>, Vec<_>) =
            cases.iter().partition(|case| self.leaves_out(&case.name));
        let in_use: HashSet<_> = others.iter().flat_map(|case| homes(&case.name)).collect();

        let mut seen = HashSet::new();
        let names = left_out.iter().map(|case| {
            homes(&case.name).find(|home| !in_use.contains(home)).unwrap_or(&case.name)
        });
        let group = |name: &str| Group { name: name.into(), ..Group::default() };
        names.filter(|name| seen.insert(*name)).map(group).collect()
    }

    /// The one group whose name ends in `short`, in any letter case.
    pub fn ending_in(&self, short: &str) -> Result<&'a str> {
        let end = format!("/{}", plain(short).to_lowercase());
        let mut names: Vec<_> = self.groups.iter().map(|group| plain(&group.name)).collect();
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
        let more = if names.len() > GROUPS_LISTED { ", …" } else { "" };
        names.truncate(GROUPS_LISTED);

        let error = fault!(Call, "`{short}` {fault} ({}{more})", names.join(", "));
        Err(error.with_remedy(Remedy::ChooseGroup))
    }
}

impl Problem {
    pub fn grouping(&self) -> Grouping<'_> {
        Grouping::new(&self.config.groups)
    }

    /// The number, and the narrowed shape, of each group around the case that has a `where`.
    pub fn group_shapes_of<'a>(
        &'a self,
        case: &'a str,
    ) -> impl Iterator<Item = (usize, &'a Shape)> {
        let shapes = self.group_shapes.iter().map(|(at, shape)| (*at, shape));
        shapes.filter(move |(at, _)| is_within(case, &self.config.groups[*at].name))
    }

    /// The groups that a new case could go into: folders, and not the samples.
    pub fn open_groups(&self) -> impl DoubleEndedIterator<Item = &Group> {
        let is_open =
            |it: &&Group| !is_sample(&it.name) && !self.case_named(plain(&it.name)).input.exists();
        self.config.groups.iter().filter(is_open)
    }

    /// The first group whose `where` an input meets, or else the last that has none.
    pub fn group_for(&self, input: &[u8]) -> Option<&str> {
        let admits = |group: &&Group| {
            self.group_shapes_of(&group.name).all(|(_, it)| it.validate(input).is_ok())
        };
        let bounded = self.open_groups().filter(|it| it.condition.is_some());
        let others = self.open_groups().filter(|it| it.condition.is_none());

        let (paid, free): (Vec<_>, Vec<_>) = others.rev().partition(|it| it.points > 0.0);
        bounded.chain(paid).chain(free).find(admits).map(|group| plain(&group.name))
    }

    pub(super) fn check_groups(&self, cases: &[Case]) -> Result<()> {
        let in_use: HashSet<_> = cases.iter().flat_map(|case| homes(&case.name)).collect();

        for (at, group) in self.config.groups.iter().enumerate() {
            let mut names = [&group.name].into_iter().chain(&group.requires);
            if let Some(name) = names.find(|name| !in_use.contains(plain(name))) {
                let folders = cases.iter().filter_map(|case| Some(case.name.rsplit_once('/')?.0));
                let hint = text::suggestion(name, folders);
                let message = format!("tests/{name} holds no case; add one or fix the name{hint}");
                return Err(self.error_at(&format!("groups/{at}/name"), &message));
            }
        }
        Ok(())
    }
}
