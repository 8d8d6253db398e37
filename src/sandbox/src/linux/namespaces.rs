//! The `namespaces` level. The helper enters user, mount, pid, net, ipc and uts namespaces once.
//! Each run gets a pid and a mount namespace of its own, whose init is the supervisor.
//!
//! A run's processes and mounts end with its init, so the next run sees nothing of them.

use std::cell::Cell;
use std::ffi::CString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustix::mount::{MountFlags, mount};
use rustix::process::{self, Gid, Pid, Signal, Uid, WaitOptions};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet};
use tribunal_base::error::{Context, Result, ensure};

use super::{clone, root, syscall_rules, task_clock};
use crate::helper::continue_in_child;
use crate::scratch::{self, Scratch};
use crate::{Access, MAX_FILES};

const NOBODY: u32 = 65534;

pub struct Namespaces {
    /// Links, and their targets, by which readable paths show through the fresh `/tmp`.
    links: Vec<(PathBuf, PathBuf)>,
    /// The last run's init, which has not been waited for.
    ending: Cell<Option<Pid>>,
}

impl Namespaces {
    /// Returns in a new process.
    pub fn enter(access: &Access, clock_key: task_clock::Key) -> Result<Self> {
        ensure!(kernel_version() >= (5, 14), Machine, "this level needs Linux 5.14 or later");

        let (mut mapped, mut tell_mapped) = io::pipe()?;
        let flags = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID;
        let flags = flags | libc::CLONE_NEWNET | libc::CLONE_NEWIPC | libc::CLONE_NEWUTS;
        let child = clone::fork(flags).context("creating a user namespace")?;
        if let Some(child) = child {
            let written =
                map_users(child).and_then(|as_root| tell_mapped.write_all(&[as_root.into()]));
            if let Err(error) = written {
                process::kill_process(child, Signal::KILL)?;
                process::waitpid(Some(child), WaitOptions::empty())?;
                return Err(error).context("mapping users into the namespace");
            }
        }
        drop(tell_mapped);
        continue_in_child(child)?;

        let mut as_root = [0];
        mapped.read_exact(&mut as_root)?;

        rustix::system::sethostname(b"judge").context("using the user namespace")?;
        let links = root::build(access)?;
        if as_root == [1] {
            become_nobody().context("giving up root")?;
        }
        process::set_parent_process_death_signal(Some(Signal::KILL))?;
        syscall_rules::bind_helper(clock_key)?;
        Ok(Self { links, ending: Cell::new(None) })
    }

    /// Calls `run` as process 1 of new pid and mount namespaces, which end with it.
    pub(crate) fn as_fresh_init(&self, run: impl FnOnce()) -> Result<()> {
        let mut run = Some(run);
        let mut has_returned = false;
        let flags = libc::CLONE_NEWPID | libc::CLONE_NEWNS | libc::CLONE_FILES;
        let init =
            clone::vfork(flags, &mut || has_returned = run.take().map(|run| run()).is_some())
                .context("creating a run's namespaces")?;

        if !has_returned {
            // SAFETY: `_exit` touches no memory, which a killed init may have left half changed.
            unsafe { libc::_exit(1) };
        }

        // Its programs are gone, so the next run need not wait while its mounts are taken down.
        if let Some(earlier) = self.ending.replace(Some(init)) {
            process::waitpid(Some(earlier), WaitOptions::empty())?;
        }
        Ok(())
    }

    /// Call as a run's init.
    pub(crate) fn mount_scratch(&self, capacity: u64) -> Result<Scratch> {
        root::mount_proc("/proc".as_ref())?;
        let options = CString::new(format!("size={capacity},nr_inodes={MAX_FILES},mode=755"))?;
        mount("tmpfs", scratch::MOUNT, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, &*options)
            .context("mounting the working folder")?;

        let scratch = Scratch::mounted_at(scratch::MOUNT, capacity)?;
        for (link, target) in &self.links {
            // A name under both /tmp and /dev/shm can show only one of them.
            let _ = std::os::unix::fs::symlink(target, link);
        }
        Ok(scratch)
    }

    pub(crate) fn kill_all(&self) {
        // Anywhere but in the init of our own pid namespace, -1 means all of the user's processes.
        assert!(process::getpid().is_init(), "only a run's init may signal every process");
        // SAFETY: a plain system call, confined to this namespace as just checked.
        unsafe { libc::kill(-1, libc::SIGKILL) };
    }
}

fn kernel_version() -> (u32, u32) {
    let name = rustix::system::uname();
    let release = name.release().to_string_lossy();
    let mut numbers =
        release.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
}

/// Returns whether the child is root and must still become someone else.
fn map_users(child: Pid) -> io::Result<bool> {
    let write =
        |file: &str, text: &str| fs::write(format!("/proc/{}/{file}", child.as_raw_pid()), text);
    let user = process::geteuid();
    let group = process::getegid();

    // Root in a container may own only some ids, and is then mapped as any user is.
    let all_ids = ["0 0 4294967295", "0 0 65536"];
    let map_all = |file| all_ids.iter().any(|ids| write(file, ids).is_ok());
    if user.is_root() && map_all("gid_map") && map_all("uid_map") {
        return Ok(true);
    }

    write("setgroups", "deny")?;
    write("uid_map", &format!("{NOBODY} {} 1", user.as_raw()))?;
    write("gid_map", &format!("{NOBODY} {} 1", group.as_raw()))?;
    Ok(false)
}

/// The kernel exempts root from its cap on processes. The helper keeps its capabilities in the
/// namespace. Programs keep only the one that lets them read what root made readable to them.
fn become_nobody() -> io::Result<()> {
    thread::set_capabilities_secure_bits(
        CapabilitiesSecureBits::NO_SETUID_FIXUP | CapabilitiesSecureBits::NO_ROOT,
    )?;
    thread::set_thread_groups(&[])?;
    thread::set_thread_gid(Gid::from_raw(NOBODY))?;
    thread::set_thread_uid(Uid::from_raw(NOBODY))?;

    let mut sets = thread::capabilities(None)?;
    sets.inheritable = CapabilitySet::DAC_OVERRIDE;
    thread::set_capabilities(None, sets)?;
    Ok(thread::configure_capability_in_ambient_set(CapabilitySet::DAC_OVERRIDE, true)?)
}
