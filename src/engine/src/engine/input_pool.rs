//! Shares the cleaned copies of large inputs between jobs.
//!
//! A copy is lent to one case at a time, and is dropped if the program changed even its metadata.
//! So no submission can corrupt another's input, or use it to pass on a message.

use std::collections::{HashSet, VecDeque};
use std::sync::Mutex;

use tribunal_base::cache::Content;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_base::units::{GIB, MIB};
use tribunal_sandbox::{Blob, physical_memory};

use crate::compare::Mode;
use crate::problem::Snapshot;

/// A smaller input is copied about as fast as a program starts.
const MIN_SHARED_SIZE: u64 = MIB;
const MAX_POOL_SIZE: u64 = GIB / 2;

/// A file's digest, and whether it is used without cleaning.
type Key = (Digest, bool);

#[derive(Default)]
pub(crate) struct InputPool(Mutex<State>);

#[derive(Default)]
struct State {
    /// The inputs that have been used. A copy is kept only from its second use, so that a single
    /// job keeps none.
    used: HashSet<Key>,
    /// The copies that are not lent out, oldest first.
    idle: VecDeque<(Key, Blob)>,
}

impl InputPool {
    pub(crate) fn lend<T>(
        &self,
        problem: &Snapshot,
        input: &Content,
        work: impl FnOnce(&Blob) -> Result<T>,
    ) -> Result<T> {
        let copy = || input.read(|bytes| Ok(problem.cleaned(bytes)?));
        if input.len < MIN_SHARED_SIZE {
            return work(&copy()?);
        }

        let key = (input.digest, problem.rules.mode == Mode::Exact);
        let (idle, is_popular) = {
            let mut state = lock(&self.0);
            let found = state.idle.iter().position(|(other, _)| *other == key);
            (found.and_then(|at| state.idle.remove(at)), !state.used.insert(key))
        };
        let blob = idle.map_or_else(copy, |(_, blob)| Ok(blob))?;

        let before = blob.stamp()?;
        let value = work(&blob)?;
        if is_popular && blob.stamp()? == before {
            self.keep(key, blob);
        }
        Ok(value)
    }

    fn keep(&self, key: Key, blob: Blob) {
        let limit = MAX_POOL_SIZE.min(physical_memory() / 8);
        let mut state = lock(&self.0);

        state.idle.push_back((key, blob));
        while state.idle.iter().map(|(_, blob)| blob.len()).sum::<u64>() > limit {
            state.idle.pop_front();
        }
    }
}
