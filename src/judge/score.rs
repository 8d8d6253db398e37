//! Totals cases into groups, a score and an overall verdict.

use super::{CaseResult, GroupResult};
use crate::base::verdict::Verdict;
use crate::problem::{Group, GroupScore, is_within};

pub fn passed<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> usize {
    cases.into_iter().filter(|case| case.verdict == Verdict::Accepted).count()
}

/// JE if any case has it, else the first failure in order.
pub fn overall<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Verdict {
    let rank = |verdict: &Verdict| {
        (*verdict != Verdict::JudgeError, !verdict.is_failure(), *verdict == Verdict::Accepted)
    };
    cases.into_iter().map(|case| case.verdict).min_by_key(rank).unwrap_or(Verdict::Skipped)
}

/// Keeps sums of binary fractions from showing as 99.99999999999999.
fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

fn mean<'a>(cases: impl ExactSizeIterator<Item = &'a CaseResult>) -> f64 {
    let count = cases.len() as f64;
    cases.map(|case| case.score).sum::<f64>() / count
}

/// The groups that `group` requires, directly or through others, and that were not passed.
fn unmet(group: &Group, groups: &[Group], cases: &[CaseResult]) -> Vec<String> {
    let mut required = group.requires.clone();
    let mut next = 0;
    while let Some(name) = required.get(next) {
        let further = groups
            .iter()
            .filter(|other| other.name.get_ref() == name)
            .flat_map(|other| &other.requires);
        let further: Vec<_> = further.filter(|name| !required.contains(name)).cloned().collect();
        required.extend(further);
        next += 1;
    }
    required.retain(|name| {
        cases.iter().any(|case| is_within(&case.name, name) && case.verdict != Verdict::Accepted)
    });
    required
}

/// A group none of whose cases was selected is left out.
pub fn groups(groups: &[Group], cases: &[CaseResult]) -> Vec<GroupResult> {
    let result = |group: &Group| {
        let own: Vec<_> =
            cases.iter().filter(|case| is_within(&case.name, group.name.get_ref())).collect();
        let lowest = own.iter().map(|case| case.score).reduce(f64::min)?;
        let unmet = unmet(group, groups, cases);
        let share = match group.score {
            _ if !unmet.is_empty() => 0.0,
            GroupScore::All => lowest.floor(),
            GroupScore::Lowest => lowest,
            GroupScore::Proportional => mean(own.iter().copied()),
        };
        let max_score = *group.points.get_ref();
        Some(GroupResult {
            name: group.name.get_ref().clone(),
            verdict: overall(own.iter().copied()),
            passed: passed(own.iter().copied()),
            total: own.len(),
            score: rounded(share * max_score),
            max_score,
            unmet,
        })
    };
    groups.iter().filter_map(result).collect()
}

/// The score and the most that it could be.
pub fn total(
    declared: &[Group],
    groups: &[GroupResult],
    cases: &[CaseResult],
    partial: bool,
) -> (f64, f64) {
    if !declared.is_empty() {
        let sum = |part: fn(&GroupResult) -> f64| {
            rounded(groups.iter().map(part).fold(0.0, |a, b| a + b))
        };
        return (sum(|group| group.score), sum(|group| group.max_score));
    }
    let share = match partial || cases.iter().any(|case| case.has_points) {
        true => mean(cases.iter()),
        false => f64::from(u8::from(passed(cases) == cases.len())),
    };
    (rounded(100.0 * share), 100.0)
}
