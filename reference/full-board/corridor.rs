//! Digs one corridor that never touches itself. Each bend costs a move, so these boards have the
//! largest answers, though they have few paths.

use super::random::Random;

type Cell = (usize, usize);

/// The corridor with the most bends, of several. Most are cut short by their own walls.
pub fn dig(random: &mut Random, height: usize, width: usize, stray_percent: usize) -> Vec<Cell> {
    let bends = |cells: &Vec<Cell>| {
        cells.windows(3).filter(|three| !is_in_line(three[0], three[2])).count()
    };
    let tries = (0..30).map(|_| dig_once(random, height, width, stray_percent));
    tries.max_by_key(bends).unwrap_or_default()
}

fn is_in_line(a: Cell, b: Cell) -> bool {
    a.0 == b.0 || a.1 == b.1
}

/// The longest branch of a maze that is dug depth first. But for `stray_percent` of its steps,
/// the digger bends where it can and stays near the top, which packs the corridor tightly.
fn dig_once(random: &mut Random, height: usize, width: usize, stray_percent: usize) -> Vec<Cell> {
    let neighbours = |(row, column): Cell| {
        [
            (row.wrapping_sub(1), column),
            (row + 1, column),
            (row, column.wrapping_sub(1)),
            (row, column + 1),
        ]
        .into_iter()
        .filter(move |&(row, column)| row < height && column < width)
    };

    let mut open = vec![vec![false; width]; height];
    let mut branch = vec![(0, 0)];
    let mut longest = Vec::new();
    while let Some(&(row, column)) = branch.last() {
        open[row][column] = true;
        if branch.len() > longest.len() {
            longest.clone_from(&branch);
        }

        let is_apart = |&(row, column): &Cell| {
            !open[row][column]
                && neighbours((row, column)).filter(|&(r, c)| open[r][c]).count() == 1
        };
        let choices: Vec<_> = neighbours((row, column)).filter(is_apart).collect();

        let behind = branch[branch.len().saturating_sub(2)];
        let cost = |&&cell: &&Cell| (is_in_line(cell, behind), cell);
        match choices.iter().min_by_key(cost) {
            None => {
                branch.pop();
            }
            Some(_) if random.chance(stray_percent) => branch.push(random.pick(&choices)),
            Some(&next) => branch.push(next),
        }
    }
    longest
}
