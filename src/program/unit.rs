//! A program's files as its compiler is to see them, with their language and their entry point.
//!
//! No name that a submitter chose can reach a command line as a flag.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::source::{MAX_SOURCE_SIZE, SourceFile, too_large_for_source};
use super::{Language, Languages, java, native, without_comments};
use crate::base::error::{Result, bail, fault};
use crate::base::files;
use crate::base::remedy::Remedy;
use crate::cache::Content;

#[derive(Clone)]
pub struct CompileUnit<'a> {
    pub language: &'a Language,
    /// By the names that they have when compiled.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The files that the compiler is given.
    pub compiled: Vec<PathBuf>,
    pub main: PathBuf,
    pub class: String,
}

/// Source as its compiler needs it: without a byte-order mark, and in UTF-8 if nothing else will do.
pub fn prepared(content: &Content, language: &Language) -> Result<Vec<u8>> {
    let bytes = content.bytes()?;
    let declares = |word: &String| {
        let mut top = bytes.split(|&byte| byte == b'\n').take(2).map(String::from_utf8_lossy);
        top.any(|line| {
            let line = line.to_lowercase();
            [":", "="].iter().any(|mark| line.contains(&format!("{word}{mark}")))
                && !line.contains("utf")
        })
    };

    let must_be_utf8 = language.utf8_only && !language.declares_encoding.iter().any(declares);
    if must_be_utf8 || encoding_rs::Encoding::for_bom(&bytes).is_some() {
        return Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes());
    }
    Ok(bytes.into_owned())
}

impl<'a> CompileUnit<'a> {
    /// One file, under a name of ours that no compiler can mistake for a flag or a module.
    pub fn single(
        language: &'a Language,
        name: &str,
        file: &SourceFile,
        headers: &[SourceFile],
    ) -> Result<Self> {
        if file.content.len > MAX_SOURCE_SIZE {
            return Err(too_large_for_source(name));
        }
        let bytes = prepared(&file.content, language)?;

        // Node tells the kind of module by the extension.
        let own = files::extension(file.path());
        let keeps_own = own.ends_with("js") && language.has_extension(&own);
        let extension = if keeps_own { &own } else { &language.extensions[0] };

        let mut stem = String::from("main");
        let mut class = String::new();
        if language.uses("{class}") {
            let outline = java::outline(&String::from_utf8_lossy(&bytes));
            stem = outline.public_type.filter(|name| name.len() < 200).unwrap_or("Main".into());
            class = outline.main_classes.into_iter().next().unwrap_or(stem.clone());
        }

        let main = PathBuf::from(format!("{stem}.{extension}"));
        let mut files = BTreeMap::from([(main.clone(), bytes)]);
        for header in headers {
            files.entry(header.path().into()).or_insert(prepared(&header.content, language)?);
        }
        Ok(Self { language, files, compiled: vec![main.clone()], main, class })
    }

    pub fn folder(
        languages: &'a Languages,
        chosen: Option<&'a Language>,
        name: &str,
        given: &[SourceFile],
        entry: Option<&Path>,
    ) -> Result<Self> {
        let language = chosen.map_or_else(|| only_language(languages, name, given), Ok)?;

        let mut files = BTreeMap::new();
        let mut compiled = Vec::new();
        for file in given {
            let extension = files::extension(file.path());
            let is_source = language.has_extension(&extension);
            let bytes = if is_source || language.headers.contains(&extension) {
                prepared(&file.content, language)?
            } else {
                let bytes = file.content.bytes()?;
                if native::is_binary_program(&bytes) || extension == "class" {
                    continue;
                }
                bytes.into_owned()
            };

            if is_source {
                // The leading folder keeps a name such as `-x.c` or `@x.c` from being a flag.
                compiled.push(Path::new(".").join(file.path()));
            }
            files.insert(file.path().to_owned(), bytes);
        }

        // A source that another includes is compiled as part of that one.
        let included: Vec<_> = files.values().flat_map(|bytes| included_names(bytes)).collect();
        compiled.retain(|path| !included.contains(&files::name(path)));
        if compiled.is_empty() {
            let error = fault!(NotAProgram, "{name} holds no {} file", language.name);
            return Err(error.with_remedy(Remedy::ChooseLanguage));
        }

        let mut unit =
            Self { language, files, compiled, main: PathBuf::new(), class: String::new() };
        if language.uses("{class}") {
            unit.class = unit.main_class(name)?;
        }
        unit.main = match entry {
            Some(entry) if unit.files.contains_key(entry) => Path::new(".").join(entry),
            Some(_) | None => unit.main_file(name)?,
        };
        Ok(unit)
    }

    fn sources(&self) -> impl Iterator<Item = (&PathBuf, &Vec<u8>)> {
        self.files.iter().filter(|(path, _)| self.language.has_extension(&files::extension(path)))
    }

    fn main_class(&self, name: &str) -> Result<String> {
        let main_in = |(path, bytes): (&PathBuf, &Vec<u8>)| {
            let outline = java::outline(&String::from_utf8_lossy(bytes));
            outline
                .main_classes
                .into_iter()
                .next()
                .or(outline.is_compact.then(|| files::stem(path)))
        };
        let classes: Vec<_> = self.sources().filter_map(main_in).collect();
        let named_main = classes.iter().find(|class| class.rsplit('.').next().is_some_and(is_main));

        match (named_main, &classes[..]) {
            (Some(class), _) | (None, [class]) => Ok(class.clone()),
            (None, []) => Ok("Main".into()),
            (None, [a, b, ..]) => {
                bail!(
                    NotAProgram,
                    "{name} has a main method in both {a} and {b}; name one class Main"
                )
            }
        }
    }

    fn main_file(&self, name: &str) -> Result<PathBuf> {
        let paths = self.sources().map(|(path, _)| path);
        let named_main = paths.filter(|path| is_main(&files::stem(path)));

        match named_main.min_by_key(|path| path.iter().count()) {
            Some(path) => Ok(Path::new(".").join(path)),
            None if self.compiled.len() == 1 || !self.language.uses("{main}") => {
                Ok(self.compiled[0].clone())
            }
            None => bail!(
                NotAProgram,
                "{name} has several source files; name the one to run main.{}",
                self.language.extensions[0]
            ),
        }
    }
}

fn is_main(stem: &str) -> bool {
    ["main", "__main__", "index"].contains(&stem.to_lowercase().as_str())
}

fn included_names(source: &[u8]) -> Vec<String> {
    let text = without_comments(&String::from_utf8_lossy(source), "c");
    let includes = text.lines().filter(|line| line.starts_with("#include"));
    includes.filter_map(|line| Some(files::name(line.split('"').nth(1)?.as_ref()))).collect()
}

fn only_language<'a>(
    languages: &'a Languages,
    name: &str,
    given: &[SourceFile],
) -> Result<&'a Language> {
    let extensions = given.iter().map(|file| files::extension(file.path()));
    let mut found: Vec<_> = extensions.filter_map(|it| languages.by_extension(&it)).collect();
    found.sort_by_key(|language| &language.id);
    found.dedup_by_key(|language| &language.id);

    match found[..] {
        [language] => Ok(language),
        [] => bail!(
            NotAProgram,
            "{name} holds no source file in a known language; `tribunal doctor` lists them"
        ),
        [a, b, ..] => Err(fault!(NotAProgram, "{name} holds both {} and {}", a.name, b.name)
            .with_remedy(Remedy::ChooseLanguage)),
    }
}
