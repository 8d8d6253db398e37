//! The helper process: this binary, started again under another name, serving one run at a time.
//!
//! It must stay small, so that programs inherit no memory peak from it, and single-threaded, so
//! that it may fork freely.

use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tribunal_base::error::{Context, Error, Result, fault};

use super::scratch::Scratch;
use super::spawn::Launch;
use super::supervise::supervise;
use super::wire::{self, Reply, Request, Setup};
use super::{Command, os};

/// Without "tribunal" in it, so that `pkill tribunal` leaves the helpers to clean up.
pub const NAME: &str = "judge-sandbox";

/// Call first in `main`. In a helper this serves the grader and exits; in the grader it returns.
pub fn enter() {
    let files = getrlimit(Resource::Nofile);
    let raised = files.maximum.unwrap_or(u64::MAX).min(10_240).max(files.current.unwrap_or(0));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..files });

    // SAFETY: restoring a default disposition runs no code of ours. Were SIGCHLD inherited as
    // ignored, children could not be waited for.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };

    // SAFETY: ignoring a signal runs no code. A write past a limit on files is then an error.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };

    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        // SAFETY: the grader passes the socket as standard input, which nothing else here uses.
        let socket = unsafe { UnixStream::from_raw_fd(0) };
        if let Err(error) = serve(&socket) {
            report_failure(&socket, &error);
        }
        std::process::exit(0);
    }
}

/// Whether this process was started with `signal` ignored, as `nohup` does with SIGHUP.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is plain data, and with no new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

fn report_failure(socket: &UnixStream, error: &Error) {
    let _ = wire::send(socket, &Reply::Failed(error.to_string()), &[]);
}

fn serve(socket: &UnixStream) -> Result<()> {
    forget_inheritance()?;
    let (setup, _) = wire::receive::<Setup>(socket)?;
    let jail = os::Jail::enter(&setup)?;
    // No controlling terminal, so none can be typed into.
    rustix::process::setsid().context("leaving the terminal's session")?;
    wire::send(socket, &Reply::Ready, &[])?;

    let mut placed = Vec::new();
    let mut kept = None;
    while let Ok((request, mut fds)) = wire::receive::<Request>(socket) {
        let run = match request {
            Request::Place(name) => {
                if let Some(fd) = fds.pop() {
                    placed.push((name, File::from(fd)));
                }
                continue;
            }
            // Meant for a run that has ended since.
            Request::Stop
            | Request::StopAfterResting(_)
            | Request::ReportIdle
            | Request::Overdue(_) => continue,
            Request::DryRun => None,
            Request::Run(command) => Some(command),
        };

        let last = kept.take();
        let placed = std::mem::take(&mut placed);
        jail.with_fresh_view(|| {
            let done = match run {
                Some(command) => run_one(socket, &jail, &command, fds, placed, last),
                None => dry_run(socket, &jail),
            };
            kept = done.unwrap_or_else(|error| {
                report_failure(socket, &error);
                None
            });
        })?;
    }
    Ok(())
}

/// Drops the descriptors and signal settings that came down from whoever started the grader.
fn forget_inheritance() -> Result<()> {
    let listed = std::fs::read_dir(os::OWN_DESCRIPTORS).context("listing open descriptors")?;
    let open: Vec<i32> =
        listed.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();

    // SAFETY: nothing in this process owns a descriptor above 2 yet, default dispositions run no
    // code of ours, and a zeroed `sigset_t` is the empty set.
    unsafe {
        for fd in open.into_iter().filter(|&fd| fd > 2) {
            libc::close(fd);
        }
        for signal in (1..=64).filter(|&signal| signal != libc::SIGPIPE) {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), std::ptr::null_mut());
    }

    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    Ok(())
}

fn dry_run(socket: &UnixStream, jail: &os::Jail) -> Result<Option<Scratch>> {
    // The folders are gone before the reply.
    jail.dry_run(&jail.scratch(1 << 20)?)?;
    wire::send(socket, &Reply::Ready, &[])?;
    Ok(None)
}

/// Returns the scratch folders, which last until the next run.
fn run_one(
    socket: &UnixStream,
    jail: &os::Jail,
    command: &Command,
    stdio: Vec<OwnedFd>,
    placed: Vec<(OsString, File)>,
    last: Option<Scratch>,
) -> Result<Option<Scratch>> {
    let stdio: [OwnedFd; 3] =
        stdio.try_into().map_err(|_| fault!(Machine, "out of file descriptors"))?;

    let placed_size = placed.iter().filter_map(|(_, file)| file.metadata().ok());
    let placed_size: u64 = placed_size.map(|file| file.len().next_multiple_of(64 << 10)).sum();
    let capacity = command.limits.files() + placed_size;
    let scratch =
        last.and_then(|last| last.reused(capacity)).map_or_else(|| jail.scratch(capacity), Ok)?;
    for (name, content) in placed {
        scratch.place(&name, content).context("filling the working folder")?;
    }

    if command.links_dev {
        std::os::unix::fs::symlink("/dev", scratch.work().join("dev"))
            .context("filling the working folder")?;
    }

    // Opened first, since a program could put a link in the folder's place.
    let by_descriptor = command.keep_folder && scratch.is_private_mount();
    let work = by_descriptor.then(|| File::open(scratch.work())).transpose()?;

    let launch = Launch::new(command, stdio, &scratch, jail.task_limit(), placed_size)?;
    let outcome = supervise(socket, jail, launch, command, &scratch)?;

    let attached: Vec<_> = work.iter().map(AsFd::as_fd).collect();
    wire::send(socket, &Reply::Done(outcome, scratch.work().into()), &attached)?;
    Ok(Some(scratch))
}

/// Call after a fork. The child returns and becomes the helper; the parent waits and exits.
///
/// A forked process has touched few pages, and leads no group, so it may start a session.
pub(crate) fn continue_in_child(child: Option<rustix::process::Pid>) -> Result<()> {
    if child.is_some() {
        // The grader learns of the helper's death when the last copy of the socket closes.
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        rustix::process::waitpid(child, rustix::process::WaitOptions::empty())?;
        std::process::exit(0);
    }
    Ok(())
}

/// Lets a crate's unit tests start sandboxes. A helper is the same executable started again, and a
/// test executable has no `main` that could call [`enter`], so it would run the tests once more.
#[macro_export]
macro_rules! enter_before_tests {
    () => {
        #[used]
        // SAFETY: the loader calls each function in this section before `main`, and this one takes nothing.
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
        static BEFORE_THE_TESTS: extern "C" fn() = $crate::enter_before_main;
    };
}

#[doc(hidden)]
pub extern "C" fn enter_before_main() {
    // SAFETY: ignoring a signal runs no code. Rust does the same on its way to `main`.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    enter();
}
