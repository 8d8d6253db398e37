//! Parses what has passes: repeats, graphs, matrices and alternatives, and the rules between passes.

use super::{Parsed, Parser};
use crate::expr::{Expr, Op};
use crate::lexer::{Token, fail};
use crate::syntax::{Array, Body, Bounds, Count, Graph, Holds, Kind, Node, Rule, RuleKind};

impl Parser<'_> {
    pub(super) fn repeat(&mut self) -> Parsed<Kind> {
        let outer = self.visible.len();
        let (index, count) = match self.index()? {
            Some((index, count)) => (Some(index), Count::Exactly(count)),
            None => (None, self.repeat_count()?),
        };
        let first_own = self.shape.variables.len();
        let body = self.looping(|_| Ok(Body { index, ..Body::default() }))?;
        self.visible.truncate(outer);

        if let Count::Exactly(count) = &count {
            // A list of words is no list of test cases.
            let is_one_line =
                body.nodes.iter().filter(|it| it.ends_line || it.kind.body().is_some()).count()
                    == 1;
            let own = &self.shape.variables[first_own..];
            let has_sizes =
                own.iter().any(|it| it.is_size && !(is_one_line && it.holds == Holds::Length));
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

        if !self.take("until") {
            let is_one = range.id.is_none();
            return if is_one {
                Ok(Count::Exactly(range.low))
            } else {
                self.expected("`until` after a range of repeats")
            };
        }
        if matches!(self.peek(), Token::Quoted(_)) {
            self.shape.is_rechecked = true;
            return Ok(Count::Until(range, Some(self.words()?)));
        }

        if !self.take("eof") {
            return self.expected("`eof`, or the last line in quotes");
        }
        if self.depth > 0 {
            return fail(
                self.span_since(start),
                "only the outermost `repeat` can run until the end of the file",
            );
        }
        Ok(Count::Until(range, None))
    }

    fn looping(&mut self, start: impl FnOnce(&mut Self) -> Parsed<Body>) -> Parsed<Body> {
        self.loops += 1;
        self.block(start).inspect(|_| self.loops -= 1)
    }

    /// `{ ... } or { ... }`.
    pub(super) fn choice(&mut self) -> Parsed<Kind> {
        let (mut choice, first) = (Body::default(), self.shape.variables.len());
        loop {
            let (start, own) = (self.at, self.shape.variables.len());
            let body = self.block(|_| Ok(Body::default()))?;

            let (earlier, own) = self.shape.variables[first..].split_at_mut(own - first);
            for variable in own {
                variable.has_twin |= earlier.iter().any(|it| it.name == variable.name);
            }
            if let Some(rule) = body.rules.first() {
                return fail(
                    self.span_since(start),
                    format!("`{}` goes in a `repeat`, and not in an alternative", rule.written),
                );
            }

            let written = self.written_since(start);
            let first_line =
                written[1..written.len() - 1].trim().split(['\n', ';']).next().unwrap_or_default();
            let count = Count::Alternative(self.shape.alternatives.len());
            self.shape.alternatives.push(format!("the alternative `{first_line}`"));
            choice.nodes.push(Node {
                kind: Kind::Repeat { count, body },
                name: "either".into(),
                ends_line: false,
            });

            let end = self.at;
            self.skip_line_ends();
            if self.peek_second() != Token::Symbol("{") || !self.take("or") {
                self.at = end;
                break;
            }
        }

        self.shape.is_rechecked = true;
        if choice.nodes.len() < 2 {
            self.expected("`or` and another alternative")
        } else {
            Ok(Kind::Choice(choice))
        }
    }

    /// The names after `distinct` or `sorted`, which is the token before.
    pub(super) fn rule(&mut self, kind: RuleKind, body: &Body) -> Parsed<Rule> {
        let start = self.at - 1;
        if self.loops == 0 {
            return fail(
                self.span_since(start),
                "this compares the passes of a `repeat`; move it into one",
            );
        }

        let mut nodes = Vec::new();
        while nodes.is_empty() || self.take(",") {
            let (span, name) = (self.span(), self.name()?);
            let Some(node) =
                body.nodes.iter().rposition(|it| it.name == name && it.kind.variable().is_some())
            else {
                return fail(
                    span,
                    format!("`{name}` is not read above in this block; name a value that is"),
                );
            };
            nodes.push(node);
        }

        self.shape.is_rechecked = true;
        Ok(Rule { kind, nodes, written: self.written_since(start) })
    }

    /// `(rows, columns) of RANGE`, which is a repeat of one array.
    pub(super) fn matrix(&mut self) -> Parsed<Kind> {
        let [rows, columns] = self.sizes()?;
        self.expect("of")?;
        let mut range = self.range("a value of the matrix")?;

        let outer = self.visible.len();
        let (row, _) = self.declare_index("", Expr::Number(1), rows.clone());
        let (column, _) = self.declare_index("", Expr::Number(1), columns.clone());
        let variable = self.declare("", &range, Holds::Total);
        self.visible.truncate(outer);

        let mut rules = Vec::new();
        let mut has_diagonal = false;
        while let Some(word) = ["symmetric", "diagonal"].into_iter().find(|it| self.take(it)) {
            if word == "symmetric" {
                rules.push(Rule {
                    kind: RuleKind::Symmetric,
                    nodes: vec![0],
                    written: word.into(),
                });
                continue;
            }

            if std::mem::replace(&mut has_diagonal, true) {
                return fail(
                    self.span_since(self.at - 1),
                    "a matrix has one diagonal; remove this",
                );
            }
            let start = self.at;
            let Some(diagonal) = self.real()?.at_scale(range.decimals.most) else {
                return fail(
                    self.span_since(start),
                    "this has more decimals than the values may; allow more",
                );
            };
            let when = |op, value| {
                let holds =
                    Expr::apply(op, Expr::Variable(row.variable), Expr::Variable(column.variable));
                Expr::apply(Op::Multiply, holds, value)
            };
            for end in [&mut range.low, &mut range.high] {
                *end = Expr::apply(
                    Op::Add,
                    when(Op::Unequal, end.clone()),
                    when(Op::Equal, diagonal.clone()),
                );
            }
        }

        let index = Some(column).filter(|it| range.mentions(it.variable));
        let array = Array {
            variable,
            len: columns,
            index,
            range,
            distinct: false,
            sorted: false,
            parents: false,
        };
        let nodes = vec![Node {
            kind: Kind::Array(array),
            name: "a row of the matrix".into(),
            ends_line: true,
        }];
        Ok(Kind::Repeat {
            count: Count::Exactly(rows),
            body: Body { nodes, rules, index: Some(row), ..Body::default() },
        })
    }

    pub(super) fn edges(
        &mut self,
        [vertices, edges]: [Expr; 2],
        properties: [bool; 4],
    ) -> Parsed<Kind> {
        let [simple, connected, directed, acyclic] = properties;
        let mut graph = Graph {
            vertices,
            edges,
            first: 1,
            simple,
            connected,
            directed,
            acyclic,
            loopless: false,
        };
        if self.take("from") {
            let Token::Number(first @ (0 | 1)) = self.peek() else {
                return self.expected("0 or 1, the lowest vertex number");
            };
            graph.first = first;
            self.at += 1;
        }

        let high = Expr::apply(Op::Add, graph.vertices.clone(), Expr::Number(graph.first - 1));
        let range = Bounds::new(Expr::Number(graph.first), high);
        let body = self.looping(|parser| parser.edge_line(&range))?;
        graph.loopless = self.forbids_loops(&body);
        Ok(Kind::Edges { graph, body })
    }

    /// Whether an edge's body requires something like `u != v` or `u < v`.
    fn forbids_loops(&self, body: &Body) -> bool {
        let Kind::Integer { variable: u, .. } = body.nodes[0].kind else { return false };
        body.nodes.iter().any(|node| {
            let Kind::Require(Expr::Apply(op, operands)) = &node.kind else { return false };
            [Op::Unequal, Op::Less, Op::Greater].contains(op)
                && [u, u + 1].iter().all(|&end| operands.contains(&Expr::Variable(end)))
        })
    }

    /// An edge's two ends, which lie in `range`, and whatever else is on their line.
    fn edge_line(&mut self, range: &Bounds) -> Parsed<Body> {
        let mut body = Body::default();
        self.skip_line_ends();

        for is_first in [true, false] {
            let name = self.name()?;
            let variable = self.declare(&name, range, Holds::Number);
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
}
