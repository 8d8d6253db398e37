//! `numbers`: the output has the expected numbers, in order, and no others. Text is passed over.

use tribunal_base::text;

use super::words::words;
use super::{line_at, shown};
use crate::compare::CompareRules;

/// The digits in `num1` may be part of a prompt, and those in `Enter a number5` the answer after
/// one. The output passes if either reading does.
pub fn fault(rules: &CompareRules, expected: &[u8], output: &[u8]) -> Option<String> {
    let fault = fault_in_reading(rules, expected, output, false)?;
    fault_in_reading(rules, expected, output, true).and(Some(fault))
}

fn numbers(text: &[u8], splits_words: bool) -> impl Iterator<Item = (&[u8], usize)> {
    let mut words = words(text);
    words.splits_words = splits_words;
    words.filter_map(|word| Some((word.number()?, word.start)))
}

fn fault_in_reading(
    rules: &CompareRules,
    expected: &[u8],
    output: &[u8],
    splits_words: bool,
) -> Option<String> {
    let (mut wanted, mut got) = (numbers(expected, false), numbers(output, splits_words));

    let mut place = 1;
    let fault = loop {
        match (wanted.next(), got.next()) {
            (None, None) => return None,
            (Some((wanted, _)), Some((got, _))) if is_same(rules, wanted, got) => place += 1,
            (Some((wanted, _)), Some((got, at))) => {
                let (line, wanted, got) = (line_at(output, at), shown(wanted), shown(got));
                break format!("line {line}: number {place} should be {wanted}, but is {got}");
            }
            (Some((wanted, _)), None) => {
                break format!("number {place} should be {}, but is missing", shown(wanted));
            }
            (None, Some((got, at))) => {
                break format!("line {}: the number {} is extra", line_at(output, at), shown(got));
            }
        }
    };

    let (wanted, got) = (numbers(expected, false).count(), numbers(output, splits_words).count());
    if wanted == got {
        return Some(fault);
    }
    let advice = if got > wanted { ", and one in a prompt counts too" } else { "" };
    Some(format!(
        "{fault}; the output has {} instead of {wanted}{advice}",
        text::count(got, "number")
    ))
}

fn is_same(rules: &CompareRules, wanted: &[u8], got: &[u8]) -> bool {
    rules.tokens_match(wanted, got) || value(wanted).is_some_and(|it| Some(it) == value(got))
}

/// The sign, the digits without the zeros around them, and the power of ten of the last. It is
/// exact, where a float would blur a long integer.
fn value(number: &[u8]) -> Option<(bool, String, i64)> {
    let number = str::from_utf8(number).ok()?;
    let (number, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));

    let all = [whole.trim_start_matches('-'), fraction].concat();
    let digits = all.trim_end_matches('0');
    let shift = (all.len() - digits.len()) as i64 - fraction.len() as i64;
    let power = exponent.parse::<i64>().ok()?.checked_add(shift)?;

    Some(match digits.trim_start_matches('0') {
        "" => (false, String::new(), 0),
        digits => (whole.starts_with('-'), digits.into(), power),
    })
}
