//! Tells when the machine, and not the program, may be why a run failed.
//!
//! A hard limit that the grader inherited cannot be raised, and a shared disk can fill. Either makes
//! a right program fail, so a failure that one of them could explain is no verdict.

use memchr::memmem;
use rustix::process::{Resource, getrlimit};

use super::spawn::MAX_DESCRIPTORS;
use super::{Disk, Exit, Limit, Limits, MAX_TASKS, Outcome, os, scratch};
use crate::base::units::{GIB, MIB, Size};

/// Runtimes reserve about this much address space that they never touch.
const RESERVED: u64 = 8 * GIB;

/// A quota does not show in a disk's free space.
const OVER_QUOTA: &str = "quota exceeded";
const OUT_OF_SPACE: [&str; 2] = ["o space left on device", OVER_QUOTA];
const OUT_OF_MEMORY: [&str; 6] = ["memory", "Memory", "alloc", "mmap", "to map", "reserve"];
const CRASHED: [&str; 3] = ["egmentation fault", "overflowed its stack", "SIGSEGV"];

/// The hard limits of this process; `u64::MAX` where there is none.
#[derive(Clone, Copy)]
pub struct Inherited {
    stack: u64,
    address_space: u64,
    data: u64,
    cpu_seconds: u64,
    file_size: u64,
    descriptors: u64,
    tasks: u64,
}

/// A run that failed.
pub struct Failure<'a> {
    pub outcome: &'a Outcome,
    pub limits: &'a Limits,
    /// Its messages.
    pub said: &'a [u8],
    /// Whether an exit code other than 0 is its usual way of refusing, as with a compiler.
    pub may_refuse: bool,
}

impl Inherited {
    pub fn now() -> Self {
        let hard = |resource| getrlimit(resource).maximum.unwrap_or(u64::MAX);
        Self {
            stack: Some(hard(Resource::Stack)).filter(|it| *it < os::MAX_STACK).unwrap_or(u64::MAX),
            address_space: hard(Resource::As),
            data: hard(Resource::Data),
            cpu_seconds: hard(Resource::Cpu),
            file_size: hard(Resource::Fsize),
            descriptors: hard(Resource::Nofile),
            tasks: hard(Resource::Nproc),
        }
    }

    /// The most that a program can reserve.
    pub(super) fn reservable(&self) -> u64 {
        self.address_space.min(self.data)
    }

    pub(super) fn allows_file(&self, size: u64) -> bool {
        self.file_size >= size
    }

    /// One for each limit that usual problems could run into.
    pub fn warnings(&self) -> Vec<String> {
        let all = [
            (self.stack < GIB, 's'),
            (self.address_space < RESERVED + 2 * GIB, 'v'),
            (self.data < RESERVED + 2 * GIB, 'd'),
            (self.cpu_seconds < 120, 't'),
            (self.file_size < 256 * MIB, 'f'),
            (self.descriptors < MAX_DESCRIPTORS, 'n'),
            (self.tasks < 2 * MAX_TASKS as u64, 'u'),
        ];

        let low = all.into_iter().filter(|(is_low, _)| *is_low);
        low.map(|(_, flag)| {
            format!("a program that fails may get JE, under {}", self.describe(flag))
        })
        .collect()
    }

    /// `flag` is the shell's for the limit.
    fn describe(&self, flag: char) -> String {
        let limit = match flag {
            's' => format!("{} of stack", Size(self.stack)),
            'v' => format!("{} of address space", Size(self.address_space)),
            'd' => format!("{} of data", Size(self.data)),
            't' => format!("{} s of CPU time", self.cpu_seconds),
            'f' => format!("{} for a file", Size(self.file_size)),
            'n' => format!("{} open files", self.descriptors),
            _ => format!("{} processes", self.tasks),
        };
        format!("the inherited hard limit of {limit}; start from a shell without `ulimit -{flag}`")
    }

    /// The flag of a limit that could explain the failure.
    fn suspect(&self, failure: &Failure) -> Option<char> {
        let Failure { outcome, limits, may_refuse, .. } = failure;
        let needed = RESERVED + 2 * limits.memory;
        let cramped = [('v', self.address_space), ('d', self.data)]
            .into_iter()
            .find(|(_, limit)| *limit < needed)
            .map(|(flag, _)| flag);

        // A runtime that cannot start its threads may hang, and a thread may die unnoticed.
        match outcome.broken {
            Some(Limit::Wall) => return cramped,
            None if outcome.exit == Exit::Code(0) => {
                return cramped
                    .filter(|_| failure.mentions(&OUT_OF_MEMORY) || failure.mentions(&["thread"]));
            }
            None if !outcome.stopped => {}
            _ => return None,
        }

        // A shell reports a signal as 128 more than its number.
        let ended_by =
            |signal| [Exit::Signal(signal), Exit::Code(128 + signal)].contains(&outcome.exit);
        let overflowed =
            ended_by(libc::SIGSEGV) || ended_by(libc::SIGBUS) || failure.mentions(&CRASHED);
        let lacked_memory = !may_refuse
            || matches!(outcome.exit, Exit::Signal(_))
            || overflowed
            || failure.mentions(&OUT_OF_MEMORY);

        // The kernel counts CPU time in ticks, so on a busy machine its limit can come far too early.
        let share = if ended_by(libc::SIGKILL) || ended_by(libc::SIGXCPU) { 0.25 } else { 0.9 };
        let suspects = [
            ('t', outcome.cpu.as_secs_f64() >= share * self.cpu_seconds as f64),
            ('s', self.stack < limits.memory && overflowed),
            (cramped.unwrap_or('v'), cramped.is_some() && lacked_memory),
            (
                'f',
                self.file_size < limits.files()
                    && (ended_by(libc::SIGXFSZ)
                        || failure.mentions(&["ile too large", "ile size limit"])),
            ),
            ('n', self.descriptors < MAX_DESCRIPTORS && failure.mentions(&["oo many open files"])),
            (
                'u',
                self.tasks < 2 * MAX_TASKS as u64
                    && failure.mentions(&["temporarily unavailable", "thread"]),
            ),
        ];
        suspects.into_iter().find(|(_, is_suspect)| *is_suspect).map(|(flag, _)| flag)
    }
}

impl Failure<'_> {
    /// What on this machine could have caused it, with the remedy.
    pub fn excuse(&self) -> Option<String> {
        self.excuse_under(&Inherited::now())
    }

    fn excuse_under(&self, inherited: &Inherited) -> Option<String> {
        let lacked_space = match self.outcome.disk {
            Disk::Private => false,
            Disk::Roomy => self.mentions(&[OVER_QUOTA]),
            Disk::Tight => self.mentions(&OUT_OF_SPACE),
            Disk::Full => true,
            Disk::Lost => false,
        };
        if self.lost_its_folder() {
            return Some("its working folder was moved or deleted; set TMPDIR to a folder that is left alone".into());
        }
        if lacked_space && self.outcome.broken.is_none() {
            return Some(
                "the disk of its working folder was full; free some space, or set TMPDIR".into(),
            );
        }

        let limit = inherited.describe(inherited.suspect(self)?);
        let what = match self.outcome.exit {
            _ if self.outcome.broken.is_some() => "ran out of time".into(),
            Exit::Code(0) => "went wrong".into(),
            exit @ (Exit::Code(_) | Exit::Signal(_) | Exit::NotExecutable(_)) => exit.to_string(),
        };
        Some(format!("it {what}, perhaps because of {limit}"))
    }

    /// A compiler is seldom looked at, but it misses a file of its own only if somebody took it.
    fn lost_its_folder(&self) -> bool {
        let misses_a_file = |line: &[u8]| has(line, scratch::PREFIX) && has(line, "o such file");
        self.outcome.disk == Disk::Lost || (self.may_refuse && self.own_lines().any(misses_a_file))
    }

    fn mentions(&self, words: &[&str]) -> bool {
        self.own_lines().any(|line| words.iter().any(|word| has(line, word)))
    }

    /// Lines with a bar quote the source, which may say anything.
    fn own_lines(&self) -> impl Iterator<Item = &[u8]> {
        self.said.split(|&byte| byte == b'\n').filter(|line| !line.contains(&b'|'))
    }
}

fn has(line: &[u8], words: &str) -> bool {
    memmem::find(line, words.as_bytes()).is_some()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const NONE: Inherited = Inherited {
        stack: u64::MAX,
        address_space: u64::MAX,
        data: u64::MAX,
        cpu_seconds: u64::MAX,
        file_size: u64::MAX,
        descriptors: u64::MAX,
        tasks: u64::MAX,
    };
    const SECOND: Duration = Duration::from_secs(1);

    fn excuse(inherited: Inherited, exit: Exit, may_refuse: bool, said: &str) -> Option<String> {
        let limits = Limits { cpu: 5 * SECOND, wall: 9 * SECOND, memory: 256 * MIB, output: MIB };
        let disk = Disk::Tight;
        let outcome = Outcome {
            exit,
            broken: None,
            stopped: false,
            cpu: SECOND,
            wall: SECOND,
            memory: MIB,
            disk,
            may_be_padded: false,
        };
        Failure { outcome: &outcome, limits: &limits, said: said.as_bytes(), may_refuse }
            .excuse_under(&inherited)
    }

    #[test]
    fn a_limit_excuses_only_the_failures_that_it_can_cause() {
        let (segfault, refusal) = (Exit::Signal(libc::SIGSEGV), Exit::Code(1));
        let small_stack = Inherited { stack: 8 * MIB, ..NONE };
        let small_space = Inherited { address_space: GIB, ..NONE };

        for (inherited, exit, may_refuse, said, cause) in [
            (NONE, segfault, false, "", None),
            (small_stack, segfault, false, "", Some("ulimit -s")),
            (small_stack, refusal, false, "", None),
            (Inherited { stack: GIB, ..NONE }, segfault, false, "", None),
            (small_space, refusal, false, "", Some("ulimit -v")),
            (small_space, Exit::Code(0), false, "MemoryError", Some("ulimit -v")),
            (small_space, Exit::Code(0), false, "", None),
            (small_space, refusal, true, "error: expected `;`", None),
            (small_space, refusal, true, "virtual memory exhausted", Some("ulimit -v")),
            (Inherited { cpu_seconds: 1, ..NONE }, Exit::Signal(9), false, "", Some("ulimit -t")),
            (Inherited { cpu_seconds: 9, ..NONE }, Exit::Signal(9), false, "", None),
            (
                NONE,
                refusal,
                true,
                "can't create /t/tribunal-run-x/tmp/a.o: No such file",
                Some("moved"),
            ),
            (NONE, refusal, true, "a.c:1: fatal error: b.h: No such file", None),
            (NONE, refusal, false, "/t/tribunal-run-x/work/input.txt: No such file", None),
            (NONE, refusal, true, "as: No space left on device", Some("disk")),
            (NONE, refusal, true, " 1 | puts(\"No space left on device\")", None),
        ] {
            let found = excuse(inherited, exit, may_refuse, said);
            assert_eq!(found.is_some(), cause.is_some(), "{exit:?} {said}: {found:?}");
            assert!(found.unwrap_or_default().contains(cause.unwrap_or_default()));
        }
    }
}
