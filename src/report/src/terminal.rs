//! Our own two streams: results go to stdout, and progress, warnings and errors go to stderr.
//!
//! All printing goes through here, so that it never tears the progress bar and piped output is
//! plain.

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use tribunal_base::error::{Context, Result};

/// The width that is used when the output is not a terminal.
pub(crate) const PIPED_COLUMNS: usize = 140;
const MIN_COLUMNS: usize = 60;

/// Returns the progress bar that is on the screen. Everything else is printed above it.
fn shown_bar() -> MutexGuard<'static, WeakProgressBar> {
    static BAR: LazyLock<Mutex<WeakProgressBar>> = LazyLock::new(Mutex::default);
    BAR.lock().expect("nothing panics while printing")
}

/// Writes a text in a single call. anstream's stripping stream would split it at every style.
fn write(mut stream: impl Write, choice: ColorChoice, text: &str) -> io::Result<()> {
    let plain = (choice == ColorChoice::Never).then(|| super::style::strip(text));
    let mut write = || {
        stream.write_all(plain.as_deref().unwrap_or(text).as_bytes()).and_then(|()| stream.flush())
    };

    match shown_bar().upgrade() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

/// Writes a result to stdout.
pub fn print(text: &str) -> Result<()> {
    static CHOICE: OnceLock<ColorChoice> = OnceLock::new();
    let choice = *CHOICE.get_or_init(|| AutoStream::choice(&io::stdout()));

    match write(io::stdout(), choice, text) {
        // A reader such as `head` has seen enough; the exit code still gives the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Clears the screen, or writes an empty line if stdout is not a terminal.
pub fn clear_screen() -> Result<()> {
    let gap = if io::stdout().is_terminal() { "\x1b[H\x1b[2J" } else { "\n" };
    write(io::stdout(), ColorChoice::Always, gap).context("cannot write to standard output")
}

/// Writes to stderr, and ignores a failure to do so.
pub fn note(text: &str) {
    let _ = write(io::stderr(), AutoStream::choice(&io::stderr()), text);
}

pub fn warn(warning: &str) {
    note(&super::style::warning(warning));
}

/// Returns the width to fit lines to. Use it only for text that goes to stdout or stderr.
pub fn columns() -> usize {
    static COLUMNS: OnceLock<usize> = OnceLock::new();
    *COLUMNS.get_or_init(|| match rustix::termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 => usize::from(size.ws_col).max(MIN_COLUMNS),
        _ => PIPED_COLUMNS,
    })
}

/// A progress bar on stderr, which is hidden unless that is a terminal. It clears itself when
/// dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(message: &str) -> Self {
        if !io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }

        let bar = ProgressBar::no_length()
            .with_style(style("{spinner} {wide_msg}"))
            .with_finish(ProgressFinish::AndClear);
        bar.set_message(tribunal_base::text::line(message));
        bar.enable_steady_tick(Duration::from_millis(100));

        *shown_bar() = bar.downgrade();
        Self(bar)
    }

    /// Replaces the message beside the bar.
    pub fn say(&self, message: &str) {
        self.0.set_message(tribunal_base::text::line(message));
    }

    /// Counts one more of `total` steps as done.
    pub fn step(&self, total: usize) {
        self.expect(total);
        self.0.inc(1);
    }

    /// Sets the number of steps, which turns the spinner into a bar.
    pub fn expect(&self, total: usize) {
        if !self.0.is_hidden() && self.0.length() != Some(total as u64) {
            self.0.set_length(total as u64);
            self.0.set_style(style("{spinner} [{bar:28}] {pos}/{len} {wide_msg}"));
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("a valid template").progress_chars("=> ")
}
