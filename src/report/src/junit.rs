//! JUnit XML: a suite for each submission, and a test for each case.
//! A document is [`START`], any number of suites and [`END`], so that `batch` can stream it. It does
//! not depend on the terminal, and characters that XML forbids are spelled out in it.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite, XmlString};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Grade};

use super::{case, terminal};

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

fn of_cases(name: &str, cases: &[CaseResult]) -> String {
    let mut suite = TestSuite::new(spelled_out(name));
    suite.set_time(cases.iter().map(cpu_time).sum());

    for case in cases {
        let mut test = TestCase::new(spelled_out(&case.name), status(case));
        test.set_classname(spelled_out(name)).set_time(cpu_time(case));
        suite.add_test_case(test);
    }

    serialized(suite)
}

fn cpu_time(case: &CaseResult) -> Duration {
    Duration::from_secs_f64(case.cpu_ms.unwrap_or(0.0) / 1000.0)
}

fn status(case: &CaseResult) -> TestCaseStatus {
    let mut status = match case.verdict {
        Verdict::Accepted => return TestCaseStatus::success(),
        Verdict::Skipped => TestCaseStatus::skipped(),
        Verdict::JudgeError => non_success(NonSuccessKind::Error, case),
        Verdict::WrongAnswer
        | Verdict::Presentation
        | Verdict::TimeLimit
        | Verdict::MemoryLimit
        | Verdict::OutputLimit
        | Verdict::RuntimeError
        | Verdict::CompileError => non_success(NonSuccessKind::Failure, case),
    };

    status.set_message(spelled_out(case.message.as_deref().unwrap_or(case.verdict.meaning())));
    status
}

fn non_success(kind: NonSuccessKind, case: &CaseResult) -> TestCaseStatus {
    let painted = case::details_within(&case.name, case, terminal::PIPED_COLUMNS);
    let details = anstream::adapter::strip_str(&painted).to_string();

    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(case.verdict.code()).set_description(spelled_out(&details));
    status
}

/// Left to itself, quick-junit drops control characters and lets U+FFFF through. It drops tabs too,
/// so they become the spaces that a parser makes of them in an attribute.
fn spelled_out(content: &str) -> XmlString {
    XmlString::new(text::block(content).replace('\t', " "))
}

/// quick-junit writes only whole reports, and one for a class would hold every failure in memory.
/// So each suite is written as a report of its own, and cut out of that.
fn serialized(suite: TestSuite) -> String {
    let mut report = Report::unnamed();
    report.add_test_suite(suite);
    let xml = report.to_string().expect("writing to memory does not fail");

    let start = xml.find("<testsuite ").expect("the report has a suite");
    let end = xml.rfind("</testsuites>").expect("the report is closed");
    format!("    {}", &xml[start..end])
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn an_xml_parser_reads_back_the_text(text in "([<>&\"'\\]a가\u{0}\u{1b}\u{ffff}\r\n\t]|\\PC){0,20}") {
            let xml = [START, &unrun(&text, Verdict::CompileError, &text), END].concat();
            let document = roxmltree::Document::parse(&xml).unwrap();
            let element = |tag| document.descendants().find(|node| node.has_tag_name(tag)).unwrap();

            let wanted = text::block(&text).replace(['\n', '\t'], " ");
            prop_assert_eq!(element("testsuite").attribute("name").unwrap(), &wanted);
            prop_assert_eq!(element("testcase").attribute("classname").unwrap(), &wanted);
            prop_assert_eq!(element("failure").attribute("message").unwrap(), &wanted);
        }
    }
}
