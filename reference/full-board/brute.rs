//! Full Board by plain backtracking: every game from every start, unpruned.

use std::io;

#[cfg(test)]
mod random;
#[cfg(test)]
#[allow(dead_code)] // Its `main` is not called here.
#[path = "../full-board.rs"]
mod solver;

const DIRECTIONS: [(i32, i32); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

struct Board {
    height: i32,
    width: i32,
    blocked: Vec<Vec<bool>>,
    fewest: Option<u32>,
}

impl Board {
    fn is_open(&self, row: i32, column: i32) -> bool {
        (0..self.height).contains(&row)
            && (0..self.width).contains(&column)
            && !self.blocked[row as usize][column as usize]
    }

    fn set_blocked(&mut self, row: i32, column: i32, blocked: bool) {
        self.blocked[row as usize][column as usize] = blocked;
    }

    fn play(&mut self, mut row: i32, mut column: i32, remaining: usize, moves: u32) {
        if remaining == 0 {
            self.fewest = Some(self.fewest.map_or(moves, |fewest| fewest.min(moves)));
            return;
        }

        for (down, right) in DIRECTIONS {
            let mut rolled = 0;
            while self.is_open(row + down, column + right) {
                row += down;
                column += right;
                self.set_blocked(row, column, true);
                rolled += 1;
            }

            if rolled > 0 {
                self.play(row, column, remaining - rolled, moves + 1);
            }

            for _ in 0..rolled {
                self.set_blocked(row, column, false);
                row -= down;
                column -= right;
            }
        }
    }
}

fn fewest_moves(rows: &[&str]) -> Option<u32> {
    let empty: usize = rows.iter().map(|row| row.matches('.').count()).sum();
    let obstacles = |row: &&str| row.chars().map(|symbol| symbol == '*').collect();
    let mut board = Board {
        height: rows.len() as i32,
        width: rows[0].len() as i32,
        blocked: rows.iter().map(obstacles).collect(),
        fewest: None,
    };

    for row in 0..board.height {
        for column in 0..board.width {
            if board.is_open(row, column) {
                board.set_blocked(row, column, true);
                board.play(row, column, empty - 1, 0);
                board.set_blocked(row, column, false);
            }
        }
    }
    board.fewest
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let mut words = input.split_ascii_whitespace();

    let mut case = 0;
    while let (Some(height), Some(_width)) = (words.next(), words.next()) {
        let height = height.parse().map_err(io::Error::other)?;
        let rows: Vec<&str> = words.by_ref().take(height).collect();
        case += 1;
        println!("Case {case}: {}", fewest_moves(&rows).map_or(-1, i64::from));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::{fewest_moves, random::Random, solver};
    use std::collections::BTreeMap;

    /// The answer to a board given row after row, on which both must agree.
    fn agreed_answer(cells: &str, width: usize) -> Option<u32> {
        let starts = (0..cells.len()).step_by(width);
        let rows: Vec<&str> = starts.map(|start| &cells[start..start + width]).collect();
        let answer = fewest_moves(&rows);
        assert_eq!(solver::solve(&rows), answer, "{rows:#?}");
        answer
    }

    #[test]
    fn the_solver_agrees_on_every_four_by_four_board() {
        for empty in 1..=u16::MAX {
            let symbol = |cell: u16| if empty >> cell & 1 == 1 { '.' } else { '*' };
            let answer = agreed_answer(&(0..16).map(symbol).collect::<String>(), 4);
            assert_eq!(answer == Some(0), empty.count_ones() == 1);
        }
    }

    #[test]
    fn the_solver_agrees_on_random_boards() {
        let mut random = Random::new(9944);
        let mut boards_by_answer = BTreeMap::new();
        for _ in 0..24_000 {
            let (height, width) = (random.between(1, 9), random.between(1, 9));
            let density = random.pick(&[3, 6, 10, 15, 30]);
            let symbol = |_| if random.chance(density) { '*' } else { '.' };
            let cells: String = (0..height * width).map(symbol).collect();
            if cells.contains('.') {
                *boards_by_answer.entry(agreed_answer(&cells, width)).or_insert(0) += 1;
            }
        }

        for answer in (0..=15).map(Some).chain([None]) {
            assert!(boards_by_answer.get(&answer) >= Some(&10), "{boards_by_answer:?}");
        }
    }
}
