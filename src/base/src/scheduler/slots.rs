//! Decides who gets the next free slot, and whose run is interrupted when a person waits too long.
//!
//! The next slot goes to the owner who holds the fewest, and among those to whoever has lately used
//! the least time. The caller passes the time in, so that every rule can be tested without waiting.

use std::collections::HashMap;
use std::thread::Thread;
use std::time::{Duration, Instant};

use super::{LONG_RUN, Owner};
use crate::cancel::Cancel;

/// Past usage decays exponentially: time that was used this long ago counts for about a third.
const USAGE_DECAY: Duration = Duration::from_secs(30);
/// A slot is kept this long for a person who has just given it up, since their next case follows
/// at once. Otherwise each of their cases would wait for one of somebody else's.
const RESERVATION_TIME: Duration = Duration::from_millis(100);
/// A person who holds no slot waits this long before a run is interrupted for them.
const PREEMPT_AFTER: Duration = Duration::from_secs(1);
/// A person waits this long for a run that has, or wants, the machine to itself.
const PREEMPT_EXCLUSIVE_AFTER: Duration = Duration::from_secs(4);
/// Interrupting owners' only runs may waste at most the machine's time divided by this.
const WASTE_RATIO: u32 = 10;

pub type Ticket = u64;

pub struct Request {
    pub owner: Owner,
    /// How many slots are wanted: one, or all of them for a run that must be alone.
    pub count: usize,
    /// How much of this work's time has been thrown away by earlier interruptions.
    pub lost: Duration,
    /// The scheduler cancels this token to interrupt the run.
    pub interrupt: Cancel,
    /// The scheduler unparks this thread when it grants the request.
    pub thread: Thread,
}

struct Entry {
    request: Request,
    ticket: Ticket,
    /// When the request began to wait or, once granted, to run.
    since: Instant,
    was_shared: bool,
}

/// What one owner holds now, and has used lately.
#[derive(Clone, Copy)]
struct Account {
    held: usize,
    /// The slot-seconds used, as of `updated_at`. The figure decays with time.
    used: f64,
    updated_at: Instant,
}

/// An owner's priority, lowest first: the slots that it holds, whether it is unattended, and the
/// microseconds that it has used lately.
type Rank = (usize, bool, u64);

pub(crate) struct Slots {
    total: usize,
    accounts: HashMap<Owner, Account>,
    waiting: Vec<Entry>,
    running: Vec<Entry>,
    /// The people who have just given up a slot, and when.
    reservations: Vec<(Owner, Instant)>,
    /// No owner's only run is interrupted before this.
    no_preemption_until: Option<Instant>,
    last_ticket: Ticket,
}

impl Account {
    fn used(&self, now: Instant) -> f64 {
        let kept = (-(now - self.updated_at).div_duration_f64(USAGE_DECAY)).exp();
        self.used * kept + self.held as f64 * USAGE_DECAY.as_secs_f64() * (1.0 - kept)
    }
}

impl Slots {
    pub fn new(total: usize) -> Self {
        Self {
            total,
            accounts: HashMap::new(),
            waiting: Vec::new(),
            running: Vec::new(),
            reservations: Vec::new(),
            no_preemption_until: None,
            last_ticket: 0,
        }
    }

    pub fn request(&mut self, request: Request, now: Instant) -> Ticket {
        self.last_ticket += 1;
        self.reservations.retain(|(owner, _)| *owner != request.owner);
        self.waiting.push(Entry {
            request,
            ticket: self.last_ticket,
            since: now,
            was_shared: false,
        });
        self.schedule(now);
        self.last_ticket
    }

    pub(crate) fn is_granted(&self, ticket: Ticket) -> bool {
        self.running.iter().any(|run| run.ticket == ticket)
    }

    pub fn was_shared(&self, ticket: Ticket) -> bool {
        self.running.iter().any(|run| run.ticket == ticket && run.was_shared)
    }

    /// Ends a run, or withdraws a request that still waits.
    pub fn release(&mut self, ticket: Ticket, now: Instant) {
        self.waiting.retain(|entry| entry.ticket != ticket);
        if let Some(at) = self.running.iter().position(|run| run.ticket == ticket) {
            let Request { owner, count, interrupt, .. } = self.running.remove(at).request;
            self.update_held(owner, now, |held| held - count);

            self.reservations.retain(|(other, _)| *other != owner);
            let is_waiting = self.waiting.iter().any(|entry| entry.request.owner == owner);
            if owner.is_interactive && !is_waiting && !interrupt.is_cancelled() {
                self.reservations.push((owner, now));
            }
        }
        self.schedule(now);
    }

    /// One of the owner's jobs is over, so no slot need be kept for its next case.
    pub fn leave(&mut self, owner: Owner, now: Instant) {
        self.reservations.retain(|(other, _)| *other != owner);
        if self.accounts.len() == self.accounts.capacity() {
            self.accounts.retain(|_, account| account.held > 0 || account.used(now) > 0.001);
        }
        self.schedule(now);
    }

    /// Grants every request that can be granted. Call this regularly while anybody waits, since the
    /// rules depend on elapsed time.
    pub(crate) fn schedule(&mut self, now: Instant) {
        self.reservations.retain(|(_, since)| now - *since < RESERVATION_TIME);
        self.end_exclusive_runs(now);

        while let Some((rank, at)) = (self.waiting.iter().enumerate())
            .map(|(at, entry)| (self.rank(entry.request.owner, now), at))
            .min()
        {
            let reserved =
                self.reservations.iter().filter(|(owner, _)| self.rank(*owner, now) < rank);
            let taken: usize = self.running.iter().map(|run| run.request.count).sum();
            if taken + reserved.count() + self.waiting[at].request.count > self.total {
                return self.interrupt_for(at, now);
            }
            self.grant(at, now);
        }
    }

    fn held(&self, owner: Owner) -> usize {
        self.accounts.get(&owner).map_or(0, |account| account.held)
    }

    fn used(&self, owner: Owner, now: Instant) -> Duration {
        Duration::from_secs_f64(self.accounts.get(&owner).map_or(0.0, |account| account.used(now)))
    }

    fn rank(&self, owner: Owner, now: Instant) -> Rank {
        (self.held(owner), !owner.is_interactive, self.used(owner, now).as_micros() as u64)
    }

    fn update_held(&mut self, owner: Owner, now: Instant, change: impl FnOnce(usize) -> usize) {
        let account =
            self.accounts.entry(owner).or_insert(Account { held: 0, used: 0.0, updated_at: now });
        *account = Account { held: change(account.held), used: account.used(now), updated_at: now };
    }

    fn grant(&mut self, at: usize, now: Instant) {
        let entry = self.waiting.remove(at);
        self.update_held(entry.request.owner, now, |held| held + entry.request.count);
        entry.request.thread.unpark();

        let was_shared = !self.running.is_empty();
        self.running.iter_mut().for_each(|run| run.was_shared = true);
        self.running.push(Entry { since: now, was_shared, ..entry });
    }

    /// Whether the waiter is a person who has nothing running and has waited for `timeout`.
    fn is_overdue(&self, waiter: &Entry, timeout: Duration, now: Instant) -> bool {
        let owner = waiter.request.owner;
        owner.is_interactive && now - waiter.since >= timeout && self.held(owner) == 0
    }

    /// Reduces a run that holds or wants the whole machine to one slot, if it keeps a person
    /// waiting too long.
    fn end_exclusive_runs(&mut self, now: Instant) {
        let overdue = self
            .waiting
            .iter()
            .filter(|waiter| self.is_overdue(waiter, PREEMPT_EXCLUSIVE_AFTER, now));
        let Some((rank, person)) = (overdue.map(|entry| entry.request.owner))
            .map(|owner| (self.rank(owner, now), owner))
            .max_by_key(|(rank, _)| *rank)
        else {
            return;
        };

        for at in 0..self.waiting.len() {
            if self.rank(self.waiting[at].request.owner, now) < rank {
                self.waiting[at].request.count = 1;
            }
        }
        if let [Entry { request, .. }] = &mut self.running[..]
            && request.owner != person
        {
            let (owner, spare) = (request.owner, std::mem::replace(&mut request.count, 1) - 1);
            self.update_held(owner, now, |held| held - spare);
        }
    }

    /// Interrupts one run to make room for the request at `at`, if that is from a person who has
    /// waited too long. The run will be repeated, so we choose the one that loses the least work.
    fn interrupt_for(&mut self, at: usize, now: Instant) {
        let is_making_room = self.running.iter().any(|run| run.request.interrupt.is_cancelled());
        if is_making_room || !self.is_overdue(&self.waiting[at], PREEMPT_AFTER, now) {
            return;
        }
        let runs = || self.running.iter().filter(|run| run.request.count == 1);

        // An owner with several runs keeps the oldest, and so always makes progress.
        let extra = runs().filter(|run| self.held(run.request.owner) > 1);
        if let Some(run) = extra.max_by_key(|run| (self.held(run.request.owner), run.since)) {
            return run.request.interrupt.cancel();
        }

        // An owner's only run is safe for twice the time that it has already lost, so it finishes
        // eventually.
        let used = self.used(self.waiting[at].request.owner, now);
        let long = runs().filter(|Entry { request, since, .. }| {
            now - *since >= LONG_RUN.max(2 * request.lost)
                && (!request.owner.is_interactive || self.used(request.owner, now) > 2 * used)
        });
        if let Some(run) = long.max_by_key(|run| run.since)
            && self.no_preemption_until.is_none_or(|until| now >= until)
        {
            run.request.interrupt.cancel();
            self.no_preemption_until =
                Some(now + (now - run.since) * WASTE_RATIO / self.total as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Machine {
        slots: Slots,
        now: Instant,
    }

    impl Machine {
        fn new(total: usize) -> Self {
            Self { slots: Slots::new(total), now: Instant::now() }
        }

        fn ask_again(&mut self, owner: Owner, count: usize, lost: Duration) -> (Ticket, Cancel) {
            let (interrupt, thread) = (Cancel::default(), std::thread::current());
            let request = Request { owner, count, lost, interrupt: interrupt.clone(), thread };
            (self.slots.request(request, self.now), interrupt)
        }

        fn ask(&mut self, owner: Owner, count: usize) -> (Ticket, Cancel) {
            self.ask_again(owner, count, Duration::ZERO)
        }

        fn pass(&mut self, milliseconds: u64) {
            self.now += Duration::from_millis(milliseconds);
            self.slots.schedule(self.now);
        }

        fn end(&mut self, run: &(Ticket, Cancel)) {
            self.slots.release(run.0, self.now);
        }

        fn runs(&self, run: &(Ticket, Cancel)) -> bool {
            self.slots.is_granted(run.0)
        }
    }

    #[test]
    fn whoever_has_lately_used_the_least_goes_next() {
        let [heavy, light, other] = [1, 2, 3].map(Owner::unattended);
        let mut machine = Machine::new(1);
        for (owner, milliseconds) in [(light, 100), (heavy, 3000)] {
            let run = machine.ask(owner, 1);
            machine.pass(milliseconds);
            machine.end(&run);
        }

        let run = machine.ask(other, 1);
        let (first, second) = (machine.ask(heavy, 1), machine.ask(light, 1));
        machine.pass(60_000);
        assert!(!run.1.is_cancelled());
        machine.end(&run);
        assert!(machine.runs(&second) && !machine.runs(&first));
    }

    #[test]
    fn a_person_takes_the_newest_of_anothers_slots_and_keeps_it_between_cases() {
        let [ann, bo] = [1, 2].map(Owner::person);
        let mut machine = Machine::new(2);
        let older = machine.ask(ann, 1);
        machine.pass(10);
        let newer = machine.ask(ann, 1);
        assert!(machine.runs(&older) && machine.runs(&newer));

        let case = machine.ask(bo, 1);
        machine.pass(900);
        assert!(!newer.1.is_cancelled());
        machine.pass(100);
        machine.pass(100);
        assert!(newer.1.is_cancelled() && !older.1.is_cancelled());

        machine.end(&newer);
        let again = machine.ask(ann, 1);
        machine.end(&case);
        machine.pass(5);
        let next_case = machine.ask(bo, 1);
        assert!(machine.runs(&next_case) && !machine.runs(&again));

        machine.end(&next_case);
        machine.slots.leave(bo, machine.now);
        assert!(machine.runs(&again));
    }

    #[test]
    fn an_only_run_gives_way_once_it_is_long_and_is_then_safe_for_longer() {
        let [ann, bo, cy] = [1, 2, 3].map(Owner::person);
        let mut machine = Machine::new(1);
        let (long, short) = (machine.ask(ann, 1), machine.ask(bo, 1));
        machine.pass(4900);
        assert!(!long.1.is_cancelled());
        machine.pass(100);
        assert!(long.1.is_cancelled());
        machine.end(&long);
        machine.end(&short);

        machine.pass(100_000);
        let (again, _) = (machine.ask_again(ann, 1, LONG_RUN), machine.ask(cy, 1));
        machine.pass(9900);
        assert!(!again.1.is_cancelled());
        machine.pass(100);
        assert!(again.1.is_cancelled());
    }

    #[test]
    fn a_rush_of_long_runs_is_seldom_interrupted() {
        let mut machine = Machine::new(2);
        let runs = [1, 2, 3, 4].map(|person| machine.ask(Owner::person(person), 1));
        machine.pass(5000);
        let interrupted: Vec<_> = runs.iter().filter(|run| run.1.is_cancelled()).collect();
        assert_eq!(interrupted.len(), 1);

        machine.end(interrupted[0]);
        machine.pass(20_000);
        assert_eq!(runs.iter().filter(|run| run.1.is_cancelled()).count(), 1);
    }

    #[test]
    fn a_run_stays_alone_unless_a_person_is_kept_waiting() {
        for (other, gets_in) in [(Owner::unattended(2), false), (Owner::person(2), true)] {
            let mut machine = Machine::new(2);
            let (alone, waiter) = (machine.ask(Owner::person(1), 2), machine.ask(other, 1));
            machine.pass(3900);
            assert!(!machine.runs(&waiter));

            machine.pass(100);
            assert_eq!(machine.runs(&waiter), gets_in);
            assert_eq!(machine.slots.was_shared(alone.0), gets_in);
            assert!(!alone.1.is_cancelled());
        }
    }

    #[test]
    fn a_request_to_run_alone_holds_up_its_owners_later_ones_until_it_is_withdrawn() {
        let mut machine = Machine::new(2);
        let [_, alone, later] = [1, 2, 1].map(|count| machine.ask(Owner::person(1), count));
        machine.pass(60_000);
        assert!(!machine.runs(&alone) && !machine.runs(&later));

        machine.end(&alone);
        assert!(machine.runs(&later));
    }
}
