//! Makes a valid input out of a draft, keeping what fits and repairing the rest.
//!
//! A draft may hold anything. What comes out fits the shape and stays within `MAX_VALUES`;
//! where that cannot be done, nothing comes out.

mod attempts;
mod collections;
mod passes;
mod sums;

use super::expr::Expr;
use super::grids;
use super::obstacle::Step;
use super::sampler::{Sampler, simplest};
use super::syntax::{Body, Bounds, Index, Kind, Node, Shape};
use super::value::{Block, Value};

/// The most values and characters in an input that is made or repaired.
const MAX_VALUES: usize = 4_000_000;
/// What the cases of one input share between them.
pub(super) const ROOM: usize = 1_000_000;
const TRIES: usize = 40;

struct Builder<'a> {
    shape: &'a Shape,
    sampler: Option<Sampler<'a>>,
    values: Vec<i128>,
    totals: Vec<i128>,
    spent: usize,
    is_too_large: bool,
    /// How many passes of the enclosing repeats there are, and how many are still to come.
    passes: usize,
    passes_left: usize,
    /// For each of those repeats, its count and how many of its passes follow this one.
    loops: Vec<(usize, usize)>,

    /// The last node that was begun, which after a failure is the one that failed.
    step: Option<Step<'a>>,
    /// The last for which a pass was drawn again, and how much of `spent` went on such passes.
    retried: Option<Step<'a>>,
    discarded: usize,
    edges_chosen: usize,
}

impl<'a> Builder<'a> {
    fn new(shape: &'a Shape, sampler: Option<Sampler<'a>>) -> Self {
        Self {
            shape,
            sampler,
            values: vec![0; shape.variables.len()],
            totals: vec![0; shape.sums.len()],
            spent: 0,
            is_too_large: false,
            passes: 1,
            passes_left: 0,
            loops: Vec::new(),
            step: None,
            retried: None,
            discarded: 0,
            edges_chosen: 0,
        }
    }

    /// Counts `count` more values towards `MAX_VALUES`, and gives it back if they fit.
    fn spend(&mut self, count: usize) -> Option<usize> {
        self.spent += self.room_for(count)?;
        Some(count)
    }

    fn room_for(&mut self, count: usize) -> Option<usize> {
        self.is_too_large |= count > MAX_VALUES - self.spent;
        (!self.is_too_large).then_some(count)
    }

    fn size(&self, expr: &Expr) -> Option<usize> {
        expr.eval(&self.values)?.min(u32::MAX.into()).try_into().ok()
    }

    fn ends(&self, bounds: &Bounds) -> Option<(i128, i128)> {
        bounds.eval(&self.values).filter(|(low, high)| low <= high)
    }

    fn block(&mut self, body: &'a Body, draft: Block) -> Option<Block> {
        body.sums.iter().for_each(|&id| self.totals[id] = 0);
        self.spend(body.nodes.len())?;

        let mut draft = draft.into_iter();
        let values = body.nodes.iter().enumerate().map(|(at, node)| {
            for early in body.early_conditions.iter().filter(|early| early.before == at) {
                self.value(&body.nodes[early.condition], Value::Nothing)?;
            }
            self.value(node, draft.next().unwrap_or(Value::Nothing))
        });
        let block = values.collect::<Option<_>>()?;
        self.meet_exact_sums(body).map(|()| block)
    }

    fn set_index(&mut self, index: Option<&Index>, offset: usize) -> Option<()> {
        if let Some(Index { variable, first }) = index {
            self.values[*variable] = first.eval(&self.values)? + offset as i128;
        }
        Some(())
    }

    fn value(&mut self, node: &'a Node, draft: Value) -> Option<Value> {
        self.step = Some(Step { node, broken_sum: None });

        Some(match &node.kind {
            Kind::Integer { variable, range } => {
                Value::Integer(self.integer(*variable, self.ends(range)?, draft.integer())?)
            }
            Kind::Array(array) => Value::Array(self.array(array, draft)?),
            Kind::Text { variable, len, letters } => {
                Value::Text(self.text(*variable, len, letters, draft)?)
            }
            Kind::Grid { rows, columns, letters, form } => {
                let mut rows = self.grid(self.size(rows)?, self.size(columns)?, letters, draft)?;
                grids::repair(&mut rows, form, &letters.alphabet);
                Value::Grid(rows)
            }
            Kind::Repeat { count, body } => Value::Blocks(self.repeat(count, body, draft)?),
            Kind::Choice(choice) => Value::Blocks(vec![self.choice(choice, draft)?]),
            Kind::Literal(_) => Value::Nothing,
            Kind::Edges { graph, body } => {
                Value::Blocks(self.edges(graph, body, draft.into_blocks())?)
            }
            Kind::Require(condition) => {
                if condition.eval(&self.values)? == 0 {
                    return None;
                }
                Value::Nothing
            }
        })
    }

    fn integer(
        &mut self,
        variable: usize,
        (low, high): (i128, i128),
        draft: Option<i128>,
    ) -> Option<i128> {
        let (low, high) = self.within_sums(variable, (low, high), draft.is_none())?;
        let number = match draft {
            Some(number) => number.clamp(low, high),
            None => self.fresh_integer(variable, (low, high)),
        };
        self.bind(variable, number).map(|()| number)
    }

    fn fresh_integer(&mut self, variable: usize, (low, high): (i128, i128)) -> i128 {
        let Some(sampler) = &mut self.sampler else { return simplest((low, high)) };

        let facts = &self.shape.variables[variable];
        if facts.counts_cases {
            sampler.cases((low, high.min(low + (sampler.room / 10 / self.passes) as i128)))
        } else if sampler.is_utmost && self.passes == 1 && (!facts.is_size || facts.only_bounds) {
            high
        } else if facts.is_size && sampler.is_largest {
            high.min(low + (2 * sampler.room / self.passes) as i128)
        } else if facts.is_size {
            let share = if self.passes > 1 { (ROOM / self.passes / 50).max(1) } else { ROOM };
            // Many cases of a large size are too slow to be worth trying.
            let share = if self.passes > 4 { share.isqrt() } else { share };
            sampler.size((low, high.min(low + share as i128)))
        } else {
            // A lone number that sizes nothing is often what the work grows with.
            if sampler.is_largest && self.passes == 1 && !sampler.random.one_in(3) {
                return high;
            }
            let grain = sampler.grain(facts.scale);
            (sampler.integer(facts.number, (low / grain, high / grain)) * grain).clamp(low, high)
        }
    }
}
