//! Checks and repairs what holds across a grid: symmetry, a diagonal, and characters in one piece.

use super::syntax::GridForm;

/// Each cell of a `connected` character that is not in that character's largest piece.
fn strays<R: AsRef<[u8]>>(rows: &[R], connected: &[u8]) -> Vec<(usize, usize)> {
    let cell = |(row, column): (usize, usize)| rows.get(row)?.as_ref().get(column).copied();
    let width = rows.first().map_or(0, |row| row.as_ref().len());
    let mut is_met = vec![false; rows.len() * width * usize::from(!connected.is_empty())];
    let mut largest = vec![Vec::new(); 128];

    let mut strays = Vec::new();
    for start in 0..is_met.len() {
        let mut piece = vec![(start / width, start % width)];
        let Some(letter) = cell(piece[0]).filter(|it| connected.contains(it) && !is_met[start])
        else {
            continue;
        };
        is_met[start] = true;

        let mut next = 0;
        while let Some(&(row, column)) = piece.get(next) {
            let around = [
                (row + 1, column),
                (row.wrapping_sub(1), column),
                (row, column + 1),
                (row, column.wrapping_sub(1)),
            ];
            let same = around.into_iter().filter(|&it| cell(it) == Some(letter));
            piece.extend(
                same.filter(|it| !std::mem::replace(&mut is_met[it.0 * width + it.1], true)),
            );
            next += 1;
        }

        let known = &mut largest[usize::from(letter)];
        if piece.len() > known.len() {
            std::mem::swap(known, &mut piece);
        }
        strays.extend(piece);
    }
    strays
}

/// What must stand in a cell of the diagonal or below it, given those above.
fn required<R: AsRef<[u8]>>(
    rows: &[R],
    form: &GridForm,
    (row, column): (usize, usize),
) -> Option<u8> {
    if row == column {
        return form.diagonal;
    }
    rows.get(column)?.as_ref().get(row).copied().filter(|_| form.symmetric && column < row)
}

fn cells<R: AsRef<[u8]>>(
    rows: &[R],
    form: &GridForm,
) -> impl Iterator<Item = (usize, usize)> + use<R> {
    let width = rows.first().map_or(0, |row| row.as_ref().len());
    let height = if form.symmetric || form.diagonal.is_some() { rows.len() } else { 0 };
    (0..height).flat_map(move |row| (0..width).map(move |column| (row, column)))
}

/// Its row and column, and what was expected there.
pub(crate) fn first_fault(rows: &[&[u8]], form: &GridForm) -> Option<(usize, usize, String)> {
    let unmet = cells(rows, form).find_map(|(row, column)| {
        let letter = required(rows, form, (row, column)).filter(|it| *it != rows[row][column])?;
        let why = if row == column { "on the diagonal" } else { "as in its mirror image" };
        Some((row, column, format!("`{}`, {why}", char::from(letter))))
    });

    let stray = || strays(rows, &form.connected).into_iter().min();
    unmet.or_else(|| {
        stray()
            .map(|(row, column)| (row, column, "this character's cells to be in one piece".into()))
    })
}

pub fn repair(rows: &mut [Vec<u8>], form: &GridForm, alphabet: &[u8]) {
    for (row, column) in cells(rows, form) {
        rows[row][column] = required(rows, form, (row, column)).unwrap_or(rows[row][column]);
    }

    let background =
        alphabet.iter().find(|it| !form.connected.contains(it)).unwrap_or(&alphabet[0]);
    for (row, column) in strays(rows, &form.connected) {
        rows[row][column] = *background;
    }
}
