//! Parses the values of one line: integers, arrays and strings.
//!
//! A line can be read in only one way, so a string that may be empty or hold spaces comes last.
//! An alphabet is printable ASCII, is never empty, and holds no letter twice.

use super::{Parsed, Parser};
use crate::shape::expr::{Expr, LARGEST};
use crate::shape::lexer::{Token, fail};
use crate::shape::syntax::{Body, Bounds, Kind, Letters, Node};

impl<'a> Parser<'a> {
    pub(super) fn line(&mut self, body: &mut Body) -> Parsed<()> {
        loop {
            let name = self.name()?;
            let kind = self.item(&name)?;

            let takes_whole_line = matches!(&kind, Kind::Text { letters, len, .. }
                if letters.alphabet.contains(&b' ') || len.low.eval(&[]) == Some(0));
            if takes_whole_line && self.peek() == Token::Symbol(",") {
                return fail(
                    self.span(),
                    "a string that may be empty or hold spaces must end its line",
                );
            }

            let ends_line = !self.take(",");
            body.nodes.push(Node { kind, name, ends_line });
            if ends_line {
                return Ok(());
            }
        }
    }

    fn item(&mut self, name: &str) -> Parsed<Kind> {
        if self.take("[") {
            let len = self.size()?;
            self.expect("]")?;
            self.expect(":")?;
            let range = self.bounds(&format!("a value of {name}"))?;
            let [distinct, sorted] = self.properties(["distinct", "sorted"]);
            return Ok(Kind::Array { len, range, distinct, sorted });
        }

        if !self.take(":") {
            let hint = crate::base::text::suggestion(
                name,
                ["repeat", "require", "grid", "tree", "graph", "sum"],
            );
            return fail(
                self.span(),
                format!("expected `:` and a range, as in `{name}: 1..100`{hint}"),
            );
        }

        if self.peek_second() == Token::Symbol("(") && self.take("string") {
            self.expect("(")?;
            let len = self.bounds(&format!("the length of {name}"))?;
            self.expect(")")?;
            let letters = self.letters()?;
            return Ok(Kind::Text { variable: self.declare(name, &len, true), len, letters });
        }

        let range = self.bounds(name)?;
        Ok(Kind::Integer { variable: self.declare(name, &range, false), range })
    }

    fn quoted(&mut self) -> Parsed<&'a str> {
        if let Token::Quoted(text) = self.peek()
            && !text.is_empty()
            && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        {
            self.at += 1;
            return Ok(text);
        }
        self.expected("printable ASCII characters in quotes, such as \"a-z\"")
    }

    pub(super) fn letters(&mut self) -> Parsed<Letters> {
        self.expect("of")?;
        let written = self.quoted()?.to_owned();
        let alphabet = expand_alphabet(&written);

        let mut counts: Vec<(u8, Bounds)> = Vec::new();
        while self.take("with") || (!counts.is_empty() && self.continues_counts() && self.take(","))
        {
            let bounds = self.count_bounds()?;
            let span = self.span();
            let is_uncounted = |letter: u8| counts.iter().all(|(other, _)| *other != letter);

            match *self.quoted()?.as_bytes() {
                [letter] if alphabet.contains(&letter) && is_uncounted(letter) => {
                    counts.push((letter, bounds));
                }
                _ => {
                    return fail(
                        span,
                        format!("name one character of \"{written}\", and each only once"),
                    );
                }
            }
        }
        Ok(Letters { alphabet, written, counts })
    }

    /// How often a letter may appear: `2`, `1..2`, `1..` or `..2`.
    fn count_bounds(&mut self) -> Parsed<Bounds> {
        let low =
            if self.peek() == Token::Symbol("..") { Expr::Number(0) } else { self.expression()? };

        let high = if !self.take("..") {
            low.clone()
        } else if matches!(self.peek(), Token::Quoted(_)) {
            Expr::Number(LARGEST)
        } else {
            self.expression()?
        };
        Ok(Bounds { low, high, id: None })
    }

    /// Whether a comma here is followed by another count, rather than by the line's next value.
    fn continues_counts(&self) -> bool {
        !matches!(self.tokens.get(self.at + 2), Some((Token::Symbol(":" | "["), _)))
    }
}

/// The letters in the order written, with ranges such as `a-z` spelled out.
fn expand_alphabet(written: &str) -> Vec<u8> {
    let is_range = |first: u8, last: u8| {
        first.is_ascii_alphanumeric() && last.is_ascii_alphanumeric() && first < last
    };

    let mut alphabet = Vec::new();
    let mut rest = written.as_bytes();
    while let Some(&first) = rest.first() {
        let (last, len) = match *rest {
            [_, b'-', last, ..] if is_range(first, last) => (last, 3),
            _ => (first, 1),
        };
        rest = &rest[len..];

        for letter in first..=last {
            if !alphabet.contains(&letter) {
                alphabet.push(letter);
            }
        }
    }
    alphabet
}
