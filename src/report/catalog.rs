//! What `list` and `show` print. The same values are their JSON, so a field here is public.
//! Of a problem's cases, only the samples are ever shown.

use serde::Serialize;

use super::style::{self, FAINT, STRONG, paint};
use super::{case, grade, terminal};
use crate::base::error::Result;
use crate::base::text;
use crate::base::units::{Size, Time};
use crate::judge::{LimitsShown, excerpt};
use crate::problem::{Origin, Problem, is_sample};

const SAMPLE_LINES: usize = 60;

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
        let read = |path, exists: bool| {
            if !exists {
                return Result::<_>::Ok((String::new(), false));
            }
            Ok(excerpt(&problem.read_case_file(path)?.head(1 << 16)?))
        };

        let cases = problem.cases()?;
        let mut samples = Vec::new();
        for case in cases.iter().filter(|case| is_sample(&case.name)) {
            let (input, is_input_cut) = read(&case.input, case.has_input)?;
            let (expected, is_expected_cut) = read(&case.answer, case.has_answer)?;
            let truncated = is_input_cut || is_expected_cut;
            samples.push(Sample { name: case.name.clone(), input, expected, truncated });
        }

        Ok(Self { summary: Summary::of(problem)?, statement, samples })
    }

    pub fn text(&self) -> String {
        let title = paint(STRONG, text::line(self.summary.title));
        let mut shown = format!("{title} ({})\n", text::line(self.summary.id));
        for fact in self.facts() {
            shown += &(paint(FAINT, text::line(&fact)) + "\n");
        }

        shown += "\n";
        shown += &self.statement_text();

        let columns = terminal::columns();
        for sample in &self.samples {
            shown += &format!("\n{}\n", paint(STRONG, text::line(&sample.name)));
            shown += &case::heading("input");
            shown += &case::start_of(&sample.input, SAMPLE_LINES, false, columns);
            if self.summary.problem.config.interactor.is_none() {
                shown += &case::heading("output");
                shown += &case::start_of(&sample.expected, SAMPLE_LINES, false, columns);
            }
        }
        shown
    }

    fn facts(&self) -> Vec<String> {
        let config = &self.summary.problem.config;

        let mut facts = vec![format!("limits: {}", grade::limits(&config.limits.base()))];
        if config.limits.language_bonus || !config.limits.language.is_empty() {
            facts.push("some languages have other limits, which `grade` prints".into());
        }

        if let Some(name) = &config.files.input {
            facts.push(format!("input file: {}", name));
        }
        if let Some(name) = &config.files.output {
            facts.push(format!("output file: {}", name));
        }

        for group in &config.groups {
            facts.push(format!("group {}: {} points", group.name, group.points));
        }
        if let Some(source) = self.summary.source {
            facts.push(format!("source: {source}"));
        }
        facts
    }

    fn statement_text(&self) -> String {
        let statement = self.statement.as_deref().unwrap_or("This problem has no statement.md.");
        let repeated_title = format!("# {}\n", self.summary.title);
        let body = statement.strip_prefix(&repeated_title).unwrap_or(statement);

        let mut shown = String::new();
        for line in text::block(body.trim()).lines() {
            match line.strip_prefix("## ").or(line.strip_prefix("### ")) {
                Some(heading) => shown += &paint(STRONG, heading),
                None => shown += line,
            }
            shown += "\n";
        }
        shown
    }
}
