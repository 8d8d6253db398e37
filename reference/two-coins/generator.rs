//! Prints a Two Coins board. The same arguments give the same bytes everywhere.
//!
//! Most random boards are won by one press, so a board is changed a cell at a
//! time until it needs the number of presses wanted. See `USAGE`.

mod random;

use random::Random;
use std::collections::BTreeSet;
use std::fmt;
use std::process::ExitCode;

const USAGE: &str = "\
usage: generator [FAMILY] SEED
With no family: a board of any size, with every answer well represented.
  presses COUNT N M WALLS  needs exactly COUNT presses (up to 40) if there were no limit
  sealed N M WALLS         has a wall on every edge cell; N and M are at least 4
WALLS is roughly the percentage of inner cells that are walls.";

const MAX_SIDE: usize = 20;

#[derive(Clone)]
struct Board {
    height: usize,
    width: usize,
    walls: Vec<bool>,
    coins: [usize; 2],
}

impl Board {
    /// A board with a walled edge, and with its coins inside if there is room.
    fn sealed(random: &mut Random, height: usize, width: usize, wall_percent: usize) -> Self {
        let mut board = Self { height, width, walls: Vec::new(), coins: [0; 2] };
        let mut places: Vec<usize> = (0..height * width).collect();
        let is_wall = |&cell: &usize| board.on_edge(cell) || random.chance(wall_percent);
        board.walls = places.iter().map(is_wall).collect();

        if height.saturating_sub(2) * width.saturating_sub(2) >= 2 {
            places.retain(|&cell| !board.on_edge(cell));
        }
        for coin in &mut board.coins {
            *coin = places.remove(random.between(0, places.len() - 1));
            board.walls[*coin] = false;
        }
        board
    }

    /// The cells left of, right of, above and below `cell`, where there are any.
    fn neighbours(&self, cell: usize) -> [Option<usize>; 4] {
        let (row, column) = (cell / self.width, cell % self.width);
        [
            (column > 0).then(|| cell - 1),
            (column + 1 < self.width).then_some(cell + 1),
            (row > 0).then(|| cell - self.width),
            (row + 1 < self.height).then_some(cell + self.width),
        ]
    }

    fn on_edge(&self, cell: usize) -> bool {
        self.neighbours(cell).contains(&None)
    }

    /// The fewest presses that win, if that is at most `limit`.
    fn presses(&self, limit: usize) -> Option<usize> {
        let mut seen = BTreeSet::from([self.coins]);
        let mut layer = vec![self.coins];
        for presses in 1..=limit {
            for coins in std::mem::take(&mut layer) {
                for button in 0..4 {
                    let slide = |coin| {
                        let target = self.neighbours(coin)[button]?;
                        Some(if self.walls[target] { coin } else { target })
                    };
                    match coins.map(slide) {
                        [Some(first), Some(second)] if seen.insert([first, second]) => {
                            layer.push([first, second]);
                        }
                        [Some(_), None] | [None, Some(_)] => return Some(presses),
                        _ => {}
                    }
                }
            }
        }
        None
    }

    /// Moves a coin to a random cell, or builds or removes a wall there.
    fn mutate(&mut self, random: &mut Random, wall_percent: usize) {
        let cell = random.between(0, self.walls.len() - 1);
        if self.coins.contains(&cell) {
            return;
        }

        if !self.walls[cell] && random.chance(20) {
            self.coins[random.between(0, 1)] = cell;
        } else {
            self.walls[cell] = random.chance(if self.on_edge(cell) { 60 } else { wall_percent });
        }
    }

    /// Makes up to `attempts` changes, keeping those that do not take the board
    /// further from needing `wanted` presses.
    fn tuned(
        mut self,
        random: &mut Random,
        wanted: usize,
        wall_percent: usize,
        attempts: usize,
    ) -> Self {
        let error =
            |board: &Self| board.presses(wanted + 2).map_or(3, |presses| presses.abs_diff(wanted));

        let mut least_error = error(&self);
        for _ in 0..attempts {
            if least_error == 0 {
                break;
            }

            let mut changed = self.clone();
            changed.mutate(random, wall_percent);
            let changed_error = error(&changed);
            if changed_error <= least_error {
                self = changed;
                least_error = changed_error;
            }
        }
        self
    }
}

impl fmt::Display for Board {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} {}", self.height, self.width)?;

        let mut symbols: Vec<char> =
            self.walls.iter().map(|&wall| if wall { '#' } else { '.' }).collect();
        self.coins.iter().for_each(|&coin| symbols[coin] = 'o');
        symbols.chunks(self.width).try_for_each(|row| writeln!(out, "{}", String::from_iter(row)))
    }
}

fn varied(random: &mut Random) -> Board {
    let (least, most) = random.pick(&[(1, 6), (4, 9), (4, 12), (1, MAX_SIDE), (18, MAX_SIDE)]);
    let height = random.between(least, most);
    let width = random.between(least.max(if height == 1 { 2 } else { 1 }), most);

    let wall_percent = random.pick(&[0, 10, 20, 30, 40]);
    let wanted = random.between(1, 12);
    Board::sealed(random, height, width, wall_percent).tuned(random, wanted, wall_percent, 150)
}

fn family(random: &mut Random, name: &str, numbers: &[usize]) -> Option<Board> {
    match (name, numbers) {
        ("presses", &[wanted @ 1..=40, height @ 1..=MAX_SIDE, width @ 1..=MAX_SIDE, walls])
            if height * width >= 2 =>
        {
            (0..50)
                .map(|_| {
                    Board::sealed(random, height, width, walls).tuned(random, wanted, walls, 1000)
                })
                .find(|board| board.presses(wanted) == Some(wanted))
        }
        ("sealed", &[height @ 4..=MAX_SIDE, width @ 4..=MAX_SIDE, walls]) => {
            Some(Board::sealed(random, height, width, walls))
        }
        _ => None,
    }
}

fn generate(arguments: &[String]) -> Option<Board> {
    let (seed, arguments) = arguments.split_last()?;
    let random = &mut Random::new(seed.parse().ok()?);

    let Some((name, numbers)) = arguments.split_first() else {
        return Some(varied(random));
    };
    let numbers: Option<Vec<usize>> = numbers.iter().map(|word| word.parse().ok()).collect();
    family(random, name, &numbers?)
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let Some(board) = generate(&arguments) else {
        eprintln!("found no board for these arguments\n{USAGE}");
        return ExitCode::from(2);
    };

    print!("{board}");
    ExitCode::SUCCESS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varied_boards_are_valid_and_reach_both_sides_of_the_limit() {
        let mut answers = BTreeSet::new();
        for seed in 0..200 {
            let board = varied(&mut Random::new(seed));
            assert_ne!(board.coins[0], board.coins[1], "seed {seed}");
            assert!(board.coins.iter().all(|&coin| !board.walls[coin]), "seed {seed}");
            answers.insert(board.presses(11));
        }
        assert_eq!(answers, (1..=11).map(Some).chain([None]).collect());
    }

    #[test]
    fn gives_no_board_rather_than_a_wrong_one() {
        for call in ["", "presses 1 1 1 0 0", "presses 5 1 2 0 0", "sealed 21 4 0 0"] {
            let arguments: Vec<_> = call.split_whitespace().map(String::from).collect();
            assert!(generate(&arguments).is_none(), "{call}");
        }
    }
}
