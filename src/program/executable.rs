//! Programs that need no compiler: native binaries, scripts and command lines.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::toolchain::Toolchain;
use super::{Build, Language, Program, Workshop, compile, native};
use crate::base::clean;
use crate::base::error::MissingTool;
use crate::base::files::{self, Digest, StagedFolder};
use crate::cache;

fn ready(language: Language, args: Vec<OsString>, toolchain: Toolchain) -> Build {
    let program = Program {
        language: language.clone(),
        template: Vec::new(),
        values: Default::default(),
        args,
        toolchain,
    };
    Build { language, program: Ok(program) }
}

/// A copy in the cache, which has its run bit, cannot change, and has no neighbours to read.
fn snapshot(bytes: &[u8]) -> Result<PathBuf> {
    let shelf = cache::folder("builds")?;
    let entry = shelf.join(Digest::default().add(bytes).hex());
    if !cache::use_entry(&entry) {
        let staged = StagedFolder::inside(&shelf)?;
        compile::seal(&staged.add("program", bytes)?)?;
        staged.publish(&entry)?;
        cache::prune(&shelf);
    }
    Ok(entry.join("program"))
}

impl Workshop {
    pub(super) fn binary(&self, bytes: &[u8]) -> Result<Build> {
        let copy = snapshot(bytes)?;
        Ok(ready(Language::executable(), vec![copy.clone().into()], Toolchain::reading(copy)))
    }

    pub(super) fn script(&self, bytes: &[u8], shebang: &[String]) -> Result<Build> {
        let mut text = Vec::new();
        clean::case_file(bytes).read_to_end(&mut text)?;
        let copy = snapshot(&text)?;
        let mut toolchain = self.interpreter(&shebang[0])?;
        let mut args = vec![toolchain.tool.clone().into()];
        args.extend(shebang[1..].iter().map(Into::into).chain([copy.clone().into()]));
        toolchain.readable.push(copy);
        Ok(ready(Language::executable(), args, toolchain))
    }

    /// The installed program that a name or path stands for. A path from someone else's machine
    /// falls back to its last part.
    pub(super) fn interpreter(&self, name: &str) -> Result<Toolchain> {
        let bare = files::name(name.as_ref());
        let on_path = which::which(&bare).ok();
        // Any other path is the script's own claim, and must not widen what it may read.
        let is_installed =
            ["/usr/", "/bin/", "/nix/store/"].iter().any(|system| name.starts_with(system))
                && !name.contains("..");
        if is_installed && Path::new(name).is_file() && on_path.as_deref() != Some(name.as_ref()) {
            return Ok(Toolchain::around(name.into()));
        }
        let known =
            self.languages.by_tool(&bare).or_else(|| self.languages.by_tool(&format!("{bare}3")));
        if let Some(language) = known {
            let mut language = language.clone();
            language.id = format!("{} as {bare}", language.id);
            language.tool.insert(0, bare);
            return self.toolchain(&language);
        }
        let found =
            on_path.ok_or_else(|| MissingTool(format!("`{bare}` is not on PATH; install it")))?;
        Ok(Toolchain::around(std::path::absolute(found)?))
    }

    /// The program runs in a folder of its own, so the files that it names become absolute.
    pub(super) fn command(&self, words: &[OsString], lang: Option<&str>) -> Result<Build> {
        let language = lang.map(|id| self.languages.by_id(id)).transpose()?.flatten();
        let first = Path::new(&words[0]);
        let mut args = Vec::new();
        let mut toolchain = if !words[0].as_encoded_bytes().contains(&b'/') {
            self.interpreter(&words[0].to_string_lossy())?
        } else {
            let mut start = Vec::new();
            let opened = File::open(first).and_then(|file| file.take(1024).read_to_end(&mut start));
            opened.with_context(|| format!("cannot read the command {}", first.display()))?;
            let own = Toolchain::around(std::path::absolute(first)?);
            match native::shebang(&start) {
                None => own,
                Some(shebang) => {
                    let mut interpreter = self.interpreter(&shebang[0])?;
                    args.extend(
                        shebang[1..].iter().map(Into::into).chain([own.tool.clone().into()]),
                    );
                    interpreter.include(&own);
                    interpreter
                }
            }
        };
        args.insert(0, toolchain.tool.clone().into());
        for word in &words[1..] {
            match self.named_path(word.as_ref()) {
                Some(path) => {
                    args.push(path.clone().into());
                    toolchain.readable.push(path);
                }
                None => args.push(word.clone()),
            }
        }
        Ok(ready(language.cloned().unwrap_or_else(Language::executable), args, toolchain))
    }

    /// The file that a word names, or the folder if `--allow-read` covers it.
    fn named_path(&self, word: &Path) -> Option<PathBuf> {
        let (path, real) = (std::path::absolute(word).ok()?, word.canonicalize().ok()?);
        let is_device = path.starts_with("/proc")
            || (path.starts_with("/dev") && !path.starts_with("/dev/shm"));
        let is_allowed = self.allowed.iter().any(|allowed| real.starts_with(allowed));
        Some(path).filter(|_| !is_device && (real.is_file() || is_allowed))
    }
}
