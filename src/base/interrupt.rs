//! Turns Ctrl-C into an error, so that work unwinds and cleans up. A second Ctrl-C exits at once.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::SIGINT;

use crate::base::error::Interrupted;

struct Watch {
    pressed: Arc<AtomicBool>,
    wakeup: UnixStream,
}

static WATCH: OnceLock<Watch> = OnceLock::new();

/// Starts catching Ctrl-C. Until then it ends the process, which suits a prompt for typed input.
pub fn catch() -> io::Result<()> {
    if WATCH.get().is_none() {
        let pressed = Arc::new(AtomicBool::new(false));
        let (wakeup, sender) = UnixStream::pair()?;
        signal_hook::flag::register_conditional_shutdown(SIGINT, 130, pressed.clone())?;
        signal_hook::flag::register(SIGINT, pressed.clone())?;
        signal_hook::low_level::pipe::register(SIGINT, sender)?;
        WATCH.get_or_init(|| Watch { pressed, wakeup });
    }
    Ok(())
}

pub fn check() -> Result<(), Interrupted> {
    match WATCH.get() {
        Some(watch) if watch.pressed.load(Ordering::Relaxed) => Err(Interrupted),
        _ => Ok(()),
    }
}

/// Lets work go on after Ctrl-C, to save what was found. No other thread may be polling.
pub fn forget() {
    if let Some(watch) = WATCH.get().filter(|watch| watch.pressed.swap(false, Ordering::Relaxed)) {
        let _ = io::Read::read(&mut &watch.wakeup, &mut [0; 16]);
    }
}

/// Becomes readable on Ctrl-C and stays so, which wakes every thread that polls it.
pub fn wakeup() -> Option<BorrowedFd<'static>> {
    WATCH.get().map(|watch| watch.wakeup.as_fd())
}
