//! Says what kept a shape from giving an input.
//!
//! Of many failures, the one that came furthest into the shape counts, since nothing got past it.

use std::fmt;
use std::ptr;

use super::syntax::{Array, Body, Kind, Node, Shape};

#[derive(Clone, Debug, Default)]
pub struct Obstacle {
    /// The node's turn in each of the bodies around it, outermost first.
    place: Vec<Turn>,
    words: String,
    /// The work that went into all the failures, counted in values.
    pub effort: usize,
}

/// A node's index, and then which of the conditions that are tested before it, or else the most.
type Turn = (usize, usize);

/// What a builder was making.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub node: &'a Node,
    /// The sum that its value took past the limit.
    pub broken_sum: Option<usize>,
}

impl Obstacle {
    pub(super) fn new(
        shape: &Shape,
        step: Option<Step>,
        is_too_large: bool,
        effort: usize,
    ) -> Self {
        let Some(Step { node, broken_sum }) = step else { return Self::default() };
        let words = match broken_sum {
            _ if is_too_large => "its sizes give more values than are ever generated".into(),
            Some(sum) => format!("`{}` cannot be kept", shape.sums[sum].written),
            None => unmet(node),
        };
        Self { place: place_of(node, &shape.body).unwrap_or_default(), words, effort }
    }

    pub fn merge(&mut self, other: Self) {
        let effort = self.effort.saturating_add(other.effort);
        if other.place > self.place {
            *self = other;
        }
        self.effort = effort;
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.words)
    }
}

fn place_of(wanted: &Node, body: &Body) -> Option<Vec<Turn>> {
    body.nodes.iter().enumerate().find_map(|(at, node)| {
        let inner =
            if ptr::eq(node, wanted) { Vec::new() } else { place_of(wanted, node.kind.body()?)? };
        let early = body.early_conditions.iter().find(|early| early.condition == at);
        let turn = early.map_or((at, usize::MAX), |early| (early.before, at));
        Some([vec![turn], inner].concat())
    })
}

fn unmet(Node { kind, name, .. }: &Node) -> String {
    match kind {
        Kind::Require(_) => format!("`{name}` never held"),
        Kind::Integer { .. } => {
            format!("the range of {name} is empty, or leaves it no value that the rest allows")
        }
        Kind::Choice(_) | Kind::Literal(_) => "no alternative reads back as it was written".into(),
        Kind::Array(Array { distinct: true, .. }) => {
            format!("the range of {name} cannot fill its length with distinct values")
        }
        Kind::Array(_) => format!("the range of {name} is empty, or its length is negative"),
        Kind::Text { .. } | Kind::Grid { .. } => {
            format!("no size of {name} fits its bounds and its counts of characters")
        }
        Kind::Repeat { .. } => "the count of a `repeat` is negative, or its range is empty".into(),
        Kind::Edges { .. } => format!("no such {name} has these numbers of vertices and edges"),
    }
}
