//! Carves a maze into a grid. Randomly scattered cells never form long corridors or dead ends,
//! which are what make a search on a grid take the most steps.

use super::random::Random;

/// Carves by depth-first search, so that no two passages touch. Returns the cells of the whole
/// maze, or half of the time only those of its longest path from the start.
pub(crate) fn passages(len: usize, width: usize, random: &mut Random) -> Vec<usize> {
    let step = |cell: usize, direction: usize| match direction {
        0 => cell.checked_sub(width),
        1 => (cell % width + 1 < width).then_some(cell + 1),
        2 => Some(cell + width).filter(|below| *below < len),
        _ => (!cell.is_multiple_of(width)).then(|| cell - 1),
    };
    // Style 0 wanders freely, 1 prefers to go straight, 2 prefers to turn, and 3 zigzags.
    let style = random.below(4);

    let start = if random.one_in(2) { 0 } else { random.below(len) };
    let mut came_from = vec![None; len];
    came_from[start] = Some(start);
    let (mut trail, mut farthest) = (vec![(start, 0)], (0, start));

    while let Some(&(cell, direction)) = trail.last() {
        let before = trail.len().checked_sub(2).map_or(1, |index| trail[index].1);
        let mut directions = [0, 1, 2, 3];
        random.shuffle(&mut directions);
        match style {
            0 => {}
            1 => directions.sort_by_key(|candidate| *candidate != direction),
            _ => directions.sort_by_key(|candidate| {
                (*candidate == direction, style == 3 && *candidate != before)
            }),
        }

        let is_clear = |next: usize| {
            let around = (0..4).filter_map(|direction| step(next, direction)).chain([next]);
            around.filter(|neighbour| came_from[*neighbour].is_some()).count() == 1
        };
        let next = directions.into_iter().find_map(|direction| {
            Some((step(cell, direction).filter(|neighbour| is_clear(*neighbour))?, direction))
        });
        let Some((next, direction)) = next else {
            trail.pop();
            continue;
        };

        came_from[next] = Some(cell);
        trail.push((next, direction));
        farthest = farthest.max((trail.len(), next));
    }

    if random.one_in(2) {
        return (0..len).filter(|cell| came_from[*cell].is_some()).collect();
    }
    std::iter::successors(Some(farthest.1), |cell| came_from[*cell].filter(|_| *cell != start))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_passages_are_a_tree() {
        for draw in 0..200 {
            let mut random = Random::new(1, draw);
            let (height, width) = (1 + random.below(12), 1 + random.below(12));
            let cells = passages(height * width, width, &mut random);

            let beside =
                cells.iter().filter(|cell| (*cell + 1) % width > 0 && cells.contains(&(*cell + 1)));
            let below = cells.iter().filter(|cell| cells.contains(&(*cell + width)));
            assert_eq!(beside.count() + below.count(), cells.len() - 1);
        }
    }
}
