//! Writes the message of a compile error, and decides whether to compile a second time.
//!
//! A source can put any text into its compiler's output. So that text may add a hint or cost a
//! second compile, but it never decides a verdict.

use tribunal_base::text;
use tribunal_base::units::{Size, Time};
use tribunal_sandbox::{Limit, Limits, Outcome};

const OVER_A_LIMIT: &str = "the compiler exceeded";
const WAITED: &str = "the compiler was stopped, as it waited for something that never came";

/// How a compiler reports that one of its child processes reached the limit on files.
const OUT_OF_SPACE: [&str; 3] =
    ["no space left on device", "file size limit exceeded", "file too large"];
/// How a compiler reports that a child process was killed, or that a temporary file vanished.
const INTERFERENCE: [&str; 4] = [" signal terminated", "with signal", "signal: ", "tribunal-run-"];
/// How a compiler reports trouble with a precompiled header or a class archive.
const BAD_SHORTCUT: [&str; 8] = [
    OVER_A_LIMIT,
    "printed nothing",
    "PCH",
    "precompiled",
    "internal compiler error",
    "shared archive",
    "initialization of VM",
    "A fatal error has been detected",
];

pub fn explain(printed: &[u8], outcome: &Outcome, limits: &Limits) -> String {
    let printed = text::from_bytes(printed).trim_end().to_owned();

    // Lines with a bar quote the source.
    let mut unquoted_lines =
        printed.lines().filter(|line| !line.contains('|')).map(str::to_lowercase);
    let out_of_space =
        unquoted_lines.any(|line| OUT_OF_SPACE.iter().any(|words| line.contains(words)));
    let files = format!("its size limit of {} of files", Size(limits.files()));

    let limit = match outcome.broken {
        Some(Limit::Cpu) => format!("its time limit of {}", Time(limits.cpu)),
        Some(Limit::Wall) => format!("its wall time limit of {}", Time(limits.wall)),
        Some(Limit::Memory) => format!("its memory limit of {}", Size(limits.memory)),
        Some(Limit::Output) => format!("its limit of {} of messages", Size(limits.output)),
        Some(Limit::Files) => files,
        Some(Limit::Tasks) => "its limit on processes".into(),
        None if outcome.stopped => {
            let hint = "does the source include a device or a pipe?";
            return format!("{WAITED}; {hint}\n{printed}").trim_end().to_owned();
        }
        None if printed.is_empty() => {
            return format!("the compiler {} and printed nothing", outcome.exit);
        }
        None if out_of_space => {
            return format!("{printed}\nThe compiler may have exceeded {files}.");
        }
        None => return printed,
    };
    format!("{OVER_A_LIMIT} {limit}\n{printed}").trim_end().to_owned()
}

/// Whether the compiler had to be stopped, as it would have to be in any dialect.
pub(crate) fn exceeded_a_limit(message: &str) -> bool {
    message.starts_with(OVER_A_LIMIT) || message.starts_with(WAITED)
}

/// Whether the source should be compiled once more, and without any shortcut.
pub(crate) fn should_compile_again(message: &str, used_shortcut: bool) -> bool {
    let mentions = |signs: &[&str]| signs.iter().any(|words| message.contains(words));
    (mentions(&INTERFERENCE) && !exceeded_a_limit(message))
        || (used_shortcut && mentions(&BAD_SHORTCUT))
}
