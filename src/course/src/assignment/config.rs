//! Parses `assignment.toml`, and checks the rules that involve several keys.

use std::collections::BTreeMap;

use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize};
use tribunal_base::error::Result;
use tribunal_base::toml_file::{TomlFile, keyword, words};
use tribunal_engine::problem::globs;

use super::time::{Moment, Period, Zone};

const MAX_POINTS: f64 = 1e9;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub title: Option<String>,
    /// The heading of the roster's column for the marks, where that is not the title.
    pub column: Option<String>,
    /// The zone in which local times are read and late days are counted.
    pub timezone: Option<Zone>,
    pub opens: Option<Moment>,
    pub due: Option<Moment>,
    pub closes: Option<Moment>,
    #[serde(default, deserialize_with = "words")]
    pub languages: Vec<String>,
    #[serde(default)]
    pub partial: bool,
    #[serde(default)]
    pub counts: Counts,

    // These are for a contest that is run live, and change no mark.
    #[serde(default, deserialize_with = "scoreboard")]
    pub scoreboard: Scoreboard,
    pub freeze: Option<Period>,
    #[serde(default)]
    pub counterexamples: bool,

    pub late: Option<Late>,
    pub problems: Vec<ProblemEntry>,
    #[serde(default)]
    pub students: BTreeMap<String, StudentEntry>,
    #[serde(default)]
    pub groups: BTreeMap<String, Members>,
}

/// Which of several attempts makes the mark.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Counts {
    #[default]
    Best,
    Last,
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        keyword(input, &[("best", Self::Best), ("last", Self::Last)])
    }
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Late {
    pub percent_per_day: f64,
    pub grace: Period,
}

/// The members of a group, who share one submission.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Members(#[serde(deserialize_with = "words")] pub Vec<String>);

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Scoreboard {
    #[default]
    None,
    Points,
    Icpc,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProblemEntry {
    #[serde(deserialize_with = "word")]
    pub id: String,
    #[serde(default, deserialize_with = "points")]
    pub points: Option<f64>,
    #[serde(default, deserialize_with = "globs")]
    pub files: Vec<String>,
    #[serde(default, deserialize_with = "words")]
    pub starter: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StudentEntry {
    /// The student's id in the roster, for when the download does not identify them.
    #[serde(default, deserialize_with = "some_word")]
    pub id: Option<String>,
    pub due: Option<Moment>,
    pub closes: Option<Moment>,
    /// This replaces the time of submission that the download states.
    pub submitted: Option<Moment>,
    #[serde(default)]
    pub problems: BTreeMap<String, Decision>,
}

/// What the teacher has decided about one student's work on one problem.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub file: Option<String>,
    /// The language of `file`, for when its extension does not tell.
    pub lang: Option<String>,
    #[serde(default, deserialize_with = "points")]
    pub score: Option<f64>,
    pub note: Option<String>,
}

impl StudentEntry {
    /// Returns this entry, with every value that it lacks taken from the group's entry.
    pub fn or(&self, group: &Self) -> Self {
        let mut problems = group.problems.clone();
        for (name, own) in &self.problems {
            let shared = problems.remove(name).unwrap_or_default();
            let own = own.clone();
            let (file, lang) =
                if own.file.is_some() { (own.file, own.lang) } else { (shared.file, shared.lang) };
            let (score, note) = (own.score.or(shared.score), own.note.or(shared.note));
            problems.insert(name.clone(), Decision { file, lang, score, note });
        }
        Self {
            id: self.id.clone(),
            due: self.due.or(group.due),
            closes: self.closes.or(group.closes),
            submitted: self.submitted.or(group.submitted),
            problems,
        }
    }
}

impl Config {
    fn apply_zone(&mut self, file: &TomlFile) -> Result<()> {
        let read = |key: &str, moment: &mut Option<Moment>| -> Result<()> {
            let Some(moment) = moment else { return Ok(()) };
            let remedy =
                "give this time its zone, as in 2027-03-09T23:59:00+09:00, or set `timezone`";
            *moment =
                moment.read_in(self.timezone.as_ref()).ok_or_else(|| file.error_at(key, remedy))?;
            Ok(())
        };
        read("opens", &mut self.opens)?;
        read("due", &mut self.due)?;
        read("closes", &mut self.closes)?;
        for (name, student) in &mut self.students {
            read(&format!("students/{name}/due"), &mut student.due)?;
            read(&format!("students/{name}/closes"), &mut student.closes)?;
            read(&format!("students/{name}/submitted"), &mut student.submitted)?;
        }
        Ok(())
    }

    pub fn parse(file: &TomlFile) -> Result<Self> {
        let mut config: Self = file.parse()?;
        config.apply_zone(file)?;
        let in_order = |a: Option<Moment>, b: Option<Moment>| {
            a.zip(b).is_none_or(|(a, b)| a.instant <= b.instant)
        };

        let Self { opens, due, closes, late, .. } = config;
        file.require(
            !config.problems.is_empty(),
            "problems",
            "add a [[problems]] table with an `id`",
        )?;
        file.require(
            in_order(opens, due.or(closes)),
            "opens",
            "this is after the deadline; correct one of them",
        )?;
        file.require(in_order(due, closes), "closes", "this is before `due`; correct one of them")?;
        file.require(
            late.is_none() || due.is_some(),
            "late",
            "nothing can be late without a deadline; add `due`",
        )?;

        let is_percentage = late.is_none_or(|rule| (0.0..=100.0).contains(&rule.percent_per_day));
        file.require(is_percentage, "late/percent_per_day", "give a number from 0 to 100")?;

        for (name, student) in &config.students {
            let key = format!("students/{name}");
            file.require(
                in_order(student.due, student.closes),
                &format!("{key}/closes"),
                "this is before `due`; correct one of them",
            )?;
            for (problem, decision) in &student.problems {
                let key = format!("{key}/problems/{problem}/lang");
                file.require(
                    decision.lang.is_none() || decision.file.is_some(),
                    &key,
                    "say which file this is for, with `file`",
                )?;
            }
        }
        Ok(config)
    }
}

fn points<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let points =
        Some(f64::deserialize(input)?).filter(|points| (0.0..=MAX_POINTS).contains(points));
    points.map(Some).ok_or_else(|| de::Error::custom("give a number from 0 to 1000000000"))
}

fn word<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let words = <[String; 1]>::try_from(words(input)?);
    words.map(|[word]| word).map_err(|_| de::Error::custom("give one name here"))
}

fn some_word<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    word(input).map(Some)
}

fn scoreboard<'de, D: Deserializer<'de>>(input: D) -> Result<Scoreboard, D::Error> {
    keyword(
        input,
        &[("none", Scoreboard::None), ("points", Scoreboard::Points), ("icpc", Scoreboard::Icpc)],
    )
}
