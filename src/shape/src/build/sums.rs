//! Keeps values within the sums that they count towards, and makes exact sums come out.

use super::Builder;
use crate::expr::Expr;
use crate::obstacle::Step;
use crate::syntax::{Body, Sum};

impl<'a> Builder<'a> {
    pub(super) fn bind(&mut self, variable: usize, number: i128) -> Option<()> {
        self.values[variable] = number;

        for (id, sum) in self.shape.sums.iter().enumerate().filter(|(_, sum)| sum.last == variable)
        {
            self.totals[id] = self.totals[id].saturating_add(sum.term.eval(&self.values)?);
            if !sum.is_exact && self.totals[id] > sum.limit.eval(&self.values)? {
                return self.break_sum(id);
            }
        }
        Some(())
    }

    pub(super) fn meet_exact_sums(&mut self, body: &Body) -> Option<()> {
        let is_unmet = |&&id: &&usize| self.shape.sums[id].is_exact && self.left_of(id) != Some(0);
        body.sums.iter().find(is_unmet).map_or(Some(()), |&id| self.break_sum(id))
    }

    fn break_sum<T>(&mut self, id: usize) -> Option<T> {
        self.step = self.step.map(|step| Step { broken_sum: Some(id), ..step });
        None
    }

    fn left_of(&self, id: usize) -> Option<i128> {
        Some(self.shape.sums[id].limit.eval(&self.values)?.saturating_sub(self.totals[id]))
    }

    /// About how many more terms a sum will get after this one.
    fn terms_to_come(&self, sum: &Sum) -> i128 {
        let loops = self.loops.iter().skip(sum.depth);
        loops.fold(0usize, |left, &(count, own)| left.saturating_mul(count).saturating_add(own))
            as i128
    }

    fn sums_of(&self, variable: usize) -> impl Iterator<Item = (usize, &'a Sum)> + use<'a> {
        self.shape
            .sums
            .iter()
            .enumerate()
            .filter(move |(_, sum)| sum.term == Expr::Variable(variable))
    }

    /// The part of a range that the sums leave open.
    pub(super) fn within_sums(
        &mut self,
        variable: usize,
        ends: (i128, i128),
        is_fresh: bool,
    ) -> Option<(i128, i128)> {
        let (mut low, mut high) = (ends.0, self.highest_within(variable, ends.0, ends.1, is_fresh));

        for (id, sum) in self.sums_of(variable).filter(|(_, sum)| sum.is_exact) {
            let (left, to_come) = (self.left_of(id)?, self.terms_to_come(sum));
            low = low.max(left.saturating_sub(to_come.saturating_mul(ends.1)));
            high = high.min(left.saturating_sub(to_come.saturating_mul(ends.0)));
            if low > high {
                return self.break_sum(id);
            }

            // Or the first few would take it all.
            if is_fresh && ends.0 >= 0 {
                high = high.min(low.max(3 * left / (to_come + 1)));
            }
        }
        Some((low, high))
    }

    /// Moves an array's elements until their total suits its sums.
    pub(super) fn fit_total(
        &mut self,
        variable: usize,
        items: &mut [i128],
        (low, high): (i128, i128),
        is_fresh: bool,
    ) -> Option<()> {
        for (id, sum) in self.sums_of(variable) {
            let (left, to_come) = (self.left_of(id)?, self.terms_to_come(sum));
            let share = if is_fresh { left / (to_come + 1) } else { left };
            let floor = low * items.len() as i128;

            // Scaling keeps a fresh array's pattern.
            let total: i128 = items.iter().sum();
            if is_fresh && total > share {
                let divisor = (total - floor) / (share - floor).max(1) + 1;
                items.iter_mut().for_each(|item| *item = low + (*item - low) / divisor);
            }

            let mut lack = share - items.iter().sum::<i128>();
            if lack > 0 && !(sum.is_exact && to_come == 0) {
                continue;
            }
            let evenly = if is_fresh { lack / items.len().max(1) as i128 } else { 0 };
            for step in [Some(evenly), None] {
                for at in self.shuffled_indices(items.len()).into_iter().rev() {
                    let moved = (items[at] + step.unwrap_or(lack)).clamp(low, high);
                    lack -= moved - std::mem::replace(&mut items[at], moved);
                }
            }
        }
        Some(())
    }

    /// The highest value up to `high` that the sums leave room for. A fresh value takes only its
    /// share, so that the passes after it fit too.
    fn highest_within(
        &mut self,
        variable: usize,
        low: i128,
        mut high: i128,
        is_fresh: bool,
    ) -> i128 {
        for (id, sum) in self
            .shape
            .sums
            .iter()
            .enumerate()
            .filter(|(_, sum)| !sum.is_exact && sum.term.mentions(variable))
        {
            let left = sum
                .limit
                .eval(&self.values)
                .map_or(0, |limit| limit.saturating_sub(self.totals[id]));
            let share = if is_fresh { left / (self.passes_left as i128 + 1) } else { left };

            // The term's later variables are not chosen yet, so each counts as 1.
            for later in sum.term.variables().into_iter().filter(|&other| other > variable) {
                self.values[later] = 1;
            }

            let mut fits = |number| {
                self.values[variable] = number;
                sum.term.eval(&self.values).is_some_and(|term| term <= share)
            };
            let mut good = if fits(high) { high } else { low };
            while good < high {
                let middle = high - (high - good) / 2;
                if fits(middle) { good = middle } else { high = middle - 1 }
            }
        }
        high
    }
}
