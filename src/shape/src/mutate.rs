//! Mutates an input, so that a search can explore the neighbours of an interesting one.
//!
//! A change need not keep the input valid, because the draft is repaired afterwards.

use super::expr::MAX_MAGNITUDE;
use super::random::Random;
use super::removal::Removal;
use super::syntax::{Body, Charset, NodeKind, Shape};
use super::value::{Block, Input, Value};

impl Shape {
    /// Returns a valid input that differs from `input` by a few small random changes, or `None` if
    /// ten tries gave none.
    pub fn mutate(&self, input: &Input, random: &mut Random) -> Option<Input> {
        (0..10).find_map(|_| {
            let mut draft = input.0.clone();
            for _ in 0..=random.spread(3) {
                self.change(&self.body, &mut draft, random);
            }
            self.repair(draft, Some(random)).filter(|mutant| mutant != input)
        })
    }

    /// Makes one random change to a block, or to a block inside it.
    fn change(&self, body: &Body, block: &mut Block, random: &mut Random) {
        // Collections hold most of an input's values, so they are chosen more often.
        let weight = |node: usize| {
            if block[node].len() > 0 { 6 } else { usize::from(block[node] != Value::Nothing) }
        };
        let bag: Vec<_> = (0..block.len()).flat_map(|node| vec![node; weight(node)]).collect();
        let Some(&node) = bag.get(random.below(bag.len())) else { return };
        let position = random.below(block[node].len());

        let kind = &body.nodes[node].kind;
        match &mut block[node] {
            Value::Integer(number) => match self.size_variable(kind) {
                Some(variable) if *number >= 1 && random.one_in(2) => {
                    let index = random.below((*number).min(u32::MAX.into()) as usize);
                    let removal = Removal { variable, indices: index..index + 1, renumber: true };
                    removal.apply(body, block);
                }
                Some(_) => *number += 1 + random.spread(3),
                None if random.one_in(3) => block[node] = Value::Nothing,
                None => *number = nudged(*number, random),
            },
            Value::Array(items) => change_array(items, position, random),
            Value::Text(text) => {
                let Some(letters) = kind.letters() else { return };
                change_text(text, position, letters, random);
            }
            Value::Grid(rows) => {
                let Some(letters) = kind.letters() else { return };
                change_grid(rows, letters, random);
            }
            Value::Blocks(_) if matches!(kind, NodeKind::Choice(_)) && random.one_in(3) => {
                block[node] = Value::Nothing
            }
            Value::Blocks(blocks) => self.change_blocks(kind, blocks, position, random),
            Value::Nothing => {}
        }
    }

    fn change_blocks(
        &self,
        kind: &NodeKind,
        blocks: &mut Vec<Block>,
        position: usize,
        random: &mut Random,
    ) {
        if blocks.is_empty() {
            return;
        }

        if kind.is_open_ended() && random.one_in(6) {
            match random.below(3) {
                0 => blocks.push(blocks[position].clone()),
                1 => blocks.insert(position, Block::new()),
                _ => *blocks = vec![blocks.swap_remove(position)],
            }
        } else if let Some(body) = kind.body() {
            self.change(body, &mut blocks[position], random);
        }
    }
}

fn nudged(number: i128, random: &mut Random) -> i128 {
    random
        .pick(&[
            number + 1,
            number - 1,
            number * 2,
            number / 2,
            -number,
            MAX_MAGNITUDE,
            -MAX_MAGNITUDE,
        ])
        .clamp(-MAX_MAGNITUDE, MAX_MAGNITUDE)
}

fn change_array(items: &mut [i128], position: usize, random: &mut Random) {
    if items.is_empty() {
        return;
    }

    match random.below(4) {
        0 => items.swap(position, random.below(items.len())),
        1 => items[position] = random.pick(items),
        2 => items[position..].reverse(),
        _ => items[position] = nudged(items[position], random),
    }
}

fn change_text(text: &mut Vec<u8>, position: usize, letters: &Charset, random: &mut Random) {
    match random.below(4) {
        0 if !text.is_empty() => {
            text.remove(position);
        }
        1 | 2 if !text.is_empty() => {
            let choices = if random.one_in(2) { &*text } else { &letters.alphabet };
            text[position] = random.pick(choices);
        }
        _ => text.insert(position, random.pick(&letters.alphabet)),
    }
}

fn change_grid(rows: &mut [Vec<u8>], letters: &Charset, random: &mut Random) {
    let width = rows.first().map_or(0, Vec::len);
    if width == 0 {
        return;
    }

    let (row, column) = (random.below(rows.len()), random.below(width));
    match random.below(12) {
        0 => rows.reverse(),
        1 => rows.iter_mut().for_each(|row| row.reverse()),
        2..5 if !letters.counts.is_empty() => move_piece(rows, letters, random),
        5 => {
            let last = column + random.below(width - column);
            rows[row][column..=last].fill(random.pick(&letters.alphabet));
        }
        _ => rows[row][column] = random.pick(&letters.alphabet),
    }
}

/// Moves one of the counted letters, which are like pieces on a board, by at most one cell.
fn move_piece(rows: &mut [Vec<u8>], letters: &Charset, random: &mut Random) {
    let (height, width) = (rows.len(), rows[0].len());
    let piece = letters.counts[random.below(letters.counts.len())].0;
    let places: Vec<_> =
        (0..height * width).filter(|cell| rows[cell / width][cell % width] == piece).collect();
    let Some(&cell) = places.get(random.below(places.len())) else { return };

    let mut step =
        |from: usize, len: usize| (from + random.below(3)).saturating_sub(1).min(len - 1);
    let (to_row, to_column) = (step(cell / width, height), step(cell % width, width));
    rows[cell / width][cell % width] = std::mem::replace(&mut rows[to_row][to_column], piece);
}
