//! Narrows a shape by a condition over its names, as a group's `where` does.
//!
//! The condition holds wherever its names are read, in every pass and for every element. A plain
//! comparison moves a bound, so that inputs are drawn within it and not merely tested against it.

use super::expression::COMPARISON;
use super::statement::early_condition;
use super::{Parsed, Parser};
use crate::expr::{Expr, Op};
use crate::lexer::{Token, fail};
use crate::syntax::{Array, Body, Holds, Kind, Node, Shape};

/// Each may make a bound one level deeper.
const MAX_CONDITIONS: usize = 100;

/// The least and the most that a variable may now be.
type Limits = [Option<Expr>; 2];

impl Shape {
    /// An error's span is in `condition`. Afterwards only the bounds that it sets count as reached.
    pub fn narrowed(mut self, condition: &str) -> Parsed<Self> {
        let mut body = std::mem::take(&mut self.body);
        let (own_ends, own_sums) = (self.ends.len(), self.sums.len());
        let mut parser = Parser::new(condition, self)?;

        // With an `or` at the top, the whole is one condition.
        let is_one = has_top_level_or(&parser);
        for count in 1.. {
            if count > MAX_CONDITIONS {
                let message = format!(
                    "this has over {MAX_CONDITIONS} conditions; leave the rest to a validator program"
                );
                return fail(parser.span(), message);
            }
            parser.visible = (0..parser.shape.variables.len()).collect();
            if parser.peek_second() != Token::End && parser.take("sum") {
                body.sums.push(parser.sum(0)?);
            } else {
                parser.conjunct(if is_one { 0 } else { COMPARISON }, &mut body)?;
            }

            if !["and", "&&", ","].iter().any(|it| parser.take(it)) {
                break;
            }
        }
        if parser.peek() != Token::End {
            return parser.expected("`and` or the end of the condition");
        }

        let mut shape = Self { body, ..parser.shape };
        let mut in_force = Vec::new();
        ranges_in(&shape.body, &mut in_force);
        for id in (0..shape.ends.len()).filter(|id| *id < own_ends || !in_force.contains(id)) {
            shape.ends[id] = Default::default();
        }
        shape.sums[..own_sums].iter_mut().for_each(|sum| sum.is_sought = false);
        shape.alternatives.fill(String::new());
        Ok(shape)
    }
}

fn ranges_in(body: &Body, ids: &mut Vec<usize>) {
    for Node { kind, .. } in &body.nodes {
        if let Kind::Integer { range, .. }
        | Kind::Array(Array { range, .. })
        | Kind::Text { len: range, .. } = kind
        {
            ids.extend(range.id);
        }
        kind.body().into_iter().for_each(|body| ranges_in(body, ids));
    }
}

fn has_top_level_or(parser: &Parser) -> bool {
    let mut depth = 0;
    parser.tokens.iter().any(|(token, _)| {
        depth += i32::from(*token == Token::Symbol("(")) - i32::from(*token == Token::Symbol(")"));
        depth == 0 && matches!(token, Token::Word("or") | Token::Symbol("||"))
    })
}

/// For a comparison of `variable`, or its `abs`, with what does not mention it.
fn limits(condition: &Expr, variable: usize) -> Option<Limits> {
    let Expr::Apply(op, operands) = condition else { return None };
    let is_mirrored = operands[1].mentions(variable);
    let [own, other] =
        if is_mirrored { [&operands[1], &operands[0]] } else { [&operands[0], &operands[1]] };

    let plus = |by| Some(Expr::apply(Op::Add, other.clone(), Expr::Number(by)));
    let [low, high] = match (op, is_mirrored) {
        _ if other.mentions(variable) => return None,
        (Op::AtMost, false) | (Op::AtLeast, true) => [None, plus(0)],
        (Op::Less, false) | (Op::Greater, true) => [None, plus(-1)],
        (Op::AtLeast, false) | (Op::AtMost, true) => [plus(0), None],
        (Op::Greater, false) | (Op::Less, true) => [plus(1), None],
        (Op::Equal, _) => [plus(0), plus(0)],
        _ => return None,
    };

    let itself = Expr::Variable(variable);
    if *own == Expr::apply(Op::Abs, itself.clone(), Expr::Number(0)) && low.is_none() {
        return Some([Some(Expr::apply(Op::Subtract, Expr::Number(0), high.clone()?)), high]);
    }
    (*own == itself).then_some([low, high])
}

/// The body that reads the variable, if every one of `others` is known there; and the node.
fn home<'a>(
    body: &'a mut Body,
    variable: usize,
    others: &[usize],
) -> Option<(&'a mut Body, usize)> {
    let at = body.nodes.iter().position(|node| node.kind.sets(variable))?;
    let is_shut_away = |(index, node): (usize, &Node)| {
        index != at && node.kind.body().is_some() && others.iter().any(|&it| node.kind.sets(it))
    };
    if body.nodes.iter().enumerate().any(is_shut_away) {
        return None;
    }
    if body.nodes[at].kind.body().is_none() {
        return Some((body, at));
    }

    let (Kind::Repeat { body, .. } | Kind::Edges { body, .. } | Kind::Choice(body)) =
        &mut body.nodes[at].kind
    else {
        return None;
    };
    home(body, variable, others)
}

impl Parser<'_> {
    fn conjunct(&mut self, level: usize, top: &mut Body) -> Parsed<()> {
        let start = self.at;
        self.allows_arrays = true;
        let condition = self.folded(level)?.expr;
        let (span, written) = (self.span_since(start), self.written_since(start));

        let variables = condition.variables();
        let named = |it: &usize| &self.shape.variables[*it];
        let is_repeated = |it: &&usize| {
            self.shape.variables.iter().filter(|other| other.name == named(it).name).count() > 1
        };
        if let Some(repeated) = variables.iter().find(is_repeated) {
            return fail(
                span,
                format!(
                    "the shape has `{}` more than once; give each its own name",
                    named(repeated).name
                ),
            );
        }

        let last = variables.iter().copied().max();
        let Some((last, (body, at))) =
            last.and_then(|last| Some((last, home(top, last, &variables)?)))
        else {
            return fail(span, "name values of the shape that are read in one block, or around it");
        };
        let arrays = variables.iter().filter(|it| named(it).holds == Holds::Total);
        let (has_array, has_other_array) =
            (arrays.clone().count() > 0, arrays.clone().any(|it| *it != last));

        match (limits(&condition, last), &mut body.nodes[at].kind) {
            // The ends of an edge are chosen together.
            (
                Some(limits),
                Kind::Integer { range, .. }
                | Kind::Array(Array { range, .. })
                | Kind::Text { len: range, .. },
            ) if !has_other_array && (range.id.is_some() || has_array) => {
                let mut ends = range.id.map(|id| self.shape.ends[id].clone()).unwrap_or_default();
                for (end, (own, op)) in
                    [(&mut range.low, Op::Max), (&mut range.high, Op::Min)].into_iter().enumerate()
                {
                    if let Some(limit) = limits[end].clone() {
                        let narrowed = Expr::apply(op, own.clone(), limit);
                        *own = narrowed.eval(&[]).map_or(narrowed, Expr::Number);
                        ends[end] = format!("the bound of `{written}`");
                    } else if !ends[end].starts_with("the bound") {
                        ends[end].clear();
                    }
                }
                range.id = Some(self.shape.ends.len());
                self.shape.ends.push(ends);
            }
            _ if has_array => {
                return fail(
                    span,
                    "compare an array with what is known before it, as in `a <= 100`",
                );
            }
            _ => {
                body.early_conditions.extend(early_condition(body, &condition));
                body.nodes.push(Node {
                    kind: Kind::Require(condition),
                    name: written,
                    ends_line: false,
                });
            }
        }
        Ok(())
    }
}
