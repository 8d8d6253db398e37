//! Sorts one student's files into programs: each file that can start one, with the files it uses.
//! This reads words and parses nothing, so what it cannot tell apart stays apart, to be reported.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::ptr;

use super::collect::Item;
use crate::base::files;
use crate::base::units::MIB;
use crate::program::{Language, Languages};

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

/// The modules that a line imports or includes.
fn imported(line: &str) -> Vec<String> {
    let line = line.trim_start();
    let is_statement = IMPORTS.iter().any(|start| line.starts_with(start));
    let takes_path =
        is_statement || ["#include", "require(", "} from "].iter().any(|it| line.contains(it));
    let statement = line.split(['#', ';']).next().unwrap_or_default();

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
        let is_linked = language.is_some_and(Language::is_linked);
        let linked_text = if is_linked || is_header { text.as_str() } else { "" };
        let has_main = if is_linked || extension == "rs" {
            calls_main(&text)
        } else {
            text.contains("__main__") || text.contains("require.main")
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
            has_main,
            modules,
            imports: text.lines().flat_map(imported).collect(),
            defines: linked_text.lines().filter_map(defined).map(Into::into).collect(),
            words: words(linked_text).map(Into::into).collect(),
            item,
        })
    }

    pub fn is_linked(&self) -> bool {
        self.language.is_some_and(Language::is_linked)
    }

    fn uses(&self, other: &Self) -> bool {
        let is_called = |name: &String| self.words.contains(name) && !self.defines.contains(name);
        let is_imported = other.modules.iter().any(|name| self.imports.contains(name));
        (is_imported || (!other.is_header && other.defines.iter().any(is_called)))
            && !ptr::eq(self, other)
    }

    /// Whether it can start a program, given all of the student's files.
    pub fn is_entry(&self, all: &[Self]) -> bool {
        let is_used = || all.iter().any(|other| !other.is_test && other.uses(self));
        let is_package_mark = files::stem(&self.item.name) == "__init__";
        !self.is_header && (self.has_main || !(self.is_linked() || is_package_mark || is_used()))
    }

    /// This part first, and then those of `all` that it uses and that `may_help`.
    pub fn with_used<'p>(
        &'p self,
        all: &'p [Self],
        may_help: impl Fn(usize) -> bool,
    ) -> Vec<&'p Self> {
        let fits = |part: &Self| {
            let extension = files::extension(&part.item.name);
            self.language
                .is_some_and(|it| it.has_extension(&extension) || it.headers.contains(&extension))
        };
        let mut unused: Vec<_> =
            all.iter().enumerate().filter(|(_, part)| !ptr::eq(*part, self)).collect();

        let mut program = vec![self];
        let mut next = 0;
        while let Some(&user) = program.get(next) {
            let used =
                unused.extract_if(.., |(at, part)| user.uses(part) && fits(part) && may_help(*at));
            program.extend(used.map(|(_, part)| part));
            next += 1;
        }
        program
    }
}

/// Copies a program's parts into `folder`, so that the compiler sees these files and no others.
/// Fails if two of them have one name.
pub fn assemble(parts: &[&Part], folder: &Path) -> io::Result<()> {
    let entry = &parts[0].item.name;
    let holds_all = |above: &&Path| parts.iter().all(|part| part.item.name.starts_with(above));
    let root = entry.ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
    let place = |name: &Path| folder.join(name.strip_prefix(root).unwrap_or(name));
    let copy = |part: &Part, to: PathBuf| -> io::Result<()> {
        fs::create_dir_all(files::parent(&to))?;
        io::copy(&mut File::open(&part.item.path)?, &mut File::create_new(to)?)?;
        Ok(())
    };

    let as_main = entry.with_file_name("main").with_extension(files::extension(entry));
    copy(parts[0], place(if parts[0].is_linked() { entry } else { &as_main }))?;
    for part in &parts[1..] {
        copy(part, place(&part.item.name))?;
    }

    // Stands in for the include path of the student's own build, where the name is free.
    for header in parts.iter().filter(|part| part.is_header) {
        let _ = copy(header, place(&entry.with_file_name(files::name(&header.item.name))));
    }
    Ok(())
}
