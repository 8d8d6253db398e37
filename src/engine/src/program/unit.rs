//! A program's files as its compiler is to see them, with their language and their entry point.
//!
//! No name that a submitter chose can reach a command line as a flag.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;

use tribunal_base::cache::Content;
use tribunal_base::error::Result;
use tribunal_base::{clean, files};

use super::source::{MAX_SOURCE_SIZE, SourceFile, too_large_for_source};
use super::{Language, java};

#[derive(Clone)]
pub(crate) struct CompileUnit<'a> {
    pub language: &'a Language,
    /// By the names that they have when compiled.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// The files that the compiler is given.
    pub compiled: Vec<PathBuf>,
    /// Go before them.
    pub flags: Vec<String>,
    pub main: PathBuf,
    /// What the compiler is given for the main file. An interpreter checks a submission, not its driver.
    pub checked: PathBuf,
    pub class: String,
    /// The name that the submitter's main file was given, and its own.
    pub renamed: Option<(String, String)>,
}

/// Source as its compiler needs it: without a byte-order mark, and in UTF-8 if nothing else will do.
pub fn prepared(content: &Content, language: &Language) -> Result<Vec<u8>> {
    let bytes = content.bytes()?;
    if language.lf_only {
        let mut text = Vec::new();
        clean::case_file(&*bytes).read_to_end(&mut text)?;
        return Ok(text);
    }

    let must_be_utf8 = language.utf8_only && !language.is_declared_in(&bytes);
    if must_be_utf8 || encoding_rs::Encoding::for_bom(&bytes).is_some() {
        return Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned().into_bytes());
    }
    Ok(bytes.into_owned())
}

impl<'a> CompileUnit<'a> {
    /// What `{sources}` stands for.
    pub(crate) fn compiled_words(&self) -> Vec<OsString> {
        self.flags.iter().map(Into::into).chain(self.compiled.iter().map(Into::into)).collect()
    }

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
        if headers.iter().any(|it| it.name == *format!("main.{extension}")) {
            stem.push('_');
        }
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
        let renamed = Some((files::name(&main), files::name(file.path())));
        let (compiled, checked) = (vec![main.clone()], main.clone());
        let flags = language.include_flags.iter().filter(|_| !headers.is_empty());
        let flags = flags.map(|flag| format!("{flag}.")).collect();
        Ok(Self { language, files, compiled, flags, main, checked, class, renamed })
    }
}
