//! The edits that shrinking tries on one value: removing parts of it, and simplifying what is left.
//!
//! An edit need not keep the input valid or make it smaller. `Shrinker::attempt` repairs the draft,
//! and keeps it only if it is an improvement.

use super::{Location, Shrinker, for_each_chunk, for_each_coarse_chunk};
use crate::expr::Expr;
use crate::removal::{Removal, drain};
use crate::syntax::{Charset, NodeKind};
use crate::value::Value;

impl<E> Shrinker<'_, E> {
    pub(super) fn remove_parts(&mut self, location: &Location) -> Result<(), E> {
        let kind = &location.body.nodes[location.node].kind;
        if let Some(variable) = self.shape.size_variable(kind) {
            self.remove_indices(location, variable)
        } else if matches!(kind, NodeKind::Text { .. }) || kind.is_open_ended() {
            self.remove_elements(location)
        } else {
            Ok(())
        }
    }

    /// Lowers a size, and removes the same indices from everything whose length depends on it.
    fn remove_indices(&mut self, location: &Location, variable: usize) -> Result<(), E> {
        let size = |this: &Self| {
            this.value(location).integer().unwrap_or(0).clamp(0, u32::MAX.into()) as usize
        };

        for_each_coarse_chunk(self, self.max_chunks, size, |this, indices| {
            for renumber in [true, false] {
                let removal = Removal { variable, indices: indices.clone(), renumber };
                if this.attempt(location, |block| removal.apply(location.body, block))? {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Shortens a string or a repeat whose length the input does not state.
    fn remove_elements(&mut self, location: &Location) -> Result<(), E> {
        let len = |this: &Self| this.value(location).len();

        for_each_coarse_chunk(self, self.max_chunks, len, |this, indices| {
            this.edit_value(location, |value| match value {
                Value::Text(text) => drain(text, &indices),
                Value::Blocks(blocks) => drain(blocks, &indices),
                Value::Integer(_) | Value::Array(_) | Value::Grid(_) | Value::Nothing => {}
            })?;
            Ok(())
        })
    }

    pub(super) fn simplify(&mut self, location: &Location) -> Result<(), E> {
        match &location.body.nodes[location.node].kind {
            NodeKind::Integer { range, .. } => {
                self.lower(location, range.decimals.max_places, Value::integer, |value, _, new| {
                    *value = Value::Integer(new)
                })
            }
            NodeKind::Array(array) => {
                self.simplify_array(location, array.range.decimals.max_places)
            }
            NodeKind::Choice(_) => {
                self.edit_value(location, |value| *value = Value::Nothing).map(drop)
            }
            NodeKind::Text { letters, .. } | NodeKind::Grid { letters, .. } => {
                self.clear_letters(location, letters)?;
                self.lower_letters(location, letters)
            }
            NodeKind::Repeat { .. }
            | NodeKind::Edges { .. }
            | NodeKind::Literal(_)
            | NodeKind::Require(_) => Ok(()),
        }
    }

    /// Moves a number towards zero: it tries a few tiny values, then drops decimals, then subtracts
    /// ever smaller steps. The repair keeps the number within its range.
    fn lower(
        &mut self,
        location: &Location,
        decimals: u32,
        get: impl Fn(&Value) -> Option<i128>,
        set: impl Fn(&mut Value, i128, i128),
    ) -> Result<(), E> {
        let Some(start) = get(self.value(location)) else { return Ok(()) };

        let unit = 10i128.pow(decimals);
        for small in [0, unit, -unit, 2 * unit, -start] {
            let is_no_larger = small.abs() <= start.abs() && small != start;
            if is_no_larger && self.edit_value(location, |value| set(value, start, small))? {
                break;
            }
        }

        // Keep as few decimals as the failure allows.
        let mut grain = unit;
        while let Some(number) = get(self.value(location)).filter(|number| number % grain != 0) {
            if !self.edit_value(location, |value| set(value, number, number - number % grain))? {
                grain /= 10;
            } else if get(self.value(location)).is_some_and(|number| number % grain != 0) {
                break;
            }
        }

        let mut step = i128::MAX;
        while let Some(number) = get(self.value(location)) {
            step = step.min(number.abs() / grain / 2);
            if step == 0 {
                break;
            }

            let lowered = number - step * grain * number.signum();
            if !self.edit_value(location, |value| set(value, number, lowered))? {
                step /= 2;
            }
        }
        Ok(())
    }

    fn simplify_array(&mut self, location: &Location, decimals: u32) -> Result<(), E> {
        self.edit_value(location, |value| replace_with_ranks(items(value), 10i128.pow(decimals)))?;

        let len = |this: &Self| this.value(location).len();
        for_each_chunk(self, len, |this, range| {
            this.edit_value(location, |value| items(value)[range].fill(0))?;
            Ok(())
        })?;

        for index in 0..self.value(location).len() {
            let get = |value: &Value| {
                if let Value::Array(items) = value { items.get(index).copied() } else { None }
            };

            // Lower equal values together first, since the failure may depend on their being equal.
            self.lower(location, decimals, get, |value, old, new| {
                replace_all(items(value), old, new)
            })?;
            self.lower(location, decimals, get, |value, _, new| items(value)[index] = new)?;
        }
        Ok(())
    }

    /// Fills stretches with the simplest letter, leaving alone the letters whose count is fixed.
    fn clear_letters(&mut self, location: &Location, letters: &Charset) -> Result<(), E> {
        let is_piece = |letter: u8| {
            letters.counts.iter().any(|(other, bounds)| {
                *other == letter && bounds.low == bounds.high && bounds.low != Expr::Number(0)
            })
        };
        let len = |this: &Self| {
            let value = this.value(location);
            if let Value::Grid(rows) = value {
                rows.iter().map(Vec::len).sum()
            } else {
                value.len()
            }
        };

        let simplest = letters.alphabet[0];
        for_each_chunk(self, len, |this, range| {
            this.edit_value(location, |value| {
                for cell in cells(value).drain(range).filter(|cell| !is_piece(**cell)) {
                    *cell = simplest;
                }
            })?;
            Ok(())
        })
    }

    /// Replaces every use of a letter with one of the first few of the alphabet.
    fn lower_letters(&mut self, location: &Location, letters: &Charset) -> Result<(), E> {
        for (rank, &old) in letters.alphabet.iter().enumerate() {
            for &new in letters.alphabet[..rank].iter().take(4) {
                if self.edit_value(location, |value| replace_all(cells(value), old, new))? {
                    break;
                }
            }
        }
        Ok(())
    }
}

fn items(value: &mut Value) -> &mut [i128] {
    if let Value::Array(items) = value { items } else { &mut [] }
}

fn cells(value: &mut Value) -> Vec<&mut u8> {
    match value {
        Value::Text(text) => text.iter_mut().collect(),
        Value::Grid(rows) => rows.iter_mut().flatten().collect(),
        Value::Integer(_) | Value::Array(_) | Value::Blocks(_) | Value::Nothing => Vec::new(),
    }
}

/// Replaces each value with its rank, which makes it small and keeps the result of every
/// comparison.
fn replace_with_ranks(items: &mut [i128], unit: i128) {
    let mut ranked = items.to_vec();
    ranked.sort_unstable();
    ranked.dedup();

    for item in items {
        *item = unit * (1 + ranked.partition_point(|other| other < item) as i128);
    }
}

fn replace_all<'a, T: Copy + PartialEq + 'a>(
    items: impl IntoIterator<Item = &'a mut T>,
    old: T,
    new: T,
) {
    for item in items.into_iter().filter(|item| **item == old) {
        *item = new;
    }
}
