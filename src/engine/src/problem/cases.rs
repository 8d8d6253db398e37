//! A case's name and files, and the cleaning that its files get before a program sees them.

use std::io::Read;
use std::path::PathBuf;

use tribunal_base::error::{Result, ensure};
use tribunal_base::units::GIB;
use tribunal_base::{clean, text};

use crate::compare::{CompareRules, Mode};

pub const MAX_CASE_SIZE: u64 = 2 * GIB;

/// The paths of a case's files. Either file may be missing.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// Where the input is, or where it belongs if it is missing.
    pub input: PathBuf,
    pub answer: PathBuf,
    pub has_input: bool,
    pub has_answer: bool,
}

/// Whether a file is a case's input or its answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Input,
    Answer,
}

/// Whether `case` is named `group`, or lies in the folder of that name.
pub fn is_within(case: &str, group: &str) -> bool {
    case.strip_prefix(group.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn is_sample(case: &str) -> bool {
    case.split('/').next().is_some_and(|group| group.eq_ignore_ascii_case("sample"))
}

/// Checks a case's name, which is a path under `tests/` and must not be able to leave that folder.
pub fn check_case_name(name: &str) -> Result<()> {
    let is_plain = |part: &str| {
        (1..=200).contains(&part.len())
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    ensure!(
        name.split('/').all(is_plain),
        Call,
        "`{}` cannot name a case; use parts such as `secret/big-1` that are not empty and do not start with a dot",
        text::line(name)
    );
    Ok(())
}

/// Returns a case file as programs receive it: in UTF-8 with LF line ends, unless the mode is
/// `exact`.
pub fn cleaned<'a>(rules: &CompareRules, content: impl Read + 'a) -> Box<dyn Read + 'a> {
    if rules.mode == Mode::Exact { Box::new(content) } else { Box::new(clean::case_file(content)) }
}

impl Case {
    pub(super) fn take_file(&mut self, path: PathBuf, role: Role) -> Result<()> {
        let (slot, found) = match role {
            Role::Input => (&mut self.input, &mut self.has_input),
            Role::Answer => (&mut self.answer, &mut self.has_answer),
        };
        ensure!(
            !*found,
            Problem,
            "{} and {} belong to one case; remove or rename one",
            slot.display(),
            path.display()
        );

        *slot = path;
        *found = true;
        Ok(())
    }
}
