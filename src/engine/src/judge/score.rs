//! Adds up cases into groups, a score and an overall verdict.
//!
//! A grade lists every case, whether or not it was run. A group earns nothing unless everything
//! that it requires was passed, and a JE takes precedence over every other verdict.

use std::collections::{HashMap, HashSet};

use tribunal_base::verdict::Verdict;
use tribunal_sandbox::{Level, Limits};

use super::{CaseResult, Grade, GroupResult, SCHEMA};
use crate::problem::{Group, GroupScore, Grouping, Snapshot, homes};

/// The parts of a grade that do not come from its cases.
pub(crate) struct GradeHeader {
    pub submission: String,
    pub language: String,
    pub sandbox: Level,
    pub limits: Limits,
    /// Whether a problem without groups is scored by the share of cases passed.
    pub partial: bool,
    pub compile_message: Option<String>,
}

impl Grade {
    /// Adds up a grade. `cases` are the results of the problem's first cases, and the rest count as
    /// skipped.
    pub(crate) fn total(
        problem: &Snapshot,
        header: GradeHeader,
        mut cases: Vec<CaseResult>,
    ) -> Self {
        let skipped = &problem.cases[cases.len()..];
        cases.extend(
            skipped.iter().map(|case| CaseResult::unmeasured(&case.name, Verdict::Skipped, None)),
        );
        for (result, case) in cases.iter_mut().zip(&problem.cases) {
            result.weight = case.weight;
        }

        let groups = groups(&problem.groups, &cases);
        let by_mean = header.partial || problem.declares_points();
        let (score, max_score) = total(&problem.groups, &groups, &cases, by_mean);
        let compiled = header.compile_message.is_none();

        let mut grade = Self {
            schema: SCHEMA,
            problem: problem.id.clone(),
            submission: header.submission,
            language: header.language,
            sandbox: header.sandbox,
            verdict: if compiled { overall(&cases) } else { Verdict::CompileError },
            passed: passed(&cases),
            total: cases.len(),
            score,
            max_score,
            cpu_ms: None,
            memory_kib: None,
            limits: (&header.limits).into(),
            groups,
            compile_message: header.compile_message,
            cases,
            worker: None,
        };
        grade.measure_peaks();
        grade
    }
}

fn passed<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> usize {
    cases.into_iter().filter(|case| case.verdict == Verdict::Accepted).count()
}

/// Returns JE if any case has that verdict, and otherwise the first failure in order.
fn overall<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Verdict {
    let rank = |verdict: &Verdict| {
        (*verdict != Verdict::JudgeError, !verdict.is_failure(), *verdict == Verdict::Accepted)
    };
    cases.into_iter().map(|case| case.verdict).min_by_key(rank).unwrap_or(Verdict::Skipped)
}

/// Keeps sums of binary fractions from showing as 99.99999999999999.
fn rounded(score: f64) -> f64 {
    (score * 1e6).round() / 1e6
}

/// Returns the weighted mean of the scores. If no case has any weight, all count alike.
fn mean<'a>(cases: impl Iterator<Item = &'a CaseResult> + Clone) -> f64 {
    let has_weight = cases.clone().any(|case| case.weight != Some(0.0));
    let weight = |case: &CaseResult| case.weight.filter(|_| has_weight).unwrap_or(1.0);
    let total: f64 = cases.clone().map(weight).sum();
    cases.map(|case| case.score * weight(case)).sum::<f64>() / total
}

/// Scores each group. A group with no selected cases is left out.
fn groups<'a>(groups: &'a [Group], cases: &[CaseResult]) -> Vec<GroupResult> {
    let grouping = Grouping::new(groups);
    let failed: HashSet<_> = cases
        .iter()
        .filter(|case| !case.meets_requirements)
        .flat_map(|case| homes(&case.name))
        .collect();
    let mut by_prefix: HashMap<&str, Vec<&CaseResult>> = HashMap::new();
    for case in cases {
        for prefix in homes(&case.name) {
            by_prefix.entry(prefix).or_default().push(case);
        }
    }

    let result = |group: &'a Group| {
        let members = by_prefix.get(group.name.trim_end_matches('/'))?;
        let lowest = members.iter().map(|case| case.score).reduce(f64::min)?;
        let is_failed = |name: &&str| failed.contains(name.trim_end_matches('/'));
        let unmet: Vec<_> =
            grouping.requirements(group).into_iter().filter(is_failed).map(Into::into).collect();
        let share = match group.score {
            GroupScore::All => lowest.floor(),
            GroupScore::Lowest => lowest,
            GroupScore::Proportional => mean(members.iter().copied()),
        };

        Some(GroupResult {
            name: group.name.clone(),
            verdict: overall(members.iter().copied()),
            passed: passed(members.iter().copied()),
            total: members.len(),
            score: if unmet.is_empty() { rounded(share * group.points) } else { 0.0 },
            max_score: group.points,
            unmet,
        })
    };
    groups.iter().filter_map(result).collect()
}

/// Returns the score and the maximum score.
fn total(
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

    let share = if cases.is_empty() {
        0.0
    } else if partial || cases.iter().any(|case| case.has_points) {
        mean(cases.iter())
    } else if passed(cases) == cases.len() {
        1.0
    } else {
        0.0
    };
    (rounded(100.0 * share), 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use tribunal_base::verdict::Verdict::*;

    fn cases(verdicts: &[(&str, Verdict)]) -> Vec<CaseResult> {
        verdicts
            .iter()
            .map(|(name, verdict)| CaseResult::unmeasured(name, *verdict, None))
            .collect()
    }

    fn group(name: &str, score: GroupScore, requires: &[&str]) -> Group {
        let requires = requires.iter().map(|name| name.to_string()).collect();
        Group { name: name.into(), points: 30.0, score, requires, condition: None }
    }

    #[test]
    fn a_judge_error_comes_before_the_first_failure() {
        let overall = |verdicts: &[Verdict]| {
            overall(&cases(&verdicts.iter().map(|verdict| ("1", *verdict)).collect::<Vec<_>>()))
        };
        assert_eq!(overall(&[Accepted, TimeLimit, WrongAnswer, Skipped]), TimeLimit);
        assert_eq!(overall(&[WrongAnswer, JudgeError]), JudgeError);
        assert_eq!(overall(&[Accepted, Skipped]), Skipped);
    }

    #[test]
    fn a_required_folder_passes_on_what_its_groups_require() {
        let declared = [
            group("a", GroupScore::All, &[]),
            group("b/1", GroupScore::All, &["a/"]),
            group("c", GroupScore::All, &["b"]),
        ];
        let results = cases(&[("a/1", WrongAnswer), ("b/1", Accepted), ("c/1", Accepted)]);
        let last = groups(&declared, &results).pop().unwrap();
        assert_eq!((last.score, last.unmet), (0.0, vec!["a/".into()]));
    }

    #[test]
    fn no_cases_earn_nothing() {
        assert_eq!([true, false].map(|partial| total(&[], &[], &[], partial)), [(0.0, 100.0); 2]);
    }

    #[test]
    fn requirements_are_followed_through_chains_and_circles() {
        let declared = [
            group("a", GroupScore::Proportional, &[]),
            group("b", GroupScore::All, &["a", "c"]),
            group("c", GroupScore::All, &["b"]),
            group("d", GroupScore::All, &[]),
        ];
        let passed = ["a/1", "b/1", "c/1", "d/1"].map(|name| (name, Accepted));
        let results = cases(&[&passed[..], &[("a/2", WrongAnswer), ("a/3", WrongAnswer)]].concat());

        let scored = groups(&declared, &results);
        assert_eq!(
            scored.iter().map(|group| group.score).collect::<Vec<_>>(),
            [10.0, 0.0, 0.0, 30.0]
        );
        assert_eq!(scored[2].unmet, ["a"]);
        assert_eq!(total(&declared, &scored, &results, false), (40.0, 120.0));
    }
}
