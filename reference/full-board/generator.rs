//! Prints a Full Board input that keeps to the path guarantee.
//!
//! The same arguments give the same bytes on every machine. See `USAGE`.

mod corridor;
mod paths;
mod random;
mod rolling;

use paths::{PATH_LIMIT, count_paths};
use random::Random;
use std::process::ExitCode;

const USAGE: &str = "\
usage: generator [FAMILY] SEED
With no family: a few boards of any size, most of them winnable.
  empty N M              no obstacles
  rolled N M STOP PATHS  winnable, with at most PATHS paths; a roll is cut
                         short at STOP percent of its cells
  corridor N M STRAY     one winding corridor, dug at random for STRAY percent
                         of its steps; winnable, in many moves
  scattered N M COUNT    COUNT obstacles anywhere, and more at the bottom if
                         the guarantee needs them; seldom winnable
  mixed BOARDS SIDE      up to 1000 boards of every kind, at most SIDE by SIDE
  every N M              all boards of that size, which is at most 9 cells";

const MAX_SIDE: usize = 30;
/// Few enough paths to count in a millisecond, yet the largest empty board fits.
const QUICK_PATHS: usize = 20_000;

type Board = Vec<Vec<u8>>;

fn empty(height: usize, width: usize) -> Board {
    vec![vec![b'.'; width]; height]
}

/// A board that is open only at `cells`, or at a prefix of them that is short
/// enough to have at most `paths` paths.
fn carve(height: usize, width: usize, cells: &[(usize, usize)], paths: usize) -> Board {
    let open_first = |count: usize| {
        let mut board = vec![vec![b'*'; width]; height];
        for &(row, column) in &cells[..count] {
            board[row][column] = b'.';
        }
        board
    };

    let mut fits = 1;
    let mut too_many = cells.len() + 1;
    let mut count = cells.len();
    while fits < count {
        match count_paths(&open_first(count), paths) {
            Some(_) => fits = count,
            None => too_many = count,
        }
        count = fits.midpoint(too_many);
    }
    open_first(fits)
}

fn rolled(
    random: &mut Random,
    height: usize,
    width: usize,
    stop_percent: usize,
    paths: usize,
) -> Board {
    let trail = rolling::roll_trail(random, height, width, stop_percent);
    carve(height, width, &trail, paths)
}

fn winding(random: &mut Random, height: usize, width: usize, stray_percent: usize) -> Board {
    carve(height, width, &corridor::dig(random, height, width, stray_percent), QUICK_PATHS)
}

/// Blocks `count` random empty cells, but never the last one.
fn obstruct(random: &mut Random, board: &Board, count: usize, paths: usize) -> Board {
    let (height, width) = (board.len(), board[0].len());
    let mut cells: Vec<_> = (0..height * width).map(|cell| (cell / width, cell % width)).collect();
    cells.retain(|&(row, column)| board[row][column] == b'.');

    for _ in 0..count.min(cells.len() - 1) {
        cells.remove(random.between(0, cells.len() - 1));
    }
    carve(height, width, &cells, paths)
}

fn any_board(random: &mut Random, max_side: usize, paths: usize) -> Board {
    let mut side = || {
        if random.chance(15) { max_side } else { random.between(1, max_side) }
    };
    let (height, width) = (side(), side());
    let stop_percent = random.pick(&[1, 3, 8, 15, 30, 60]);

    match random.between(1, 20) {
        1 => obstruct(random, &empty(height, width), height * width, paths),
        2..=4 => {
            let count = random.between(0, height.min(width));
            obstruct(random, &empty(height, width), count, paths)
        }
        5..=6 => {
            let winnable = rolled(random, height, width, stop_percent, paths);
            obstruct(random, &winnable, 1, paths)
        }
        _ => rolled(random, height, width, stop_percent, paths),
    }
}

fn mixed(random: &mut Random, boards: usize, max_side: usize, paths: usize) -> Vec<Board> {
    (0..boards).map(|_| any_board(random, max_side, paths / boards)).collect()
}

fn every(height: usize, width: usize) -> Vec<Board> {
    let board = |open: usize| {
        let cells: Vec<u8> = (0..height * width).map(|cell| b"*."[open >> cell & 1]).collect();
        cells.chunks(width).map(<[u8]>::to_vec).collect()
    };
    (1..1 << (height * width)).map(board).collect()
}

fn varied(random: &mut Random) -> Vec<Board> {
    let boards = random.pick(&[1, 1, 1, 2, 3, 4]);
    let max_side = random.pick(&[3, 5, 7, 10, 15, MAX_SIDE]);

    if random.chance(15) {
        let stray_percent = random.pick(&[5, 15, 25, 100]);
        return vec![winding(random, max_side, max_side, stray_percent)];
    }
    mixed(random, boards, max_side, QUICK_PATHS)
}

fn family(random: &mut Random, name: &str, numbers: &[usize]) -> Option<Vec<Board>> {
    Some(match (name, numbers) {
        ("empty", &[height @ 1..=MAX_SIDE, width @ 1..=MAX_SIDE]) => vec![empty(height, width)],
        (
            "rolled",
            &[height @ 1..=MAX_SIDE, width @ 1..=MAX_SIDE, stop @ 0..=100, paths @ 1..=PATH_LIMIT],
        ) => {
            vec![rolled(random, height, width, stop, paths)]
        }
        ("corridor", &[height @ 1..=MAX_SIDE, width @ 1..=MAX_SIDE, stray @ 0..=100]) => {
            vec![winding(random, height, width, stray)]
        }
        ("scattered", &[height @ 1..=MAX_SIDE, width @ 1..=MAX_SIDE, count]) => {
            vec![obstruct(random, &empty(height, width), count, PATH_LIMIT)]
        }
        ("mixed", &[boards @ 1..=1000, side @ 1..=MAX_SIDE]) => {
            mixed(random, boards, side, PATH_LIMIT)
        }
        ("every", &[height @ 1..=9, width @ 1..=9]) if height * width <= 9 => every(height, width),
        _ => return None,
    })
}

fn generate(arguments: &[String]) -> Option<Vec<Board>> {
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
    let Some(boards) = generate(&arguments) else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };

    for board in boards {
        let rows = board.join(&b'\n');
        println!("{} {}\n{}", board.len(), board[0].len(), String::from_utf8_lossy(&rows));
    }
    ExitCode::SUCCESS
}

#[cfg(test)]
#[allow(dead_code)] // Its `main` is not called here.
#[path = "../full-board.rs"]
mod solver;

#[cfg(test)]
mod tests {
    use super::*;

    fn is_winnable(board: &Board) -> bool {
        let rows: Vec<_> = board.iter().map(|row| str::from_utf8(row).unwrap()).collect();
        solver::solve(&rows).is_some()
    }

    #[test]
    fn rolled_boards_are_winnable_at_every_size() {
        let random = &mut Random::new(1);
        for _ in 0..200 {
            let (height, width) = (random.between(1, MAX_SIDE), random.between(1, MAX_SIDE));
            let stop_percent = random.between(0, 50);
            assert!(is_winnable(&rolled(random, height, width, stop_percent, QUICK_PATHS)));
        }
    }

    #[test]
    fn varied_inputs_are_valid_and_mostly_winnable() {
        let mut boards = Vec::new();
        for seed in 0..300 {
            let input = varied(&mut Random::new(seed));
            let paths: Option<usize> =
                input.iter().map(|board| count_paths(board, PATH_LIMIT)).sum();
            assert!(paths.is_some_and(|paths| paths <= QUICK_PATHS), "seed {seed}");
            boards.extend(input);
        }

        assert!(boards.iter().all(|board| board.concat().contains(&b'.')));
        let winnable = boards.iter().filter(|board| is_winnable(board)).count();
        assert!(boards.len() / 2 < winnable && winnable < boards.len());
    }

    #[test]
    fn refuses_what_would_not_be_a_valid_input() {
        for call in ["", "empty 31 1 0", "every 4 4 0", "mixed 1001 3 0", "rolled 5 5 10 0 0"] {
            let arguments: Vec<_> = call.split_whitespace().map(String::from).collect();
            assert_eq!(generate(&arguments), None, "{call}");
        }
    }
}
