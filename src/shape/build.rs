//! Makes a valid input out of a draft, keeping what fits and repairing the rest.

use std::collections::HashSet;

use super::edges;
use super::expr::Expr;
use super::fill::{Fill, simplest};
use super::random::Random;
use super::syntax::{Body, Bounds, Count, Graph, Kind, Letters, Shape};
use super::value::{Block, Input, Value};

/// The most values and characters in an input that is made or repaired.
const MOST_VALUES: usize = 4_000_000;
/// What the cases of one input share between them.
const ROOM: usize = 1_000_000;
const TRIES: usize = 40;

impl Shape {
    /// A fresh input whose sizes are within `reach` of their lower bounds; with `None`, one that
    /// favours upper bounds. Gives up if the shape's conditions are too rarely met.
    pub fn generate(&self, random: &mut Random, mut reach: Option<i128>) -> Option<Input> {
        let mut work_left = 2 * MOST_VALUES;
        for attempt in 1..=TRIES * 5 {
            let mut builder = Builder::new(self, Some(Fill::new(random, reach)));
            let built = builder.block(&self.body, Vec::new());

            if built.is_some() {
                return built.map(Input);
            }
            work_left = work_left.checked_sub(builder.spent)?;
            // The conditions may need sizes other than those asked for.
            let is_too_large = builder.is_too_large;
            if attempt % 10 == 0 || is_too_large {
                reach = Some(random.spread(if is_too_large { 1000 } else { ROOM as i128 }));
            }
        }
        None
    }

    /// Without `random`, whatever must be added is as simple as it can be.
    pub(super) fn repair(&self, draft: Block, random: Option<&mut Random>) -> Option<Input> {
        Builder::new(self, random.map(|random| Fill::new(random, Some(4))))
            .block(&self.body, draft)
            .map(Input)
    }
}

struct Builder<'a> {
    shape: &'a Shape,
    fill: Option<Fill<'a>>,
    values: Vec<i128>,
    totals: Vec<i128>,
    spent: usize,
    is_too_large: bool,
    /// How many passes of the enclosing repeats there are, and how many are still to come.
    passes: usize,
    passes_left: usize,
}

impl<'a> Builder<'a> {
    fn new(shape: &'a Shape, fill: Option<Fill<'a>>) -> Self {
        let (values, totals) = (vec![0; shape.variables.len()], vec![0; shape.sums.len()]);
        Self {
            shape,
            fill,
            values,
            totals,
            spent: 0,
            is_too_large: false,
            passes: 1,
            passes_left: 0,
        }
    }

    fn spend(&mut self, count: usize) -> Option<usize> {
        self.is_too_large |= count > MOST_VALUES - self.spent;
        self.spent += if self.is_too_large { 0 } else { count };
        Some(count).filter(|_| !self.is_too_large)
    }

    fn size(&self, expr: &Expr) -> Option<usize> {
        expr.eval(&self.values)?.min(u32::MAX.into()).try_into().ok()
    }

    fn ends(&self, bounds: &Bounds) -> Option<(i128, i128)> {
        bounds.eval(&self.values).filter(|(low, high)| low <= high)
    }

    fn block(&mut self, body: &Body, draft: Block) -> Option<Block> {
        body.sums.iter().for_each(|&id| self.totals[id] = 0);
        self.spend(body.nodes.len())?;
        let mut draft = draft.into_iter();
        body.nodes
            .iter()
            .map(|node| self.value(&node.kind, draft.next().unwrap_or(Value::Nothing)))
            .collect()
    }

    fn value(&mut self, kind: &Kind, draft: Value) -> Option<Value> {
        Some(match (kind, draft) {
            (Kind::Integer { variable, range }, draft) => {
                Value::Integer(self.integer(*variable, self.ends(range)?, draft.integer())?)
            }
            (Kind::Array { len, range, distinct, sorted }, draft) => {
                let len = self.spend(self.size(len)?)?;
                let items = if let Value::Array(items) = draft { items } else { Vec::new() };
                let mut items = if len == 0 {
                    Vec::new()
                } else {
                    self.array(items, len, self.ends(range)?, *distinct)?
                };
                if *sorted {
                    items.sort_unstable();
                }
                Value::Array(items)
            }
            (Kind::Text { variable, len, letters }, draft) => {
                let text = if let Value::Text(text) = draft { Some(text) } else { None };
                let (low, high) = self.ends(len).filter(|(_, high)| *high >= 0)?;
                let len = self.integer(
                    *variable,
                    (low.max(0), high),
                    text.as_ref().map(|text| text.len() as i128),
                )?;
                let len = self.spend(len.min(u32::MAX.into()) as usize)?;
                Value::Text(self.letters(text.unwrap_or_default(), len, 0, letters)?)
            }
            (Kind::Grid { rows, columns, letters }, draft) => {
                let (height, width) = (self.size(rows)?, self.size(columns)?);
                self.spend(height.saturating_mul(width + 1))?;
                let mut cells = Vec::new();
                for row in if let Value::Grid(rows) = draft { rows } else { Vec::new() }
                    .into_iter()
                    .take(height)
                {
                    let kept = &row[..row.len().min(width)];
                    cells.extend(kept.iter().copied().chain(self.fresh_letters(
                        width - kept.len(),
                        0,
                        letters,
                    )));
                }
                let cells = self.letters(cells, height * width, width, letters)?;
                Value::Grid((0..height).map(|row| cells[row * width..][..width].to_vec()).collect())
            }
            (Kind::Repeat { count, body }, draft) => {
                let count = match (count, &draft) {
                    (Count::Exactly(count), _) => self.size(count)?,
                    (Count::UntilEof(range), _) => {
                        let (low, high) = self.ends(range)?;
                        let wanted = match (&draft, &mut self.fill) {
                            (Value::Nothing, Some(fill)) => {
                                fill.cases((low, high.min(low + ROOM as i128 / 10)))
                            }
                            _ => draft.len() as i128,
                        };
                        wanted.clamp(low, high).clamp(0, u32::MAX.into()) as usize
                    }
                };
                Value::Blocks(self.passes(body, draft.into_blocks(), count)?)
            }
            (Kind::Edges { graph, body }, draft) => {
                Value::Blocks(self.edges(graph, body, draft.into_blocks())?)
            }
            (Kind::Require(condition), _) => Some(Value::Nothing)
                .filter(|_| condition.eval(&self.values).is_some_and(|holds| holds != 0))?,
        })
    }

    fn integer(
        &mut self,
        variable: usize,
        (low, high): (i128, i128),
        draft: Option<i128>,
    ) -> Option<i128> {
        let facts = &self.shape.variables[variable];
        let high = self.within_sums(variable, low, high, draft.is_none());
        let number = match (draft, &mut self.fill) {
            (Some(number), _) => number.clamp(low, high),
            (None, None) => simplest((low, high)),
            (None, Some(fill)) if facts.counts_cases => {
                fill.cases((low, high.min(low + (ROOM / 10 / self.passes) as i128)))
            }
            (None, Some(fill)) if facts.is_size => {
                let share = if self.passes > 1 { (ROOM / self.passes / 50).max(1) } else { ROOM };
                // Many cases of a large size are too slow to be worth trying.
                let share = if self.passes > 4 { share.isqrt() } else { share };
                fill.size((low, high.min(low + share as i128)))
            }
            (None, Some(fill)) => fill.integer(variable, (low, high)),
        };
        self.values[variable] = number;
        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(sum.term.eval(&self.values)?);
            sum.limit.eval(&self.values).filter(|limit| self.totals[id] <= *limit)?;
        }
        Some(number)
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
            sum.term
                .variables()
                .into_iter()
                .filter(|&later| later > variable)
                .for_each(|later| self.values[later] = 1);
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

    fn array(
        &mut self,
        mut items: Vec<i128>,
        len: usize,
        (low, high): (i128, i128),
        distinct: bool,
    ) -> Option<Vec<i128>> {
        items.truncate(len);
        let missing = len - items.len();
        items.extend(self.fill.as_mut().map_or_else(
            || vec![simplest((low, high)); missing],
            |fill| fill.array(missing, (low, high)),
        ));
        if !distinct {
            return Some(items.into_iter().map(|item| item.clamp(low, high)).collect());
        }
        if high - low + 1 < len as i128 {
            return None;
        }
        let mut seen = HashSet::new();
        if items.iter().all(|item| (low..=high).contains(item) && seen.insert(*item)) {
            return Some(items);
        }
        // Spreads the values apart and keeps their order, which is what most bugs depend on.
        let mut order: Vec<_> = (0..len).collect();
        if let Some(fill) = &mut self.fill {
            fill.random.shuffle(&mut order);
        }
        order.sort_by_key(|&at| items[at]);
        let mut floor = low;
        for (rank, at) in order.into_iter().enumerate() {
            items[at] = items[at].clamp(floor, high - (len - 1 - rank) as i128);
            floor = items[at] + 1;
        }
        Some(items)
    }

    /// Letters whose count has an upper bound are left for the repair to place.
    fn fresh_letters(&mut self, len: usize, width: usize, letters: &Letters) -> Vec<u8> {
        let is_scarce = |letter: &u8| {
            letters.counts.iter().any(|(other, bounds)| {
                other == letter && bounds.high != Expr::Number(super::expr::LARGEST)
            })
        };
        let common: Vec<_> =
            letters.alphabet.iter().copied().filter(|letter| !is_scarce(letter)).collect();
        let common = if common.is_empty() { &letters.alphabet } else { &common };
        match &mut self.fill {
            Some(fill) if len > 0 => fill.letters(len, width, common),
            _ => vec![common[0]; len],
        }
    }

    fn letters(
        &mut self,
        mut text: Vec<u8>,
        len: usize,
        width: usize,
        letters: &Letters,
    ) -> Option<Vec<u8>> {
        text.truncate(len);
        let is_fresh = text.is_empty();
        text.extend(self.fresh_letters(len - text.len(), width, letters));
        if letters.counts.is_empty() {
            return Some(text);
        }
        let (mut allowed, mut counts) = ([(0, len as i128); 128], [0; 128]);
        text.iter().for_each(|&letter| counts[usize::from(letter)] += 1);
        for (letter, bounds) in &letters.counts {
            let (mut low, high) = self.ends(bounds)?;
            if let Some(fill) = self
                .fill
                .as_mut()
                .filter(|_| is_fresh && (0..high).contains(&low) && high < len as i128)
            {
                low += fill.random.spread(high - low);
            }
            allowed[usize::from(*letter)] = (low, high);
        }
        let mut order: Vec<_> = (0..len).collect();
        if let Some(fill) = &mut self.fill {
            fill.random.shuffle(&mut order);
        }
        let alphabet = || letters.alphabet.iter().map(|&letter| usize::from(letter));
        // First letters that are too many give way, and then any that can be spared.
        for (at, only_surplus) in [true, false]
            .into_iter()
            .flat_map(|only_surplus| order.iter().map(move |&at| (at, only_surplus)))
        {
            let old = usize::from(text[at]);
            if counts[old] > if only_surplus { allowed[old].1 } else { allowed[old].0 } {
                let lacking = alphabet().find(|&letter| counts[letter] < allowed[letter].0);
                let with_room = || {
                    alphabet().find(|&letter| only_surplus && counts[letter] < allowed[letter].1)
                };
                let Some(new) = lacking.or_else(with_room) else { break };
                (text[at], counts[old], counts[new]) =
                    (new as u8, counts[old] - 1, counts[new] + 1);
            }
        }
        alphabet()
            .all(|letter| (allowed[letter].0..=allowed[letter].1).contains(&counts[letter]))
            .then_some(text)
    }

    fn passes(&mut self, body: &Body, drafts: Vec<Block>, count: usize) -> Option<Vec<Block>> {
        self.spend(count)?;
        let (outer, outer_left) = (self.passes, self.passes_left);
        self.passes = outer.saturating_mul(count.max(1));
        let mut drafts = drafts.into_iter();
        let blocks = (0..count).rev().map(|left| {
            self.passes_left =
                outer_left.saturating_mul(count).saturating_add(left).min(MOST_VALUES);
            self.pass(body, drafts.next().unwrap_or_default())
        });
        let blocks = blocks.collect();
        (self.passes, self.passes_left) = (outer, outer_left);
        blocks
    }

    /// A fresh pass is drawn again on its own, or a long repeat would never meet its conditions.
    fn pass(&mut self, body: &Body, draft: Block) -> Option<Block> {
        if self.fill.is_none() || draft.len() == body.nodes.len() {
            return self.block(body, draft);
        }
        let totals = self.totals.clone();
        for _ in 0..TRIES {
            match self.block(body, draft.clone()) {
                None if !self.is_too_large => self.totals.clone_from(&totals),
                built => return built,
            }
        }
        None
    }

    fn edges(&mut self, graph: &Graph, body: &Body, drafts: Vec<Block>) -> Option<Vec<Block>> {
        let (vertices, count) =
            (graph.vertices.eval(&self.values)?, self.spend(self.size(&graph.edges)?)?);
        let drafts = edges::repair(
            graph,
            vertices,
            count,
            drafts,
            self.fill.as_mut().map(|fill| &mut *fill.random),
        )?;
        let ends: Vec<_> = drafts.iter().map(edges::ends).collect();
        let blocks = self.passes(body, drafts, count)?;
        // A sum may have moved an end.
        blocks.iter().map(edges::ends).eq(ends).then_some(blocks)
    }
}
