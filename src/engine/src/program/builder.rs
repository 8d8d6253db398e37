//! Settles what a source is, and hands it to the compiler or takes it as it is.
//!
//! One builder serves every thread. It asks each toolchain where it is only once.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tribunal_base::cache::{Cache, Content};
use tribunal_base::digest::{Digest, Hasher};
use tribunal_base::error::{Context, Result, bail, ensure, fault};
use tribunal_base::remedy::{Remedy, Wording};
use tribunal_base::scheduler::Client;
use tribunal_base::{files, lock};
use tribunal_sandbox::Policy;

use super::executable::Script;
use super::folder::{Arranged, Folder};
use super::source::{Form, SourceFile};
use super::toolchain::Toolchain;
use super::unit::CompileUnit;
use super::{
    Build, Clues, Drivers, Language, Languages, Program, Source, compiler_message, libraries,
    native, project, whole,
};

/// What compilers say of something that is defined in no file which they were given.
const LEFT_OUT: [&str; 4] =
    ["undefined reference", "cannot find symbol", "undefined: ", "unresolved reference"];

pub struct Builder {
    pub languages: Languages,
    pub policy: Arc<Policy>,
    pub cache: Arc<Cache>,
    pub wording: Wording,

    toolchains: Mutex<HashMap<String, Toolchain>>,
    libraries: Mutex<HashMap<String, Digest>>,
    /// When each language, with or without its checks, last passed its self-test, and how long that took.
    pub(super) tested: Mutex<HashMap<(String, bool), (Instant, Duration)>>,
    /// Recent compile errors by build key, so that a wrong source is also compiled only once.
    pub(super) refusals: Mutex<HashMap<Digest, String>>,
}

/// What a source turned out to be.
enum Kind<'a> {
    /// Each is tried if the one before does not compile.
    Compiled(Vec<CompileUnit<'a>>),
    Binary(&'a Content),
    /// With its language, if its `#!` line starts one's own tool.
    Script(Script<'a>, Option<&'a Language>),
    Command(&'a [OsString], Option<&'a Language>),
}

fn own_executables() -> String {
    format!("{}-{}", Language::executable().id, std::env::consts::ARCH)
}

impl Builder {
    pub fn new(languages: Languages, policy: Policy, cache: Arc<Cache>, wording: Wording) -> Self {
        Self {
            languages,
            policy: Arc::new(policy),
            cache,
            wording,
            toolchains: Mutex::default(),
            libraries: Mutex::default(),
            tested: Mutex::default(),
            refusals: Mutex::default(),
        }
    }

    /// Takes a slot while a compiler runs, so the caller must hold none.
    pub fn build(&self, source: &Source, drivers: &Drivers, client: &Client) -> Result<Build> {
        let mut build = self.build_as(source, drivers, source.lang.as_deref(), client)?;

        if let Err(message) = &mut build.program
            && let Some(other) =
                self.other_dialect(source, drivers, &build.language, message, client)?
        {
            if source.any_dialect {
                build = other;
            } else {
                let remedy = (self.wording)(&Remedy::TryLanguage(other.language.id));
                *message += &format!(
                    "\nThis compiles as {}, though not as {}; {remedy}.",
                    other.language.name, build.language.name
                );
            }
        }

        match &mut build.program {
            Ok(program) => {
                program.args.extend(source.args.iter().map(Into::into));
                program.source = Some(source.clone());
            }
            Err(message) if Clues::of(source, &build.language).is_not_utf8 => {
                *message +=
                    "\nThe source is in a legacy encoding, which may be why; save it as UTF-8.";
            }
            Err(_) => {}
        }
        Ok(build)
    }

    /// For a source that may well not compile, where nobody will read why.
    pub fn build_once(
        &self,
        source: &Source,
        drivers: &Drivers,
        client: &Client,
    ) -> Result<Result<Program, String>> {
        let built = self.build_as(source, drivers, source.lang.as_deref(), client)?.program;
        Ok(built.map(|program| Program {
            args: source.args.iter().map(Into::into).collect(),
            ..program
        }))
    }

    /// The first of the language's alternatives in which the source does compile.
    fn other_dialect(
        &self,
        source: &Source,
        drivers: &Drivers,
        language: &Language,
        message: &str,
        client: &Client,
    ) -> Result<Option<Build>> {
        // A compiler that ran away would do so again, and a slip of the pen is one in any dialect.
        let first_error = message.lines().find(|line| line.contains("error")).unwrap_or_default();
        let is_plain = language.plain_errors.iter().any(|words| first_error.contains(words));
        if compiler_message::ran_away(message) || (is_plain && !source.any_dialect) {
            return Ok(None);
        }

        for id in &language.alternatives {
            match self.build_as(source, drivers, Some(id), client) {
                Ok(other) if other.program.is_ok() => return Ok(Some(other)),
                // An installed compiler need not know every standard.
                Ok(_) | Err(_) => client.cancel.check()?,
            }
        }
        Ok(None)
    }

    fn build_as(
        &self,
        source: &Source,
        drivers: &Drivers,
        lang: Option<&str>,
        client: &Client,
    ) -> Result<Build> {
        if source.is_scripted {
            return self.build_scripted(source, client);
        }

        let program = match self.identify(source, drivers, lang)? {
            Kind::Compiled(units) => return self.compile_first(units, source, client),
            Kind::Binary(content) => self.binary(content, client)?,
            Kind::Script(script, language) => self.script(&script, client)?.counted_as(language),
            Kind::Command(words, language) => self.command(words, language)?,
        };
        Ok(Build { language: program.language.clone(), program: Ok(program) })
    }

    /// Each unit has fewer sources than the one before, and so a message that is more to the point,
    /// unless it is about what was left out.
    fn compile_first(
        &self,
        units: Vec<CompileUnit>,
        source: &Source,
        client: &Client,
    ) -> Result<Build> {
        let mut refused = None;
        for unit in units {
            let changed = if source.debug {
                Some(unit.language.debugging())
            } else {
                whole::language_for(&unit)
            };
            let as_checker = || changed.as_ref().unwrap_or(unit.language).as_checker();
            let changed = source.is_checker.then(as_checker).flatten().or(changed);
            let language = changed.as_ref().unwrap_or(unit.language);
            let build = self.compile(&CompileUnit { language, ..unit }, client)?;

            let Err(message) = &build.program else { return Ok(build) };
            if refused.is_none() || !LEFT_OUT.iter().any(|words| message.contains(words)) {
                refused = Some(build);
            }
        }
        Ok(refused.expect("there is a unit"))
    }

    /// A digest of a source's content and toolchain. Nothing is built.
    pub fn fingerprint(&self, source: &Source, drivers: &Drivers) -> Result<Digest> {
        let mut hasher = self.key_hasher();
        match self.identify(source, drivers, source.lang.as_deref())? {
            Kind::Compiled(units) => hasher
                .add_value(&units.iter().map(|it| self.build_key(it)).collect::<Result<Vec<_>>>()?),
            Kind::Binary(content) => hasher.add(content.digest),
            Kind::Script(script, _) => hasher
                .add(script.digest())
                .add(self.interpreter(&script.shebang[0])?.identity.finish()),
            Kind::Command(words, language) => hasher.add(self.command(words, language)?.key),
        };
        Ok(hasher.finish())
    }

    /// A digest of the libraries that a source could use, as they were when that was first asked.
    pub fn libraries(&self, source: &Source, drivers: &Drivers) -> Result<Digest> {
        let id = self.language_of(source, drivers)?;
        if let Some(digest) = lock(&self.libraries).get(&id) {
            return Ok(*digest);
        }

        let language = self.languages.all().iter().find(|it| it.id == id);
        let prefixes = language.and_then(|it| self.toolchain(it).ok()).unwrap_or_default().prefixes;
        let folders = language.map_or(&[][..], |it| &it.libraries);
        let digest = libraries::digest(&prefixes, folders, self.policy.allowed());
        Ok(*lock(&self.libraries).entry(id).or_insert(digest))
    }

    /// The id of the language that it would be built or interpreted in. For a binary, or a script in
    /// no known language, that names the kind of processor.
    pub fn language_of(&self, source: &Source, drivers: &Drivers) -> Result<String> {
        let language = match source.is_scripted {
            true => None,
            false => match self.identify(source, drivers, source.lang.as_deref())? {
                Kind::Compiled(units) => units.first().map(|unit| unit.language),
                Kind::Binary(_) => None,
                Kind::Script(script, language) => {
                    language.or(self.language_of_tool(&script.shebang[0]))
                }
                Kind::Command(_, language) => language,
            },
        };
        Ok(language.map_or_else(own_executables, |it| it.id.clone()))
    }

    /// Fails for a script whose interpreter is of no known language, unless this machine has it.
    pub(crate) fn check_interpreter(&self, source: &Source, drivers: &Drivers) -> Result<()> {
        match self.identify(source, drivers, source.lang.as_deref())? {
            Kind::Script(Script { shebang, .. }, _)
                if self.language_of_tool(&shebang[0]).is_none() =>
            {
                self.interpreter(&shebang[0]).map(drop)
            }
            Kind::Script(..) | Kind::Compiled(_) | Kind::Binary(_) | Kind::Command(..) => Ok(()),
        }
    }

    /// Every id that [`Self::language_of`] may give and that this machine has the tools for.
    pub fn installed(&self) -> BTreeSet<String> {
        let has = |id: &String| {
            self.languages.by_id(id).is_ok_and(|it| it.is_none_or(Language::has_a_tool))
        };
        let all =
            self.languages.all().iter().filter(|it| it.has_a_tool() && it.needs.iter().all(has));
        all.map(|it| it.id.clone()).chain([own_executables()]).collect()
    }

    /// Starts a digest with what programs may read, since a build could have included any of it.
    pub(super) fn key_hasher(&self) -> Hasher {
        let mut hasher = Hasher::default();
        hasher.add([u8::from(self.policy.isolates())]);
        for path in self.policy.allowed() {
            hasher.add_path(path);
        }
        hasher
    }

    /// The installed tool's own words for its version. Fails if the tool is missing.
    pub fn version(&self, language: &Language) -> Result<String> {
        Ok(self.toolchain(language)?.version(language).unwrap_or("unknown version".into()))
    }

    pub(super) fn toolchain(&self, language: &Language) -> Result<Toolchain> {
        let mut known = lock(&self.toolchains);
        if let Some(toolchain) = known.get(&language.id) {
            return Ok(toolchain.clone());
        }

        let mut toolchain = Toolchain::of(language, &self.cache)?;
        for id in &language.needs {
            let Some(needed) = self.languages.by_id(id)? else { continue };
            let theirs = Toolchain::of(needed, &self.cache)
                .with_context(|| format!("{} builds on {}", language.name, needed.name))?;
            toolchain.include(&theirs);
        }

        tracing::debug!(language = language.id, tool = %toolchain.tool.display(), "found a toolchain");
        known.insert(language.id.clone(), toolchain.clone());
        Ok(toolchain)
    }

    fn identify<'a>(
        &'a self,
        source: &'a Source,
        drivers: &'a Drivers,
        lang: Option<&str>,
    ) -> Result<Kind<'a>> {
        source.check()?;
        let name = &source.name;
        let chosen = lang.map(|id| self.languages.by_id(id)).transpose()?;

        let entry = match &source.form {
            Form::Command(_) if !drivers.is_empty() => return Err(drivers.refusal("a command")),
            Form::Command(words) => return Ok(Kind::Command(words, chosen.flatten())),
            Form::File { file, headers } if drivers.is_empty() => {
                return self.identify_file(name, file, headers, chosen);
            }
            Form::File { file, .. } => Some(file.path()),
            Form::Folder(_) => source.entry.as_ref().map(AsRef::as_ref),
        };

        let folder = Folder::read(
            name,
            source.files(),
            &self.languages,
            drivers,
            entry.zip(chosen.flatten()),
        )?;
        match folder.arrange(chosen.flatten(), entry)? {
            Arranged::Alone(file) => {
                // Its own folder is the root of the build.
                let beside =
                    source.sourced_files(&self.languages)?.into_iter().filter_map(|other| {
                        let name = other.path().strip_prefix(file.path().parent()?).ok()?.into();
                        (other.name != file.name).then_some(SourceFile { name, ..other })
                    });
                let is_shell = self
                    .languages
                    .by_extension(&files::extension(file.path()))
                    .is_none_or(|language| language.imports_at_run_time);
                self.identify_file(name, file, &Vec::from_iter(beside.filter(|_| is_shell)), chosen)
            }
            Arranged::Units(units) => Ok(Kind::Compiled(units)),
        }
    }

    /// `chosen` is `Some(None)` where the file is to run as it is.
    fn identify_file<'a>(
        &'a self,
        name: &str,
        file: &'a SourceFile,
        headers: &[SourceFile],
        chosen: Option<Option<&'a Language>>,
    ) -> Result<Kind<'a>> {
        let bytes = file.content.bytes()?;
        let extension = project::extension(file.path(), &bytes);
        ensure!(!bytes.is_empty(), NotAProgram, "{name} is empty; save the program and try again");

        if native::is_binary_program(&bytes) {
            if let Some(what) = native::obstacle(&bytes, &extension) {
                bail!(
                    NotAProgram,
                    "{name} is {what}, which cannot run here; submit the source instead"
                );
            }
            return Ok(Kind::Binary(&file.content));
        }

        // The first line may pick among the languages of one extension, as PyPy for `.py`.
        let shebang = native::shebang(&bytes);
        let tool = shebang.as_ref().map(|words| files::name(words[0].as_ref()));
        let named = tool
            .and_then(|tool| self.languages.by_tool(&tool))
            .filter(|language| language.has_extension(&extension));
        let detected = named.or(self.languages.by_extension(&extension));

        let script = |shebang| Script { file, shebang, beside: headers.to_vec() };

        // Another program, or flags for this one, are asked for on purpose.
        if let Some(words) = shebang.as_ref().filter(|words| named.is_none() || words.len() > 1)
            && chosen.is_none()
            && detected.is_some_and(|language| language.gives_way)
        {
            return Ok(Kind::Script(script(words.clone()), named));
        }

        match (chosen.unwrap_or(detected), shebang) {
            (Some(language), _) => {
                // A class beside it must not take the place of the library's, where that will do.
                let is_tried_alone = language.uses("{class}") && !headers.is_empty();
                let tries = is_tried_alone.then_some(&[][..]).into_iter().chain([headers]);
                let units = tries.map(|headers| CompileUnit::single(language, name, file, headers));
                units.collect::<Result<_>>().map(Kind::Compiled)
            }
            (None, Some(shebang)) => Ok(Kind::Script(script(shebang), None)),
            (None, None) if extension == "sh" => {
                Ok(Kind::Script(script(vec!["bash".into()]), None))
            }
            (None, None) => {
                Err(fault!(NotAProgram, "{name} is in no known language and has no #! line")
                    .with_remedy(Remedy::ChooseLanguageOrCommand))
            }
        }
    }
}
