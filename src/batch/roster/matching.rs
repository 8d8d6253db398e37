//! Finds each student's row in a roster: by an id, and only then by a name that fits nobody else.

use std::collections::HashMap;

use super::{Enrolled, Roster};
use crate::batch::download::{Person, Platform};
use crate::batch::names::{composed, squashed};

/// No real name has more.
const MOST_WORDS: usize = 16;

/// A roster, and who of the class is who in it.
pub struct Enrolment {
    pub roster: Roster,
    /// For each student, their number among the roster's people.
    pub places: Vec<Option<usize>>,
    /// The heading of the column for the marks.
    pub column: String,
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

fn exact(name: &str) -> Key {
    Key::Name(composed(name.trim()).to_lowercase())
}

impl Enrolled {
    fn keys(&self) -> Vec<Key> {
        let mut keys: Vec<_> = self
            .own_id
            .iter()
            .map(|(platform, id)| Key::Own(*platform, id.to_lowercase()))
            .collect();
        let logins = self.ids.iter().filter_map(|id| Some(id.split_once('@')?.0.to_owned()));
        keys.extend(self.ids.iter().cloned().chain(logins).map(Key::Id));

        // The family name may come first or last.
        let words: Vec<_> =
            self.name.split([' ', ',']).map(squashed).filter(|it| !it.is_empty()).collect();
        let rotations = (0..words.len().min(MOST_WORDS))
            .map(|at| [&words[at..], &words[..at]].concat().concat());
        keys.extend(
            rotations.filter(|it| !it.is_empty()).map(Key::Folded).chain([exact(&self.name)]),
        );
        keys
    }

    /// Whether a teacher who wrote `name` could mean this row.
    pub fn is_called(&self, name: &str) -> bool {
        let typed = [Key::Id(name.to_lowercase()), Key::Folded(squashed(name))];
        self.keys().iter().any(|key| typed.contains(key))
    }
}

impl Roster {
    /// Each list is tried only if the one before fits no row.
    fn keys_of(&self, person: &Person, stated: Option<&str>) -> Vec<Vec<Key>> {
        let id = |id: &str| Key::Id(id.trim_start_matches('#').to_lowercase());
        if let Some(stated) = stated {
            return vec![vec![id(stated)], vec![exact(stated)]];
        }

        // Where a platform's own ids differ, an equal name is somebody else's. Canvas's anonymous
        // codes and Brightspace's numbers are in no roster, and may equal any id by chance.
        let names = || [&person.name].into_iter().chain(&person.aliases);
        let own = match &person.id {
            Some((platform, own))
                if self.layout.own_id.is_some() && self.layout.platform == Some(*platform) =>
            {
                return vec![vec![Key::Own(*platform, own.to_lowercase())]];
            }
            Some((Platform::Canvas | Platform::Moodle, own)) if self.layout.platform.is_none() => {
                Some(own)
            }
            Some(_) | None => None,
        };

        // A folder's name often holds a student's number, and Brightspace's may start with a login.
        let is_brightspace =
            person.id.as_ref().is_some_and(|(platform, _)| *platform == Platform::Brightspace);
        let words = person.name.split([' ', '_', '-', '(', ')']).enumerate();
        let is_number = |word: &str| word.len() >= 4 && word.contains(|c: char| c.is_ascii_digit());
        let (numbers, others): (Vec<_>, Vec<_>) = words.partition(|(_, word)| is_number(word));

        vec![
            names().chain(own).map(|it| id(it)).collect(),
            numbers.into_iter().map(|(_, word)| id(word)).collect(),
            names().map(|it| exact(it)).collect(),
            names().map(|it| Key::Folded(squashed(it))).collect(),
            others
                .into_iter()
                .filter(|(at, _)| is_brightspace && *at == 0)
                .map(|(_, word)| id(word))
                .collect(),
        ]
    }

    /// For each student, with the id that the teacher states for them if any, their place in `people`.
    pub fn find_all(&self, students: &[(&Person, Option<&str>)]) -> Vec<Option<usize>> {
        let mut index: HashMap<Key, Vec<usize>> = HashMap::new();
        for (at, person) in self.people.iter().enumerate() {
            person.keys().into_iter().for_each(|key| index.entry(key).or_default().push(at));
        }

        // A row, and whether it was found by an id.
        let claim = |(person, stated): &(&Person, Option<&str>)| {
            let tries = self.keys_of(person, *stated);
            let keys = tries.iter().find(|keys| keys.iter().any(|key| index.contains_key(key)))?;
            let mut rows = keys.iter().filter_map(|key| index.get(key)).flatten();
            let first = rows.next()?;
            let is_by_id = matches!(keys[0], Key::Own(..) | Key::Id(_));
            rows.all(|row| row == first).then_some((*first, is_by_id))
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

impl Enrolment {
    /// Those on the roster who handed nothing in.
    pub fn absent(&self) -> Vec<&str> {
        let mut is_present = vec![false; self.roster.people.len()];
        self.places.iter().flatten().for_each(|&at| is_present[at] = true);

        let people = self.roster.people.iter().zip(is_present);
        people
            .filter(|(_, is_present)| !is_present)
            .map(|(person, _)| person.name.as_str())
            .collect()
    }
}
