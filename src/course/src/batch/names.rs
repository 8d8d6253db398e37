//! Reads names: which problem a file is for, and whether two names are the same person's.
//!
//! Nothing here touches a file. Names are compared without regard to letter case, punctuation or
//! Unicode form.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use globset::GlobSet;
use tribunal_base::files;
use unicode_normalization::UnicodeNormalization;

/// Normalises a name to NFC, since macOS stores Korean and accented letters decomposed.
pub(crate) fn to_nfc(name: &str) -> String {
    name.nfc().collect()
}

pub(crate) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reduces a name to its letters and digits, in lower case and without accents.
pub fn folded(name: &str) -> String {
    let is_accent = |c: &char| ('\u{300}'..='\u{36F}').contains(c);
    name.nfkd()
        .filter(|c| !is_accent(c))
        .nfc()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Normalises a login or an id, in which only letter case is ignored.
pub(crate) fn caseless(text: &str) -> String {
    to_nfc(text.trim()).to_lowercase()
}

/// Reduces a title as [`folded`] does, except that `1.1` stays distinct from `11`.
pub(crate) fn folded_title(title: &str) -> String {
    let numbers = title.split(|c: char| !c.is_numeric()).filter(|number| !number.is_empty());
    numbers.fold(folded(title), |all, number| all + " " + number)
}

pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    alphanumeric_sort::compare_str(a.to_lowercase(), b.to_lowercase())
}

/// Splits a name into lower-case words: at punctuation, at capitals, and between letters and
/// digits.
pub fn words(name: &str) -> Vec<String> {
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

pub(crate) struct Matcher {
    /// Maps each id and alias to the indices of the problems that have it.
    names: HashMap<String, Vec<usize>>,
    longest: usize,
    /// The assignment's `files` patterns, each with the index of its problem.
    patterns: Vec<(usize, GlobSet)>,
}

impl Matcher {
    /// Takes every id and alias with its problem's index. `patterns` belong to the first problems,
    /// in order.
    pub fn new<'a>(
        names: impl Iterator<Item = (&'a String, usize)>,
        patterns: Vec<GlobSet>,
    ) -> Self {
        let mut problems: HashMap<_, Vec<_>> = HashMap::new();
        names.for_each(|(name, at)| problems.entry(words(name).concat()).or_default().push(at));
        Self {
            longest: problems.keys().map(String::len).max().unwrap_or(0),
            names: problems,
            patterns: patterns
                .into_iter()
                .enumerate()
                .filter(|(_, pattern)| !pattern.is_empty())
                .collect(),
        }
    }

    /// Returns the problems that a file is named for. The folders above it count only if a pattern
    /// names them.
    pub(crate) fn problems_of_file(&self, path: &Path) -> Vec<usize> {
        self.by_pattern(path).unwrap_or_else(|| self.problems_in(&files::stem(path)))
    }

    pub(crate) fn problems_of_folder(&self, path: &Path) -> Vec<usize> {
        self.by_pattern(path).unwrap_or_else(|| self.problems_in(&files::name(path)))
    }

    fn by_pattern(&self, path: &Path) -> Option<Vec<usize>> {
        let mut ends = path.ancestors().skip(1).filter_map(|above| path.strip_prefix(above).ok());
        let matching = |end: &Path| {
            let fitting = self.patterns.iter().filter(|(_, pattern)| pattern.is_match(end));
            fitting.map(|(problem, _)| *problem).collect::<Vec<_>>()
        };
        ends.find_map(|end| Some(matching(end)).filter(|found| !found.is_empty()))
    }

    /// Whether `name` is a problem's name with at most a short word beside it, as `boj16197` is.
    pub(crate) fn is_just_a_problem(&self, name: &str) -> bool {
        let length = words(name).concat().len();
        self.names_in(name).iter().any(|key| length <= key.len() + 3)
    }

    /// Returns the problems whose id or alias occurs in `name`, in order.
    pub(crate) fn problems_in(&self, name: &str) -> Vec<usize> {
        let problems = self.names_in(name).into_iter().flat_map(|key| &self.names[key]);
        Vec::from_iter(problems.copied().collect::<BTreeSet<_>>())
    }

    /// Returns the ids and aliases that occur in `name`, except any that is part of a longer one
    /// there.
    fn names_in(&self, name: &str) -> Vec<&str> {
        let words = words(name);
        let joined = words.concat();

        let mut edges = vec![0];
        let mut end = 0;
        for word in &words {
            end += word.len();
            edges.push(end);
        }

        // A short or numeric name must be whole words, or `main` would hold the problem `a`.
        let held_at = |(start, end): (usize, usize)| {
            let (key, _) = self.names.get_key_value(joined.get(start..end)?)?;
            let is_distinctive = key.len() >= 6 && !is_number(key);
            (is_distinctive || [start, end].iter().all(|edge| edges.contains(edge)))
                .then_some(key.as_str())
        };
        let spans = (0..joined.len())
            .flat_map(|start| (start + 1..=start + self.longest).map(move |end| (start, end)));
        let held: BTreeSet<_> = spans.filter_map(held_at).collect();

        let is_part = |key: &&str| held.iter().any(|other| other != key && other.contains(key));
        held.iter().copied().filter(|key| !is_part(key)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_holds_a_problem_as_people_write_it() {
        let names = ["two-coins", "16197", "a", "two-coins-hard", "두 동전"].map(String::from);
        let matcher = Matcher::new(names.iter().zip([0, 0, 1, 2, 3]), Vec::new());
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
}
