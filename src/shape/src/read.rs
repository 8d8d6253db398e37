//! Validates an input against a shape, and reads its values.
//!
//! Lines and values must be as the shape says, and the first fault is given with its line and
//! column. Extra spaces and blank lines are let through, as they change no value.

mod collections;
mod passes;
mod words;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt;

use tribunal_base::text;

use super::decimals::Decimals;
use super::expr::{Expr, LARGEST};
use super::syntax::{Body, Bounds, Kind, Letters, Node, Shape};
use super::value::{Block, Input, Value};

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

/// The ends of ranges, the limits of sums and the alternatives that some input has reached.
#[derive(Clone, Default)]
pub struct Coverage(HashSet<Goal>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Goal {
    End(usize, usize),
    Sum(usize),
    Alternative(usize),
}

impl Coverage {
    pub fn merge(&mut self, other: &Self) {
        self.0.extend(&other.0);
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
        let ends = self.ends.iter().enumerate();
        let ends =
            ends.flat_map(|(id, ends)| [0, 1].map(|end| (Goal::End(id, end), ends[end].clone())));
        let sums = self.sums.iter().enumerate().filter(|(_, sum)| sum.is_sought);
        let sums = sums.map(|(id, sum)| (Goal::Sum(id), sum.written.replace("<=", "=")));
        let alternatives = self.alternatives.iter().enumerate();
        let alternatives = alternatives.map(|(id, words)| (Goal::Alternative(id), words.clone()));

        let goals = ends.chain(sums).chain(alternatives);
        let lacking = goals.filter(|(goal, words)| !words.is_empty() && !coverage.0.contains(goal));
        lacking.map(|(_, words)| words).collect()
    }
}

/// Its line is counted only at the end, since most faults just rule an alternative out.
struct Fault {
    at: usize,
    expected: String,
    found: String,
}

type ReadResult<T> = Result<T, Fault>;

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
    /// The same goals in the order of reaching them, so that a failed alternative can undo its own.
    reached: Vec<Goal>,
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
            reached: Vec::new(),
            steps_left: 8 * text.len() + 10_000,
        }
    }

    fn all(mut self) -> Result<(Block, Coverage), Invalid> {
        let read = self.block(&self.shape.body).and_then(|block| match self.word() {
            [] => Ok(block),
            _ => self.unexpected("the end of the input"),
        });

        read.map(|block| (block, self.coverage)).map_err(|Fault { at, expected, found }| {
            let line_start = memchr::memrchr(b'\n', &self.text[..at]).map_or(0, |end| end + 1);
            let line = 1 + memchr::memchr_iter(b'\n', &self.text[..at]).count();
            Invalid { line, column: 1 + at - line_start, expected, found }
        })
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

    fn reach(&mut self, goal: Goal) {
        if self.coverage.0.insert(goal) {
            self.reached.push(goal);
        }
    }

    /// Also records an end of the range that `number` reaches.
    fn is_within(&mut self, number: i128, bounds: &Bounds, (low, high): (i128, i128)) -> bool {
        for (end, limit) in [low, high].into_iter().enumerate() {
            if number == limit
                && let Some(id) = bounds.id
            {
                self.reach(Goal::End(id, end));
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
        let is_odd = || {
            matches!(
                word,
                [b'+', ..] | [b'0', b'0'..=b'9', ..] | [b'-', b'0'] | [b'-', b'0', b'0'..=b'9', ..]
            )
        };

        match bounds.decimals.parse(word) {
            Some(number) if self.is_within(number, bounds, ends) => Ok(number),
            None if is_odd() => {
                self.unexpected(format!("{} with no plus sign or leading zero", name()))
            }
            _ => {
                let (kind, range) = (bounds.decimals.in_words(), in_words(ends, bounds.decimals));
                self.unexpected(format!("{}, {kind} {range}", name()))
            }
        }
    }

    fn bind(&mut self, variable: usize, number: i128) -> ReadResult<()> {
        self.values[variable] = number;

        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(self.eval(&sum.term)?);
            match self.totals[id].cmp(&self.eval(&sum.limit)?) {
                Ordering::Less => {}
                Ordering::Equal => self.reach(Goal::Sum(id)),
                Ordering::Greater if self.is_checked_at_the_end(id) => {}
                Ordering::Greater => return self.broken_sum(id),
            }
        }
        Ok(())
    }

    /// Negative terms may still bring a sum back.
    fn is_checked_at_the_end(&self, id: usize) -> bool {
        let sum = &self.shape.sums[id];
        sum.is_exact || sum.term.may_be_negative(&|it| self.shape.variables[it].may_be_negative)
    }

    fn broken_sum<T>(&self, id: usize) -> ReadResult<T> {
        let sum = &self.shape.sums[id];
        let total = self.shown(sum.last, self.totals[id]);
        self.invalid(self.last_start, format!("`{}`", sum.written), format!("a sum of {total}"))
    }

    fn shown(&self, variable: usize, number: i128) -> impl fmt::Display {
        Decimals { fewest: 0, most: self.shape.variables[variable].scale }.show(number)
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

        for &id in body.sums.iter().filter(|&&id| self.is_checked_at_the_end(id)) {
            let (sum, total) = (&self.shape.sums[id], self.totals[id]);
            let limit = self.eval(&sum.limit)?;
            if total > limit || (sum.is_exact && total < limit) {
                return self.broken_sum(id);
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
            Kind::Array(array) => Value::Array(self.array(&node.name, array)?),
            Kind::Text { variable, len, letters } => {
                Value::Text(self.string(&node.name, *variable, len, letters)?.to_vec())
            }
            Kind::Grid { rows, columns, letters, form } => {
                Value::Grid(self.grid(self.size(rows)?, self.size(columns)?, letters, form)?)
            }
            Kind::Repeat { count, body } => Value::Blocks(self.repeat(count, body)?),
            Kind::Edges { graph, body } => Value::Blocks(self.edges(&node.name, graph, body)?),
            Kind::Choice(choice) => Value::Blocks(vec![self.choice(choice)?]),
            Kind::Literal(words) => {
                if !self.take_words(words) {
                    return self.unexpected(format!("`{words}`"));
                }
                Value::Nothing
            }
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
            let expected = format!("{name} to have a length {}", in_words(ends, len.decimals));
            return self.invalid(self.last_start, expected, text::count(word.len(), "character"));
        }
        self.check_counts(letters, &[word], self.last_start)?;
        if letters.pattern.as_ref().is_some_and(|pattern| !pattern.matches(word)) {
            return self.unexpected(format!("{name} to match \"{}\"", letters.written));
        }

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
            .map(|&index| {
                format!(
                    "{} = {}",
                    self.shape.variables[index].name,
                    self.shown(index, self.values[index])
                )
            })
            .collect();
        self.invalid(self.last_start, format!("`{written}` to hold"), found.join(", "))
    }
}

fn in_words((low, high): (i128, i128), decimals: Decimals) -> String {
    let [from, to] = [low, high].map(|end| decimals.show(end));
    match high {
        _ if low == high => format!("of exactly {from}"),
        LARGEST => format!("of at least {from}"),
        _ => format!("from {from} to {to}"),
    }
}
