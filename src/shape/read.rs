//! Validates an input against a shape, and reads its values.
//!
//! Lines and values must be as the shape says, and the first fault is given with its line and
//! column. Extra spaces and blank lines are let through, as they change no value.

mod collections;
mod words;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use super::expr::{Expr, LARGEST};
use super::syntax::{Body, Bounds, Count, Kind, Letters, Node, Shape};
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

type ReadResult<T> = Result<T, Invalid>;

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

    fn all(mut self) -> ReadResult<(Block, Coverage)> {
        let block = self.block(&self.shape.body)?;
        match self.word() {
            [] => Ok((block, self.coverage)),
            _ => self.unexpected("the end of the input"),
        }
    }

    fn step(&mut self) -> ReadResult<()> {
        self.steps_left = self.steps_left.saturating_sub(1);
        if self.steps_left == 0 {
            self.invalid(self.at, "more lines", "too few for the shape's repeats")
        } else {
            Ok(())
        }
    }

    fn eval(&self, expr: &Expr) -> ReadResult<i128> {
        match expr.eval(&self.values) {
            Some(number) => Ok(number),
            None => self.invalid(
                self.last_start,
                "values for which the shape is defined",
                "a division by zero or an overflow",
            ),
        }
    }

    fn size(&self, expr: &Expr) -> ReadResult<usize> {
        match self.eval(expr)? {
            size @ ..0 => self.invalid(
                self.last_start,
                "values that give a size of 0 or more",
                format!("a size of {size}"),
            ),
            size => Ok(size.try_into().unwrap_or(usize::MAX)),
        }
    }

    fn bounds(&self, bounds: &Bounds) -> ReadResult<(i128, i128)> {
        Ok((self.eval(&bounds.low)?, self.eval(&bounds.high)?))
    }

    /// Also records an end of the range that `number` reaches.
    fn is_within(&mut self, number: i128, bounds: &Bounds, (low, high): (i128, i128)) -> bool {
        for (end, limit) in [low, high].into_iter().enumerate() {
            if number == limit
                && let Some(id) = bounds.id
            {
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
    ) -> ReadResult<i128> {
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

    fn bind(&mut self, variable: usize, number: i128) -> ReadResult<()> {
        self.values[variable] = number;

        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(self.eval(&sum.term)?);
            match self.totals[id].cmp(&self.eval(&sum.limit)?) {
                Ordering::Less => {}
                Ordering::Equal => {
                    self.coverage.sums.insert(id);
                }
                Ordering::Greater => {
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

    fn block(&mut self, body: &Body) -> ReadResult<Block> {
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

    fn value(&mut self, node: &Node) -> ReadResult<Value> {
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
                Value::Text(self.string(&node.name, *variable, len, letters)?.to_vec())
            }
            Kind::Grid { rows, columns, letters } => {
                Value::Grid(self.grid(self.size(rows)?, self.size(columns)?, letters)?)
            }
            Kind::Repeat { count, body } => Value::Blocks(self.repeat(count, body)?),
            Kind::Edges { graph, body } => Value::Blocks(self.edges(&node.name, graph, body)?),
            Kind::Require(condition) => {
                self.require(&node.name, condition)?;
                Value::Nothing
            }
        })
    }

    fn string(
        &mut self,
        name: &str,
        variable: usize,
        len: &Bounds,
        letters: &Letters,
    ) -> ReadResult<&'a [u8]> {
        let ends = self.bounds(len)?;
        let word = self.letters(letters, ends.0 <= 0)?;

        if !self.is_within(word.len() as i128, len, ends) {
            let expected = format!("{name} to have a length {}", in_words(ends));
            return self.invalid(self.last_start, expected, text::count(word.len(), "character"));
        }
        self.check_counts(letters, &[word], self.last_start)?;

        self.bind(variable, word.len() as i128)?;
        Ok(word)
    }

    fn require(&self, written: &str, condition: &Expr) -> ReadResult<()> {
        if self.eval(condition)? != 0 {
            return Ok(());
        }

        let mut named = condition.variables();
        named.sort_unstable();
        named.dedup();

        let found: Vec<_> = named
            .iter()
            .map(|&index| format!("{} = {}", self.shape.variables[index].name, self.values[index]))
            .collect();
        self.invalid(self.last_start, format!("`{written}` to hold"), found.join(", "))
    }

    fn repeat(&mut self, count: &Count, body: &Body) -> ReadResult<Vec<Block>> {
        let (low, high) = match count {
            Count::Exactly(count) => {
                self.size(count).map(|count| (count as i128, count as i128))?
            }
            Count::UntilEof(bounds) => self.bounds(bounds)?,
        };
        let content_end = if low < high { self.text.trim_ascii_end().len() } else { 0 };

        let mut blocks = Vec::new();
        let mut passes = 0;
        while passes < low || (passes < high && self.at < content_end) {
            let block = self.block(body)?;
            if self.keep {
                blocks.push(block);
            }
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
