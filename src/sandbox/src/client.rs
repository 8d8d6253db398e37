//! The grader's side of a sandbox: starts the helper and sends it work.
//!
//! A helper never outlives its [`Sandbox`], and inherits none of the grader's environment.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use tribunal_base::error::{Error, Fault, Result, fault};

use super::wire::{self, Reply, Request, Setup};
use super::{Access, Blob, Command, Disturbance, Level, Live, Outcome, Pages, helper, os};

pub struct Sandbox {
    socket: UnixStream,
    helper: Child,
    pub pages: Pages,
    pub live: Option<Arc<Live>>,
    /// Of the last run.
    pub(super) disturbance: Cell<Option<Disturbance>>,
}

/// The working folder that a run left. It lasts until the sandbox's next run.
pub struct WorkFolder {
    pub path: PathBuf,
    _keeps_it_mounted: Option<OwnedFd>,
}

impl WorkFolder {
    /// The regular file of this name. A link that the program left is not followed.
    pub fn open(&self, name: &str) -> Result<Option<File>> {
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let inside = |folder: OwnedFd, part| rustix::fs::openat(folder, part, flags, Mode::empty());
        let folder = rustix::fs::open(self.path.join("."), flags, Mode::empty());
        let opened = folder.and_then(|folder| name.split('/').try_fold(folder, inside));

        let file = match opened {
            Ok(file) => File::from(file),
            Err(error @ (Errno::MFILE | Errno::NFILE | Errno::NOMEM | Errno::IO)) => {
                return Err(Error::from(error).context(format!("cannot read {name}")));
            }
            // Anything else is down to what the program left there.
            Err(_) => return Ok(None),
        };
        Ok(file.metadata()?.is_file().then_some(file))
    }

    pub fn start_of(&self, name: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let Some(file) = self.open(name)? else { return Ok(None) };
        let mut start = Vec::new();
        file.take(most as u64).read_to_end(&mut start)?;
        Ok(Some(start))
    }
}

pub(super) fn lost(error: io::Error) -> Error {
    fault!(Machine, "the sandbox's helper process failed: {error}")
}

impl Sandbox {
    pub fn start(level: Level, access: &Access, pages: Pages) -> Result<Self> {
        let spawn = || {
            let (socket, theirs) = UnixStream::pair()?;
            let helper = std::process::Command::new(os::own_executable()?)
                .arg0(helper::NAME)
                .env_clear()
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                // Out of the terminal's group, so that Ctrl-C leaves it to clean up.
                .process_group(0)
                .spawn()?;
            let sandbox = Self { socket, helper, pages, live: None, disturbance: Cell::new(None) };

            let temp_dir = std::path::absolute(std::env::temp_dir())?.into();
            let setup = Setup { level, access: access.clone(), pages, temp_dir };
            wire::send(&sandbox.socket, &setup, &[])?;
            Ok(sandbox)
        };

        let sandbox = spawn().map_err(lost)?;
        sandbox.receive()?;
        Ok(sandbox)
    }

    pub(super) fn dry_run(&self) -> Result<()> {
        self.send(&Request::DryRun, &[])?;
        self.receive().map(drop)
    }

    /// What was done to the last run from outside.
    pub fn disturbance(&self) -> Option<Disturbance> {
        self.disturbance.take()
    }

    /// Puts a copy of `content` into the next run's working folder.
    pub fn place(&mut self, name: &OsStr, content: &Blob) -> Result<()> {
        self.send(&Request::Place(name.to_owned()), &[content.open().map_err(lost)?.as_fd()])
    }

    pub(super) fn begin(&self, command: Command, stdio: [BorrowedFd; 3]) -> Result<()> {
        self.send(&Request::Run(command), &stdio)
    }

    pub(super) fn send(&self, request: &Request, fds: &[BorrowedFd]) -> Result<()> {
        wire::send(&self.socket, request, fds).map_err(lost)
    }

    /// The next reply, which has an outcome if the run has ended.
    pub(super) fn receive(&self) -> Result<Option<(Outcome, WorkFolder)>> {
        match wire::receive(&self.socket).map_err(lost)? {
            (Reply::Ready | Reply::Idle, _) => Ok(None),
            (Reply::Failed(reason), _) => Err(Error::new(Fault::Machine, reason)),
            (Reply::Done(outcome, path), mut fds) => {
                let fd = fds.pop();
                let path = match &fd {
                    Some(fd) => Path::new("/proc/self/fd").join(fd.as_raw_fd().to_string()),
                    None => path.into(),
                };
                Ok(Some((outcome, WorkFolder { path, _keeps_it_mounted: fd })))
            }
        }
    }

    /// Readable when a reply is waiting.
    pub(super) fn replies(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Drop for Sandbox {
    /// The helper ends any run and cleans up when its socket closes, as it does if the grader dies.
    fn drop(&mut self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = self.helper.wait();
    }
}
