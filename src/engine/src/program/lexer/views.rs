//! Ways to look at tokens: in short runs, or as text with the comments and strings taken out.
//!
//! Every view keeps all line breaks, so its lines match those of the source.

use std::iter::repeat_n;
use std::ops::Range;

use super::{Syntax, Token, TokenKind};

impl Syntax {
    /// The source with each comment replaced by one space.
    pub(crate) fn without_comments(&self, source: &str) -> String {
        self.strip(source, true)
    }

    /// The source with each comment replaced by one space, and each string by `""`.
    pub(crate) fn without_strings(&self, source: &str) -> String {
        self.strip(source, false)
    }

    fn strip(&self, source: &str, keeps_strings: bool) -> String {
        let edits = self.tokens(source.as_bytes()).filter_map(|token| {
            let mut replacement = String::from(match token.kind {
                TokenKind::Comment => " ",
                TokenKind::String if !keeps_strings => "\"\"",
                TokenKind::String | TokenKind::Word | TokenKind::Number | TokenKind::Symbol => {
                    return None;
                }
            });
            replacement.extend(repeat_n('\n', token.text.matches('\n').count()));
            Some((token.span(), replacement))
        });
        String::from_utf8_lossy(&apply_edits(source.as_bytes(), edits)).into_owned()
    }

    /// The paths in the source's `#include` lines, between either quotes or angle brackets.
    pub fn included_paths<'a>(&'a self, source: &'a [u8]) -> impl Iterator<Item = &'a str> {
        windows(self.code_tokens(source)).filter_map(|[hash, directive, first]| {
            if hash.indent.is_none() || [hash.text, directive.text] != ["#", "include"] {
                return None;
            }
            let (closer, rest) = match &source[first.start..] {
                [b'"', rest @ ..] => (b'"', rest),
                [b'<', rest @ ..] => (b'>', rest),
                _ => return None,
            };
            let len = memchr::memchr2(closer, b'\n', rest).filter(|&len| rest[len] == closer)?;
            str::from_utf8(&rest[..len]).ok()
        })
    }

    /// The source as ASCII with every byte at its original offset. Comments are filled with spaces,
    /// strings with `"`, and any other bytes outside ASCII become `_`.
    pub fn mask(&self, source: &[u8]) -> String {
        let mut masked = source.to_vec();
        for token in self.tokens(source) {
            let filler = match token.kind {
                TokenKind::Comment => b' ',
                TokenKind::String => b'"',
                TokenKind::Word | TokenKind::Number | TokenKind::Symbol => continue,
            };
            masked[token.span()]
                .iter_mut()
                .filter(|byte| **byte != b'\n')
                .for_each(|byte| *byte = filler);
        }
        masked
            .into_iter()
            .map(|byte| if byte.is_ascii() { char::from(byte) } else { '_' })
            .collect()
    }
}

/// Each token together with those just before it. Empty tokens stand in before the first one.
pub(crate) fn windows<'a, const N: usize>(
    tokens: impl Iterator<Item = Token<'a>>,
) -> impl Iterator<Item = [Token<'a>; N]> {
    tokens.scan([Token::default(); N], |window, token| {
        window.rotate_left(1);
        window[N - 1] = token;
        Some(*window)
    })
}

/// Leaves out the tokens under `#if`, where people keep the code for their own machine.
pub(crate) fn outside_conditionals<'a>(
    tokens: impl Iterator<Item = Token<'a>>,
) -> impl Iterator<Item = Token<'a>> {
    let mut depth = 0usize;
    windows(tokens).filter_map(move |[previous, token]| {
        if previous.text == "#" && previous.indent.is_some() {
            depth += usize::from(token.text.starts_with("if"));
            depth = depth.saturating_sub(usize::from(token.text == "endif"));
        }
        (depth == 0).then_some(token)
    })
}

/// The names and numbers in a piece of a view.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Replaces spans of `source`. The edits must be in order, and one that overlaps an earlier one is
/// skipped.
pub fn apply_edits(
    source: &[u8],
    edits: impl IntoIterator<Item = (Range<usize>, impl AsRef<[u8]>)>,
) -> Vec<u8> {
    let mut edited = Vec::with_capacity(source.len());
    let mut done = 0;
    for (span, replacement) in edits {
        if span.start >= done {
            edited.extend_from_slice(&source[done..span.start]);
            edited.extend_from_slice(replacement.as_ref());
            done = span.end;
        }
    }
    edited.extend_from_slice(&source[done..]);
    edited
}
