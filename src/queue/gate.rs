//! Lets only as many jobs into the queue as keep its workers busy. The rest wait here, so that a
//! large batch does not stand in front of everybody else who shares it.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread::{self, Thread};

use super::messages::Needs;
use crate::base::lock;

#[derive(Default)]
pub struct Gate(Mutex<HashMap<Needs, Line>>);

/// The jobs with the same needs.
#[derive(Default)]
struct Line {
    inside: usize,
    waiting: VecDeque<Thread>,
}

/// The calling thread's place in a line, and then in the queue, until it is dropped.
pub struct Place<'a> {
    gate: &'a Gate,
    needs: &'a Needs,
    is_inside: bool,
}

/// A few more than the slots, so that none waits for its next job. With no slot, one job still goes
/// in, where a worker that cannot take it will see it and say why.
pub fn window(slots: usize) -> usize {
    (slots + slots.div_ceil(4)).max(1)
}

impl Gate {
    pub fn join<'a>(&'a self, needs: &'a Needs) -> Place<'a> {
        lock(&self.0).entry(needs.clone()).or_default().waiting.push_back(thread::current());
        Place { gate: self, needs, is_inside: false }
    }

    /// Each line's needs, and how many jobs have them.
    pub fn lines(&self) -> Vec<(Needs, usize)> {
        lock(&self.0)
            .iter()
            .map(|(needs, it)| (needs.clone(), it.inside + it.waiting.len()))
            .collect()
    }

    pub fn wake(&self) {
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
    pub fn try_to_enter(&mut self, slots: usize) -> bool {
        let mut lines = lock(&self.gate.0);
        let line = lines.entry(self.needs.clone()).or_default();

        let is_first = line.waiting.front().is_some_and(|it| it.id() == thread::current().id());
        if is_first && line.inside < window(slots) {
            line.waiting.pop_front();
            line.inside += 1;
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
        match self.is_inside {
            true => line.inside -= 1,
            false => line.waiting.retain(|it| it.id() != thread::current().id()),
        }

        line.wake();
        if line.inside == 0 && line.waiting.is_empty() {
            lines.remove(self.needs);
        }
    }
}
