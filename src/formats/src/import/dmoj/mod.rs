//! DMOJ's problem folders, which `init.yml` describes.
//!
//! A case has the settings of its batch and of the problem, unless it has its own. The time and memory
//! limits are in the site's database, and not in the folder.

mod cases;
mod judging;
mod line_ends;

use std::path::Path;

use serde_json::Value;
use tribunal_base::error::Result;
use tribunal_base::files;
use tribunal_base::units::Size;

use super::account::refuse;
use super::draft::Draft;
use super::yaml::{amount, items, words};

const CONFIG: &str = "init.yml";
/// Those that a batch or a case may have too.
const CASE_KEYS: &str = "points in out generator generator_args generator_in output_prefix_length";
const PROBLEM_KEYS: &str = "archive test_cases pretest_test_cases checker interactive signature_grader unbuffered \
    binary_data output_limit_length wall_time_factor symlinks hints file_io short_circuit meta validator";

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join(CONFIG).is_file()
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let config = draft.yaml(&folder.join(CONFIG))?;
    if !config["custom_judge"].is_null() {
        return refuse("a `custom_judge`, a Python class for DMOJ's own judge");
    }
    if config.as_object().is_some_and(|keys| keys.keys().any(|key| key.ends_with('+'))) {
        return refuse("Python in init.yml that computes its settings");
    }
    draft.lose_unknown_keys(CONFIG, &config, &format!("{PROBLEM_KEYS} {CASE_KEYS}"));

    take_settings(draft, &config)?;
    let points = judging::take(draft, &config)?;
    cases::take(draft, &config, points)?;

    let statements = files::children(folder)
        .into_iter()
        .filter(|it| ["statement.md", "problem.md"].contains(&&*files::name(it)));
    let statements =
        statements.take(1).map(|it| draft.read_statement("en", &it)).collect::<Result<_>>()?;
    draft.statements(statements)
}

fn take_settings(draft: &mut Draft, config: &Value) -> Result<()> {
    draft
        .doubts
        .push("DMOJ keeps the time and memory limits on its site; set them in problem.toml".into());

    let output = amount(&config["output_limit_length"])?;
    draft.config.limits.output = Some(Size(output.map_or(24 << 20, |it| it as u64)));
    if let Some(factor) = amount(&config["wall_time_factor"])? {
        draft.doubts.push(format!(
            "set `limits.wall` to {factor} times the time limit, as its `wall_time_factor` says"
        ));
    }

    let file = |key: &str| config["file_io"][key].as_str().map(String::from);
    (draft.config.files.input, draft.config.files.output) = (file("input"), file("output"));

    if config["symlinks"].as_object().is_some_and(|it| !it.is_empty()) {
        draft.lose("`symlinks`: a submission finds no such files");
    }
    for hint in items(&config["hints"]).into_iter().flat_map(words).filter(|it| it != "unicode") {
        draft.lose(format!("the hint `{hint}`: every language runs as usual"));
    }
    Ok(())
}
