//! The `[function]` table, and the keys that cannot go with it.

use serde::{Deserialize, Serialize};
use tribunal_base::error::Result;
use tribunal_base::toml_file::TomlFile;
use tribunal_shape::Signature;

use super::Config;
use crate::compare::Mode;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FunctionEntry {
    pub name: String,
    #[serde(default)]
    pub params: Vec<String>,
    pub returns: String,
}

impl FunctionEntry {
    pub fn signature(&self, file: &TomlFile) -> Result<Signature> {
        Signature::parse(&self.name, &self.params, &self.returns)
            .map_err(|error| file.error_at(&format!("function/{}", error.key), &error.message))
    }
}

pub(super) fn check(config: &Config, file: &TomlFile) -> Result<()> {
    let Some(function) = &config.function else { return Ok(()) };
    function.signature(file)?;

    let rules = config.compare_rules();
    let message = "a function's results are compared as values; remove this key";
    file.require(rules.mode == Mode::Lines, "compare/mode", message)?;
    file.require(!rules.by_line, "compare/by_line", message)?;

    let message = "`any_order` needs a function that returns a list; remove it";
    let returns_list = function.returns.trim_start().starts_with('[');
    file.require(!rules.any_order || returns_list, "compare/any_order", message)?;

    let message = "this cannot go with [function], which makes its own drivers; remove one of them";
    if let Some(id) = config.driver.keys().next() {
        return Err(file.error_at(&format!("driver/{id}/files"), message));
    }

    let message = "a function only takes arguments and returns a result; remove this";
    file.require(config.interactor.is_none(), "interactor/path", message)?;
    file.require(config.files.input.is_none(), "files/input", message)?;
    file.require(config.files.output.is_none(), "files/output", message)?;
    for (at, entry) in config.cases.iter().enumerate() {
        file.require(entry.outputs.is_none(), &format!("cases/{at}/outputs"), message)?;
        file.require(entry.exit_code.is_none(), &format!("cases/{at}/exit_code"), message)?;
    }
    Ok(())
}
