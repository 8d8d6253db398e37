//! Reduces a failing input by editing its values: first what it holds, then how large they are.
//!
//! Only valid inputs are offered, and shrinking keeps one only if it is lighter, so it ends.
//! This file holds the search, and `reductions` the edits that it tries.

mod reductions;

use std::ops::{Add, Range};

use super::random::Random;
use super::syntax::{Body, Kind, Shape};
use super::value::{Block, Input, Value};

const STEPS_PER_VALUE: usize = 40;
const MAX_STEPS: usize = 2500;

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
        let mut shrinker = Shrinker::new(self, input, still_fails);
        let mut random = Random::new(0, 0);

        for _ in (0..STEPS_PER_VALUE * shrinker.weight.count).take(MAX_STEPS) {
            let mutant = self.mutate(&shrinker.best, &mut random);
            let limit = Weight { count: shrinker.weight.count, distance: u128::MAX };
            if shrinker.offer(mutant, limit)? && random.one_in(16) {
                shrinker.visit(&self.body, &mut Vec::new(), Shrinker::remove_parts)?;
            }
        }
        Ok(())
    }
}

/// Ordered by how many values there are, and then by how far they are from the simplest.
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

fn value_weight(kind: &Kind, value: &Value) -> Weight {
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
            // An earlier alternative is a simpler one.
            let chosen = blocks.first().filter(|_| matches!(kind, Kind::Choice(_)));
            let rank = chosen.and_then(|it| it.iter().position(|it| it.len() > 0)).unwrap_or(0);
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
    most_pieces: usize,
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
            most_pieces: usize::MAX,
            best,
            still_fails,
        }
    }

    fn value(&self, location: &Location) -> &Value {
        descend(&self.best.0, location.path).map_or(&Value::Nothing, |block| &block[location.node])
    }

    /// Does `reduce` on each node of a block, and then on the blocks inside it.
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

    /// Edits the location's block in a copy, and keeps the copy if it is lighter and still fails.
    fn attempt(&mut self, location: &Location, edit: impl FnOnce(&mut Block)) -> Result<bool, E> {
        let mut draft = self.best.0.clone();
        let Some(block) = descend_mut(&mut draft, location.path) else { return Ok(false) };
        edit(block);

        self.offer(self.shape.repair(draft, None), self.weight)
    }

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
