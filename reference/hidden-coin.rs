//! Hidden Coin: finds a cell from its distances to two corners.
//!
//! The distance to the top left corner is down + across, and to the top right
//! it is down + (width - 1 - across). Their sum gives `down`. O(1).

use std::io;

/// The coin's row and column.
pub fn solve(width: i64, from_left: i64, from_right: i64) -> (i64, i64) {
    let down = (from_left + from_right - (width - 1)) / 2;
    (1 + down, 1 + from_left - down)
}

fn main() {
    // Rust flushes standard output at each line's end. C, C++ and Python must be told to.
    let mut last_numbers = io::stdin().lines().map(|line| {
        line.ok().and_then(|line| line.rsplit(' ').next()?.parse::<i64>().ok()).expect("a number")
    });
    let mut next = || last_numbers.next().expect("a reply");
    let width = next();

    println!("? 1 1");
    let from_left = next();
    println!("? 1 {width}");
    let (row, column) = solve(width, from_left, next());

    println!("! {row} {column}");
}

#[cfg(test)]
mod tests {
    #[test]
    fn finds_every_cell_of_a_small_board() {
        for (row, column) in (1..=3).flat_map(|row| (1..=4).map(move |column| (row, column))) {
            assert_eq!(super::solve(4, row + column - 2, row - 1 + 4 - column), (row, column));
        }
    }
}
