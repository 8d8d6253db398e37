//! Gathers the whole project around a program, for a problem that has it built by its Makefile.

use std::path::Path;
use std::sync::Arc;

use tribunal_base::files;
use tribunal_engine::program::project::is_in_build_folder;
use tribunal_engine::program::{Make, is_makefile};

use super::build_files::C_EXTENSIONS;
use super::download::UploadKind;
use super::student_program::StudentProgram;
use super::work::StudentFile;

/// One attempt's files, as one problem's `[make]` sees them.
pub(crate) struct MakeProjects<'a> {
    pub make: &'a Make,
    pub files: &'a [Arc<StudentFile>],
}

impl MakeProjects<'_> {
    /// Returns the folder of the student's Makefile that is nearest above a C or C++ file.
    fn root_of<'f>(&self, entry: &'f StudentFile) -> Option<&'f Path> {
        let makefiles = self.readable().filter(|file| is_makefile(&file.name));
        let roots: Vec<_> = makefiles.filter_map(|file| file.name.parent()).collect();
        entry.name.ancestors().skip(1).find(|folder| roots.contains(folder))
    }

    fn readable(&self) -> impl Iterator<Item = &Arc<StudentFile>> {
        self.files.iter().filter(|file| {
            file.kind != UploadKind::Typed
                && !is_in_build_folder(&file.name)
                && !file.path.is_symlink()
        })
    }

    fn builds(&self, entry: &StudentFile) -> bool {
        C_EXTENSIONS.contains(&files::extension(&entry.name).as_str())
            && (self.make.has_makefile() || self.root_of(entry).is_some())
    }

    /// Whether one Makefile builds all these files, so that it does not matter which is chosen.
    pub fn is_one_project(&self, entries: &[Arc<StudentFile>]) -> bool {
        let folder = |entry| self.root_of(entry).or(entry.name.parent());
        entries.iter().all(|entry| self.builds(entry) && folder(entry) == folder(&entries[0]))
    }

    /// Adds every file that the program's Makefile could use.
    pub fn complete(&self, program: &mut StudentProgram) {
        let Some(entry) = program.items.first().filter(|entry| self.builds(entry)).cloned() else {
            return;
        };
        let root = self.root_of(&entry).or(entry.name.parent()).unwrap_or(Path::new(""));
        let is_new = |file: &&Arc<StudentFile>| {
            program.items.iter().chain(&program.spare).all(|own| !Arc::ptr_eq(own, file))
        };
        let inside = self.readable().filter(|file| file.name.starts_with(root));
        let more: Vec<_> = inside.filter(is_new).cloned().collect();
        program.spare.extend(more);
        program.is_made = true;
    }
}
