//! Lets only as many jobs into the queue as keep its workers busy. The rest wait here, so that a
//! large batch does not stand in front of everybody else who shares it. A person's first job goes
//! in at once, whoever else's are there.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread::{self, Thread};

use tribunal_base::lock;
use tribunal_base::scheduler::Owner;

use super::messages::Needs;

#[derive(Default)]
pub(crate) struct Gate(Mutex<HashMap<Needs, Line>>);

/// The jobs with the same needs.
#[derive(Default)]
struct Line {
    inside: Vec<Owner>,
    waiting: VecDeque<Thread>,
}

/// The calling thread's place in a line, and then in the queue, until it is dropped.
pub(crate) struct Place<'a> {
    gate: &'a Gate,
    needs: &'a Needs,
    owner: Owner,
    is_inside: bool,
}

/// A few more than the slots, so that none waits for its next job. With no slot, one job still goes
/// in, where a worker that cannot take it will see it and say why.
pub(crate) fn window(slots: usize) -> usize {
    (slots + slots.div_ceil(4)).max(1)
}

impl Gate {
    pub fn join<'a>(&'a self, needs: &'a Needs, owner: Owner) -> Place<'a> {
        lock(&self.0).entry(needs.clone()).or_default().waiting.push_back(thread::current());
        Place { gate: self, needs, owner, is_inside: false }
    }

    /// Each line's needs, and how many jobs have them.
    pub fn lines(&self) -> Vec<(Needs, usize)> {
        lock(&self.0)
            .iter()
            .map(|(needs, it)| (needs.clone(), it.inside.len() + it.waiting.len()))
            .collect()
    }

    /// How many of an owner's jobs are in the queue.
    pub(crate) fn count_inside(&self, owner: Owner) -> usize {
        lock(&self.0).values().flat_map(|line| &line.inside).filter(|it| **it == owner).count()
    }

    pub(crate) fn wake(&self) {
        lock(&self.0).values().for_each(Line::wake);
    }
}

impl Line {
    fn wake(&self) {
        self.waiting.front().inspect(|first| first.unpark());
    }
}

impl Place<'_> {
    /// If it cannot, its thread is unparked when that may have changed.
    pub(crate) fn try_to_enter(&mut self, slots: usize) -> bool {
        let mut lines = lock(&self.gate.0);
        let line = lines.entry(self.needs.clone()).or_default();

        let is_first = line.waiting.front().is_some_and(|it| it.id() == thread::current().id());
        let may_pass = self.owner.is_interactive && slots > 0 && !line.inside.contains(&self.owner);
        if may_pass || (is_first && line.inside.len() < window(slots)) {
            line.waiting.retain(|it| it.id() != thread::current().id());
            line.inside.push(self.owner);
            line.wake();
            self.is_inside = true;
        }
        self.is_inside
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut lines = lock(&self.gate.0);
        let line = lines.entry(self.needs.clone()).or_default();
        match line.inside.iter().position(|owner| self.is_inside && *owner == self.owner) {
            Some(at) => _ = line.inside.swap_remove(at),
            None => line.waiting.retain(|it| it.id() != thread::current().id()),
        }

        line.wake();
        if line.inside.is_empty() && line.waiting.is_empty() {
            lines.remove(self.needs);
        }
    }
}
