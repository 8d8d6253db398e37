//! Turns a tree of scored folders into flat groups, where that gives the same scores.
//!
//! If flat groups cannot express a rule, the import is refused. Nothing is approximated.

use tribunal_base::error::Result;
use tribunal_engine::problem::Group;
use tribunal_engine::problem::GroupScore::{self, All, Lowest, Proportional};

use super::config::TestSettings;
use super::data::Folder;
use crate::import::account::refuse;
use crate::import::draft::Draft;

struct Scoring {
    /// Whether the output validator reports each case's points itself.
    gives_points: bool,
    groups: Vec<Group>,
    /// Each group's name, with the most that one of its cases can earn.
    case_maxima: Vec<(String, f64)>,
}

/// Sets the problem's groups. If the output validator reports points, this returns each group's
/// name with the points that the validator gives for a perfect answer there.
pub(super) fn take_groups(
    draft: &mut Draft,
    data: &Folder,
    is_legacy: bool,
    gives_points: bool,
) -> Result<Vec<(String, f64)>> {
    let mut scoring = Scoring { gives_points, groups: Vec::new(), case_maxima: Vec::new() };

    // Drafts of the newer format kept the legacy keys.
    let has_legacy_keys = |settings: &TestSettings| {
        settings.grader_flags.is_some() || settings.accept_score.get().is_some()
    };
    if is_legacy || data.all_cases().iter().any(|(_, case)| has_legacy_keys(&case.settings)) {
        scoring.add_legacy(data, Vec::new())?;
    } else if let Some(secret) = data.folders.iter().find(|folder| folder.name == "secret") {
        scoring.add_current(secret, Vec::new())?;
    }
    draft.config.groups = scoring.groups;
    Ok(if gives_points { scoring.case_maxima } else { Vec::new() })
}

fn stops_at_rejection(folder: &Folder) -> bool {
    !folder.settings.on_reject.is("continue")
}

impl Scoring {
    fn add(
        &mut self,
        name: &str,
        points: f64,
        score: GroupScore,
        requires: &[String],
        case_maximum: f64,
    ) {
        if points > 0.0 {
            let (name, requires) = (name.to_owned(), requires.into());
            self.case_maxima.push((name.clone(), case_maximum));
            self.groups.push(Group { name, points, score, requires, condition: None });
        }
    }

    /// Adds the groups for a folder by the rules of the current format.
    fn add_current(&mut self, folder: &Folder, mut requires: Vec<String>) -> Result<()> {
        let is_top = folder.name == "secret";
        let no_settings = TestSettings::default();
        let settings = folder.own_settings.as_ref().unwrap_or(&no_settings);
        let rule = settings.score_aggregation().unwrap_or(if is_top { "sum" } else { "pass-fail" });
        requires.extend_from_slice(settings.require_pass());

        // A folder is a group only if it has settings of its own.
        let is_group = |inner: &Folder| inner.own_settings.is_some();
        if folder.folders.iter().any(is_group) && rule != "pass-fail" {
            if rule != "sum" || !folder.cases.is_empty() {
                return refuse("a score over groups that is not their sum");
            }
            for inner in &folder.folders {
                self.add_current(inner, requires.clone())?;
            }
            return Ok(());
        }

        let max_score = settings.max_score().or(is_top.then_some("100"));
        let Some(points) = max_score.and_then(|points| points.trim().parse::<f64>().ok()) else {
            return refuse("a score with no upper bound");
        };

        let (score, case_maximum) = match rule {
            "sum" => (Proportional, points / folder.all_cases().len() as f64),
            "min" => (Lowest, points),
            "pass-fail" => (All, points),
            _ => return refuse(&format!("the scoring rule `{rule}`")),
        };
        self.add(&folder.name, points, score, &requires, case_maximum);
        Ok(())
    }

    /// Adds the groups for a folder by the rules of the legacy format.
    fn add_legacy(&mut self, folder: &Folder, requires: Vec<String>) -> Result<()> {
        let Folder { name, settings, .. } = folder;
        if settings.reject_score.or(0.0) != 0.0 {
            return refuse("points for a wrong answer");
        }

        let is_rule = |flag: &&str| ["sum", "avg", "min", "max"].contains(flag);
        let rule = settings.grader_flags().into_iter().rfind(is_rule).unwrap_or("sum");
        let each = self.legacy_case_points(folder, rule)?;

        let is_leaf = folder.folders.is_empty();
        let stops = stops_at_rejection(folder);
        match rule {
            "min" if is_leaf => self.add(name, each, Lowest, &requires, each),
            "avg" if is_leaf && !stops => self.add(name, each, Proportional, &requires, each),
            "sum" if is_leaf && !stops => {
                self.add(name, each * folder.cases.len() as f64, Proportional, &requires, each)
            }
            "sum" => self.add_legacy_parts(folder, each, requires)?,
            _ => return refuse(&format!("the scoring rule `{rule}` as data/{name} has it")),
        }
        Ok(())
    }

    /// The most that one of the folder's own cases can earn.
    fn legacy_case_points(&self, folder: &Folder, rule: &str) -> Result<f64> {
        if folder.cases.is_empty() {
            return Ok(0.0);
        }
        if !self.gives_points {
            return Ok(folder.settings.accept_score.or(1.0));
        }

        let top = folder.settings.range.last().and_then(|top| top.parse::<f64>().ok());
        match top.filter(|top| top.is_finite()) {
            Some(top) if rule == "sum" => Ok(top / folder.cases.len() as f64),
            Some(top) => Ok(top),
            None => refuse("a score with no upper bound"),
        }
    }

    /// Scores each case and each inner folder by itself. If judging stops at the first rejection,
    /// each of them requires those before it.
    fn add_legacy_parts(
        &mut self,
        folder: &Folder,
        each: f64,
        mut requires: Vec<String>,
    ) -> Result<()> {
        let ignores_sample = folder.settings.grader_flags().contains(&"ignore_sample");

        let mut parts: Vec<_> = folder.cases.keys().map(|case| (case, None)).collect();
        parts.extend(folder.folders.iter().map(|inner| (&inner.name, Some(inner))));
        parts.sort_by_key(|(name, _)| *name);

        let count = parts.len();
        for (at, (name, inner)) in parts.into_iter().enumerate() {
            let before = self.groups.len();
            match inner {
                Some(_) if name == "sample" && ignores_sample => {}
                Some(inner) => self.add_legacy(inner, requires.clone())?,
                None => self.add(name, each, Proportional, &requires, each),
            }

            if stops_at_rejection(folder) && at + 1 < count {
                let needed = inner.map_or(Ok(vec![name.clone()]), needed_for_acceptance)?;
                // A group passes its own requirements on, so the list need not grow.
                if self.groups[before..]
                    .iter()
                    .any(|group| group.name == *name && needed.contains(name))
                {
                    requires.clear();
                }
                requires.extend(needed);
            }
        }
        Ok(())
    }
}

/// The cases and folders that must pass for a legacy folder's own verdict to be AC.
fn needed_for_acceptance(folder: &Folder) -> Result<Vec<String>> {
    let flags = folder.settings.grader_flags();
    let mode =
        flags.iter().rfind(|flag| ["worst_error", "first_error", "always_accept"].contains(flag));
    if mode == Some(&"always_accept") {
        return Ok(Vec::new());
    }
    if flags.contains(&"accept_if_any_accepted") && folder.cases.len() + folder.folders.len() > 1 {
        return refuse(&format!(
            "`accept_if_any_accepted` in data/{}, on which later groups depend",
            folder.name
        ));
    }

    let inner =
        folder.folders.iter().map(needed_for_acceptance).collect::<Result<Vec<_>>>()?.concat();
    if inner.iter().eq(folder.folders.iter().map(|inner| &inner.name)) {
        return Ok(vec![folder.name.clone()]);
    }
    Ok(folder.cases.keys().cloned().chain(inner).collect())
}
