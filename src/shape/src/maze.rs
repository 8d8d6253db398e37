//! Digs passages through a grid. Scattered cells never form long ways or dead ends, and on a grid
//! those are what take the most steps.

use super::random::Random;

/// The cells of a maze whose passages never touch, or of just its longest passage.
pub(crate) fn passages(len: usize, width: usize, random: &mut Random) -> Vec<usize> {
    let step = |at: usize, way: usize| match way {
        0 => at.checked_sub(width),
        1 => (at % width + 1 < width).then_some(at + 1),
        2 => Some(at + width).filter(|it| *it < len),
        _ => (!at.is_multiple_of(width)).then(|| at - 1),
    };
    // How the passages run: any way, straight on, or turning at every cell.
    let style = random.below(4);

    let start = if random.one_in(2) { 0 } else { random.below(len) };
    let mut came_from = vec![None; len];
    came_from[start] = Some(start);
    let (mut trail, mut farthest) = (vec![(start, 0)], (0, start));

    while let Some(&(at, way)) = trail.last() {
        let before = trail.len().checked_sub(2).map_or(1, |it| trail[it].1);
        let mut ways = [0, 1, 2, 3];
        random.shuffle(&mut ways);
        match style {
            0 => {}
            1 => ways.sort_by_key(|it| *it != way),
            _ => ways.sort_by_key(|it| (*it == way, style == 3 && *it != before)),
        }

        let is_clear = |next: usize| {
            let around = (0..4).filter_map(|way| step(next, way)).chain([next]);
            around.filter(|it| came_from[*it].is_some()).count() == 1
        };
        let next =
            ways.into_iter().find_map(|way| Some((step(at, way).filter(|it| is_clear(*it))?, way)));
        let Some((next, way)) = next else {
            trail.pop();
            continue;
        };

        came_from[next] = Some(at);
        trail.push((next, way));
        farthest = farthest.max((trail.len(), next));
    }

    if random.one_in(2) {
        return (0..len).filter(|at| came_from[*at].is_some()).collect();
    }
    std::iter::successors(Some(farthest.1), |at| came_from[*at].filter(|_| *at != start)).collect()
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
                cells.iter().filter(|at| (*at + 1) % width > 0 && cells.contains(&(*at + 1)));
            let below = cells.iter().filter(|at| cells.contains(&(*at + width)));
            assert_eq!(beside.count() + below.count(), cells.len() - 1);
        }
    }
}
