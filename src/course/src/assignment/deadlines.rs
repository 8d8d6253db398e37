//! One student's deadlines, and how late a piece of their work is.
//!
//! An extension only ever moves a deadline later. Where the time of the work cannot be told well
//! enough, its lateness is [`Lateness::Unknown`].

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use serde::Deserialize;

use super::marks::Counts;
use super::time::{Moment, Period, When, Written};
use super::{Assignment, StudentEntry};

const DAY_IN_MILLISECONDS: u128 = 86_400_000;
/// The clocks that are furthest behind UTC and ahead of it.
const FURTHEST: [Offset; 2] = [Offset::constant(-12), Offset::constant(14)];
/// Offsets that differ by more are not one zone's summer and winter.
const CLOCK_CHANGE_SECONDS: i32 = 3600;

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Late {
    pub percent_per_day: f64,
    pub grace: Period,
}

/// The deadlines and the rules for one student.
#[derive(Clone, Default)]
pub struct Terms {
    pub due: Option<Timestamp>,
    pub closes: Option<Timestamp>,
    pub is_extended: bool,
    pub late: Late,
    pub counts: Counts,
    /// Late days are those of its calendar, or else 24 hours each.
    pub zone: Option<TimeZone>,
}

/// The dates that a course system gives one student.
#[derive(Clone, Copy, Default)]
pub struct Granted {
    pub due: Option<When>,
    pub closes: Option<When>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum HandedIn {
    At(When),
    InDoubt(Doubt),
    /// Nothing says when.
    Untimed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lateness {
    None,
    /// So many days were begun, which costs this percentage.
    Days(u32, f64),
    /// It came after the assignment closed, and earns nothing.
    Closed,
    /// It may be late by an amount that matters.
    Unknown(Doubt),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// The course system calls it late, and does not say by how much.
    Flagged,
    /// The student never said that it was finished.
    Draft,
    /// The roster has a date for it that could be read in two ways, or in none.
    Illegible,
    /// Its time is a local one, and the zone is not known.
    NoZone,
    /// Its time is in the hour that comes twice when the clocks go back.
    ClockChange,
}

impl Lateness {
    /// The percentage that it takes off, if that is known.
    pub(crate) fn cost(self) -> Option<f64> {
        match self {
            Self::None => Some(0.0),
            Self::Days(_, percent) => Some(percent),
            Self::Closed => Some(100.0),
            Self::Unknown(_) => None,
        }
    }
}

impl Terms {
    pub fn lateness(&self, time: Timestamp) -> Lateness {
        if self.closes.is_some_and(|closes| time > closes) {
            return Lateness::Closed;
        }
        let Some(due) = self.due.filter(|due| time.duration_since(*due) > self.late.grace.0) else {
            return Lateness::None;
        };

        let [time, due] =
            [time, due].map(|it| self.zone.as_ref().unwrap_or(&TimeZone::UTC).to_datetime(it));
        let over = time.duration_since(due).unsigned_abs().as_millis();
        let days = over.div_ceil(DAY_IN_MILLISECONDS).max(1) as u32;
        Lateness::Days(days, (f64::from(days) * self.late.percent_per_day).min(100.0))
    }

    fn lateness_costs(&self) -> bool {
        self.closes.is_some() || (self.due.is_some() && self.late.percent_per_day > 0.0)
    }
}

impl Assignment {
    /// For a student with this entry, or with none.
    pub fn terms(&self, student: Option<&StudentEntry>) -> Terms {
        self.terms_with(student, [None; 2])
    }

    /// `granted` is the course system's own `due` and `closes` for them.
    fn terms_with(&self, student: Option<&StudentEntry>, granted: [Option<Timestamp>; 2]) -> Terms {
        let config = &self.config;
        let instant = |moment: Option<Moment>| moment.map(|it| it.instant);
        let (usual_due, usual_end) = (instant(config.due), instant(config.closes));
        let deadline = usual_due.or(usual_end);

        let extension = instant(student.and_then(|it| it.due));
        let extension = extension.max(granted[0].filter(|_| deadline.is_some()));
        let is_extended = extension > deadline;
        let due = if is_extended { extension } else { usual_due };

        // Work is taken at least until it is due.
        let end = usual_end.or(due.filter(|_| config.late.is_none()));
        let end = end.max(instant(student.and_then(|it| it.closes)));
        Terms {
            due,
            closes: end.and(end.max(due).max(granted[1])),
            is_extended,
            late: config.late.unwrap_or_default(),
            counts: config.counts,
            zone: config.timezone.clone().map(|it| it.0),
        }
    }

    pub fn lateness(
        &self,
        student: Option<&StudentEntry>,
        granted: Granted,
        handed_in: HandedIn,
    ) -> Lateness {
        let terms_in = |zone: &TimeZone| {
            let latest = |when: Option<When>| Some(when?.instants(zone)?[1]);
            self.terms_with(student, [granted.due, granted.closes].map(latest))
        };
        let when = match handed_in {
            HandedIn::At(when) => when,
            HandedIn::Untimed => return Lateness::None,
            HandedIn::InDoubt(doubt) => {
                let terms = terms_in(&TimeZone::UTC);
                let is_excused = doubt == Doubt::Flagged && terms.is_extended;
                let matters = doubt == Doubt::Draft || (terms.lateness_costs() && !is_excused);
                return if matters { Lateness::Unknown(doubt) } else { Lateness::None };
            }
        };

        let (zones, doubt) = match &self.config.timezone {
            Some(zone) => (vec![zone.0.clone()], Doubt::ClockChange),
            None => (self.possible_zones(student, when), Doubt::NoZone),
        };
        let mut readings = zones.iter().flat_map(|zone| {
            let terms = terms_in(zone);
            when.instants(zone).into_iter().flatten().map(move |time| terms.lateness(time))
        });
        let first = readings.next().unwrap_or(Lateness::None);
        if readings.all(|it| it.cost() == first.cost()) { first } else { Lateness::Unknown(doubt) }
    }

    /// Where no zone is named, a local time is read by the offset that is written with the nearest
    /// deadline. If the deadlines do not agree on a zone, it could be in any of theirs, and if they
    /// name none, in any at all.
    fn possible_zones(&self, student: Option<&StudentEntry>, when: When) -> Vec<TimeZone> {
        let own = student.into_iter().flat_map(|it| [it.due, it.closes]);
        let deadlines = own.chain([self.config.due, self.config.closes]).flatten();
        let clock = |moment: Moment| match moment.written {
            Written::With(offset) => Some((offset, offset.to_datetime(moment.instant))),
            Written::InUtc | Written::Local(_) => None,
        };
        let clocks: Vec<_> = deadlines.filter_map(clock).collect();

        let time: DateTime = match when {
            When::Local(time) => time,
            When::Exact(instant) => Offset::UTC.to_datetime(instant),
        };
        let nearest = clocks.iter().min_by_key(|(_, shown)| time.duration_since(*shown).abs());
        let offsets = match nearest {
            Some(&(nearest, _)) => {
                let is_elsewhere =
                    |it: &Offset| (it.seconds() - nearest.seconds()).abs() > CLOCK_CHANGE_SECONDS;
                clocks.iter().map(|it| it.0).filter(is_elsewhere).chain([nearest]).collect()
            }
            None => FURTHEST.to_vec(),
        };
        offsets.into_iter().map(TimeZone::fixed).collect()
    }
}

#[cfg(test)]
mod tests {
    use jiff::{SignedDuration, ToSpan};
    use proptest::prelude::*;

    use super::*;

    const DAY: i64 = 86_400;

    #[test]
    fn each_day_begun_since_the_deadline_costs() {
        let at = |seconds| Timestamp::from_second(seconds).unwrap();
        let late = Late { percent_per_day: 25.0, grace: Period(SignedDuration::from_mins(15)) };
        let terms = Terms { due: Some(at(0)), late, ..Terms::default() };
        for (time, cost) in
            [(0, 0.0), (900, 0.0), (901, 25.0), (DAY, 25.0), (DAY + 1, 50.0), (8 * DAY, 100.0)]
        {
            assert_eq!(terms.lateness(at(time)).cost(), Some(cost), "{time}");
        }
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_late_day_ends_at_the_deadlines_hour_whatever_the_clocks_do(
            name in prop::sample::select(vec!["America/New_York", "Europe/London", "Australia/Lord_Howe"]),
            day in 0..365i32,
            late in 1..40i32,
        ) {
            let due = jiff::civil::datetime(2027, 1, 1, 23, 30, 0, 0) + day.days();
            let zone = TimeZone::get(name).unwrap();
            let at = |time| zone.to_timestamp(time).unwrap();
            let terms = Terms { due: Some(at(due)), zone: Some(zone.clone()), ..Terms::default() };

            let end = due + late.days();
            prop_assert_eq!(terms.lateness(at(end)), Lateness::Days(late as u32, 0.0));
            prop_assert_eq!(terms.lateness(at(end + 1.second())), Lateness::Days(late as u32 + 1, 0.0));
        }
    }
}
