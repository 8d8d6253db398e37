//! Puts one level's means together: once for the helper, and again for each run.
//!
//! A program starts only after every step of confining it has succeeded.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Signal, WaitOptions};
use tribunal_base::error::{Context, Result};

use super::landlock::{Confinement, PathRules};
use super::namespaces::Namespaces;
use super::{Meter, Notifications, clone, procfs, syscall_rules, task_clock};
use crate::helper::continue_in_child;
use crate::scratch::Scratch;
use crate::spawn::{Launch, Started};
use crate::wire::Setup;
use crate::{Command, Level, MAX_TASKS, Pages};

pub(crate) struct Jail {
    isolation: Isolation,
    temp_dir: PathBuf,
    clock_key: task_clock::Key,
    pages: Pages,
}

enum Isolation {
    Namespaces(Namespaces),
    Landlock(PathRules),
    None,
}

impl Jail {
    /// Returns in a new process, which is the helper from then on.
    pub fn enter(setup: &Setup) -> Result<Self> {
        procfs::check_kernel()?;
        fix_addresses();
        if setup.pages == Pages::Small {
            // Programs inherit it.
            let _ = rustix::thread::disable_transparent_huge_pages(true);
        }
        let clock_key = task_clock::Key::random()?;

        let isolation = match setup.level {
            Level::Namespaces => {
                Isolation::Namespaces(Namespaces::enter(&setup.access, clock_key)?)
            }
            Level::Landlock => {
                become_reaper()?;
                syscall_rules::bind_helper(clock_key)?;
                Isolation::Landlock(PathRules::new(&setup.access)?)
            }
            Level::None => {
                become_reaper()?;
                syscall_rules::keep_output_blocking();
                Isolation::None
            }
        };
        Ok(Self {
            isolation,
            temp_dir: setup.temp_dir.clone().into(),
            clock_key,
            pages: setup.pages,
        })
    }

    /// Calls `run` where nothing of an earlier run can be seen.
    pub(crate) fn with_fresh_view(&self, run: impl FnOnce()) -> Result<()> {
        match &self.isolation {
            Isolation::Namespaces(namespaces) => namespaces.as_fresh_init(run)?,
            Isolation::Landlock(_) | Isolation::None => run(),
        }
        Ok(())
    }

    pub fn scratch(&self, capacity: u64) -> Result<Scratch> {
        match &self.isolation {
            Isolation::Namespaces(namespaces) => namespaces.mount_scratch(capacity),
            Isolation::Landlock(_) | Isolation::None => Scratch::on_disk(&self.temp_dir, capacity),
        }
    }

    /// The kernel's cap on tasks, where a run is counted apart from the user's other processes.
    /// The helper and two inits are in that count, and one more lets the excess be seen.
    pub(crate) fn task_limit(&self) -> Option<u64> {
        matches!(self.isolation, Isolation::Namespaces(_)).then_some(MAX_TASKS as u64 + 4)
    }

    pub(crate) fn dry_run(&self, scratch: &Scratch) -> Result<()> {
        let (pid, _) = self.in_confined_child(scratch, &mut || Ok(()))?;
        process::waitpid(Some(pid), WaitOptions::empty())?;
        Ok(())
    }

    pub fn spawn(&self, launch: &Launch, scratch: &Scratch) -> Result<(Started, Notifications)> {
        let execute = launch.executor();

        // The child shares this memory, and reports through it.
        let mut at = Instant::now();
        let mut set_up_cpu = Duration::ZERO;
        let mut refusal = None;
        let (pid, confinement) = self.in_confined_child(scratch, &mut || {
            launch.prepare()?;
            at = Instant::now();
            set_up_cpu = procfs::cpu_time(0).unwrap_or_default();
            refusal = Some(execute());
            Ok(())
        })?;

        let started = Started { pid, at, set_up_cpu, refusal };
        Ok((started, Notifications::new(pid, confinement, scratch.tmp())))
    }

    fn in_confined_child(
        &self,
        scratch: &Scratch,
        then: &mut dyn FnMut() -> io::Result<()>,
    ) -> Result<(Pid, Option<Confinement>)> {
        let mut confinement = None;
        let mut failure = None;
        let rules = match &self.isolation {
            Isolation::Landlock(rules) => Some(rules),
            Isolation::Namespaces(_) | Isolation::None => None,
        };

        // Descriptors are shared at first, so that those made while confining stay with the helper.
        let flags = if rules.is_some() { libc::CLONE_FILES } else { 0 };
        let mut steps = || {
            process::setpgid(None, None)?;
            confinement = rules.map(|rules| rules.confine_self(scratch)).transpose()?;
            process::set_parent_process_death_signal(Some(Signal::KILL))?;
            Result::<_>::Ok(then()?)
        };
        let pid =
            clone::vfork(flags, &mut || failure = steps().err()).context("starting a process")?;

        match failure {
            None => Ok((pid, confinement)),
            Some(error) => {
                process::waitpid(Some(pid), WaitOptions::empty())?;
                Err(error.context("confining a program"))
            }
        }
    }

    pub(crate) fn meter(&self, command: &Command, input_size: u64, began: Instant) -> Meter {
        Meter::new(command, self.pages, input_size, began, self.clock_key)
    }

    /// Call until no child is left.
    pub(crate) fn kill_all(&self, main: Pid) {
        if let Isolation::Namespaces(namespaces) = &self.isolation {
            return namespaces.kill_all();
        }

        // Under Landlock no process can leave the group, so this outruns any forking.
        let _ = process::kill_process_group(main, Signal::KILL);
        // Orphans come to the helper, and their ids are safe to use until it reaps them.
        for child in procfs::own_children().into_iter().filter_map(Pid::from_raw) {
            let _ = process::kill_process(child, Signal::KILL);
        }
    }
}

/// Returns in a new process, to which a run's orphans come.
fn become_reaper() -> Result<()> {
    continue_in_child(clone::fork(0)?)?;
    Ok(process::set_child_subreaper(Some(process::getpid()))?)
}

/// Makes runs repeatable. A system that refuses still judges correctly.
fn fix_addresses() {
    // SAFETY: `personality` takes and returns plain flags; all ones only reads them.
    unsafe {
        let current = libc::personality(0xffff_ffff);
        libc::personality((current.max(0) | libc::ADDR_NO_RANDOMIZE) as libc::c_ulong);
    }
}
