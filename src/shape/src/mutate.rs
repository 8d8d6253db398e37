//! Makes a neighbour of an input, to explore around one whose answer was rare.
//!
//! A change need not keep the input valid, since the draft is repaired afterwards. A mutant always
//! differs from the input that it came from.

use super::expr::LARGEST;
use super::random::Random;
use super::removal::Removal;
use super::syntax::{Body, Kind, Letters, Shape};
use super::value::{Block, Input, Value};

impl Shape {
    pub fn mutate(&self, input: &Input, random: &mut Random) -> Option<Input> {
        (0..10).find_map(|_| {
            let mut draft = input.0.clone();
            for _ in 0..=random.spread(3) {
                self.change(&self.body, &mut draft, random);
            }
            self.repair(draft, Some(random)).filter(|mutant| mutant != input)
        })
    }

    fn change(&self, body: &Body, block: &mut Block, random: &mut Random) {
        // Collections hold most of an input, so they are changed most.
        let weight = |at: usize| {
            if block[at].len() > 0 { 6 } else { usize::from(block[at] != Value::Nothing) }
        };
        let bag: Vec<_> = (0..block.len()).flat_map(|at| vec![at; weight(at)]).collect();
        let Some(&at) = bag.get(random.below(bag.len())) else { return };
        let place = random.below(block[at].len());

        let kind = &body.nodes[at].kind;
        match &mut block[at] {
            Value::Integer(number) => match self.size_variable(kind) {
                Some(variable) if *number >= 1 && random.one_in(2) => {
                    let index = random.below((*number).min(u32::MAX.into()) as usize);
                    let removal = Removal { variable, indices: index..index + 1, renumber: true };
                    removal.apply(body, block);
                }
                Some(_) => *number += 1 + random.spread(3),
                None if random.one_in(3) => block[at] = Value::Nothing,
                None => *number = nudged(*number, random),
            },
            Value::Array(items) => change_array(items, place, random),
            Value::Text(text) => {
                let Some(letters) = kind.letters() else { return };
                change_text(text, place, letters, random);
            }
            Value::Grid(rows) => {
                let Some(letters) = kind.letters() else { return };
                change_grid(rows, letters, random);
            }
            Value::Blocks(_) if matches!(kind, Kind::Choice(_)) && random.one_in(3) => {
                block[at] = Value::Nothing
            }
            Value::Blocks(blocks) => self.change_blocks(kind, blocks, place, random),
            Value::Nothing => {}
        }
    }

    fn change_blocks(
        &self,
        kind: &Kind,
        blocks: &mut Vec<Block>,
        place: usize,
        random: &mut Random,
    ) {
        if blocks.is_empty() {
            return;
        }

        if kind.is_open_ended() && random.one_in(6) {
            match random.below(3) {
                0 => blocks.push(blocks[place].clone()),
                1 => blocks.insert(place, Block::new()),
                _ => *blocks = vec![blocks.swap_remove(place)],
            }
        } else if let Some(body) = kind.body() {
            self.change(body, &mut blocks[place], random);
        }
    }
}

fn nudged(number: i128, random: &mut Random) -> i128 {
    random
        .pick(&[number + 1, number - 1, number * 2, number / 2, -number, LARGEST, -LARGEST])
        .clamp(-LARGEST, LARGEST)
}

fn change_array(items: &mut [i128], place: usize, random: &mut Random) {
    if items.is_empty() {
        return;
    }

    match random.below(4) {
        0 => items.swap(place, random.below(items.len())),
        1 => items[place] = random.pick(items),
        2 => items[place..].reverse(),
        _ => items[place] = nudged(items[place], random),
    }
}

fn change_text(text: &mut Vec<u8>, place: usize, letters: &Letters, random: &mut Random) {
    match random.below(4) {
        0 if !text.is_empty() => {
            text.remove(place);
        }
        1 | 2 if !text.is_empty() => {
            let choices = if random.one_in(2) { &*text } else { &letters.alphabet };
            text[place] = random.pick(choices);
        }
        _ => text.insert(place, random.pick(&letters.alphabet)),
    }
}

fn change_grid(rows: &mut [Vec<u8>], letters: &Letters, random: &mut Random) {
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

/// A counted letter is a piece on the board, and moves by a step.
fn move_piece(rows: &mut [Vec<u8>], letters: &Letters, random: &mut Random) {
    let (height, width) = (rows.len(), rows[0].len());
    let piece = letters.counts[random.below(letters.counts.len())].0;
    let places: Vec<_> =
        (0..height * width).filter(|at| rows[at / width][at % width] == piece).collect();
    let Some(&at) = places.get(random.below(places.len())) else { return };

    let mut step =
        |from: usize, len: usize| (from + random.below(3)).saturating_sub(1).min(len - 1);
    let (to_row, to_column) = (step(at / width, height), step(at % width, width));
    rows[at / width][at % width] = std::mem::replace(&mut rows[to_row][to_column], piece);
}
