//! Imports a DMOJ problem folder, which `init.yml` describes.
//!
//! A case has the settings of its batch and of the problem, unless it has its own. DMOJ keeps the
//! time and memory limits in the site's database, so the folder does not have them.

mod cases;
mod config;
mod judging;

use std::path::Path;

use tribunal_base::error::Result;
use tribunal_base::units::Size;

use super::account::refuse;
use super::draft::Draft;
use super::fields;
use config::{CONFIG, InitYml};

pub(crate) fn recognises(folder: &Path) -> bool {
    folder.join(CONFIG).is_file()
}

pub fn read(draft: &mut Draft, folder: &Path) -> Result<()> {
    let table = draft.read_table(&folder.join(CONFIG))?;
    let config: InitYml = fields::parse(&table, CONFIG)?;
    if config.custom_judge.is_some() {
        return refuse("a `custom_judge`, a Python class for DMOJ's own judge");
    }
    if table.keys().any(|key| key.ends_with('+')) {
        return refuse("Python in init.yml that computes its settings");
    }
    draft.lose_unknown_keys(CONFIG, &config.other, InitYml::KNOWN_KEYS);

    take_settings(draft, &config);
    let points = judging::take(draft, &config)?;
    cases::take(draft, &config, &fields::parse(&table, CONFIG)?, points)?;
    draft.take_loose_statement(folder, &["problem.md", "statement.md"])
}

fn take_settings(draft: &mut Draft, config: &InitYml) {
    draft
        .checks
        .push("DMOJ keeps the time and memory limits on its site; set them in problem.toml".into());

    let output = config.output_limit_length.get();
    draft.config.limits.output = Some(Size(output.map_or(24 << 20, |bytes| bytes as u64)));
    if let Some(factor) = config.wall_time_factor.get() {
        draft.checks.push(format!(
            "set `limits.wall` to {factor} times the time limit, as its `wall_time_factor` says"
        ));
    }

    if let Some(names) = &config.file_io {
        draft.config.files.input = names.input.get().map(Into::into);
        draft.config.files.output = names.output.get().map(Into::into);
    }

    if config.symlinks.as_ref().is_some_and(|links| !links.is_empty()) {
        draft.lose("`symlinks`: a submission finds no such files");
    }
    for hint in config.hints.iter().filter(|hint| *hint != "unicode") {
        draft.lose(format!("the hint `{hint}`: every language runs as usual"));
    }
}
