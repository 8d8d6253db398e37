//! Runs a native program under Valgrind, which finds leaks and misuse of the heap.
//!
//! LeakSanitizer needs `ptrace`, which the sandbox refuses, and a Makefile could leave it out.
//! Valgrind needs neither that nor a second build. Its exit code decides, and its report only words
//! the message.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::units::MIB;
use tribunal_base::{files, text};
use tribunal_sandbox::{Command, Exit, Limits};

use super::toolchain::Toolchain;
use super::{Program, SourceFile};

const OPTIONS: [&str; 7] = [
    "-q",
    // Otherwise a `.valgrindrc` could suppress every error.
    "--command-line-only=yes",
    "--vgdb=no",
    "--leak-check=full",
    "--show-leak-kinds=definite",
    "--errors-for-leak-kinds=definite",
    "--child-silent-after-fork=yes",
];
const ERROR_EXIT_CODE: u8 = 86;

const TIME_FACTOR: u32 = 20;
const START_UP_TIME: Duration = Duration::from_secs(3);
const MEMORY_FACTOR: u64 = 3;
const OWN_MEMORY: u64 = 256 * MIB;

/// Words in the first line of one of Valgrind's errors, and what we say instead.
const FINDINGS: [(&str, &str); 6] = [
    ("Invalid read", "reads memory that is out of bounds or freed"),
    ("Invalid write", "writes to memory that is out of bounds or freed"),
    ("Invalid free", "frees memory that was never allocated, or frees it twice"),
    ("Mismatched free", "frees memory in a way that does not match how it was allocated"),
    ("uninitialised", "uses a value that was never set"),
    ("overlap", "copies between ranges that overlap"),
];

/// One case's check.
#[derive(Clone)]
pub(super) struct MemoryCheck {
    valgrind: PathBuf,
    /// Valgrind exits with this if it found an error. It is never the code that the case wants.
    exit_code: u8,
}

pub(super) fn valgrind() -> Result<Toolchain> {
    let missing =
        "the problem checks memory with `valgrind`, which is not on PATH; install valgrind";
    let found = which::which("valgrind").ok().or_fault(Fault::MissingTool, missing)?;
    Ok(Toolchain::around(std::path::absolute(found)?))
}

impl Program {
    /// Lets the program run under Valgrind, if it is native code that has no sanitizer of ours.
    pub(super) fn add_valgrind(&mut self) -> Result<()> {
        if self.is_prebuilt || (self.language.is_c_or_cpp() && !self.language.is_debugging) {
            let valgrind = valgrind()?;
            self.toolchain.include(&valgrind);
            self.valgrind = Some(valgrind.tool);
        }
        Ok(())
    }
}

impl MemoryCheck {
    /// Returns `None` for a program that Valgrind is not used on.
    pub fn of(program: &Program, wanted_exit: u8) -> Option<Self> {
        let exit_code = ERROR_EXIT_CODE + u8::from(wanted_exit == ERROR_EXIT_CODE);
        Some(Self { valgrind: program.valgrind.clone()?, exit_code })
    }

    pub fn widen(limits: Limits) -> Limits {
        let [cpu, wall] = [limits.cpu, limits.wall].map(|time| time * TIME_FACTOR + START_UP_TIME);
        Limits { cpu, wall, memory: limits.memory * MEMORY_FACTOR + OWN_MEMORY, ..limits }
    }

    pub fn wrap(&self, mut command: Command) -> Command {
        let exit_code = format!("--error-exitcode={}", self.exit_code);
        // Valgrind would allow only 16 MiB of stack, and reserves all that it allows.
        let stack = format!("--main-stacksize={}", command.limits.memory.min(4096 * MIB));
        let options = OPTIONS.into_iter().chain([&*exit_code, &*stack]).map(OsString::from);
        command.args.splice(0..0, [self.valgrind.clone().into()].into_iter().chain(options));
        Command { is_prebuilt: false, ..command }
    }

    /// Describes the first error that Valgrind reported, with its place in the program's own files.
    pub fn finding(&self, exit: Exit, stderr: &[u8], own_files: &[&SourceFile]) -> Option<String> {
        if exit != Exit::Code(self.exit_code.into()) {
            return None;
        }
        let stderr = text::from_bytes(stderr);
        let mut report = stderr.lines().filter_map(|line| Some(line.split_once("== ")?.1));
        let what = report.find_map(|line| match line.split_once(" are definitely lost") {
            Some((size, _)) => Some(format!("leaks {} bytes", size.split(' ').next()?)),
            None => FINDINGS.iter().find(|(words, _)| line.contains(words)).map(|row| row.1.into()),
        })?;

        let is_own = |name: &str| own_files.iter().any(|file| files::name(file.path()) == name);
        let place = report.take_while(|line| line.starts_with("   ")).find_map(|frame| {
            let (name, line) = frame.strip_suffix(')')?.rsplit_once(" (")?.1.rsplit_once(':')?;
            is_own(&files::name(Path::new(name))).then(|| format!("{name}:{line}: "))
        });
        Some(text::fit(&format!("{}{what}", place.unwrap_or_default()), 200))
    }
}
