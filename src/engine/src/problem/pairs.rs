//! Matches inputs with answers in a plain folder, by the names that people give them.
//!
//! It is an error if a case has two inputs or two answers. Build products such as `a.out` are not
//! mistaken for answers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tribunal_base::error::{Result, bail};
use tribunal_base::{files, text};

use super::cases::Role;
use super::{Case, ensure_inside};

const INPUT_WORDS: [&str; 4] = ["inputs", "input", "in", "inp"];
const ANSWER_WORDS: [&str; 11] =
    ["outputs", "output", "out", "ou", "expected", "answers", "answer", "ans", "sol", "ok", "a"];
/// These words are too common to mark an answer, except as an extension.
const COMMON_WORDS: [&str; 4] = ["a", "sol", "ok", "ou"];
const TEXT_EXTENSIONS: [&str; 3] = ["", "txt", "dat"];
/// Files that mark another judge's package, whose limits and checker we would miss if we read it as
/// plain pairs.
const PACKAGE_FILES: [&str; 8] = [
    "problem.yaml",
    "problem.xml",
    "metadata.yaml",
    "init.yml",
    "config.yaml",
    "task.yaml",
    "task.yaml.orig",
    "info.toml",
];
/// The top-level keys of Hydro's config.
pub const HYDRO_KEYS: &str = "type time memory filename checker_type checker interactor validator cases subtasks score \
    user_extra_files judge_extra_files time_limit_rate memory_limit_rate langs detail target subType";
/// A file with more parts than this in its relative path is not taken for a case.
const MAX_DEPTH: usize = 8;

pub(crate) fn refuse_packages(folder: &Path) -> Result<()> {
    let marks = PACKAGE_FILES.iter().map(|mark| folder.join(mark));
    let mut marks = marks.chain(checker_in(folder)).chain(hydro_config_in(folder));
    if let Some(mark) = marks.find(|mark| mark.exists()).map(|mark| files::name(&mark)) {
        let path = text::shell_word(&folder.to_string_lossy());
        bail!(
            Problem,
            "{} is another judge's package (it has {mark}); convert it with `tribunal import {path}`",
            folder.display()
        );
    }
    Ok(())
}

/// Returns the folder's `config.yml`, unless it clearly has none of Hydro's keys. Many other tools
/// use that name, but a file that cannot be read may still be a judge's.
fn hydro_config_in(folder: &Path) -> Option<PathBuf> {
    let path = folder.join("config.yml");
    let has_key = |line: &str| {
        let key = line.split(':').next().unwrap_or_default().trim_matches(['{', '"', '\'', ' ']);
        HYDRO_KEYS.split_whitespace().any(|known| known == key)
    };
    let is_other = files::read_text(&path, 1 << 24).is_ok_and(|text| !text.lines().any(has_key));
    (!is_other).then_some(path)
}

fn checker_in(folder: &Path) -> Option<PathBuf> {
    files::children(folder).into_iter().find(|path| {
        ["checker", "chk", "spj"].contains(&&*files::stem(path).to_lowercase())
            && path.extension().is_some()
    })
}

fn role_of(word: &str) -> Option<Role> {
    let is_among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if is_among(&INPUT_WORDS) {
        Some(Role::Input)
    } else if is_among(&ANSWER_WORDS) {
        Some(Role::Answer)
    } else {
        None
    }
}

/// Takes a marking word out of a name such as `input1`, `1.in` or `sample_output_2`.
fn without_role_word(name: &str) -> Option<(String, Role)> {
    let mut words = Vec::new();
    let mut at = 0;
    for word in name.split(|c: char| !c.is_ascii_alphabetic()) {
        words.push((at, word));
        at += word.len();
        at += name[at..].chars().next().map_or(0, char::len_utf8);
    }

    let (at, word, role) = words
        .into_iter()
        .rev()
        .filter(|(_, word)| !COMMON_WORDS.contains(&&*word.to_lowercase()))
        .find_map(|(at, word)| Some((at, word, role_of(word)?)))?;

    let separators = ['_', '-', '.', ' '];
    let parts = [&name[..at], &name[at + word.len()..]].map(|part| part.trim_matches(separators));
    let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    Some((parts.join("-"), role))
}

/// Returns the name of the case that a file belongs to, and its role there.
fn classify(relative: &Path) -> Option<(String, Role)> {
    let folders = files::parent(relative)
        .iter()
        .map(|part| part.to_string_lossy())
        .filter(|part| part != ".");
    let folder_role =
        |part: &str| role_of(part).filter(|_| !COMMON_WORDS.contains(&&*part.to_lowercase()));
    let (marks, mut name): (Vec<_>, Vec<_>) = folders.partition(|part| folder_role(part).is_some());
    let by_folder = marks.last().and_then(|part| role_of(part));

    let extension = files::extension(relative);
    let stem = files::stem(relative);
    // A number may have letters after it, as in `sum.in.1a`.
    let (word, number) =
        extension.split_at(extension.find(|c: char| c.is_ascii_digit()).unwrap_or(extension.len()));
    let is_number = word.is_empty() && !["", "7z"].contains(&number);
    let (base_name, role) = match role_of(word) {
        Some(role) if number.is_empty() => (stem, role),
        Some(role) => (format!("{stem}-{number}"), role),
        None if is_number && stem.eq_ignore_ascii_case("i") => (extension, Role::Input),
        None if is_number && stem.eq_ignore_ascii_case("o") => (extension, Role::Answer),
        None if is_number || TEXT_EXTENSIONS.contains(&extension.as_str()) => {
            let stem = if is_number { files::name(relative) } else { stem };
            without_role_word(&stem).or(by_folder.map(|role| (stem, role)))?
        }
        None => return None,
    };

    if !base_name.is_empty() {
        name.push(base_name.into());
    }
    Some((if name.is_empty() { "1".into() } else { name.join("/") }, role))
}

/// Finds the cases in a folder that has no `problem.toml`.
pub fn find(folder: &Path) -> Result<Vec<Case>> {
    let mut cases: BTreeMap<String, Case> = BTreeMap::new();
    let mut others = Vec::new();
    for entry in files::walk(folder, |name| ["target", "node_modules"].contains(&name))? {
        let Some((name, role)) =
            classify(&entry.relative).filter(|_| entry.relative.iter().count() <= MAX_DEPTH)
        else {
            others.push(entry);
            continue;
        };

        let path = folder.join(&entry.relative);
        if !entry.is_regular {
            ensure_inside(&path, folder)?;
        }

        let case = cases.entry(name.to_lowercase()).or_insert_with(|| Case {
            input: folder.join(format!("{name}.in")),
            answer: folder.join(format!("{name}.out")),
            name,
            has_input: false,
            has_answer: false,
        });
        case.take_file(path, role)?;
    }

    // An input's name may have no marking word at all, as with `01` beside `01.a`.
    for entry in others.into_iter().filter(|entry| entry.is_regular) {
        let is_text = TEXT_EXTENSIONS.contains(&files::extension(&entry.relative).as_str());
        let name = entry.relative.with_extension("").to_string_lossy().to_lowercase();
        if let Some(case) = cases.get_mut(&name).filter(|case| is_text && !case.has_input) {
            case.input = folder.join(entry.relative);
            case.has_input = true;
        }
    }

    let is_build_product = |case: &Case| {
        let extension = files::extension(&case.answer);
        !case.has_input && (["a", "sol"].contains(&&*extension) || case.answer.ends_with("a.out"))
    };
    Ok(cases.into_values().filter(|case| !is_build_product(case)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_names_pair_up() {
        for (input, answer, name) in [
            ("1.in", "1.out", "1"),
            ("big/A.IN", "big/A.ans", "big/A"),
            ("input1.txt", "output1.txt", "1"),
            ("input.txt", "expected.txt", "1"),
            ("in/x.txt", "out/x.txt", "x"),
            ("input/input07.txt", "output/output07.txt", "07"),
            ("1.in.txt", "1.out.txt", "1"),
            ("cow.in.3", "cow.out.3", "cow-3"),
            ("cow.in.3a", "cow.out.3a", "cow-3a"),
            ("cow.in3", "cow.ou3", "cow-3"),
            ("t1/SUM.INP", "t1/SUM.OUT", "t1/SUM"),
            ("I.12", "O.12", "12"),
            ("7/in", "7/out", "7"),
            ("예제_input_2.txt", "예제_output_2.txt", "예제-2"),
        ] {
            assert_eq!(classify(input.as_ref()), Some((name.into(), Role::Input)), "{input}");
            assert_eq!(classify(answer.as_ref()), Some((name.into(), Role::Answer)), "{answer}");
        }
        for other in ["main.cpp", "input.py", "README.txt", "a", "input.7z", "ok.txt"] {
            assert_eq!(classify(other.as_ref()), None, "{other}");
        }
    }
}
