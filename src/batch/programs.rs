//! Sorts one student's files into programs: each file that can start one, with the files it uses.
//! This reads words and parses nothing, so what it cannot tell apart stays apart, to be reported.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::collect::Item;
use crate::files;
use crate::program::{Language, Languages};
use crate::units::MIB;

const IMPORTING_WORDS: [&str; 5] = ["import", "from", "require", "mod", "include"];
const DEFINING_WORDS: [&str; 6] = ["class", "struct", "interface", "enum", "record", "type"];
/// Files that stand for their folder in an import.
const FOLDER_FILES: [&str; 3] = ["__init__", "mod", "index"];

/// A source file, a header or a script.
pub struct Part<'a> {
    pub item: Item,
    /// `None` for a header, and for a script that only its `#!` line explains.
    pub language: Option<&'a Language>,
    pub is_header: bool,
    has_main: bool,
    words: HashSet<String>,
    imports: HashSet<String>,
    /// The functions and types that lines without indentation name.
    defines: HashSet<String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

impl<'a> Part<'a> {
    /// Gives the item back if it is no code.
    pub fn read(item: Item, languages: &'a Languages) -> Result<Self, Item> {
        let extension = files::extension(&item.name);
        let language = languages.by_extension(&extension);
        let is_header =
            language.is_none() && languages.all().iter().any(|it| it.headers.contains(&extension));
        if language.is_none() && !is_header && !files::start_of(&item.path, 8).starts_with(b"#!") {
            return Err(item);
        }
        let text = String::from_utf8_lossy(&files::start_of(&item.path, MIB)).into_owned();
        let importing =
            text.lines().filter(|line| words(line).any(|word| IMPORTING_WORDS.contains(&word)));
        let defined =
            text.lines().filter(|line| line.starts_with(char::is_alphabetic)).filter_map(|line| {
                let as_type = words(line).skip_while(|word| !DEFINING_WORDS.contains(word)).nth(1);
                as_type.or(words(line.split_once('(')?.0).last()).filter(|name| *name != "main")
            });
        let calls_main = text.match_indices("main").any(|(at, _)| {
            !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
                && text[at + 4..].trim_start().starts_with('(')
        });
        Ok(Self {
            item,
            language,
            is_header,
            has_main: match language.is_some_and(|it| it.is_linked() || it.has_extension("rs")) {
                true => calls_main,
                false => text.contains("__main__") || text.contains("require.main"),
            },
            imports: importing.flat_map(words).map(Into::into).collect(),
            defines: defined.map(Into::into).collect(),
            words: words(&text).map(Into::into).collect(),
        })
    }

    fn is_linked(&self) -> bool {
        self.language.is_some_and(Language::is_linked)
    }

    fn is_folder_file(&self) -> bool {
        FOLDER_FILES.contains(&files::stem(&self.item.name).as_str())
    }

    pub fn is_test(&self) -> bool {
        let stem = files::stem(&self.item.name);
        stem.starts_with("test_")
            || ["_test", ".test", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
            || files::parent(&self.item.name)
                .iter()
                .any(|folder| folder == "test" || folder == "tests")
    }

    fn uses(&self, other: &Self) -> bool {
        let (name, stem) = (&other.item.name, files::stem(&other.item.name));
        let is_among = |known: &HashSet<String>, name: &str| {
            words(name).next().is_some() && words(name).all(|word| known.contains(word))
        };
        let is_imported = is_among(&self.imports, &stem)
            || (other.is_folder_file()
                && is_among(&self.imports, &files::name(files::parent(name))));
        let is_called = || {
            self.words.contains(&stem)
                || other
                    .defines
                    .iter()
                    .any(|name| self.words.contains(name) && !self.defines.contains(name))
        };
        let is_declared =
            || self.defines.iter().any(|name| other.defines.contains(name)) && !other.has_main;
        self.item.path != other.item.path
            && (is_imported || (other.is_linked() && (is_called() || is_declared())))
    }

    /// Whether it can start a program, given all of the student's files.
    pub fn is_entry(&self, all: &[Self]) -> bool {
        let is_used = || all.iter().any(|other| !other.is_test() && other.uses(self));
        let is_package_mark = files::stem(&self.item.name) == "__init__";
        !self.is_header && (self.has_main || !(self.is_linked() || is_package_mark || is_used()))
    }

    /// This part first, and then those of `helpers` that it uses, directly or through others.
    pub fn with_used<'p>(&'p self, helpers: &[&'p Self]) -> Vec<&'p Self> {
        let fits = |part: &&Self| {
            let extension = files::extension(&part.item.name);
            self.language
                .is_some_and(|it| it.has_extension(&extension) || it.headers.contains(&extension))
        };
        let mut unused: Vec<_> = helpers
            .iter()
            .copied()
            .filter(fits)
            .filter(|part| part.item.path != self.item.path)
            .collect();
        let (mut program, mut next) = (vec![self], 0);
        while let Some(&user) = program.get(next) {
            program.extend(unused.extract_if(.., |helper| user.uses(helper)));
            next += 1;
        }
        program
    }
}

/// Copies a program's parts into `folder`, so that the compiler sees these files and no others.
/// Fails if two of them have one name.
pub fn assemble(parts: &[&Part], folder: &Path) -> std::io::Result<()> {
    let entry = &parts[0].item.name;
    let holds_all = |above: &&Path| parts.iter().all(|part| part.item.name.starts_with(above));
    let root = entry.ancestors().skip(1).find(holds_all).unwrap_or(Path::new(""));
    let place = |name: &Path| folder.join(name.strip_prefix(root).unwrap_or(name));
    let copy = |part: &Part, to: PathBuf| {
        std::fs::create_dir_all(files::parent(&to))?;
        std::io::copy(
            &mut std::fs::File::open(&part.item.path)?,
            &mut std::fs::File::create_new(to)?,
        )
        .map(drop)
    };
    let as_main = entry.with_file_name("main").with_extension(files::extension(entry));
    copy(parts[0], place(if parts[0].is_linked() { entry } else { &as_main }))?;
    parts[1..].iter().try_for_each(|part| copy(part, place(&part.item.name)))?;
    // Stands in for the include path of the student's own build, where the name is free.
    for header in parts.iter().filter(|part| part.is_header) {
        let _ = copy(header, place(&entry.with_file_name(files::name(&header.item.name))));
    }
    Ok(())
}
