//! Gives each member of a group the work that it handed in.
//!
//! The groups are those of the assignment's `[groups]`, and those of the roster's column for them.

use std::collections::{BTreeMap, HashMap, HashSet};

use tribunal_base::error::Result;
use tribunal_base::text;

use super::download::{Person, Platform};
use super::member::{Member, called};
use super::names::{caseless, squashed};
use super::roster::{Index, Roster};
use super::work::Work;
use crate::assignment::Assignment;

struct Group {
    name: String,
    seats: Vec<Seat>,
    /// Whether the teacher says that it shares one submission. A roster's may be a section.
    is_stated: bool,
}

/// One person of a group.
struct Seat {
    name: String,
    place: Option<usize>,
    /// Their number among the students, if the download has them.
    member: Option<usize>,
}

pub(crate) struct Grouping<'a> {
    pub assignment: Option<&'a Assignment>,
    pub roster: Option<(&'a Roster, &'a Index<'a>)>,
}

/// Canvas files a group's work under the group's name and one member's id.
pub(crate) fn is_a_canvas_groups(member: &Member, roster: &Roster) -> bool {
    let Person { name, id, .. } = &member.work.person;
    matches!(id, Some((Platform::Canvas, _)))
        && !name.starts_with("anon_")
        && member.place.is_some_and(|at| !roster.people[at].could_be_called(name))
}

impl Grouping<'_> {
    pub fn share(&self, mut members: Vec<Member>) -> Result<Vec<Member>> {
        let groups = self.groups(&members)?;
        let named = self.named_for(&groups, &members);
        let mut names: HashSet<_> = members.iter().map(|it| it.work.name.clone()).collect();
        let mut replaced: HashSet<usize> = HashSet::new();

        for (at, group) in groups.iter().enumerate() {
            let is_named = named.contains_key(&at);
            let sources = named.get(&at).cloned().unwrap_or_else(|| handed_in_by_members(group));
            let Some(mut shared) = sources.first().map(|&source| members[source].work.clone())
            else {
                continue;
            };
            // Several submissions are put together, so that the teacher is asked which one counts.
            sources[1..].iter().for_each(|&source| shared.add(&members[source].work));

            let is_seated =
                |source: usize| group.seats.iter().any(|seat| seat.member == Some(source));
            let senders = sources.iter().filter(|&&source| !is_seated(source));
            let senders =
                senders.filter_map(|&source| Some(self.seat(members[source].place?, Some(source))));
            let senders: Vec<_> = senders.collect();
            replaced.extend(
                sources.iter().filter(|&&source| is_named || self.is_a_groups(&members[source])),
            );

            for seat in group.seats.iter().chain(&senders) {
                let at = seat.member.filter(|own| !replaced.contains(own)).unwrap_or_else(|| {
                    members.push(new_member(seat, &mut names));
                    members.len() - 1
                });
                members[at].work.add(&shared);
                members[at].group = Some(group.name.clone());
            }
        }

        let kept = members.into_iter().enumerate().filter(|(at, _)| !replaced.contains(at));
        Ok(kept.map(|(_, member)| member).collect())
    }

    fn is_a_groups(&self, member: &Member) -> bool {
        self.roster.is_some_and(|(roster, _)| is_a_canvas_groups(member, roster))
    }

    fn seat(&self, place: usize, member: Option<usize>) -> Seat {
        let name = self.roster.map(|(roster, _)| roster.people[place].name.clone());
        Seat { name: name.unwrap_or_default(), place: Some(place), member }
    }

    fn groups(&self, members: &[Member]) -> Result<Vec<Group>> {
        let present: HashMap<_, _> =
            members.iter().enumerate().filter_map(|(at, it)| Some((it.place?, at))).collect();
        let seat = |place: usize| self.seat(place, present.get(&place).copied());

        let (mut groups, mut seated) = (Vec::new(), HashSet::new());
        for assignment in self.assignment.iter() {
            for (name, listed) in &assignment.config.groups {
                let refuse =
                    |why: String| Err(assignment.error_at(&format!("groups/{name}"), &why));
                let mut seats = Vec::new();
                for typed in &listed.0 {
                    let found = match self.roster {
                        Some((roster, index)) => match index.called(typed)[..] {
                            [place] => seat(place),
                            [] => {
                                let names =
                                    roster.people.iter().flat_map(|it| [&*it.login, &*it.name]);
                                let hint = text::suggestion(typed, names);
                                return refuse(format!("{typed} is not on the roster{hint}"));
                            }
                            _ => {
                                return refuse(format!(
                                    "{typed} fits several rows of the roster; write their id"
                                ));
                            }
                        },
                        None => {
                            let member =
                                Some(called(typed, members, None)).filter(|it| it.len() == 1);
                            Seat {
                                name: typed.clone(),
                                place: None,
                                member: member.map(|it| it[0]),
                            }
                        }
                    };
                    if !seated.insert(found.place.ok_or_else(|| caseless(typed))) {
                        return refuse(format!(
                            "{typed} is in a group already; remove one of the two"
                        ));
                    }
                    seats.push(found);
                }
                groups.push(Group { name: name.clone(), seats, is_stated: true });
            }
        }

        let mut listed: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let people = self.roster.iter().flat_map(|(roster, _)| roster.people.iter().enumerate());
        for (place, person) in people.filter(|(place, _)| !seated.contains(&Ok(*place))) {
            if let Some(name) = &person.group {
                listed.entry(name.clone()).or_default().push(seat(place));
            }
        }
        for (name, seats) in listed {
            match groups.iter_mut().find(|it| it.is_stated && it.name == name) {
                Some(stated) => stated.seats.extend(seats),
                None => groups.push(Group { name, seats, is_stated: false }),
            }
        }
        Ok(groups)
    }

    /// By each group's number, the work that has its name and is no person's own. File names lose
    /// some of a name's marks, so a name that two groups could have had is neither's.
    fn named_for(&self, groups: &[Group], members: &[Member]) -> HashMap<usize, Vec<usize>> {
        let spellings: [fn(&str) -> String; 2] = [|it| caseless(&it.replace('_', " ")), squashed];
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for (kind, spell) in spellings.iter().enumerate() {
            for (at, group) in groups.iter().enumerate() {
                by_name.entry((kind, spell(&group.name))).or_default().push(at);
            }
        }

        let mut named: HashMap<_, Vec<_>> = HashMap::new();
        for (at, member) in members.iter().enumerate() {
            let name = &member.work.person.name;
            let mut keys = spellings.iter().enumerate().map(|(kind, spell)| (kind, spell(name)));
            let Some(&[group]) = keys.find_map(|key| by_name.get(&key)).map(Vec::as_slice) else {
                continue;
            };

            let is_seated = groups[group].seats.iter().any(|it| it.member == Some(at));
            let is_elsewhere = |it: &Group| it.seats.iter().any(|it| it.member == Some(at));
            let is_shared = match member.place {
                None => !is_seated,
                Some(_) => {
                    self.is_a_groups(member) && (is_seated || !groups.iter().any(is_elsewhere))
                }
            };
            if is_shared {
                named.entry(group).or_default().push(at);
            }
        }
        named
    }
}

/// The work that members of a group handed in under their own names, if others have none. A roster's
/// group may be only a section, so this holds only for a group that the assignment gives.
fn handed_in_by_members(group: &Group) -> Vec<usize> {
    let is_shared = group.seats.len() == 1 || group.seats.iter().any(|seat| seat.member.is_none());
    group
        .seats
        .iter()
        .filter(|_| group.is_stated && is_shared)
        .filter_map(|seat| seat.member)
        .collect()
}

/// A student with no work yet. `taken` has the names of all other students.
fn new_member(seat: &Seat, taken: &mut HashSet<String>) -> Member {
    let numbered = (2..).map(|number| format!("{} ({number})", seat.name));
    let mut names = [seat.name.clone()].into_iter().chain(numbered);
    let name = names.find(|name| taken.insert(name.clone())).expect("endless");

    let person = Person { name: seat.name.clone(), ..Person::default() };
    let mut member = Member::new(Work { name, ..Work::new(person) });
    member.place = seat.place;
    member
}
