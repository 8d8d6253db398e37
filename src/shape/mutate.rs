//! Makes a neighbour of an input, to explore around one whose answer was rare.

use super::dice::Dice;
use super::edit::Removal;
use super::syntax::{Body, Count, Kind, Letters, Shape};
use super::value::{Block, Input, Value};

impl Shape {
    pub fn mutate(&self, input: &Input, dice: &mut Dice) -> Option<Input> {
        (0..10).find_map(|_| {
            let mut draft = input.0.clone();
            for _ in 0..=dice.spread(3) {
                self.change(&self.body, &mut draft, dice);
            }
            self.repair(draft, Some(dice)).filter(|mutant| mutant != input)
        })
    }

    fn change(&self, body: &Body, block: &mut Block, dice: &mut Dice) {
        // Collections hold most of an input, so they are changed most.
        let weight = |at: usize| {
            if block[at].len() > 0 { 6 } else { usize::from(block[at] != Value::Nothing) }
        };
        let bag: Vec<_> = (0..block.len()).flat_map(|at| vec![at; weight(at)]).collect();
        let Some(&at) = bag.get(dice.below(bag.len())) else { return };
        let (len, place) = (block[at].len(), dice.below(block[at].len()));
        match (&body.nodes[at].kind, &mut block[at]) {
            (Kind::Integer { variable, .. }, Value::Integer(size @ 1..))
                if self.variables[*variable].is_size && dice.one_in(2) =>
            {
                let index = dice.below((*size).min(u32::MAX.into()) as usize);
                Removal { variable: *variable, indices: index..index + 1, renumber: true }
                    .apply(body, block);
            }
            (Kind::Integer { variable, .. }, Value::Integer(size))
                if self.variables[*variable].is_size =>
            {
                *size += 1 + dice.spread(3)
            }
            (_, value @ Value::Integer(_)) if dice.one_in(3) => *value = Value::Nothing,
            (_, Value::Integer(number)) => *number = nudged(*number, dice),
            (_, Value::Array(items)) if len > 0 => match dice.below(4) {
                0 => items.swap(place, dice.below(len)),
                1 => items[place] = dice.pick(items),
                2 => items[place..].reverse(),
                _ => items[place] = nudged(items[place], dice),
            },
            (Kind::Text { letters, .. }, Value::Text(text)) => match dice.below(4) {
                0 if len > 0 => drop(text.remove(place)),
                1 | 2 if len > 0 => {
                    text[place] =
                        if dice.one_in(2) { dice.pick(text) } else { dice.pick(&letters.alphabet) }
                }
                _ => text.insert(place, dice.pick(&letters.alphabet)),
            },
            (Kind::Grid { letters, .. }, Value::Grid(rows))
                if rows.first().is_some_and(|row| !row.is_empty()) =>
            {
                change_grid(rows, letters, dice)
            }
            (Kind::Repeat { count: Count::UntilEof(_), .. }, Value::Blocks(blocks))
                if len > 0 && dice.one_in(6) =>
            {
                match dice.below(3) {
                    0 => blocks.push(blocks[place].clone()),
                    1 => blocks.insert(place, Block::new()),
                    _ => *blocks = vec![blocks.swap_remove(place)],
                }
            }
            (kind, Value::Blocks(blocks)) if len > 0 => {
                if let Some(body) = kind.body() {
                    self.change(body, &mut blocks[place], dice);
                }
            }
            _ => {}
        }
    }
}

fn nudged(number: i128, dice: &mut Dice) -> i128 {
    let largest = super::expr::LARGEST;
    dice.pick(&[number + 1, number - 1, number * 2, number / 2, -number, largest, -largest])
        .clamp(-largest, largest)
}

fn change_grid(rows: &mut [Vec<u8>], letters: &Letters, dice: &mut Dice) {
    let (height, width) = (rows.len(), rows[0].len());
    let (row, column) = (dice.below(height), dice.below(width));
    match dice.below(12) {
        0 => rows.reverse(),
        1 => rows.iter_mut().for_each(|row| row.reverse()),
        // A counted letter is a piece on the board, and moves by a step.
        2..5 if !letters.counts.is_empty() => {
            let piece = letters.counts[dice.below(letters.counts.len())].0;
            let places: Vec<_> =
                (0..height * width).filter(|at| rows[at / width][at % width] == piece).collect();
            let Some(&at) = places.get(dice.below(places.len())) else { return };
            let mut step =
                |from: usize, len: usize| (from + dice.below(3)).saturating_sub(1).min(len - 1);
            let (to_row, to_column) = (step(at / width, height), step(at % width, width));
            rows[at / width][at % width] = std::mem::replace(&mut rows[to_row][to_column], piece);
        }
        5 => rows[row][column..=column + dice.below(width - column)]
            .fill(dice.pick(&letters.alphabet)),
        _ => rows[row][column] = dice.pick(&letters.alphabet),
    }
}
