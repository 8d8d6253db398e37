//! The `regex` mode: each expected line is a pattern that must match the whole of the same line of
//! the output.
//!
//! Matching takes time in proportion to the line's length, whatever the pattern is.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::io;

use super::pattern::Pattern;
use super::{abridged, lines, quoted};
use crate::compare::CompareRules;

/// How many parsed patterns are kept for lines that repeat them.
const MAX_CACHED_PATTERNS: usize = 64;

/// Checks that every line is a valid pattern. The error has the number of the first line that is
/// not, and the reason.
pub fn check_patterns(rules: &CompareRules, expected: &[u8]) -> Result<(), (usize, String)> {
    let mut seen = HashSet::new();
    let mut distinct = (1..).zip(lines(expected)).filter(|(_, line)| seen.insert(*line));
    distinct.try_for_each(|(at, line)| {
        Pattern::parse(line, rules.ignore_case).map(drop).map_err(|reason| (at, reason))
    })
}

/// Returns patterns that match exactly this output, by escaping it.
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

pub fn difference(
    rules: &CompareRules,
    expected: &[u8],
    output: &[u8],
) -> io::Result<Option<String>> {
    let mut got = lines(output);
    let mut built = HashMap::new();

    for (at, pattern) in (1..).zip(lines(expected)) {
        if built.len() > MAX_CACHED_PATTERNS {
            built.clear();
        }
        let matcher = match built.entry(pattern) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Pattern::parse(pattern, rules.ignore_case).map_err(io::Error::other)?)
            }
        };

        let line = got.next();
        if matcher.matches(line.unwrap_or_default()).map_err(io::Error::other)? {
            continue;
        }

        let pattern = abridged(pattern);
        return Ok(Some(match line {
            Some(line) => format!("line {at} is {}, which does not fit `{pattern}`", quoted(line)),
            None => format!("line {at} is missing; it should fit `{pattern}`"),
        }));
    }

    let count = lines(expected).count();
    let extra = (count + 1..).zip(got).find(|(_, line)| !line.trim_ascii().is_empty());
    Ok(extra.map(|(at, line)| format!("line {at}, {}, is extra; print nothing more", quoted(line))))
}
