//! All that one student handed in, before anything is made of it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::download::{Kind, Person};
use crate::assignment::When;

#[derive(Clone)]
pub struct Item {
    /// Within the student's work. A zip counts as a folder.
    pub name: PathBuf,
    /// Within the download.
    pub label: String,
    pub path: PathBuf,
    /// Tells the student's attempts apart.
    pub at: Option<When>,
    pub(super) kind: Kind,
}

/// Something that could not be opened, and so may hold any problem's answer.
#[derive(Clone)]
pub(crate) struct Unread {
    pub item: Item,
    pub reason: String,
}

#[derive(Clone)]
pub(crate) struct Work {
    /// Unlike the person's, it is no other student's.
    pub name: String,
    pub person: Person,
    pub items: Vec<Arc<Item>>,
    pub unread: Vec<Unread>,
    /// Whether the platform calls it late.
    pub is_late: bool,
}

impl Work {
    pub fn new(person: Person) -> Self {
        Self {
            name: person.name.clone(),
            person,
            items: Vec::new(),
            unread: Vec::new(),
            is_late: false,
        }
    }

    /// Adds the files of `other` that this does not have yet.
    pub fn add(&mut self, other: &Self) {
        let own = self
            .items
            .iter()
            .map(|item| &**item)
            .chain(self.unread.iter().map(|unread| &unread.item));
        let own: HashSet<_> = own.map(|item| item.path.clone()).collect();
        self.items.extend(other.items.iter().filter(|item| !own.contains(&item.path)).cloned());
        self.unread
            .extend(other.unread.iter().filter(|unread| !own.contains(&unread.item.path)).cloned());
        self.is_late |= other.is_late;
    }

    /// The time of each attempt, in order. There is at least one.
    pub(crate) fn attempts(&self) -> Vec<Option<When>> {
        let times =
            self.items.iter().map(|it| it.at).chain(self.unread.iter().map(|it| it.item.at));
        let times: BTreeSet<_> = times.collect();
        if times.is_empty() { vec![None] } else { times.into_iter().collect() }
    }

    /// The files of an attempt, and those from before that it does not replace, which it may use.
    pub(crate) fn items_at(&self, at: Option<When>) -> Vec<Arc<Item>> {
        let so_far = || self.items.iter().filter(|item| item.at <= at);
        let mut latest = HashMap::new();
        for item in so_far() {
            let time = latest.entry(&item.name).or_insert(item.at);
            *time = item.at.max(*time);
        }
        so_far().filter(|item| latest[&item.name] == item.at).cloned().collect()
    }

    /// Whether it is just files that are named for the student.
    pub fn is_loose(&self) -> bool {
        self.unread.is_empty()
            && !self.items.is_empty()
            && self.items.iter().all(|it| it.kind == Kind::Loose)
    }
}
