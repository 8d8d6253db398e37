//! The fork server: a small, single-threaded process that forks a helper for each sandbox.
//!
//! Executing this binary again for each helper would cost milliseconds of dynamic linking. Forking
//! the running grader would copy its secrets, its memory peak and its threads' locks. So the server
//! is forked at the very start of `main`. Where that is not possible, or if the server was killed,
//! the binary is executed again to become one.
//!
//! A helper does not depend on the server once it runs. Each ends when its own socket closes.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::net::Shutdown;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, Once};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::process::{Pid, WaitOptions, wait, waitpid};
use tribunal_base::error::{Context, Result};
use tribunal_base::lock;

use crate::wire::{self, Setup};
use crate::{helper, os};

/// The name of the server and its helpers. It leaves out "tribunal", so that they survive
/// `pkill tribunal` and can clean up.
const PROCESS_NAME: &str = "judge-sandbox";

static SERVER: Mutex<Option<Server>> = Mutex::new(None);
static OPEN_CONNECTIONS: AtomicUsize = AtomicUsize::new(0);

/// The grader's handle on the fork server.
struct Server {
    socket: UnixStream,
    pid: Pid,
}

/// Forks the server, or becomes it if this process was executed for that.
pub(crate) fn start() {
    if std::env::args_os().next().is_some_and(|name| name == PROCESS_NAME) {
        serve();
    }
    if os::can_fork_server() {
        // After a failure, the first sandbox tries again by executing the binary.
        *lock(&SERVER) = Server::fork().ok();
    }
}

impl Server {
    fn fork() -> io::Result<Self> {
        let (socket, server_end) = UnixStream::pair()?;
        if let Some(pid) = os::fork()? {
            return Ok(Self::new(socket, pid));
        }

        drop(socket);
        let detach = move || {
            let null = File::options().write(true).open("/dev/null")?;
            rustix::stdio::dup2_stdin(server_end)?;
            rustix::stdio::dup2_stdout(&null)?;
            rustix::stdio::dup2_stderr(&null)?;
            rustix::process::setpgid(None, None)?;
            os::erase_arguments_and_environment(PROCESS_NAME)
        };
        if detach().is_ok() { serve() } else { exit() }
    }

    fn execute() -> io::Result<Self> {
        let (socket, server_end) = UnixStream::pair()?;
        let child = std::process::Command::new(os::own_executable()?)
            .arg0(PROCESS_NAME)
            .env_clear()
            .stdin(OwnedFd::from(server_end))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Ctrl-C goes to the terminal's process group, and helpers must survive it to clean up.
            .process_group(0)
            .spawn()?;
        Ok(Self::new(socket, Pid::from_child(&child)))
    }

    fn new(socket: UnixStream, pid: Pid) -> Self {
        static REGISTERED: Once = Once::new();
        // SAFETY: `stop_at_exit` is a C function that takes nothing and does not unwind.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(stop_at_exit) });
        Self { socket, pid }
    }

    fn stop(self) {
        let _ = self.socket.shutdown(Shutdown::Both);
        let _ = retry_on_intr(|| waitpid(Some(self.pid), WaitOptions::empty()));
    }
}

/// Reaps the server, so that it leaves no zombie in a container without an init, and so that `time`
/// counts what the programs used.
extern "C" fn stop_at_exit() {
    // The server waits for its helpers, and one whose socket is still open would never end.
    if let Ok(mut server) = SERVER.try_lock()
        && OPEN_CONNECTIONS.load(Ordering::SeqCst) == 0
        && let Some(server) = server.take()
    {
        server.stop();
    }
}

/// The grader's connection to one helper. Dropping it waits until the helper has cleaned up.
pub(crate) struct Connection {
    pub socket: UnixStream,
}

impl Connection {
    /// Asks the fork server for a new helper, and replaces the server if it has died.
    pub fn open(setup: &Setup) -> io::Result<Self> {
        let (socket, helper_end) = UnixStream::pair()?;
        let request = |server: &Server| wire::send(&server.socket, setup, &[helper_end.as_fd()]);

        let mut server = lock(&SERVER);
        match server.as_ref().map(request) {
            Some(Ok(())) => {}
            Some(Err(error)) if !wire::is_disconnected(&error) => return Err(error),
            Some(Err(_)) | None => {
                if let Some(dead) = server.take() {
                    dead.stop();
                }
                request(server.insert(Server::execute()?))?;
            }
        }

        OPEN_CONNECTIONS.fetch_add(1, Ordering::SeqCst);
        Ok(Self { socket })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The helper ends any run, removes its folders, and only then closes its own end.
        let _ = self.socket.shutdown(Shutdown::Write);
        let _ = io::copy(&mut self.socket, &mut io::sink());
        OPEN_CONNECTIONS.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The main loop of the server. Requests arrive on standard input.
fn serve() -> ! {
    extern "C" fn interrupt_poll(_: i32) {}

    let prepared = reset_inherited_state().and_then(|()| os::prepare_fork_server(PROCESS_NAME));
    // SAFETY: standard input is the server's socket, and nothing else in this process uses it.
    let requests = unsafe { UnixStream::from_raw_fd(0) };
    // SAFETY: the handler does nothing, so it may run at any point.
    unsafe { libc::signal(libc::SIGCHLD, interrupt_poll as extern "C" fn(i32) as usize) };

    loop {
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        if poll(&mut [PollFd::new(&requests, PollFlags::IN)], None) == Err(Errno::INTR) {
            continue;
        }

        let (setup, mut fds) = match wire::receive::<Setup>(&requests) {
            Ok(request) => request,
            Err(error) => {
                let is_grader_done = error.kind() == ErrorKind::UnexpectedEof;
                while is_grader_done && retry_on_intr(|| wait(WaitOptions::empty())).is_ok() {}
                exit();
            }
        };
        let Some(socket) = fds.pop().map(UnixStream::from) else { continue };

        match prepared.as_ref().map(|()| os::fork_helper(setup.level)) {
            Ok(Ok(Some(_helper))) => {}
            Ok(Ok(None)) => become_helper(socket, &setup),
            Ok(Err(error)) => helper::report_failure(&socket, &error),
            Err(error) => helper::report_failure(&socket, error),
        }
    }
}

fn become_helper(socket: UnixStream, setup: &Setup) -> ! {
    // SAFETY: restoring a default disposition installs no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
    // This replaces the server's socket with /dev/null, so that a helper cannot read its requests.
    if rustix::stdio::dup2_stdin(rustix::stdio::stdout()).is_ok() {
        helper::run(socket, setup);
    }
    exit()
}

/// Drops the descriptors, signal settings and folder that came from whoever started the grader.
fn reset_inherited_state() -> Result<()> {
    let listed = std::fs::read_dir(os::DESCRIPTOR_FOLDER).context("listing open descriptors")?;
    let open: Vec<i32> =
        listed.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect();

    // SAFETY: this process never returns to code that could own a descriptor above 2, default
    // dispositions install no handler, and a zeroed `sigset_t` is the empty set.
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
    Ok(rustix::process::chdir("/")?)
}

/// Ends a forked process without running the exit handlers that it copied from the grader.
fn exit() -> ! {
    signal_hook::low_level::exit(0)
}
