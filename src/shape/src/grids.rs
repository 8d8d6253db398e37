//! Checks and repairs the constraints on a whole grid: symmetry, the diagonal, and connected
//! regions.

use super::syntax::GridConstraints;

/// Finds, by flood fill, the cells of each `connected` character that are outside its largest
/// region.
fn stray_cells<R: AsRef<[u8]>>(rows: &[R], connected: &[u8]) -> Vec<(usize, usize)> {
    let cell = |(row, column): (usize, usize)| rows.get(row)?.as_ref().get(column).copied();
    let width = rows.first().map_or(0, |row| row.as_ref().len());
    let mut visited = vec![false; rows.len() * width * usize::from(!connected.is_empty())];
    let mut largest = vec![Vec::new(); 128];

    let mut outside = Vec::new();
    for start in 0..visited.len() {
        let mut region = vec![(start / width, start % width)];
        let Some(letter) =
            cell(region[0]).filter(|letter| connected.contains(letter) && !visited[start])
        else {
            continue;
        };
        visited[start] = true;

        let mut next = 0;
        while let Some(&(row, column)) = region.get(next) {
            let around = [
                (row + 1, column),
                (row.wrapping_sub(1), column),
                (row, column + 1),
                (row, column.wrapping_sub(1)),
            ];
            let same = around.into_iter().filter(|&neighbour| cell(neighbour) == Some(letter));
            region.extend(same.filter(|(row, column)| {
                !std::mem::replace(&mut visited[row * width + column], true)
            }));
            next += 1;
        }

        let known = &mut largest[usize::from(letter)];
        if region.len() > known.len() {
            std::mem::swap(known, &mut region);
        }
        outside.extend(region);
    }
    outside
}

/// The character that symmetry or the diagonal forces in a cell, given the cells above the
/// diagonal.
fn required<R: AsRef<[u8]>>(
    rows: &[R],
    constraints: &GridConstraints,
    (row, column): (usize, usize),
) -> Option<u8> {
    if row == column {
        return constraints.diagonal;
    }
    rows.get(column)?.as_ref().get(row).copied().filter(|_| constraints.symmetric && column < row)
}

/// Every cell of the grid, or none if neither symmetry nor a diagonal needs checking.
fn cells<R: AsRef<[u8]>>(
    rows: &[R],
    constraints: &GridConstraints,
) -> impl Iterator<Item = (usize, usize)> + use<R> {
    let width = rows.first().map_or(0, |row| row.as_ref().len());
    let height =
        if constraints.symmetric || constraints.diagonal.is_some() { rows.len() } else { 0 };
    (0..height).flat_map(move |row| (0..width).map(move |column| (row, column)))
}

/// Returns the row and column of the first cell that breaks a constraint, and what was expected
/// there.
pub(crate) fn first_fault(
    rows: &[&[u8]],
    constraints: &GridConstraints,
) -> Option<(usize, usize, String)> {
    let unmet = cells(rows, constraints).find_map(|(row, column)| {
        let letter = required(rows, constraints, (row, column))
            .filter(|letter| *letter != rows[row][column])?;
        let why = if row == column { "on the diagonal" } else { "as in its mirror image" };
        Some((row, column, format!("`{}`, {why}", char::from(letter))))
    });

    let stray = || stray_cells(rows, &constraints.connected).into_iter().min();
    unmet.or_else(|| {
        stray().map(|(row, column)| {
            (row, column, "all the cells with this character to be connected".into())
        })
    })
}

/// Enforces symmetry and the diagonal, then paints over the cells outside each largest region.
pub fn repair(rows: &mut [Vec<u8>], constraints: &GridConstraints, alphabet: &[u8]) {
    for (row, column) in cells(rows, constraints) {
        rows[row][column] = required(rows, constraints, (row, column)).unwrap_or(rows[row][column]);
    }

    let background = alphabet
        .iter()
        .find(|letter| !constraints.connected.contains(letter))
        .unwrap_or(&alphabet[0]);
    for (row, column) in stray_cells(rows, &constraints.connected) {
        rows[row][column] = *background;
    }
}
