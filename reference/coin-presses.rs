//! Coin Presses: a shortest list of up to ten presses that drops exactly one coin.
//!
//! Breadth-first search over the pair of coin positions, where each pair keeps
//! the presses that first reached it. Time and memory are O((NM)^2) at worst.

use std::collections::{HashSet, VecDeque};
use std::io;

const MAX_PRESSES: usize = 10;
const BUTTONS: [(char, isize, isize); 4] = [('L', 0, -1), ('R', 0, 1), ('U', -1, 0), ('D', 1, 0)];

/// The presses as letters, or `None` if ten are too few.
pub fn solve(rows: &[&str]) -> Option<String> {
    let symbol = |(row, column): (isize, isize)| {
        rows.get(usize::try_from(row).ok()?)?.as_bytes().get(usize::try_from(column).ok()?)
    };
    let cells = (0..20).flat_map(|row| (0..20).map(move |column| (row, column)));
    let coins: Vec<_> = cells.filter(|&cell| symbol(cell) == Some(&b'o')).collect();

    let mut seen = HashSet::new();
    let mut queue = VecDeque::from([([coins[0], coins[1]], String::new())]);
    while let Some((coins, before)) = queue.pop_front() {
        for (letter, down, right) in BUTTONS {
            let moved = coins.map(|(row, column)| match (row + down, column + right) {
                next if symbol(next) == Some(&b'#') => (row, column),
                next => next,
            });
            let presses = format!("{before}{letter}");

            match moved.iter().filter(|&&coin| symbol(coin).is_none()).count() {
                1 => return Some(presses),
                0 if presses.len() < MAX_PRESSES && seen.insert(moved) => {
                    queue.push_back((moved, presses));
                }
                _ => {}
            }
        }
    }
    None
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let rows: Vec<&str> = input.split_ascii_whitespace().skip(2).collect();
    println!("{}", solve(&rows).as_deref().unwrap_or("-1"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::solve;

    #[test]
    fn ten_presses_count_and_eleven_do_not() {
        for (presses, answer) in [(10, Some("R".repeat(10))), (11, None)] {
            let corridor = format!("#oo{}", ".".repeat(presses - 1));
            let wall = "#".repeat(corridor.len());
            assert_eq!(solve(&[&wall, &corridor, &wall]), answer);
        }
    }
}
