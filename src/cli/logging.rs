//! Sends `tracing` events to standard error if `TRIBUNAL_LOG` asks for them. Otherwise nothing is
//! set up, and an event costs one comparison.

use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::text;
use tribunal_report::terminal;

pub fn start() -> Result<()> {
    let wanted = std::env::var("TRIBUNAL_LOG").unwrap_or_default();
    let wanted = wanted.trim().to_lowercase();
    if wanted.is_empty() {
        return Ok(());
    }

    // Any other word would be taken for a module's name, and match nothing.
    let is_ours = |targets: &Targets| targets.iter().all(|(name, _)| name.starts_with("tribunal"));
    let remedy = "set TRIBUNAL_LOG to a level, such as info or debug, or to tribunal::cache=debug";
    let targets = wanted.parse().ok().filter(is_ours).or_fault(Fault::Call, remedy)?;

    let lines = tracing_subscriber::fmt::layer().with_writer(|| Log);
    // A library's events may hold credentials.
    let own = filter_fn(|event| event.target().starts_with("tribunal"));
    tracing_subscriber::registry().with(lines.with_filter(targets).with_filter(own)).init();
    Ok(())
}

/// Writes above any progress bar, and keeps names that others chose from reaching the terminal raw.
struct Log;

impl std::io::Write for Log {
    fn write(&mut self, event: &[u8]) -> std::io::Result<usize> {
        terminal::note(&(text::line(text::from_bytes(event).trim_end()) + "\n"));
        Ok(event.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
