//! The keys of `problem.toml`, and the checks that need no other file.

use std::fmt;

use anyhow::Result;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use toml::Spanned;

use super::cases::{check_case_name, glob};
use super::limits::LimitsConfig;
use crate::base::toml_file::{TomlFile, keyword, words};
use crate::base::units::Time;
use crate::base::verdict::Verdict;
use crate::compare::{CompareRules, Mode};

const FORMAT: i64 = 1;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(rename = "format")]
    _format: Option<i64>,
    pub title: String,
    #[serde(default, deserialize_with = "words")]
    pub aliases: Vec<String>,
    pub source: Option<String>,
    #[serde(default, deserialize_with = "program")]
    pub reference: Option<ProgramRef>,
    #[serde(default, deserialize_with = "globs")]
    pub pinned: Vec<String>,
    #[serde(default)]
    pub limits: LimitsConfig,
    compare: Option<Spanned<Compare>>,
    pub checker: Option<JudgeProgram>,
    pub interactor: Option<JudgeProgram>,
    #[serde(default)]
    pub files: Files,
    #[serde(default)]
    pub input: Input,
    #[serde(default)]
    pub generate: Vec<Generated>,
    #[serde(default)]
    pub groups: Vec<Group>,
    #[serde(default)]
    pub solutions: Vec<Solution>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct Compare {
    mode: Mode,
    ignore_case: bool,
    #[serde(deserialize_with = "tolerance")]
    float_tolerance: Option<f64>,
    #[serde(deserialize_with = "tolerance")]
    absolute_tolerance: Option<f64>,
    #[serde(deserialize_with = "tolerance")]
    relative_tolerance: Option<f64>,
}

/// Files in the working folder that take the place of standard input and output.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Files {
    pub input: Option<Spanned<String>>,
    pub output: Option<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Input {
    pub shape: Option<Spanned<String>>,
    #[serde(deserialize_with = "programs")]
    pub validator: Vec<ProgramRef>,
    #[serde(deserialize_with = "programs")]
    pub generator: Vec<ProgramRef>,
}

/// Declares a table that names a program. Serde's `flatten` would lose the errors' positions.
macro_rules! program_table {
    ($(#[$doc:meta])* $name:ident { $($rest:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            pub path: Spanned<String>,
            #[serde(default, deserialize_with = "words")]
            pub args: Vec<String>,
            pub lang: Option<String>,
            $($rest)*
        }

        impl From<&$name> for ProgramRef {
            fn from(table: &$name) -> Self {
                Self { path: table.path.clone(), args: table.args.clone(), lang: table.lang.clone() }
            }
        }
    };
}

program_table!(ProgramRef {});

program_table!(
    /// A checker or an interactor.
    JudgeProgram {
        #[serde(default)]
        pub protocol: Protocol,
        /// CPU time for one case.
        pub time: Option<Time>,
        /// The points that it reports for a perfect answer.
        pub max_points: Option<Spanned<f64>>,
    }
);

program_table!(Generated { pub case: Spanned<String>, });

program_table!(Solution {
    #[serde(deserialize_with = "words")]
    pub expect: Vec<Verdict>,
    #[serde(default, deserialize_with = "words")]
    pub allow: Vec<Verdict>,
});

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Protocol {
    #[default]
    Testlib,
    Kattis,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Group {
    pub name: Spanned<String>,
    pub points: Spanned<f64>,
    #[serde(default)]
    pub score: GroupScore,
    #[serde(default, deserialize_with = "words")]
    pub requires: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GroupScore {
    #[default]
    All,
    Proportional,
    Lowest,
}

impl Config {
    pub fn titled(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    pub fn parse(file: &TomlFile) -> Result<Self> {
        // Read alone and first, since a newer format will have keys that this one refuses.
        #[derive(Deserialize)]
        struct Version {
            format: Option<Spanned<i64>>,
        }
        if let Some(format) =
            file.parse::<Version>()?.format.filter(|format| *format.get_ref() != FORMAT)
        {
            let message = match *format.get_ref() {
                ..FORMAT => format!("there is no such format; write `format = {FORMAT}`"),
                _ => format!(
                    "this format is newer than format {FORMAT}, which this Tribunal reads; upgrade Tribunal"
                ),
            };
            return Err(file.error(format.span(), &message));
        }
        let config: Self = file.parse()?;
        config.check().map_err(|(span, message)| file.error(span, &message))?;
        Ok(config)
    }

    fn check(&self) -> Result<(), (std::ops::Range<usize>, String)> {
        let require = |holds: bool, span, message: &str| {
            if holds { Ok(()) } else { Err((span, message.to_owned())) }
        };
        let judges = || self.checker.iter().chain(&self.interactor);
        if let Some(compare) = &self.compare {
            let message =
                "[compare] has no effect beside a checker or an interactor; remove one of them";
            require(judges().next().is_none(), compare.span(), message)?;
        }
        for points in judges().flat_map(|judge| &judge.max_points) {
            require(
                points.get_ref().is_finite() && *points.get_ref() > 0.0,
                points.span(),
                "give a number above 0",
            )?;
        }
        if let (Some(checker), Some(interactor)) = (&self.checker, &self.interactor) {
            let message = "a Kattis interactor gives the verdict itself; remove [checker]";
            require(interactor.protocol == Protocol::Testlib, checker.path.span(), message)?;
        }
        for name in self.files.input.iter().chain(&self.files.output) {
            let is_plain = !name.get_ref().contains(['/', '\0'])
                && !["", ".", ".."].contains(&name.get_ref().as_str());
            require(
                is_plain,
                name.span(),
                "give a file name without folders, such as \"input.txt\"",
            )?;
            require(
                self.interactor.is_none(),
                name.span(),
                "an interactor needs the standard streams; remove [files]",
            )?;
        }
        let mut seen = std::collections::HashSet::new();
        for case in self.generate.iter().map(|entry| &entry.case) {
            check_case_name(case.get_ref()).map_err(|error| (case.span(), error.to_string()))?;
            require(
                seen.insert(case.get_ref()),
                case.span(),
                "this case is generated twice; remove one entry",
            )?;
        }
        seen.clear();
        for Group { name, points, .. } in &self.groups {
            require(
                seen.insert(name.get_ref()),
                name.span(),
                "this group is declared twice; remove one entry",
            )?;
            require(
                (0.0..=1e9).contains(points.get_ref()),
                points.span(),
                "give points from 0 to 1000000000",
            )?;
        }
        for solution in &self.solutions {
            require(
                !solution.expect.is_empty(),
                solution.path.span(),
                "`expect` is empty; give a verdict such as \"WA\"",
            )?;
        }
        Ok(())
    }

    pub fn rules(&self) -> CompareRules {
        self.compare.as_ref().map(Spanned::get_ref).map_or(CompareRules::default(), |compare| {
            CompareRules {
                mode: compare.mode,
                ignore_case: compare.ignore_case,
                absolute_tolerance: compare.absolute_tolerance.or(compare.float_tolerance),
                relative_tolerance: compare.relative_tolerance.or(compare.float_tolerance),
            }
        })
    }

    /// Every program that the file names.
    pub fn programs(&self) -> impl Iterator<Item = ProgramRef> {
        let plain = self
            .reference
            .iter()
            .chain(&self.input.validator)
            .chain(&self.input.generator)
            .cloned();
        plain
            .chain(self.checker.iter().chain(&self.interactor).map(Into::into))
            .chain(self.generate.iter().map(Into::into))
            .chain(self.solutions.iter().map(Into::into))
    }
}

impl<'de> Deserialize<'de> for Protocol {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        keyword(input, &[("testlib", Self::Testlib), ("kattis", Self::Kattis)])
    }
}

impl<'de> Deserialize<'de> for GroupScore {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        keyword(
            input,
            &[("all", Self::All), ("proportional", Self::Proportional), ("lowest", Self::Lowest)],
        )
    }
}

fn tolerance<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        value if (0.0..=1.0).contains(&value) => Ok(Some(value)),
        _ => Err(de::Error::custom(
            "a tolerance must be from 0 to 1; is the exponent's minus sign missing, as in 1e-6?",
        )),
    }
}

fn globs<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let patterns: Vec<String> = words(input)?;
    for pattern in &patterns {
        glob(pattern).map_err(|error| de::Error::custom(format!("{error:#}")))?;
    }
    Ok(patterns)
}

/// Programs written as a path, a table, or a list of those.
struct Programs(Vec<ProgramRef>);

impl<'de> Deserialize<'de> for Programs {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Programs(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Programs {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a path, or a table such as { path = \"solver.py\", lang = \"pypy\" }")
    }

    fn visit_str<E>(self, path: &str) -> Result<Self, E> {
        Ok(Self(vec![ProgramRef {
            path: Spanned::new(0..0, path.into()),
            args: Vec::new(),
            lang: None,
        }]))
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self, A::Error> {
        Ok(Self(vec![ProgramRef::deserialize(de::value::MapAccessDeserializer::new(table))?]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(item) = list.next_element()? {
            self.0.extend(with_position(item));
        }
        Ok(self)
    }
}

fn with_position(written: Spanned<Programs>) -> Vec<ProgramRef> {
    let span = written.span();
    let mut programs = written.into_inner().0;
    for program in programs.iter_mut().filter(|program| program.path.span().is_empty()) {
        program.path = Spanned::new(span.clone(), program.path.get_ref().clone());
    }
    programs
}

fn programs<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<ProgramRef>, D::Error> {
    Spanned::deserialize(input).map(with_position)
}

fn program<'de, D: Deserializer<'de>>(input: D) -> Result<Option<ProgramRef>, D::Error> {
    match <[_; 1]>::try_from(programs(input)?) {
        Ok([program]) => Ok(Some(program)),
        Err(_) => Err(de::Error::custom("name exactly one program here")),
    }
}
