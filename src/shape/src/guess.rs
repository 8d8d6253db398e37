//! Guesses a shape from sample inputs, in two steps. `layout` finds the structure: which lines
//! there are, and which numbers give the lengths of arrays and repeats. `describe` then writes that
//! structure as a shape, with names, and with ranges based on the values in the samples.
//!
//! Every sample fits the guess, but it may still allow invalid inputs. So its text starts with a
//! comment that marks it as a guess until somebody removes that line.

mod describe;
mod layout;

use super::Shape;

const NOTICE: &str =
    "# Guessed from samples. Check it against the statement, then delete this line.";
const MAX_LINES: usize = 20_000;
const MAX_SAMPLE_BYTES: usize = 1 << 20;

/// The words of each non-blank line of one input.
type Sample<'a> = Vec<Vec<&'a str>>;

/// Whether the text of a shape still has the comment that marks it as a guess.
pub(super) fn is_marked(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("# Guessed"))
}

/// Guesses a shape that all the samples fit, and returns it with its text. Very large samples are
/// ignored. Returns `None` if no simple shape fits.
pub fn guess(samples: &[Vec<u8>]) -> Option<(Shape, String)> {
    let is_small = |sample: &&Vec<u8>| {
        sample.len() <= MAX_SAMPLE_BYTES && memchr::memchr_iter(b'\n', sample).count() <= MAX_LINES
    };
    let texts = samples.iter().filter(is_small).map(|sample| str::from_utf8(sample).ok());
    let texts: Vec<_> = texts.collect::<Option<_>>()?;

    let words = |line| str::split_ascii_whitespace(line).collect::<Vec<_>>();
    let samples: Vec<Sample> = texts
        .iter()
        .map(|text| text.lines().map(words).filter(|line| !line.is_empty()).collect())
        .collect();
    let layout = layout::find(&samples)?;

    // Try first with relations between values, such as `1..n` or `sorted`, and then with plain
    // ranges.
    [true, false].into_iter().find_map(|with_relations| {
        let text = format!("{NOTICE}\n{}", describe::write(&layout, &samples, with_relations)?);
        let shape = Shape::parse(&text).ok()?;
        texts
            .iter()
            .all(|sample| shape.validate(sample.as_bytes()).is_ok())
            .then_some((shape, text))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn guessed(samples: &[&str]) -> Option<String> {
        let samples: Vec<_> = samples.iter().map(|sample| sample.as_bytes().to_vec()).collect();
        let (shape, text) = guess(&samples)?;
        assert!(shape.is_guess);
        Some(text.lines().skip(1).map(str::trim).collect::<Vec<_>>().join("; "))
    }

    #[test]
    fn usual_layouts_are_recognised() {
        for (samples, shape) in [
            (&["3 40\n"][..], "a: 1..10, b: 1..100"),
            (&["3\n1 -20 3\n"], "n: 1..10; a[n]: -100..100"),
            (&["2\n3\n1 2 9\n2\n4 5\n"], "t: 1..10; repeat t {; n: 1..10; a[n]: 1..10; }"),
            (
                &["2 3\n.#.\no.o\n", "1 2\noo\n"],
                "n: 1..10, m: 1..10; grid(n, m) of \".o#\" with 2 \"o\"",
            ),
            (&["2 4\n0101\n1100\n"], "n: 1..10, m: 1..10; grid(n, m) of \"01\""),
            (&["4\n1 2\n2 3\n4 2\n"], "n: 2..10; tree(n) { u, v }"),
            (
                &["4 4\n1 2 70\n2 3 5\n4 2 1\n1 4 9\n"],
                "n: 2..10, m: n-1..min(10, n*(n-1)/2); graph(n, m) simple connected { u, v, w: 1..100 }",
            ),
            (
                &["5 3\n7 7 1 9 2\n1 5\n2 2\n3 4\n"],
                "n: 1..10, m: 1..10; a[n]: 1..10; repeat m {; b: 1..n, c: b..n; }",
            ),
            (&["2\n0.5 -12\n"], "n: 1..10; a[n]: -100..100 with ..1 decimals"),
            (&["7\nexample\n"], "n: 1..10; s: string(n) of \"a-z\""),
            (&["10 20\n30 40\n", "50 60\n"], "repeat 1..10 until eof {; a: 1..100, b: 1..100; }"),
        ] {
            assert_eq!(guessed(samples).as_deref(), Some(shape), "{samples:?}");
        }
        for samples in [&[][..], &[""], &["동전\n"]] {
            assert_eq!(guessed(samples), None, "{samples:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 48, ..tribunal_base::seeded!() })]

        #[test]
        fn every_sample_fits_what_is_guessed(
            samples in prop::collection::vec("(([0-3]|-1|07|ab|[\"'#-]) ?){0,4}(\n(([0-3]|a) ){0,3}){0,6}", 1..3),
        ) {
            let bytes: Vec<_> = samples.iter().map(|sample| sample.as_bytes().to_vec()).collect();
            if let Some((_, text)) = guess(&bytes) {
                let shape = Shape::parse(&text).unwrap();
                prop_assert!(bytes.iter().all(|sample| shape.validate(sample).is_ok()));
            }
        }
    }
}
