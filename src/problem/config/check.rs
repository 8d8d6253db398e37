//! The rules of `problem.toml` that span several keys, and need no other file.

use std::collections::HashSet;

use super::{Config, Protocol};
use crate::base::error::Result;
use crate::base::toml_file::TomlFile;
use crate::problem::check_case_name;

pub fn check(config: &Config, file: &TomlFile) -> Result<()> {
    let require = |holds: bool, key: &str, message: &str| {
        if holds { Ok(()) } else { Err(file.error_at(key, message)) }
    };

    for (role, entry) in [("checker", &config.checker), ("interactor", &config.interactor)] {
        let Some(entry) = entry else { continue };
        let message =
            "[compare] has no effect beside a checker or an interactor; remove one of them";
        require(config.compare.is_none(), "compare", message)?;

        let is_positive = entry.max_points.is_none_or(|most| most.is_finite() && most > 0.0);
        require(is_positive, &format!("{role}/max_points"), "give a number above 0")?;
    }
    if let (Some(_), Some(interactor)) = (&config.checker, &config.interactor) {
        let message = "a Kattis interactor gives the verdict itself; remove [checker]";
        require(interactor.protocol == Protocol::Testlib, "checker/path", message)?;
    }

    for (key, name) in
        [("files/input", &config.files.input), ("files/output", &config.files.output)]
    {
        let Some(name) = name else { continue };
        let is_plain = !name.contains(['/', '\0']) && !["", ".", ".."].contains(&name.as_str());
        require(is_plain, key, "give a file name without folders, such as \"input.txt\"")?;

        let message = "an interactor needs the standard streams; remove [files]";
        require(config.interactor.is_none(), key, message)?;
    }

    let mut cases = HashSet::new();
    for (at, entry) in config.generate.iter().enumerate() {
        let key = format!("generate/{at}/case");
        check_case_name(&entry.case).map_err(|error| file.error_at(&key, &error.to_string()))?;
        require(cases.insert(&entry.case), &key, "this case is generated twice; remove one entry")?;
    }

    let mut groups = HashSet::new();
    for (at, group) in config.groups.iter().enumerate() {
        let message = "this group is declared twice; remove one entry";
        require(groups.insert(&group.name), &format!("groups/{at}/name"), message)?;

        let message = "give points from 0 to 1000000000";
        require((0.0..=1e9).contains(&group.points), &format!("groups/{at}/points"), message)?;
    }

    for (at, solution) in config.solutions.iter().enumerate() {
        let message = "`expect` is empty; give a verdict such as \"WA\"";
        require(!solution.expect.is_empty(), &format!("solutions/{at}/path"), message)?;
    }
    Ok(())
}
