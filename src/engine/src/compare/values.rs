//! Compares a function's results as values.
//!
//! A tolerance applies only to reals, and `any_order` only to the outermost list.

use std::collections::HashMap;

use tribunal_shape::Json;

use super::{CompareRules, Mismatch};

/// About how many bytes of a value a message quotes.
pub(crate) const QUOTED_SIZE: usize = 80;
/// The longest list for which every pairing is tried, if sorting does not pair its items up.
const MAX_PAIRED: usize = 1000;

/// Compares two texts of JSON. One that is not JSON matches nothing.
pub(super) fn compare(rules: &CompareRules, expected: &[u8], output: &[u8]) -> Option<Mismatch> {
    let message = match (Json::parse(expected), Json::parse(output)) {
        (Ok(expected), Ok(got)) => difference(rules, &expected, &got)?,
        (Err(why), _) => format!("the answer is not JSON: {why}"),
        (_, Err(why)) => format!("the result is not JSON: {why}"),
    };
    Some(Mismatch { layout_only: false, message, diff: Vec::new() })
}

/// Returns `None` if the result is right. Otherwise it says what was returned and expected, and
/// where they differ if either is too long to quote.
pub(crate) fn difference(rules: &CompareRules, expected: &Json, got: &Json) -> Option<String> {
    let (place, order) = match (expected, got) {
        (Json::List(expected), Json::List(got)) if rules.any_order => {
            (unpaired(rules, expected, got)?, " in any order")
        }
        _ => (first_difference(rules, expected, got)?.to_string(), ""),
    };

    let [got, expected] = [got, expected].map(|value| value.clipped(QUOTED_SIZE));
    let is_cut = got.ends_with('…') || expected.ends_with('…');
    let place = if is_cut { format!("; {place}") } else { String::new() };
    Some(format!("returned {got}, expected {expected}{order}{place}"))
}

/// Where two values differ, and how.
struct Difference<'a> {
    /// The steps that lead there, innermost first.
    path: Vec<Step<'a>>,
    how: How<'a>,
}

enum Step<'a> {
    Index(usize),
    Key(&'a str),
}

enum How<'a> {
    Value { expected: &'a Json, got: &'a Json },
    Length { expected: usize, got: usize },
    Missing,
    Extra,
}

impl std::fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("result")?;
        for step in self.path.iter().rev() {
            match step {
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Key(key) => write!(f, "[{}]", Json::String((*key).into()).clipped(30))?,
            }
        }
        match self.how {
            How::Value { expected: Json::String(expected), got: Json::String(got) }
                if expected.len().max(got.len()) > 30 =>
            {
                let same = expected.chars().zip(got.chars()).take_while(|(a, b)| a == b).count();
                write!(f, " differs after {}", tribunal_base::text::count(same, "character"))
            }
            How::Value { expected, got } => {
                write!(f, " is {}, not {}", got.clipped(40), expected.clipped(40))
            }
            How::Length { expected, got } => write!(f, " has a length of {got}, not {expected}"),
            How::Missing => f.write_str(" is missing"),
            How::Extra => f.write_str(" should not be there"),
        }
    }
}

fn first_difference<'a>(
    rules: &CompareRules,
    expected: &'a Json,
    got: &'a Json,
) -> Option<Difference<'a>> {
    let here = |how| Difference { path: Vec::new(), how };
    let under = |step, mut inner: Difference<'a>| {
        inner.path.push(step);
        inner
    };
    let are_close = |a: f64, b: f64| a == b || rules.are_close(a, b);

    let is_same = match (expected, got) {
        (Json::List(expected), Json::List(got)) => {
            let inner = expected.iter().zip(got).enumerate().find_map(|(index, (a, b))| {
                Some(under(Step::Index(index), first_difference(rules, a, b)?))
            });
            let (expected, got) = (expected.len(), got.len());
            return inner
                .or_else(|| (expected != got).then(|| here(How::Length { expected, got })));
        }
        (Json::Map(expected), Json::Map(got)) => {
            let mut left: HashMap<_, _> = got.iter().map(|(key, item)| (key, item)).collect();
            let inner = expected.iter().find_map(|(key, a)| {
                let inner = left.remove(key).map(|b| first_difference(rules, a, b));
                Some(under(Step::Key(key), inner.unwrap_or(Some(here(How::Missing)))?))
            });
            let extra = || got.iter().find(|(key, _)| left.contains_key(key));
            return inner.or_else(|| Some(under(Step::Key(&extra()?.0), here(How::Extra))));
        }
        (Json::Real(a), Json::Real(b)) => are_close(*a, *b),
        // An answer that was typed in may leave out a real's decimal point.
        (Json::Int(a), Json::Real(b)) => are_close(*a as f64, *b),
        (Json::Real(a), Json::Int(b)) => are_close(*a, *b as f64),
        (Json::String(a), Json::String(b)) => rules.texts_match(a.as_bytes(), b.as_bytes()),
        _ => expected == got,
    };
    (!is_same).then(|| here(How::Value { expected, got }))
}

/// A copy in which whatever a comparison ignores is the same, so that equal values sort alike.
fn sort_key(rules: &CompareRules, value: &Json) -> Json {
    match value {
        Json::String(text) if rules.ignore_case => Json::String(text.to_ascii_lowercase()),
        Json::List(items) => Json::List(items.iter().map(|item| sort_key(rules, item)).collect()),
        Json::Map(entries) => {
            let entries = entries.iter().map(|(key, item)| (key.clone(), sort_key(rules, item)));
            let mut entries: Vec<_> = entries.collect();
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            Json::Map(entries)
        }
        Json::Null | Json::Bool(_) | Json::Int(_) | Json::Real(_) | Json::String(_) => {
            value.clone()
        }
    }
}

/// The number of values in a value, counting itself.
fn size(value: &Json) -> usize {
    1 + match value {
        Json::List(items) => items.iter().map(size).sum(),
        Json::Map(entries) => entries.iter().map(|(_, item)| size(item)).sum(),
        Json::Null | Json::Bool(_) | Json::Int(_) | Json::Real(_) | Json::String(_) => 0,
    }
}

/// Says why the items of two lists cannot be paired up, if they cannot.
fn unpaired(rules: &CompareRules, expected: &[Json], got: &[Json]) -> Option<String> {
    if expected.len() != got.len() {
        return Some(format!("result has a length of {}, not {}", got.len(), expected.len()));
    }

    let [expected, got] = [expected, got].map(|items| {
        let mut keys: Vec<_> = items.iter().map(|item| sort_key(rules, item)).collect();
        keys.sort_by(Json::order);
        keys
    });
    let matches = |a: &Json, b: &Json| first_difference(rules, a, b).is_none();
    let (a, b) = expected.iter().zip(&got).find(|(a, b)| !matches(a, b))?;

    // Within a tolerance, items such as the points [1.0, 5.0] and [1.0, 2.0] may sort either way.
    let has_tolerance = rules.absolute_tolerance.or(rules.relative_tolerance).is_some();
    // Trying each pair is costly, so a result that is larger than the answer does not get that far.
    let is_same_size =
        || expected.iter().map(size).sum::<usize>() == got.iter().map(size).sum::<usize>();
    if has_tolerance && expected.len() <= MAX_PAIRED && is_same_size() {
        let options = |a| (0..got.len()).filter(|&index| matches(a, &got[index])).collect();
        let options: Vec<Vec<_>> = expected.iter().map(options).collect();
        let mut partners = vec![None; got.len()];
        let lone = (0..expected.len())
            .find(|&item| !pair(item, &options, &mut partners, &mut vec![false; got.len()]))?;
        return Some(format!("{} is missing", expected[lone].clipped(40)));
    }

    Some(match a.order(b).is_lt() {
        true => format!("{} is missing", a.clipped(40)),
        false => format!("{} should not be there", b.clipped(40)),
    })
}

/// Finds a partner for an expected item, moving others along if need be, as in Kuhn's algorithm.
fn pair(
    item: usize,
    options: &[Vec<usize>],
    partners: &mut [Option<usize>],
    was_tried: &mut [bool],
) -> bool {
    let free = options[item].iter().find(|&&option| partners[option].is_none());
    let found = free.or_else(|| {
        options[item].iter().find(|&&option| {
            !std::mem::replace(&mut was_tried[option], true)
                && partners[option].is_some_and(|other| pair(other, options, partners, was_tried))
        })
    });
    found.inspect(|&&option| partners[option] = Some(item)).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn message(rules: &CompareRules, expected: &str, got: &str) -> Option<String> {
        compare(rules, expected.as_bytes(), got.as_bytes()).map(|mismatch| mismatch.message)
    }

    #[test]
    fn a_tolerance_applies_only_to_reals() {
        let rules = CompareRules { relative_tolerance: Some(0.1), ..CompareRules::default() };
        assert_eq!(message(&rules, r#"{"a": 100.0, "b": 0}"#, r#"{"b": 0, "a": 101.0}"#), None);
        for (expected, got) in
            [("100", "101"), ("1", "true"), ("[]", "null"), ("{}", r#"{"a": 1}"#)]
        {
            assert_eq!(
                message(&rules, expected, got),
                Some(format!("returned {got}, expected {expected}"))
            );
        }
    }

    #[test]
    fn a_long_result_is_cut_and_its_first_difference_named() {
        let list = |last| format!("[{}{{\"k\": [{last}]}}]", "{}, ".repeat(50));
        let said = message(&CompareRules::default(), &list(1), &list(2)).unwrap();
        assert!(said.ends_with("…; result[50][\"k\"][0] is 2, not 1"), "{said}");
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn any_order_accepts_just_what_some_order_would(
            expected: [[bool; 2]; 3],
            got in prop::array::uniform3(prop::array::uniform2(-1..3i8)),
            tolerance in prop::option::of(Just(1.0)),
        ) {
            let point = |pair: [f64; 2]| Json::List(pair.map(Json::Real).into());
            let expected = Json::List(expected.map(|pair| point(pair.map(f64::from))).into());
            let list = |order: [usize; 3]| Json::List(order.map(|at| point(got[at].map(f64::from))).into());
            let rules = CompareRules { absolute_tolerance: tolerance, ..CompareRules::default() };

            let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
            let fits = orders.into_iter().any(|order| difference(&rules, &expected, &list(order)).is_none());
            let rules = CompareRules { any_order: true, ..rules };
            prop_assert_eq!(difference(&rules, &expected, &list([0, 1, 2])).is_none(), fits);
        }
    }
}
