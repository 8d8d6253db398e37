//! Prepares a process for starting sandboxes. This must happen before anything else in `main`.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::fork_server;

/// Call this first in `main`, before the program starts a thread or reads a secret.
///
/// It raises the limit on open files, and forks the small process from which sandboxes are started.
/// If this executable was started again to replace that process, the call does that job and never
/// returns.
pub fn enter() {
    let files = getrlimit(Resource::Nofile);
    let raised = files.maximum.unwrap_or(u64::MAX).min(10_240).max(files.current.unwrap_or(0));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(raised), ..files });

    // If SIGCHLD were inherited as ignored, children could not be waited for.
    // SAFETY: restoring a default disposition installs no handler.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };

    // A write past the limit on file size should be an error, and not end the grader.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };

    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    use_built_in_name_services();

    fork_server::start();
}

/// Keeps a static binary from loading the plug-ins that `/etc/nsswitch.conf` names. They are built
/// for the machine's C library, and can crash under the different one that is linked in.
#[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and no other thread is looking a name up.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}

/// Whether this process ignores `signal`, as one that `nohup` started ignores SIGHUP.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: `sigaction` is plain data, and with no new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// Lets a crate's unit tests start sandboxes. A test executable has no `main` of ours that could
/// call [`enter`], so this has the loader call it.
#[macro_export]
macro_rules! enter_before_tests {
    () => {
        #[used]
        // SAFETY: the loader calls each pointer in this section, and this one is to a C function
        // that needs no arguments.
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
        static BEFORE_THE_TESTS: extern "C" fn() = $crate::enter_before_main;
    };
}

#[doc(hidden)]
pub extern "C" fn enter_before_main() {
    // Rust's runtime ignores SIGPIPE too, but it has not started yet.
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    enter();
}
