//! Reads a submission from disk, with the files that it includes but nothing that gives an answer
//! away.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use tribunal_base::error::{Result, ensure};
use tribunal_base::{files, lock};

use super::Engine;
use crate::problem::Problem;
use crate::program::{Lookup, Source};

/// The options for reading a submission, and a record of the paths that were tried.
#[derive(Default)]
pub struct Reading<'a> {
    pub lang: Option<String>,
    /// Extra folders to search for the submission's headers and modules.
    pub libraries: &'a [PathBuf],
    /// Whether it is read like one of a problem's own programs, which a checker needs in order to
    /// find `<testlib.h>`.
    pub is_trusted: bool,
    /// Every path that the submission depends on, whether or not it exists. This is filled in even
    /// if reading fails.
    pub tried: Vec<PathBuf>,
}

impl Engine {
    /// Reads the file, folder or zip at `path`, and hides its surroundings and the problem from the
    /// sandbox.
    pub fn read_submission(
        &self,
        path: &Path,
        problem: &Problem,
        reading: &mut Reading,
    ) -> Result<Source> {
        self.hide_problem(problem);
        self.check_link(path)?;

        // The submission's folder is hidden, because other people's work may lie in it.
        let policy = &self.builder.policy;
        let beside = files::parent(path).canonicalize().ok();
        if let Some(beside) = beside.as_ref().filter(|folder| !policy.is_allowed(folder)) {
            policy.hide(beside);
        }
        let source = Source::read_unzipped(path, &path.to_string_lossy(), self.languages())?;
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

        // If the user has pointed into a secret folder, only the problem's own programs in it are
        // withheld.
        let mut secrets = lock(&self.secrets).clone();
        secrets.retain(|secret| {
            !libraries.iter().chain(&beside).any(|folder| folder.starts_with(secret))
        });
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
