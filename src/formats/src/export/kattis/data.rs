//! Lays the cases out under `data/`, with the settings that give Kattis the same scores.
//!
//! Kattis scores folders, so each group becomes one, with copies of the cases that it requires.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use serde_json::json;
use tribunal_base::error::{Result, ensure};
use tribunal_engine::problem::{Case, Group, GroupScore, Grouping, is_sample, is_within};

use super::validators;
use crate::export::Writer;

pub(crate) struct Placed {
    /// Under `data/`.
    pub name: String,
    /// Its number in the problem.
    pub case: usize,
    /// Its folder's number among the scored ones.
    pub group: Option<usize>,
    flags: String,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub is_scored: bool,
    /// In the order in which Kattis judges them.
    pub cases: Vec<Placed>,
    /// Each is named for its folder.
    pub groups: Vec<Group>,
    taken: HashSet<String>,
}

/// With only the characters that the format allows.
pub fn plain(name: &str) -> String {
    let part = |part: &str| {
        let part = part.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        if part.starts_with(['.', '-']) { format!("_{part}") } else { part }
    };
    name.split('/').map(part).collect::<Vec<_>>().join("/")
}

fn flat(name: &str) -> String {
    plain(name.trim_start_matches("secret/").trim_matches('/')).replace('/', "-")
}

impl Layout {
    pub(crate) fn plan(writer: &mut Writer, cases: &[Case]) -> Result<Self> {
        let problem = writer.open.problem;
        let mut groups = problem.config.groups.clone();
        if groups.is_empty() && writer.open.judge.snapshot.declares_points() {
            groups.push(Group {
                name: String::new(),
                points: 100.0,
                score: GroupScore::Proportional,
                ..Group::default()
            });
        }
        let mut layout = Self { is_scored: !groups.is_empty(), ..Self::default() };
        let members = |name: &str| {
            Vec::from_iter(
                (0..cases.len()).filter(|&at| name.is_empty() || is_within(&cases[at].name, name)),
            )
        };

        for (at, case) in cases.iter().enumerate() {
            let below = case
                .name
                .split_once('/')
                .filter(|it| is_sample(it.0) || it.0 == "secret")
                .map_or(&*case.name, |it| it.1);
            if is_sample(&case.name) {
                layout.place(writer, format!("sample/{}", flat(below)), (at, case), None);
            } else if groups.is_empty() {
                layout.place(writer, format!("secret/{}", plain(below)), (at, case), None);
            }
        }

        let grouping = Grouping::new(&groups);
        for group in &groups {
            let mut own = members(&group.name);
            if group.score == GroupScore::Proportional && !group.requires.is_empty() {
                writer.lost.push(format!(
                    "that {} earns nothing unless {} passes",
                    group.name,
                    group.requires.join(" and ")
                ));
            } else {
                let required = grouping.requirements(group).into_iter().flat_map(members);
                own.extend(Vec::from_iter(required.filter(|it| !own.contains(it))));
            }
            layout.add_group(writer, group, &own, cases);
        }

        // Those in no group still give a verdict.
        let placed: HashSet<_> = layout.cases.iter().map(|it| it.case).collect();
        let rest = Vec::from_iter((0..cases.len()).filter(|it| !placed.contains(it)));
        if !rest.is_empty() {
            layout.add_group(
                writer,
                &Group { name: "unscored".into(), ..Group::default() },
                &rest,
                cases,
            );
        }

        // The format demands a secret case.
        if layout.cases.iter().all(|it| is_sample(&it.name)) {
            cases.iter().enumerate().for_each(|it| {
                layout.place(writer, format!("secret/{}", flat(&it.1.name)), it, None)
            });
        }
        layout.part_by_flags(writer)?;
        layout.cases.sort_by(|a, b| Path::new(&a.name).cmp(b.name.as_ref()));
        Ok(layout)
    }

    fn free(&mut self, name: String) -> String {
        let others = (2..).map(|number| format!("{name}-{number}"));
        [name.clone()]
            .into_iter()
            .chain(others)
            .find(|it| self.taken.insert(it.to_lowercase()))
            .expect("endless")
    }

    fn place(
        &mut self,
        writer: &Writer,
        name: String,
        (at, case): (usize, &Case),
        group: Option<usize>,
    ) {
        let worth = group
            .map(|it| &self.groups[it])
            .filter(|it| it.score != GroupScore::All)
            .map_or(0.0, |it| it.points);
        let flags = validators::flags(writer.open, &case.name, worth);
        let name = self.free(name);
        self.cases.push(Placed { name, case: at, group, flags });
    }

    fn add_group(&mut self, writer: &Writer, group: &Group, members: &[usize], cases: &[Case]) {
        let own = Some(flat(&group.name)).filter(|it| !["", "secret"].contains(&it.as_str()));
        let folder = self.free(format!("secret/{}", own.unwrap_or("all".into())));
        self.groups.push(Group { name: folder.clone(), ..group.clone() });

        let mut seen = HashSet::new();
        for &at in members.iter().filter(|it| seen.insert(**it)) {
            let name = &cases[at].name;
            let below = name
                .strip_prefix(group.name.trim_end_matches('/'))
                .and_then(|it| it.strip_prefix('/'));
            self.place(
                writer,
                format!("{folder}/{}", flat(below.unwrap_or(name))),
                (at, &cases[at]),
                Some(self.groups.len() - 1),
            );
        }
    }

    /// Flags belong to a folder, so a case with other flags than its neighbours' gets one of its own.
    fn part_by_flags(&mut self, writer: &mut Writer) -> Result<()> {
        let mut usual = BTreeMap::new();
        for placed in &mut self.cases {
            let (folder, own) = placed.name.rsplit_once('/').unwrap_or_default();
            if *usual.entry(folder.to_owned()).or_insert(placed.flags.clone()) == placed.flags {
                continue;
            }

            if is_sample(folder) {
                writer.lost.push(format!("the checker's own arguments for {}", placed.name));
            } else {
                placed.name = format!("{folder}/{own}/{own}");
            }
        }

        let args =
            writer.open.problem.config.cases.iter().flat_map(|it| &it.checker_args).flatten();
        let is_plain =
            args.into_iter().all(|it| !it.is_empty() && !it.contains(char::is_whitespace));
        ensure!(
            is_plain,
            Problem,
            "Kattis splits a checker's arguments at spaces; remove those from `checker_args`"
        );
        Ok(())
    }

    pub fn write(&self, writer: &Writer, cases: &[Case]) -> Result<()> {
        let problem = writer.open.problem;
        let mut settings: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        for Placed { name, case, flags, .. } in &self.cases {
            let case = &cases[*case];
            writer.add(format!("data/{name}.in"), problem.read_case_file(&case.input)?.reader())?;
            match case.has_answer {
                true => writer.add(
                    format!("data/{name}.ans"),
                    problem.read_case_file(&case.answer)?.reader(),
                )?,
                false => writer.add(format!("data/{name}.ans"), io::empty())?,
            }

            let folder = name.rsplit_once('/').unwrap_or_default().0;
            settings
                .entry(folder)
                .or_insert_with(|| vec![format!("output_validator_flags: {}", json!(flags))]);
        }

        if self.is_scored {
            let total: f64 = self.groups.iter().map(|it| it.points).sum();
            let mut add = |folder, rule: &str, flags: &str, points: f64| {
                settings.entry(folder).or_default().push(format!("on_reject: {rule}\ngrader_flags: {flags}\naccept_score: {points}\nrange: 0 {points}"));
            };

            add("", "continue", "first_error ignore_sample", total);
            add("secret", "continue", "first_error accept_if_any_accepted", total);
            if self.cases.iter().any(|it| is_sample(&it.name)) {
                add("sample", "continue", "first_error", 0.0);
            }
            for Group { name, points, score, .. } in &self.groups {
                match score {
                    GroupScore::Proportional => {
                        add(name, "continue", "first_error avg accept_if_any_accepted", *points)
                    }
                    GroupScore::All | GroupScore::Lowest => {
                        add(name, "break", "first_error min", *points)
                    }
                }
            }
        }

        settings.iter().try_for_each(|(folder, lines)| {
            writer.add_text(
                Path::new("data").join(folder).join("testdata.yaml"),
                &(lines.join("\n") + "\n"),
            )
        })
    }
}
