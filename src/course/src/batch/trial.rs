//! Grades what an attempt offers for one problem: its program and, where that leaves room for doubt,
//! the others.

use tribunal_base::error::Result;

use super::grader::Graded;
use super::handed::Handed;
use super::offer::Offer;

/// Each is in the order of the offer's, and `None` where it did not have to be graded.
pub(crate) struct Trials {
    pub chosen: Option<Graded>,
    pub rivals: Vec<Option<Graded>>,
    pub strays: Vec<Option<Graded>>,
}

impl Trials {
    /// `is_taken` says whether a stray is part of the program for another problem.
    pub fn run(
        offer: &Offer,
        is_taken: impl Fn(&Handed) -> bool,
        grade: impl Fn(&Handed) -> Result<Graded>,
    ) -> Result<Self> {
        let grade_if =
            |is_needed: bool, handed: &Handed| is_needed.then(|| grade(handed)).transpose();
        let chosen = offer.choice.program().map(&grade).transpose()?;
        let could_gain = chosen.as_ref().is_none_or(|it| !it.is_full() && it.failure.is_none());

        Ok(Self {
            rivals: offer
                .rivals
                .iter()
                .map(|it| grade_if(could_gain || it.is_equal, &it.handed))
                .collect::<Result<_>>()?,
            strays: offer
                .strays
                .iter()
                .map(|it| grade_if(could_gain && !is_taken(it), it))
                .collect::<Result<_>>()?,
            chosen,
        })
    }

    pub fn all(&self) -> impl Iterator<Item = &Graded> {
        self.rivals.iter().chain(&self.strays).chain([&self.chosen]).flatten()
    }

    /// Whether the judge failed on any of them.
    pub(crate) fn has_failure(&self) -> bool {
        self.all().any(|graded| graded.failure.is_some())
    }

    /// The keys of its saved results.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.all().filter_map(|graded| graded.key.as_deref())
    }
}
