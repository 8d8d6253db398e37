//! `regex`: each expected line is a pattern for the whole of the same line of the output.
//!
//! Matching takes time in proportion to the line, whatever the pattern is.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io;

use regex_automata::meta::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Hir, HirKind, Literal, Look};
use tribunal_base::nesting::DEEPEST_PATTERN;

use super::{lines, quoted, shown};
use crate::compare::CompareRules;

const PATTERNS_KEPT: usize = 64;

/// Building a matcher takes far longer than matching a line, so plain text gets none.
enum Pattern {
    Plain(Box<[u8]>),
    Other(Regex),
}

impl Pattern {
    /// The error says what is wrong with it.
    fn new(rules: &CompareRules, pattern: &[u8]) -> Result<Self, String> {
        let pattern = str::from_utf8(pattern.trim_ascii_end()).map_err(|_| "it is not UTF-8")?;
        let mut parser = ParserBuilder::new()
            .nest_limit(DEEPEST_PATTERN)
            .case_insensitive(rules.ignore_case)
            .utf8(false)
            .build();
        let last_line =
            |error: String| error.lines().last().unwrap_or_default().replace("error: ", "");

        let parsed = parser.parse(pattern).map_err(|error| last_line(error.to_string()))?;
        if let HirKind::Literal(Literal(text)) = parsed.kind() {
            return Ok(Self::Plain(text.clone()));
        }
        let whole = Hir::concat(vec![Hir::look(Look::Start), parsed, Hir::look(Look::End)]);
        Regex::builder()
            .build_from_hir(&whole)
            .map(Self::Other)
            .map_err(|_| "it is too large".into())
    }

    fn fits(&self, line: &[u8]) -> bool {
        [line.trim_ascii_end(), line].into_iter().any(|line| match self {
            Self::Plain(text) => **text == *line,
            Self::Other(regex) => regex.is_match(line),
        })
    }
}

/// The error is the number of the first line that is no pattern, and why.
pub fn check_patterns(rules: &CompareRules, expected: &[u8]) -> Result<(), (usize, String)> {
    let mut seen = HashSet::new();
    let mut distinct = (1..).zip(lines(expected)).filter(|(_, line)| seen.insert(*line));
    distinct.try_for_each(|(at, line)| {
        Pattern::new(rules, line).map(drop).map_err(|reason| (at, reason))
    })
}

/// The patterns that just this output fits.
pub(crate) fn literal_patterns(output: &[u8]) -> Vec<u8> {
    let mut patterns = String::new();
    for chunk in output.utf8_chunks() {
        for c in chunk.valid().chars() {
            if r"\.+*?()|[]{}^$".contains(c) {
                patterns.push('\\');
            }
            patterns.push(c);
        }
        patterns.extend(chunk.invalid().iter().map(|byte| format!(r"(?-u:\x{byte:02X})")));
    }
    patterns.into_bytes()
}

pub fn fault(rules: &CompareRules, expected: &[u8], output: &[u8]) -> io::Result<Option<String>> {
    let mut got = lines(output);
    let mut built = HashMap::new();

    for (at, pattern) in (1..).zip(lines(expected)) {
        if built.len() > PATTERNS_KEPT {
            built.clear();
        }
        let matcher = match built.entry(pattern) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Pattern::new(rules, pattern).map_err(io::Error::other)?)
            }
        };
        let pattern = shown(pattern);

        match got.next() {
            Some(line) if matcher.fits(line) => {}
            Some(line) => {
                let line = quoted(line);
                return Ok(Some(format!("line {at} is {line}, which does not fit `{pattern}`")));
            }
            None if matcher.fits(b"") => {}
            None => return Ok(Some(format!("line {at} is missing; it should fit `{pattern}`"))),
        }
    }

    let count = lines(expected).count();
    let extra = (count + 1..).zip(got).find(|(_, line)| !line.trim_ascii().is_empty());
    Ok(extra.map(|(at, line)| format!("line {at}, {}, is extra; print nothing more", quoted(line))))
}
