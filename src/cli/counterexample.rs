//! Saves a failing input whole, and words the command that runs the submission on it again.
//!
//! A file is named for its content, so none is ever replaced by another.

use std::path::{Path, PathBuf};

use tribunal_authoring::stress::StressTest;
use tribunal_base::digest::Digest;
use tribunal_base::error::Result;
use tribunal_base::{staging, text};
use tribunal_engine::judge::Counterexample;
use tribunal_report::terminal;

use super::options::SubmissionArgs;

/// How a submission was named on the command line.
pub struct Rerun<'a> {
    pub submission: Option<&'a Path>,
    pub program: &'a SubmissionArgs,
    pub problem: Option<&'a str>,
}

/// In the current folder or, if that cannot be written, in the temporary one.
pub fn save(input: &[u8]) -> Result<PathBuf> {
    let name = format!("failing-{}.txt", &Digest::of(input).short()[..6]);
    let save_in = |folder: PathBuf| -> Result<PathBuf> {
        let path = folder.join(&name);
        if !std::fs::read(&path).is_ok_and(|there| there == input) {
            staging::create_all(vec![staging::Staged::new(&path, input)?], None)?;
        }
        Ok(path)
    };

    // One of that name may have been edited since.
    save_in(PathBuf::new()).or_else(|_| {
        save_in(tempfile::Builder::new().prefix("tribunal-failing-").tempdir()?.keep())
    })
}

impl Rerun<'_> {
    /// What was found is still shown if it cannot be saved.
    pub fn keep(&self, found: &mut Counterexample, test: &StressTest) {
        let original = found.original.as_deref().map(save).transpose();
        let (path, original) = match save(&found.input_bytes).and_then(|it| Ok((it, original?))) {
            Ok(paths) => paths,
            Err(error) => return terminal::warn(&error.to_string()),
        };

        found.rerun = Some(self.command(&path, test));
        found.file = Some(path.display().to_string());
        found.original_file = original.map(|path| path.display().to_string());
    }

    fn command(&self, input: &Path, test: &StressTest) -> String {
        let mut words = vec!["tribunal".to_owned(), "run".into()];
        words.extend(self.submission.map(|path| path.display().to_string()));
        words.extend(["--input".into(), input.display().to_string()]);

        words.extend(self.problem.iter().flat_map(|name| ["--problem".into(), name.to_string()]));
        if !test.open.problem.config.cases.is_empty() {
            words.extend(["--case".into(), test.case.clone()]);
        }
        words.extend(self.program.flags());

        let command = self.program.command.iter().map(|word| word.to_string_lossy().into_owned());
        words.extend(self.submission.is_none().then(|| "--".into()).into_iter().chain(command));
        text::shell_line(&words)
    }
}
