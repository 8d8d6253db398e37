//! Parses statements and the blocks that hold them: repeats, grids, graphs, sums and conditions.
//!
//! Every body has at least one line of input, and nothing is read after `until eof`.

use super::{Parsed, Parser};
use crate::shape::expr::{Expr, Op};
use crate::shape::lexer::{Token, fail};
use crate::shape::syntax::{Body, Bounds, Count, EarlyCondition, Graph, Kind, Node, Sum};

const DEEPEST: usize = 12;
const MOST_SUMS: usize = 8;

/// For a condition that is about to end `body`.
fn early_condition(body: &Body, condition: &Expr) -> Option<EarlyCondition> {
    let is_needed = |node: &Node| {
        matches!(node.kind, Kind::Integer { variable, .. } | Kind::Text { variable, .. }
            if condition.mentions(variable))
    };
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

        let (name, kind) = if !is_value && self.take("sum") {
            body.sums.push(self.sum(first_own)?);
            return Ok(());
        } else if !is_value && self.take("require") {
            let condition = self.expression()?;
            body.early_conditions.extend(early_condition(body, &condition));
            (self.written_since(start), Kind::Require(condition))
        } else if body.nodes.iter().any(|node| node.kind.repeats_until_eof()) {
            return fail(
                self.span(),
                "nothing can be read after `until eof`; move this line above it",
            );
        } else if !is_value && self.take("repeat") {
            ("repeat".into(), self.repeat()?)
        } else if !is_value && self.take("grid") {
            let [rows, columns] = self.sizes()?;
            ("the grid".into(), Kind::Grid { rows, columns, letters: self.letters()? })
        } else if !is_value && self.take("tree") {
            let [vertices] = self.sizes()?;
            let edges = Expr::apply(Op::Subtract, vertices.clone(), Expr::Number(1));
            ("tree".into(), self.edges([vertices, edges], [true, true, false])?)
        } else if !is_value && self.take("graph") {
            let sizes = self.sizes()?;
            let properties = self.properties(["simple", "connected", "directed"]);
            ("graph".into(), self.edges(sizes, properties)?)
        } else {
            return self.line(body);
        };

        body.nodes.push(Node { kind, name, ends_line: false });
        Ok(())
    }

    fn repeat(&mut self) -> Parsed<Kind> {
        let count = self.repeat_count()?;
        let first_own = self.shape.variables.len();
        let body = self.block(|_| Ok(Body::default()))?;

        if let Count::Exactly(count) = &count {
            let has_sizes =
                self.shape.variables[first_own..].iter().any(|variable| variable.is_size);
            for index in count.variables() {
                let variable = &mut self.shape.variables[index];
                variable.counts_cases |= has_sizes && !variable.is_size;
                variable.is_size = true;
            }
        }
        Ok(Kind::Repeat { count, body })
    }

    fn repeat_count(&mut self) -> Parsed<Count> {
        let start = self.at;
        let range = self.bounds("the number of repeats")?;

        if self.take("until") {
            self.expect("eof")?;
            if self.depth > 0 {
                return fail(
                    self.span_since(start),
                    "only the outermost `repeat` can run until the end of the file",
                );
            }
            Ok(Count::UntilEof(range))
        } else if range.id.is_none() {
            Ok(Count::Exactly(range.low))
        } else {
            self.expected("`until eof` after a range of repeats")
        }
    }

    /// `{ ... }`, whose first nodes `start` parses. Names declared in it end with it.
    fn block(&mut self, start: impl FnOnce(&mut Self) -> Parsed<Body>) -> Parsed<Body> {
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

    fn edges(&mut self, [vertices, edges]: [Expr; 2], properties: [bool; 3]) -> Parsed<Kind> {
        let [simple, connected, directed] = properties;
        let mut graph = Graph { vertices, edges, first: 1, simple, connected, directed };
        if self.take("from") {
            let Token::Number(first @ (0 | 1)) = self.peek() else {
                return self.expected("0 or 1, the lowest vertex number");
            };
            graph.first = first;
            self.at += 1;
        }

        let high = Expr::apply(Op::Add, graph.vertices.clone(), Expr::Number(graph.first - 1));
        let range = Bounds { low: Expr::Number(graph.first), high, id: None };
        let body = self.block(|parser| parser.edge_line(&range))?;
        Ok(Kind::Edges { graph, body })
    }

    /// An edge's two ends, which lie in `range`, and whatever else is on their line.
    fn edge_line(&mut self, range: &Bounds) -> Parsed<Body> {
        let mut body = Body::default();
        self.skip_line_ends();

        for is_first in [true, false] {
            let name = self.name()?;
            let variable = self.declare(&name, range, false);
            let kind = Kind::Integer { variable, range: range.clone() };

            let ends_line = !self.take(",");
            if ends_line && is_first {
                return self.expected("`,` and the edge's other end, as in `{ u, v }`");
            }
            body.nodes.push(Node { kind, name, ends_line });
        }

        if !body.nodes[1].ends_line {
            self.line(&mut body)?;
        }
        Ok(body)
    }

    /// `sum TERM <= LIMIT`, whose term may name what is declared inside the blocks above.
    fn sum(&mut self, first_own: usize) -> Parsed<usize> {
        let start = self.at - 1;
        let outer = self.visible.clone();
        self.visible.extend(first_own..self.shape.variables.len());
        let term = self.arithmetic()?;
        self.visible = outer;

        self.expect("<=")?;
        let limit = self.arithmetic()?;

        let last = term.variables().into_iter().max().filter(|last| *last >= first_own);
        let Some(last) = last.filter(|last| limit.variables().iter().all(|other| other < last))
        else {
            return fail(
                self.span_since(start),
                "sum a value of the blocks above, up to a limit that is known before it",
            );
        };
        if self.shape.sums.len() == MOST_SUMS {
            return fail(
                self.span_since(start),
                format!("a shape may have {MOST_SUMS} sums; leave the rest to a validator program"),
            );
        }

        self.shape.sums.push(Sum { term, limit, last, written: self.written_since(start) });
        Ok(self.shape.sums.len() - 1)
    }
}
