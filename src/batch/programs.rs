//! Reads one student's files as parts of programs: which can start one, and what each offers and
//! wants. This reads the words outside comments and strings, and parses nothing, so what it cannot
//! tell apart stays apart, to be reported.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::collect::Item;
use super::uses::Name;
use crate::base::error::Result;
use crate::base::files;
use crate::base::units::MIB;
use crate::program::{Language, Languages, check_folder_size, without_comments, without_literals};

const IMPORTS: [&str; 4] = ["import ", "from ", "mod ", "pub mod "];
const DEFINING_WORDS: [&str; 6] = ["class", "struct", "interface", "enum", "record", "type"];
/// Files that stand for their folder in an import.
const FOLDER_FILES: [&str; 3] = ["__init__", "mod", "index"];

/// A source file, a header or a script.
pub struct Part<'a> {
    pub item: Item,
    /// `None` for a header, and for a script that only its `#!` line explains.
    pub language: Option<&'a Language>,
    pub is_header: bool,
    pub is_test: bool,
    extension: String,
    has_main: bool,
    /// The names by which it can be imported.
    modules: Vec<String>,
    imports: HashSet<String>,
    /// Where sources are linked: every word, and the functions and types that are defined here.
    words: HashSet<String>,
    defines: HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The modules that a line imports or includes. `code` is the same line with its strings emptied.
fn imported((line, code): (&str, &str)) -> Vec<String> {
    let is_statement = IMPORTS.iter().any(|start| code.trim_start().starts_with(start));
    let takes_path =
        is_statement || ["#include", "require(", "} from "].iter().any(|it| code.contains(it));
    let statement = code.split(['#', ';']).next().unwrap_or_default();

    match line.split(['"', '\'']).nth(1) {
        _ if is_statement && !statement.contains(['"', '\'']) => {
            words(statement).map(Into::into).collect()
        }
        Some(path) if takes_path => vec![files::stem(path.as_ref())],
        _ => Vec::new(),
    }
}

/// The function or type that a line without indentation defines, and does not only declare.
fn defined(line: &str) -> Option<&str> {
    let as_type = words(line).skip_while(|word| !DEFINING_WORDS.contains(word)).nth(1);
    let name = as_type.or_else(|| words(line.split_once('(')?.0).last());
    let only_declares =
        line.split_once(')').is_some_and(|(_, rest)| rest.trim_start().starts_with(';'));
    name.filter(|name| line.starts_with(char::is_alphabetic) && !only_declares && *name != "main")
}

fn calls_main(text: &str) -> bool {
    text.match_indices("main").any(|(at, _)| {
        !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && text[at + 4..].trim_start().starts_with('(')
    })
}

/// Whether a line asks if its script is the one that was run.
fn is_main_guard((line, code): (&str, &str)) -> bool {
    (code.contains("__name__") && line.contains("__main__")) || code.contains("require.main")
}

impl<'a> Part<'a> {
    /// Gives the item back if it is no code.
    pub fn read(item: Item, languages: &'a Languages) -> Result<Self, Item> {
        let stem = files::stem(&item.name);
        let extension = files::extension(&item.name);
        let language = languages.by_extension(&extension);
        let is_header =
            language.is_none() && languages.all().iter().any(|it| it.headers.contains(&extension));
        if language.is_none() && !is_header && !files::start_of(&item.path, 8).starts_with(b"#!") {
            return Err(item);
        }

        let text = String::from_utf8_lossy(&files::start_of(&item.path, MIB)).into_owned();
        let (text, code) =
            (without_comments(&text, &extension), without_literals(&text, &extension));
        let lines = || text.lines().zip(code.lines());

        let is_linked = language.is_some_and(Language::is_linked);
        let linked_text = if is_linked || is_header { code.as_str() } else { "" };
        let has_main = if is_linked || extension == "rs" {
            calls_main(&code)
        } else {
            lines().any(is_main_guard)
        };

        let folder = files::parent(&item.name);
        let is_test = stem.starts_with("test_")
            || ["_test", ".test", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
            || folder.iter().any(|folder| folder == "test" || folder == "tests");
        let modules = if FOLDER_FILES.contains(&stem.as_str()) {
            vec![files::name(folder), stem]
        } else {
            vec![stem]
        };

        Ok(Self {
            language,
            is_header,
            is_test,
            extension,
            has_main,
            modules,
            imports: lines().flat_map(imported).collect(),
            defines: linked_text.lines().filter_map(defined).map(Into::into).collect(),
            words: words(linked_text).map(Into::into).collect(),
            item,
        })
    }

    pub fn is_linked(&self) -> bool {
        self.language.is_some_and(Language::is_linked)
    }

    /// Whether it can start a program, given whether another file of the student's uses it.
    pub fn is_entry(&self, is_used: bool) -> bool {
        let is_package_mark = files::stem(&self.item.name) == "__init__";
        !self.is_header && (self.has_main || !(self.is_linked() || is_package_mark || is_used))
    }

    pub fn offered(&self) -> impl Iterator<Item = Name<'_>> {
        let symbols = self.defines.iter().filter(|_| !self.is_header).map(|it| Name::Symbol(it));
        self.modules.iter().map(|it| Name::Module(it)).chain(symbols)
    }

    pub fn wanted(&self) -> impl Iterator<Item = Name<'_>> {
        let symbols = self.words.difference(&self.defines).map(|it| Name::Symbol(it));
        self.imports.iter().map(|it| Name::Module(it)).chain(symbols)
    }

    /// Whether `other` is a source or a header of this one's language.
    pub fn builds_with(&self, other: &Self) -> bool {
        let extension = &other.extension;
        self.language
            .is_some_and(|it| it.has_extension(extension) || it.headers.contains(extension))
    }
}

/// A program on disk.
#[derive(Clone)]
pub struct Assembled {
    pub path: PathBuf,
    /// In a folder, the file that starts it, unless its sources are linked together.
    pub entry: Option<PathBuf>,
}

/// Copies a program's parts into `folder`, so that the compiler sees these files and no others.
/// Fails if two of them have one name.
pub fn assemble(parts: &[&Part], label: &str, folder: PathBuf) -> Result<Assembled> {
    let sizes = parts.iter().flat_map(|part| part.item.path.metadata()).map(|file| file.len());
    check_folder_size(label, parts.len(), sizes.fold(0, u64::saturating_add))?;

    let entry = &parts[0].item.name;
    let holds_all = |above: &&Path| parts.iter().all(|part| part.item.name.starts_with(above));
    let root = entry.ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
    let inside = |name: &Path| name.strip_prefix(root).unwrap_or(name).to_owned();
    let copy = |part: &Part, name: &Path| -> io::Result<()> {
        let to = folder.join(inside(name));
        fs::create_dir_all(files::parent(&to))?;
        io::copy(&mut File::open(&part.item.path)?, &mut File::create_new(to)?)?;
        Ok(())
    };

    for part in parts {
        copy(part, &part.item.name).map_err(files::named_path_error)?;
    }

    // Stands in for the include path of the student's own build, where the name is free.
    for header in parts.iter().filter(|part| part.is_header) {
        match copy(header, &entry.with_file_name(files::name(&header.item.name))) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            copied => copied.map_err(files::named_path_error)?,
        }
    }

    let entry = (!parts[0].is_linked()).then(|| inside(entry));
    Ok(Assembled { path: folder, entry })
}
