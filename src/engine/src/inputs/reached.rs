//! The bounds that inputs reach: those of the shape, and those of each group's `where`.

use std::collections::BTreeMap;

use tribunal_shape::Coverage;

use crate::problem::Problem;

#[derive(Clone, Default)]
pub struct Reached {
    pub(super) whole: Coverage,
    /// By the number of the group.
    pub(super) groups: BTreeMap<usize, Coverage>,
}

impl Reached {
    pub fn merge(&mut self, other: &Self) {
        self.whole.merge(&other.whole);
        for (at, coverage) in &other.groups {
            self.groups.entry(*at).or_default().merge(coverage);
        }
    }

    /// The problem's other bounds, in words.
    pub fn lacking(&self, problem: &Problem) -> Vec<String> {
        let mut lacking =
            problem.shape.as_ref().map(|it| it.unreached(&self.whole)).unwrap_or_default();
        for (at, shape) in &problem.group_shapes {
            let own = shape.unreached(self.groups.get(at).unwrap_or(&Coverage::default()));
            lacking.extend(
                own.iter().map(|bound| format!("{bound} in {}", problem.config.groups[*at].name)),
            );
        }
        lacking
    }
}
