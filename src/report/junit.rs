//! JUnit XML: a suite for each submission, and a test for each case.

use std::fmt::Write;

use super::case;
use super::markup::Escaped;
use crate::base::verdict::Verdict;
use crate::judge::{CaseResult, Grade};

pub const START: &str =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tribunal\">\n";
pub const END: &str = "</testsuites>\n";

pub fn document(grade: &Grade) -> String {
    [START, &suite(&grade.problem, grade), END].concat()
}

pub fn suite(name: &str, grade: &Grade) -> String {
    match &grade.compile_message {
        Some(message) => unrun(name, Verdict::CompileError, message),
        None => of_cases(name, &grade.cases),
    }
}

/// A submission that has no cases to show, as one test.
pub fn unrun(name: &str, verdict: Verdict, reason: &str) -> String {
    of_cases(name, &[CaseResult::unmeasured("submission", verdict, Some(reason.into()))])
}

fn element(verdict: Verdict) -> Option<&'static str> {
    match verdict {
        Verdict::Accepted => None,
        Verdict::Skipped => Some("skipped"),
        Verdict::JudgeError => Some("error"),
        _ => Some("failure"),
    }
}

fn of_cases(name: &str, cases: &[CaseResult]) -> String {
    let (name, tests) = (Escaped(name), cases.len());
    let count = |kind| cases.iter().filter(|case| element(case.verdict) == Some(kind)).count();
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(count);
    let seconds = |case: &CaseResult| case.cpu_ms.unwrap_or(0.0) / 1000.0;
    let mut xml = format!(
        "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" skipped=\"{skipped}\" time=\"{:.3}\">\n",
        cases.iter().map(seconds).sum::<f64>()
    );
    for case in cases {
        let _ = write!(
            xml,
            "    <testcase classname=\"{name}\" name=\"{}\" time=\"{:.3}\"",
            Escaped(&case.name),
            seconds(case)
        );
        let message = Escaped(case.message.as_deref().unwrap_or(case.verdict.meaning()));
        let _ = match element(case.verdict) {
            None => writeln!(xml, "/>"),
            Some("skipped") => writeln!(xml, "><skipped message=\"{message}\"/></testcase>"),
            Some(kind) => {
                let details =
                    anstream::adapter::strip_str(&case::details(&case.name, case)).to_string();
                writeln!(
                    xml,
                    "><{kind} type=\"{}\" message=\"{message}\">{}</{kind}></testcase>",
                    case.verdict,
                    Escaped(&details)
                )
            }
        };
    }
    xml + "  </testsuite>\n"
}
