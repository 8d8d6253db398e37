//! Two Coins solved with one known mistake: `mistakes NAME < INPUT`.
//!
//! The search is breadth-first, and is right wherever no mistake is named.

use Mistake::*;
use std::collections::{HashSet, VecDeque};
use std::io;
use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq)]
enum Mistake {
    /// Gives up one press early.
    LimitNine,
    /// Gives up one press late.
    LimitEleven,
    /// Forgets the limit of ten presses.
    NoLimit,
    /// Counts both coins falling together as a win.
    BothFallWins,
    /// Gives up as soon as some press drops both coins.
    BothFallGivesUp,
    /// Leaves the loop over buttons when one of them drops both coins.
    BothFallBreaks,
    /// Notices only when the first coin is the one to fall.
    FirstCoinOnly,
    /// Refuses a press when one coin faces the other.
    CoinsBlock,
    /// Lets coins onto `.` only, so the cells they started in are walls.
    StartsAreWalls,
    /// Moves neither coin when one of them faces a wall.
    WallStopsBoth,
    /// Checks rows against M and columns against N.
    RowsForColumns,
    /// Takes row 0 and column 0 to be off the board.
    NearEdgeEarly,
    /// Takes row N and column M to be on the board.
    FarEdgeLate,
    /// Numbers the cells in one line, so that a row runs on into the next.
    RowsWrap,
    /// Stores rows from index 1 in an array of 20.
    ShortArray,
    /// Finds at most one coin in each row.
    OneCoinPerRow,
    /// Remembers states by the first coin alone.
    RemembersFirstCoin,
    /// Skips a state when each coin has been in its cell, even if not together.
    RemembersCoinsApart,
    /// Remembers states by the sums of the two coins' rows and of their columns.
    RemembersSums,
    /// Searches depth first, and takes the first win for the best.
    DepthFirst,
    /// Never follows a press with its opposite, as if that always undid it.
    NeverReverses,
}

const NAMES: [(&str, Mistake); 21] = [
    ("limit-nine", LimitNine),
    ("limit-eleven", LimitEleven),
    ("no-limit", NoLimit),
    ("both-fall-wins", BothFallWins),
    ("both-fall-gives-up", BothFallGivesUp),
    ("both-fall-breaks", BothFallBreaks),
    ("first-coin-only", FirstCoinOnly),
    ("coins-block", CoinsBlock),
    ("starts-are-walls", StartsAreWalls),
    ("wall-stops-both", WallStopsBoth),
    ("rows-for-columns", RowsForColumns),
    ("near-edge-early", NearEdgeEarly),
    ("far-edge-late", FarEdgeLate),
    ("rows-wrap", RowsWrap),
    ("short-array", ShortArray),
    ("one-coin-per-row", OneCoinPerRow),
    ("remembers-first-coin", RemembersFirstCoin),
    ("remembers-coins-apart", RemembersCoinsApart),
    ("remembers-sums", RemembersSums),
    ("depth-first", DepthFirst),
    ("never-reverses", NeverReverses),
];

/// A row and a column, counted from 0, or the change that a button makes to them.
type Cell = (i32, i32);

const BUTTONS: [Cell; 4] = [(0, -1), (0, 1), (-1, 0), (1, 0)];
/// Stands for the coin that a mistaken state leaves out.
const NOWHERE: Cell = (-1, -1);

struct Solver {
    mistake: Option<Mistake>,
    height: i32,
    width: i32,
    /// The board's rows start at index 1.
    grid: Vec<[u8; 21]>,
    coins: [Cell; 2],
}

impl Solver {
    fn new(rows: &[&str], mistake: Option<Mistake>) -> Self {
        let mut grid = vec![[b'.'; 21]; if mistake == Some(ShortArray) { 20 } else { 22 }];
        let mut coins = Vec::new();
        for (row, text) in rows.iter().enumerate() {
            grid[row + 1][..text.len()].copy_from_slice(text.as_bytes());
            let per_row = if mistake == Some(OneCoinPerRow) { 1 } else { 2 };
            let found = text.match_indices('o').take(per_row);
            coins.extend(found.map(|(column, _)| (row as i32, column as i32)));
        }
        coins.resize(2, (0, 0));

        Self {
            mistake,
            height: rows.len() as i32,
            width: rows[0].len() as i32,
            grid,
            coins: [coins[0], coins[1]],
        }
    }

    fn makes(&self, mistake: Mistake) -> bool {
        self.mistake == Some(mistake)
    }

    fn on_board(&self, (row, column): Cell) -> bool {
        let (first, height, width) = if self.makes(RowsForColumns) {
            (0, self.width, self.height)
        } else if self.makes(NearEdgeEarly) {
            (1, self.height, self.width)
        } else if self.makes(FarEdgeLate) {
            (0, self.height + 1, self.width + 1)
        } else {
            (0, self.height, self.width)
        };
        (first..height).contains(&row) && (first..width).contains(&column)
    }

    /// Where a press leaves `coin`, or `None` if it falls.
    fn slide(&self, coin: Cell, (down, right): Cell) -> Option<Cell> {
        let mut target = (coin.0 + down, coin.1 + right);
        if self.makes(RowsWrap) {
            let index = target.0 * self.width + target.1;
            target = (index.div_euclid(self.width), index.rem_euclid(self.width));
        }
        if !self.on_board(target) {
            return None;
        }

        let symbol = self.grid[target.0 as usize + 1][target.1 as usize];
        let blocked = symbol == b'#' || self.makes(StartsAreWalls) && symbol == b'o';
        Some(if blocked { coin } else { target })
    }

    /// Remembers a state, and says whether it is new.
    fn remember(&self, seen: &mut HashSet<[Cell; 2]>, [first, second]: [Cell; 2]) -> bool {
        if self.makes(RemembersFirstCoin) {
            seen.insert([first, NOWHERE])
        } else if self.makes(RemembersCoinsApart) {
            seen.insert([first, NOWHERE]) | seen.insert([NOWHERE, second])
        } else if self.makes(RemembersSums) {
            seen.insert([(first.0 + second.0, first.1 + second.1), NOWHERE])
        } else {
            seen.insert([first, second])
        }
    }

    fn press_limit(&self) -> u32 {
        if self.makes(LimitNine) {
            9
        } else if self.makes(LimitEleven) {
            11
        } else if self.makes(NoLimit) {
            u32::MAX
        } else {
            10
        }
    }

    fn solve(&self) -> Option<u32> {
        let limit = self.press_limit();
        let mut seen = HashSet::new();
        self.remember(&mut seen, self.coins);

        let mut pending = VecDeque::from([(self.coins, 1, (0, 0))]);
        while let Some(([first, second], press, previous)) = pending.pop_front() {
            for button in BUTTONS {
                let opposite = (-button.0, -button.1);
                let gap = (second.0 - first.0, second.1 - first.1);
                if self.makes(NeverReverses) && opposite == previous
                    || self.makes(CoinsBlock) && [button, opposite].contains(&gap)
                {
                    continue;
                }

                let moved = match (self.slide(first, button), self.slide(second, button)) {
                    (Some(first), Some(second)) => [first, second],
                    (None, None) if self.makes(BothFallWins) => return Some(press),
                    (None, None) if self.makes(BothFallGivesUp) => return None,
                    (None, None) if self.makes(BothFallBreaks) => break,
                    (None, None) => continue,
                    (Some(_), None) if self.makes(FirstCoinOnly) => continue,
                    _ => return Some(press),
                };

                let jammed = self.makes(WallStopsBoth) && (moved[0] == first || moved[1] == second);
                if jammed || press == limit || !self.remember(&mut seen, moved) {
                    continue;
                }

                if self.makes(DepthFirst) {
                    pending.push_front((moved, press + 1, button));
                } else {
                    pending.push_back((moved, press + 1, button));
                }
            }
        }
        None
    }
}

fn main() -> io::Result<ExitCode> {
    let wanted = std::env::args().nth(1).unwrap_or_default();
    let Some((_, mistake)) = NAMES.into_iter().find(|&(name, _)| name == wanted) else {
        eprintln!("usage: mistakes {}", NAMES.map(|(name, _)| name).join("|"));
        return Ok(ExitCode::from(2));
    };

    let input = io::read_to_string(io::stdin())?;
    let rows: Vec<&str> = input.split_ascii_whitespace().skip(2).collect();

    let answer = Solver::new(&rows, Some(mistake)).solve();
    println!("{}", answer.map_or(-1, i64::from));
    Ok(ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corridor(presses: usize, mistake: Option<Mistake>) -> Option<u32> {
        let corridor = format!("#oo{}", ".".repeat(presses - 1));
        let wall = "#".repeat(corridor.len());
        Solver::new(&[&wall, &corridor, &wall], mistake).solve()
    }

    #[test]
    fn the_search_is_right_without_a_mistake() {
        let solve = |rows| Solver::new(rows, None).solve();
        assert_eq!(solve(&["###", ".o.", "###", ".o.", "###"]), None);
        assert_eq!(solve(&["###", ".o.", "#.#", ".o.", "###"]), Some(3));
        assert_eq!([10, 11].map(|presses| corridor(presses, None)), [Some(10), None]);
    }

    #[test]
    fn the_limit_mistakes_are_off_by_exactly_one() {
        let answers = |mistake| [9, 10, 11, 12].map(|presses| corridor(presses, Some(mistake)));
        assert_eq!(answers(LimitNine), [Some(9), None, None, None]);
        assert_eq!(answers(LimitEleven), [Some(9), Some(10), Some(11), None]);
    }
}
