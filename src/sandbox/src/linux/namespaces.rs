//! The `namespaces` level. The helper enters user, mount, pid, net, ipc and uts namespaces once.
//! Each run gets a pid and a mount namespace of its own, whose init is the supervisor.
//!
//! A run's processes and mounts end with its init, so the next run sees nothing of them.

use std::cell::Cell;
use std::ffi::CString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use rustix::mount::{MountFlags, mount, mount_remount};
use rustix::process::{self, Gid, Pid, Uid, WaitOptions};
use rustix::thread::{self, CapabilitiesSecureBits, CapabilitySet};
use tribunal_base::error::{Context, Result, ensure};

use super::syscall_rules::HelperKey;
use super::{clone, root, syscall_rules};

use crate::scratch::{self, Scratch};
use crate::{Access, MAX_FILES};

const NOBODY: u32 = 65534;

const SCRATCH_FLAGS: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);

pub(super) struct Namespaces {
    /// The links, and their targets, by which readable paths show through each fresh `/tmp`.
    links: Vec<(PathBuf, PathBuf)>,
    /// The previous run's init, which has not been reaped yet.
    previous_init: Cell<Option<Pid>>,
    /// The size of the latest run's file system. The next run most likely needs the same.
    capacity: Cell<u64>,
}

/// Forks a helper into new namespaces. Returns its id in the parent, and `None` in the helper.
pub(super) fn fork() -> Result<Option<Pid>> {
    ensure!(kernel_version() >= (5, 14), Machine, "this level needs Linux 5.14 or later");

    // Only a process outside the user namespace can map all of root's ids, so the child waits.
    let (mut mapped, mut tell_mapped) = io::pipe()?;
    let flags = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID;
    let flags = flags | libc::CLONE_NEWNET | libc::CLONE_NEWIPC | libc::CLONE_NEWUTS;
    let Some(child) = clone::fork_into(flags).context("creating a user namespace")? else {
        drop(tell_mapped);
        if mapped.read_exact(&mut [0]).is_err() {
            signal_hook::low_level::exit(1);
        }
        return Ok(None);
    };

    map_users(child).context("mapping users into the namespace")?;
    tell_mapped.write_all(&[0])?;
    Ok(Some(child))
}

impl Namespaces {
    /// Builds the root that programs see, and gives up privileges. Call it in the child of [`fork`].
    pub fn enter(access: &Access, key: HelperKey) -> Result<Self> {
        rustix::system::sethostname(b"judge").context("using the user namespace")?;
        let links = root::build(access)?;
        if process::geteuid().is_root() {
            become_nobody().context("giving up root")?;
        }
        syscall_rules::install_shared_filter(key)?;
        Ok(Self { links, previous_init: Cell::new(None), capacity: Cell::new(64 << 10) })
    }

    /// Calls `run` as process 1 of new pid and mount namespaces, which end with it.
    pub fn as_fresh_init<T>(&self, run: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut body = Some(|| self.mount_for_run().and_then(|()| run()));
        let mut result = None;
        let flags = libc::CLONE_NEWPID | libc::CLONE_NEWNS | libc::CLONE_FILES;
        let init = clone::vfork(flags, &mut || result = body.take().map(|body| body()))
            .context("creating a run's namespaces")?;

        // An init that was killed may have left the shared memory half changed, so nothing is safe.
        let Some(result) = result else { signal_hook::low_level::exit(1) };

        // This init is reaped one run later, so that nobody waits while its mounts are taken down.
        if let Some(previous) = self.previous_init.replace(Some(init)) {
            process::waitpid(Some(previous), WaitOptions::empty())?;
        }
        result
    }

    fn mount_for_run(&self) -> Result<()> {
        root::mount_proc("/proc".as_ref())?;
        let capacity = self.capacity.get();
        let options = CString::new(format!("size={capacity},nr_inodes={MAX_FILES},mode=755"))?;
        mount("tmpfs", scratch::MOUNT, "tmpfs", SCRATCH_FLAGS, &*options)
            .context("mounting the working folder")?;

        Scratch::mounted(capacity).with_folders()?;
        for (link, target) in &self.links {
            // If a name exists under both /tmp and /dev/shm, only one of the two can be shown.
            let _ = std::os::unix::fs::symlink(target, link);
        }
        Ok(())
    }

    /// Returns the run's folders, with room for `capacity` bytes. Call it as a run's init.
    pub fn resize_scratch(&self, capacity: u64) -> Result<Scratch> {
        if self.capacity.get() != capacity {
            mount_remount(scratch::MOUNT, SCRATCH_FLAGS, format!("size={capacity}"))
                .context("mounting the working folder")?;
            self.capacity.set(capacity);
        }
        Ok(Scratch::mounted(capacity))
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

/// Maps root to itself, with all other ids, and any other user to `nobody`.
fn map_users(child: Pid) -> io::Result<()> {
    let write =
        |file: &str, text: &str| fs::write(format!("/proc/{}/{file}", child.as_raw_pid()), text);
    let user = process::geteuid();
    let group = process::getegid();

    // Root in a container may own only some ids, and is then mapped as any user is.
    let all_ids = ["0 0 4294967295", "0 0 65536"];
    let map_all = |file| all_ids.iter().any(|ids| write(file, ids).is_ok());
    if user.is_root() && map_all("gid_map") && map_all("uid_map") {
        return Ok(());
    }

    write("setgroups", "deny")?;
    write("uid_map", &format!("{NOBODY} {} 1", user.as_raw()))?;
    write("gid_map", &format!("{NOBODY} {} 1", group.as_raw()))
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
