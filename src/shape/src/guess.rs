//! Proposes a shape from sample inputs: `layout` finds their lines, and `wording` their bounds.
//!
//! Every sample fits what is proposed. No more than that is known, so the text opens with a comment
//! by which the shape is taken for a guess until somebody removes it.

mod layout;
mod wording;

use super::Shape;

const NOTICE: &str =
    "# Guessed from samples. Check it against the statement, then delete this line.";
const MAX_LINES: usize = 20_000;
const LARGEST: usize = 1 << 20;

/// The words of each line that has any.
type Sample<'a> = Vec<Vec<&'a str>>;

pub(super) fn is_marked(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("# Guessed"))
}

/// The shape and its text. Samples that are very large are passed over.
pub fn guess(samples: &[Vec<u8>]) -> Option<(Shape, String)> {
    let is_small =
        |it: &&Vec<u8>| it.len() <= LARGEST && memchr::memchr_iter(b'\n', it).count() <= MAX_LINES;
    let texts = samples.iter().filter(is_small).map(|it| str::from_utf8(it).ok());
    let texts: Vec<_> = texts.collect::<Option<_>>()?;

    let words = |line| str::split_ascii_whitespace(line).collect::<Vec<_>>();
    let samples: Vec<Sample> = texts
        .iter()
        .map(|text| text.lines().map(words).filter(|it| !it.is_empty()).collect())
        .collect();
    let layout = layout::find(&samples)?;

    [true, false].into_iter().find_map(|with_relations| {
        let text = format!("{NOTICE}\n{}", wording::write(&layout, &samples, with_relations)?);
        let shape = Shape::parse(&text).ok()?;
        texts.iter().all(|it| shape.validate(it.as_bytes()).is_ok()).then_some((shape, text))
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn guessed(samples: &[&str]) -> Option<String> {
        let samples: Vec<_> = samples.iter().map(|it| it.as_bytes().to_vec()).collect();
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
            let bytes: Vec<_> = samples.iter().map(|it| it.as_bytes().to_vec()).collect();
            if let Some((_, text)) = guess(&bytes) {
                let shape = Shape::parse(&text).unwrap();
                prop_assert!(bytes.iter().all(|it| shape.validate(it).is_ok()));
            }
        }
    }
}
