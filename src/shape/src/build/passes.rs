//! Builds what has passes: repeats, alternatives and edges, with the rules between passes.

use std::collections::HashSet;

use super::{Builder, MAX_VALUES, TRIES};
use crate::edges;
use crate::obstacle::Step;
use crate::sampler::simplest;
use crate::syntax::{Body, Count, Graph, Kind, Letters, Rule, RuleKind};
use crate::value::{Block, Value, write_block};

/// What `distinct` remembers of the passes so far.
#[derive(Default)]
struct Taken {
    keys: HashSet<(usize, Vec<Value>)>,
    /// How far the walk through all tuples has come, which finds a free one where draws do not.
    walked: i128,
}

impl<'a> Builder<'a> {
    pub(super) fn repeat(
        &mut self,
        count: &Count,
        body: &'a Body,
        draft: Value,
    ) -> Option<Vec<Block>> {
        let (range, last_line) = match count {
            Count::Exactly(count) => {
                return self.passes(body, draft.into_blocks(), self.size(count)?, None);
            }
            Count::Alternative(_) => return None,
            Count::Until(range, last_line) => (range, last_line.as_deref()),
        };

        let (low, high) = self.ends(range)?;
        let wanted = if let (Value::Nothing, Some(sampler)) = (&draft, &mut self.sampler) {
            sampler.cases((low, high.min(low + sampler.room as i128 / 10)))
        } else {
            draft.len() as i128
        };
        let count = wanted.clamp(low, high).clamp(0, u32::MAX.into()) as usize;
        self.passes(body, draft.into_blocks(), count, last_line)
    }

    /// The alternative that the draft has, if that can stay, or else the next that can be built.
    pub(super) fn choice(&mut self, choice: &'a Body, draft: Value) -> Option<Block> {
        let drafts = draft.into_blocks().pop().unwrap_or_default().into_iter().enumerate();
        let drafted = drafts.filter_map(|(at, it)| Some((at, it.into_blocks().pop()?))).next();
        let count = choice.nodes.len();
        let (first, mut draft) = drafted.unwrap_or_else(|| {
            (self.sampler.as_mut().map_or(0, |sampler| sampler.alternative(count)), Block::new())
        });

        let totals = self.totals.clone();
        (first..count).chain(0..first).find_map(|at| {
            self.totals.clone_from(&totals);
            let block = self.block(choice.nodes[at].kind.body()?, std::mem::take(&mut draft))?;
            Some(Value::chosen(choice, at, block))
        })
    }

    /// No pass may start with `last_line`.
    fn passes(
        &mut self,
        body: &'a Body,
        drafts: Vec<Block>,
        count: usize,
        last_line: Option<&str>,
    ) -> Option<Vec<Block>> {
        self.spend(count)?;

        let (outer, outer_left, depth) = (self.passes, self.passes_left, self.loops.len());
        self.passes = outer.saturating_mul(count.max(1));

        let mut drafts = drafts.into_iter();
        let mut taken = Taken::default();
        let blocks = (0..count).rev().map(|left| {
            self.passes_left =
                outer_left.saturating_mul(count).saturating_add(left).min(MAX_VALUES);
            self.loops.truncate(depth);
            self.loops.push((count, left));
            self.set_index(body.index.as_ref(), count - 1 - left)?;

            let totals = (!body.rules.is_empty()).then(|| self.totals.clone());
            let block = self.pass(body, drafts.next().unwrap_or_default(), last_line)?;
            match totals {
                Some(totals) => self.unlike_the_others(body, block, &totals, &mut taken),
                None => Some(block),
            }
        });
        let blocks: Option<Vec<_>> = blocks.collect();

        (self.passes, self.passes_left) = (outer, outer_left);
        self.loops.truncate(depth);
        blocks.map(|blocks| self.arranged(body, blocks))
    }

    /// A fresh pass is drawn again on its own, or a long repeat would never meet its conditions.
    fn pass(&mut self, body: &'a Body, draft: Block, last_line: Option<&str>) -> Option<Block> {
        let goes_on = |block: &Block| {
            last_line.is_none_or(|line| {
                let mut text = Vec::new();
                write_block(body, block, &mut text);
                !text.starts_with(format!("{line}\n").as_bytes())
            })
        };
        if self.sampler.is_none() || draft.len() == body.nodes.len() {
            return self.block(body, draft).filter(goes_on);
        }

        let totals = self.totals.clone();
        for _ in 0..TRIES {
            let kept = self.spent - self.discarded;
            match self.block(body, draft.clone()).filter(goes_on) {
                None if !self.is_too_large => self.totals.clone_from(&totals),
                built => return built,
            }
            self.retried = self.step;
            self.discarded = self.spent - kept;
        }
        None
    }

    /// Changes a pass until no `distinct` has met its like. `totals` are those from before it.
    fn unlike_the_others(
        &mut self,
        body: &'a Body,
        mut block: Block,
        totals: &[i128],
        taken: &mut Taken,
    ) -> Option<Block> {
        let rules =
            || body.rules.iter().enumerate().filter(|(_, it)| it.kind == RuleKind::Distinct);
        let mut is_built = true;

        for attempt in 0..TRIES + 2 * taken.keys.len() {
            let clash = rules().find(|(at, rule)| taken.keys.contains(&(*at, rule.key(&block))));
            let Some((_, rule)) = clash.or(rules().next().filter(|_| !is_built)) else {
                taken.keys.extend(rules().map(|(at, rule)| (at, rule.key(&block))));
                return Some(block);
            };

            let spent = self.spent;
            let draft = self.other_draft(body, rule, block.clone(), attempt, taken)?;
            self.totals.copy_from_slice(totals);
            let built = self.block(body, draft);
            is_built = built.is_some();
            block = built.unwrap_or(block);

            // Each try costs a little, so that a hopeless search ends.
            self.spent = spent;
            self.spend(1)?;
            self.step = Some(Step { node: &body.nodes[rule.nodes[0]], broken_sum: None });
        }
        None
    }

    fn other_draft(
        &mut self,
        body: &Body,
        rule: &Rule,
        mut draft: Block,
        attempt: usize,
        taken: &mut Taken,
    ) -> Option<Block> {
        let is_drawn = attempt < 2 && self.sampler.is_some();
        let mut digits = taken.walked;
        taken.walked += i128::from(!is_drawn);

        let mut is_walkable = true;
        for &node in &rule.nodes {
            let Kind::Integer { range, .. } = &body.nodes[node].kind else {
                // A word that is too short has few others.
                let random = &mut self.sampler.as_mut()?.random;
                let len = draft[node].len() + attempt;
                let word = |it: &Letters| {
                    Value::Text((0..len).map(|_| random.pick(&it.alphabet)).collect())
                };
                draft[node] = body.nodes[node].kind.letters().map_or(Value::Nothing, word);
                is_walkable = false;
                continue;
            };

            let (low, high) = self.ends(range)?;
            let width = high - low + 1;
            draft[node] = Value::Integer(match self.sampler.as_mut().filter(|_| is_drawn) {
                Some(sampler) => sampler.random.between(low, high),
                None => low + (simplest((low, high)) - low + digits) % width,
            });
            digits /= width;
        }
        (is_drawn || if is_walkable { digits == 0 } else { attempt < TRIES }).then_some(draft)
    }

    /// Applies the rules that only move values about.
    fn arranged(&mut self, body: &Body, mut blocks: Vec<Block>) -> Vec<Block> {
        for rule in &body.rules {
            match rule.kind {
                RuleKind::Distinct => {}
                RuleKind::Sorted => {
                    blocks.sort_by_cached_key(|block| rule.key(block));
                    let last = body.nodes.iter().zip(blocks.last().into_iter().flatten());
                    for (variable, number) in
                        last.filter_map(|(node, it)| node.kind.variable().zip(it.integer()))
                    {
                        self.values[variable] = number;
                    }
                }
                RuleKind::Symmetric => mirror(&mut blocks),
            }
        }
        blocks
    }

    pub(super) fn edges(
        &mut self,
        graph: &Graph,
        body: &'a Body,
        drafts: Vec<Block>,
    ) -> Option<Vec<Block>> {
        let vertices = graph.vertices.eval(&self.values)?;
        let count = self.spend(self.size(&graph.edges)?)?;
        // Edges are slow to choose, so there must first be room for their lines too.
        self.room_for(count * (1 + body.nodes.len()))?;

        let random = self.sampler.as_mut().map(|sampler| &mut *sampler.random);
        let drafts = edges::repair(graph, vertices, count, drafts, random)?;
        self.edges_chosen += count;

        let ends: Vec<_> = drafts.iter().map(edges::ends).collect();
        let blocks = self.passes(body, drafts, count, None)?;

        // A sum may have moved an end. So may a rule, but then the whole input is read again.
        (!body.rules.is_empty() || blocks.iter().map(edges::ends).eq(ends)).then_some(blocks)
    }
}

/// Copies what is above a matrix's diagonal to below it.
fn mirror(rows: &mut [Block]) {
    for row in 1..rows.len() {
        let (above, own) = rows.split_at_mut(row);
        let Value::Array(items) = &mut own[0][0] else { continue };
        for (item, other) in items.iter_mut().zip(above) {
            *item = other[0].items().get(row).copied().unwrap_or(*item);
        }
    }
}
