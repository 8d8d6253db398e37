//! The text that `verify` prints: each check with its first faults, and a grid of solutions by cases.
//! Where cases share a column of the grid, one that was not accepted is the one that shows.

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
        for fault in check.faults.iter().take(FAULTS_LISTED) {
            shown += &format!("        {}\n", text::block(fault).replace('\n', "\n        "));
        }
        if check.faults.len() > FAULTS_LISTED {
            shown += &format!("        … and {} more\n", check.faults.len() - FAULTS_LISTED);
        }
    }

    if !report.solutions.is_empty() {
        shown += &format!("\n{}\n", solutions(report));
    }
    for warning in &report.warnings {
        shown += &format!("  {}", style::warning(warning));
    }

    let (colour, fitness) =
        if report.fit { (GOOD, "is fit to judge with") } else { (BAD, "is not fit to judge with") };
    shown + &paint(colour.bold(), format!("{} {fitness}", text::line(&report.problem))) + "\n"
}

/// A row for each solution, with a character for each case, or for several if they do not fit.
fn solutions(report: &Verification) -> String {
    let widths = report
        .solutions
        .iter()
        .map(|solution| style::width(&name(solution)) + codes(&solution.expect).len().max(6));
    let room = terminal::columns().saturating_sub(widths.max().unwrap_or(0) + 18).max(20);
    let each = report.cases.len().div_ceil(room).max(1);

    let cases = if each == 1 {
        "cases in order (. is AC, else the verdict's initial)".into()
    } else {
        format!("cases, {each} to a column")
    };
    let rows = report.solutions.iter().map(|solution| row(solution, each));
    let mut shown = style::table(&["", "solution", "expect", "got", &cases], rows.collect());

    for solution in &report.solutions {
        if let Some(fault) = &solution.fault {
            let name = paint(BAD.bold(), name(solution) + ":");
            shown += &format!("  {name} {}\n", text::line(fault));
        }
    }
    shown
}

fn name(solution: &SolutionResult) -> String {
    text::fit(&text::line(solution.name.trim_start_matches("submissions/")), 48)
}

fn row(solution: &SolutionResult, cases_per_column: usize) -> Vec<String> {
    let state = if solution.verdict.is_none() && solution.fault.is_none() {
        paint(FAINT, "skip")
    } else {
        mark(solution.fault.is_none())
    };
    let got = solution.verdict.map_or(String::new(), style::verdict);
    let cases = solution.cases.chunks(cases_per_column).map(initial).collect();

    vec![state, name(solution), codes(&solution.expect), got, cases]
}

fn initial(verdicts: &[Verdict]) -> String {
    match verdicts.iter().find(|verdict| **verdict != Verdict::Accepted) {
        Some(verdict) => paint(style::of(*verdict), &verdict.code()[..1]),
        None => paint(FAINT, "."),
    }
}
