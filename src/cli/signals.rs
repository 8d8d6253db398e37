//! Turns Ctrl-C, SIGTERM and SIGHUP into cancelling, so that all work unwinds and cleans up.
//!
//! Cleaning up cannot make the process hard to end: a later Ctrl-C exits at once, and the other two
//! take their usual effect after a few seconds. If inherited as ignored, those two stay so.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::low_level;
use tribunal_base::cancel::Cancel;
use tribunal_base::error::Result;
use tribunal_base::lock;
use tribunal_sandbox as sandbox;

use super::Status;

/// A second Ctrl-C that comes sooner is the same one, as `timeout` sends each signal twice.
const ECHO: Duration = Duration::from_millis(500);
const CLEANING_UP: Duration = Duration::from_secs(10);

pub struct Signals {
    /// The last one, or 0. It is set at once, before a thread gets to cancel anything.
    received: Arc<AtomicUsize>,
    root: Arc<Mutex<Cancel>>,
}

impl Signals {
    pub fn catch() -> Result<Self> {
        let signals = Self { received: Arc::default(), root: Arc::default() };
        let mut caught = vec![SIGINT];
        caught.extend([SIGTERM, SIGHUP].into_iter().filter(|&it| !sandbox::is_ignored(it)));

        let mut arrivals = signal_hook::iterator::Signals::new(&caught)?;
        for signal in caught {
            signal_hook::flag::register_usize(signal, signals.received.clone(), signal as usize)?;
        }

        let root = signals.root.clone();
        thread::Builder::new().spawn(move || {
            let mut first = None;
            for signal in &mut arrivals {
                tracing::info!(signal, "cancelling");
                lock(&root).cancel();

                if signal != SIGINT {
                    thread::sleep(CLEANING_UP);
                    let _ = low_level::emulate_default_handler(signal);
                } else if first.get_or_insert_with(Instant::now).elapsed() > ECHO {
                    low_level::exit(Status::Interrupted as i32);
                }
            }
        })?;
        Ok(signals)
    }

    /// The token that a signal cancels.
    pub fn cancel(&self) -> Cancel {
        lock(&self.root).clone()
    }

    pub fn received(&self) -> Option<i32> {
        Some(self.received.load(Ordering::SeqCst) as i32).filter(|&signal| signal != 0)
    }

    /// Lets work go on after Ctrl-C under a new token, to save what was found.
    pub fn resume(&self) -> Cancel {
        let mut root = lock(&self.root);
        let forget = || {
            self.received.compare_exchange(SIGINT as usize, 0, Ordering::SeqCst, Ordering::SeqCst)
        };
        if root.is_cancelled() && forget().is_ok() {
            *root = Cancel::default();
        }
        root.clone()
    }

    /// Ends the process as SIGTERM or SIGHUP would have, so that its parent sees the same.
    pub fn pass_on(&self) {
        if let Some(signal) = self.received().filter(|&signal| signal != SIGINT) {
            let _ = low_level::emulate_default_handler(signal);
        }
    }
}
