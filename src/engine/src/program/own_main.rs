//! Takes a `main` that was left in a submission for testing out of its driver's way.
//!
//! Every line keeps its number, so a compiler's messages still point at the right place.

use std::ops::Range;

use super::text::masked;
use super::{Language, java};

/// What a script may wrap the call of its `main` in.
const WRAPPERS: [&str; 5] = ["sys.exit(", "exit(", "raise SystemExit(", "await ", ""];
const MAX_CALLS: usize = 16;

/// What must be known of all the files to change any one.
pub(crate) struct Disarming<'a> {
    language: &'a Language,
    /// The driver's text, masked.
    driver: String,
    /// In Java: the driver's main class if the submission has one of that name too, and the
    /// submission's package if the driver does not expect it.
    clashing_class: Option<String>,
    package_change: Option<(String, String)>,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Where `word` stands as a whole word.
fn places(code: &str, word: &str) -> Vec<Range<usize>> {
    let is_whole = |span: &Range<usize>| {
        !code[..span.start].bytes().next_back().is_some_and(is_word)
            && !code[span.end..].bytes().next().is_some_and(is_word)
    };
    code.match_indices(word).map(|(at, _)| at..at + word.len()).filter(is_whole).collect()
}

/// The `package` statement, and the name in it.
fn package(code: &str) -> (Range<usize>, String) {
    let start = places(code, "package").first().map(|span| span.start);
    let span = start.and_then(|start| Some(start..start + code[start..].find(';')? + 1));
    let name =
        span.clone().map(|span| code[span.start + "package".len()..span.end - 1].trim().into());
    (span.unwrap_or(0..0), name.unwrap_or_default())
}

fn declares_class(code: &str, name: &str) -> bool {
    places(code, name).iter().any(|span| code[..span.start].trim_end().ends_with("class"))
}

impl<'a> Disarming<'a> {
    /// `own` are the submission's sources, the main one first.
    pub fn new(language: &'a Language, start: &[u8], own: &[&[u8]]) -> Self {
        let extension = &language.extensions[0];
        let driver = masked(start, extension);
        let mut disarming = Self { language, driver, clashing_class: None, package_change: None };
        if !language.uses("{class}") {
            return disarming;
        }

        let own: Vec<_> = own.iter().map(|bytes| masked(bytes, extension)).collect();
        let class =
            java::outline(&disarming.driver).main_classes.into_iter().next().unwrap_or_default();
        let class = class.rsplit('.').next().unwrap_or_default();
        disarming.clashing_class =
            own.iter().any(|code| declares_class(code, class)).then(|| class.into());

        let (theirs, ours) = (package(&own[0]).1, package(&disarming.driver).1);
        let names_a_class = |span: &Range<usize>| {
            let rest = disarming.driver[span.end..].strip_prefix('.');
            !disarming.driver[..span.start].ends_with('.')
                && rest
                    .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_uppercase() || c == '*'))
        };
        let is_expected =
            !theirs.is_empty() && places(&disarming.driver, &theirs).iter().any(names_a_class);
        disarming.package_change = (theirs != ours && !is_expected).then_some((theirs, ours));
        disarming
    }

    /// One of the driver's sources. With no package of its own, it joins the submission's.
    pub fn join(&self, source: &[u8]) -> Vec<u8> {
        let has_package = || !package(&masked(source, "java")).1.is_empty();
        match &self.package_change {
            Some((theirs, ours)) if ours.is_empty() && !has_package() => {
                [format!("package {theirs};").as_bytes(), source].concat()
            }
            Some(_) | None => source.into(),
        }
    }

    /// `number` tells this file from the submission's others.
    pub fn apply(&self, source: &[u8], number: usize) -> Vec<u8> {
        let code = masked(source, &self.language.extensions[0]);
        let mut edits = if self.language.is_interpreted() {
            calls_at_the_top(&code)
        } else if self.language.uses("{class}") {
            self.class_edits(&code)
        } else {
            self.renamed_main(&code, number)
        };
        edits.sort_by_key(|(span, _)| (span.start, span.end));

        let mut edited = Vec::new();
        let mut done = 0;
        for (span, new) in edits {
            if span.start >= done {
                let breaks = source[span.clone()].iter().filter(|&&byte| byte == b'\n');
                edited.extend(source[done..span.start].iter().chain(new.as_bytes()).chain(breaks));
                done = span.end;
            }
        }
        edited.extend(&source[done..]);
        edited
    }

    fn renamed_main(&self, code: &str, number: usize) -> Vec<(Range<usize>, String)> {
        let is_called = ["::main(", ".main(", "->main("].iter().any(|it| self.driver.contains(it));
        let mut found = places(code, "main");
        found.retain(|span| !is_called && code[span.end..].trim_start().starts_with('('));
        let mut edits: Vec<_> =
            found.into_iter().map(|span| (span, format!("own_main{number}"))).collect();

        // In Go, all of a program's files are in this package.
        if let (true, Some(word)) =
            (self.language.has_extension("go"), places(code, "package").first())
        {
            let end = code[word.end..].find(['\n', ';']).map_or(code.len(), |len| word.end + len);
            edits.push((word.start..end, "package main".into()));
        }
        edits
    }

    fn class_edits(&self, code: &str) -> Vec<(Range<usize>, String)> {
        let mut edits = Vec::new();
        if let Some(class) = &self.clashing_class {
            edits.extend(places(code, class).into_iter().map(|span| (span, format!("Own{class}"))));
        }

        let (span, name) = package(code);
        if let Some((_, ours)) = self
            .package_change
            .as_ref()
            .filter(|(theirs, ours)| *theirs == name && !ours.is_empty())
        {
            edits.push((span, format!("package {ours};")));
        }
        edits
    }
}

/// The calls of `main` that importing the file would run. Each becomes a statement that does nothing.
fn calls_at_the_top(code: &str) -> Vec<(Range<usize>, String)> {
    let mut calls = Vec::new();
    let mut start = 0;
    let mut is_in_try = false;
    let mut tries = 0;

    for line in code.split_inclusive('\n') {
        let statement = line.trim_start();
        let is_at_the_top = statement.len() == line.len();
        if is_at_the_top {
            is_in_try = statement.trim_end().trim_end_matches([':', '{', ' ']) == "try";
        }

        let is_call = |wrapper: &&str| {
            let rest = statement.strip_prefix(wrapper).and_then(|it| it.strip_prefix("main"));
            rest.is_some_and(|it| it.trim_start().starts_with('('))
        };
        let at = start + line.len() - statement.len();
        if (is_at_the_top || is_in_try) && WRAPPERS.iter().any(is_call) && tries < MAX_CALLS {
            tries += 1;
            calls.extend(statement_len(&code[at..]).map(|len| (at..at + len, "0".into())));
        }
        start += line.len();
    }
    calls
}

/// Up to the last bracket of a call, and of those that are chained to it.
fn statement_len(code: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in code.bytes().enumerate() {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if byte == b')' && depth == 0 && !code[at + 1..].trim_start().starts_with('.') {
            return Some(at + 1);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::program::Languages;

    fn disarmed(id: &str, driver: &str, own: &str) -> String {
        let languages = Languages::built_in();
        let language = languages.by_id(id).unwrap().unwrap();
        let disarming = Disarming::new(language, driver.as_bytes(), &[own.as_bytes()]);
        String::from_utf8(disarming.apply(own.as_bytes(), 0)).unwrap()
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
            ("go", "", "package calc\n", "package main\n"),
            ("java", "package p; class D {}", "class S {}", "package p;class S {}"),
            ("java", "import a.S; class D {}", "package a; class S {}", "package a; class S {}"),
        ] {
            assert_eq!(disarmed(id, driver, own), wanted);
        }
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn every_line_keeps_its_number(own in r#"(main|\(|\)|;|\n|package |class Main|é|"|//| ){0,16}"#, id in "c|java|python") {
            let driver = "class Main { static void main(String[] a) {} }";
            prop_assert_eq!(disarmed(&id, driver, &own).matches('\n').count(), own.matches('\n').count());
        }
    }
}
