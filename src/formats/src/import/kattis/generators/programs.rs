//! Builds the generators and solutions that the rules name, each once.

use std::collections::HashMap;
use std::path::Path;

use tribunal_base::error::{Result, bail, fault};
use tribunal_base::{files, text};
use tribunal_engine::OpenProblem;
use tribunal_engine::program::{Program, Source, SourceFile, scripted};

use super::rules::Rule;
use crate::import::draft::Draft;
use crate::import::programs::is_header;

/// A built program, or a few words on why it could not be built.
pub(crate) type Built = Result<Program, String>;

pub struct Programs<'a> {
    open: &'a OpenProblem<'a>,
    root: &'a Rule,
    /// The programs so far, by their paths in the package.
    built: HashMap<String, Built>,
}

impl<'a> Programs<'a> {
    pub fn new(open: &'a OpenProblem<'a>, root: &'a Rule) -> Self {
        Self { open, root, built: HashMap::new() }
    }

    pub fn generator(&mut self, draft: &mut Draft, name: &str) -> Built {
        let listed = self.root.generators.iter().find(|(own, _)| own == name);
        self.build(draft, &format!("generators/{name}"), listed.map(|(_, parts)| &parts[..]))
    }

    /// Builds the named solution, or else the first accepted submission that builds.
    pub fn solution(&mut self, draft: &mut Draft, named: Option<Option<&str>>) -> Built {
        // Without its driver, an interpreted solution would succeed and print nothing.
        if !files::children(&draft.package.join("include")).is_empty() {
            return Err("its solution needs the files in include/".into());
        }

        match named {
            Some(Some(path)) => self.build(draft, path.trim().trim_start_matches('/'), None),
            Some(None) => Err("it has no `ans`, and its `solution` is empty".into()),
            None => files::children(&draft.package.join("submissions/accepted"))
                .iter()
                .filter(|path| !is_header(path))
                .find_map(|path| self.build(draft, &draft.relative(path), None).ok())
                .ok_or("it has no `solution`, and no accepted submission builds here".into()),
        }
    }

    fn build(&mut self, draft: &mut Draft, name: &str, parts: Option<&[String]>) -> Built {
        let build = || {
            let source = match parts {
                Some(parts) => joined(draft, name, parts),
                None => copied(draft, name),
            };
            let program = source.and_then(|source| {
                let build = self.open.judge.build(&source)?;
                build.program.map_err(|_| fault!(Problem, "it does not compile"))
            });
            program.map_err(|error| format!("{}: {error}", text::line(name)))
        };
        self.built.entry(name.into()).or_insert_with(build).clone()
    }
}

fn copied(draft: &mut Draft, name: &str) -> Result<Source> {
    match draft.copy_program(&draft.path_of(name)?)? {
        Ok(entry) => draft.source(&entry),
        Err(reason) => bail!(Problem, "{reason}"),
    }
}

/// Makes one program of several files. They are put into one folder, and the first is the main one.
fn joined(draft: &Draft, name: &str, parts: &[String]) -> Result<Source> {
    let mut own = Vec::new();
    for part in parts {
        let path = draft.path_of(&format!("generators/{part}"))?;
        for file in draft.files_at(&path)? {
            let inner = file.strip_prefix(files::parent(&path))?;
            own.push(SourceFile::new(inner, draft.bytes_with_constants(&file)?));
        }
    }

    let is_scripted = own.iter().any(|file| scripted::is_script(file.path()));
    let first = parts.first().map(|part| files::name(Path::new(part)));
    let entry = if is_scripted { Some(scripted::RUN.into()) } else { first.map(Into::into) };
    Ok(Source { entry, is_scripted, any_dialect: true, ..Source::folder(name, own) })
}
