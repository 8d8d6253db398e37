//! Runs one command under limits and reports facts, never verdicts. See `docs/sandbox.md`.
//!
//! A [`Sandbox`] is the grader's handle on a helper process, which sets isolation up once and then
//! supervises one program after another. Its own failure is an error, never an [`Outcome`].

mod access;
mod blob;
mod capture;
mod client;
mod dialogue;
mod disturbance;
mod excuse;
mod helper;
mod level;
mod live;
mod pace;
mod policy;
mod scratch;
mod spawn;
mod stderr;
mod supervise;
mod transcript;
mod wire;

#[cfg(target_os = "linux")]
#[path = "linux/mod.rs"]
mod os;
#[cfg(not(target_os = "linux"))]
#[path = "portable.rs"]
mod os;

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use access::SYSTEM_PATH;
pub use blob::Blob;
pub use capture::Finished;
pub use client::{Sandbox, WorkFolder};
pub use dialogue::Dialogue;
pub use disturbance::Disturbance;
pub use excuse::{Failure, Inherited};
pub use helper::{enter, enter_before_main, is_ignored};
pub use level::Level;
pub use live::{Channel, Feed, Listener, Live};
pub use os::{out_of_memory_kills, own_executable, physical_memory};
pub use policy::Policy;
pub use scratch::without_its_folders;
pub use stderr::crash_cause;

use access::Access;

/// Processes and threads that one run may have at a time.
pub const MAX_TASKS: usize = 256;
/// Files and folders that one run may create.
pub const MAX_FILES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub cpu: Duration,
    pub wall: Duration,
    pub memory: u64,
    /// Bytes on standard output.
    pub output: u64,
}

impl Limits {
    /// Bytes in the working and temporary folders together.
    pub fn files(&self) -> u64 {
        self.output.max(64 << 20) + (1 << 20)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    Cpu,
    Wall,
    Memory,
    Output,
    Files,
    Tasks,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    /// The first is the absolute path of the program.
    pub args: Vec<OsString>,
    /// `NAME=value` entries, which join the fixed environment.
    pub env: Vec<OsString>,
    pub limits: Limits,
    pub stderr_to_stdout: bool,
    /// Whether the caller will read the working folder afterwards.
    pub keep_folder: bool,
    /// The one processor to run on, or else any.
    pub processor: Option<usize>,
    /// Whether `dev` in the working folder leads to `/dev`.
    pub links_dev: bool,
    /// Whether its time and memory will be reported. If not, they are only held to the limits.
    pub is_measured: bool,
    /// Whether the program is an executable that somebody handed in, and not one of a toolchain.
    pub is_prebuilt: bool,
    /// The run is stopped once it has gone this long without needing the processor or the disk.
    pub longest_rest: Option<Duration>,
}

impl Command {
    pub fn new(args: Vec<OsString>, env: Vec<OsString>, limits: Limits) -> Self {
        Self {
            args,
            env,
            limits,
            stderr_to_stdout: false,
            keep_folder: false,
            processor: None,
            links_dev: false,
            is_measured: true,
            is_prebuilt: false,
            longest_rest: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// The kernel refused the file as a program, with this error number.
    NotExecutable(i32),
}

/// What a run did, measured over its whole process tree.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Outcome {
    pub exit: Exit,
    /// The limit that was broken first.
    pub broken: Option<Limit>,
    /// Whether the caller ended the run.
    pub stopped: bool,
    pub cpu: Duration,
    pub wall: Duration,
    /// How long it was ready to run with no processor free. Measured only at the wall limit.
    pub starved: Duration,
    pub memory: u64,
    pub disk: Disk,
    /// Whether `memory` may count parts of huge pages that it never touched.
    pub may_be_padded: bool,
    /// Whether a file that it may read was replaced while it ran, which shuts it out of that file.
    pub lost_a_file: bool,
}

/// The size of the pages that a sandbox's programs get.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pages {
    /// Huge ones where the machine would give them outside, which is faster.
    Any,
    /// Which counts memory exactly.
    Small,
}

/// Where a run's folders were.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Disk {
    /// A file system that only the run could fill.
    Private,
    /// A shared one, with room for all that the run may write.
    Roomy,
    /// One with less, which the run might have filled and emptied again.
    Tight,
    /// One that had no room left at some time.
    Full,
    /// One from which the folders were missing at some time.
    Lost,
}

impl Outcome {
    /// A clean exit that used nothing.
    pub const INSTANT: Self = Self {
        exit: Exit::Code(0),
        broken: None,
        stopped: false,
        cpu: Duration::ZERO,
        wall: Duration::ZERO,
        starved: Duration::ZERO,
        memory: 0,
        disk: Disk::Private,
        may_be_padded: false,
        lost_a_file: false,
    };

    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0) && self.broken.is_none()
    }
}

impl std::fmt::Display for Exit {
    /// Completes a sentence about the program.
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let signal = match *self {
            Self::Code(code) => return write!(f, "exited with code {code}"),
            Self::NotExecutable(errno) => {
                let error = std::io::Error::from_raw_os_error(errno);
                return write!(f, "could not be executed: {error}");
            }
            Self::Signal(signal) => signal,
        };

        match signal_hook::low_level::signal_name(signal) {
            Some(name) => write!(f, "was ended by {name}")?,
            None => write!(f, "was ended by signal {signal}")?,
        }
        f.write_str(match signal {
            libc::SIGSEGV => " (segmentation fault)",
            libc::SIGABRT => " (aborted)",
            libc::SIGFPE => " (arithmetic error, such as division by zero)",
            libc::SIGBUS => " (bad memory access)",
            libc::SIGILL | libc::SIGTRAP => " (illegal instruction or trap)",
            libc::SIGPIPE => " (wrote to a closed pipe)",
            _ => "",
        })
    }
}

#[cfg(test)]
enter_before_tests!();
