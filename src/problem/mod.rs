//! Loads and stores problems and their cases.

mod cases;
mod catalog;
mod config;
mod limits;
pub mod pairs;
mod store;

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, bail, ensure};
use toml::Spanned;

pub use cases::{Case, MAX_CASE_SIZE, check_case_name, glob_set, is_sample, is_within};
pub use catalog::Catalog;
pub use config::{Config, Group, GroupScore, JudgeProgram, ProgramRef, Protocol, Solution};
pub use limits::Overrides;
pub use store::Store;

use crate::base::toml_file::TomlFile;
use crate::base::units::MIB;
use crate::base::{files, text};
use crate::compare::{CompareRules, Mode};
use crate::shape::{Shape, ShapeError};

pub const CONFIG: &str = "problem.toml";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Folder,
    BuiltIn,
    /// A folder of input and answer files with no `problem.toml`.
    Pairs,
}

pub struct Problem {
    pub id: String,
    /// With links resolved.
    pub folder: PathBuf,
    pub origin: Origin,
    pub config: Config,
    pub rules: CompareRules,
    pub shape: Option<Shape>,
    /// Built at first use, since an imported problem lists every case.
    pinned: OnceLock<globset::GlobSet>,
    source: Option<TomlFile>,
}

/// One of a problem's own programs, found on disk.
#[derive(Clone, Debug)]
pub struct OwnProgram {
    pub path: PathBuf,
    pub args: Vec<String>,
    pub lang: Option<String>,
}

impl Problem {
    pub fn load(path: &Path) -> Result<Self> {
        let folder = path.canonicalize().with_context(|| {
            format!(
                "cannot open the problem folder {} (`tribunal list` shows the ids)",
                path.display()
            )
        })?;
        ensure!(
            folder.is_dir(),
            "{} is a file; name the problem's folder, then the submission",
            path.display()
        );
        let id = files::name(&folder);
        let saved = path.join(CONFIG);
        let saved = Some(saved).filter(|saved| saved.exists()).or_else(|| {
            files::children(path)
                .into_iter()
                .find(|child| files::name(child).eq_ignore_ascii_case(CONFIG))
        });
        let Some(saved) = saved else {
            pairs::refuse_packages(path)?;
            let config = Config::titled(&id);
            let (rules, pinned) = Default::default();
            return Ok(Self {
                id,
                folder,
                origin: Origin::Pairs,
                config,
                rules,
                shape: None,
                pinned,
                source: None,
            });
        };
        ensure_inside(&saved, &folder)?;
        let source = TomlFile::read(&saved)?;
        let config = Config::parse(&source)?;
        let (rules, pinned) = (config.rules(), OnceLock::new());
        let shape =
            config.input.shape.as_ref().map(|text| parse_shape(text, &source)).transpose()?;
        let problem = Self {
            id,
            folder,
            origin: Origin::Folder,
            config,
            rules,
            shape,
            pinned,
            source: Some(source),
        };
        for program in problem.config.programs() {
            problem.find(&program)?;
        }
        Ok(problem)
    }

    /// Whether case files are taken as they are, with no cleaning.
    pub fn is_exact(&self) -> bool {
        self.rules.mode == Mode::Exact
    }

    /// Whether the case's answer is official, so that only `regen --force` rewrites it.
    pub fn is_pinned(&self, case: &str) -> bool {
        is_sample(case)
            || self
                .pinned
                .get_or_init(|| glob_set(&self.config.pinned).unwrap_or_default())
                .is_match(case)
    }

    /// The statement in a language such as `ko`, or the default one.
    pub fn statement(&self, language: Option<&str>) -> Result<Option<String>> {
        let name = language.map_or("statement.md".into(), |code| format!("statement.{code}.md"));
        let path = self.folder.join(name);
        if !path.exists() {
            return Ok(None);
        }
        ensure_inside(&path, &self.folder)?;
        Ok(Some(files::read_text(&path, 16 * MIB)?.replace("\r\n", "\n")))
    }

    /// The `reference/` folder that goes with this problem. It need not exist.
    pub fn reference_folder(&self) -> PathBuf {
        self.folder.ancestors().nth(2).unwrap_or(&self.folder).join("reference")
    }

    pub fn has_reference(&self) -> bool {
        self.config.reference.is_some() || self.default_reference().exists()
    }

    fn default_reference(&self) -> PathBuf {
        self.reference_folder().join(format!("{}.rs", self.id))
    }

    pub fn reference(&self) -> Result<OwnProgram> {
        if let Some(reference) = &self.config.reference {
            return self.program(reference);
        }
        let path = self.default_reference();
        ensure!(
            path.exists(),
            "{} has no reference solver; write {}, or name one with `reference = \"...\"` in {CONFIG}",
            self.id,
            path.display()
        );
        ensure_inside(&path, &self.reference_folder())?;
        Ok(OwnProgram { path, args: Vec::new(), lang: None })
    }

    pub fn program(&self, program: &ProgramRef) -> Result<OwnProgram> {
        let Some(path) = self.find(program)? else {
            let message =
                format!("no such file in the problem's folder or in reference/{}/", self.id);
            return Err(self.error_at(&program.path, &message));
        };
        Ok(OwnProgram { path, args: program.args.clone(), lang: program.lang.clone() })
    }

    /// Problems come from strangers, so a path that leads elsewhere is refused.
    fn find(&self, program: &ProgramRef) -> Result<Option<PathBuf>> {
        let written = program.path.get_ref().replace('\\', "/");
        let homes = [self.folder.clone(), self.reference_folder()];
        let is_ours = |path: &Path| homes.iter().any(|home| path.starts_with(home));
        let places = [self.folder.join(&written), homes[1].join(&self.id).join(&written)];
        let found = places.iter().find_map(|place| place.canonicalize().ok());
        match &found {
            Some(real) if is_ours(real) => Ok(found),
            None if places.iter().any(|place| is_ours(&without_dots(place))) => Ok(None),
            _ => Err(self.error_at(
                &program.path,
                "this path leads outside the problem's folder and reference/; move the file into one of them",
            )),
        }
    }

    /// An error that points at a value in `problem.toml`.
    pub fn error_at<T>(&self, value: &Spanned<T>, message: &str) -> anyhow::Error {
        match &self.source {
            Some(source) => source.error(value.span(), message),
            None => anyhow::anyhow!("{message}"),
        }
    }

    /// Refuses a `[limits.language.ID]` whose id is none of `known`, as it would never apply.
    pub fn check_languages(&self, known: &[&str]) -> Result<()> {
        for id in self.config.limits.language.keys() {
            if !known.iter().any(|known| known.eq_ignore_ascii_case(id.get_ref())) {
                let hint = text::suggestion(id.get_ref(), known.iter().copied());
                return Err(self.error_at(
                    id,
                    &format!("unknown language (the ids are {}){hint}", known.join(", ")),
                ));
            }
        }
        Ok(())
    }

    /// Folders whose content gives the answers away.
    pub fn secret_folders(&self) -> Vec<PathBuf> {
        let collection = self.folder.parent().filter(|parent| parent.ends_with("problems"));
        [self.folder.clone(), self.reference_folder()]
            .into_iter()
            .chain(collection.map(Into::into))
            .collect()
    }
}

fn parse_shape(text: &Spanned<String>, source: &TomlFile) -> Result<Shape> {
    Shape::parse(text.get_ref()).map_err(|ShapeError { span, message }| {
        // Escapes make the text differ from what was written; then the faulty part is looked for.
        let written = &source.text[text.span()];
        let start = written
            .find(text.get_ref())
            .map(|start| start + span.start)
            .or_else(|| written.find(&text.get_ref()[span.clone()]));
        let start = text.span().start + start.unwrap_or(0);
        source.error(start..start + span.len(), &message)
    })
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}

/// `folder` must have its links resolved.
pub fn ensure_inside(path: &Path, folder: &Path) -> Result<()> {
    match path.canonicalize() {
        Ok(real) if real.starts_with(folder) => Ok(()),
        _ => bail!(
            "{} is a link that leads outside {}; put a copy in its place",
            path.display(),
            folder.display()
        ),
    }
}
