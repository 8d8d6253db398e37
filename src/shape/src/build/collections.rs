//! Builds arrays, strings and grids.
//!
//! Each comes out with its exact size, and with its distinct values or counts of letters. A draft
//! that has these already is kept as it is.

use std::collections::HashSet;

use super::Builder;
use crate::edges;
use crate::expr::{Expr, LARGEST};
use crate::sampler::simplest;
use crate::syntax::{Array, Bounds, Letters};
use crate::value::Value;

/// For each ASCII character, the fewest and the most times that it may appear.
type AllowedCounts = [(i128, i128); 128];

impl Builder<'_> {
    pub(super) fn array(&mut self, array: &Array, draft: Value) -> Option<Vec<i128>> {
        let len = self.spend(self.size(&array.len)?)?;
        let is_fresh = draft == Value::Nothing;
        let mut items = if let Value::Array(items) = draft { items } else { Vec::new() };
        items.truncate(len);
        if len == 0 {
            return self.bind(array.variable, 0).map(|()| items);
        }

        self.set_index(array.index.as_ref(), len - 1)?;
        let ends = self.ends(&array.range)?;
        match &mut self.sampler {
            _ if array.index.is_some() => self.fill_by_index(array, &mut items, len)?,
            Some(sampler) if array.parents && is_fresh => {
                items = edges::random_parents(len, ends.0, sampler.random)
            }
            Some(sampler) => {
                let grain = sampler.grain(array.range.decimals.most);
                let drawn = sampler.array(len - items.len(), (ends.0 / grain, ends.1 / grain));
                items.extend(drawn.into_iter().map(|item| item * grain));
            }
            None => items.resize(len, simplest(ends)),
        }

        if array.distinct {
            items = self.make_distinct(items, ends)?;
        } else if array.parents {
            edges::repair_parents(&mut items, ends.0);
        } else if array.index.is_none() {
            items.iter_mut().for_each(|item| *item = (*item).clamp(ends.0, ends.1));
        }

        self.fit_total(array.variable, &mut items, ends, is_fresh)?;
        if array.sorted {
            items.sort_unstable();
        }
        self.bind(array.variable, items.iter().sum()).map(|()| items)
    }

    /// Where each element has a range of its own.
    fn fill_by_index(&mut self, array: &Array, items: &mut Vec<i128>, len: usize) -> Option<()> {
        for at in 0..len {
            self.set_index(array.index.as_ref(), at)?;
            let (low, high) = self.ends(&array.range)?;
            match (items.get_mut(at), &mut self.sampler) {
                (Some(item), _) => *item = (*item).clamp(low, high),
                (None, Some(sampler)) => items.push(sampler.integer(array.variable, (low, high))),
                (None, None) => items.push(simplest((low, high))),
            }
        }
        Some(())
    }

    /// Spreads the values apart and keeps their order, which is what most bugs depend on.
    fn make_distinct(
        &mut self,
        mut items: Vec<i128>,
        (low, high): (i128, i128),
    ) -> Option<Vec<i128>> {
        let len = items.len();
        if high - low + 1 < len as i128 {
            return None;
        }

        let mut seen = HashSet::new();
        if items.iter().all(|item| (low..=high).contains(item) && seen.insert(*item)) {
            return Some(items);
        }

        let mut order = self.shuffled_indices(len);
        order.sort_by_key(|&at| items[at]);

        let mut floor = low;
        for (rank, at) in order.into_iter().enumerate() {
            items[at] = items[at].clamp(floor, high - (len - 1 - rank) as i128);
            floor = items[at] + 1;
        }
        Some(items)
    }

    pub(super) fn text(
        &mut self,
        variable: usize,
        len: &Bounds,
        letters: &Letters,
        draft: Value,
    ) -> Option<Vec<u8>> {
        let text = if let Value::Text(text) = draft { Some(text) } else { None };

        let (low, high) = self.ends(len).filter(|(_, high)| *high >= 0)?;
        let mut draft_len = text.as_ref().map(|text| text.len() as i128);
        if let Some(pattern) = &letters.pattern {
            let ends = self.within_sums(variable, (low.max(0), high), text.is_none())?;
            let wanted = match (draft_len, &mut self.sampler) {
                (Some(len), _) => len.clamp(ends.0, ends.1),
                // Each of a few words should come up, however small the input.
                (None, Some(sampler)) if ends.1 <= 32 => sampler.random.between(ends.0, ends.1),
                (None, _) => self.fresh_integer(variable, ends),
            };
            draft_len = Some(pattern.nearest_len(wanted, ends)?);
        }
        let len = self.integer(variable, (low.max(0), high), draft_len)?;
        let len = self.spend(len.min(u32::MAX.into()) as usize)?;

        self.letters(text.unwrap_or_default(), len, 0, letters)
    }

    pub(super) fn grid(
        &mut self,
        height: usize,
        width: usize,
        letters: &Letters,
        draft: Value,
    ) -> Option<Vec<Vec<u8>>> {
        self.spend(height.saturating_mul(width + 1))?;

        let rows = if let Value::Grid(rows) = draft { rows } else { Vec::new() };
        let mut cells = Vec::new();
        for row in rows.into_iter().take(height) {
            let kept = &row[..row.len().min(width)];
            cells.extend_from_slice(kept);
            cells.extend(self.fresh_letters(width - kept.len(), 0, letters));
        }

        let cells = self.letters(cells, height * width, width, letters)?;
        Some((0..height).map(|row| cells[row * width..][..width].to_vec()).collect())
    }

    /// `width` is the length of a row, or 0 for a string.
    fn letters(
        &mut self,
        mut text: Vec<u8>,
        len: usize,
        width: usize,
        letters: &Letters,
    ) -> Option<Vec<u8>> {
        text.truncate(len);
        let is_fresh = text.is_empty();
        text.extend(self.fresh_letters(len - text.len(), width, letters));
        if let Some(pattern) = &letters.pattern {
            return pattern.repair(text, self.sampler.as_mut().map(|sampler| &mut *sampler.random));
        }
        if letters.counts.is_empty() {
            return Some(text);
        }

        let allowed = self.allowed_counts(letters, len, is_fresh)?;
        let order = self.shuffled_indices(len);
        repair_counts(text, &order, letters, &allowed)
    }

    /// Letters whose count has an upper bound are left for the repair to place.
    fn fresh_letters(&mut self, len: usize, width: usize, letters: &Letters) -> Vec<u8> {
        let is_scarce = |letter: &u8| {
            letters
                .counts
                .iter()
                .any(|(other, bounds)| other == letter && bounds.high != Expr::Number(LARGEST))
        };
        let common: Vec<_> =
            letters.alphabet.iter().copied().filter(|letter| !is_scarce(letter)).collect();
        let common = if common.is_empty() { &letters.alphabet } else { &common };

        match &mut self.sampler {
            Some(sampler) if len > 0 => sampler.letters(len, width, common),
            _ => vec![common[0]; len],
        }
    }

    fn allowed_counts(
        &mut self,
        letters: &Letters,
        len: usize,
        is_fresh: bool,
    ) -> Option<AllowedCounts> {
        let mut allowed = [(0, len as i128); 128];
        for (letter, bounds) in &letters.counts {
            let (mut low, high) = self.ends(bounds)?;

            // Otherwise a fresh text would always hold as few of a scarce letter as it may.
            let may_vary = is_fresh && (0..high).contains(&low) && high < len as i128;
            if may_vary && let Some(sampler) = &mut self.sampler {
                low += sampler.random.spread(high - low);
            }
            allowed[usize::from(*letter)] = (low, high);
        }
        Some(allowed)
    }

    /// Without a sampler they stay in order.
    pub(super) fn shuffled_indices(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..len).collect();
        if let Some(sampler) = &mut self.sampler {
            sampler.random.shuffle(&mut order);
        }
        order
    }
}

/// Replaces letters, at places taken in `order`, until every count is allowed.
fn repair_counts(
    mut text: Vec<u8>,
    order: &[usize],
    letters: &Letters,
    allowed: &AllowedCounts,
) -> Option<Vec<u8>> {
    let alphabet = || letters.alphabet.iter().map(|&letter| usize::from(letter));
    let mut counts = [0; 128];
    for &letter in &text {
        counts[usize::from(letter)] += 1;
    }

    // First letters that are too many give way, and then any that can be spared.
    'repair: for only_surplus in [true, false] {
        for &at in order {
            let old = usize::from(text[at]);
            let must_keep = if only_surplus { allowed[old].1 } else { allowed[old].0 };
            if counts[old] <= must_keep {
                continue;
            }

            let lacking = alphabet().find(|&letter| counts[letter] < allowed[letter].0);
            let with_room =
                || alphabet().find(|&letter| only_surplus && counts[letter] < allowed[letter].1);
            let Some(new) = lacking.or_else(with_room) else { break 'repair };

            text[at] = new as u8;
            counts[old] -= 1;
            counts[new] += 1;
        }
    }

    alphabet()
        .all(|letter| (allowed[letter].0..=allowed[letter].1).contains(&counts[letter]))
        .then_some(text)
}
