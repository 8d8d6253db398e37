//! Parses expressions by precedence.
//!
//! An expression names only variables that are visible where it stands. One that names none is
//! folded to a number, so that its overflow is an error in the shape and not in an input.

use super::{Parsed, Parser};
use crate::base::text;
use crate::shape::expr::{Expr, Op};
use crate::shape::lexer::{Token, fail};

/// Bounds both the depth of an expression and the cost of evaluating it.
const MOST_TOKENS: usize = 100;
/// Loosest first.
const LEVELS: [&[(&str, Op)]; 5] = [
    &[("||", Op::Or), ("or", Op::Or)],
    &[("&&", Op::And), ("and", Op::And)],
    &[
        ("<=", Op::AtMost),
        ("<", Op::Less),
        (">=", Op::AtLeast),
        (">", Op::Greater),
        ("==", Op::Equal),
        ("=", Op::Equal),
        ("!=", Op::Unequal),
    ],
    &[("+", Op::Add), ("-", Op::Subtract)],
    &[("*", Op::Multiply), ("/", Op::Divide), ("%", Op::Remainder)],
];
const COMPARISON: usize = 2;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        self.folded(0)
    }

    /// An expression that stops before any comparison.
    pub(super) fn arithmetic(&mut self) -> Parsed<Expr> {
        self.folded(COMPARISON + 1)
    }

    fn folded(&mut self, level: usize) -> Parsed<Expr> {
        let start = self.at;
        let expr = self.binary(level, start)?;

        match expr.eval(&[]) {
            Some(number) => Ok(Expr::Number(number)),
            None if expr.variables().is_empty() => {
                fail(self.span_since(start), "this divides by zero or passes 10^30; correct it")
            }
            None => Ok(expr),
        }
    }

    fn binary(&mut self, level: usize, start: usize) -> Parsed<Expr> {
        let Some(operators) = LEVELS.get(level) else { return self.power(start) };

        let mut left = self.binary(level + 1, start)?;
        let mut is_chained = false;
        while let Some((_, op)) = operators.iter().find(|(symbol, _)| self.take(symbol)) {
            if level == COMPARISON && is_chained {
                return fail(
                    self.span_since(self.at - 1),
                    "comparisons do not chain; write `a < b and b < c`",
                );
            }
            is_chained = true;
            left = Expr::apply(*op, left, self.binary(level + 1, start)?);
        }
        Ok(left)
    }

    /// `-10^9` is the negative of a power.
    fn power(&mut self, start: usize) -> Parsed<Expr> {
        if self.at - start > MOST_TOKENS {
            return fail(
                self.span(),
                "this expression is too long; split it, or leave it to a validator program",
            );
        }

        if self.take("-") {
            return Ok(Expr::apply(Op::Subtract, Expr::Number(0), self.power(start)?));
        }

        let base = self.atom(start)?;
        Ok(if self.take("^") { Expr::apply(Op::Power, base, self.power(start)?) } else { base })
    }

    fn atom(&mut self, start: usize) -> Parsed<Expr> {
        if let Token::Number(number) = self.peek() {
            self.at += 1;
            return Ok(Expr::Number(number));
        }

        let is_call = self.peek_second() == Token::Symbol("(");
        let inside = if self.take("(") {
            self.binary(0, start)?
        } else if let Some((_, op)) = [("min", Op::Min), ("max", Op::Max)]
            .into_iter()
            .find(|(name, _)| is_call && self.take(name))
        {
            self.expect("(")?;
            let first = self.binary(0, start)?;
            self.expect(",")?;
            Expr::apply(op, first, self.binary(0, start)?)
        } else if is_call && self.take("len") {
            self.expect("(")?;
            self.variable(true)?
        } else {
            return self.variable(false);
        };

        self.expect(")").map(|()| inside)
    }

    fn variable(&mut self, wants_text: bool) -> Parsed<Expr> {
        let Token::Word(name) = self.peek() else { return self.expected("a number or a name") };
        let known =
            || self.visible.iter().rev().map(|&index| (index, &self.shape.variables[index]));

        match known().find(|(_, variable)| variable.name == name) {
            Some((index, variable)) if variable.is_text == wants_text => {
                self.at += 1;
                Ok(Expr::Variable(index))
            }
            Some(_) if wants_text => {
                fail(self.span(), format!("`{name}` is not a string; write just `{name}`"))
            }
            Some(_) => fail(
                self.span(),
                format!("`{name}` is a string; write `len({name})` for its length"),
            ),
            None => {
                let hint =
                    text::suggestion(name, known().map(|(_, variable)| variable.name.as_str()));
                fail(
                    self.span(),
                    format!("`{name}` is not an integer that is read before this point{hint}"),
                )
            }
        }
    }
}
