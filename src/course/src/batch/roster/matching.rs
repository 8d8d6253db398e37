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
    /// The part of an email address before the `@`.
    Mailbox(String),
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

fn mailbox(text: &str) -> Key {
    Key::Mailbox(caseless(text))
}

impl Enrolled {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.name.split([' ', ',']).filter(|it| !squashed(it).is_empty())
    }

    fn keys(&self) -> Vec<Key> {
        let own = self.own_id.iter().map(|(platform, id)| Key::Own(*platform, caseless(id)));
        let mailboxes = self.ids.iter().filter_map(|id| Some(mailbox(id.split_once('@')?.0)));
        let ids = self.ids.iter().map(|text| id(text)).chain(mailboxes);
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

    /// Whether `name` is plainly somebody else's: it has no word in common with theirs, although both
    /// are in Latin letters.
    fn contradicts(&self, name: &str) -> bool {
        let name = squashed(name);
        let is_latin = |text: &str| text.is_ascii() && text.contains(char::is_alphabetic);
        self.has_name
            && is_latin(&name)
            && is_latin(&squashed(&self.name))
            && name != "participant"
            && !self.words().any(|word| name.contains(&squashed(word)))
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
        self.first_having([id(text), mailbox(text)])
    }

    /// The rows with the first of these keys that any row has.
    fn first_having(&self, keys: impl IntoIterator<Item = Key>) -> Vec<usize> {
        keys.into_iter().find_map(|key| self.rows.get(&key)).cloned().unwrap_or_default()
    }

    /// The rows that a teacher who wrote `name` could mean.
    pub fn called(&self, name: &str) -> Vec<usize> {
        self.first_having([
            id(name),
            mailbox(name),
            Key::Name(caseless(name)),
            Key::Folded(squashed(name)),
        ])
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
                if *platform == Platform::Moodle {
                    rows.retain(|&at| match layout.group {
                        Some(_) => is_a_members_own(&person.name, &people[at]),
                        None => !people[at].contradicts(&person.name),
                    });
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

        // A login is taken for a name or an address only where the roster gives no other login.
        let by_name = |key: fn(&str) -> Key| {
            let mut rows = self.having([key(&person.name)]);
            rows.retain(|&at| !(person.is_login && people[at].has_login));
            let aliases = person.aliases.iter().filter(|it| !looks_like_an_id(it));
            [rows, self.having(aliases.map(|it| key(it)))].concat()
        };
        let all = [&person.name].into_iter().chain(&person.aliases);
        let tries = [
            ([self.having(all.map(|it| id(it))), by_own_id].concat(), true),
            (by_name(mailbox), true),
            (self.by_number_in_name(person), true),
            (by_name(|it| Key::Name(caseless(it))), false),
            (by_name(|it| Key::Folded(squashed(it))), false),
            (self.by_brightspace_login(person), true),
        ];
        tries.into_iter().find(|(rows, _)| !rows.is_empty()).unwrap_or_default()
    }

    /// A folder's name often holds the student's number. If the rest of it is another student's name,
    /// both rows are returned, and so neither is chosen.
    fn by_number_in_name(&self, person: &Person) -> Vec<usize> {
        let words = person.name.split([' ', '_', '-', '(', ')']).filter(|_| !person.is_login);
        let (numbers, others): (Vec<_>, Vec<_>) =
            words.partition(|word| word.matches(char::is_numeric).count() >= DIGITS_OF_A_NUMBER);

        let mut rows = self.having(numbers.into_iter().flat_map(|word| [id(word), mailbox(word)]));
        let named = self.having([Key::Folded(squashed(&others.concat()))]);
        if rows.first().is_some_and(|row| !named.contains(row)) {
            rows.extend(named);
        }
        rows
    }

    /// Brightspace can be set to put the login before the student's name.
    fn by_brightspace_login(&self, person: &Person) -> Vec<usize> {
        let (Some((Platform::Brightspace, _)), Some((login, name))) =
            (&person.id, person.name.split_once(' '))
        else {
            return Vec::new();
        };
        let mut rows = self.with_id(login);
        rows.retain(|&at| name.contains(' ') && !self.roster.people[at].contradicts(name));
        rows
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
