//! Turns a student's graded attempts at a problem into a mark: which counts, and what it is worth.
//!
//! It reads nothing and runs nothing. Where the mark could be one thing or another, it gives none.

use serde::{Deserialize, Deserializer, Serialize};
use tribunal_base::toml_file::keyword;

use super::deadlines::{Doubt, Lateness};

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Counts {
    #[default]
    Best,
    Last,
}

#[derive(Clone, Copy)]
pub struct Attempt {
    pub lateness: Lateness,
    /// Of the problem's points; `None` while that is in doubt.
    pub share: Option<f64>,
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

impl Counts {
    /// `attempts` are in the order of time. `None` if there is none.
    pub fn count(self, attempts: &[Attempt]) -> Option<Counted> {
        let counted = attempts.iter().enumerate().map(|(number, &Attempt { lateness, share })| {
            let (least, most) = worth(share, lateness);
            // If it came after the close, the attempt before it would count.
            let may_give_way = self == Self::Last && number > 0 && lateness.cost().is_none();
            let is_sure =
                least == most && !may_give_way && lateness != Lateness::Unknown(Doubt::Draft);
            (most, Counted { attempt: number, share: is_sure.then_some(most), lateness })
        });

        // Of equals the later one is taken.
        let key = |(most, it): &(f64, Counted)| match self {
            Self::Best => (it.lateness != Lateness::Closed, *most, it.share.is_some()),
            Self::Last => (it.lateness != Lateness::Closed, 0.0, true),
        };
        let best = counted.reduce(|best, next| if key(&next) >= key(&best) { next } else { best });
        best.map(|(_, counted)| counted)
    }
}

/// A score as it is shown, so that a total is the sum of what stands beside it.
pub(crate) fn rounded(score: f64) -> f64 {
    (score * 100.0).round() / 100.0
}

/// The least and the most that an attempt could be worth.
fn worth(share: Option<f64>, lateness: Lateness) -> (f64, f64) {
    let (least, most) = share.map_or((0.0, 1.0), |share| (share, share));
    match lateness.cost().map(|percent| 1.0 - percent / 100.0) {
        Some(kept) => (least * kept, most * kept),
        None => (0.0, most),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const IN_TIME: Lateness = Lateness::None;
    const LATE: Lateness = Lateness::Days(1, 25.0);
    const UNKNOWN: Lateness = Lateness::Unknown(Doubt::NoZone);
    const KNOWN: [Lateness; 3] = [IN_TIME, LATE, Lateness::Closed];

    fn mark(counts: Counts, attempts: &[(Lateness, Option<f64>)]) -> Option<f64> {
        let attempt = |&(lateness, share)| Attempt { lateness, share };
        counts.count(&attempts.iter().map(attempt).collect::<Vec<_>>())?.share
    }

    #[test]
    fn a_doubt_counts_only_where_it_could_change_the_mark() {
        for (attempts, best, last) in [
            ([(IN_TIME, Some(0.8)), (LATE, Some(1.0))], Some(0.8), Some(0.75)),
            ([(IN_TIME, Some(0.8)), (LATE, None)], Some(0.8), None),
            ([(IN_TIME, None), (IN_TIME, Some(0.5))], None, Some(0.5)),
            ([(IN_TIME, Some(1.0)), (IN_TIME, None)], Some(1.0), None),
            ([(IN_TIME, Some(0.5)), (Lateness::Closed, None)], Some(0.5), Some(0.5)),
            ([(IN_TIME, Some(0.5)), (UNKNOWN, Some(0.0))], Some(0.5), None),
        ] {
            assert_eq!(
                (mark(Counts::Best, &attempts), mark(Counts::Last, &attempts)),
                (best, last)
            );
        }

        let alone = |share| mark(Counts::Best, &[(UNKNOWN, Some(share))]);
        assert_eq!([1.0, 0.0].map(alone), [None, Some(0.0)]);
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn a_settled_mark_is_the_same_however_a_doubt_turns_out(
            attempts in prop::collection::vec((0..3usize, 0..=4u8, prop::array::uniform2(prop::bool::weighted(0.3))), 1..5),
            counts in prop::sample::select(vec![true, false]),
        ) {
            let counts = if counts { Counts::Best } else { Counts::Last };
            let known: Vec<_> = attempts.iter().map(|it| (KNOWN[it.0], Some(f64::from(it.1) / 4.0))).collect();
            let doubted: Vec<_> = known.iter().zip(&attempts).map(|(&(lateness, share), (.., hides))| {
                (if hides[0] { UNKNOWN } else { lateness }, share.filter(|_| !hides[1]))
            }).collect();
            prop_assert!(mark(counts, &doubted).is_none_or(|it| Some(it) == mark(counts, &known)));
        }
    }
}
