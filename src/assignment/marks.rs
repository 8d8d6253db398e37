//! Turns a student's graded attempts at a problem into a mark: which counts, and what lateness costs.
//!
//! It reads nothing and runs nothing. Where the mark could be one thing or another, it gives none.

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize};

use super::time::{HandedIn, Period};
use crate::base::toml_file::keyword;

const DAY_IN_MILLISECONDS: u128 = 86_400_000;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Counts {
    #[default]
    Best,
    Last,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Late {
    pub percent_per_day: f64,
    pub grace: Period,
}

/// The deadlines and the rules for one student.
#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub due: Option<Timestamp>,
    pub closes: Option<Timestamp>,
    pub is_extended: bool,
    pub late: Late,
    pub counts: Counts,
}

#[derive(Clone, Copy)]
pub struct Attempt {
    pub handed_in: HandedIn,
    /// Of the problem's points; `None` while that is in doubt.
    pub share: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lateness {
    None,
    /// So many days were begun, which costs this percentage.
    Days(u32, f64),
    /// It came after the assignment closed, and earns nothing.
    Closed,
    /// It was late by an amount that is not known, and that matters.
    Unknown,
}

pub struct Counted {
    /// The number of the attempt that counts, or that leaves the mark in doubt.
    pub attempt: usize,
    pub share: Option<f64>,
    pub lateness: Lateness,
}

impl<'de> Deserialize<'de> for Counts {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        keyword(input, &[("best", Self::Best), ("last", Self::Last)])
    }
}

impl Terms {
    /// `attempts` are in the order of time. `None` if there is none.
    pub fn count(&self, attempts: &[Attempt]) -> Option<Counted> {
        let counted = attempts.iter().enumerate().map(|(number, attempt)| {
            let lateness = self.lateness(attempt.handed_in);
            let (least, most) = worth(attempt.share, lateness);
            (most, Counted { attempt: number, share: (least == most).then_some(most), lateness })
        });

        // Of equals the later one is taken.
        let key = |(most, it): &(f64, Counted)| match self.counts {
            Counts::Best => (it.lateness != Lateness::Closed, *most, it.share.is_some()),
            Counts::Last => (it.lateness != Lateness::Closed, 0.0, true),
        };
        let best = counted.reduce(|best, next| if key(&next) >= key(&best) { next } else { best });
        best.map(|(_, counted)| counted)
    }

    fn lateness(&self, handed_in: HandedIn) -> Lateness {
        let has_a_cost = self.closes.is_some() || self.late.percent_per_day > 0.0;
        let time = match handed_in {
            HandedIn::At(time) => time,
            HandedIn::Late if has_a_cost && !self.is_extended => return Lateness::Unknown,
            HandedIn::Late | HandedIn::Unknown => return Lateness::None,
        };
        if self.closes.is_some_and(|closes| time > closes) {
            return Lateness::Closed;
        }

        match self.due.map(|due| time.duration_since(due)).filter(|over| *over > self.late.grace.0)
        {
            Some(over) => {
                let days =
                    over.unsigned_abs().as_millis().div_ceil(DAY_IN_MILLISECONDS).max(1) as u32;
                Lateness::Days(days, (f64::from(days) * self.late.percent_per_day).min(100.0))
            }
            None => Lateness::None,
        }
    }
}

/// A score as it is shown, so that a total is the sum of what stands beside it.
pub fn rounded(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// The least and the most that an attempt could be worth.
fn worth(share: Option<f64>, lateness: Lateness) -> (f64, f64) {
    let (least, most) = share.map_or((0.0, 1.0), |share| (share, share));
    match lateness {
        Lateness::None => (least, most),
        Lateness::Days(_, percent) => {
            (least * (1.0 - percent / 100.0), most * (1.0 - percent / 100.0))
        }
        Lateness::Closed => (0.0, 0.0),
        Lateness::Unknown => (0.0, most),
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use proptest::prelude::*;

    use super::*;

    const DAY: i64 = 86_400;

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(seconds).unwrap()
    }

    fn terms(counts: Counts) -> Terms {
        let late = Late { percent_per_day: 25.0, grace: Period(SignedDuration::from_mins(15)) };
        Terms { due: Some(at(0)), closes: Some(at(9 * DAY)), is_extended: false, late, counts }
    }

    fn mark(counts: Counts, attempts: &[(i64, Option<f64>)]) -> Option<f64> {
        let attempt = |&(time, share)| Attempt { handed_in: HandedIn::At(at(time)), share };
        terms(counts).count(&attempts.iter().map(attempt).collect::<Vec<_>>())?.share
    }

    #[test]
    fn each_day_begun_since_the_deadline_costs() {
        for (time, share) in
            [(0, 1.0), (900, 1.0), (901, 0.75), (DAY, 0.75), (DAY + 1, 0.5), (8 * DAY, 0.0)]
        {
            assert_eq!(mark(Counts::Best, &[(time, Some(1.0))]), Some(share), "{time}");
        }
    }

    #[test]
    fn a_doubt_counts_only_where_it_could_change_the_mark() {
        for (attempts, best, last) in [
            ([(0, Some(0.8)), (DAY, Some(1.0))], Some(0.8), Some(0.75)),
            ([(0, Some(0.8)), (DAY, None)], Some(0.8), None),
            ([(0, None), (1, Some(0.5))], None, Some(0.5)),
            ([(0, Some(1.0)), (1, None)], Some(1.0), None),
            ([(0, Some(0.5)), (10 * DAY, None)], Some(0.5), Some(0.5)),
        ] {
            assert_eq!(
                (mark(Counts::Best, &attempts), mark(Counts::Last, &attempts)),
                (best, last)
            );
        }

        let flagged =
            |share| terms(Counts::Best).count(&[Attempt { handed_in: HandedIn::Late, share }]);
        assert_eq!([Some(1.0), Some(0.0)].map(|it| flagged(it).unwrap().share), [None, Some(0.0)]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_settled_mark_is_the_same_however_a_doubt_turns_out(
            attempts in prop::collection::vec((-DAY..11 * DAY, prop::option::of(0..=4u8), 0..=4u8), 1..5),
            counts in prop::sample::select(vec![true, false]),
        ) {
            let counts = if counts { Counts::Best } else { Counts::Last };
            let share = |quarters: u8| f64::from(quarters) / 4.0;
            let doubted: Vec<_> = attempts.iter().map(|it| (it.0, it.1.map(share))).collect();
            let known: Vec<_> = attempts.iter().map(|it| (it.0, Some(share(it.1.unwrap_or(it.2))))).collect();
            prop_assert!(mark(counts, &doubted).is_none_or(|it| Some(it) == mark(counts, &known)));
        }
    }
}
