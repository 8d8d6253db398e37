//! Reads the hard resource limits that the grader inherited, which it cannot raise for a program.

use rustix::process::{Resource, getrlimit};
use tribunal_base::units::{GIB, MIB, Size};

use crate::command::MAX_DESCRIPTORS;
use crate::{MAX_TASKS, os};

/// Runtimes reserve about this much address space that they never touch.
pub(crate) const RUNTIME_RESERVATION: u64 = 8 * GIB;

/// The hard limits of this process. A limit is `u64::MAX` where there is none.
#[derive(Clone, Copy)]
pub struct Inherited {
    pub(crate) stack: u64,
    pub(crate) address_space: u64,
    pub(crate) data: u64,
    pub(crate) cpu_seconds: u64,
    pub(crate) file_size: u64,
    pub(crate) descriptors: u64,
    pub(crate) tasks: u64,
}

impl Inherited {
    pub fn now() -> Self {
        let stack = hard_limit(Resource::Stack);
        Self {
            stack: if stack < os::MAX_STACK { stack } else { u64::MAX },
            address_space: hard_limit(Resource::As),
            data: hard_limit(Resource::Data),
            cpu_seconds: hard_limit(Resource::Cpu),
            file_size: hard_limit(Resource::Fsize),
            descriptors: hard_limit(Resource::Nofile),
            tasks: hard_limit(Resource::Nproc),
        }
    }

    /// How much address space a program can reserve.
    pub(crate) fn reservable(&self) -> u64 {
        self.address_space.min(self.data)
    }

    /// Returns a warning for each limit that is low enough for ordinary problems to run into.
    pub fn warnings(&self) -> Vec<String> {
        let all = [
            (self.stack < GIB, 's'),
            (self.address_space < RUNTIME_RESERVATION + 2 * GIB, 'v'),
            (self.data < RUNTIME_RESERVATION + 2 * GIB, 'd'),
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

    /// Describes the limit that `ulimit` sets with `flag`, and how to lift it.
    pub(crate) fn describe(&self, flag: char) -> String {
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
}

pub(crate) fn hard_limit(resource: Resource) -> u64 {
    getrlimit(resource).maximum.unwrap_or(u64::MAX)
}
