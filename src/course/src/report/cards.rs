//! A card for each problem in the class report: how the class did, and which cases failed most.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_base::verdict::Verdict;
use tribunal_report::html::bar;

use super::submission;
use super::summary::Tally;
use crate::batch::{Class, Status};

const CASES_CHARTED: usize = 10;

/// A case, how many students failed it, and how many it was run for.
type Failed<'a> = (&'a str, usize, usize);

pub fn card(class: &Class, column: usize, tally: &Tally) -> Markup {
    let problem = &class.problems[column];
    let marks = || class.students.iter().map(|student| &student.marks[column]);
    let mut results: BTreeMap<_, usize> = BTreeMap::new();
    marks().for_each(|mark| *results.entry(submission::result(mark)).or_default() += 1);

    let graded = marks()
        .filter(|mark| mark.status == Status::Graded)
        .filter_map(|mark| mark.graded.as_ref());
    let runs: Vec<_> = graded
        .filter(|graded| graded.verdict != Verdict::CompileError)
        .map(|graded| &graded.cases[..])
        .collect();
    let were_stopped = runs.iter().any(|cases| cases.contains(&Verdict::Skipped));
    let cases = failed_cases(&problem.cases, &runs);
    let (most, rest) = cases.split_at(cases.len().min(CASES_CHARTED));

    html! {
        figure {
            figcaption {
                h2 { (problem.title) }
                p {
                    (tally.accepted) " of " (tally.graded) " accepted"
                    " · mean " (decimal(tally.mean, 1)) " of " (decimal(problem.points, 2))
                }
                p.results { @for (result, count) in &results { span.mark.(result) { (count) " " b { (result) } } " " } }
            }

            @if runs.is_empty() {
                h3 { "No program was run" }
            } @else if most.is_empty() {
                h3 { "No case failed a program that was run" }
            } @else if were_stopped {
                h3 { "First failures, of the programs that reached each case" }
                small { "With --fail-fast each stopped there, so later cases may fail more." }
                (bars(most))
            } @else {
                h3 { "Programs failed, by case" }
                (bars(most))
            }

            @if !rest.is_empty() {
                details { summary { (text::count(rest.len(), "more case")) } (bars(rest)) }
            }
        }
    }
}

/// The cases that failed someone, from the most to the fewest.
fn failed_cases<'a>(names: &'a [String], runs: &[&[Verdict]]) -> Vec<Failed<'a>> {
    let count = |at: usize, counts: fn(Verdict) -> bool| {
        runs.iter().filter(|cases| counts(cases[at])).count()
    };
    let cases = names.iter().enumerate();
    let cases = cases.map(|(at, name)| {
        (
            name.as_str(),
            count(at, Verdict::is_failure),
            count(at, |verdict| verdict != Verdict::Skipped),
        )
    });

    let mut cases: Vec<_> = cases.filter(|(_, failed, _)| *failed > 0).collect();
    cases.sort_by_key(|&(_, failed, _)| Reverse(failed));
    cases
}

fn bars(cases: &[Failed]) -> Markup {
    html! {
        table.chart {
            @for (name, failed, run) in cases {
                tr {
                    th scope="row" { (name) }
                    td { (bar(100 * failed / run)) }
                    td { (failed) " of " (run) }
                }
            }
        }
    }
}
