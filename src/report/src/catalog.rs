//! What `list` and `show` print. The same values are their JSON, so a field here is public.
//! Of a problem's cases, only the samples are ever shown.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use tribunal_base::error::Result;
use tribunal_base::text;
use tribunal_base::units::{Size, Time, milliseconds};
use tribunal_engine::compare::Mode;
use tribunal_engine::judge::{ReportedLimits, excerpt};
use tribunal_engine::problem::{Case, Origin, Problem, ensure_inside, is_sample};
use tribunal_sandbox::Limits;

use super::style::{self, FAINT, STRONG, paint};
use super::{case, grade, terminal};

const SAMPLE_LINES: usize = 60;

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Summary {
    id: String,
    title: String,
    aliases: Vec<String>,
    source: Option<String>,
    built_in: bool,
    cases: usize,
    pub limits: ReportedLimits,
    #[serde(skip)]
    base: Limits,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Description {
    #[serde(flatten)]
    pub summary: Summary,
    statement: Option<String>,
    pub samples: Vec<Sample>,
    /// For each language that has a driver, the name that a submission is given.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    drivers: BTreeMap<String, Option<String>>,

    /// What a solver should know beyond the statement.
    #[serde(skip)]
    pub rules: Vec<String>,
    #[serde(skip)]
    pub is_interactive: bool,
    /// A group may have the name of a secret case.
    #[serde(skip)]
    groups: Vec<String>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Sample {
    pub name: String,
    pub input: String,
    pub expected: String,
    pub truncated: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// What the working folder starts with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<SampleFile>,
    /// What the program must write.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<SampleFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time_ms: Option<f64>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SampleFile {
    pub name: String,
    pub text: String,
    truncated: bool,
}

impl Summary {
    pub fn of(problem: &Problem) -> Result<Self> {
        let config = &problem.config;
        Ok(Self {
            id: problem.id.clone(),
            title: config.title.clone(),
            aliases: config.aliases.clone(),
            source: config.source.clone(),
            built_in: problem.origin == Origin::BuiltIn,
            cases: problem.cases()?.len(),
            limits: (&config.limits.base()).into(),
            base: config.limits.base(),
        })
    }
}

pub fn list(problems: &[Summary]) -> String {
    let rows = problems.iter().map(|summary| {
        let limits = summary.base;
        vec![
            paint(STRONG, text::line(&summary.id)),
            text::fit(&text::line(&summary.title), 36),
            text::line(&summary.aliases.join(", ")),
            summary.cases.to_string(),
            format!("{}, {}", Time(limits.cpu), Size(limits.memory)),
            if summary.built_in { paint(FAINT, "built in") } else { String::new() },
        ]
    });
    style::table(&["id", "title", "aliases", "cases", "limits"], rows.collect())
}

/// The start of one of the problem's files, and whether there is more. A missing one is empty.
fn start_of(problem: &Problem, path: &Path) -> Result<(String, bool)> {
    if !path.exists() {
        return Ok((String::new(), false));
    }
    ensure_inside(path, &problem.folder)?;
    Ok(excerpt(&problem.read_case_file(path)?.head(1 << 16)?))
}

impl Sample {
    fn of(problem: &Problem, case: &Case) -> Result<Self> {
        let (input, is_input_cut) = start_of(problem, &case.input)?;
        let (expected, is_expected_cut) = start_of(problem, &case.answer)?;

        let entry = problem.entry_for(&case.name);
        let file = |(name, path): (String, PathBuf)| {
            let (text, truncated) = start_of(problem, &path)?;
            Ok(SampleFile { name, text, truncated })
        };
        let data = entry.files.map(|folder| problem.data_files(&folder)).transpose()?;
        let outputs = entry.outputs.into_iter().flatten();
        let outputs = outputs.map(|name| (name.clone(), problem.output_path(&case.name, &name)));

        Ok(Self {
            name: case.name.clone(),
            input,
            expected,
            truncated: is_input_cut || is_expected_cut,
            args: entry.args.unwrap_or_default(),
            files: data.into_iter().flatten().map(file).collect::<Result<_>>()?,
            outputs: outputs.map(file).collect::<Result<_>>()?,
            exit_code: entry.exit_code,
            time_ms: entry.time.map(|time| milliseconds(time.0)),
        })
    }

    fn text(&self, has_output: bool) -> String {
        let columns = terminal::columns();
        let part = |title: &str, content: &str| {
            case::heading(&text::line(title))
                + &case::start_of(content, SAMPLE_LINES, false, columns)
        };

        let mut given = case::fact("arguments", &case::arguments(&self.args));
        given.extend(
            self.files.iter().map(|file| part(&format!("the file {}", file.name), &file.text)),
        );
        if !self.input.is_empty() || given.is_empty() {
            given += &part("input", &self.input);
        }

        let mut wanted = if has_output { part("output", &self.expected) } else { String::new() };
        wanted.extend(
            self.outputs.iter().map(|file| part(&format!("writes {}", file.name), &file.text)),
        );
        wanted +=
            &case::fact("exit code", &self.exit_code.map_or("".into(), |code| code.to_string()));
        wanted += &case::fact("time limit", &self.time_ms.map_or("".into(), grade::time));
        format!("\n{}\n{given}{wanted}", paint(STRONG, text::line(&self.name)))
    }
}

fn rules_of(problem: &Problem) -> Vec<String> {
    let config = &problem.config;

    let mut facts = Vec::new();
    if config.limits.language_bonus || !config.limits.language.is_empty() {
        facts.push("some languages have other limits, which a grade states".into());
    }
    if !config.driver.is_empty() {
        let ids: Vec<_> = config.driver.keys().map(String::as_str).collect();
        facts.push(format!("built with the problem's own driver, in: {}", ids.join(", ")));
    }

    facts.extend(match problem.rules.mode {
        Mode::Contains => {
            Some("the output must contain the expected lines, and may hold more".into())
        }
        Mode::Numbers => Some("only the numbers in the output count".into()),
        Mode::Regex => Some("each expected line is a pattern for a line of the output".into()),
        Mode::Lines | Mode::Tokens | Mode::Exact => {
            problem.rules.any_order.then(|| "the lines may be in any order".into())
        }
    });
    facts.extend(config.files.input.iter().map(|name| format!("input file: {name}")));
    facts.extend(config.files.output.iter().map(|name| format!("output file: {name}")));
    facts
}

impl Description {
    pub fn of(problem: &Problem, statement: Option<String>) -> Result<Self> {
        let (config, cases) = (&problem.config, problem.cases()?);
        let samples = cases.iter().filter(|case| is_sample(&case.name));
        let groups =
            config.groups.iter().map(|it| format!("group {}: {} points", it.name, it.points));

        Ok(Self {
            summary: Summary::of(problem)?,
            statement,
            samples: samples.map(|case| Sample::of(problem, case)).collect::<Result<_>>()?,
            drivers: config
                .driver
                .iter()
                .map(|(id, it)| (id.clone(), it.submission.clone()))
                .collect(),
            rules: rules_of(problem),
            is_interactive: config.interactor.is_some(),
            groups: groups.collect(),
        })
    }

    pub fn text(&self) -> String {
        let Summary { id, title, source, base, .. } = &self.summary;
        let limits = format!("limits: {}", grade::limits(base));
        let source = source.as_ref().map(|it| format!("source: {it}"));

        let mut shown = format!("{} ({})\n", paint(STRONG, text::line(title)), text::line(id));
        for fact in [&limits].into_iter().chain(&self.rules).chain(&self.groups).chain(&source) {
            shown += &(paint(FAINT, text::line(fact)) + "\n");
        }

        shown += "\n";
        shown += &self.statement_text();
        shown.extend(self.samples.iter().map(|sample| sample.text(!self.is_interactive)));
        shown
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
