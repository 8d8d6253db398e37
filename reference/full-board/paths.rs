//! Counts a board's paths: games played until the ball is stuck, from all starts.

/// The most paths that the boards of one input may have between them.
pub const PATH_LIMIT: usize = 1_000_000;

/// The side of the largest board together with a frame of obstacles.
const SIDE: usize = 32;
const STEPS: [isize; 4] = [-(SIDE as isize), SIDE as isize, -1, 1];

struct Counter {
    open: [bool; SIDE * SIDE],
    paths: usize,
    limit: usize,
}

impl Counter {
    fn play(&mut self, ball: usize) {
        let mut stuck = true;
        for step in STEPS {
            let mut cell = ball;
            while self.open[cell.wrapping_add_signed(step)] {
                cell = cell.wrapping_add_signed(step);
                self.open[cell] = false;
            }
            if cell == ball {
                continue;
            }

            stuck = false;
            if self.paths <= self.limit {
                self.play(cell);
            }

            while cell != ball {
                self.open[cell] = true;
                cell = cell.wrapping_add_signed(-step);
            }
        }

        self.paths += usize::from(stuck);
    }
}

/// The number of paths, or `None` as soon as it passes `limit`.
pub fn count_paths(rows: &[impl AsRef<[u8]>], limit: usize) -> Option<usize> {
    let mut counter = Counter { open: [false; SIDE * SIDE], paths: 0, limit };
    for (row, symbols) in rows.iter().enumerate() {
        for (column, &symbol) in symbols.as_ref().iter().enumerate() {
            counter.open[(row + 1) * SIDE + column + 1] = symbol == b'.';
        }
    }

    for start in 0..SIDE * SIDE {
        if counter.open[start] {
            counter.open[start] = false;
            counter.play(start);
            counter.open[start] = true;
            if counter.paths > limit {
                return None;
            }
        }
    }
    Some(counter.paths)
}

#[cfg(test)]
mod tests {
    use super::count_paths;

    #[test]
    fn an_enclosed_cell_is_one_path() {
        assert_eq!(count_paths(&[".*."], 10), Some(2));
    }

    #[test]
    fn the_limit_itself_is_allowed() {
        let empty = [[b'.'; 30]; 30];
        assert_eq!(count_paths(&empty, 17_544), Some(17_544));
        assert_eq!(count_paths(&empty, 17_543), None);
    }
}
