//! Two Coins: the fewest presses, up to ten, that drop exactly one coin.
//!
//! Breadth-first search over the pair of coin positions, one press per layer.
//! A press that drops both coins leads nowhere, and one that drops a single coin
//! ends the search. Each pair is expanded once, so time and memory are
//! O((NM)^2) at worst, and far less when only ten layers are explored.

use std::collections::HashSet;
use std::io;

const MAX_PRESSES: u32 = 10;
const BUTTONS: [(isize, isize); 4] = [(0, -1), (0, 1), (-1, 0), (1, 0)];

/// A row and a column.
type Cell = (usize, usize);

/// Where a press leaves a coin, or `None` if it falls.
fn slide(rows: &[&str], coin: Cell, (down, right): (isize, isize)) -> Option<Cell> {
    let row = coin.0.checked_add_signed(down)?;
    let column = coin.1.checked_add_signed(right)?;
    let symbol = *rows.get(row)?.as_bytes().get(column)?;
    Some(if symbol == b'#' { coin } else { (row, column) })
}

/// The fewest presses for a board with two `o`, or `None` if ten are too few.
pub fn solve(rows: &[&str]) -> Option<u32> {
    let mut coins = rows
        .iter()
        .enumerate()
        .flat_map(|(row, text)| text.match_indices('o').map(move |(column, _)| (row, column)));
    let start = (coins.next()?, coins.next()?);

    let mut seen = HashSet::from([start]);
    let mut layer = vec![start];
    for presses in 1..=MAX_PRESSES {
        for (first, second) in std::mem::take(&mut layer) {
            for button in BUTTONS {
                match (slide(rows, first, button), slide(rows, second, button)) {
                    (Some(_), None) | (None, Some(_)) => return Some(presses),
                    (Some(first), Some(second)) if seen.insert((first, second)) => {
                        layer.push((first, second));
                    }
                    _ => {}
                }
            }
        }
    }
    None
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    // The rows themselves give the board's size.
    let rows: Vec<&str> = input.split_ascii_whitespace().skip(2).collect();
    println!("{}", solve(&rows).map_or(-1, i64::from));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::solve;

    #[test]
    fn solves_the_samples() {
        assert_eq!(solve(&["oo"]), Some(1));
        assert_eq!(solve(&[".#", ".#", ".#", "o#", "o#", "##"]), Some(4));
        assert_eq!(solve(&["..", "..", "..", "o#", "o#", "##"]), Some(3));
        assert_eq!(solve(&["###", ".o.", "###", ".o.", "###"]), None);
        assert_eq!(solve(&["###", ".o.", "#.#", ".o.", "###"]), Some(3));
    }

    #[test]
    fn ten_presses_count_and_eleven_do_not() {
        for (presses, answer) in [(9, Some(9)), (10, Some(10)), (11, None)] {
            let corridor = format!("#oo{}", ".".repeat(presses - 1));
            let wall = "#".repeat(corridor.len());
            assert_eq!(solve(&[&wall, &corridor, &wall]), answer);
        }
    }

    #[test]
    fn dropping_both_coins_neither_wins_nor_ends_the_search() {
        assert_eq!(solve(&[".o.o."]), Some(2));
    }
}
