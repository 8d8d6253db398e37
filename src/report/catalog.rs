//! What `list` and `show` print.

use anyhow::Result;
use serde::Serialize;

use super::style::{self, FAINT, STRONG, paint};
use super::{case, grade};
use crate::base::text;
use crate::base::units::{Size, Time};
use crate::judge::{LimitsShown, excerpt};
use crate::problem::{Origin, Problem, is_sample};

#[derive(Serialize)]
pub struct Summary<'a> {
    id: &'a str,
    title: &'a str,
    aliases: &'a [String],
    source: Option<&'a str>,
    built_in: bool,
    cases: usize,
    limits: LimitsShown,
    #[serde(skip)]
    problem: &'a Problem,
}

#[derive(Serialize)]
pub struct Description<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    statement: Option<String>,
    samples: Vec<Sample>,
}

#[derive(Serialize)]
struct Sample {
    name: String,
    input: String,
    expected: String,
    truncated: bool,
}

impl<'a> Summary<'a> {
    pub fn of(problem: &'a Problem) -> Result<Self> {
        let config = &problem.config;
        Ok(Self {
            id: &problem.id,
            title: &config.title,
            aliases: &config.aliases,
            source: config.source.as_deref(),
            built_in: problem.origin == Origin::BuiltIn,
            cases: problem.cases()?.len(),
            limits: (&config.limits.base()).into(),
            problem,
        })
    }
}

pub fn list(problems: &[Summary]) -> String {
    let rows = problems.iter().map(|summary| {
        let limits = summary.problem.config.limits.base();
        vec![
            paint(STRONG, text::line(summary.id)),
            text::fit(&text::line(summary.title), 36),
            text::line(&summary.aliases.join(", ")),
            summary.cases.to_string(),
            format!("{}, {}", Time(limits.cpu), Size(limits.memory)),
            if summary.built_in { paint(FAINT, "built in") } else { String::new() },
        ]
    });
    style::table(&["id", "title", "aliases", "cases", "limits"], rows.collect())
}

impl<'a> Description<'a> {
    pub fn of(problem: &'a Problem, statement: Option<String>) -> Result<Self> {
        let read = |path, exists| match exists {
            true => anyhow::Ok(excerpt(&problem.read_case_file(path)?.head(1 << 16)?)),
            false => Ok(Default::default()),
        };
        let cases = problem.cases()?;
        let samples = cases.iter().filter(|case| is_sample(&case.name)).map(|case| {
            let (input, expected) =
                (read(&case.input, case.has_input)?, read(&case.answer, case.has_answer)?);
            Ok(Sample {
                name: case.name.clone(),
                truncated: input.1 || expected.1,
                input: input.0,
                expected: expected.0,
            })
        });
        Ok(Self {
            samples: samples.collect::<Result<_>>()?,
            summary: Summary::of(problem)?,
            statement,
        })
    }

    pub fn text(&self) -> String {
        let (summary, config) = (&self.summary, &self.summary.problem.config);
        let mut shown =
            format!("{} ({})\n", paint(STRONG, text::line(summary.title)), text::line(summary.id));
        let mut facts = vec![format!("limits: {}", grade::limits(&config.limits.base()))];
        if config.limits.language_bonus || !config.limits.language.is_empty() {
            facts.push("some languages have other limits, which `grade` prints".into());
        }
        facts.extend(
            config.files.input.iter().map(|name| format!("input file: {}", name.get_ref())),
        );
        facts.extend(
            config.files.output.iter().map(|name| format!("output file: {}", name.get_ref())),
        );
        facts.extend(config.groups.iter().map(|group| {
            format!("group {}: {} points", group.name.get_ref(), group.points.get_ref())
        }));
        facts.extend(summary.source.map(|source| format!("source: {source}")));
        shown.extend(facts.iter().map(|fact| paint(FAINT, text::line(fact)) + "\n"));
        let statement = self.statement.as_deref().unwrap_or("This problem has no statement.md.");
        let repeated_title = format!("# {}\n", summary.title);
        shown += "\n";
        for line in
            text::block(statement.strip_prefix(&repeated_title).unwrap_or(statement).trim()).lines()
        {
            let heading = line.strip_prefix("## ").or(line.strip_prefix("### "));
            shown += &(heading.map_or(line.to_owned(), |heading| paint(STRONG, heading)) + "\n");
        }
        for sample in &self.samples {
            shown += &format!("\n{}\n", paint(STRONG, text::line(&sample.name)));
            shown += &(case::heading("input") + &case::start_of(&sample.input, 60, false));
            if config.interactor.is_none() {
                shown += &(case::heading("output") + &case::start_of(&sample.expected, 60, false));
            }
        }
        shown
    }
}
