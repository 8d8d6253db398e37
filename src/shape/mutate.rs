//! Makes a neighbour of an input, to explore around one whose answer was rare.

use super::edit::Removal;
use super::random::Random;
use super::syntax::{Body, Count, Kind, Letters, Shape};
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
        let (len, place) = (block[at].len(), random.below(block[at].len()));
        match (&body.nodes[at].kind, &mut block[at]) {
            (Kind::Integer { variable, .. }, Value::Integer(size @ 1..))
                if self.variables[*variable].is_size && random.one_in(2) =>
            {
                let index = random.below((*size).min(u32::MAX.into()) as usize);
                Removal { variable: *variable, indices: index..index + 1, renumber: true }
                    .apply(body, block);
            }
            (Kind::Integer { variable, .. }, Value::Integer(size))
                if self.variables[*variable].is_size =>
            {
                *size += 1 + random.spread(3)
            }
            (_, value @ Value::Integer(_)) if random.one_in(3) => *value = Value::Nothing,
            (_, Value::Integer(number)) => *number = nudged(*number, random),
            (_, Value::Array(items)) if len > 0 => match random.below(4) {
                0 => items.swap(place, random.below(len)),
                1 => items[place] = random.pick(items),
                2 => items[place..].reverse(),
                _ => items[place] = nudged(items[place], random),
            },
            (Kind::Text { letters, .. }, Value::Text(text)) => match random.below(4) {
                0 if len > 0 => drop(text.remove(place)),
                1 | 2 if len > 0 => {
                    text[place] = if random.one_in(2) {
                        random.pick(text)
                    } else {
                        random.pick(&letters.alphabet)
                    }
                }
                _ => text.insert(place, random.pick(&letters.alphabet)),
            },
            (Kind::Grid { letters, .. }, Value::Grid(rows))
                if rows.first().is_some_and(|row| !row.is_empty()) =>
            {
                change_grid(rows, letters, random)
            }
            (Kind::Repeat { count: Count::UntilEof(_), .. }, Value::Blocks(blocks))
                if len > 0 && random.one_in(6) =>
            {
                match random.below(3) {
                    0 => blocks.push(blocks[place].clone()),
                    1 => blocks.insert(place, Block::new()),
                    _ => *blocks = vec![blocks.swap_remove(place)],
                }
            }
            (kind, Value::Blocks(blocks)) if len > 0 => {
                if let Some(body) = kind.body() {
                    self.change(body, &mut blocks[place], random);
                }
            }
            _ => {}
        }
    }
}

fn nudged(number: i128, random: &mut Random) -> i128 {
    let largest = super::expr::LARGEST;
    random
        .pick(&[number + 1, number - 1, number * 2, number / 2, -number, largest, -largest])
        .clamp(-largest, largest)
}

fn change_grid(rows: &mut [Vec<u8>], letters: &Letters, random: &mut Random) {
    let (height, width) = (rows.len(), rows[0].len());
    let (row, column) = (random.below(height), random.below(width));
    match random.below(12) {
        0 => rows.reverse(),
        1 => rows.iter_mut().for_each(|row| row.reverse()),
        // A counted letter is a piece on the board, and moves by a step.
        2..5 if !letters.counts.is_empty() => {
            let piece = letters.counts[random.below(letters.counts.len())].0;
            let places: Vec<_> =
                (0..height * width).filter(|at| rows[at / width][at % width] == piece).collect();
            let Some(&at) = places.get(random.below(places.len())) else { return };
            let mut step =
                |from: usize, len: usize| (from + random.below(3)).saturating_sub(1).min(len - 1);
            let (to_row, to_column) = (step(at / width, height), step(at % width, width));
            rows[at / width][at % width] = std::mem::replace(&mut rows[to_row][to_column], piece);
        }
        5 => rows[row][column..=column + random.below(width - column)]
            .fill(random.pick(&letters.alphabet)),
        _ => rows[row][column] = random.pick(&letters.alphabet),
    }
}
