//! Parses expressions by precedence.
//!
//! An expression may name only variables that are in scope. A constant expression is folded to a
//! number, so that an overflow in it is reported against the shape and not against an input.

use tribunal_base::text;

use super::{ParseResult, Parser};
use crate::expr::{Expr, Op};
use crate::lexer::{Token, fail};
use crate::syntax::VariableKind;

/// Bounds both the depth of an expression and the cost of evaluating it.
const MAX_TOKENS: usize = 100;
/// The binary operators, from the lowest precedence to the highest.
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
/// The index of the comparison operators in `LEVELS`.
pub(super) const COMPARISON: usize = 2;

/// A fixed-point expression: `expr` evaluates to the real value times `10^scale`.
#[derive(Clone)]
pub(super) struct Real {
    pub expr: Expr,
    pub scale: u32,
}

impl Real {
    fn whole(expr: Expr) -> Self {
        Self { expr, scale: 0 }
    }

    /// Converts to another scale. Returns `None` if that would lose digits.
    pub(crate) fn at_scale(self, scale: u32) -> Option<Expr> {
        let scaled = match scale.checked_sub(self.scale)? {
            0 => return Some(self.expr),
            more => Expr::apply(Op::Multiply, self.expr, Expr::Number(10i128.checked_pow(more)?)),
        };
        Some(scaled.eval(&[]).map_or(scaled, Expr::Number))
    }

    /// Returns `None` if the operator is defined only for whole numbers and an operand has
    /// decimals.
    fn apply(op: Op, left: Self, right: Self) -> Option<Self> {
        let common = left.scale.max(right.scale);
        let scale = match op {
            Op::Multiply => {
                return Some(Self {
                    scale: left.scale + right.scale,
                    expr: Expr::apply(op, left.expr, right.expr),
                });
            }
            Op::Divide | Op::Power | Op::Gcd => (common == 0).then_some(0)?,
            Op::Add | Op::Subtract | Op::Remainder | Op::Min | Op::Max | Op::Abs => common,
            Op::Or
            | Op::And
            | Op::Less
            | Op::AtMost
            | Op::Greater
            | Op::AtLeast
            | Op::Equal
            | Op::Unequal => 0,
        };
        Some(Self { expr: Expr::apply(op, left.at_scale(common)?, right.at_scale(common)?), scale })
    }
}

impl Parser<'_> {
    /// Parses an expression whose value must be a whole number.
    pub(super) fn expression(&mut self) -> ParseResult<Expr> {
        let start = self.position;
        match self.real()?.at_scale(0) {
            Some(expr) => Ok(expr),
            None => {
                fail(self.span_since(start), "this must be a whole number; remove the decimals")
            }
        }
    }

    pub(super) fn real(&mut self) -> ParseResult<Real> {
        self.folded(0)
    }

    /// Parses an expression that ends before any comparison operator.
    pub(super) fn arithmetic(&mut self) -> ParseResult<Real> {
        self.folded(COMPARISON + 1)
    }

    /// Parses operators of precedence `level` and higher, and folds a constant to a number.
    pub(super) fn folded(&mut self, level: usize) -> ParseResult<Real> {
        let start = self.position;
        let real = self.binary(level, start)?;

        match real.expr.eval(&[]) {
            Some(number) => Ok(Real { expr: Expr::Number(number), ..real }),
            None if real.expr.variables().is_empty() => {
                fail(self.span_since(start), "this divides by zero or exceeds 10^30; correct it")
            }
            None => Ok(real),
        }
    }

    fn apply(&self, op: Op, left: Real, right: Real, start: usize) -> ParseResult<Real> {
        let message =
            "`/`, `^` and `gcd` work only on whole numbers; rewrite this with multiplication";
        Real::apply(op, left, right).map_or_else(|| fail(self.span_since(start), message), Ok)
    }

    fn binary(&mut self, level: usize, start: usize) -> ParseResult<Real> {
        let Some(operators) = LEVELS.get(level) else { return self.power(start) };

        let mut left = self.binary(level + 1, start)?;
        let mut is_chained = false;
        while let Some((_, op)) = operators.iter().find(|(symbol, _)| self.take(symbol)) {
            if level == COMPARISON && is_chained {
                return fail(
                    self.span_since(self.position - 1),
                    "comparisons do not chain; write `a < b and b < c`",
                );
            }
            is_chained = true;
            let right = self.binary(level + 1, start)?;
            left = self.apply(*op, left, right, start)?;
        }
        Ok(left)
    }

    /// Parses powers and negation. Negation binds less tightly, so `-10^9` means `-(10^9)`.
    fn power(&mut self, start: usize) -> ParseResult<Real> {
        if self.position - start > MAX_TOKENS {
            return fail(
                self.span(),
                "this expression is too long; split it, or leave it to a validator program",
            );
        }

        let (op, left) = match self.take("-") {
            true => (Op::Subtract, Real::whole(Expr::Number(0))),
            false => (Op::Power, self.atom(start)?),
        };
        if op == Op::Power && !self.take("^") {
            return Ok(left);
        }
        let right = self.power(start)?;
        self.apply(op, left, right, start)
    }

    fn atom(&mut self, start: usize) -> ParseResult<Real> {
        let scale = if let Token::Real(_, scale) = self.peek() { scale } else { 0 };
        if let Token::Number(number) | Token::Real(number, _) = self.peek() {
            self.position += 1;
            return Ok(Real { expr: Expr::Number(number), scale });
        }

        let is_call = self.peek_second() == Token::Symbol("(");
        let functions = [("min", Op::Min), ("max", Op::Max), ("gcd", Op::Gcd), ("abs", Op::Abs)];
        let inside = if self.take("(") {
            self.binary(0, start)?
        } else if let Some((_, op)) =
            functions.into_iter().find(|(name, _)| is_call && self.take(name))
        {
            self.expect("(")?;
            let first = self.binary(0, start)?;
            let second = match op == Op::Abs {
                true => Real::whole(Expr::Number(0)),
                false => self.expect(",").and_then(|()| self.binary(0, start))?,
            };
            self.apply(op, first, second, start)?
        } else if is_call && self.take("len") {
            self.expect("(")?;
            self.variable(true)?
        } else if is_call && self.take("last") {
            self.expect("(")?;
            let outer =
                std::mem::replace(&mut self.visible, (0..self.shape.variables.len()).collect());
            self.variable(false).inspect(|_| self.visible = outer)?
        } else {
            return self.variable(false);
        };

        self.expect(")").map(|()| inside)
    }

    /// Parses a variable's name. `wants_text` is set inside `len(...)`, where it must name a
    /// string.
    fn variable(&mut self, wants_text: bool) -> ParseResult<Real> {
        let Token::Word(name) = self.peek() else { return self.expected("a number or a name") };
        let known = || {
            let all = self.visible.iter().rev().map(|&index| (index, &self.shape.variables[index]));
            all.filter(|(_, variable)| variable.kind != VariableKind::Total || self.allows_arrays)
        };

        match known().find(|(_, variable)| variable.name == name) {
            Some((_, variable)) if variable.is_ambiguous => fail(
                self.span(),
                format!("`{name}` is in more than one alternative; give each its own name"),
            ),
            Some((index, variable)) if (variable.kind == VariableKind::Length) == wants_text => {
                let real = Real { expr: Expr::Variable(index), scale: variable.scale };
                self.position += 1;
                Ok(real)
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
