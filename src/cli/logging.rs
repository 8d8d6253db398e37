//! Sends `tracing` events to standard error if `TRIBUNAL_LOG` asks for them. Otherwise nothing is
//! set up, and an event costs one comparison.

use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::prelude::*;
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::text;
use tribunal_report::terminal;

/// The crates that users know as one part, and not by their modules.
const SINGLE_PARTS: [&str; 4] = ["sandbox", "shape", "report", "queue"];

pub fn start() -> Result<()> {
    let wanted = std::env::var("TRIBUNAL_LOG").unwrap_or_default();
    let wanted = wanted.trim().to_lowercase();
    if wanted.is_empty() {
        return Ok(());
    }

    // Any other word would be taken for a module's name, and match nothing.
    let is_ours = |targets: &Targets| targets.iter().all(|(name, _)| name.starts_with("tribunal"));
    let remedy = "set TRIBUNAL_LOG to a level, such as info or debug, or to tribunal::cache=debug";
    let targets: Targets = wanted.parse().ok().filter(is_ours).or_fault(Fault::Call, remedy)?;

    let lines = tracing_subscriber::fmt::layer().with_writer(|| Log);
    // A library's events may hold credentials.
    let is_wanted = filter_fn(move |event| {
        let target = event.target();
        target.starts_with("tribunal") && targets.would_enable(&part_name(target), event.level())
    });
    tracing_subscriber::registry().with(lines.with_filter(is_wanted)).init();
    Ok(())
}

/// The name by which users select a module's events, whichever crate it is in. For example,
/// `tribunal_base::cache` is `tribunal::cache`, and `tribunal_queue` is `tribunal::queue`.
fn part_name(module: &str) -> String {
    let Some(path) = module.strip_prefix("tribunal_") else { return module.into() };
    match path.split_once("::") {
        Some((library, inner)) if !SINGLE_PARTS.contains(&library) => format!("tribunal::{inner}"),
        Some(_) | None => format!("tribunal::{path}"),
    }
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
