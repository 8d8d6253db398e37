//! Compiles source in the sandbox, once for each content, flags and compiler.

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};

use super::source::Source;
use super::template::Values;
use super::{Build, Language, Program, Runner, Workshop};
use crate::base::error::judge_failure;
use crate::base::files::{self, StagedFolder};
use crate::base::text;
use crate::base::units::{GIB, KIB, MIB, Size, Time};
use crate::cache;
use crate::sandbox::{Blob, Command, Exit, Level, Limit, Limits};

const LIMITS: Limits = Limits {
    cpu: Duration::from_secs(60),
    wall: Duration::from_secs(90),
    memory: 2 * GIB,
    output: 255 * MIB,
};
const MESSAGE_KEPT: u64 = 32 * KIB;
/// How a compiler reports that one of its own children met the cap on files.
const OUT_OF_SPACE: [&str; 3] =
    ["no space left on device", "file size limit exceeded", "file too large"];

/// Whether a build in the cache stands in for running the compiler.
#[derive(Clone, Copy, PartialEq)]
enum Cached {
    Trusted,
    Doubted,
}

impl Workshop {
    pub(super) fn source_key(&self, source: &Source) -> Result<String> {
        let mut key = self.toolchain(source.language)?.identity;
        // A build made without isolation could have included anything.
        key.add(format!("{:?} {:?} {}", source.language, source.main, self.level == Level::None));
        key.add(format!("{:?}", self.allowed));
        for (name, bytes) in &source.files {
            key.add(name.as_os_str().as_encoded_bytes()).add(bytes);
        }
        Ok(key.hex())
    }

    pub(super) fn compile(&self, source: &Source, shown_as: &Path) -> Result<Build> {
        let language = source.language;
        let mut build = self.compile_unchecked(source, Cached::Trusted)?;
        if let Err(message) = &mut build.program {
            // A broken toolchain must not pass for the submission's fault.
            self.self_test(language)?;
            if !shown_as.is_dir() {
                *message = message.replace(
                    &format!("{}:", source.main.display()),
                    &format!("{}:", files::name(shown_as)),
                );
            }
            if !language.alternatives.is_empty() {
                let flags: Vec<_> =
                    language.alternatives.iter().map(|id| format!("--lang {id}")).collect();
                *message += &format!(
                    "\nThis was compiled as {}; for another standard, try {}.",
                    language.name,
                    flags.join(" or ")
                );
            }
        }
        Ok(build)
    }

    fn compile_unchecked(&self, source: &Source, cached: Cached) -> Result<Build> {
        let (language, key) = (source.language.clone(), self.source_key(source)?);
        let shelf = cache::folder("builds")?;
        let entry = shelf.join(&key);
        let toolchain = self.toolchain(&language)?;
        let values = Values {
            tool: toolchain.tool.clone().into(),
            flags: language.flags.clone(),
            sources: source.compiled.iter().map(Into::into).collect(),
            main: source.main.clone().into(),
            class: source.class.clone().into(),
            folder: ".".into(),
        };
        let mut program = Program {
            language: language.clone(),
            template: language.compile.clone(),
            values,
            args: Vec::new(),
            toolchain,
        };
        let is_built = cache::use_entry(&entry);
        if !is_built || cached == Cached::Doubted {
            let staged = StagedFolder::inside(&shelf)?;
            // Only our own program's build is shared, so that no submission can poison another's.
            let warmed =
                match Source::self_test(&language)?.filter(|_| language.compiler_cache.is_some()) {
                    Some(own) if own.files == source.files && !is_built => None,
                    Some(own) => self.compile_unchecked(&own, Cached::Trusted)?.program.ok(),
                    None => None,
                };
            let warmed = warmed.map(|program| PathBuf::from(program.values.folder));
            if let Err(message) = self.run_compiler(&program, source, warmed.as_deref(), &staged)? {
                return Ok(Build { language, program: Err(message) });
            }
            staged.publish(&entry)?;
            cache::prune(&shelf);
        }
        program.template.clone_from(&language.run);
        program.values.folder = entry.clone().into();
        program.toolchain.readable.push(entry);
        Ok(Build { language, program: Ok(program) })
    }

    /// Fills `staged` with the sources and what the compiler made of them.
    fn run_compiler(
        &self,
        compiler: &Program,
        source: &Source,
        warmed: Option<&Path>,
        staged: &StagedFolder,
    ) -> Result<Result<(), String>> {
        if compiler.template.is_empty() {
            source
                .files
                .iter()
                .try_for_each(|(name, bytes)| staged.add(name, &bytes[..]).map(drop))?;
            return Ok(Ok(()));
        }
        let language = source.language;
        let mut runner = Runner::new(self, compiler, LIMITS);
        let command = Command { stderr_to_stdout: true, keep_folder: true, ..runner.command(&[]) };
        let (finished, said) = runner.with_sandbox(&[], |sandbox| {
            for (name, bytes) in &source.files {
                sandbox.place(name.as_os_str(), &Blob::copy_of(&bytes[..])?)?;
            }
            if let Some(build) = warmed {
                for name in cached_files(language, build)? {
                    sandbox
                        .place(name.as_os_str(), &Blob::copy_of(File::open(build.join(&name))?)?)?;
                }
            }
            sandbox.run(&command, &Blob::empty()?, |output| {
                let mut said = Vec::new();
                output.take(MESSAGE_KEPT).read_to_end(&mut said).map(|_| said)
            })
        })?;
        if !finished.outcome.succeeded() {
            return Ok(Err(failure_message(&said, finished.outcome.broken, finished.outcome.exit)));
        }
        if Source::self_test(language)?.is_some_and(|own| own.files == source.files)
            && warmed.is_none()
        {
            for name in cached_files(language, &finished.folder.path)? {
                staged.add(&name, File::open(finished.folder.path.join(&name))?)?;
            }
        }
        for entry in files::walk(&finished.folder.path, |name| name == "__pycache__")? {
            if entry.is_regular {
                let copy = staged.add(
                    &entry.relative,
                    File::open(finished.folder.path.join(&entry.relative))?,
                )?;
                seal(&copy)?;
            }
        }
        Ok(Ok(()))
    }

    /// Builds and runs the language's own small program, which must print its input plus one.
    pub fn self_test(&self, language: &Language) -> Result<()> {
        let Some(source) = Source::self_test(language)? else { return Ok(()) };
        let tested = || self.tested.lock().expect("no worker panics");
        if tested().contains(&language.id) {
            return Ok(());
        }
        let broken = |what: &str| {
            judge_failure(format!(
                "{} fails its self-test at the `{}` sandbox level; repair the toolchain, or list the folders \
                 that it needs under `read` in languages.toml:\n{}",
                language.name,
                self.level,
                what.trim_end()
            ))
        };
        let program = self
            .compile_unchecked(&source, Cached::Doubted)?
            .program
            .map_err(|message| broken(&message))?;
        let mut runner = Runner::new(self, &program, Limits { memory: GIB, output: MIB, ..LIMITS });
        let (finished, output) =
            runner.run(&runner.command(&[]), &Blob::copy_of(&b"41\n"[..])?, &[], |output| {
                let mut bytes = Vec::new();
                output.read_to_end(&mut bytes).map(|_| bytes)
            })?;
        match finished.outcome.succeeded() && output.trim_ascii() == b"42" {
            true => {
                tested().insert(language.id.clone());
                Ok(())
            }
            false => Err(broken(&text::from_bytes(text::head(
                &[output, finished.stderr].concat(),
                2000,
            )))),
        }
    }
}

/// The files of the compiler's own cache in a build, by their names there.
fn cached_files(language: &Language, build: &Path) -> Result<Vec<PathBuf>> {
    let Some(cache) = language.compiler_cache.as_ref().filter(|cache| build.join(cache).is_dir())
    else {
        return Ok(Vec::new());
    };
    let entries = files::walk(&build.join(cache), |_| false)?.into_iter();
    Ok(entries.filter(|entry| entry.is_regular).map(|entry| cache.join(entry.relative)).collect())
}

/// Makes a cached file runnable and read-only, and sure to be whole after a power cut.
pub(super) fn seal(path: &Path) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o555))
        .and_then(|()| File::open(path)?.sync_all())
        .with_context(|| files::cannot_write(path))
}

fn failure_message(said: &[u8], broken: Option<Limit>, exit: Exit) -> String {
    let said = text::from_bytes(said).trim_end().to_owned();
    // Lines with a bar quote the source, which may say anything.
    let mut own_lines = said.lines().filter(|line| !line.contains('|')).map(str::to_lowercase);
    let out_of_space = own_lines.any(|line| OUT_OF_SPACE.iter().any(|words| line.contains(words)));
    let limit = match broken.or(out_of_space.then_some(Limit::Files)) {
        Some(Limit::Cpu) => format!("its time limit of {}", Time(LIMITS.cpu)),
        Some(Limit::Wall) => format!("its wall time limit of {}", Time(LIMITS.wall)),
        Some(Limit::Memory) => format!("its memory limit of {}", Size(LIMITS.memory)),
        Some(Limit::Output) => format!("its limit of {} of messages", Size(LIMITS.output)),
        Some(Limit::Files) => format!("its size limit of {} of files", Size(LIMITS.files())),
        Some(Limit::Tasks) => "its limit on processes".into(),
        None if said.is_empty() => return format!("the compiler {exit} and printed nothing"),
        None => return said,
    };
    format!("the compiler passed {limit}\n{said}").trim_end().to_owned()
}
