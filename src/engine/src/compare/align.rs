//! Aligns two short texts line by line, and highlights the words that differ.
//!
//! Lines and words go through one call of one algorithm. `similar`'s `TextDiff` does the same job,
//! but compiles every algorithm several times over, which would be a fifth of this crate's build
//! time.

use serde::{Deserialize, Serialize};
use similar::algorithms::{Capture, Compact, Replace, patience};
use similar::{DiffOp, DiffTag, DiffableStr};

/// Which of the two texts a line of a diff belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Both,
    Expected,
    Output,
}

pub(crate) struct AlignedLine {
    pub side: Side,
    /// The line's index, in the expected text for [`Side::Expected`] and otherwise in the output.
    pub index: usize,
    /// The line's pieces, which alternate between plain and highlighted, starting with a plain one.
    pub pieces: Vec<String>,
}

fn differences(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = patience::diff(&mut hook, old, 0..old.len(), new, 0..new.len());
    hook.into_inner().into_inner().into_ops()
}

/// Every line of both texts must end in a line break.
pub(crate) fn align(expected: &str, output: &str) -> Vec<AlignedLine> {
    let (expected, output) = (expected.tokenize_lines(), output.tokenize_lines());
    let mut aligned = Vec::new();

    for op in differences(&expected, &output) {
        let (tag, old, new) = op.as_tag_tuple();
        let mut add = |side, first: usize, lines: Vec<Vec<String>>| {
            aligned.extend((first..).zip(lines).map(|(index, pieces)| AlignedLine {
                side,
                index,
                pieces,
            }));
        };

        match tag {
            DiffTag::Equal => add(Side::Both, new.start, plain(&output[new])),
            DiffTag::Delete => add(Side::Expected, old.start, plain(&expected[old])),
            DiffTag::Insert => add(Side::Output, new.start, plain(&output[new])),
            DiffTag::Replace => {
                let [removed, added] = highlighted(&expected[old.clone()], &output[new.clone()]);
                add(Side::Expected, old.start, removed);
                add(Side::Output, new.start, added);
            }
        }
    }
    aligned
}

fn plain(lines: &[&str]) -> Vec<Vec<String>> {
    lines.iter().map(|line| vec![line.trim_end_matches('\n').to_owned()]).collect()
}

/// Splits each line of both sides into plain and highlighted pieces.
fn highlighted<'a>(expected: &[&'a str], output: &[&'a str]) -> [Vec<Vec<String>>; 2] {
    let words =
        |lines: &[&'a str]| lines.iter().flat_map(|line| line.tokenize_words()).collect::<Vec<_>>();
    let (expected, output) = (words(expected), words(output));

    let mut sides = [(); 2].map(|()| vec![vec![String::new()]]);
    for op in differences(&expected, &output) {
        let (tag, old, new) = op.as_tag_tuple();
        for (lines, words) in sides.iter_mut().zip([&expected[old], &output[new]]) {
            for word in words {
                append(lines, word, tag != DiffTag::Equal);
            }
        }
    }

    // The last line break began a line that has nothing in it.
    for lines in &mut sides {
        lines.pop();
    }
    sides
}

fn append(lines: &mut Vec<Vec<String>>, word: &str, is_highlighted: bool) {
    let pieces = lines.last_mut().expect("never empty");
    let mut extend = |text: &str, is_highlighted: bool| {
        if is_highlighted == (pieces.len() % 2 == 1) {
            pieces.push(String::new());
        }
        pieces.last_mut().expect("never empty").push_str(text);
    };

    let text = word.trim_end_matches('\n');
    if !text.is_empty() {
        extend(text, is_highlighted);
    }
    if text.len() < word.len() {
        // A line break is never highlighted, so every line ends with a plain piece.
        extend("", false);
        lines.push(vec![String::new()]);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn each_side_reads_back_whole(expected in "([ab ]{0,5}\n){0,6}", output in "([ab ]{0,5}\n){0,6}") {
            let aligned = align(&expected, &output);
            let without = |other: Side| -> String {
                aligned.iter().filter(|line| line.side != other).map(|line| line.pieces.concat() + "\n").collect()
            };
            prop_assert_eq!((without(Side::Output), without(Side::Expected)), (expected, output));
        }
    }
}
