//! Validates an input against a shape, and reads its values.
//!
//! Lines and values must be as the shape says. Extra spaces and blank lines are let through, as
//! they change no value.

mod collections;

use std::collections::HashSet;
use std::fmt;

use super::expr::{Expr, LARGEST};
use super::syntax::{Body, Bounds, Count, Kind, Node, Shape};
use super::value::{Block, Input, Value};
use crate::base::text;

#[derive(Debug, PartialEq)]
pub struct Invalid {
    pub line: usize,
    pub column: usize,
    pub expected: String,
    pub found: String,
}

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "line {}, column {}: expected {}, found {}",
            self.line, self.column, self.expected, self.found
        )
    }
}

/// The ends of ranges, and the limits of sums, that some input has reached.
#[derive(Clone, Default)]
pub struct Coverage {
    ends: HashSet<(usize, usize)>,
    sums: HashSet<usize>,
}

impl Coverage {
    pub fn merge(&mut self, other: Self) {
        self.ends.extend(other.ends);
        self.sums.extend(other.sums);
    }
}

impl Shape {
    pub fn read(&self, text: &[u8]) -> Result<Input, Invalid> {
        Reader::new(self, text, true).all().map(|(block, _)| Input(block))
    }

    /// Like [`Self::read`], but keeps no values.
    pub fn validate(&self, text: &[u8]) -> Result<Coverage, Invalid> {
        Reader::new(self, text, false).all().map(|(_, coverage)| coverage)
    }

    /// The bounds that `coverage` lacks, in words.
    pub fn unreached(&self, coverage: &Coverage) -> Vec<String> {
        let ends = self
            .ends
            .iter()
            .enumerate()
            .flat_map(|(id, ends)| [0, 1].map(|end| ((id, end), &ends[end])));
        let ends =
            ends.filter(|(key, _)| !coverage.ends.contains(key)).map(|(_, words)| words.clone());
        let sums = self.sums.iter().enumerate().filter(|(id, _)| !coverage.sums.contains(id));
        ends.chain(sums.map(|(_, sum)| sum.written.replace("<=", "="))).collect()
    }
}

type Read<T> = Result<T, Invalid>;

struct Reader<'a> {
    shape: &'a Shape,
    text: &'a [u8],
    at: usize,
    /// Where the last value began.
    last_start: usize,
    is_at_line_start: bool,
    keep: bool,
    values: Vec<i128>,
    totals: Vec<i128>,
    coverage: Coverage,
    /// Stops a shape that repeats nothing for ever.
    steps_left: usize,
}

impl<'a> Reader<'a> {
    fn new(shape: &'a Shape, text: &'a [u8], keep: bool) -> Self {
        Self {
            shape,
            text,
            at: 0,
            last_start: 0,
            is_at_line_start: true,
            keep,
            values: vec![0; shape.variables.len()],
            totals: vec![0; shape.sums.len()],
            coverage: Coverage::default(),
            steps_left: 8 * text.len() + 10_000,
        }
    }

    fn all(mut self) -> Read<(Block, Coverage)> {
        let block = self.block(&self.shape.body)?;
        match self.word() {
            [] => Ok((block, self.coverage)),
            _ => self.unexpected("the end of the input"),
        }
    }

    fn invalid<T>(
        &self,
        at: usize,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Read<T> {
        let line_start = memchr::memrchr(b'\n', &self.text[..at]).map_or(0, |end| end + 1);
        let line = 1 + memchr::memchr_iter(b'\n', &self.text[..at]).count();
        Err(Invalid {
            line,
            column: 1 + at - line_start,
            expected: expected.into(),
            found: found.into(),
        })
    }

    /// Blames the word that was taken last.
    fn unexpected<T>(&self, expected: impl Into<String>) -> Read<T> {
        let found = match &self.text[self.last_start..self.at] {
            [] if self.text[self.at..].trim_ascii().is_empty() && self.is_at_line_start => {
                "the end of the input".into()
            }
            [] => "the end of the line".into(),
            word => format!(
                "`{}`",
                text::fit(&text::spelled_out(&text::from_bytes(text::head(word, 100))), 40)
            ),
        };
        self.invalid(self.last_start, expected, found)
    }

    fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| skip(byte)).count();
    }

    /// The next word on this line or, at a line's start, on the next that is not blank.
    fn word(&mut self) -> &'a [u8] {
        let may_cross_lines = self.is_at_line_start;
        self.skip_while(|byte| byte.is_ascii_whitespace() && (byte != b'\n' || may_cross_lines));
        self.last_start = self.at;
        self.skip_while(|byte| !byte.is_ascii_whitespace());
        self.is_at_line_start &= self.at == self.last_start;
        &self.text[self.last_start..self.at]
    }

    fn end_line(&mut self) -> Read<()> {
        // A line of no values may be left out.
        let rest_is_blank = self.text[self.at..]
            .iter()
            .take_while(|&&byte| byte != b'\n')
            .all(u8::is_ascii_whitespace);
        if !rest_is_blank && !self.is_at_line_start {
            self.word();
            return self.unexpected("the end of the line");
        }
        if rest_is_blank {
            self.skip_while(|byte| byte != b'\n');
            self.at = self.text.len().min(self.at + 1);
        }
        self.is_at_line_start = true;
        Ok(())
    }

    fn step(&mut self) -> Read<()> {
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left == 0 {
            self.invalid(self.at, "more lines", "too few for the shape's repeats")
        } else {
            Ok(())
        }
    }

    fn eval(&self, expr: &Expr) -> Read<i128> {
        let undefined = || {
            self.invalid(
                self.last_start,
                "values for which the shape is defined",
                "a division by zero or an overflow",
            )
        };
        expr.eval(&self.values).map_or_else(undefined, Ok)
    }

    fn size(&self, expr: &Expr) -> Read<usize> {
        match self.eval(expr)? {
            size @ ..0 => self.invalid(
                self.last_start,
                "values that give a size of 0 or more",
                format!("a size of {size}"),
            ),
            size => Ok(size.try_into().unwrap_or(usize::MAX)),
        }
    }

    fn bounds(&self, bounds: &Bounds) -> Read<(i128, i128)> {
        Ok((self.eval(&bounds.low)?, self.eval(&bounds.high)?))
    }

    fn is_within(&mut self, number: i128, bounds: &Bounds, (low, high): (i128, i128)) -> bool {
        for (end, limit) in [low, high].into_iter().enumerate() {
            if let Some(id) = bounds.id.filter(|_| number == limit) {
                self.coverage.ends.insert((id, end));
            }
        }
        (low..=high).contains(&number)
    }

    fn integer(
        &mut self,
        name: impl Fn() -> String,
        bounds: &Bounds,
        ends: (i128, i128),
    ) -> Read<i128> {
        let word = self.word();
        let is_plain = !matches!(word, [b'+', ..] | [b'0', _, ..] | [b'-', b'0', ..]);
        match str::from_utf8(word).ok().and_then(|word| word.parse().ok()) {
            Some(number) if is_plain && self.is_within(number, bounds, ends) => Ok(number),
            Some(_) if !is_plain => {
                self.unexpected(format!("{} with no plus sign or leading zero", name()))
            }
            _ => self.unexpected(format!("{}, an integer {}", name(), in_words(ends))),
        }
    }

    fn bind(&mut self, variable: usize, number: i128) -> Read<()> {
        self.values[variable] = number;
        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(self.eval(&sum.term)?);
            match self.totals[id].cmp(&self.eval(&sum.limit)?) {
                std::cmp::Ordering::Less => {}
                std::cmp::Ordering::Equal => drop(self.coverage.sums.insert(id)),
                _ => {
                    return self.invalid(
                        self.last_start,
                        format!("`{}`", sum.written),
                        format!("a sum of {}", self.totals[id]),
                    );
                }
            }
        }
        Ok(())
    }

    fn block(&mut self, body: &Body) -> Read<Block> {
        body.sums.iter().for_each(|&id| self.totals[id] = 0);
        let mut block = Vec::with_capacity(body.nodes.len());
        for node in &body.nodes {
            self.step()?;
            block.push(self.value(node)?);
            if node.ends_line {
                self.end_line()?;
            }
        }
        Ok(block)
    }

    fn value(&mut self, node: &Node) -> Read<Value> {
        Ok(match &node.kind {
            Kind::Integer { variable, range } => {
                let number = self.integer(|| node.name.clone(), range, self.bounds(range)?)?;
                self.bind(*variable, number)?;
                Value::Integer(number)
            }
            Kind::Array { len, range, distinct, sorted } => {
                Value::Array(self.array(&node.name, self.size(len)?, range, *distinct, *sorted)?)
            }
            Kind::Text { variable, len, letters } => {
                let ends = self.bounds(len)?;
                let word = self.letters(letters, ends.0 <= 0)?;
                if !self.is_within(word.len() as i128, len, ends) {
                    let expected = format!("{} to have a length {}", node.name, in_words(ends));
                    return self.invalid(
                        self.last_start,
                        expected,
                        text::count(word.len(), "character"),
                    );
                }
                self.check_counts(letters, &[word], self.last_start)?;
                self.bind(*variable, word.len() as i128)?;
                Value::Text(word.to_vec())
            }
            Kind::Grid { rows, columns, letters } => {
                Value::Grid(self.grid(self.size(rows)?, self.size(columns)?, letters)?)
            }
            Kind::Repeat { count, body } => Value::Blocks(self.repeat(count, body)?),
            Kind::Edges { graph, body } => Value::Blocks(self.edges(&node.name, graph, body)?),
            Kind::Require(condition) if self.eval(condition)? != 0 => Value::Nothing,
            Kind::Require(condition) => {
                let mut named = condition.variables();
                named.sort_unstable();
                named.dedup();
                let found = named.iter().map(|&index| {
                    format!("{} = {}", self.shape.variables[index].name, self.values[index])
                });
                return self.invalid(
                    self.last_start,
                    format!("`{}` to hold", node.name),
                    found.collect::<Vec<_>>().join(", "),
                );
            }
        })
    }

    fn repeat(&mut self, count: &Count, body: &Body) -> Read<Vec<Block>> {
        let (low, high) = match count {
            Count::Exactly(count) => {
                self.size(count).map(|count| (count as i128, count as i128))?
            }
            Count::UntilEof(bounds) => self.bounds(bounds)?,
        };
        let content_end = if low < high { self.text.trim_ascii_end().len() } else { 0 };
        let (mut blocks, mut passes) = (Vec::new(), 0);
        while passes < low || (passes < high && self.at < content_end) {
            let block = self.block(body)?;
            blocks.extend(self.keep.then_some(block));
            passes += 1;
        }
        if let Count::UntilEof(bounds) = count {
            self.is_within(passes, bounds, (low, high));
        }
        Ok(blocks)
    }
}

fn in_words((low, high): (i128, i128)) -> String {
    match high {
        _ if low == high => format!("of exactly {low}"),
        LARGEST => format!("of at least {low}"),
        _ => format!("from {low} to {high}"),
    }
}
