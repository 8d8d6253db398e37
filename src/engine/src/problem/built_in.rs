//! Problems that are compiled into a binary. Each is unpacked into the cache when it is first asked
//! for, and is an ordinary folder from then on.

use std::collections::BTreeSet;

use tribunal_base::cache::{Bucket, Cache};
use tribunal_base::cancel::Cancel;
use tribunal_base::digest::Hasher;
use tribunal_base::error::{Fault, Result};
use tribunal_base::files;

use super::{Origin, Problem};

/// The problem files that a binary embeds.
pub struct BuiltIn {
    /// A digest that changes whenever any of the files does.
    pub digest: &'static str,
    /// Each file's path and content. A path starts with `problems/ID/`, `reference/ID/` or
    /// `reference/ID.`.
    pub files: &'static [(&'static str, &'static [u8])],
}

impl BuiltIn {
    pub(super) fn ids(&self) -> BTreeSet<&'static str> {
        let id = |path: &'static str| Some(path.strip_prefix("problems/")?.split_once('/')?.0);
        self.files.iter().filter_map(|(path, _)| id(path)).collect()
    }

    pub(super) fn load(&self, id: &str, cache: &Cache) -> Result<Problem> {
        let belongs = |path: &str| {
            path.split('/').nth(1).is_some_and(|name| files::stem(name.as_ref()) == id)
        };
        let key = Hasher::default().add(self.digest).add(id).finish();
        let entry = cache.get_or_make(Bucket::BuiltIn, key, &Cancel::default(), |staged| {
            let mut problem_files = self.files.iter().filter(|(path, _)| belongs(path));
            problem_files.try_for_each(|(path, content)| staged.add(path, *content).map(drop))
        })?;

        let loaded = Problem::load(&entry.path().join("problems").join(id));
        let problem = entry.check().and(loaded).map_err(|error| error.blame(Fault::Machine))?;
        Ok(Problem { origin: Origin::BuiltIn, cache_entry: Some(entry), ..problem })
    }
}
