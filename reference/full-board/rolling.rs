//! Invents a won game by rolling a ball and placing obstacles where it is to stop.

use crate::random::Random;

const SIDE: usize = 32;
const STEPS: [isize; 4] = [-(SIDE as isize), SIDE as isize, -1, 1];

/// How many rolls are drawn in search of one that wastes little of the board.
const DRAWS: usize = 10;
const TOLERATED_WASTE: usize = 2;

/// The cells that are neither visited nor obstacles yet, inside a frame.
type Undecided = [bool; SIDE * SIDE];

struct Roll {
    cells: Vec<usize>,
    undecided: Undecided,
    /// How many undecided cells the ball can still reach afterwards.
    room: usize,
}

fn room_around(ball: usize, mut undecided: Undecided) -> usize {
    let mut room = 0;
    let mut pending = vec![ball];
    while let Some(cell) = pending.pop() {
        for near in STEPS.map(|step| cell.wrapping_add_signed(step)) {
            if std::mem::take(&mut undecided[near]) {
                room += 1;
                pending.push(near);
            }
        }
    }
    room
}

fn draw_roll(
    random: &mut Random,
    ball: usize,
    mut undecided: Undecided,
    stop_percent: usize,
) -> Roll {
    let mut steps = STEPS.to_vec();
    steps.retain(|&step| undecided[ball.wrapping_add_signed(step)]);
    let step = random.pick(&steps);

    let mut cells = Vec::new();
    let mut next = ball.wrapping_add_signed(step);
    while undecided[next] {
        undecided[next] = false;
        if !cells.is_empty() && random.chance(stop_percent) {
            break; // `next` has become the obstacle.
        }
        cells.push(next);
        next = next.wrapping_add_signed(step);
    }

    let room = room_around(next.wrapping_add_signed(-step), undecided);
    Roll { cells, undecided, room }
}

/// The rows and columns that the ball visits, in order.
///
/// With obstacles everywhere else, every prefix of them is a winnable board.
pub fn roll_trail(
    random: &mut Random,
    height: usize,
    width: usize,
    stop_percent: usize,
) -> Vec<(usize, usize)> {
    let mut undecided = [false; SIDE * SIDE];
    for row in 1..=height {
        undecided[row * SIDE + 1..][..width].fill(true);
    }

    let start = random.between(1, height) * SIDE + random.between(1, width);
    undecided[start] = false;
    let mut trail = vec![start];
    let mut room = height * width - 1;
    while room > 0 {
        let ball = trail[trail.len() - 1];
        let waste = |roll: &Roll| room - roll.room - roll.cells.len();

        let mut best = draw_roll(random, ball, undecided, stop_percent);
        for draw in 1..DRAWS {
            if waste(&best) <= TOLERATED_WASTE {
                break;
            }
            // Stopping sooner is often the only way not to cut the board in two.
            let other = draw_roll(random, ball, undecided, stop_percent + draw * 2);
            best = std::cmp::min_by_key(best, other, waste);
        }

        trail.extend(best.cells);
        undecided = best.undecided;
        room = best.room;
    }

    trail.iter().map(|cell| (cell / SIDE - 1, cell % SIDE - 1)).collect()
}
