//! Reads names: whose an entry of a download is, and which problem a file is for.
//!
//! Nothing here touches a file. A problem's name matches whatever its letter case, punctuation or
//! Unicode form.

use unicode_normalization::UnicodeNormalization;

/// What the name of an entry at the top of a download says.
#[derive(Debug, PartialEq)]
pub struct Owner {
    pub student: String,
    /// Tells apart students of one name, where the platform gives it.
    pub id: String,
    /// The file's name as it was handed in.
    pub original: String,
}

/// macOS stores Korean and accented letters in pieces.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// `NAME_ID_assignsubmission_file`, a folder or followed by `_` and the file's own name.
pub fn moodle(name: &str) -> Option<Owner> {
    let (who, rest) = name.split_once("_assignsubmission_")?;
    let (student, id) = who.rsplit_once('_').filter(|(_, id)| is_number(id)).unwrap_or((who, ""));
    let original = rest.split_once('_').map_or("", |(_, original)| original);
    Some(Owner { student: student.into(), id: id.into(), original: original.into() })
}

/// `NAME_ID_ID_file`, with `LATE` after the name if it was.
pub fn canvas(name: &str) -> Option<Owner> {
    let words: Vec<_> = name.split('_').collect();
    let at = (1..words.len().saturating_sub(2))
        .find(|&at| words[at..at + 2].iter().all(|id| is_number(id) && id.len() >= 2))?;

    let mut student = &words[..at];
    if let [name @ .., last] = student
        && !name.is_empty()
        && last.eq_ignore_ascii_case("late")
    {
        student = name;
    }

    // Canvas drops the letters of some scripts, and may leave no name at all.
    let student = Some(student.join("_")).filter(|name| !name.is_empty());
    Some(Owner {
        student: student.unwrap_or(words[at].into()),
        id: words[at].into(),
        original: words[at + 2..].join("_"),
    })
}

/// `main.c` for `main-1.c`.
pub fn unnumbered(name: &str) -> Option<String> {
    let (stem, extension) = name.rsplit_once('.')?;
    let (stem, _) =
        stem.rsplit_once('-').filter(|(_, count)| is_number(count) && count.len() < 3)?;
    Some(format!("{stem}.{extension}"))
}

/// GitHub Classroom clones `ASSIGNMENT-USER` into `ASSIGNMENT-submissions`.
pub fn classroom<'a>(download: &str, name: &'a str) -> Option<&'a str> {
    name.strip_prefix(download.strip_suffix("submissions").filter(|slug| slug.ends_with('-'))?)
}

/// In lower case, split at punctuation, at capitals and between letters and digits.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut before = ' ';
    for c in name.nfc() {
        let goes_on = before.is_alphanumeric()
            && before.is_numeric() == c.is_numeric()
            && before.is_ascii() == c.is_ascii()
            && !(before.is_lowercase() && c.is_uppercase());
        match words.last_mut() {
            _ if !c.is_alphanumeric() => {}
            Some(word) if goes_on => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        before = c;
    }
    words
}

/// The ids and aliases of problems, each with the problem's number.
pub struct Matcher(Vec<(String, usize)>);

impl Matcher {
    pub fn new<'a>(names: impl Iterator<Item = (&'a String, usize)>) -> Self {
        Self(names.map(|(name, problem)| (words(name).concat(), problem)).collect())
    }

    /// Whether `name` is a problem's, with at most a short word beside it, as `boj16197` is.
    pub fn is_just_a_problem(&self, name: &str) -> bool {
        let held = self.problems_in(name);
        let length = words(name).concat().len();
        self.0.iter().any(|(key, problem)| held.contains(problem) && length <= key.len() + 3)
    }

    /// The problems that `name` holds. One whose name is part of another's gives way to it.
    pub fn problems_in(&self, name: &str) -> Vec<usize> {
        let words = words(name);
        let joined = words.concat();

        let mut edges = vec![0];
        let mut end = 0;
        for word in &words {
            end += word.len();
            edges.push(end);
        }

        // A short or numeric name must be whole words, or `main` would hold the problem `a`.
        let is_held = |key: &str| {
            let is_distinctive = key.len() >= 6 && !is_number(key);
            let mut places = joined.match_indices(key).map(|(at, _)| [at, at + key.len()]);
            !key.is_empty()
                && places.any(|ends| is_distinctive || ends.iter().all(|end| edges.contains(end)))
        };
        let held: Vec<_> = self.0.iter().filter(|(key, _)| is_held(key)).collect();

        let is_part =
            |key: &String| held.iter().any(|(other, _)| other != key && other.contains(key));
        let mut problems: Vec<_> =
            held.iter().filter(|(key, _)| !is_part(key)).map(|(_, problem)| *problem).collect();
        problems.dedup();
        problems
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_name_holds_a_problem_as_people_write_it() {
        let names = ["two-coins", "16197", "a", "two-coins-hard", "두 동전"].map(String::from);
        let matcher = Matcher::new(names.iter().zip([0, 0, 1, 2, 3]));
        for (name, problems) in [
            ("boj16197", &[0][..]),
            ("Two_Coins", &[0]),
            ("mytwocoinsFINAL (1)", &[0]),
            ("16197-TwoCoins", &[0]),
            ("TwoCoinsHard", &[2]),
            ("problemA", &[1]),
            ("백준_두동전", &[3]),
            ("main", &[]),
            ("2016197", &[]),
        ] {
            assert_eq!(matcher.problems_in(name), problems, "{name}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn platform_names_read_back(student in "[a-z김 ]{1,6}(_[a-z]{2})?", id in "[0-9]{2,6}", original in "[a-z0-9_]{1,9}\\.c", late in "(LATE_)?") {
            let owner = Some(Owner { student: student.clone(), id: id.clone(), original: original.clone() });
            prop_assert_eq!(&moodle(&format!("{student}_{id}_assignsubmission_file_{original}")), &owner);
            prop_assert_eq!(&canvas(&format!("{student}_{late}{id}_777_{original}")), &owner);
        }
    }
}
