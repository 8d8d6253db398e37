//! Turns a student's graded attempts at a problem into a mark: which counts, and what it is worth.
//!
//! These functions are pure. Where the mark could have more than one value, they give none.

use super::config::Counts;
use super::deadlines::{Lateness, TimeDoubt};

#[derive(Clone, Copy)]
pub struct Attempt {
    pub lateness: Lateness,
    /// The fraction of the problem's points that the attempt earned, or `None` while that is in
    /// doubt.
    pub share: Option<f64>,
}

pub struct Counted {
    /// The index of the attempt that counts, or of the one that leaves the mark in doubt.
    pub attempt: usize,
    pub share: Option<f64>,
    pub lateness: Lateness,
}

impl Counts {
    /// Picks the attempt that counts from `attempts`, which are in order of time. Returns `None` if
    /// there are none.
    pub fn count(self, attempts: &[Attempt]) -> Option<Counted> {
        let counted = attempts.iter().enumerate().map(|(number, &Attempt { lateness, share })| {
            let (least, most) = worth(share, lateness);
            // If this attempt came after the assignment closed, the one before it would count
            // instead.
            let may_give_way = self == Self::Last && number > 0 && lateness.cost().is_none();
            let is_sure =
                least == most && !may_give_way && lateness != Lateness::Unknown(TimeDoubt::Draft);
            (most, Counted { attempt: number, share: is_sure.then_some(most), lateness })
        });

        // Between attempts that are worth the same, the later one counts.
        let key = |(most, counted): &(f64, Counted)| match self {
            Self::Best => (counted.lateness != Lateness::Closed, *most, counted.share.is_some()),
            Self::Last => (counted.lateness != Lateness::Closed, 0.0, true),
        };
        let best = counted.reduce(|best, next| if key(&next) >= key(&best) { next } else { best });
        best.map(|(_, counted)| counted)
    }
}

/// Rounds a score as it is displayed, so that a total equals the sum of the scores beside it.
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
    const UNKNOWN: Lateness = Lateness::Unknown(TimeDoubt::NoZone);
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
            let known: Vec<_> = attempts.iter().map(|attempt| (KNOWN[attempt.0], Some(f64::from(attempt.1) / 4.0))).collect();
            let doubted: Vec<_> = known.iter().zip(&attempts).map(|(&(lateness, share), (.., hides))| {
                (if hides[0] { UNKNOWN } else { lateness }, share.filter(|_| !hides[1]))
            }).collect();
            prop_assert!(mark(counts, &doubted).is_none_or(|settled| Some(settled) == mark(counts, &known)));
        }
    }
}
