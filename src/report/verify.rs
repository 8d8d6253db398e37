//! The text that `verify` prints.

use super::style::{self, BAD, FAINT, GOOD, STRONG, paint};
use super::terminal;
use crate::author::verify::{SolutionResult, Verification, codes};
use crate::base::text;
use crate::base::verdict::Verdict;

const FAULTS_LISTED: usize = 6;

fn mark(passed: bool) -> String {
    if passed { paint(GOOD.bold(), "ok  ") } else { paint(BAD.bold(), "FAIL") }
}

pub fn text(report: &Verification) -> String {
    let mut shown = format!(
        "{} · {}\n",
        paint(STRONG, text::line(&report.problem)),
        text::count(report.cases.len(), "case")
    );
    for check in &report.checks {
        shown += &format!("  {}  {}\n", mark(check.faults.is_empty()), check.name);
        shown.extend(
            check.faults.iter().take(FAULTS_LISTED).map(|fault| {
                format!("        {}\n", text::block(fault).replace('\n', "\n        "))
            }),
        );
        if check.faults.len() > FAULTS_LISTED {
            shown += &format!("        … and {} more\n", check.faults.len() - FAULTS_LISTED);
        }
    }
    if !report.solutions.is_empty() {
        shown += &format!("\n{}\n", solutions(report));
    }
    shown.extend(report.warnings.iter().map(|warning| format!("  {}", style::warning(warning))));
    let (colour, fitness) =
        if report.fit { (GOOD, "is fit to judge with") } else { (BAD, "is not fit to judge with") };
    shown + &paint(colour.bold(), format!("{} {fitness}", text::line(&report.problem))) + "\n"
}

/// A row for each solution, with a character for each case, or for several if they do not fit.
fn solutions(report: &Verification) -> String {
    let name = |solution: &SolutionResult| {
        text::fit(&text::line(solution.name.trim_start_matches("submissions/")), 48)
    };
    let widest = report
        .solutions
        .iter()
        .map(|solution| style::width(&name(solution)) + codes(&solution.expect).len().max(6))
        .max();
    let room = terminal::columns().saturating_sub(widest.unwrap_or(0) + 18).max(20);
    let each = report.cases.len().div_ceil(room).max(1);
    let cell =
        |verdicts: &[Verdict]| match verdicts.iter().find(|verdict| **verdict != Verdict::Accepted)
        {
            Some(verdict) => paint(style::of(*verdict), &verdict.code()[..1]),
            None => paint(FAINT, "."),
        };
    let rows = report.solutions.iter().map(|solution| {
        let state = if solution.verdict.is_none() && solution.fault.is_none() {
            paint(FAINT, "skip")
        } else {
            mark(solution.fault.is_none())
        };
        let got = solution.verdict.map_or(String::new(), style::verdict);
        vec![
            state,
            name(solution),
            codes(&solution.expect),
            got,
            solution.cases.chunks(each).map(cell).collect(),
        ]
    });
    let cases = if each == 1 {
        "cases in order (. is AC, else the verdict's initial)".into()
    } else {
        format!("cases, {each} to a column")
    };
    let mut shown = style::table(&["", "solution", "expect", "got", &cases], rows.collect());
    for solution in &report.solutions {
        shown.extend(solution.fault.iter().map(|fault| {
            format!("  {} {}\n", paint(BAD.bold(), name(solution) + ":"), text::line(fault))
        }));
    }
    shown
}
