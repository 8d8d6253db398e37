//! Runs two programs with their pipes crossed, and establishes which of them ended the talk.
//!
//! The grader relays every byte. So it can hold back the end of the program's output until the
//! interactor has dealt with all that came before, and the first cause never depends on a race.

use std::collections::VecDeque;
use std::io::{ErrorKind, PipeWriter, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::capture::{Running, pipe, wait_for_any};
use super::client::lost;
use super::transcript::{Party, Transcript};
use super::wire::Request;
use super::{Command, Finished, Limit, Outcome, Sandbox, os};
use crate::base::cancel::Cancel;
use crate::base::error::Result;

/// Past this much that is unread, the speaker waits, as it would on a full pipe.
const INBOX_HOLDS: usize = 4 << 20;
const RECHECK: Duration = Duration::from_millis(10);

pub struct Dialogue {
    pub program: Finished,
    pub interactor: Finished,
    /// Whether the interactor ended with no sign yet that the program had.
    pub interactor_ended_first: bool,
    pub transcript: Transcript,
}

/// One side: its run, and what is on its way to it.
struct Side<'a> {
    run: Running<'a>,
    stdin: Option<PipeWriter>,
    inbox: VecDeque<u8>,
}

impl<'a> Side<'a> {
    fn begin(sandbox: &'a Sandbox, command: &Command, cancel: &'a Cancel) -> Result<Self> {
        let (theirs, stdin) = pipe().map_err(lost)?;
        rustix::io::ioctl_fionbio(&stdin, true)?;
        let run = Running::begin(sandbox, command, theirs.as_fd(), cancel)?;
        Ok(Self { run, stdin: Some(stdin), inbox: VecDeque::new() })
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.run.ended.as_ref().map(|ended| &ended.outcome)
    }

    fn deliver(&mut self) {
        while !self.inbox.is_empty() {
            match self.stdin.as_mut().map(|pipe| pipe.write(self.inbox.as_slices().0)) {
                Some(Ok(count)) => drop(self.inbox.drain(..count)),
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => return,
                _ => self.inbox.clear(),
            }
        }
    }

    fn has_room(&self) -> bool {
        self.inbox.len() < INBOX_HOLDS
    }

    fn watched(&self, listener: &Self) -> impl Iterator<Item = PollFd<'_>> + use<'_, 'a> {
        let writable = self.stdin.iter().filter(|_| !self.inbox.is_empty());
        self.run
            .watched(listener.has_room())
            .chain(writable.map(|pipe| PollFd::new(pipe, PollFlags::OUT)))
    }

    fn stop(&self) -> Result<()> {
        self.run.sandbox.send(&Request::Stop, &[])
    }
}

struct Relay<'a> {
    program: Side<'a>,
    interactor: Side<'a>,
    transcript: Transcript,
    /// When the program runs out of wall time. It moves by the time that the interactor takes.
    deadline: Instant,
    last_word: Instant,
    /// Set when the question "is the interactor waiting?" is out, to the last word before it.
    asked: Option<Instant>,
    buffer: Vec<u8>,
}

impl Dialogue {
    /// `accepts` is called once, at the interactor's end, and tells whether the program may go on.
    pub fn hold(
        (program, command): (&mut Sandbox, &Command),
        (interactor, interactor_command): (&mut Sandbox, &Command),
        cancel: &Cancel,
        mut accepts: impl FnMut(&Finished) -> bool,
    ) -> Result<Self> {
        // The relay keeps the wall limits, since it knows whose turn it is. These are backstops.
        let (wall, patience) = (command.limits.wall, interactor_command.limits.wall);
        let (mut command, mut interactor_command) = (command.clone(), interactor_command.clone());
        interactor_command.limits.wall = 4 * wall + 2 * patience;
        command.limits.wall = 4 * wall + patience;
        let seat = os::Seat::take();
        command.processor = seat.as_ref().map(|seat| seat.processor);
        interactor_command.processor = command.processor;
        let mut relay = Relay {
            interactor: Side::begin(interactor, &interactor_command, cancel)?,
            program: Side::begin(program, &command, cancel)?,
            transcript: Transcript::default(),
            deadline: Instant::now() + wall,
            last_word: Instant::now(),
            asked: None,
            buffer: vec![0; 16 << 10],
        };
        let (mut interactor_timed_out, mut rejected) = (false, false);
        let mut has_replied = false;
        let mut closed_at = None;
        while relay.program.outcome().is_none() || relay.interactor.outcome().is_none() {
            let now = Instant::now();
            let is_late = now >= relay.deadline && relay.program.outcome().is_none() && !rejected;
            let is_over = relay.program.run.has_said_all()
                && relay.interactor.inbox.is_empty()
                && closed_at.is_none();
            if let Some(ended) = &mut relay.interactor.run.ended {
                if interactor_timed_out && ended.outcome.stopped {
                    ended.outcome.broken.get_or_insert(Limit::Wall);
                }
                if !std::mem::replace(&mut has_replied, true) && !accepts(ended) {
                    rejected = true;
                    relay.program.stop()?;
                } else if !rejected
                    && relay.interactor.run.has_said_all()
                    && relay.program.inbox.is_empty()
                {
                    relay.program.stdin = None;
                }
            }
            let is_listening = relay.interactor.outcome().is_none();
            if is_over
                && is_listening
                && (relay.program.outcome().is_some_and(Outcome::succeeded)
                    || relay.interactor_waits()?)
            {
                (relay.interactor.stdin, closed_at) = (None, Some(now));
            } else if is_late && !rejected && (!is_listening || relay.interactor_waits()?) {
                relay.program.run.sandbox.send(&Request::Overdue(now - relay.deadline), &[])?;
            }
            let gives_up = closed_at
                .map(|closed| closed + patience)
                .filter(|_| is_listening && !interactor_timed_out);
            if gives_up.is_some_and(|at| now >= at) {
                interactor_timed_out = true;
                relay.interactor.stop()?;
            }
            let next_check = if is_late { now + RECHECK } else { relay.deadline };
            relay.pass_on(
                [Some(next_check), gives_up].into_iter().flatten().filter(|at| *at > now).min(),
            )?;
        }
        relay.listen(Party::Submission)?;
        let (program, mut interactor) =
            (relay.program.run.finish()?, relay.interactor.run.finish()?);
        if interactor_timed_out && interactor.outcome.stopped {
            interactor.outcome.broken.get_or_insert(Limit::Wall);
        }
        if !has_replied {
            accepts(&interactor);
        }
        Ok(Self {
            program,
            interactor,
            interactor_ended_first: closed_at.is_none(),
            transcript: relay.transcript,
        })
    }
}

impl Relay<'_> {
    /// Whether the interactor is known to be asleep with nothing new to read. If not, asks.
    fn interactor_waits(&mut self) -> Result<bool> {
        if self.asked.is_some() && !self.interactor.run.is_idle {
            return Ok(false);
        }
        if self.asked.take() == Some(self.last_word) {
            return Ok(true);
        }
        (self.asked, self.interactor.run.is_idle) = (Some(self.last_word), false);
        self.interactor.run.sandbox.send(&Request::ReportIdle, &[])?;
        Ok(false)
    }

    /// Waits for something to happen, or for `until`, and relays what was said.
    fn pass_on(&mut self, until: Option<Instant>) -> Result<()> {
        let timeout = until.map(|until| {
            until.saturating_duration_since(Instant::now()) + Duration::from_micros(100)
        });
        let ready = wait_for_any(
            self.program
                .watched(&self.interactor)
                .chain(self.interactor.watched(&self.program))
                .collect(),
            timeout,
            self.program.run.cancel,
        )?;
        self.program.run.attend(&ready)?;
        self.interactor.run.attend(&ready)?;
        self.listen(Party::Submission)?;
        self.listen(Party::Interactor)
    }

    fn listen(&mut self, speaker: Party) -> Result<()> {
        let (from, to) = match speaker {
            Party::Submission => (&mut self.program, &mut self.interactor),
            Party::Interactor => (&mut self.interactor, &mut self.program),
        };
        let heard = if to.has_room() { from.run.try_read(&mut self.buffer)? } else { None };
        let said = &self.buffer[..heard.unwrap_or(0)];
        if !said.is_empty() {
            let now = Instant::now();
            if speaker == Party::Interactor {
                self.deadline += now - self.last_word;
            }
            self.last_word = now;
            to.inbox.extend(said);
            self.transcript.record(speaker, said);
        }
        to.deliver();
        Ok(())
    }
}
