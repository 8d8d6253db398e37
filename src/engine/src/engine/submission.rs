//! Reads what a user handed in, with what it includes and nothing that gives an answer away.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use tribunal_base::error::{Result, ensure};
use tribunal_base::{files, lock};

use super::Engine;
use crate::problem::Problem;
use crate::program::{Lookup, Source};

#[derive(Default)]
pub struct Reading<'a> {
    pub lang: Option<String>,
    /// Further folders in which its headers and modules are looked for.
    pub libraries: &'a [PathBuf],
    /// Whether it is read as a problem's own program is, as a checker must be for `<testlib.h>`.
    pub is_trusted: bool,
    /// Every path that it depends on, there or not. It is filled even if reading fails.
    pub tried: Vec<PathBuf>,
}

impl Engine {
    pub fn read_submission(
        &self,
        path: &Path,
        problem: &Problem,
        reading: &mut Reading,
    ) -> Result<Source> {
        self.hide_problem(problem);
        self.check_link(path)?;

        // Other people's work may lie beside it.
        let policy = &self.builder.policy;
        let beside = files::parent(path).canonicalize().ok();
        if let Some(beside) = beside.as_ref().filter(|folder| !policy.is_allowed(folder)) {
            policy.hide(beside);
        }
        let source = Source::read(path, &path.to_string_lossy(), self.languages())?;
        let mut source = Source { lang: reading.lang.clone(), ..source };

        let mut libraries = Vec::new();
        for library in reading.libraries {
            ensure!(
                library.is_dir(),
                Call,
                "{} is not a folder to include from; check the path",
                library.display()
            );
            libraries.push(files::resolve(library)?);
        }

        // A secret folder that the user has pointed into keeps only the problem's own programs back.
        let mut secrets = lock(&self.secrets).clone();
        secrets.retain(|secret| !libraries.iter().chain(&beside).any(|it| it.starts_with(secret)));
        let programs = OnceCell::new();
        let is_withheld = |real: &Path| {
            let programs = programs.get_or_init(|| problem.program_paths());
            secrets.iter().chain(programs).any(|secret| real.starts_with(secret))
        };

        let mut lookup = Lookup::new(libraries, &is_withheld);
        lookup.takes_any_mention = reading.is_trusted;
        let added = lookup.add_to(&mut source, path, self.languages());
        reading.tried.append(&mut lookup.tried);
        added.map(|()| source)
    }

    /// A link may lead to a file beside it or to an installed program, and nowhere else.
    fn check_link(&self, path: &Path) -> Result<()> {
        let path = path.components().as_path();
        let (true, Ok(real)) = (path.is_symlink(), path.canonicalize()) else { return Ok(()) };

        let is_secret = lock(&self.secrets).iter().any(|secret| real.starts_with(secret));
        let is_beside = real.starts_with(files::parent(path).canonicalize()?);
        let is_installed = ["/usr", "/nix/store"].iter().any(|system| real.starts_with(system));
        ensure!(
            !is_secret && (is_beside || is_installed),
            NotAProgram,
            "{} is a link that leads out of the submission, so it is not followed; name the real file",
            path.display()
        );
        Ok(())
    }
}
