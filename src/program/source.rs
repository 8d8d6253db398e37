//! Gathers the files of one program, and settles its language and its entry point.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{Language, Languages, java, native};
use crate::base::error::NotAProgram;
use crate::base::files;
use crate::base::units::{MIB, Size};

const MAX_SOURCE_SIZE: u64 = 16 * MIB;
const MAX_FOLDER_SIZE: u64 = 64 * MIB;
const MAX_FOLDER_FILES: usize = 500;
const BUILD_FOLDERS: [&str; 6] =
    ["__pycache__", "node_modules", "target", "build", "out", "cmake-build-debug"];

pub struct Source<'a> {
    pub language: &'a Language,
    /// By the names that they have when compiled.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The files that the compiler is given.
    pub compiled: Vec<PathBuf>,
    pub main: PathBuf,
    pub class: String,
}

pub fn is_build_product(name: &str) -> bool {
    BUILD_FOLDERS.contains(&name)
}

/// Source as its compiler needs it: without a byte-order mark, and in UTF-8 if nothing else will do.
fn prepared(bytes: Vec<u8>, language: &Language) -> Vec<u8> {
    let declares = |word: &String| {
        let mut top = bytes.split(|&byte| byte == b'\n').take(2).map(String::from_utf8_lossy);
        top.any(|line| {
            let line = line.to_lowercase();
            [":", "="].iter().any(|mark| line.contains(&format!("{word}{mark}")))
                && !line.contains("utf")
        })
    };
    let must_be_utf8 = language.utf8_only && !language.declares_encoding.iter().any(declares);
    match must_be_utf8 || encoding_rs::Encoding::for_bom(&bytes).is_some() {
        true => encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes(),
        false => bytes,
    }
}

impl<'a> Source<'a> {
    /// One file, under a name of ours that no compiler can mistake for a flag or a module.
    pub fn single(language: &'a Language, name: &Path, bytes: Vec<u8>) -> Result<Self> {
        let too_large = NotAProgram(format!(
            "{} is over {}, the most for a source file",
            name.display(),
            Size(MAX_SOURCE_SIZE)
        ));
        ensure!(bytes.len() as u64 <= MAX_SOURCE_SIZE, too_large);
        let bytes = prepared(bytes, language);
        let extension = Some(files::extension(name))
            .filter(|own| own.ends_with("js") && language.has_extension(own));
        let mut main = PathBuf::from("main")
            .with_extension(extension.as_ref().unwrap_or(&language.extensions[0]));
        let mut class = String::new();
        if language.run.iter().any(|word| word.contains("{class}")) {
            let outline = java::outline(&String::from_utf8_lossy(&bytes));
            let stem = outline.public_type.filter(|name| name.len() < 200).unwrap_or("Main".into());
            main.set_file_name(format!("{stem}.{}", language.extensions[0]));
            class = outline.main_classes.into_iter().next().unwrap_or(stem);
        }
        Ok(Self {
            language,
            files: [(main.clone(), bytes)].into(),
            compiled: vec![main.clone()],
            main,
            class,
        })
    }

    pub fn self_test(language: &'a Language) -> Result<Option<Self>> {
        let single =
            |text: &String| Self::single(language, "self-test".as_ref(), text.clone().into());
        language.self_test.as_ref().map(single).transpose()
    }

    /// Adds the headers beside `path` that the source mentions, and those that they mention.
    pub fn with_headers_beside(mut self, path: &Path) -> Result<Self> {
        let mut unused = files::children(files::parent(path));
        unused.retain(|other| {
            let is_ours =
                other.canonicalize().is_ok_and(|real| real.starts_with(files::parent(path)));
            self.language.headers.contains(&files::extension(other))
                && other != path
                && other.is_file()
                && is_ours
        });
        let mut unread = vec![self.files[&self.main].clone()];
        while let Some(text) = unread.pop() {
            let mentioned = |other: &mut PathBuf| {
                memchr::memmem::find(&text, files::stem(other).as_bytes()).is_some()
            };
            for header in unused.extract_if(.., mentioned).collect::<Vec<_>>() {
                let bytes = prepared(files::read(&header, MAX_SOURCE_SIZE)?, self.language);
                unread.push(bytes.clone());
                self.files.entry(files::name(&header).into()).or_insert(bytes);
            }
        }
        Ok(self)
    }

    /// Links in the folder are left out, so that none can lead to an answer.
    pub fn folder(
        languages: &'a Languages,
        chosen: Option<&'a Language>,
        folder: &Path,
    ) -> Result<Self> {
        let refuse = |reason: String| NotAProgram(format!("{} {reason}", folder.display()));
        let mut names: Vec<_> = files::walk(folder, is_build_product)?;
        names.retain(|entry| entry.is_regular);
        ensure!(
            names.len() <= MAX_FOLDER_FILES,
            refuse(format!("holds over {MAX_FOLDER_FILES} files; keep only the program in it"))
        );
        let mut found: Vec<_> = names
            .iter()
            .filter_map(|entry| languages.by_extension(&files::extension(&entry.relative)))
            .collect();
        found.sort_by_key(|language| &language.id);
        found.dedup_by_key(|language| &language.id);
        let language = match (chosen, &found[..]) {
            (Some(language), _) | (None, &[language]) => language,
            (None, []) => bail!(refuse(
                "holds no source file in a known language; `tribunal doctor` lists them".into()
            )),
            (None, [a, b, ..]) => bail!(refuse(format!(
                "holds both {} and {}; choose one with --lang",
                a.name, b.name
            ))),
        };
        let mut source = Self {
            language,
            files: BTreeMap::new(),
            compiled: Vec::new(),
            main: PathBuf::new(),
            class: String::new(),
        };
        let mut size = 0;
        for entry in names {
            let (path, extension) =
                (folder.join(&entry.relative), files::extension(&entry.relative));
            size += path.metadata()?.len();
            ensure!(
                size <= MAX_FOLDER_SIZE,
                refuse(format!(
                    "holds over {}; keep only the program in it",
                    Size(MAX_FOLDER_SIZE)
                ))
            );
            let mut bytes = files::read(&path, MAX_FOLDER_SIZE)?;
            if language.has_extension(&extension) || language.headers.contains(&extension) {
                bytes = prepared(bytes, language);
            } else if native::is_binary_program(&bytes) || extension == "class" {
                continue;
            }
            if language.has_extension(&extension) {
                // The leading folder keeps a name such as `-x.c` or `@x.c` from being a flag.
                source.compiled.push(Path::new(".").join(&entry.relative));
            }
            source.files.insert(entry.relative, bytes);
        }
        // A source that another includes is compiled as part of that one.
        let texts: Vec<_> =
            source.files.values().map(|bytes| String::from_utf8_lossy(bytes)).collect();
        let includes =
            texts.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with("#include"));
        let included: Vec<_> =
            includes.filter_map(|line| Path::new(line.split('"').nth(1)?).file_name()).collect();
        source
            .compiled
            .retain(|name| name.file_name().is_none_or(|name| !included.contains(&name)));
        ensure!(
            !source.compiled.is_empty(),
            refuse(format!("holds no {} file; check --lang", language.name))
        );
        source.find_entry().map_err(refuse)?;
        Ok(source)
    }

    fn find_entry(&mut self) -> Result<(), String> {
        let uses = |name: &str| {
            self.language.compile.iter().chain(&self.language.run).any(|word| word.contains(name))
        };
        let sources = || {
            self.files
                .iter()
                .filter(|(name, _)| self.language.has_extension(&files::extension(name)))
        };
        let is_main =
            |stem: &str| ["main", "__main__", "index"].contains(&stem.to_lowercase().as_str());
        if uses("{class}") {
            let outlines =
                sources().map(|(_, bytes)| java::outline(&String::from_utf8_lossy(bytes)));
            let classes: Vec<_> =
                outlines.filter_map(|outline| outline.main_classes.into_iter().next()).collect();
            let named_main =
                classes.iter().find(|class| class.rsplit('.').next().is_some_and(is_main));
            self.class = match (named_main, &classes[..]) {
                (Some(class), _) | (None, [class]) => class.clone(),
                (None, []) => "Main".into(),
                (None, [a, b, ..]) => {
                    return Err(format!(
                        "has a main method in both {a} and {b}; name one class Main"
                    ));
                }
            };
        }
        let named_main = sources()
            .map(|(name, _)| name)
            .filter(|name| is_main(&files::stem(name)))
            .min_by_key(|name| name.iter().count());
        self.main = match named_main {
            Some(name) => Path::new(".").join(name),
            None if self.compiled.len() == 1 || !uses("{main}") => self.compiled[0].clone(),
            None => {
                return Err(format!(
                    "has several source files; name the one to run main.{}",
                    self.language.extensions[0]
                ));
            }
        };
        Ok(())
    }
}
