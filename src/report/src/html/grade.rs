//! A graded submission as HTML: its score, its smallest failures, and a row for every case.
//! Only one failure of each kind is shown in full, which keeps the page of a large class small.

use std::collections::HashSet;
use std::time::Duration;

use maud::{Markup, html};
use tribunal_base::text;
use tribunal_base::units::{KIB, Size, Time, decimal};
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Grade, ReportedLimits};

use super::case::failure;
use super::{TEXT_SHOWN, badge, bar, quoted};
use crate::grade::{memory, time};

const MESSAGE_COLUMNS: usize = 120;

/// With `is_open`, the table of cases starts unfolded.
pub fn graded(grade: &Grade, is_open: bool) -> Markup {
    graded_out_of(grade, grade.max_score, is_open)
}

/// The same where the whole problem is worth `points`.
pub fn graded_out_of(grade: &Grade, points: f64, is_open: bool) -> Markup {
    html! {
        (score(grade))
        @if let Some(message) = &grade.compile_message {
            h3 { "The compiler said" }
            (quoted(message, 8 * TEXT_SHOWN))
        } @else {
            (smallest_failures(grade))
            (groups(grade, points))
            details open[is_open] {
                summary { "Every case" }
                (case_table(&grade.cases, &grade.limits))
            }
        }
    }
}

pub fn limits_in_words(limits: &ReportedLimits) -> String {
    let time = Time(Duration::from_secs_f64(limits.time_ms / 1000.0));
    format!("{time} and {}", Size(limits.memory_kib * KIB))
}

fn score(grade: &Grade) -> Markup {
    html! {
        p {
            (grade.passed) " of " (text::count(grade.total, "case")) " passed"
            " · " (grade.verdict.meaning())
            " · " (grade.language) " with " (limits_in_words(&grade.limits))
            @if let Some((ms, kib)) = grade.cpu_ms.zip(grade.memory_kib) {
                " · used at most " (time(ms)) " and " (memory(kib))
            }
        }
    }
}

fn groups(grade: &Grade, points: f64) -> Markup {
    let scale = if grade.max_score > 0.0 { points / grade.max_score } else { 1.0 };
    html! {
        @for group in &grade.groups {
            p {
                (group.name) ": "
                (decimal(scale * group.score, 2)) " of " (decimal(scale * group.max_score, 2)) " points"
                @if !group.unmet.is_empty() { ", as it requires " (group.unmet.join(", ")) }
            }
        }
    }
}

/// For each way of failing, the case with the least input.
fn smallest_failures(grade: &Grade) -> Markup {
    let size = |case: &&CaseResult| case.evidence.as_ref().map_or(u64::MAX, |it| it.input_bytes);
    let of_kind = |verdict: Verdict| grade.cases.iter().filter(move |case| case.verdict == verdict);

    let mut failures: Vec<_> =
        Verdict::REJECTIONS.into_iter().filter_map(|it| of_kind(it).min_by_key(size)).collect();
    failures.sort_by_key(size);

    let mut seen: HashSet<_> =
        failures.iter().flat_map(|it| &it.hint).flat_map(|it| it.lines()).collect();
    let hints = grade
        .cases
        .iter()
        .flat_map(|case| case.hint.iter().flat_map(|it| it.lines()).map(move |it| (case, it)));

    html! {
        @for case in &failures { (failure(case, of_kind(case.verdict).count() - 1)) }
        @for (case, hint) in hints.filter(|(_, hint)| seen.insert(hint)) {
            p.comment { "Hint for " (case.name) ": " (hint) }
        }
    }
}

pub fn case_table(cases: &[CaseResult], limits: &ReportedLimits) -> Markup {
    html! {
        div.scroll {
            table.cases {
                thead { tr { th { "Case" } th { "Verdict" } th { "Time" } th { "Memory" } } }
                tbody {
                    @for case in cases { (case_row(case, limits)) }
                }
            }
        }
    }
}

pub fn case_row(case: &CaseResult, limits: &ReportedLimits) -> Markup {
    let message = case.message.as_ref().filter(|_| case.verdict.is_failure());

    html! {
        tr {
            td {
                (case.name)
                @if let Some(message) = message { small { (text::fit(message, MESSAGE_COLUMNS)) } }
            }
            td { (badge(case.verdict)) }
            td {
                @if let Some(ms) = case.cpu_ms { (time(ms)) (usage(ms, case.time_limit_ms.unwrap_or(limits.time_ms))) }
            }
            td {
                @if let Some(kib) = case.memory_kib {
                    (memory(kib)) (usage(kib as f64, limits.memory_kib as f64))
                }
            }
        }
    }
}

fn usage(used: f64, limit: f64) -> Markup {
    let percent = (used / limit).min(1.0) * 100.0;
    bar(percent.round_ties_even() as usize)
}
