//! Identifies who a piece of work is for. Scheduling is fair between owners, however many jobs each
//! has.

use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

/// Who a piece of work is for. The default owner stands for the running command itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owner {
    id: u64,
    /// Whether a person is waiting for the result. Only such work may interrupt another's.
    pub is_interactive: bool,
}

impl Owner {
    /// Returns the owner for a person who is waiting at the site.
    pub fn person(key: impl Hash) -> Self {
        Self { is_interactive: true, ..Self::unattended(key) }
    }

    /// Returns an owner for work that nobody is watching, such as one student's in a batch.
    pub fn unattended(key: impl Hash) -> Self {
        // The ids differ between processes, because one worker may serve several of them.
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
        Self { id: HASHER.hash_one(key), is_interactive: false }
    }
}
