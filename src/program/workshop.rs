//! Where programs are built: knows the languages, the toolchains and how to isolate.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};

use super::source::Source;
use super::toolchain::Toolchain;
use super::{Build, Language, Languages, Submission, native};
use crate::base::error::NotAProgram;
use crate::base::files;
use crate::base::units::GIB;
use crate::cache;
use crate::sandbox::{Access, Level, Sandbox};

#[derive(Clone)]
pub struct Workshop {
    pub languages: Arc<Languages>,
    pub level: Level,
    access: Access,
    /// Folders that no submission may lead into.
    secrets: Vec<PathBuf>,
    pub(super) allowed: Vec<PathBuf>,
    toolchains: Arc<Mutex<HashMap<String, Toolchain>>>,
    /// The languages that have passed their self-test in this process.
    pub(super) tested: Arc<Mutex<HashSet<String>>>,
}

/// What a path turned out to be.
pub(super) enum Kind<'a> {
    Source(Source<'a>),
    Binary(Vec<u8>),
    Script(Vec<u8>, Vec<String>),
}

impl Workshop {
    pub fn new(languages: Languages, level: Level) -> Result<Self> {
        let mut access = Access::default();
        std::env::home_dir()
            .iter()
            .chain([&std::env::temp_dir()])
            .for_each(|folder| access.hide(folder));
        let languages = Arc::new(languages);
        let workshop = Self {
            languages,
            level,
            access,
            secrets: Vec::new(),
            allowed: Vec::new(),
            toolchains: Arc::default(),
            tested: Arc::default(),
        };
        Ok(workshop.hiding([cache::root()?]))
    }

    /// A workshop whose programs cannot read these folders, even below a system folder.
    pub fn hiding(&self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut workshop = self.clone();
        for folder in folders {
            workshop.access.hide(&folder);
            workshop.secrets.push(folder);
        }
        workshop
    }

    /// Lets every program read `path`.
    pub fn allow(&mut self, path: &Path) -> Result<()> {
        let real = path.canonicalize().with_context(|| {
            format!("cannot open {} (check the path after --allow-read)", path.display())
        })?;
        let is_special = ["/proc", "/dev"]
            .iter()
            .any(|special| Path::new(special).starts_with(&real) || real.starts_with("/proc"));
        ensure!(
            !is_special,
            "--allow-read {} is too wide; name the folders that the program needs",
            path.display()
        );
        self.access.allow_despite_hiding(path);
        self.allowed.push(real);
        Ok(())
    }

    pub(super) fn sandbox(&self, readable: &[PathBuf]) -> Result<Sandbox> {
        let mut access = self.access.clone();
        readable.iter().for_each(|path| access.allow(path));
        Sandbox::start(self.level, &access)
    }

    pub(super) fn toolchain(&self, language: &Language) -> Result<Toolchain> {
        let mut known = self.toolchains.lock().expect("no worker panics");
        if let Some(toolchain) = known.get(&language.id) {
            return Ok(toolchain.clone());
        }
        let mut toolchain = Toolchain::of(language)?;
        for id in &language.needs {
            if let Some(needed) = self.languages.by_id(id)? {
                toolchain.include(
                    &Toolchain::of(needed)
                        .with_context(|| format!("{} builds on {}", language.name, needed.name))?,
                );
            }
        }
        known.insert(language.id.clone(), toolchain.clone());
        Ok(toolchain)
    }

    /// The installed tool's own words for its version. Fails if the tool is missing.
    pub fn version(&self, language: &Language) -> Result<String> {
        Ok(self.toolchain(language)?.version(language).unwrap_or("unknown version".into()))
    }

    /// Builds what a user handed in. A single file is compiled with nothing beside it.
    pub fn build(&self, submission: &Submission, lang: Option<&str>) -> Result<Build> {
        let path = match submission {
            Submission::Command(words) => return self.command(words, lang),
            Submission::Path(path) => path,
        };
        self.check_link(path)?;
        // Other people's work may lie beside it.
        let mut workshop = self.clone();
        workshop.access.hide(files::parent(path));
        workshop.build_kind(self.identify(path, lang)?, path)
    }

    /// A submission's language, and a digest of its content and toolchain. Nothing is built.
    pub fn fingerprint(&self, path: &Path, lang: Option<&str>) -> Result<(Language, String)> {
        let (mut digest, bytes) = match self.identify(path, lang)? {
            Kind::Source(source) => {
                return Ok((source.language.clone(), self.source_key(&source)?));
            }
            Kind::Binary(bytes) => (files::Digest::default(), bytes),
            Kind::Script(bytes, shebang) => (self.interpreter(&shebang[0])?.identity, bytes),
        };
        Ok((Language::executable(), digest.add(format!("{:?}", self.allowed)).add(bytes).hex()))
    }

    /// Builds one of a problem's own programs, which also sees the headers beside it. Unless its
    /// language is given, other dialects are tried, as it may have been written for another judge.
    pub fn build_own(&self, path: &Path, lang: Option<&str>) -> Result<Build> {
        let attempt = |lang: Option<&str>| match self.identify(path, lang)? {
            Kind::Source(source) if !path.is_dir() => {
                self.build_kind(Kind::Source(source.with_headers_beside(path)?), path)
            }
            other => self.build_kind(other, path),
        };
        let first = attempt(lang)?;
        for other in
            first.language.alternatives.iter().filter(|_| lang.is_none() && first.program.is_err())
        {
            if let Some(build) = attempt(Some(other)).ok().filter(|build| build.program.is_ok()) {
                return Ok(build);
            }
        }
        Ok(first)
    }

    fn build_kind(&self, kind: Kind, path: &Path) -> Result<Build> {
        match kind {
            Kind::Source(source) => self.compile(&source, path),
            Kind::Binary(bytes) => self.binary(&bytes),
            Kind::Script(bytes, shebang) => self.script(&bytes, &shebang),
        }
    }

    /// A link may lead to a file beside it or to an installed program, and nowhere else.
    fn check_link(&self, path: &Path) -> Result<()> {
        let path = path.components().as_path();
        let (true, Ok(real)) = (path.is_symlink(), path.canonicalize()) else { return Ok(()) };
        let home = files::parent(path).canonicalize()?;
        let is_secret = self.secrets.iter().any(|secret| real.starts_with(secret));
        let is_installed = ["/usr", "/nix/store"].iter().any(|system| real.starts_with(system));
        let reason = format!(
            "{} is a link that leads out of the submission, so it is not followed; name the real file",
            path.display()
        );
        ensure!(!is_secret && (real.starts_with(home) || is_installed), NotAProgram(reason));
        Ok(())
    }

    fn identify(&self, path: &Path, lang: Option<&str>) -> Result<Kind<'_>> {
        let chosen = lang.map(|id| self.languages.by_id(id)).transpose()?;
        let name = path.display();
        ensure!(path.exists(), "there is no file {name}; to run a command, put `--` before it");
        if path.is_dir() {
            return Ok(Kind::Source(Source::folder(&self.languages, chosen.flatten(), path)?));
        }
        let refuse = |reason: &str| NotAProgram(format!("{name} {reason}"));
        ensure!(path.metadata()?.len() <= GIB, refuse("is over 1 GiB, the most for a program"));
        let (bytes, extension) = (files::read(path, GIB)?, files::extension(path));
        ensure!(!bytes.is_empty(), refuse("is empty; save the program and try again"));
        if native::is_binary_program(&bytes) {
            if let Some(what) = native::obstacle(&bytes, &extension) {
                bail!(refuse(&format!(
                    "is {what}, which cannot run here; submit the source instead"
                )));
            }
            return Ok(Kind::Binary(bytes));
        }
        let shebang = native::shebang(&bytes);
        // The first line may pick among the languages of one extension, as PyPy for `.py`.
        let by_shebang = shebang
            .as_ref()
            .and_then(|words| self.languages.by_tool(&files::name(words[0].as_ref())));
        let detected = by_shebang
            .filter(|language| language.has_extension(&extension))
            .or(self.languages.by_extension(&extension));
        match (chosen.unwrap_or(detected), shebang) {
            (Some(language), _) => Ok(Kind::Source(Source::single(language, path, bytes)?)),
            (None, Some(shebang)) => Ok(Kind::Script(bytes, shebang)),
            (None, None) => bail!(refuse(
                "is in no known language and has no #! line; name its language with --lang, or give a command after `--`"
            )),
        }
    }
}
