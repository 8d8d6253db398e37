//! The `any_order` option: the output has the same lines, each as many times, in any order.

use std::collections::HashMap;

use tribunal_base::text;

use super::{lines, quoted};
use crate::compare::cursor::is_space;
use crate::compare::{CompareRules, Mismatch};

pub fn mismatch(rules: &CompareRules, expected: &[u8], output: &[u8]) -> Option<Mismatch> {
    let folded =
        |line: &[u8]| if rules.ignore_case { line.to_ascii_lowercase() } else { line.into() };
    let in_layout = difference(expected, output, |line| Some(folded(line.trim_ascii_end())))?;

    let tokens = |line: &[u8]| {
        let tokens: Vec<_> =
            line.split(|&byte| is_space(byte)).filter(|token| !token.is_empty()).collect();
        (!tokens.is_empty()).then(|| folded(&tokens.join(&b' ')))
    };
    let in_tokens = difference(expected, output, tokens);

    let layout_only = in_tokens.is_none();
    if layout_only && rules.by_line {
        return None;
    }
    let message = in_tokens.unwrap_or(format!("{in_layout}; only spaces or blank lines differ"));
    Some(Mismatch { layout_only, message, diff: Vec::new() })
}

/// Describes how the two sets of lines differ, if they do. Lines are equal if their keys are, and a
/// line with no key is ignored.
fn difference(
    expected: &[u8],
    output: &[u8],
    key: impl Fn(&[u8]) -> Option<Vec<u8>>,
) -> Option<String> {
    // For each expected line, this counts how often it is expected and how often it was printed.
    let mut counts: HashMap<Vec<u8>, (usize, usize)> = HashMap::new();
    for key in lines(expected).filter_map(&key) {
        counts.entry(key).or_default().0 += 1;
    }

    let mut unexpected = None;
    for (at, line) in (1..).zip(lines(output)) {
        match key(line).map(|key| counts.get_mut(&key)) {
            Some(Some((_, printed))) => *printed += 1,
            Some(None) => unexpected = unexpected.or(Some((at, line))),
            None => {}
        }
    }

    let miscounted = lines(expected).find_map(|line| {
        let (wanted, printed) = counts[&key(line)?];
        let line = quoted(line);
        (wanted != printed).then(|| match printed {
            0 => format!("the line {line} is missing"),
            _ => format!(
                "the line {line} is there {} instead of {wanted}",
                text::count(printed, "time")
            ),
        })
    });
    let unexpected =
        unexpected.map(|(at, line)| format!("line {at}, {}, should not be there", quoted(line)));

    let differences: Vec<_> = miscounted.into_iter().chain(unexpected).collect();
    (!differences.is_empty()).then(|| differences.join(", and "))
}
