//! Generates the cases that BAPCtools' `generators.yaml` declares and `data/` lacks.
//!
//! They are made in a temporary folder, and are then read like any others. The package is not
//! changed.

mod command;
mod making;
mod plan;
mod programs;
mod rules;
mod tree;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::{Error, Result};
use tribunal_base::{files, text};
use tribunal_engine::problem::{Problem, is_within};

use super::data::{ROOTS, SETTINGS_FILES};
use crate::import::draft::Draft;
use making::{CaseMaker, Failures};
use plan::{DeclaredCase, Plan};
use rules::Rule;
use tree::{EXTENSIONS, Tree};

const RULES: &str = "generators/generators.yaml";

pub(crate) struct Completed {
    /// The folder to read in place of `data/`.
    pub data: PathBuf,
    /// Whether the rules say which cases there should be, so that missing ones have been reported.
    pub is_accounted_for: bool,
}

pub(crate) fn complete(
    draft: &mut Draft,
    package: &Path,
    is_interactive: bool,
) -> Result<Completed> {
    let data = package.join("data");
    if !package.join(RULES).is_file() {
        return Ok(Completed { data, is_accounted_for: false });
    }

    let own_files = if data.is_dir() { draft.files_at(&data)? } else { Vec::new() };
    let stored = complete_cases(&data, &own_files, is_interactive);
    let root = match Rule::parse(&draft.text(&package.join(RULES))?) {
        Ok(root) => root,
        Err(error) => return Ok(report_unreadable_rules(draft, data, &stored, &error)),
    };
    let plan = match Plan::new(&root) {
        Ok(plan) => plan,
        Err(error) => return Ok(report_unreadable_rules(draft, data, &stored, &error)),
    };

    let locations = stored_names(&plan.cases, &stored);
    let unstored = plan.cases.iter().zip(&locations).filter(|(_, location)| location.is_none());
    let mut missing: Vec<_> = unstored.map(|(case, _)| case).collect();
    missing.retain(|case| !is_only_displayed(draft, case));
    let settings = missing_settings(&plan, &data, &missing);
    if missing.is_empty() && settings.is_empty() {
        let is_accounted_for = !plan.cases.is_empty();
        return Ok(Completed { data, is_accounted_for });
    }

    let tree = Tree::new(draft.scratch()?.join("data"))?;
    for file in &own_files {
        let inner = file.strip_prefix(&data)?;
        tree.link(&tree.root.join(inner), file)?;
        let is_read = EXTENSIONS.contains(&&*files::extension(file))
            || inner.ancestors().any(|folder| files::extension(folder) == "files");
        if is_read && ROOTS.iter().any(|root| inner.starts_with(root)) {
            draft.mark_handled(file);
        }
    }
    for (folder, own) in settings {
        tree.write(&tree.root.join(folder).join(SETTINGS_FILES[1]), own.to_string().as_bytes())?;
    }
    for key in &plan.unknown_keys {
        draft.lose_unknown_key(RULES, &text::line(key));
    }

    let problem = Problem::loose("generating");
    let open = draft.engine.open(&problem, draft.cancel)?;
    let originals: Vec<_> =
        missing.iter().copied().filter(|case| case.original.is_none()).collect();
    let mut failures = CaseMaker { open: &open, tree: &tree, root: &root, is_interactive }
        .make(draft, &originals)?;

    for case in &missing {
        let Some(original) = case.original else { continue };
        let original = locations[original].unwrap_or(&plan.cases[original].name);
        tree.remove(&case.name);
        if let Some(reason) = failures.get(original).cloned() {
            failures.insert(case.name.clone(), reason);
        }
        for extension in EXTENSIONS.into_iter().filter(|own| tree.file(original, own).exists()) {
            tree.link(&tree.file(&case.name, extension), &tree.file(original, extension))?;
        }
    }

    lose_failures(draft, failures);
    Ok(Completed { data: tree.root, is_accounted_for: !plan.cases.is_empty() })
}

/// Reports that the rules cannot be read. That is no loss if the cases were already generated.
fn report_unreadable_rules(
    draft: &mut Draft,
    data: PathBuf,
    stored: &BTreeSet<String>,
    error: &Error,
) -> Completed {
    let message = error.to_string();
    let reason = message.lines().next().unwrap_or_default();
    if stored.iter().any(|case| is_within(case, "secret")) {
        draft.checks.push(format!("data/ may lack cases, since {RULES} cannot be read: {reason}"));
    } else {
        draft.lose(format!("the cases of {RULES}, which cannot be read: {reason}"));
    }
    Completed { data, is_accounted_for: true }
}

/// The names of the cases under `data/` that lack no file.
fn complete_cases(data: &Path, own_files: &[PathBuf], is_interactive: bool) -> BTreeSet<String> {
    own_files
        .iter()
        .filter(|file| files::extension(file) == "in")
        .filter(|input| is_interactive || input.with_extension("ans").exists())
        .filter_map(|input| {
            Some(input.strip_prefix(data).ok()?.with_extension("").to_str()?.into())
        })
        .collect()
}

/// For each declared case, its name under `data/` if it is there.
///
/// Versions of BAPCtools number cases differently. So `sample` or `secret` also counts as generated
/// if all that it should hold is there under other numbers.
fn stored_names<'a>(cases: &[DeclaredCase], stored: &'a BTreeSet<String>) -> Vec<Option<&'a str>> {
    let mut locations: Vec<_> =
        cases.iter().map(|case| stored.get(&case.name).map(String::as_str)).collect();

    let declared: BTreeSet<_> = cases.iter().map(|case| &case.name).collect();
    let mut spare: HashMap<_, Vec<&str>> = HashMap::new();
    for name in stored.iter().rev().filter(|name| !declared.contains(name)) {
        spare.entry(without_numbers(name)).or_default().push(name);
    }

    for root in ROOTS {
        let renumbered: Option<Vec<_>> = (0..cases.len())
            .filter(|&at| locations[at].is_none() && is_within(&cases[at].name, root))
            .map(|at| {
                let alike = spare.get_mut(&without_numbers(&cases[at].name));
                Some((at, alike.filter(|_| cases[at].is_numbered)?.pop()?))
            })
            .collect();
        for (at, name) in renumbered.into_iter().flatten() {
            locations[at] = Some(name);
        }
    }
    locations
}

fn without_numbers(name: &str) -> Vec<&str> {
    name.split('/')
        .map(|part| part.trim_matches(|c: char| c.is_ascii_digit() || c == '-'))
        .collect()
}

/// Whether a sample consists only of files that the statement shows, and so has no input to judge.
fn is_only_displayed(draft: &Draft, DeclaredCase { name, rule, .. }: &DeclaredCase) -> bool {
    let has = |extension: &str| {
        let copied = rule.copy.iter().map(|stem| format!("generators/{stem}.{extension}"));
        let mut places = copied.chain([format!("data/{name}.{extension}")]);
        places.any(|place| draft.path_of(&place).is_ok_and(|path| path.is_file()))
    };
    let is_written = rule.generate.is_some() || rule.input.is_some();
    !is_written && !has("in") && (has("interaction") || has("in.statement"))
}

/// The settings that the rules give to folders which will hold cases, and have no file for them.
fn missing_settings<'a>(
    plan: &'a Plan,
    data: &Path,
    missing: &[&DeclaredCase],
) -> Vec<&'a (String, &'a Value)> {
    let filled: BTreeSet<_> =
        missing.iter().flat_map(|case| Path::new(&case.name).ancestors()).collect();
    let is_missing = |(folder, own): &&(String, &Value)| {
        let path = data.join(folder);
        own.as_object().is_some_and(|table| !table.is_empty())
            && (path.is_dir() || filled.contains(Path::new(folder)))
            && !SETTINGS_FILES.iter().any(|name| path.join(name).exists())
    };
    plan.settings.iter().filter(is_missing).collect()
}

fn lose_failures(draft: &mut Draft, failures: Failures) {
    // A program's error output differs from case to case, so failures are grouped by their first
    // line.
    let mut by_reason: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (case, reason) in failures {
        by_reason.entry(reason.lines().next().unwrap_or_default().into()).or_default().push(case);
    }

    for (reason, cases) in by_reason {
        let (count, names) = (text::count(cases.len(), "case"), cases.join(", "));
        draft.lose(format!("{count} of {RULES} ({}): {reason}", text::fit(&names, 100)));
    }
}
