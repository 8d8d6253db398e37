//! Keeps a `main` that a student left in for testing from clashing with the problem's driver.
//!
//! Where the toolchain can tell the two apart, the source is left alone: Rust's is in a module of
//! its own, and Java is told which class to run. No flag does that for C, C++, Go or Kotlin, whose
//! files are compiled by one command and may include one another, so there `main` is renamed.
//! Only code is edited, and every line keeps its number, so error messages still point at the right place.

use std::ops::Range;

use super::lexer::{Syntax, apply_edits, windows};
use super::{Language, java};

/// What a script may wrap the call of its `main` in.
const WRAPPERS: [&str; 5] = ["sys.exit(", "exit(", "raise SystemExit(", "await ", ""];
/// Finding the end of a call may read the rest of the file, so only this many are tried.
const MAX_CALLS: usize = 16;

type Edit = (Range<usize>, String);

/// What must be known about the driver and the whole submission in order to edit any one file.
pub(super) struct StrayMain<'a> {
    language: &'a Language,
    /// Whether a function called `main` may stay, because the driver calls it or cannot clash with it.
    may_stay: bool,
    /// In Java, the name of the driver's main class, if the submission has a class of that name too.
    clashing_class: Option<String>,
    /// In Java, the submission's package and the driver's, if the two must become one.
    packages: Option<(String, String)>,
}

impl<'a> StrayMain<'a> {
    /// `driver` is the file that starts the program. The submission's main file comes first in `submitted`.
    pub fn new(language: &'a Language, driver: &[u8], submitted: &[&[u8]]) -> Self {
        let syntax = language.syntax();
        let code = syntax.mask(driver);
        let is_called = ["::main(", ".main(", "->main("].iter().any(|call| code.contains(call));
        let is_in_module =
            language.has_extension("rs") && !has_pair(driver, syntax, ["include", "!"]);
        let plain = Self {
            language,
            may_stay: is_called || is_in_module,
            clashing_class: None,
            packages: None,
        };
        if !language.uses("{class}") {
            return plain;
        }

        let class =
            java::outline(driver, syntax).main_classes.into_iter().next().unwrap_or_default();
        let class = class.rsplit('.').next().unwrap_or_default();
        let clashes = submitted.iter().any(|source| has_pair(source, syntax, ["class", class]));

        let (theirs, ours) = (package(submitted[0], syntax).1, package(driver, syntax).1);
        let is_imported = !theirs.is_empty()
            && code.match_indices(&format!("{theirs}.")).any(|(at, name)| {
                !code[..at].ends_with(|c: char| c.is_ascii_alphanumeric() || "_.".contains(c))
                    && code[at + name.len()..]
                        .starts_with(|c: char| c.is_ascii_uppercase() || c == '*')
            });
        Self {
            clashing_class: clashes.then(|| class.into()),
            packages: (theirs != ours && !is_imported).then_some((theirs, ours)),
            ..plain
        }
    }

    /// Puts a file of the driver into the submission's package, unless it has a package of its own.
    pub fn adapt_driver_file(&self, source: &[u8]) -> Vec<u8> {
        match &self.packages {
            Some((theirs, ours))
                if ours.is_empty() && package(source, self.language.syntax()).1.is_empty() =>
            {
                [format!("package {theirs};").as_bytes(), source].concat()
            }
            Some(_) | None => source.into(),
        }
    }

    /// Edits a file of the submission. `file_number` keeps the new names in different files apart.
    pub fn remove_from(&self, source: &[u8], file_number: usize) -> Vec<u8> {
        let mut edits = if self.language.is_interpreted() {
            remove_top_level_calls(source, self.language.syntax())
        } else if self.language.uses("{class}") {
            self.rename_class_and_package(source)
        } else {
            self.rename_function(source, file_number)
        };
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        for (span, replacement) in &mut edits {
            replacement.extend(memchr::memchr_iter(b'\n', &source[span.clone()]).map(|_| '\n'));
        }
        apply_edits(source, edits)
    }

    fn rename_function(&self, source: &[u8], file_number: usize) -> Vec<Edit> {
        let is_go = self.language.has_extension("go");
        let pairs = windows(self.language.syntax().code_tokens(source));
        let edits = pairs.filter_map(|[first, second]| match [first.text, second.text] {
            ["main", "("] if !self.may_stay => {
                Some((first.span(), format!("own_main{file_number}")))
            }
            // In Go, all of a program's files must be in this package.
            ["package", _] if is_go => Some((second.span(), "main".into())),
            _ => None,
        });
        edits.collect()
    }

    fn rename_class_and_package(&self, source: &[u8]) -> Vec<Edit> {
        let syntax = self.language.syntax();
        let uses = syntax
            .code_tokens(source)
            .filter(|token| Some(token.text) == self.clashing_class.as_deref());
        let mut edits: Vec<_> =
            uses.map(|class| (class.span(), format!("Own{}", class.text))).collect();

        let (span, name) = package(source, syntax);
        if let Some((theirs, ours)) = &self.packages
            && *theirs == name
            && !ours.is_empty()
        {
            edits.push((span, format!("package {ours};")));
        }
        edits
    }
}

fn has_pair(source: &[u8], syntax: &Syntax, wanted: [&str; 2]) -> bool {
    windows(syntax.code_tokens(source)).any(|pair| pair.map(|token| token.text) == wanted)
}

/// The span of Java's `package` statement and the name in it. Both are empty if there is none.
fn package(source: &[u8], syntax: &Syntax) -> (Range<usize>, String) {
    let mut tokens = syntax.code_tokens(source);
    let start = tokens.find(|token| token.text == "package").unwrap_or_default().start;
    let mut name = String::new();
    for token in tokens {
        if token.text == ";" {
            return (start..token.end, name);
        }
        name += token.code();
    }
    Default::default()
}

/// Replaces each call of `main` that importing the script would run with `0`, which does nothing.
fn remove_top_level_calls(source: &[u8], syntax: &Syntax) -> Vec<Edit> {
    let code = syntax.mask(source);
    let mut is_in_try = false;
    let calls = syntax.code_tokens(source).filter(|token| {
        let Some(indent) = token.indent else { return false };
        if indent == 0 {
            is_in_try = token.text == "try";
        }
        let calls_main = |wrapper: &&str| {
            let rest = code[token.start..]
                .strip_prefix(wrapper)
                .and_then(|rest| rest.strip_prefix("main"));
            rest.is_some_and(|rest| rest.trim_start().starts_with('('))
        };
        (indent == 0 || is_in_try) && WRAPPERS.iter().any(calls_main)
    });
    let edit = |start| Some((start..start + call_len(&code[start..])?, "0".into()));
    calls.take(MAX_CALLS).filter_map(|token| edit(token.start)).collect()
}

/// The length of the call that `code` starts with, including the calls chained to it. Returns `None`
/// if a brace follows on the same line, since `main() {` defines a method or a shell function.
fn call_len(code: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in code.bytes().enumerate() {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        let rest = &code[at + 1..];
        if byte == b')' && depth == 0 && !rest.trim_start().starts_with('.') {
            return (!rest.trim_start_matches([' ', '\t']).starts_with('{')).then_some(at + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::program::Languages;

    fn edited(id: &str, driver: &str, own: &str) -> String {
        static LANGUAGES: std::sync::LazyLock<Languages> =
            std::sync::LazyLock::new(Languages::built_in);
        let language = LANGUAGES.by_id(id).unwrap().unwrap();
        let stray_main = StrayMain::new(language, driver.as_bytes(), &[own.as_bytes()]);
        String::from_utf8(stray_main.remove_from(own.as_bytes(), 0)).unwrap()
    }

    #[test]
    fn only_code_is_changed() {
        let java = "public class Main { public static void main(String[] a) {} }";
        for (id, driver, own, wanted) in [
            (
                "c",
                "",
                "/* é main() */ int main\n() { domain(\"main()\"); }",
                "/* é main() */ int own_main0\n() { domain(\"main()\"); }",
            ),
            ("rust", "solution::main()", "fn main() {}", "fn main() {}"),
            (
                "python",
                "",
                "def main(): pass\nmain(); # go\nif x:\n  main()",
                "def main(): pass\n0; # go\nif x:\n  main()",
            ),
            ("python", "", "'''\nmain()\n'''\nsys.exit(main())\r\n", "'''\nmain()\n'''\n0\r\n"),
            (
                "java",
                java,
                "package a.b;\nclass S {} class Main { Main m; }",
                "package a.b;\nclass S {} class OwnMain { OwnMain m; }",
            ),
            ("python", "", "try:\n  main ()\nexcept E: pass", "try:\n  0\nexcept E: pass"),
            ("javascript", "", "main().catch((e) => {\n});\nf()", "0\n;\nf()"),
            ("rust", "mod solution;", "fn main() {}", "fn main() {}"),
            (
                "rust",
                "include!(\"a.rs\");",
                "r#\"\" fn main() {\"#; fn main() {}",
                "r#\"\" fn main() {\"#; fn own_main0() {}",
            ),
            ("python", "", "x = \\\nmain()", "x = \\\nmain()"),
            ("bash", "", "main() { :; }", "main() { :; }"),
            ("go", "", "package calc\n", "package main\n"),
            ("java", "package p; class D {}", "class S {}", "package p;class S {}"),
            ("java", "import a.S; class D {}", "package a; class S {}", "package a; class S {}"),
        ] {
            assert_eq!(edited(id, driver, own), wanted);
        }
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn every_line_keeps_its_number(own in r#"(main|\(|\)|;|\n|package |class Main|é|"|//| ){0,16}"#, id in "c|java|python") {
            let driver = "class Main { static void main(String[] a) {} }";
            prop_assert_eq!(edited(&id, driver, &own).matches('\n').count(), own.matches('\n').count());
        }
    }
}
