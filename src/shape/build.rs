//! Makes a valid input out of a draft, keeping what fits and repairing the rest.
//!
//! A draft may hold anything. What comes out fits the shape and stays within `MOST_VALUES`;
//! where that cannot be done, nothing comes out.

mod attempts;
mod collections;

use super::edges;
use super::expr::Expr;
use super::obstacle::Step;
use super::sampler::{Sampler, simplest};
use super::syntax::{Body, Bounds, Count, Graph, Kind, Node, Shape};
use super::value::{Block, Value};

/// The most values and characters in an input that is made or repaired.
const MOST_VALUES: usize = 4_000_000;
/// What the cases of one input share between them.
const ROOM: usize = 1_000_000;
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
            step: None,
            retried: None,
            discarded: 0,
            edges_chosen: 0,
        }
    }

    /// Counts `count` more values towards `MOST_VALUES`, and gives it back if they fit.
    fn spend(&mut self, count: usize) -> Option<usize> {
        self.spent += self.room_for(count)?;
        Some(count)
    }

    fn room_for(&mut self, count: usize) -> Option<usize> {
        self.is_too_large |= count > MOST_VALUES - self.spent;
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
        values.collect()
    }

    fn value(&mut self, node: &'a Node, draft: Value) -> Option<Value> {
        self.step = Some(Step { node, broken_sum: None });

        Some(match &node.kind {
            Kind::Integer { variable, range } => {
                Value::Integer(self.integer(*variable, self.ends(range)?, draft.integer())?)
            }
            Kind::Array { len, range, distinct, sorted } => {
                let mut items = self.array(len, range, *distinct, draft)?;
                if *sorted {
                    items.sort_unstable();
                }
                Value::Array(items)
            }
            Kind::Text { variable, len, letters } => {
                Value::Text(self.text(*variable, len, letters, draft)?)
            }
            Kind::Grid { rows, columns, letters } => {
                Value::Grid(self.grid(self.size(rows)?, self.size(columns)?, letters, draft)?)
            }
            Kind::Repeat { count, body } => {
                let count = self.pass_count(count, &draft)?;
                Value::Blocks(self.passes(body, draft.into_blocks(), count)?)
            }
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
        let high = self.within_sums(variable, low, high, draft.is_none());
        let number = match draft {
            Some(number) => number.clamp(low, high),
            None => self.fresh_integer(variable, (low, high)),
        };
        self.values[variable] = number;

        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(sum.term.eval(&self.values)?);
            if self.totals[id] > sum.limit.eval(&self.values)? {
                self.step = self.step.map(|step| Step { broken_sum: Some(id), ..step });
                return None;
            }
        }
        Some(number)
    }

    fn fresh_integer(&mut self, variable: usize, (low, high): (i128, i128)) -> i128 {
        let Some(sampler) = &mut self.sampler else { return simplest((low, high)) };

        let facts = &self.shape.variables[variable];
        if facts.counts_cases {
            sampler.cases((low, high.min(low + (ROOM / 10 / self.passes) as i128)))
        } else if facts.is_size {
            let share = if self.passes > 1 { (ROOM / self.passes / 50).max(1) } else { ROOM };
            // Many cases of a large size are too slow to be worth trying.
            let share = if self.passes > 4 { share.isqrt() } else { share };
            sampler.size((low, high.min(low + share as i128)))
        } else {
            sampler.integer(variable, (low, high))
        }
    }

    /// The highest value up to `high` that the sums leave room for. A fresh value takes only its
    /// share, so that the passes after it fit too.
    fn within_sums(&mut self, variable: usize, low: i128, mut high: i128, is_fresh: bool) -> i128 {
        for (id, sum) in
            self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.term.mentions(variable))
        {
            let left = sum
                .limit
                .eval(&self.values)
                .map_or(0, |limit| limit.saturating_sub(self.totals[id]));
            let share = if is_fresh { left / (self.passes_left as i128 + 1) } else { left };

            // The term's later variables are not chosen yet, so each counts as 1.
            for later in sum.term.variables().into_iter().filter(|&other| other > variable) {
                self.values[later] = 1;
            }

            let mut fits = |number| {
                self.values[variable] = number;
                sum.term.eval(&self.values).is_some_and(|term| term <= share)
            };
            let mut good = if fits(high) { high } else { low };
            while good < high {
                let middle = high - (high - good) / 2;
                if fits(middle) { good = middle } else { high = middle - 1 }
            }
        }
        high
    }

    fn pass_count(&mut self, count: &Count, draft: &Value) -> Option<usize> {
        let (low, high) = match count {
            Count::Exactly(count) => return self.size(count),
            Count::UntilEof(range) => self.ends(range)?,
        };

        let wanted = if let (Value::Nothing, Some(sampler)) = (draft, &mut self.sampler) {
            sampler.cases((low, high.min(low + ROOM as i128 / 10)))
        } else {
            draft.len() as i128
        };
        Some(wanted.clamp(low, high).clamp(0, u32::MAX.into()) as usize)
    }

    fn passes(&mut self, body: &'a Body, drafts: Vec<Block>, count: usize) -> Option<Vec<Block>> {
        self.spend(count)?;

        let outer = self.passes;
        let outer_left = self.passes_left;
        self.passes = outer.saturating_mul(count.max(1));

        let mut drafts = drafts.into_iter();
        let blocks = (0..count).rev().map(|left| {
            self.passes_left =
                outer_left.saturating_mul(count).saturating_add(left).min(MOST_VALUES);
            self.pass(body, drafts.next().unwrap_or_default())
        });
        let blocks = blocks.collect();

        self.passes = outer;
        self.passes_left = outer_left;
        blocks
    }

    /// A fresh pass is drawn again on its own, or a long repeat would never meet its conditions.
    fn pass(&mut self, body: &'a Body, draft: Block) -> Option<Block> {
        if self.sampler.is_none() || draft.len() == body.nodes.len() {
            return self.block(body, draft);
        }

        let totals = self.totals.clone();
        for _ in 0..TRIES {
            let kept = self.spent - self.discarded;
            match self.block(body, draft.clone()) {
                None if !self.is_too_large => self.totals.clone_from(&totals),
                built => return built,
            }
            self.retried = self.step;
            self.discarded = self.spent - kept;
        }
        None
    }

    fn edges(&mut self, graph: &Graph, body: &'a Body, drafts: Vec<Block>) -> Option<Vec<Block>> {
        let vertices = graph.vertices.eval(&self.values)?;
        let count = self.spend(self.size(&graph.edges)?)?;
        // Edges are slow to choose, so there must first be room for their lines too.
        self.room_for(count * (1 + body.nodes.len()))?;

        let random = self.sampler.as_mut().map(|sampler| &mut *sampler.random);
        let drafts = edges::repair(graph, vertices, count, drafts, random)?;
        self.edges_chosen += count;

        let ends: Vec<_> = drafts.iter().map(edges::ends).collect();
        let blocks = self.passes(body, drafts, count)?;

        // A sum may have moved an end.
        blocks.iter().map(edges::ends).eq(ends).then_some(blocks)
    }
}
