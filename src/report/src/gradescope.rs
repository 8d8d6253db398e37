//! The `results.json` that a Gradescope autograder must write: a score, and a test for each case.
//!
//! The tests' scores add up to the total, and all output is marked as plain text. A judge error
//! gets no score, which Gradescope shows as an error of the autograder.

use serde_json::{Value, json};
use tribunal_base::error::{Error, Fault};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Grade};
use tribunal_engine::problem::{is_sample, is_within};

use super::grade::closing_line;
use super::{case, style};

fn plain(painted: &str) -> String {
    text::block(&style::strip(painted))
}

fn results(score: Option<f64>, output: &str, tests: Vec<Value>) -> Value {
    let mut results = json!({
        "output": plain(output), "output_format": "text", "test_output_format": "text", "test_name_format": "text",
    });
    if let Some(score) = score {
        results["score"] = score.into();
        results["tests"] = tests.into();
    }
    results
}

/// Reports an error. A submission that is not a program scores 0, and any other error gets no
/// score. Most errors' messages are withheld, because they may quote a secret case.
pub fn from_error(error: &Error) -> Value {
    match error.fault {
        Fault::NotAProgram => results(Some(0.0), &error.to_string(), Vec::new()),
        Fault::MissingTool => results(None, &error.to_string(), Vec::new()),
        Fault::Call
        | Fault::Problem
        | Fault::ProblemProgram
        | Fault::Machine
        | Fault::LostBuild
        | Fault::Cancelled => results(
            None,
            "The submission could not be graded. The autograder's own output says why.",
            Vec::new(),
        ),
    }
}

/// Reports a grade. If it still contains secret cases' details (`hides_secrets` is false),
/// Gradescope is told to hide those tests until the marks are published, and it then hides the
/// total too.
pub fn from_grade(grade: &Grade, hides_secrets: bool) -> Value {
    let mut output = closing_line(grade);
    if grade.verdict == Verdict::JudgeError {
        return results(
            None,
            &(output + "The judge failed, which is no fault of the submission."),
            Vec::new(),
        );
    }
    output.extend(grade.compile_message.as_deref());

    let test = |(case, (score, max_score)): (&CaseResult, (f64, f64))| {
        let mut output = case::plain_details(case);
        if case.verdict == Verdict::Accepted && score < max_score {
            output += "  This case passes, but earns its points only together with others.\n";
        }

        json!({
            "name": text::line(&case.name), "score": score, "max_score": max_score, "output": plain(&output),
            "status": if case.verdict == Verdict::Accepted { "passed" } else { "failed" },
            "visibility": if hides_secrets || is_sample(&case.name) { "visible" } else { "after_published" },
        })
    };
    results(Some(grade.score), &output, grade.cases.iter().zip(shares(grade)).map(test).collect())
}

/// Divides the score and the maximum score among the cases.
fn shares(grade: &Grade) -> Vec<(f64, f64)> {
    let mut shares = vec![(0.0, 0.0); grade.cases.len()];
    let mut distribute = |members: Vec<usize>, score: f64, max_score: f64| {
        let has_weight = members.iter().any(|&index| grade.cases[index].weight != Some(0.0));
        let weight = |index: usize| grade.cases[index].weight.filter(|_| has_weight).unwrap_or(1.0);
        let part = |index: usize| grade.cases[index].score * weight(index);
        let earned: f64 = members.iter().copied().map(part).sum();
        let total: f64 = members.iter().copied().map(weight).sum();
        for &index in &members {
            shares[index].0 += if earned > 0.0 { score * part(index) / earned } else { 0.0 };
            shares[index].1 += max_score * weight(index) / total;
        }
    };

    let all = 0..grade.cases.len();
    if grade.groups.is_empty() {
        distribute(all.clone().collect(), grade.score, grade.max_score);
    }
    for group in &grade.groups {
        let members = all.clone().filter(|&index| is_within(&grade.cases[index].name, &group.name));
        distribute(members.collect(), group.score, group.max_score);
    }

    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    shares.into_iter().map(|(score, max_score)| (rounded(score), rounded(max_score))).collect()
}
