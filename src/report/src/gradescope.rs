//! The `results.json` that a Gradescope autograder must leave: a score, and a test for each case.
//!
//! The tests' scores add up to the total. Everything is marked as plain text, and a judge's failure
//! has no score, which Gradescope shows as the autograder's error.

use serde_json::{Value, json};
use tribunal_base::error::{Error, Fault};
use tribunal_base::text;
use tribunal_base::verdict::Verdict;
use tribunal_engine::judge::{CaseResult, Grade};
use tribunal_engine::problem::{is_sample, is_within};

use super::grade::closing_line;
use super::{case, terminal};

fn plain(painted: &str) -> String {
    text::block(&anstream::adapter::strip_str(painted).to_string())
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

/// What is no program scores 0. Any other error has no score, and may quote a secret case.
pub fn of_error(error: &Error) -> Value {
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

/// Unless the grade `hides_secrets`, Gradescope is told to hold them back until the marks are
/// published. It then holds the total back too.
pub fn of(grade: &Grade, hides_secrets: bool) -> Value {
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
        let mut output = case::details_within(&case.name, case, terminal::PIPED_COLUMNS);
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

/// Each case's part of the score and of the most that it could be.
fn shares(grade: &Grade) -> Vec<(f64, f64)> {
    let mut shares = vec![(0.0, 0.0); grade.cases.len()];
    let mut share_out = |within: Vec<usize>, score: f64, max_score: f64| {
        let earned: f64 = within.iter().map(|&at| grade.cases[at].score).sum();
        for &at in &within {
            shares[at].0 += if earned > 0.0 { score * grade.cases[at].score / earned } else { 0.0 };
            shares[at].1 += max_score / within.len() as f64;
        }
    };

    let all = 0..grade.cases.len();
    if grade.groups.is_empty() {
        share_out(all.clone().collect(), grade.score, grade.max_score);
    }
    for group in &grade.groups {
        let within = all.clone().filter(|&at| is_within(&grade.cases[at].name, &group.name));
        share_out(within.collect(), group.score, group.max_score);
    }

    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    shares.into_iter().map(|(score, most)| (rounded(score), rounded(most))).collect()
}
