//! Shrinks a failing input by editing its values rather than its text.
//!
//! The search is greedy. It edits a copy of the best input so far, has the builder repair the copy,
//! and keeps it if it is smaller and still fails. It first removes parts (elements, rows, vertices,
//! test cases) in ever smaller chunks, as delta debugging does. When nothing more can be removed,
//! it moves numbers towards zero and letters towards the start of their alphabet, and then starts
//! over.
//!
//! Every candidate is valid, and each one that is kept has a lower `Weight`, so the search ends.
//! This file has the search, and `reductions` has the edits.

mod reductions;

use std::convert::Infallible;
use std::ops::{Add, Range};

use super::random::Random;
use super::syntax::{Body, NodeKind, Shape};
use super::value::{Block, Input, Value};

const WANDER_STEPS_PER_VALUE: usize = 40;
const MAX_WANDER_STEPS: usize = 2500;

/// Locates a nested block. Each level gives the index of a node and of one of its iterations.
type Path = Vec<(usize, usize)>;

/// Calls `attempt` with ranges of `0..len(state)`: the whole, then halves, and so on down to single
/// indices. `attempt` may remove the range from `state`. Each round goes from back to front, so a
/// removal does not shift the ranges that are still to be tried.
pub fn for_each_chunk<S: ?Sized, E>(
    state: &mut S,
    len: impl Fn(&S) -> usize,
    attempt: impl FnMut(&mut S, Range<usize>) -> Result<(), E>,
) -> Result<(), E> {
    for_each_coarse_chunk(state, usize::MAX, len, attempt)
}

/// Like [`for_each_chunk`], but stops before a round that would have more than `max_chunks` ranges.
fn for_each_coarse_chunk<S: ?Sized, E>(
    state: &mut S,
    max_chunks: usize,
    len: impl Fn(&S) -> usize,
    mut attempt: impl FnMut(&mut S, Range<usize>) -> Result<(), E>,
) -> Result<(), E> {
    let mut size = len(state);
    while size > 0 && len(state) / size <= max_chunks {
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
    /// Returns the smallest input found for which `still_fails` is true. It is called with the text
    /// of each candidate, which is always valid. `input` itself is assumed to fail.
    pub fn shrink(&self, input: Input, mut still_fails: impl FnMut(&[u8]) -> bool) -> Input {
        let Ok(smallest) = self.try_shrink::<Infallible>(input, &mut |text| {
            Ok(text.is_some_and(|text| still_fails(&text)))
        });
        smallest
    }

    /// Like [`Self::shrink`], but stops at the first error from `still_fails`. The last text that
    /// it accepted is then the smallest so far.
    ///
    /// `still_fails` is also called with `None` after each edit that gave no smaller valid input,
    /// so that it can always stop a long search.
    pub fn try_shrink<E>(
        &self,
        input: Input,
        still_fails: &mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
    ) -> Result<Input, E> {
        let mut shrinker = Shrinker::new(self, input, still_fails);
        loop {
            let before = shrinker.weight;

            // Cut every part coarsely before any part finely. Otherwise a large part that is still
            // waiting its turn would slow down every try.
            for max_chunks in [4, 64, usize::MAX] {
                shrinker.max_chunks = max_chunks;
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::remove_parts)?;
                if shrinker.weight != before {
                    break;
                }
            }

            if shrinker.weight == before {
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::simplify)?;
            }
            if shrinker.weight == before {
                return Ok(shrinker.best);
            }
        }
    }

    /// Tries to escape a local minimum of [`Self::try_shrink`], such as a board that needs every
    /// row.
    ///
    /// It takes a random walk among failing inputs that have no more values, since one of them may
    /// have a part that can be removed. `still_fails` is called as in `try_shrink`, but a text that
    /// it accepts may be longer than the one before.
    pub fn wander<E>(
        &self,
        input: Input,
        still_fails: &mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
    ) -> Result<(), E> {
        let mut shrinker = Shrinker::new(self, input, still_fails);
        let mut random = Random::new(0, 0);

        for _ in (0..WANDER_STEPS_PER_VALUE * shrinker.weight.count).take(MAX_WANDER_STEPS) {
            let mutant = self.mutate(&shrinker.best, &mut random);
            let limit = Weight { count: shrinker.weight.count, distance: u128::MAX };
            if shrinker.offer(mutant, limit)? && random.one_in(16) {
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::remove_parts)?;
            }
        }
        Ok(())
    }
}

/// How complex an input is: first the number of values, then their total distance from the
/// simplest.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Weight {
    count: usize,
    distance: u128,
}

impl Add for Weight {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { count: self.count + other.count, distance: self.distance + other.distance }
    }
}

fn weight(body: &Body, block: &Block) -> Weight {
    let weights = body.nodes.iter().zip(block).map(|(node, value)| value_weight(&node.kind, value));
    weights.fold(Weight::default(), Weight::add)
}

fn value_weight(kind: &NodeKind, value: &Value) -> Weight {
    let magnitude = |number: &i128| 2 * number.unsigned_abs() + u128::from(*number < 0);
    let alphabet = kind.letters().map_or(&[][..], |letters| &letters.alphabet);
    let rank = |letter: &u8| alphabet.iter().position(|other| other == letter).unwrap_or(0) as u128;

    match value {
        Value::Integer(number) => Weight { count: 1, distance: magnitude(number) },
        Value::Array(items) => {
            Weight { count: items.len(), distance: items.iter().map(magnitude).sum() }
        }
        Value::Text(text) => Weight { count: text.len(), distance: text.iter().map(rank).sum() },
        Value::Grid(rows) => Weight {
            count: rows.iter().map(|row| row.len() + 1).sum(),
            distance: rows.iter().flatten().map(rank).sum(),
        },
        Value::Blocks(blocks) => {
            let Some(body) = kind.body() else { return Weight::default() };
            // An earlier alternative counts as simpler.
            let chosen = blocks.first().filter(|_| matches!(kind, NodeKind::Choice(_)));
            let rank = chosen
                .and_then(|block| block.iter().position(|value| value.len() > 0))
                .unwrap_or(0);
            let own = Weight { count: blocks.len(), distance: rank as u128 };
            blocks.iter().map(|block| weight(body, block)).fold(own, Weight::add)
        }
        Value::Nothing => Weight::default(),
    }
}

fn descend<'a>(block: &'a Block, path: &Path) -> Option<&'a Block> {
    path.iter().try_fold(block, |block, &(node, pass)| block[node].blocks().get(pass))
}

fn descend_mut<'a>(block: &'a mut Block, path: &Path) -> Option<&'a mut Block> {
    path.iter().try_fold(block, |block, &(node, pass)| {
        let Value::Blocks(blocks) = &mut block[node] else { return None };
        blocks.get_mut(pass)
    })
}

struct Shrinker<'a, E> {
    shape: &'a Shape,
    best: Input,
    weight: Weight,
    max_chunks: usize,
    still_fails: &'a mut dyn FnMut(Option<Vec<u8>>) -> Result<bool, E>,
}

/// One node of one block.
struct Location<'a> {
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
            max_chunks: usize::MAX,
            best,
            still_fails,
        }
    }

    fn value(&self, location: &Location) -> &Value {
        descend(&self.best.0, location.path).map_or(&Value::Nothing, |block| &block[location.node])
    }

    /// Calls `reduce` on each node of a block, and then visits the blocks inside it.
    fn visit(
        &mut self,
        body: &Body,
        path: &mut Path,
        reduce: fn(&mut Self, &Location) -> Result<(), E>,
    ) -> Result<(), E> {
        for node in 0..body.nodes.len() {
            reduce(self, &Location { body, path, node })?;
        }

        for node in 0..body.nodes.len() {
            let Some(inner) = body.nodes[node].kind.body() else { continue };
            let mut index = 0;
            while index < self.value(&Location { body, path, node }).len() {
                path.push((node, index));
                self.visit(inner, path, reduce)?;
                path.pop();
                index += 1;
            }
        }
        Ok(())
    }

    /// Edits the location's block in a copy of the best input, repairs the copy, and keeps it if it
    /// is lighter and still fails. Returns whether it was kept.
    fn attempt(&mut self, location: &Location, edit: impl FnOnce(&mut Block)) -> Result<bool, E> {
        let mut draft = self.best.0.clone();
        let Some(block) = descend_mut(&mut draft, location.path) else { return Ok(false) };
        edit(block);

        self.offer(self.shape.repair(draft, None), self.weight)
    }

    /// Makes `candidate` the best input if it is lighter than `limit` and still fails.
    fn offer(&mut self, candidate: Option<Input>, limit: Weight) -> Result<bool, E> {
        let weighed = candidate.map(|input| (weight(&self.shape.body, &input.0), input));
        let lighter = weighed.filter(|(weight, _)| *weight < limit);

        let text = lighter.as_ref().map(|(_, input)| self.shape.write(input));
        let fails = (self.still_fails)(text)?;

        let Some((weight, input)) = lighter.filter(|_| fails) else { return Ok(false) };
        self.weight = weight;
        self.best = input;
        Ok(true)
    }

    fn edit_value(
        &mut self,
        location: &Location,
        edit: impl FnOnce(&mut Value),
    ) -> Result<bool, E> {
        self.attempt(location, |block| edit(&mut block[location.node]))
    }
}
