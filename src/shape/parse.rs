//! Parses a shape, resolving names as it goes.

mod expression;
mod line;

use std::ops::Range;

use super::expr::{Expr, Op};
use super::lexer::{ShapeError, Token, fail, tokens};
use super::syntax::{Body, Bounds, Count, Graph, Kind, Node, Shape, Sum, Variable};

const DEEPEST: usize = 12;
const MOST_SUMS: usize = 8;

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
            shape: Self::default(),
            visible: Vec::new(),
            depth: 0,
        };
        parser.shape.body = parser.body(Body::default(), Token::End)?;
        let variables = &mut parser.shape.variables;
        // What bounds a size, as `n` in `m: 1..n`, must be kept small along with it.
        for index in (0..variables.len()).rev() {
            for other in if variables[index].is_size {
                variables[index].bounded_by.clone()
            } else {
                Vec::new()
            } {
                variables[other].is_size = true;
            }
        }
        Ok(parser.shape)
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

    /// Takes the next token if it is this mark or, in any letter case, this word.
    fn take(&mut self, wanted: &str) -> bool {
        let found = matches!(self.peek(), Token::Word(text) | Token::Mark(text) if text.eq_ignore_ascii_case(wanted));
        self.at += usize::from(found);
        found
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let found = match self.peek() {
            Token::LineEnd => "the end of the line".into(),
            Token::End => "the end of the shape".into(),
            _ => format!("`{}`", &self.text[self.span()]),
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
        let bounded_by = [bounds.low.variables(), bounds.high.variables()].concat();
        self.shape.variables.push(Variable {
            name: name.into(),
            is_text,
            is_size: is_text,
            bounded_by,
            counts_cases: false,
        });
        self.visible.push(self.shape.variables.len() - 1);
        self.shape.variables.len() - 1
    }

    /// Statements up to `closer`, which follow those already in `body`.
    fn body(&mut self, mut body: Body, closer: Token) -> Parsed<Body> {
        let first_own = self.shape.variables.len();
        loop {
            while self.peek() == Token::LineEnd {
                self.at += 1;
            }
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
        let is_after_eof =
            |node: &Node| matches!(node.kind, Kind::Repeat { count: Count::UntilEof(_), .. });
        // A keyword that `:` or `[` follows is a value's name.
        let is_value = matches!(self.peek_second(), Token::Mark(":" | "["));
        let (name, kind) = if !is_value && self.take("sum") {
            body.sums.push(self.sum(first_own)?);
            return Ok(());
        } else if !is_value && self.take("require") {
            let condition = self.expression()?;
            (self.written_since(start), Kind::Require(condition))
        } else if body.nodes.iter().any(is_after_eof) {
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
        size.variables().into_iter().for_each(|index| self.shape.variables[index].is_size = true);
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
        self.shape.ends.push(
            [low_written, self.written_since(high_start)].map(|end| format!("{subject} = {end}")),
        );
        Ok(Bounds { low, high, id: Some(self.shape.ends.len() - 1) })
    }

    fn repeat(&mut self) -> Parsed<Kind> {
        let start = self.at;
        let range = self.bounds("the number of repeats")?;
        let count = if self.take("until") {
            self.expect("eof")?;
            if self.depth > 0 {
                return fail(
                    self.span_since(start),
                    "only the outermost `repeat` can run until the end of the file",
                );
            }
            Count::UntilEof(range)
        } else if range.id.is_none() {
            Count::Exactly(range.low)
        } else {
            return self.expected("`until eof` after a range of repeats");
        };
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
        let body = self.body(body, Token::Mark("}"))?;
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
            (graph.first, self.at) = (first, self.at + 1);
        }
        let high = Expr::apply(Op::Add, graph.vertices.clone(), Expr::Number(graph.first - 1));
        let range = Bounds { low: Expr::Number(graph.first), high, id: None };
        let body = self.block(|parser| {
            let mut body = Body::default();
            while parser.peek() == Token::LineEnd {
                parser.at += 1;
            }
            for is_first in [true, false] {
                let name = parser.name()?;
                let kind = Kind::Integer {
                    variable: parser.declare(&name, &range, false),
                    range: range.clone(),
                };
                let ends_line = !parser.take(",");
                if ends_line && is_first {
                    return parser.expected("`,` and the edge's other end, as in `{ u, v }`");
                }
                body.nodes.push(Node { kind, name, ends_line });
            }
            if !body.nodes[1].ends_line {
                parser.line(&mut body)?;
            }
            Ok(body)
        })?;
        Ok(Kind::Edges { graph, body })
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
