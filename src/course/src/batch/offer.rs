//! What one attempt offers for each problem, before anything is run.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::handed::Handed;
use super::work::Item;
use crate::assignment::When;

/// One attempt of one student.
pub(crate) struct Placed {
    pub at: Option<When>,
    /// One for each column.
    pub offers: Vec<Offer>,
    /// Every file that is worth a word if it is not graded.
    pub files: Vec<Left>,
    /// The files of the programs that were chosen.
    pub taken: HashSet<PathBuf>,
    /// Its Makefiles and the like.
    pub recipes: Vec<Arc<Item>>,
}

/// What an attempt has for one problem.
#[derive(Default)]
pub(crate) struct Offer {
    pub choice: Choice,
    /// Programs for this problem that were passed over.
    pub rivals: Vec<Rival>,
    /// Programs that may be for it, and count only if they pass.
    pub strays: Vec<Handed>,
    /// Whether the program's name says that it is the work: it has the problem's name, or is `main`.
    pub is_named: bool,
    /// Whether starter files came back unchanged.
    pub has_starter: bool,
    /// Whether the work seems to be written into a copy of the driver.
    pub is_in_driver: bool,
}

#[derive(Default)]
pub(crate) enum Choice {
    #[default]
    None,
    One(Handed),
    /// An IDE's template, which is not the work if anything else could be.
    Template(Handed),
    /// The teacher's.
    Decided(Handed),
    /// The files that it lies between, and why.
    Open(Handed, String),
}

pub(crate) struct Rival {
    pub handed: Handed,
    /// Whether it lost only because the other is called `main`.
    pub is_equal: bool,
}

pub(crate) struct Left {
    pub item: Arc<Item>,
    pub reason: String,
    /// The columns that it may be the work for.
    pub may_answer: Vec<usize>,
    /// How likely it is to be the work, if a program beside it was graded in its place.
    pub suspicion: Suspicion,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Suspicion {
    None,
    /// It is of an unknown kind, or it is a document that is named for the problem.
    MayBeCode,
    /// It is code in a language that is not known or not allowed.
    IsCode,
}

impl Offer {
    pub(crate) fn has_a_program(&self) -> bool {
        self.choice.program().is_some() || !self.strays.is_empty()
    }
}

impl Choice {
    pub fn program(&self) -> Option<&Handed> {
        match self {
            Self::One(handed) | Self::Template(handed) | Self::Decided(handed) => Some(handed),
            Self::None | Self::Open(..) => None,
        }
    }
}
