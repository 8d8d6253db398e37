//! Full Board: the fewest rolls that take a ball over every empty cell.
//!
//! Backtracking. A win is a path through all the empty cells, so a game is
//! dropped as soon as no such path can be left:
//!
//! - Colour. A path alternates between the colours of a chessboard, which
//!   limits where it can start and fixes the colour of its last cell.
//! - Dead ends. A cell with a single way in has to be the last, so a second
//!   one loses.
//! - Splits. The unvisited cells must stay connected. Obstacles that touch,
//!   even by a corner, form an island, and the trail cuts the board in two
//!   just when it comes back to itself or to an island that it has already
//!   met. The eight cells around the ball show that without a flood fill.
//! - The best so far. A game that cannot beat it is not finished.
//!
//! Each test takes constant time per step. The worst case is still exponential,
//! but never has more steps than plain backtracking. Memory is O(NM).

use std::fmt::Write;
use std::io;

/// A cell is `row * WIDTH + column` in a grid with a frame of obstacles.
type Cell = usize;

/// An odd width makes the parity of a cell's number its chessboard colour.
const WIDTH: usize = 33;
const CELLS: usize = 32 * WIDTH;

/// Up, right, down and left: clockwise, as `Search::meet_islands` needs.
const STEPS: [isize; 4] = [-(WIDTH as isize), 1, WIDTH as isize, -1];

/// The frame's island, which takes in every obstacle connected to it.
const SHORE: u16 = 0;
/// The island of the empty cells, which block the ball only as its trail.
const TRAIL: u16 = 1;

fn neighbours(cell: Cell) -> [Cell; 4] {
    STEPS.map(|step| cell.wrapping_add_signed(step))
}

/// Numbers the islands, given the empty cells and the obstacles on the board.
fn label_islands(empty: &[Cell], obstacles: &[Cell]) -> [u16; CELLS] {
    const UNLABELLED: u16 = u16::MAX;
    let mut island = [SHORE; CELLS];
    empty.iter().for_each(|&cell| island[cell] = TRAIL);
    obstacles.iter().for_each(|&cell| island[cell] = UNLABELLED);

    for (&seed, label) in obstacles.iter().zip(TRAIL + 1..) {
        if island[seed] != UNLABELLED {
            continue;
        }

        island[seed] = label;
        let mut members = vec![seed];
        let mut explored = 0;
        let mut ashore = false;
        while let Some(&cell) = members.get(explored) {
            explored += 1;
            for middle in [cell - WIDTH, cell, cell + WIDTH] {
                for near in [middle - 1, middle, middle + 1] {
                    ashore |= island[near] == SHORE;
                    if island[near] == UNLABELLED {
                        island[near] = label;
                        members.push(near);
                    }
                }
            }
        }

        if ashore {
            members.iter().for_each(|&cell| island[cell] = SHORE);
        }
    }
    island
}

/// What a game in progress knows besides the cells it has visited.
#[derive(Clone, Copy)]
struct Game {
    ball: Cell,
    /// The index in `STEPS` of the current roll; `None` before the first.
    heading: Option<usize>,
    moves: u32,
    /// How many cells are left after the ball's own.
    remaining: usize,
    /// The cell that has to be visited last, once there is one.
    dead_end: Option<Cell>,
}

impl Game {
    /// Reserves the end of the path for `cell`, or returns false if it cannot.
    fn must_end_at(&mut self, cell: Cell) -> bool {
        let right_colour = (self.ball + self.remaining) % 2 == cell % 2;
        right_colour && *self.dead_end.get_or_insert(cell) == cell
    }
}

struct Search {
    unvisited: [bool; CELLS],
    island: [u16; CELLS],
    /// For each island, whether the trail has touched it.
    met: [bool; CELLS],
    /// The islands met, in order, so that backtracking can forget them.
    met_order: Vec<usize>,
    fewest: Option<u32>,
}

impl Search {
    fn exits(&self, cell: Cell) -> usize {
        let open = neighbours(cell).map(|near| usize::from(self.unvisited[near]));
        open.iter().sum()
    }

    /// Tries every way to finish a game whose ball is entering its cell.
    fn play(&mut self, game: Game) {
        if self.fewest.is_some_and(|fewest| game.moves >= fewest) {
            return;
        }
        if game.remaining == 0 {
            self.fewest = Some(game.moves);
            return;
        }

        let met_before = self.met_order.len();
        // The trail right behind the ball is the one harmless reunion.
        if self.meet_islands(game.ball) <= usize::from(game.heading.is_some()) {
            self.unvisited[game.ball] = false;
            let around = neighbours(game.ball);
            match game.heading {
                Some(ahead) if self.unvisited[around[ahead]] => self.step(game, ahead),
                _ => (0..4).for_each(|turn| self.step(game, turn)),
            }
            self.unvisited[game.ball] = true;
        }

        for island in self.met_order.drain(met_before..) {
            self.met[island] = false;
        }
    }

    /// Moves the ball on, unless that leaves a dead end too many.
    fn step(&mut self, mut game: Game, heading: usize) {
        let around = neighbours(game.ball);
        let next = around[heading];
        if !self.unvisited[next] {
            return;
        }

        for passed in around {
            let cornered = passed != next && self.unvisited[passed] && self.exits(passed) < 2;
            if cornered && !game.must_end_at(passed) {
                return;
            }
        }

        let coasted = self.coast(next, heading);
        let along = |distance: usize| next.wrapping_add_signed(STEPS[heading] * distance as isize);
        self.play(Game {
            ball: along(coasted),
            heading: Some(heading),
            moves: game.moves + u32::from(game.heading != Some(heading)),
            remaining: game.remaining - 1 - coasted,
            dead_end: game.dead_end,
        });

        (0..coasted).for_each(|distance| self.unvisited[along(distance)] = true);
    }

    /// Visits cells from `cell` on while neither side of the way changes, as no
    /// dead end or split can arise there, and returns how many.
    fn coast(&mut self, mut cell: Cell, heading: usize) -> usize {
        let forward = STEPS[heading];
        let sideways = STEPS[(heading + 1) % 4].unsigned_abs();
        let sides =
            |open: &[bool; CELLS], cell: Cell| (open[cell - sideways], open[cell + sideways]);

        let behind = sides(&self.unvisited, cell.wrapping_add_signed(-forward));
        if sides(&self.unvisited, cell) != behind {
            return 0;
        }

        let mut coasted = 0;
        loop {
            let ahead = cell.wrapping_add_signed(forward);
            if !self.unvisited[ahead] || sides(&self.unvisited, ahead) != behind {
                return coasted;
            }
            self.unvisited[cell] = false;
            cell = ahead;
            coasted += 1;
        }
    }

    /// Meets each separate stretch of blocked cells around `ball`, and counts
    /// those whose island had been met already.
    fn meet_islands(&mut self, ball: Cell) -> usize {
        let sides = neighbours(ball);
        let mut reunions = 0;
        for side in 0..4 {
            // Going clockwise, a stretch can only begin after an open side.
            if !self.unvisited[sides[side]] {
                continue;
            }

            let next_side = sides[(side + 1) % 4];
            let corner = sides[side] + next_side - ball;
            let blocked = match (self.unvisited[corner], self.unvisited[next_side]) {
                (false, _) => corner,
                (true, false) => next_side,
                (true, true) => continue,
            };

            let island = usize::from(self.island[blocked]);
            if self.met[island] {
                reunions += 1;
            } else {
                self.met[island] = true;
                self.met_order.push(island);
            }
        }
        reunions
    }
}

/// The fewest moves that visit every `.` of a board of up to 30 by 30 cells.
pub fn solve(rows: &[&str]) -> Option<u32> {
    let mut unvisited = [false; CELLS];
    let mut empty = Vec::new();
    let mut obstacles = Vec::new();
    for (row, text) in rows.iter().enumerate() {
        for (cell, symbol) in ((row + 1) * WIDTH + 1..).zip(text.bytes()) {
            if symbol == b'.' {
                unvisited[cell] = true;
                empty.push(cell);
            } else {
                obstacles.push(cell);
            }
        }
    }

    let mut search = Search {
        unvisited,
        island: label_islands(&empty, &obstacles),
        met: [false; CELLS],
        met_order: Vec::new(),
        fewest: None,
    };
    search.met[usize::from(TRAIL)] = true;

    let mut dead_ends = empty.clone();
    dead_ends.retain(|&cell| search.exits(cell) < 2);
    let odd_cells = empty.iter().filter(|&&cell| cell % 2 == 1).count();
    let cells_of_colour = [empty.len() - odd_cells, odd_cells];

    for &start in &empty {
        // The start's colour takes the first cell, the third, and so on.
        if cells_of_colour[start % 2] != empty.len().div_ceil(2) {
            continue;
        }

        let mut game = Game {
            ball: start,
            heading: None,
            moves: 0,
            remaining: empty.len() - 1,
            dead_end: None,
        };
        if dead_ends.iter().all(|&cell| cell == start || game.must_end_at(cell)) {
            search.play(game);
        }
    }
    search.fewest
}

fn main() -> io::Result<()> {
    let input = io::read_to_string(io::stdin())?;
    let mut words = input.split_ascii_whitespace();

    let mut output = String::new();
    let mut case = 0;
    while let (Some(height), Some(_width)) = (words.next(), words.next()) {
        let height = height.parse().map_err(io::Error::other)?;
        let rows: Vec<&str> = words.by_ref().take(height).collect();
        let answer = solve(&rows).map_or(-1, i64::from);
        case += 1;
        writeln!(output, "Case {case}: {answer}").map_err(io::Error::other)?;
    }

    print!("{output}");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::solve;

    #[test]
    fn solves_the_sample() {
        assert_eq!(solve(&["**...", ".....", "....*", "..*..", "....."]), Some(10));
        assert_eq!(solve(&["****", "*...", "*..*"]), Some(3));
    }

    #[test]
    fn one_empty_cell_takes_no_move() {
        assert_eq!(solve(&["."]), Some(0));
        assert_eq!(solve(&["***", "*.*", "***"]), Some(0));
    }

    #[test]
    fn an_empty_board_takes_a_spiral() {
        for (height, width, moves) in [(1, 30, 1), (30, 2, 3), (10, 10, 19), (30, 30, 59)] {
            let row = ".".repeat(width);
            assert_eq!(solve(&vec![row.as_str(); height]), Some(moves));
        }
    }

    #[test]
    fn a_ring_may_meet_its_island_all_the_way_round() {
        assert_eq!(solve(&["....", ".**.", "...."]), Some(4));
    }

    #[test]
    fn separate_regions_cannot_be_covered() {
        assert_eq!(solve(&[".*", "*."]), None);
        assert_eq!(solve(&["..*..", "..*.."]), None);
    }

    #[test]
    fn three_dead_ends_cannot_be_covered() {
        assert_eq!(solve(&["....", "*.**", "*.**"]), None);
    }
}
