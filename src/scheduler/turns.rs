//! Decides whose work starts next when many people's waits: they take turns, and work that nobody
//! is waiting for goes last.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread::{self, Thread};

use crate::base::lock;

pub struct Turns<T>(Mutex<State<T>>);

struct State<T> {
    people: HashMap<i64, Person<T>>,
    background: VecDeque<T>,
    running: usize,
    clock: u64,
    asker: Option<Thread>,
}

struct Person<T> {
    waiting: VecDeque<T>,
    running: usize,
    /// When they came, or their last work ended.
    since: u64,
}

/// Counts a piece of work as running until it is dropped.
pub struct Turn<'a, T> {
    turns: &'a Turns<T>,
    person: Option<i64>,
}

impl<T> Default for Turns<T> {
    fn default() -> Self {
        let (people, background) = Default::default();
        Self(Mutex::new(State { people, background, running: 0, clock: 0, asker: None }))
    }
}

impl<T> Turns<T> {
    pub fn push(&self, person: Option<i64>, work: T) {
        lock(&self.0).line_of(person).push_back(work);
    }

    /// Before that person's other work.
    pub fn push_first(&self, person: i64, work: T) {
        lock(&self.0).line_of(Some(person)).push_front(work);
    }

    /// How much of theirs waits or runs.
    pub fn load_of(&self, person: i64) -> usize {
        lock(&self.0).people.get(&person).map_or(0, |it| it.waiting.len() + it.running)
    }

    /// How much waits, and how much runs.
    pub fn counts(&self) -> (usize, usize) {
        let state = lock(&self.0);
        let waiting: usize = state.people.values().map(|it| it.waiting.len()).sum();
        (waiting + state.background.len(), state.running)
    }

    /// The next piece of work, unless `room` are running. One thread asks, and it is unparked when
    /// the answer may have changed.
    pub fn next(&self, room: usize) -> Option<(T, Turn<'_, T>)> {
        let mut state = lock(&self.0);
        state.asker = Some(thread::current());

        let (person, work) = if state.running < room { state.take()? } else { return None };
        Some((work, Turn { turns: self, person }))
    }
}

impl<T> State<T> {
    /// For adding to. The asker sees the addition, since it needs the lock.
    fn line_of(&mut self, person: Option<i64>) -> &mut VecDeque<T> {
        self.asker.iter().for_each(Thread::unpark);
        let Some(person) = person else { return &mut self.background };

        self.clock += 1;
        let new = Person { waiting: VecDeque::new(), running: 0, since: self.clock };
        &mut self.people.entry(person).or_insert(new).waiting
    }

    fn take(&mut self) -> Option<(Option<i64>, T)> {
        let waiting = self.people.iter_mut().filter(|(_, it)| !it.waiting.is_empty());
        let taken = match waiting.min_by_key(|(_, it)| (it.running, it.since)) {
            Some((&id, person)) => {
                person.running += 1;
                (Some(id), person.waiting.pop_front()?)
            }
            None => (None, self.background.pop_front()?),
        };
        self.running += 1;
        Some(taken)
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let state = &mut *lock(&self.turns.0);
        state.running -= 1;
        state.clock += 1;
        state.asker.iter().for_each(Thread::unpark);

        let Some((id, person)) = self.person.and_then(|id| Some((id, state.people.get_mut(&id)?)))
        else {
            return;
        };
        (person.running, person.since) = (person.running - 1, state.clock);
        if person.running == 0 && person.waiting.is_empty() {
            state.people.remove(&id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn people_take_turns_and_the_background_goes_last() {
        let turns = Turns::default();
        turns.push(None, "regrade");
        ["a1", "a2", "a3"].into_iter().for_each(|work| turns.push(Some(1), work));

        let first = turns.next(1).unwrap();
        assert!(turns.next(1).is_none());
        ["b1", "b2"].into_iter().for_each(|work| turns.push(Some(2), work));
        turns.push_first(2, "trial");
        assert_eq!((first.0, turns.load_of(1), turns.counts()), ("a1", 3, (6, 1)));
        drop(first);

        let rest = [(); 6].map(|()| turns.next(1).unwrap().0);
        assert_eq!(rest, ["trial", "a2", "b1", "a3", "b2", "regrade"]);
        assert_eq!((turns.load_of(1), turns.counts()), (0, (0, 0)));
    }
}
