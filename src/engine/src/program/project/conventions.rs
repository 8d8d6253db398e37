//! Recognises the files that editors, build tools and tests leave beside a program.

use std::path::Path;

use tribunal_base::files;

use crate::program::lexer::words;
use crate::program::notebook::code_extension;
use crate::program::{Languages, is_build_product, shell};

const OTHER_BUILD_FOLDERS: [&str; 6] =
    [".venv", "env", "debug", "release", "x64", "cmake-build-release"];
const TEST_WORDS: [&str; 6] = ["test", "tests", "tester", "testing", "unittest", "autograder"];
const BUILD_TOOLS: [&str; 6] = ["make", "cmake", "java", "cargo", "mvn", "gradle"];
const CPP_SIGNS: [&str; 5] = ["::", "using namespace", "template<", "template <", "stdc++"];

/// All the words of the programs that IDEs put into a new project.
const TEMPLATE_WORDS: &str = "public class Main App static void main String string args argc argv \
    System IO out println printf print format for int i 0 1 5 def print_hi name pass if __name__ \
    include stdio stdlib h iostream std cout endl return using namespace char const auto lang fn fun \
    val in func import fmt Println console log throws Exception EXIT_SUCCESS";
const GREETINGS: [&str; 2] = ["hello", "pycharm"];

/// Returns a file's extension in lower case. `.C` means C++ to GCC and C on Windows, so for that
/// one the content decides. A notebook counts as Python.
pub fn extension(name: &Path, bytes: &[u8], languages: &Languages) -> String {
    if name.extension().is_none_or(|extension| extension != "C") {
        return code_extension(name);
    }

    let code = languages.syntax_for("cpp").without_strings(&encoding_rs::UTF_8.decode(bytes).0);
    let is_cpp_line = |line: &str| {
        line.starts_with("class ")
            || (line.contains("include") && line.contains('<') && !line.contains('.'))
    };
    let is_cpp = CPP_SIGNS.iter().any(|sign| code.contains(sign)) || code.lines().any(is_cpp_line);
    if is_cpp { "cpp" } else { "c" }.into()
}

pub fn is_in_build_folder(name: &Path) -> bool {
    files::parent(name)
        .iter()
        .map(|folder| folder.to_string_lossy().to_lowercase())
        .any(|folder| is_build_product(&folder) || OTHER_BUILD_FOLDERS.contains(&folder.as_str()))
}

pub(crate) fn is_test(name: &Path) -> bool {
    let stem = files::stem(name);
    let is_test_word = |word: &str| TEST_WORDS.contains(&word.to_lowercase().as_str());
    let mut words = stem.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let is_capitalised = |rest: &str| rest.starts_with(char::is_uppercase);

    words.next().into_iter().chain(words.next_back()).any(is_test_word)
        || ["Test", "Tests", "Tester"].iter().any(|end| stem.ends_with(end))
        || stem.strip_prefix("Test").is_some_and(is_capitalised)
        || files::parent(name).iter().any(|folder| folder == "test" || folder == "tests")
}

/// Whether this is the file that an editor writes in order to run a selection.
pub(crate) fn is_scratch_file(name: &Path) -> bool {
    files::stem(name).eq_ignore_ascii_case("tempCodeRunnerFile")
}

/// Whether a script only builds or starts other files.
pub(crate) fn is_launcher(text: &str, languages: &Languages) -> bool {
    let may_start = |line: &&str| !line.starts_with("#!") && shell::sourced(line).next().is_none();
    let words = text.lines().filter(may_start).flat_map(str::split_whitespace);
    words.map(|word| word.trim_matches(['"', '\'', ';'])).any(|word| {
        word.starts_with("./")
            || BUILD_TOOLS.contains(&word)
            || languages
                .by_extension(&files::extension(word.as_ref()))
                .is_some_and(|language| !language.gives_way)
    })
}

/// Whether a source is an IDE's "hello world" template. `code` is `text` without its string
/// literals.
pub fn is_template(text: &str, code: &str) -> bool {
    let lines = code.lines().filter(|line| !line.trim_start().starts_with("package "));
    let used: Vec<_> = lines.flat_map(words).collect();
    let reads_arguments = used.iter().filter(|word| ["args", "argv"].contains(word)).count() > 1;

    let text = text.to_lowercase();
    let prints =
        code.contains('"') || ["print", "cout", "console"].iter().any(|word| code.contains(word));
    let only_greets = !prints || GREETINGS.iter().any(|greeting| text.contains(greeting));
    let is_plain = |word: &&str| TEMPLATE_WORDS.split_whitespace().any(|known| known == *word);
    only_greets && !reads_arguments && used.iter().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_only_greets() {
        let pycharm = "def print_hi(name):\n    print(f'Hi, {name}')\nif __name__ == '__main__':\n    print_hi('PyCharm')";
        let intellij = "package org.example;\npublic class Main { public static void main(String[] args) {
            System.out.printf(\"Hello and welcome!\"); for (int i = 1; i <= 5; i++) System.out.println(\"i = \" + i); } }";

        for (extension, text, wanted) in [
            ("py", pycharm, true),
            ("java", intellij, true),
            ("py", "# nothing yet", true),
            ("py", "print('Hello', input())", false),
            ("py", "print('42')", false),
            ("js", "console.log(5)", false),
            ("c", "int main(int argc, char **argv) { printf(\"Hello %s\", argv[1]); }", false),
        ] {
            let code = Languages::built_in().syntax_for(extension).without_strings(text);
            assert_eq!(is_template(text, &code), wanted, "{text}");
        }
    }

    #[test]
    fn a_test_is_known_by_a_whole_word() {
        for name in [
            "test.py",
            "test_a.py",
            "a_tester.c",
            "a.test.js",
            "ATest.java",
            "TestA.java",
            "tests/a.c",
        ] {
            assert!(is_test(name.as_ref()), "{name}");
        }
        for name in ["contest.py", "latest.c", "testament.py", "a_test_case_b.c"] {
            assert!(!is_test(name.as_ref()), "{name}");
        }
    }
}
