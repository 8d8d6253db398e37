//! Parses a shape by recursive descent, resolving names as it goes. This file holds the position
//! in the tokens and the pieces that statements, lines and expressions share.
//!
//! Any text gives a shape or an error with a span; limits on depth and length bound the recursion.

mod expression;
mod line;
mod statement;

use std::ops::Range;

use super::expr::Expr;
use super::lexer::{ShapeError, Token, fail, tokens};
use super::syntax::{Body, Bounds, Shape, Variable};

type Parsed<T> = Result<T, ShapeError>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    at: usize,
    shape: Shape,
    /// The variables that a name may mean here, innermost last.
    visible: Vec<usize>,
    depth: usize,
}

impl Shape {
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut parser = Parser {
            text,
            tokens: tokens(text)?,
            at: 0,
            shape: Self { is_guess: super::guess::is_marked(text), ..Self::default() },
            visible: Vec::new(),
            depth: 0,
        };
        parser.shape.body = parser.body(Body::default(), Token::End)?;

        mark_bounds_of_sizes(&mut parser.shape.variables);
        Ok(parser.shape)
    }
}

/// What bounds a size, as `n` in `m: 1..n`, must be kept small along with it.
fn mark_bounds_of_sizes(variables: &mut [Variable]) {
    for index in (0..variables.len()).rev() {
        if variables[index].is_size {
            for other in variables[index].bounded_by.clone() {
                variables[other].is_size = true;
            }
        }
    }
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        self.tokens[self.at].0
    }

    fn peek_second(&self) -> Token<'a> {
        self.tokens.get(self.at + 1).map_or(Token::End, |(token, _)| *token)
    }

    fn span(&self) -> Range<usize> {
        self.tokens[self.at].1.clone()
    }

    /// From the token at `start` to the last one taken.
    fn span_since(&self, start: usize) -> Range<usize> {
        self.tokens[start].1.start..self.tokens[start.max(self.at.saturating_sub(1))].1.end
    }

    fn written_since(&self, start: usize) -> String {
        self.text[self.span_since(start)].to_owned()
    }

    /// Takes the next token if it is this symbol or, in any letter case, this word.
    fn take(&mut self, wanted: &str) -> bool {
        let (Token::Word(text) | Token::Symbol(text)) = self.peek() else { return false };

        let found = text.eq_ignore_ascii_case(wanted);
        if found {
            self.at += 1;
        }
        found
    }

    fn skip_line_ends(&mut self) {
        while self.peek() == Token::LineEnd {
            self.at += 1;
        }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::LineEnd => "the end of the line".into(),
            Token::End => "the end of the shape".into(),
            Token::Word(_) | Token::Number(_) | Token::Quoted(_) | Token::Symbol(_) => {
                format!("`{}`", &self.text[self.span()])
            }
        };
        fail(self.span(), format!("expected {what}, found {found}"))
    }

    fn expect(&mut self, wanted: &str) -> Parsed<()> {
        if self.take(wanted) { Ok(()) } else { self.expected(&format!("`{wanted}`")) }
    }

    fn name(&mut self) -> Parsed<String> {
        let Token::Word(name) = self.peek() else {
            return self.expected("a name, as in `n: 1..100`");
        };
        self.at += 1;
        Ok(name.to_owned())
    }

    fn declare(&mut self, name: &str, bounds: &Bounds, is_text: bool) -> usize {
        let index = self.shape.variables.len();
        let bounded_by = [bounds.low.variables(), bounds.high.variables()].concat();

        self.shape.variables.push(Variable {
            name: name.into(),
            is_text,
            is_size: is_text,
            bounded_by,
            counts_cases: false,
        });
        self.visible.push(index);
        index
    }

    /// Which of these words follow, in any order.
    fn properties<const N: usize>(&mut self, words: [&str; N]) -> [bool; N] {
        let mut found = [false; N];
        while let Some(index) = words.iter().position(|word| self.take(word)) {
            found[index] = true;
        }
        found
    }

    fn size(&mut self) -> Parsed<Expr> {
        let size = self.expression()?;
        for index in size.variables() {
            self.shape.variables[index].is_size = true;
        }
        Ok(size)
    }

    fn sizes<const N: usize>(&mut self) -> Parsed<[Expr; N]> {
        let mut sizes = [const { Expr::Number(0) }; N];
        for (index, size) in sizes.iter_mut().enumerate() {
            self.expect(if index == 0 { "(" } else { "," })?;
            *size = self.size()?;
        }
        self.expect(")").map(|()| sizes)
    }

    /// `low..high`, or one value for both.
    fn bounds(&mut self, subject: &str) -> Parsed<Bounds> {
        let start = self.at;
        let low = self.expression()?;
        let low_written = self.written_since(start);
        if !self.take("..") {
            return Ok(Bounds { high: low.clone(), low, id: None });
        }

        self.take("=");
        let high_start = self.at;
        let high = self.expression()?;
        if low.eval(&[]).zip(high.eval(&[])).is_some_and(|(low, high)| low > high) {
            return fail(self.span_since(start), "this range is empty; put the lower end first");
        }

        let ends = [low_written, self.written_since(high_start)];
        self.shape.ends.push(ends.map(|end| format!("{subject} = {end}")));
        Ok(Bounds { low, high, id: Some(self.shape.ends.len() - 1) })
    }
}
