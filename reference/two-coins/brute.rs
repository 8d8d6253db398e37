//! Two Coins by trying every sequence of up to ten presses.

use std::io;

#[cfg(test)]
mod random;
#[cfg(test)]
#[allow(dead_code)] // Its `main` is not called here.
#[path = "../two-coins.rs"]
mod solver;

/// Whether some sequence of exactly `presses` presses drops one coin with its
/// last. Coins are indices into `board`, which is framed with spaces.
fn can_win(board: &[u8], width: usize, coins: [usize; 2], presses: u32) -> bool {
    let fallen = coins.iter().filter(|&&coin| board[coin] == b' ').count();
    if fallen > 0 || presses == 0 {
        return fallen == 1 && presses == 0;
    }

    [-1, 1, -(width as isize), width as isize].into_iter().any(|step| {
        let moved = coins.map(|coin| {
            let target = coin.wrapping_add_signed(step);
            if board[target] == b'#' { coin } else { target }
        });
        can_win(board, width, moved, presses - 1)
    })
}

fn fewest_presses(rows: &[&str]) -> Option<u32> {
    let width = rows[0].len() + 2;
    let outside = " ".repeat(width);
    let board = format!("{outside} {} {outside}", rows.join("  "));
    let coins = [board.find('o')?, board.rfind('o')?];
    (1..=10).find(|&presses| can_win(board.as_bytes(), width, coins, presses))
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let rows: Vec<&str> = input.split_ascii_whitespace().skip(2).collect();
    println!("{}", fewest_presses(&rows).map_or(-1, i64::from));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{fewest_presses, random::Random, solver};
    use std::collections::BTreeMap;

    /// A board with a mostly walled edge, as an open one is won at once.
    fn random_rows(random: &mut Random) -> Vec<String> {
        let (height, width) = (random.between(1, 12), random.between(2, 12));
        let (edge_walls, inner_walls) = (random.pick(&[50, 85, 93]), random.pick(&[0, 10, 25]));

        let mut cells = Vec::new();
        for row in 1..=height {
            for column in 1..=width {
                let on_edge = [1, height].contains(&row) || [1, width].contains(&column);
                let wall = random.chance(if on_edge { edge_walls } else { inner_walls });
                cells.push(if wall { '#' } else { '.' });
            }
        }

        let mut places: Vec<usize> = (0..cells.len()).collect();
        if cells.iter().filter(|&&symbol| symbol == '.').count() >= 2 {
            places.retain(|&place| cells[place] == '.');
        }
        for _ in 0..2 {
            cells[places.remove(random.between(0, places.len() - 1))] = 'o';
        }

        cells.chunks(width).map(String::from_iter).collect()
    }

    #[test]
    fn the_solver_agrees_on_random_boards() {
        let mut random = Random::new(16197);
        let mut boards_by_answer = BTreeMap::new();
        for _ in 0..4000 {
            let rows = random_rows(&mut random);
            let rows: Vec<&str> = rows.iter().map(String::as_str).collect();
            let answer = fewest_presses(&rows);
            assert_eq!(solver::solve(&rows), answer, "{rows:#?}");
            *boards_by_answer.entry(answer).or_insert(0) += 1;
        }

        for answer in (1..=10).map(Some).chain([None]) {
            assert!(boards_by_answer.get(&answer) >= Some(&10), "{boards_by_answer:?}");
        }
    }
}
