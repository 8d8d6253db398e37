//! Turns a tree of scored folders into flat groups, where that gives the same scores.

use serde_json::Value;

use super::data::Folder;
use super::words;
use crate::base::error::Result;
use crate::import::draft::{Draft, refuse};
use crate::problem::Group;
use crate::problem::GroupScore::{self, All, Lowest, Proportional};

struct Scoring {
    /// Whether the output validator reports each case's points itself.
    gives_points: bool,
    groups: Vec<Group>,
    /// The most that a case can earn, for each group.
    case_maxima: Vec<f64>,
}

/// Returns the validator's points for a perfect answer, if it reports points.
pub fn take_groups(
    draft: &mut Draft,
    data: &Folder,
    is_legacy: bool,
    gives_points: bool,
) -> Result<Option<f64>> {
    let mut scoring = Scoring { gives_points, groups: Vec::new(), case_maxima: Vec::new() };
    // Drafts of the newer format kept the legacy keys.
    let has_legacy_keys = |settings: &Value| {
        ["grader_flags", "accept_score"].iter().any(|key| !settings[key].is_null())
    };
    if is_legacy || data.all_cases().iter().any(|(_, (_, settings))| has_legacy_keys(settings)) {
        scoring.legacy(data, Vec::new())?;
    } else if let Some(secret) = data.folders.iter().find(|folder| folder.name == "secret") {
        scoring.current(secret, Vec::new())?;
    }
    draft.config.groups = scoring.groups;
    scoring.case_maxima.dedup();
    match scoring.case_maxima[..] {
        _ if !gives_points => Ok(None),
        [most] => Ok(Some(most)),
        _ => refuse("a validator whose points have another scale in each group"),
    }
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
            self.groups.push(Group { name: name.into(), points, score, requires: requires.into() });
            self.case_maxima.push(case_maximum);
        }
    }

    fn current(&mut self, folder: &Folder, mut requires: Vec<String>) -> Result<()> {
        let is_top = folder.name == "secret";
        let setting = |key: &str, in_drafts: &str| {
            folder.own.get(key).unwrap_or(&folder.own["scoring"][in_drafts])
        };
        let rule = setting("score_aggregation", "aggregation").as_str().unwrap_or(if is_top {
            "sum"
        } else {
            "pass-fail"
        });
        requires.extend(words(setting("require_pass", "require_pass")));
        // A folder with no settings of its own is no group.
        let has_groups = folder
            .folders
            .iter()
            .any(|inner| inner.own.as_object().is_some_and(|own| !own.is_empty()));
        if has_groups && rule != "pass-fail" {
            if rule != "sum" || !folder.cases.is_empty() {
                return refuse("a score over groups that is not their sum");
            }
            return folder
                .folders
                .iter()
                .try_for_each(|inner| self.current(inner, requires.clone()));
        }
        let most = setting("max_score", "score");
        let Some(points) = most.as_f64().or((is_top && most.is_null()).then_some(100.0)) else {
            return refuse("a score with no upper bound");
        };
        match rule {
            "sum" => self.add(
                &folder.name,
                points,
                Proportional,
                &requires,
                points / folder.all_cases().len() as f64,
            ),
            "min" => self.add(&folder.name, points, Lowest, &requires, points),
            _ => self.add(&folder.name, points, All, &requires, points),
        }
        Ok(())
    }

    fn legacy(&mut self, folder: &Folder, mut requires: Vec<String>) -> Result<()> {
        let settings = &folder.settings;
        if settings["grading"] == "custom"
            || settings["reject_score"].as_f64().is_some_and(|score| score != 0.0)
        {
            return refuse("a custom grader, or points for a wrong answer");
        }
        let flags = words(&settings["grader_flags"]);
        let rule = flags.iter().rfind(|flag| ["sum", "avg", "min", "max"].contains(&flag.as_str()));
        let stops = settings["on_reject"] != "continue";
        let count = folder.cases.len() as f64;
        let each = || match words(&settings["range"]).last().and_then(|top| top.parse::<f64>().ok())
        {
            _ if !self.gives_points => Ok(settings["accept_score"].as_f64().unwrap_or(1.0)),
            Some(top) if top.is_finite() => {
                Ok(if rule.is_none_or(|rule| rule == "sum") { top / count } else { top })
            }
            _ => refuse("a score with no upper bound"),
        };
        let each = if folder.cases.is_empty() { 0.0 } else { each()? };
        match (rule.map_or("sum", String::as_str), folder.folders.is_empty()) {
            ("min", true) => self.add(&folder.name, each, Lowest, &requires, each),
            ("avg", true) if !stops => self.add(&folder.name, each, Proportional, &requires, each),
            ("sum", true) if !stops => {
                self.add(&folder.name, each * count, Proportional, &requires, each)
            }
            ("sum", _) => {
                let mut parts: Vec<_> = folder.cases.keys().map(|case| (case, None)).collect();
                parts.extend(folder.folders.iter().map(|inner| (&inner.name, Some(inner))));
                parts.sort_by_key(|(name, _)| *name);
                for (name, inner) in parts {
                    let before = self.groups.len();
                    match inner {
                        Some(_)
                            if name == "sample"
                                && flags.iter().any(|flag| flag == "ignore_sample") => {}
                        Some(inner) => self.legacy(inner, requires.clone())?,
                        None => self.add(name, each, Proportional, &requires, each),
                    }
                    // A group passes its own requirements on, so the list need not grow.
                    if stops && self.groups[before..].iter().any(|group| group.name == *name) {
                        requires.clear();
                    }
                    requires.extend(stops.then(|| name.clone()));
                }
            }
            (rule, _) => {
                return refuse(&format!(
                    "the scoring rule `{rule}` as data/{} has it",
                    folder.name
                ));
            }
        }
        Ok(())
    }
}
