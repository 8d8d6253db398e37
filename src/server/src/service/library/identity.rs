//! Decides which of the database's problems each folder is, so that marks follow a renamed problem.
//!
//! A folder that fits no record is a new problem. Nothing is guessed from a name alone, since next
//! term's problem may have the same one.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::folders::Folder;
use crate::store::{Place, ProblemRecord};

/// A problem that is on disk now.
pub(super) struct Found {
    pub id: String,
    pub place: Place,
    /// This is `None` for a built-in problem.
    pub path: Option<PathBuf>,
    pub inode: Option<String>,
    pub state: Folder,
    /// Its place in the site's list of problems.
    pub rank: usize,
}

/// The ways to recognise a problem, from the surest to the least. The path comes first, so that a
/// folder which is swapped for a newer copy stays the same problem.
const TESTS: [fn(&ProblemRecord, &Found) -> bool; 6] = [
    |record, found| !record.is_gone && is_in_place(record, found),
    |record, found| record.inode.is_some() && record.inode == found.inode,
    is_in_place,
    |record, found| record.id == found.id && has_same_content(record, found),
    has_same_content,
    |record, found| record.place == Place::Unknown && record.id == found.id,
];

fn is_in_place(record: &ProblemRecord, found: &Found) -> bool {
    match found.place {
        Place::BuiltIn => record.place == Place::BuiltIn && record.id == found.id,
        Place::Listed | Place::Elsewhere | Place::Unknown => record.folder == found.path,
    }
}

fn has_same_content(record: &ProblemRecord, found: &Found) -> bool {
    record.digest.is_some() && record.digest == found.digest_as(&record.first_id)
}

/// Returns what the file system knows a folder by. An inode's number alone would not do, since a new
/// folder often gets that of one just deleted.
pub(super) fn inode_of(folder: &Path) -> Option<String> {
    let metadata = folder.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {}", metadata.ino(), born.as_nanos()))
}

impl Found {
    fn digest_as(&self, id: &str) -> Option<String> {
        self.state.last_good.as_ref().map(|version| version.digest_as(id))
    }
}

/// Returns the records as they should be now, with new ones at the end, and each with what was found
/// of it. `publishes` says whether a new problem in the problems folder is open for practice.
pub(super) fn identify(
    records: &[ProblemRecord],
    found: Vec<Found>,
    publishes: bool,
) -> Vec<(ProblemRecord, Option<Found>)> {
    let mut matched: Vec<_> = records.iter().map(|record| (record.clone(), None)).collect();
    let mut unmatched = found;
    for is_same in TESTS {
        let mut free: Vec<_> = matched.iter_mut().filter(|(_, found)| found.is_none()).collect();
        for found in std::mem::take(&mut unmatched) {
            match free.iter().position(|(record, _)| is_same(record, &found)) {
                Some(index) => free.remove(index).1 = Some(found),
                None => unmatched.push(found),
            }
        }
    }

    let first_key = records.last().map_or(1, |record| record.key + 1);
    for (key, found) in (first_key..).zip(unmatched) {
        let record = ProblemRecord { key, first_id: found.id.clone(), ..ProblemRecord::default() };
        matched.push((record, Some(found)));
    }
    for (record, found) in &mut matched {
        match found {
            Some(found) => update(record, found, publishes),
            None => record.is_gone = true,
        }
    }
    matched
}

fn update(record: &mut ProblemRecord, found: &Found, publishes: bool) {
    let digest = found.digest_as(&record.first_id);
    if record.place == Place::Unknown {
        record.is_published =
            found.place == Place::BuiltIn || (publishes && found.place == Place::Listed);
    } else if record.is_gone && found.place != Place::BuiltIn && digest != record.digest {
        // What has taken a deleted problem's place may be a new one that is not yet meant to be seen.
        record.is_published = false;
    }

    (record.id, record.place, record.is_gone) = (found.id.clone(), found.place, false);
    (record.folder, record.inode) = (found.path.clone(), found.inode.clone());
    if let Some(version) = &found.state.last_good {
        record.digest = digest;
        record.title = Some(version.title().into());
        record.max_score = Some(version.empty_grade.max_score);
    }
}
