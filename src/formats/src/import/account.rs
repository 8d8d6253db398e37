//! The one way of saying what an import did not take.
//!
//! What is *left* changes no verdict. What is *lost* may, and fails the import unless the user accepts
//! that. What is *refused* leaves no problem worth having. No file or key goes unnamed.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tribunal_base::error::{Detail, Result, bail, fault};
use tribunal_base::remedy::Remedy;
use tribunal_base::{files, text};

use super::draft::Draft;

const NAMES_SHOWN: usize = 12;

pub(crate) fn refuse<T>(feature: &str) -> Result<T> {
    bail!(
        Problem,
        "it uses {feature}, which Tribunal cannot judge correctly; remove that from the package"
    )
}

impl Draft<'_> {
    /// Counts a file, or all that is in a folder, as accounted for.
    pub(crate) fn settle(&self, path: &Path) {
        self.settled.borrow_mut().insert(path.to_owned());
    }

    pub fn leave(&mut self, path: &Path, reason: &str) {
        self.settle(path);
        self.left.push(format!("{}: {reason}", self.relative(path)));
    }

    pub(crate) fn lose(&mut self, what: impl Display) {
        let what = what.to_string();
        if !self.lost.contains(&what) {
            self.lost.push(what);
        }
    }

    pub(crate) fn lose_file(&mut self, path: &Path, reason: &str) {
        self.settle(path);
        self.lose(format!("{}: {reason}", self.relative(path)));
    }

    /// `known` holds, as words, the keys that were read or that bear on no verdict.
    pub(crate) fn lose_unknown_keys(&mut self, place: &str, table: &Value, known: &str) {
        for (key, value) in table.as_object().into_iter().flatten() {
            if !value.is_null() && !known.split_whitespace().any(|it| it == key) {
                self.lose(format!("`{key}` in {place}: its meaning is not known"));
            }
        }
    }

    pub fn unsettled(&self) -> Result<Vec<PathBuf>> {
        let settled = self.settled.borrow();
        let all = files::walk(&self.package, |_| false)?
            .into_iter()
            .map(|it| self.package.join(it.relative));
        Ok(all.filter(|path| !path.ancestors().any(|it| settled.contains(it))).collect())
    }

    /// As in `2 files: a.txt, b.txt`, with `what` after the noun.
    pub(crate) fn listed(&self, paths: &[PathBuf], what: &str) -> String {
        paths.iter().for_each(|path| self.settle(path));
        let names: Vec<_> = paths.iter().take(NAMES_SHOWN).map(|it| self.relative(it)).collect();
        let more = if paths.len() > NAMES_SHOWN { ", …" } else { "" };
        format!("{} {what}: {}{more}", text::count(paths.len(), "file"), names.join(", "))
    }

    /// A format with rules of its own says which files count, and its judge ignores the others too.
    pub(crate) fn leave_the_rest(&mut self) -> Result<()> {
        let rest = self.unsettled()?;
        let is_judged = self.config.checker.is_some() || self.config.interactor.is_some();
        let is_like_one = |it: &&PathBuf| {
            ["check", "chk", "spj"]
                .iter()
                .any(|word| files::name(it).to_lowercase().starts_with(word))
                && self.language_of(it).is_some()
        };
        if let Some(path) = rest.iter().find(is_like_one).filter(|_| !is_judged) {
            self.doubts.push(format!(
                "{} looks like a checker, but the package does not use it as one",
                self.relative(path)
            ));
        }

        if !rest.is_empty() {
            self.left.push(self.listed(&rest, "with no part in judging"));
        }
        Ok(())
    }

    pub(crate) fn ensure_nothing_lost(&self) -> Result<()> {
        if self.lost.is_empty() || self.settings.accepts_loss {
            return Ok(());
        }

        let lines: String = self.lost.iter().map(|it| format!("  {}\n", text::line(it))).collect();
        let error = fault!(Problem, "this would be lost:\n{lines}verdicts could then differ");
        Err(error
            .with_remedy(Remedy::AcceptLoss)
            .with_detail(Detail::ImportLosses(self.lost.clone())))
    }
}
