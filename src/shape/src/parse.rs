//! Parses a shape by recursive descent, resolving names as it goes. This file holds the position
//! in the tokens and the pieces that statements, lines and expressions share.
//!
//! Any text gives a shape or an error with a span; limits on depth and length bound the recursion.

mod expression;
mod line;
mod narrowing;
mod repeat;
mod statement;

use std::ops::Range;

use super::decimals::{Decimals, MAX_DECIMALS};
use super::expr::{Expr, Op};
use super::lexer::{ShapeError, Token, fail, tokens};
use super::syntax::{Body, Bounds, Holds, Index, Shape, Variable};

type Parsed<T> = Result<T, ShapeError>;

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Range<usize>)>,
    at: usize,
    shape: Shape,
    /// The variables that a name may mean here, innermost last.
    visible: Vec<usize>,
    /// How many blocks are open, and how many of those repeat.
    depth: usize,
    loops: usize,
    /// Whether an array's name may stand in an expression here.
    allows_arrays: bool,
}

impl Shape {
    pub fn parse(text: &str) -> Parsed<Self> {
        let mut parser =
            Parser::new(text, Self { is_guess: super::guess::is_marked(text), ..Self::default() })?;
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
                variables[other].only_bounds |= !variables[other].is_size;
                variables[other].is_size = true;
            }
        }
    }
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, shape: Shape) -> Parsed<Self> {
        let tokens = tokens(text)?;
        Ok(Self {
            text,
            tokens,
            at: 0,
            shape,
            visible: Vec::new(),
            depth: 0,
            loops: 0,
            allows_arrays: false,
        })
    }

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
            Token::Word(_)
            | Token::Number(_)
            | Token::Real(..)
            | Token::Quoted(_)
            | Token::Symbol(_) => {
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

    fn declare(&mut self, name: &str, bounds: &Bounds, holds: Holds) -> usize {
        let index = self.shape.variables.len();
        let bounded_by = [bounds.low.variables(), bounds.high.variables()].concat();

        let is_single = |it: &&Variable| [Holds::Number, Holds::Length].contains(&it.holds);
        let number = self.shape.variables.iter().filter(is_single).count();

        self.shape.variables.push(Variable {
            name: name.into(),
            holds,
            scale: bounds.decimals.most,
            number,
            is_size: holds == Holds::Length,
            only_bounds: false,
            may_be_negative: bounds.low.eval(&[]).is_none_or(|low| low < 0),
            has_twin: false,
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
        self.mark_as_size(&size);
        Ok(size)
    }

    fn mark_as_size(&mut self, size: &Expr) {
        for index in size.variables() {
            self.shape.variables[index].is_size = true;
        }
    }

    /// `i in first..last`, if that follows: the index, which it declares, and how many there are.
    fn index(&mut self) -> Parsed<Option<(Index, Expr)>> {
        if self.peek_second() != Token::Word("in") {
            return Ok(None);
        }
        let name = self.name()?;
        self.expect("in")?;
        let first = self.expression()?;
        self.expect("..")?;
        let last = self.expression()?;
        Ok(Some(self.declare_index(&name, first, last)))
    }

    fn declare_index(&mut self, name: &str, first: Expr, last: Expr) -> (Index, Expr) {
        let variable = self.declare(name, &Bounds::new(first.clone(), last.clone()), Holds::Index);
        let before = Expr::apply(Op::Subtract, first.clone(), Expr::Number(1));
        self.shape.is_rechecked = true;
        (Index { variable, first }, Expr::apply(Op::Subtract, last, before))
    }

    fn sizes<const N: usize>(&mut self) -> Parsed<[Expr; N]> {
        let mut sizes = [const { Expr::Number(0) }; N];
        for (index, size) in sizes.iter_mut().enumerate() {
            self.expect(if index == 0 { "(" } else { "," })?;
            *size = self.size()?;
        }
        self.expect(")").map(|()| sizes)
    }

    /// `low..high`, or one value for both, in whole numbers.
    fn bounds(&mut self, subject: &str) -> Parsed<Bounds> {
        let start = self.at;
        let bounds = self.range(subject)?;
        if bounds.decimals.most > 0 {
            return fail(self.span_since(start), "a count is a whole number; remove the decimals");
        }
        Ok(bounds)
    }

    /// The same for values, which may be real numbers.
    fn range(&mut self, subject: &str) -> Parsed<Bounds> {
        let start = self.at;
        let low = self.real()?;
        let mut ends = [self.written_since(start), String::new()];

        let is_range = self.take("..");
        let high = if is_range {
            self.take("=");
            let high_start = self.at;
            self.real().inspect(|_| ends[1] = self.written_since(high_start))?
        } else {
            low.clone()
        };

        let decimals =
            self.decimals()?.unwrap_or(Decimals { fewest: 0, most: low.scale.max(high.scale) });
        let Some((low, high)) = low.at_scale(decimals.most).zip(high.at_scale(decimals.most))
        else {
            return fail(
                self.span_since(start),
                "a bound has more decimals than the value may; allow more",
            );
        };
        if [&low, &high].iter().any(|it| it.variables().is_empty() && it.eval(&[]).is_none()) {
            return fail(self.span_since(start), "a bound has too many digits; allow fewer");
        }
        if low.eval(&[]).zip(high.eval(&[])).is_some_and(|(low, high)| low > high) {
            return fail(self.span_since(start), "this range is empty; put the lower end first");
        }

        let id = is_range.then_some(self.shape.ends.len());
        self.shape.ends.extend(is_range.then(|| ends.map(|end| format!("{subject} = {end}"))));
        Ok(Bounds { low, high, id, decimals })
    }

    /// `with 3 decimals`, `with ..3 decimals` or `with 1..3 decimals`.
    fn decimals(&mut self) -> Parsed<Option<Decimals>> {
        let start = self.at;
        if !self.take("with") {
            return Ok(None);
        }

        let places = self.count_bounds()?.eval(&[]);
        if !self.take("decimal") {
            self.expect("decimals")?;
        }
        match places
            .filter(|&(fewest, most)| 0 <= fewest && fewest <= most && most <= MAX_DECIMALS.into())
        {
            Some((fewest, most)) => Ok(Some(Decimals { fewest: fewest as u32, most: most as u32 })),
            None => fail(self.span_since(start), format!("give from 0 to {MAX_DECIMALS} decimals")),
        }
    }
}
