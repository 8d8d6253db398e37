//! Reduces a failing input by editing its values: first what it holds, then how large they are.

use std::ops::Range;

use super::edit::{Removal, drain};
use super::expr::Expr;
use super::random::Random;
use super::syntax::{Body, Count, Kind, Letters, Shape};
use super::value::{Block, Input, Value};

const STEPS_PER_VALUE: usize = 40;
const MOST_STEPS: usize = 2500;

/// The way down to a block: at each level a node, and one of its passes.
type Path = Vec<(usize, usize)>;

/// Offers ranges of `0..len()` from halves down to single indices, from the back, so that what is
/// still to be tried keeps its place.
pub fn chunks<S: ?Sized, E>(
    state: &mut S,
    len: impl Fn(&S) -> usize,
    attempt: impl FnMut(&mut S, Range<usize>) -> Result<(), E>,
) -> Result<(), E> {
    coarse_chunks(state, usize::MAX, len, attempt)
}

/// Stops before the ranges are so short that there are more than `most_pieces`.
fn coarse_chunks<S: ?Sized, E>(
    state: &mut S,
    most_pieces: usize,
    len: impl Fn(&S) -> usize,
    mut attempt: impl FnMut(&mut S, Range<usize>) -> Result<(), E>,
) -> Result<(), E> {
    let mut size = len(state);
    while size > 0 && len(state) / size <= most_pieces {
        let mut end = len(state);
        while end > 0 {
            attempt(state, end.saturating_sub(size)..end)?;
            end = end.saturating_sub(size).min(len(state));
        }
        size = if size == 1 { 0 } else { size.min(len(state)).div_ceil(2) };
    }
    Ok(())
}

impl Shape {
    /// Offers ever smaller valid inputs to `still_fails`, until none of them does or it gives an
    /// error. The last one that it accepted is the smallest. An edit that led nowhere is offered
    /// as `None`, so that a long search can always be stopped.
    pub fn shrink<E>(
        &self,
        input: Input,
        still_fails: &mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let mut shrinker = Shrinker::new(self, input, still_fails);
        loop {
            let before = shrinker.weight;
            // Every part is cut coarsely before any finely, or one large part slows all the tries.
            for most_pieces in [4, 64, usize::MAX] {
                shrinker.most_pieces = most_pieces;
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::remove_parts)?;
                if shrinker.weight != before {
                    break;
                }
            }
            if shrinker.weight == before {
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::simplify)?;
            }
            if shrinker.weight == before {
                return Ok(());
            }
        }
    }

    /// For an input from which nothing can be removed, as when a board's every row is needed.
    /// Walks among failing inputs that are no larger, since a neighbour may have a part to spare.
    pub fn wander<E>(
        &self,
        input: Input,
        still_fails: &mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let (mut shrinker, mut random) =
            (Shrinker::new(self, input, still_fails), Random::new(0, 0));
        for _ in (0..STEPS_PER_VALUE * shrinker.weight.0).take(MOST_STEPS) {
            let mutant = self.mutate(&shrinker.best, &mut random);
            if shrinker.offer(mutant, (shrinker.weight.0, u128::MAX))? && random.one_in(16) {
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::remove_parts)?;
            }
        }
        Ok(())
    }
}

/// How many values there are, and then how far from the simplest. Each step lowers it.
fn weight(body: &Body, block: &Block) -> (usize, u128) {
    let (mut count, mut distance) = (0, 0u128);
    let magnitude = |number: &i128| 2 * number.unsigned_abs() + u128::from(*number < 0);
    let rank = |letters: &Letters, text: &[u8]| -> u128 {
        text.iter()
            .map(|letter| {
                letters.alphabet.iter().position(|other| other == letter).unwrap_or(0) as u128
            })
            .sum()
    };
    for (node, value) in body.nodes.iter().zip(block) {
        let own = match (&node.kind, value) {
            (_, Value::Integer(number)) => (1, magnitude(number)),
            (_, Value::Array(items)) => (items.len(), items.iter().map(magnitude).sum()),
            (Kind::Text { letters, .. }, Value::Text(text)) => (text.len(), rank(letters, text)),
            (Kind::Grid { letters, .. }, Value::Grid(rows)) => {
                (rows.iter().map(|row| row.len() + 1).sum(), rank(letters, &rows.concat()))
            }
            (Kind::Repeat { body, .. } | Kind::Edges { body, .. }, Value::Blocks(blocks)) => blocks
                .iter()
                .map(|block| weight(body, block))
                .fold((blocks.len(), 0), |a, b| (a.0 + b.0, a.1 + b.1)),
            _ => (0, 0),
        };
        (count, distance) = (count + own.0, distance + own.1);
    }
    (count, distance)
}

fn descend<'a>(block: &'a Block, path: &Path) -> Option<&'a Block> {
    path.iter().try_fold(block, |block, &(node, pass)| block[node].blocks().get(pass))
}

struct Shrinker<'a, E> {
    shape: &'a Shape,
    best: Input,
    weight: (usize, u128),
    most_pieces: usize,
    still_fails: &'a mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
}

/// One node of one block.
struct Site<'a> {
    body: &'a Body,
    path: &'a Path,
    node: usize,
}

impl<'a, E> Shrinker<'a, E> {
    fn new(
        shape: &'a Shape,
        best: Input,
        still_fails: &'a mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
    ) -> Self {
        Self {
            shape,
            weight: weight(&shape.body, &best.0),
            most_pieces: usize::MAX,
            best,
            still_fails,
        }
    }

    fn value(&self, site: &Site) -> &Value {
        descend(&self.best.0, site.path).map_or(&Value::Nothing, |block| &block[site.node])
    }

    /// Does `pass` on each node of a block, and then on the blocks inside it.
    fn visit(
        &mut self,
        body: &Body,
        path: &mut Path,
        pass: fn(&mut Self, &Site) -> Result<(), E>,
    ) -> Result<(), E> {
        (0..body.nodes.len()).try_for_each(|node| pass(self, &Site { body, path, node }))?;
        for (node, inner) in
            body.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.kind.body()?)))
        {
            let mut index = 0;
            while index < self.value(&Site { body, path, node }).len() {
                path.push((node, index));
                self.visit(inner, path, pass)?;
                path.pop();
                index += 1;
            }
        }
        Ok(())
    }

    /// Edits the site's block in a copy, and keeps the copy if it is lighter and still fails.
    fn attempt(&mut self, site: &Site, edit: impl FnOnce(&mut Block)) -> Result<bool, E> {
        let mut draft = self.best.0.clone();
        let block =
            site.path.iter().try_fold(&mut draft, |block, &(node, pass)| match &mut block[node] {
                Value::Blocks(blocks) => blocks.get_mut(pass),
                _ => None,
            });
        let Some(block) = block else { return Ok(false) };
        edit(block);
        self.offer(self.shape.repair(draft, None), self.weight)
    }

    fn offer(&mut self, candidate: Option<Input>, limit: (usize, u128)) -> Result<bool, E> {
        let weighed = candidate.map(|input| (weight(&self.shape.body, &input.0), input));
        let lighter = weighed.filter(|(weight, _)| *weight < limit);
        let fails = (self.still_fails)(lighter.as_ref().map(|(_, input)| self.shape.write(input)))?;
        let Some(better) = lighter.filter(|_| fails) else { return Ok(false) };
        (self.weight, self.best) = better;
        Ok(true)
    }

    fn edit_value(&mut self, site: &Site, edit: impl FnOnce(&mut Value)) -> Result<bool, E> {
        self.attempt(site, |block| edit(&mut block[site.node]))
    }

    fn remove_parts(&mut self, site: &Site) -> Result<(), E> {
        match &site.body.nodes[site.node].kind {
            &Kind::Integer { variable, .. } if self.shape.variables[variable].is_size => {
                let size = |this: &Self| {
                    this.value(site).integer().unwrap_or(0).clamp(0, u32::MAX.into()) as usize
                };
                coarse_chunks(self, self.most_pieces, size, |this, indices| {
                    for renumber in [true, false] {
                        let removal = Removal { variable, indices: indices.clone(), renumber };
                        if this.attempt(site, |block| removal.apply(site.body, block))? {
                            break;
                        }
                    }
                    Ok(())
                })
            }
            Kind::Text { .. } | Kind::Repeat { count: Count::UntilEof(_), .. } => coarse_chunks(
                self,
                self.most_pieces,
                |this| this.value(site).len(),
                |this, indices| {
                    let remove = |value: &mut Value| match value {
                        Value::Text(text) => drain(text, &indices),
                        Value::Blocks(blocks) => drain(blocks, &indices),
                        _ => {}
                    };
                    this.edit_value(site, remove).map(drop)
                },
            ),
            _ => Ok(()),
        }
    }

    fn simplify(&mut self, site: &Site) -> Result<(), E> {
        match &site.body.nodes[site.node].kind {
            Kind::Integer { .. } => self.lower(
                site,
                |value| value.integer(),
                |value, _, new| *value = Value::Integer(new),
            ),
            Kind::Array { .. } => self.simplify_array(site),
            Kind::Text { letters, .. } | Kind::Grid { letters, .. } => {
                self.simplify_letters(site, letters)
            }
            _ => Ok(()),
        }
    }

    /// Moves a number towards zero in ever smaller steps. The repair keeps it in its range.
    fn lower(
        &mut self,
        site: &Site,
        get: impl Fn(&Value) -> Option<i128>,
        set: impl Fn(&mut Value, i128, i128),
    ) -> Result<(), E> {
        let Some(start) = get(self.value(site)) else { return Ok(()) };
        for small in [0, 1, -1, 2, -start]
            .into_iter()
            .filter(|small| small.abs() <= start.abs() && *small != start)
        {
            if self.edit_value(site, |value| set(value, start, small))? {
                break;
            }
        }
        let mut step = i128::MAX;
        while let Some(number) = get(self.value(site)) {
            step = step.min(number.abs() / 2);
            if step == 0 {
                break;
            }
            if !self
                .edit_value(site, |value| set(value, number, number - step * number.signum()))?
            {
                step /= 2;
            }
        }
        Ok(())
    }

    fn simplify_array(&mut self, site: &Site) -> Result<(), E> {
        fn items(value: &mut Value) -> &mut [i128] {
            if let Value::Array(items) = value { items } else { &mut [] }
        }
        // Ranks keep every comparison between the values.
        self.edit_value(site, |value| {
            let mut ranked = items(value).to_vec();
            ranked.sort_unstable();
            ranked.dedup();
            items(value)
                .iter_mut()
                .for_each(|item| *item = 1 + ranked.partition_point(|other| other < item) as i128);
        })?;
        chunks(
            self,
            |this| this.value(site).len(),
            |this, range| this.edit_value(site, |value| items(value)[range].fill(0)).map(drop),
        )?;
        for at in 0..self.value(site).len() {
            let get = |value: &Value| {
                if let Value::Array(items) = value { items.get(at).copied() } else { None }
            };
            // Equal values move together first, since the failure may need them equal.
            self.lower(site, get, |value, old, new| {
                items(value).iter_mut().filter(|item| **item == old).for_each(|item| *item = new)
            })?;
            self.lower(site, get, |value, _, new| items(value)[at] = new)?;
        }
        Ok(())
    }

    fn simplify_letters(&mut self, site: &Site, letters: &Letters) -> Result<(), E> {
        fn cells(value: &mut Value) -> Vec<&mut u8> {
            match value {
                Value::Text(text) => text.iter_mut().collect(),
                Value::Grid(rows) => rows.iter_mut().flatten().collect(),
                _ => Vec::new(),
            }
        }
        let is_piece = |letter: u8| {
            letters.counts.iter().any(|(other, bounds)| {
                *other == letter && bounds.low == bounds.high && bounds.low != Expr::Number(0)
            })
        };
        let len = |this: &Self| match this.value(site) {
            Value::Grid(rows) => rows.iter().map(Vec::len).sum(),
            text => text.len(),
        };
        let simplest = letters.alphabet[0];
        chunks(self, len, |this, range| {
            let clear = |value: &mut Value| {
                cells(value)
                    .drain(range)
                    .filter(|cell| !is_piece(**cell))
                    .for_each(|cell| *cell = simplest)
            };
            this.edit_value(site, clear).map(drop)
        })?;
        for (rank, &old) in letters.alphabet.iter().enumerate() {
            for &new in letters.alphabet[..rank].iter().take(4) {
                if self.edit_value(site, |value| {
                    cells(value)
                        .into_iter()
                        .filter(|cell| **cell == old)
                        .for_each(|cell| *cell = new)
                })? {
                    break;
                }
            }
        }
        Ok(())
    }
}
