//! A graded submission as HTML: its score, its smallest failures, and a row for every case.
//! Only a few failures are shown in full, which keeps the page of a large class small.

use std::time::Duration;

use maud::{Markup, display, html};

use super::case::failure;
use super::{TEXT_SHOWN, badge, bar, quoted};
use crate::base::text;
use crate::base::units::{KIB, Size, Time, decimal};
use crate::judge::{CaseResult, Grade, LimitsShown};
use crate::report::grade::{memory, time};

const FAILURES_SHOWN: usize = 3;
const MESSAGE_COLUMNS: usize = 120;

pub fn graded(grade: &Grade) -> Markup {
    html! {
        (score(grade))
        @if let Some(message) = &grade.compile_message {
            h3 { "The compiler said" }
            (quoted(message, 8 * TEXT_SHOWN))
        } @else {
            (groups(grade))
            (smallest_failures(grade))
            (cases(grade))
        }
    }
}

fn score(grade: &Grade) -> Markup {
    let time_limit = Time(Duration::from_secs_f64(grade.limits.time_ms / 1000.0));
    let memory_limit = Size(grade.limits.memory_kib * KIB);

    html! {
        p {
            "Score " (decimal(grade.score, 2)) " of " (decimal(grade.max_score, 2))
            " · " (grade.verdict.meaning())
            " · " (grade.passed) " of " (text::count(grade.total, "case")) " passed"
            " · " (grade.language) " with " (display(time_limit)) " and " (display(memory_limit))
        }
    }
}

fn groups(grade: &Grade) -> Markup {
    html! {
        @for group in &grade.groups {
            p {
                (group.name) ": "
                (decimal(group.score, 2)) " of " (decimal(group.max_score, 2)) " points"
                @if !group.unmet.is_empty() { ", as it requires " (group.unmet.join(", ")) }
            }
        }
    }
}

fn smallest_failures(grade: &Grade) -> Markup {
    let mut failures: Vec<_> = grade.cases.iter().filter(|case| case.evidence.is_some()).collect();
    failures.sort_by_key(|case| case.evidence.as_ref().map(|evidence| evidence.input_bytes));

    html! {
        @for (at, case) in failures.iter().take(FAILURES_SHOWN).enumerate() {
            (failure(case, at == 0))
        }
    }
}

fn cases(grade: &Grade) -> Markup {
    html! {
        div.scroll {
            table.cases {
                thead { tr { th { "Case" } th { "Verdict" } th { "Time" } th { "Memory" } } }
                tbody {
                    @for case in &grade.cases { (case_row(case, &grade.limits)) }
                }
            }
        }
    }
}

fn case_row(case: &CaseResult, limits: &LimitsShown) -> Markup {
    let message = case.message.as_ref().filter(|_| case.verdict.is_failure());

    html! {
        tr {
            td {
                (case.name)
                @if let Some(message) = message { small { (text::fit(message, MESSAGE_COLUMNS)) } }
            }
            td { (badge(case.verdict)) }
            td {
                @if let Some(ms) = case.cpu_ms { (time(ms)) (usage(ms, limits.time_ms)) }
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
