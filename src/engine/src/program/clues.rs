//! Finds patterns in a source that explain failures which leave no message of their own.
//!
//! The search only looks at tokens, so its results give hints and never decide a verdict.

use tribunal_base::files;

use super::lexer::{Token, outside_conditionals, windows};
use super::notebook::{self, Notebook, is_notebook};
use super::{Language, Source};

/// Calls whose first argument names a file.
const OPENERS: [&str; 9] = [
    "freopen",
    "fopen",
    "open",
    "Open",
    "File",
    "FileReader",
    "FileInputStream",
    "readFileSync",
    "read_to_string",
];
const IO_CALLS: [&str; 5] = ["print(", "input(", "stdin.read", "console.log(", "readFileSync("];
/// Larger files are skipped, since no real source is this large.
const MAX_BYTES_READ: u64 = 1 << 20;
/// This is bounded because each name is searched for in the standard error of every failed case.
const MAX_OPENED: usize = 200;

#[derive(Clone, Debug, Default)]
pub struct Clues {
    /// Whether a C program has `void main`. Its exit code is then whatever was left in a register.
    pub has_void_main: bool,
    /// Whether any of the source is not UTF-8, comments included.
    pub is_legacy: bool,
    /// Whether any of the source outside its comments is not UTF-8.
    pub is_not_utf8: bool,
    /// Whether a script reads or prints outside every function, and so when it is imported.
    pub has_loose_io: bool,
    pub names_a_device: bool,
    /// A magic of a notebook's that was left out, although it brings in code.
    pub code_magic: Option<&'static str>,
    /// Whether it may wrap `System.in` more than once. Each wrapper reads ahead.
    pub wraps_input_again: bool,
    /// The files that the program opens by a literal name.
    pub opened: Vec<OpenedFile>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenedFile {
    pub name: String,
    /// Whether the file replaces a standard stream.
    pub replaces_stream: bool,
}

impl Clues {
    pub fn of(source: &Source, language: &Language) -> Self {
        let mut clues = Self::default();
        let mut wrappers = 0;

        for file in source.files() {
            if is_notebook(file.path())
                && let Ok(bytes) = file.content.bytes()
                && let Ok(notebook) = Notebook::parse(file.path(), &bytes)
            {
                clues.code_magic = clues.code_magic.or(notebook.code_magic());
            }
            let Ok(file) = notebook::as_script(file, language) else { continue };
            let extension = files::extension(file.path());
            let is_code = language.has_extension(&extension) && file.content.len <= MAX_BYTES_READ;
            let Some(Ok(bytes)) = is_code.then(|| file.content.bytes()) else { continue };
            let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
            let is_malformed = is_malformed && !language.is_declared_in(&bytes);

            let tokens = || language.syntax().code_tokens(text.as_bytes());
            let code = language.syntax().without_strings(&text);
            clues.is_legacy |= is_malformed;
            clues.is_not_utf8 |=
                is_malformed && tokens().any(|token| token.text.contains('\u{FFFD}'));
            clues.has_void_main |= extension == "c"
                && windows(tokens()).any(|[kind, name]| kind.text == "void" && name.text == "main");
            clues.has_loose_io |= language.is_interpreted() && has_loose_io(&code);
            wrappers += input_wrappers(&code);
            clues.names_a_device |= tokens().any(|token| token.text.contains("dev/std"));
            clues.opened.extend(opened_files(tokens()).take(MAX_OPENED));
        }
        clues.opened.truncate(MAX_OPENED);
        Self { wraps_input_again: wrappers > 1, ..clues }
    }
}

/// Counts the wrappers of `System.in`. One that is created outside `main` and is not a field counts
/// twice, since its method may run again.
fn input_wrappers(code: &str) -> usize {
    let mut is_in_main = false;
    let count = |line: &str| {
        if line.contains("static ") && line.contains('{') {
            is_in_main = line.contains(" main");
        }
        let is_made_once =
            is_in_main || ["static ", "private ", "final "].iter().any(|word| line.contains(word));
        line.matches("(System.in").count() * if is_made_once { 1 } else { 2 }
    };
    code.lines().map(count).sum()
}

fn has_loose_io(code: &str) -> bool {
    let is_top_level = |line: &&str| {
        line.starts_with(char::is_alphabetic)
            && !line.contains("=>")
            && !line.starts_with("def ")
            && !line.contains("function")
    };

    code.lines().filter(is_top_level).any(|line| IO_CALLS.iter().any(|call| line.contains(call)))
}

fn opened_files<'a>(tokens: impl Iterator<Item = Token<'a>>) -> impl Iterator<Item = OpenedFile> {
    windows(outside_conditionals(tokens)).filter_map(|[before, call, bracket, argument]| {
        let name = argument.text.strip_prefix(['"', '\''])?.split(['"', '\'']).next()?;
        // A C++ stream is opened where it is declared, so its type comes before its name.
        let is_opener = OPENERS.contains(&call.text) || before.text.ends_with("fstream");
        let is_file = !name.is_empty() && !name.contains("dev/");
        (is_opener && bracket.text == "(" && is_file)
            .then(|| OpenedFile { name: name.into(), replaces_stream: call.text == "freopen" })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_files_that_are_really_opened_count() {
        let code = r#"freopen("in.txt", "r", stdin); puts("out.txt");
            #ifndef ONLINE_JUDGE
            freopen("local.txt", "r", stdin);
            #endif
            std::ifstream in("data"); open('/dev/stdin'); open(0); open('a.txt')"#;

        let languages = crate::program::Languages::built_in();
        let opened: Vec<_> =
            opened_files(languages.syntax_for("cpp").code_tokens(code.as_bytes())).collect();
        let found: Vec<_> =
            opened.iter().map(|file| (file.name.as_str(), file.replaces_stream)).collect();
        assert_eq!(found, [("in.txt", true), ("data", false), ("a.txt", false)]);
    }
}
