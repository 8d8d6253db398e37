//! Runs one call of a function, and judges what it returned.
//!
//! The driver reads the arguments as tokens from standard input, and writes the result as JSON to a
//! file, so nothing that the function prints can become its answer. The submission could write that
//! file itself, but that gains nothing over returning the same value: the expected one never enters
//! its sandbox, and the type is checked here.

use std::fmt::Write;
use std::io::Read;

use tribunal_base::error::{Error, Fault, Result, ensure, fault};
use tribunal_base::scheduler::Slot;
use tribunal_base::text;
use tribunal_base::units::{MIB, Size};
use tribunal_sandbox::{Blob, Finished, Limit};
use tribunal_shape::{Json, Signature, Type};

use super::attempt::Attempt;
use super::case_data::{CaseData, CaseFiles, Expected};
use crate::compare::{self, CompareRules, Mismatch, QUOTED_SIZE};
use crate::judge::{Called, EXCERPT_SIZE, Observation, OutputStatus, Plan};
use crate::problem::cleaned;
use crate::program::Runner;

/// The file that every driver writes the result to.
pub(super) const RESULT_FILE: &str = "tribunal-result.json";
/// The largest input, answer or result. Each is parsed in memory.
const MAX_JSON_SIZE: u64 = 64 * MIB;

pub(super) struct Call<'a> {
    pub signature: &'a Signature,
    /// The function's name in the program's language.
    pub name: &'a str,
    pub rules: &'a CompareRules,
    /// Whether the result is compared with the answer, or only kept.
    pub compares: bool,
}

impl Call<'_> {
    pub fn attempt(
        &self,
        slot: &Slot,
        (runner, plan): (&mut Runner, &Plan),
        files: &CaseFiles,
        case: CaseData,
    ) -> Result<Attempt> {
        let (tokens, call) = self.prepare(case)?;
        let files = CaseFiles { input: &tokens, ..*files };
        let (mut finished, printed) = files
            .run(plan, runner, slot, |output| Ok(read_up_to(output, EXCERPT_SIZE as u64 + 1)?))?;
        let written = read_result(&mut finished, plan.command.limits.output)?;

        let expected = self.compares.then(|| self.expected(case)).transpose()?;
        let result = self.parse_result(&written);
        let wrong = match (&result, &expected) {
            (Ok(got), Some(expected)) => compare::difference(self.rules, expected, got),
            (Ok(_), None) => None,
            (Err(what), Some(expected)) => {
                Some(format!("{what}; expected {}", expected.clipped(QUOTED_SIZE)))
            }
            (Err(what), None) => Some(what.clone()),
        };
        let status = match wrong {
            Some(what) => OutputStatus::Differs(Mismatch {
                layout_only: false,
                message: format!("{call} {what}"),
                diff: Vec::new(),
            }),
            None if self.compares => OutputStatus::Matches,
            None => OutputStatus::Kept,
        };

        let is_blank = [&b""[..], b"null", b"undefined"].contains(&&written[..]);
        let returned = result.as_ref().ok().map(|value| value.clipped(QUOTED_SIZE));
        let text = result.map_or(written, |value| format!("{value}\n").into());
        let output = (!self.compares).then(|| Blob::copy_of(&text[..])).transpose()?;

        let Finished { outcome, stderr, .. } = finished;
        let called = Some(Called { call, returned, is_blank, printed });
        let observation = Observation { called, ..Observation::new(outcome, stderr, status) };
        Ok(Attempt::new(observation, output, text[..text.len().min(EXCERPT_SIZE + 1)].into()))
    }

    /// Returns the arguments as the driver reads them, and the call as a message shows it.
    fn prepare(&self, case: CaseData) -> Result<(Blob, String)> {
        let invalid = |why: String| {
            let is_stored = matches!(case.expected, Some(Expected::Stored(_)));
            let message = format!("the input of {} is not valid: {why}; correct it", case.name);
            Error::new(if is_stored { Fault::Problem } else { Fault::Call }, message)
        };
        if case.input.len() > MAX_JSON_SIZE {
            return Err(invalid(format!("arguments may take up to {}", Size(MAX_JSON_SIZE))));
        }
        let arguments = self.signature.arguments(&case.input.to_vec()?).map_err(invalid)?;

        let mut tokens = String::new();
        arguments.iter().try_for_each(|value| write_tokens(value, &mut tokens))?;
        let room = (2 * QUOTED_SIZE / arguments.len().max(2)).max(20);
        let shown: Vec<_> = arguments.iter().map(|value| value.clipped(room)).collect();
        Ok((Blob::copy_of(tokens.as_bytes())?, format!("{}({})", self.name, shown.join(", "))))
    }

    fn expected(&self, case: CaseData) -> Result<Json> {
        let read =
            |answer: &mut dyn Read| Ok(read_up_to(cleaned(self.rules, answer), MAX_JSON_SIZE + 1)?);
        parse_answer(&case.read_answer(read)?, &self.signature.returns, case.name)
    }

    /// The error says what the call did instead of returning a value of its type.
    fn parse_result(&self, written: &[u8]) -> Result<Json, String> {
        if written.is_empty() {
            return Err("ended the program without returning".into());
        }
        if written.len() as u64 > MAX_JSON_SIZE {
            return Err(format!("returned more than {}", Size(MAX_JSON_SIZE)));
        }

        let kind = &self.signature.returns;
        Json::parse_as(written, kind).map_err(|why| {
            let start = text::line(&text::from_bytes(text::head(written, QUOTED_SIZE)));
            match written.len() > QUOTED_SIZE {
                true => format!("returned {start}…, which is not of the type {kind} ({why})"),
                false => format!("returned {start}, which is not of the type {kind}"),
            }
        })
    }
}

/// Parses a case's answer. One that no function could return is the problem's fault.
pub fn parse_answer(text: &[u8], kind: &Type, case: &str) -> Result<Json> {
    let limit = Size(MAX_JSON_SIZE);
    ensure!(text.len() as u64 <= MAX_JSON_SIZE, Problem, "the answer of {case} exceeds {limit}");
    Json::parse_as(text, kind).map_err(|why| {
        fault!(Problem, "the answer of {case} is not JSON of the type {kind}: {why}; correct it")
    })
}

fn read_up_to(source: impl Read, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Returns what the driver wrote. A result counts towards the output limit, like any output.
fn read_result(finished: &mut Finished, limit: u64) -> Result<Vec<u8>> {
    let Some(file) = finished.folder.open(RESULT_FILE)? else { return Ok(Vec::new()) };
    if file.metadata()?.len() > limit {
        finished.outcome.broken.get_or_insert(Limit::Output);
        return Ok(read_up_to(file, EXCERPT_SIZE as u64)?);
    }
    Ok(read_up_to(file, MAX_JSON_SIZE + 1)?)
}

/// Writes a value as tokens, each a tag and a text followed by a space. Strings are in hexadecimal,
/// so that a driver needs no more than to split at spaces.
fn write_tokens(value: &Json, tokens: &mut String) -> std::fmt::Result {
    let string = |text: &str, tokens: &mut String| {
        let digits = text.bytes().flat_map(|byte| [byte >> 4, byte & 15]);
        tokens.push('s');
        tokens.extend(digits.filter_map(|digit| char::from_digit(digit.into(), 16)));
        tokens.write_char(' ')
    };
    match value {
        Json::Null => tokens.write_str("n "),
        Json::Bool(value) => write!(tokens, "b{} ", u8::from(*value)),
        Json::Int(number) => write!(tokens, "i{number} "),
        Json::Real(number) => write!(tokens, "r{number:?} "),
        Json::String(text) => string(text, tokens),
        Json::List(items) => {
            write!(tokens, "l{} ", items.len())?;
            items.iter().try_for_each(|item| write_tokens(item, tokens))
        }
        Json::Map(entries) => {
            write!(tokens, "m{} ", entries.len())?;
            entries.iter().try_for_each(|(key, item)| {
                string(key, tokens).and_then(|()| write_tokens(item, tokens))
            })
        }
    }
}
