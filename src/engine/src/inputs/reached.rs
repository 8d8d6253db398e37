//! Tracks which bounds the inputs reach, both of the shape and of each group's `where`.

use std::collections::BTreeMap;

use tribunal_shape::Coverage;

use crate::problem::Problem;

#[derive(Clone, Default)]
pub struct Reached {
    pub(super) whole: Coverage,
    /// The coverage of each group's shape, by the group's index.
    pub(super) groups: BTreeMap<usize, Coverage>,
}

impl Reached {
    pub fn merge(&mut self, other: &Self) {
        self.whole.merge(&other.whole);
        for (at, coverage) in &other.groups {
            self.groups.entry(*at).or_default().merge(coverage);
        }
    }

    /// Describes each of the problem's bounds that no input has reached.
    pub fn lacking(&self, problem: &Problem) -> Vec<String> {
        let mut lacking =
            problem.shape.as_ref().map(|shape| shape.unreached(&self.whole)).unwrap_or_default();
        for (at, shape) in &problem.group_shapes {
            let unreached = shape.unreached(self.groups.get(at).unwrap_or(&Coverage::default()));
            lacking.extend(
                unreached
                    .iter()
                    .map(|bound| format!("{bound} in {}", problem.config.groups[*at].name)),
            );
        }
        lacking
    }
}
