//! Finds each student's row in a roster: by an id, and only then by a name that fits nobody else.
//!
//! A login or an id matches exactly, letter case aside. Only a person's name is matched loosely.

use std::collections::HashMap;

use super::{Enrolled, Roster, looks_like_an_id};
use crate::batch::download::{Person, Platform};
use crate::batch::names::{caseless, squashed};

/// No real name has more.
const MAX_WORDS: usize = 16;
/// A word of a folder's name that has so many may be a student's number.
const DIGITS_OF_A_NUMBER: usize = 4;

/// A roster, and who of the class is who in it.
pub struct Enrolment {
    pub roster: Roster,
    /// For each student, their number among the roster's people.
    pub places: Vec<Option<usize>>,
    /// The heading of the column for the marks.
    pub column: String,
    /// Whether some work is that of a group whose members are not known.
    pub has_unknown_groups: bool,
}

/// What is known of a student whose row is to be found.
pub(crate) enum Sought<'a> {
    Person(&'a Person),
    /// The teacher gives their id.
    Stated(&'a str),
    Found(usize),
}

/// What a student and a row may have in common, from the surest to the least.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Own(Platform, String),
    Id(String),
    Name(String),
    /// Without accents, spaces or the order of its words.
    Folded(String),
}

/// The rows that have each key.
pub struct Index<'a> {
    roster: &'a Roster,
    rows: HashMap<Key, Vec<usize>>,
}

fn id(id: &str) -> Key {
    Key::Id(caseless(id.trim_start_matches('#')))
}

impl Enrolled {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.name.split([' ', ',']).filter(|it| !squashed(it).is_empty())
    }

    fn keys(&self) -> Vec<Key> {
        let own = self.own_id.iter().map(|(platform, id)| Key::Own(*platform, caseless(id)));
        let logins = self.ids.iter().filter_map(|id| Some(id.split_once('@')?.0));
        let ids = self.ids.iter().map(String::as_str).chain(logins).map(id);
        let mut keys: Vec<_> = own.chain(ids).chain([Key::Name(caseless(&self.name))]).collect();

        // The family name may come first or last.
        let words: Vec<_> = self.words().filter(|_| self.has_name).map(squashed).collect();
        let rotation = |at: usize| Key::Folded([&words[at..], &words[..at]].concat().concat());
        keys.extend((0..words.len().min(MAX_WORDS)).map(rotation));
        keys
    }

    /// Whether a download's `name` could be theirs, though a system has run its words together and
    /// dropped the letters that it does not know.
    pub(crate) fn could_be_called(&self, name: &str) -> bool {
        let mut rest: String = squashed(name).chars().filter(|c| !c.is_numeric()).collect();
        let (mut words, mut has_all) = (self.words().collect::<Vec<_>>(), true);
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));

        for word in words {
            let ascii = squashed(&word.replace(|c: char| !c.is_ascii(), ""));
            match [squashed(word), ascii].iter().find(|it| rest.contains(it.as_str())) {
                Some(found) => rest = rest.replacen(found, "", 1),
                None => has_all = false,
            }
        }
        !self.has_name || has_all || rest.is_empty()
    }
}

impl Roster {
    pub fn index(&self) -> Index<'_> {
        let mut rows: HashMap<Key, Vec<usize>> = HashMap::new();
        for (at, person) in self.people.iter().enumerate() {
            for key in person.keys() {
                let found = rows.entry(key).or_default();
                found.extend((found.last() != Some(&at)).then_some(at));
            }
        }
        Index { roster: self, rows }
    }
}

impl Index<'_> {
    fn having(&self, keys: impl IntoIterator<Item = Key>) -> Vec<usize> {
        let mut found: Vec<_> =
            keys.into_iter().filter_map(|key| self.rows.get(&key)).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }

    /// The rows that have `text` as a login, an id or an address.
    pub(crate) fn with_id(&self, text: &str) -> Vec<usize> {
        self.having([id(text)])
    }

    /// The rows that a teacher who wrote `name` could mean.
    pub fn called(&self, name: &str) -> Vec<usize> {
        let keys = [id(name), Key::Name(caseless(name)), Key::Folded(squashed(name))];
        keys.into_iter().map(|key| self.having([key])).find(|it| !it.is_empty()).unwrap_or_default()
    }

    /// The rows that fit best, and whether they were found by an id.
    fn rows_of(&self, person: &Person) -> (Vec<usize>, bool) {
        let (layout, people) = (self.roster.layout(), &self.roster.people);
        let mut by_own_id = Vec::new();
        match &person.id {
            // Where a platform's own ids differ, an equal name is somebody else's.
            Some((platform, own))
                if layout.own_id.is_some() && layout.platform == Some(*platform) =>
            {
                let mut rows = self.having([Key::Own(*platform, caseless(own))]);
                if *platform == Platform::Moodle && layout.group.is_some() {
                    rows.retain(|&at| is_a_members_own(&person.name, &people[at]));
                }
                return (rows, true);
            }
            // Such a number may equal an id in another list by chance, so the name must agree.
            Some((Platform::Canvas | Platform::Moodle, own)) if layout.platform.is_none() => {
                by_own_id = self.with_id(own);
                by_own_id.retain(|&at| people[at].could_be_called(&person.name));
            }
            Some(_) | None => {}
        }

        // A folder's name often holds a student's number, and Brightspace's may start with a login.
        let words = || person.name.split([' ', '_', '-', '(', ')']).filter(|_| !person.is_login);
        let is_number = |word: &&str| word.matches(char::is_numeric).count() >= DIGITS_OF_A_NUMBER;
        let is_brightspace = matches!(person.id, Some((Platform::Brightspace, _)));

        // A login is taken for a name only where the roster gives no other login.
        let by_name = |key: fn(&str) -> Key| {
            let mut rows = self.having([key(&person.name)]);
            rows.retain(|&at| !(person.is_login && people[at].has_login));
            let aliases = person.aliases.iter().filter(|it| !looks_like_an_id(it));
            [rows, self.having(aliases.map(|it| key(it)))].concat()
        };
        let all = [&person.name].into_iter().chain(&person.aliases);
        let tries = [
            ([self.having(all.map(|it| id(it))), by_own_id].concat(), true),
            (self.having(words().filter(is_number).map(id)), true),
            (by_name(|it| Key::Name(caseless(it))), false),
            (by_name(|it| Key::Folded(squashed(it))), false),
            (self.having(words().take(usize::from(is_brightspace)).map(id)), true),
        ];
        tries.into_iter().find(|(rows, _)| !rows.is_empty()).unwrap_or_default()
    }

    /// For each student, their place in the roster's `people`. No two get the same.
    pub(crate) fn find_all(&self, students: &[Sought]) -> Vec<Option<usize>> {
        let claim = |sought: &Sought| {
            let (rows, is_by_id) = match *sought {
                Sought::Person(person) => self.rows_of(person),
                Sought::Found(row) => (vec![row], true),
                Sought::Stated(text) => match self.with_id(text) {
                    none if none.is_empty() => (self.having([Key::Name(caseless(text))]), false),
                    rows => (rows, true),
                },
            };
            let first = *rows.first()?;
            rows.iter().all(|row| *row == first).then_some((first, is_by_id))
        };
        let claims: Vec<_> = students.iter().map(claim).collect();

        let mut counts: HashMap<_, usize> = HashMap::new();
        claims.iter().flatten().for_each(|claim| *counts.entry(*claim).or_default() += 1);
        let holds = |&(row, is_by_id): &(usize, bool)| {
            counts[&(row, is_by_id)] == 1 && (is_by_id || !counts.contains_key(&(row, true)))
        };
        claims.iter().map(|claim| claim.filter(holds).map(|(row, _)| row)).collect()
    }
}

/// In Moodle's download of group work the number is the group's. Older versions have a copy for each
/// member, which is called `GROUP-NAME` and has the member's number.
fn is_a_members_own(name: &str, row: &Enrolled) -> bool {
    let (whole, group) = (squashed(name), squashed(row.group.as_deref().unwrap_or_default()));
    let own = whole.strip_prefix(&group).unwrap_or(&whole);
    match row.has_name {
        true => own.contains(char::is_alphabetic) && row.could_be_called(own),
        false => own.starts_with("participant"),
    }
}

impl Enrolment {
    /// Those on the roster who handed nothing in.
    pub(crate) fn absent(&self) -> Vec<&str> {
        let mut is_present = vec![false; self.roster.people.len()];
        self.places.iter().flatten().for_each(|&at| is_present[at] = true);

        let people = self.roster.people.iter().zip(is_present);
        people
            .filter(|(_, is_present)| !is_present)
            .map(|(person, _)| person.name.as_str())
            .collect()
    }

    /// The row of the class's student with this number.
    pub(crate) fn row_of(&self, student: usize) -> Option<&Enrolled> {
        self.places[student].map(|at| &self.roster.people[at])
    }
}
