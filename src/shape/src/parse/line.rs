//! Parses the values of one line: integers, arrays and strings.
//!
//! A line can be read in only one way, so a string that may be empty or hold spaces comes last.
//! An alphabet is printable ASCII, is never empty, and holds no letter twice.

use super::{Parsed, Parser};
use crate::expr::{Expr, LARGEST};
use crate::lexer::{Token, fail};
use crate::pattern::Pattern;
use crate::syntax::{Array, Body, Bounds, GridForm, Holds, Kind, Letters, Node};

impl<'a> Parser<'a> {
    pub(super) fn line(&mut self, body: &mut Body) -> Parsed<()> {
        loop {
            let (name, kind) = match self.literal()? {
                Some(word) => (word.clone(), Kind::Literal(word)),
                None => self.name().and_then(|name| Ok((name.clone(), self.item(&name)?)))?,
            };

            let takes_whole_line = matches!(&kind, Kind::Text { letters, len, .. }
                if letters.alphabet.contains(&b' ') || len.low.eval(&[]) == Some(0));
            if takes_whole_line && self.peek() == Token::Symbol(",") {
                return fail(
                    self.span(),
                    "a string that may be empty or hold spaces must end its line",
                );
            }

            let ends_line = !self.take(",");
            // Its length may still come out as 0, which leaves a line that reads otherwise.
            self.shape.is_rechecked |= !ends_line
                && matches!(&kind, Kind::Text { len, .. } if len.low.eval(&[]).is_none());
            body.nodes.push(Node { kind, name, ends_line });
            if ends_line {
                return Ok(());
            }
        }
    }

    /// A number or quoted words that stand for themselves.
    fn literal(&mut self) -> Parsed<Option<String>> {
        let start = self.at;
        if matches!(self.peek(), Token::Quoted(_)) {
            return self.words().map(Some);
        }

        let is_negative = self.take("-");
        if !matches!(self.peek(), Token::Number(_) | Token::Real(..)) {
            return if is_negative { self.expected("a number") } else { Ok(None) };
        }
        self.at += 1;
        Ok(Some(self.written_since(start).replace(' ', "")))
    }

    /// In quotes. They come back with single spaces.
    pub(super) fn words(&mut self) -> Parsed<String> {
        let span = self.span();
        match self.quoted()?.split_whitespace().collect::<Vec<_>>() {
            words if words.is_empty() => fail(span, "put a word in these quotes"),
            words => Ok(words.join(" ")),
        }
    }

    fn array(&mut self, name: &str) -> Parsed<Kind> {
        let outer = self.visible.len();
        let (index, len) = match self.index()? {
            Some((index, len)) => (Some(index), len),
            None => (None, self.expression()?),
        };
        self.mark_as_size(&len);
        self.expect("]")?;
        self.expect(":")?;

        let range = self.range(&format!("a value of {name}"))?;
        let start = self.at;
        let [distinct, sorted, parents] = self.properties(["distinct", "sorted", "parents"]);
        if parents && (distinct || sorted || index.is_some() || range.decimals.most > 0) {
            return fail(
                self.span_since(start),
                "`parents` goes with a plain array, as in `p[n]: 0..n parents`",
            );
        }

        self.visible.truncate(outer);
        self.shape.is_rechecked |= parents;
        let variable = self.declare(name, &range, Holds::Total);
        Ok(Kind::Array(Array { variable, len, index, range, distinct, sorted, parents }))
    }

    /// What follows `string`, which may leave its length to a pattern.
    fn string(&mut self, name: &str) -> Parsed<Kind> {
        let mut len = Bounds::new(Expr::Number(0), Expr::Number(LARGEST));
        if self.take("(") {
            len = self.bounds(&format!("the length of {name}"))?;
            self.expect(")")?;
        }
        if !self.take("matching") {
            let letters = self.letters()?;
            return Ok(Kind::Text {
                variable: self.declare(name, &len, Holds::Length),
                len,
                letters,
            });
        }

        let span = self.span();
        let written = self.quoted()?.to_owned();
        let pattern = Pattern::new(&written).or_else(|reason| fail(span.clone(), reason))?;
        let Some((shortest, longest)) = pattern.lengths().filter(|it| it.1 != Some(0)) else {
            return fail(span, "no printable ASCII text fits this pattern; correct it");
        };
        if len.high == Expr::Number(LARGEST) {
            let longest = longest.map_or(LARGEST, |it| it as i128);
            len = Bounds::new(Expr::Number(shortest as i128), Expr::Number(longest));
        }

        self.shape.is_rechecked = true;
        let letters = Letters {
            alphabet: pattern.alphabet(),
            written,
            counts: Vec::new(),
            pattern: Some(pattern),
        };
        Ok(Kind::Text { variable: self.declare(name, &len, Holds::Length), len, letters })
    }

    /// What may follow a grid's characters.
    pub(super) fn grid_form(&mut self, letters: &Letters) -> Parsed<GridForm> {
        let mut form = GridForm::default();
        while let Some(word) =
            ["symmetric", "diagonal", "connected"].into_iter().find(|it| self.take(it))
        {
            self.shape.is_rechecked = true;
            if word == "symmetric" {
                form.symmetric = true;
                continue;
            }

            let span = self.span();
            let named = expand_alphabet(self.quoted()?);
            let most = if word == "diagonal" { 1 } else { letters.alphabet.len() - 1 };
            if named.len() > most || !named.iter().all(|it| letters.alphabet.contains(it)) {
                return fail(
                    span,
                    format!("name at most {most} of the characters of \"{}\"", letters.written),
                );
            }
            if word == "diagonal" { form.diagonal = Some(named[0]) } else { form.connected = named }
        }
        Ok(form)
    }

    fn item(&mut self, name: &str) -> Parsed<Kind> {
        if self.take("[") {
            return self.array(name);
        }

        if !self.take(":") {
            let hint = tribunal_base::text::suggestion(
                name,
                [
                    "repeat", "require", "grid", "matrix", "tree", "graph", "sum", "either",
                    "distinct", "sorted",
                ],
            );
            return fail(
                self.span(),
                format!("expected `:` and a range, as in `{name}: 1..100`{hint}"),
            );
        }

        if matches!(self.peek_second(), Token::Symbol("(") | Token::Word("matching"))
            && self.take("string")
        {
            return self.string(name);
        }

        let range = self.range(name)?;
        Ok(Kind::Integer { variable: self.declare(name, &range, Holds::Number), range })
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
        Ok(Letters { alphabet, written, counts, pattern: None })
    }

    /// How often a letter may appear: `2`, `1..2`, `1..` or `..2`.
    pub(super) fn count_bounds(&mut self) -> Parsed<Bounds> {
        let low =
            if self.peek() == Token::Symbol("..") { Expr::Number(0) } else { self.expression()? };

        let high = if !self.take("..") {
            low.clone()
        } else if matches!(self.peek(), Token::Quoted(_)) {
            Expr::Number(LARGEST)
        } else {
            self.expression()?
        };
        Ok(Bounds::new(low, high))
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
