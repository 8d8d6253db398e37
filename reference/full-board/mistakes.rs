//! Full Board solved with one known mistake: `mistakes NAME < INPUT`.
//!
//! The search is plain backtracking, and is right wherever no mistake is named.

use Mistake::*;
use std::collections::HashMap;
use std::io;
use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    /// Counts the first move before making it, so a lone cell takes 1.
    OneCellTakesOne,
    /// Looks for a win only after a move, so a lone cell gives -1.
    OneCellImpossible,
    /// Answers 0 on finding any enclosed cell, though others are empty too.
    EnclosedCellWins,
    /// Counts changes of direction, one fewer than the moves.
    CountsTurns,
    /// Does not read on to the end of the file.
    FirstBoardOnly,
    /// Numbers the cases from 0.
    CasesFromZero,
    /// Does not reset the best answer between boards.
    BestKept,
    /// Does not reset the count of empty cells between boards.
    EmptyCountKept,
    /// Checks rows against M and columns against N.
    RowsForColumns,
    /// Stores rows from index 1 in an array of 30.
    ShortArray,
    /// Starts only from the first empty cell.
    FirstStartOnly,
    /// Starts only on the edge of the board.
    EdgeStartsOnly,
    /// Starts only beside an obstacle or the edge.
    NoOpenStarts,
    /// Ends the loops over starts one row and one column early.
    LastStartsSkipped,
    /// Starts at a dead end if there is one, as if games could be played backwards.
    DeadEndStarts,
    /// Leaves each start marked as visited after trying it.
    StartNotRestored,
    /// Takes the first win for the best.
    FirstWin,
    /// Tries no other start once one has won.
    FirstWinningStart,
    /// Always takes the longest roll.
    LongestRoll,
    /// Never returns to a cell in as many moves or more, whatever was visited.
    RemembersCell,
    /// Takes games with the same ball and number of cells left for the same game.
    RemembersCount,
    /// Lets the best answer start at 100, as if no game were longer.
    SmallInfinity,
    /// Keeps the number of moves in a byte.
    MovesInByte,
    /// Gives up unless the two chessboard colours have equally many cells.
    EqualColours,
}

const NAMES: [(&str, Mistake); 24] = [
    ("one-cell-takes-one", OneCellTakesOne),
    ("one-cell-impossible", OneCellImpossible),
    ("enclosed-cell-wins", EnclosedCellWins),
    ("counts-turns", CountsTurns),
    ("first-board-only", FirstBoardOnly),
    ("cases-from-zero", CasesFromZero),
    ("best-kept", BestKept),
    ("empty-count-kept", EmptyCountKept),
    ("rows-for-columns", RowsForColumns),
    ("short-array", ShortArray),
    ("first-start-only", FirstStartOnly),
    ("edge-starts-only", EdgeStartsOnly),
    ("no-open-starts", NoOpenStarts),
    ("last-starts-skipped", LastStartsSkipped),
    ("dead-end-starts", DeadEndStarts),
    ("start-not-restored", StartNotRestored),
    ("first-win", FirstWin),
    ("first-winning-start", FirstWinningStart),
    ("longest-roll", LongestRoll),
    ("remembers-cell", RemembersCell),
    ("remembers-count", RemembersCount),
    ("small-infinity", SmallInfinity),
    ("moves-in-byte", MovesInByte),
    ("equal-colours", EqualColours),
];

/// A row and a column, counted from 1.
type Cell = (usize, usize);

const DIRECTIONS: [(isize, isize); 4] = [(-1, 0), (1, 0), (0, -1), (0, 1)];

fn advance((row, column): Cell, (down, right): (isize, isize), distance: usize) -> Cell {
    (
        row.wrapping_add_signed(down * distance as isize),
        column.wrapping_add_signed(right * distance as isize),
    )
}

#[derive(Default)]
struct Solver {
    mistake: Option<Mistake>,
    open: Vec<[bool; 32]>,
    empty_count: usize,
    fewest: Option<u32>,
    /// The fewest moves to each state, for the mistakes that remember states.
    seen: HashMap<(Cell, usize), u32>,
}

impl Solver {
    fn makes(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    fn roll_length(&self, ball: Cell, direction: (isize, isize)) -> usize {
        let cells = (1..).map(|distance| advance(ball, direction, distance));
        cells.take_while(|&(row, column)| self.open[row][column]).count()
    }

    fn exits(&self, cell: Cell) -> usize {
        let is_exit = |&direction: &_| self.roll_length(cell, direction) > 0;
        DIRECTIONS.into_iter().filter(is_exit).count()
    }

    fn mark(&mut self, ball: Cell, direction: (isize, isize), length: usize, open: bool) {
        for distance in 1..=length {
            let (row, column) = advance(ball, direction, distance);
            self.open[row][column] = open;
        }
    }

    fn seen_before(&mut self, ball: Cell, remaining: usize, moves: u32) -> bool {
        let state = if self.makes(RemembersCell) {
            (ball, 0)
        } else if self.makes(RemembersCount) {
            (ball, remaining)
        } else {
            return false;
        };

        let fewest = self.seen.entry(state).or_insert(u32::MAX);
        let seen = *fewest <= moves;
        *fewest = moves.min(*fewest);
        seen
    }

    fn record_win(&mut self, moves: u32) {
        let is_overlooked = (self.makes(OneCellImpossible) && moves == 0)
            || (self.makes(FirstWin) && self.fewest.is_some())
            || (self.makes(SmallInfinity) && moves >= 100);
        if is_overlooked {
            return;
        }

        let moves = if self.makes(OneCellTakesOne) {
            moves.max(1)
        } else if self.makes(CountsTurns) {
            moves.saturating_sub(1)
        } else if self.makes(MovesInByte) {
            moves % 256
        } else {
            moves
        };
        self.fewest = Some(self.fewest.map_or(moves, |fewest| fewest.min(moves)));
    }

    fn play(&mut self, ball: Cell, remaining: usize, moves: u32) {
        if remaining == 0 {
            return self.record_win(moves);
        }
        if self.seen_before(ball, remaining, moves) {
            return;
        }

        let lengths = DIRECTIONS.map(|direction| self.roll_length(ball, direction));
        for (direction, length) in DIRECTIONS.into_iter().zip(lengths) {
            if length == 0 || self.makes(LongestRoll) && lengths.iter().any(|&other| other > length)
            {
                continue;
            }

            self.mark(ball, direction, length, false);
            self.play(advance(ball, direction, length), remaining - length, moves + 1);
            self.mark(ball, direction, length, true);
        }
    }

    /// Stores a board, and returns its empty cells.
    fn load(&mut self, rows: &[&str]) -> Vec<Cell> {
        self.open = vec![[false; 32]; if self.makes(ShortArray) { 30 } else { 32 }];
        let mut empty = Vec::new();
        for (text, row) in rows.iter().zip(1..) {
            for (symbol, column) in text.chars().zip(1..) {
                let cut_off =
                    self.makes(RowsForColumns) && (row > text.len() || column > rows.len());
                self.open[row][column] = symbol == '.' && !cut_off;
                if symbol == '.' {
                    empty.push((row, column));
                }
            }
        }

        if !self.makes(BestKept) {
            self.fewest = None;
        }
        if !self.makes(EmptyCountKept) {
            self.empty_count = 0;
        }
        self.empty_count += empty.len();
        empty
    }

    fn starts(&self, mut cells: Vec<Cell>, height: usize, width: usize) -> Vec<Cell> {
        let is_dead_end = |&cell: &Cell| self.exits(cell) == 1;
        let is_black = |&&(row, column): &&Cell| (row + column) % 2 == 1;

        if self.makes(FirstStartOnly) {
            cells.truncate(1);
        } else if self.makes(EdgeStartsOnly) {
            cells.retain(|(row, column)| [1, height].contains(row) || [1, width].contains(column));
        } else if self.makes(NoOpenStarts) {
            cells.retain(|&cell| self.exits(cell) < 4);
        } else if self.makes(LastStartsSkipped) {
            cells.retain(|&(row, column)| row < height && column < width);
        } else if self.makes(DeadEndStarts) && cells.iter().any(is_dead_end) {
            cells.retain(is_dead_end);
        } else if self.makes(EqualColours)
            && cells.iter().filter(is_black).count() * 2 != cells.len()
        {
            cells.clear();
        }
        cells
    }

    fn solve(&mut self, rows: &[&str]) -> Option<u32> {
        let empty = self.load(rows);
        if self.makes(EnclosedCellWins) && empty.iter().any(|&cell| self.exits(cell) == 0) {
            return Some(0);
        }

        for (row, column) in self.starts(empty, rows.len(), rows[0].len()) {
            let was_open = std::mem::take(&mut self.open[row][column]);
            self.seen.clear();
            self.play((row, column), self.empty_count - 1, 0);
            self.open[row][column] = was_open && !self.makes(StartNotRestored);

            if self.makes(FirstWinningStart) && self.fewest.is_some() {
                break;
            }
        }
        self.fewest
    }
}

fn answer(input: &str, mistake: Option<Mistake>) -> String {
    let mut solver = Solver { mistake, ..Solver::default() };
    let mut words = input.split_ascii_whitespace();

    let mut output = String::new();
    let mut case = if solver.makes(CasesFromZero) { 0 } else { 1 };
    while let (Some(height), Some(_width)) = (words.next(), words.next()) {
        let height = height.parse().expect("a board starts with its height");
        let rows: Vec<&str> = words.by_ref().take(height).collect();
        output += &format!("Case {case}: {}\n", solver.solve(&rows).map_or(-1, i64::from));

        case += 1;
        if solver.makes(FirstBoardOnly) {
            break;
        }
    }
    output
}

fn main() -> io::Result<ExitCode> {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let Some((_, mistake)) = NAMES.into_iter().find(|&(name, _)| name == wanted) else {
        eprintln!("usage: mistakes {}", NAMES.map(|(name, _)| name).join("|"));
        return Ok(ExitCode::from(2));
    };

    print!("{}", answer(&io::read_to_string(io::stdin())?, Some(mistake)));
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = "5 5 **... ..... ....* ..*.. ..... 3 4 **** *... *..*";

    #[test]
    fn the_search_is_right_without_a_mistake() {
        assert_eq!(answer(SAMPLE, None), "Case 1: 10\nCase 2: 3\n");
        assert_eq!(answer("1 1 . 1 3 .*.", None), "Case 1: 0\nCase 2: -1\n");
    }

    #[test]
    fn the_one_cell_mistakes_pass_the_sample() {
        for mistake in [Some(OneCellTakesOne), Some(OneCellImpossible)] {
            assert_eq!(answer(SAMPLE, mistake), answer(SAMPLE, None));
            assert_ne!(answer("1 1 .", mistake), answer("1 1 .", None));
        }
    }
}
