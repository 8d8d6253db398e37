//! Lets one thread of one process make an entry while the others wait for it.
//!
//! The lock only avoids duplicate work, since publishing is atomic anyway. So nobody waits for a
//! holder that has been suspended, and a file system without locks is not an error.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::location;
use crate::cancel::Cancel;
use crate::digest::Digest;
use crate::error::{Context, Result};
use crate::files;

pub(super) const LOCKS: &str = "locks";

const RETRY_INTERVAL: Duration = Duration::from_millis(5);
/// The holder touches the lock file this often, to show that it is still working.
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(500);
/// Waiters go ahead without the lock when it has not been touched for this long.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(4);

/// Calls `make` while holding the lock for `key`.
pub(super) fn with_lock<T>(
    root: &Path,
    key: Digest,
    cancel: &Cancel,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let folder = location::create(&root.join(LOCKS));
    let folder = folder.with_context(|| format!("cannot write to the cache {}", root.display()))?;
    let path = folder.join(key.short());
    let lock = File::create(&path).map_err(files::cannot_write(root))?;
    wait_for(&lock, cancel)?;

    let made = thread::scope(|scope| {
        let (_making, ended) = mpsc::channel::<()>();
        let lock = &lock;
        let _ = thread::Builder::new().spawn_scoped(scope, move || {
            while ended.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                let _ = lock.set_modified(SystemTime::now());
            }
        });
        make()
    });

    let _ = fs::remove_file(path);
    made
}

pub(super) fn is_locked(root: &Path, key: Digest) -> bool {
    let lock = File::open(root.join(LOCKS).join(key.short()));
    lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

fn wait_for(lock: &File, cancel: &Cancel) -> Result<()> {
    let mut last_beat = (None, Instant::now());

    while let Err(TryLockError::WouldBlock) = lock.try_lock() {
        let beat = lock.metadata()?.modified().ok();
        if beat != last_beat.0 {
            last_beat = (beat, Instant::now());
        } else if last_beat.1.elapsed() > HEARTBEAT_TIMEOUT {
            break;
        }

        cancel.check()?;
        thread::sleep(RETRY_INTERVAL);
    }
    Ok(())
}
