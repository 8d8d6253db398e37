//! Parses statements and the blocks that hold them, and of the statements the sums and conditions.
//!
//! Every body has at least one line of input, and nothing is read after `until eof`.

use super::{Parsed, Parser};
use crate::expr::{Expr, Op};
use crate::lexer::{Token, fail};
use crate::syntax::{Body, Count, EarlyCondition, Holds, Kind, Node, RuleKind, Sum};

const DEEPEST: usize = 12;
const MAX_SUMS: usize = 8;

/// For a condition that is about to end `body`.
pub(super) fn early_condition(body: &Body, condition: &Expr) -> Option<EarlyCondition> {
    let is_needed = |node: &Node| condition.variables().into_iter().any(|it| node.kind.sets(it));
    let is_collection = |node: &Node| !matches!(node.kind, Kind::Integer { .. } | Kind::Require(_));

    let decided = body.nodes.iter().rposition(is_needed).map_or(0, |last| last + 1);
    let before = decided + body.nodes[decided..].iter().position(is_collection)?;
    Some(EarlyCondition { condition: body.nodes.len(), before })
}

impl Parser<'_> {
    /// Statements up to `closer`, which follow those already in `body`.
    pub(super) fn body(&mut self, mut body: Body, closer: Token) -> Parsed<Body> {
        let first_own = self.shape.variables.len();
        loop {
            self.skip_line_ends();
            if self.peek() == closer {
                break;
            }
            if self.peek() == Token::End {
                return self.expected("`}`");
            }

            self.statement(&mut body, first_own)?;
            if self.peek() != Token::LineEnd && self.peek() != closer {
                return self.expected("the end of the line");
            }
        }

        if body.nodes.iter().all(|node| matches!(node.kind, Kind::Require(_))) {
            return self.expected("a line of input, such as `n: 1..100`");
        }
        Ok(body)
    }

    fn statement(&mut self, body: &mut Body, first_own: usize) -> Parsed<()> {
        let start = self.at;
        // A keyword that `:` or `[` follows is a value's name.
        let is_value = matches!(self.peek_second(), Token::Symbol(":" | "["));
        let rules = [("distinct", RuleKind::Distinct), ("sorted", RuleKind::Sorted)];
        let is_at_eof =
            |node: &Node| matches!(node.kind, Kind::Repeat { count: Count::Until(_, None), .. });

        let (name, kind) = if !is_value && self.take("sum") {
            body.sums.push(self.sum(first_own)?);
            return Ok(());
        } else if !is_value && self.take("require") {
            let condition = self.expression()?;
            body.early_conditions.extend(early_condition(body, &condition));
            (self.written_since(start), Kind::Require(condition))
        } else if let Some((_, kind)) = rules.into_iter().find(|it| !is_value && self.take(it.0)) {
            let rule = self.rule(kind, body)?;
            body.rules.push(rule);
            return Ok(());
        } else if body.nodes.iter().any(is_at_eof) {
            return fail(
                self.span(),
                "nothing can be read after `until eof`; move this line above it",
            );
        } else if !is_value && self.take("repeat") {
            ("repeat".into(), self.repeat()?)
        } else if !is_value && self.take("grid") {
            let [rows, columns] = self.sizes()?;
            let letters = self.letters()?;
            (
                "the grid".into(),
                Kind::Grid { rows, columns, form: self.grid_form(&letters)?, letters },
            )
        } else if !is_value && self.take("matrix") {
            ("the matrix".into(), self.matrix()?)
        } else if !is_value && self.take("either") {
            ("either".into(), self.choice()?)
        } else if !is_value && self.take("tree") {
            let [vertices] = self.sizes()?;
            let edges = Expr::apply(Op::Subtract, vertices.clone(), Expr::Number(1));
            ("tree".into(), self.edges([vertices, edges], [true, true, false, false])?)
        } else if !is_value && self.take("graph") {
            let sizes = self.sizes()?;
            let properties = self.properties(["simple", "connected", "directed", "acyclic"]);
            ("graph".into(), self.edges(sizes, properties)?)
        } else {
            return self.line(body);
        };

        body.nodes.push(Node { kind, name, ends_line: false });
        Ok(())
    }

    /// `{ ... }`, whose first nodes `start` parses. Names declared in it end with it.
    pub(super) fn block(&mut self, start: impl FnOnce(&mut Self) -> Parsed<Body>) -> Parsed<Body> {
        if self.depth == DEEPEST {
            return fail(
                self.span(),
                format!(
                    "blocks may be nested {DEEPEST} deep; leave the rest to a validator program"
                ),
            );
        }

        self.expect("{")?;
        let outer = self.visible.len();
        self.depth += 1;

        let body = start(self)?;
        let body = self.body(body, Token::Symbol("}"))?;

        self.depth -= 1;
        self.visible.truncate(outer);
        self.expect("}").map(|()| body)
    }

    /// `sum TERM <= LIMIT` or `= LIMIT`, whose term is an array or names what the blocks above declare.
    pub(super) fn sum(&mut self, first_own: usize) -> Parsed<usize> {
        let start = self.at - 1;
        let outer = self.visible.clone();
        self.visible.extend(first_own..self.shape.variables.len());
        self.allows_arrays = true;
        let term = self.arithmetic()?;
        (self.visible, self.allows_arrays) = (outer, false);

        let is_exact = self.take("=") || self.take("==");
        if !is_exact {
            self.expect("<=")?;
        }
        let limit = self.arithmetic()?.at_scale(term.scale);

        let term = term.expr;
        let has_array =
            term.variables().iter().any(|&it| self.shape.variables[it].holds == Holds::Total);
        let Some(limit) = limit.filter(|_| !has_array || matches!(term, Expr::Variable(_))) else {
            let message =
                "sum an array by itself, and give the limit no more decimals than what is summed";
            return fail(self.span_since(start), message);
        };
        self.shape.is_rechecked |= is_exact || has_array;

        let last = term.variables().into_iter().max().filter(|last| *last >= first_own);
        let Some(last) = last.filter(|last| limit.variables().iter().all(|other| other < last))
        else {
            return fail(
                self.span_since(start),
                "sum a value of the blocks above, up to a limit that is known before it",
            );
        };
        if self.shape.sums.len() == MAX_SUMS {
            return fail(
                self.span_since(start),
                format!("a shape may have {MAX_SUMS} sums; leave the rest to a validator program"),
            );
        }

        self.shape.sums.push(Sum {
            is_exact,
            is_sought: !is_exact,
            depth: self.loops,
            term,
            limit,
            last,
            written: self.written_since(start),
        });
        Ok(self.shape.sums.len() - 1)
    }
}
