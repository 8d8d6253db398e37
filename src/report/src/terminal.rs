//! The two streams: results go to stdout, and progress, warnings and errors to stderr.
//! Printing goes through here, so that it never tears the progress bar and piped output is plain.

use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use tribunal_base::error::{Context, Result};

/// The width of output that goes to no terminal.
pub(crate) const PIPED_COLUMNS: usize = 140;
const FEWEST_COLUMNS: usize = 60;

/// The progress bar on the screen, above which everything else is printed.
fn shown_bar() -> MutexGuard<'static, WeakProgressBar> {
    static BAR: LazyLock<Mutex<WeakProgressBar>> = LazyLock::new(Mutex::default);
    BAR.lock().expect("nothing panics while printing")
}

/// One write for the whole text, which the stripping stream would split at every style.
fn write(mut stream: impl Write, choice: ColorChoice, text: &str) -> io::Result<()> {
    let plain =
        (choice == ColorChoice::Never).then(|| anstream::adapter::strip_str(text).to_string());
    let mut write = || {
        stream.write_all(plain.as_deref().unwrap_or(text).as_bytes()).and_then(|()| stream.flush())
    };

    match shown_bar().upgrade() {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}

pub fn print(text: &str) -> Result<()> {
    static CHOICE: OnceLock<ColorChoice> = OnceLock::new();
    let choice = *CHOICE.get_or_init(|| AutoStream::choice(&io::stdout()));

    match write(io::stdout(), choice, text) {
        // A reader such as `head` has seen enough; the exit code still gives the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to standard output"),
    }
}

/// Clears a terminal, and in a file leaves a gap.
pub fn start_afresh() -> Result<()> {
    let gap = if io::stdout().is_terminal() { "\x1b[H\x1b[2J" } else { "\n" };
    write(io::stdout(), ColorChoice::Always, gap).context("cannot write to standard output")
}

pub fn note(text: &str) {
    let _ = write(io::stderr(), AutoStream::choice(&io::stderr()), text);
}

pub fn warn(warning: &str) {
    note(&super::style::warning(warning));
}

/// The width to fit lines to, for text that is meant for the terminal and for nothing else.
pub fn columns() -> usize {
    static COLUMNS: OnceLock<usize> = OnceLock::new();
    *COLUMNS.get_or_init(|| match rustix::termios::tcgetwinsize(io::stdout()) {
        Ok(size) if size.ws_col > 0 => usize::from(size.ws_col).max(FEWEST_COLUMNS),
        _ => PIPED_COLUMNS,
    })
}

/// A bar on stderr if that is a terminal, and otherwise nothing. It clears itself when dropped.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(doing: &str) -> Self {
        if !io::stderr().is_terminal() {
            return Self(ProgressBar::hidden());
        }

        let bar = ProgressBar::no_length()
            .with_style(style("{spinner} {wide_msg}"))
            .with_finish(ProgressFinish::AndClear);
        bar.set_message(tribunal_base::text::line(doing));
        bar.enable_steady_tick(Duration::from_millis(100));

        *shown_bar() = bar.downgrade();
        Self(bar)
    }

    pub fn say(&self, doing: &str) {
        self.0.set_message(tribunal_base::text::line(doing));
    }

    /// Counts one more of `total` steps as done.
    pub fn step(&self, total: usize) {
        self.expect(total);
        self.0.inc(1);
    }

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
