//! The graph of which of a project's files use which.
//!
//! It is built once, from the names that files offer and want. It has a bit for each pair of files,
//! so a search costs the same however many names join them.

use std::collections::HashMap;

use super::Part;

/// A bit set of parts, by index.
#[derive(Clone)]
struct Set(Vec<u64>);

impl Set {
    fn empty(count: usize) -> Self {
        Self(vec![0; count.div_ceil(64)])
    }

    fn insert(&mut self, part: usize) {
        self.0[part / 64] |= 1 << (part % 64);
    }

    /// Adds the parts of `other`, and calls `on_new` for each new one, in order.
    fn add(&mut self, other: &Self, mut on_new: impl FnMut(usize)) {
        for (at, (own, others)) in self.0.iter_mut().zip(&other.0).enumerate() {
            let mut new = others & !*own;
            *own |= new;
            while new != 0 {
                on_new(64 * at + new.trailing_zeros() as usize);
                new &= new - 1;
            }
        }
    }
}

/// For each part, the others that offer a name which it wants.
pub(crate) struct Uses(Vec<Set>);

impl Uses {
    pub fn new(parts: &[Part]) -> Self {
        let mut offered_by: HashMap<_, Vec<_>> = HashMap::new();
        for (at, part) in parts.iter().enumerate() {
            part.offered().for_each(|name| offered_by.entry(name).or_default().push(at));
        }

        // Where many parts offer a name, a set of them is smaller than their list.
        let empty = Set::empty(parts.len());
        let set_of = |parts: &[usize]| {
            let mut set = empty.clone();
            parts.iter().for_each(|&part| set.insert(part));
            set
        };
        let common = offered_by.iter().filter(|(_, parts)| parts.len() > empty.0.len());
        let common: HashMap<_, _> = common.map(|(name, parts)| (name, set_of(parts))).collect();

        let used_by = |(user, part): (usize, &Part)| {
            let mut used = empty.clone();
            for name in part.wanted() {
                match (common.get(&name), offered_by.get(&name)) {
                    (Some(set), _) => used.add(set, drop),
                    (None, parts) => {
                        parts.into_iter().flatten().for_each(|&part| used.insert(part))
                    }
                }
            }
            used.0[user / 64] &= !(1 << (user % 64));
            used
        };
        Self(parts.iter().enumerate().map(used_by).collect())
    }

    /// For each part, whether another one that `counts` uses it.
    pub fn used(&self, counts: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut seen = Set::empty(self.0.len());
        let mut is_used = vec![false; self.0.len()];
        for user in (0..self.0.len()).filter(|&user| counts(user)) {
            seen.add(&self.0[user], |part| is_used[part] = true);
        }
        is_used
    }

    /// Returns `start` and then, nearest first, the parts that it reaches through those that
    /// `may_help`.
    pub(crate) fn reached_from(
        &self,
        start: usize,
        may_help: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut seen = Set::empty(self.0.len());
        seen.insert(start);

        let mut reached = vec![start];
        let mut next = 0;
        while let Some(&user) = reached.get(next) {
            seen.add(&self.0[user], |part| reached.extend(may_help(part).then_some(part)));
            next += 1;
        }
        reached
    }
}
