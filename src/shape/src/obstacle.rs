//! Explains why a shape could not generate an input.
//!
//! Of many failed attempts, the one that got furthest into the shape is reported, since no attempt
//! got past that point.

use std::fmt;
use std::ptr;

use super::syntax::{Array, Body, Node, NodeKind, Shape};

/// Why no input could be generated. Its `Display` names the constraint that could not be met.
#[derive(Clone, Debug, Default)]
pub struct Obstacle {
    /// Where the failing node comes in each body that encloses it, outermost first.
    position: Vec<BuildOrder>,
    message: String,
    /// The work that all the failed attempts took, counted in values.
    pub effort: usize,
}

/// Sorts nodes in the order in which they are built. An early condition is `(the node that it is
/// tested before, its own index)`, and any other node is `(its index, usize::MAX)`.
type BuildOrder = (usize, usize);

/// The node that a builder was working on.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub node: &'a Node,
    /// The sum that the node's value could not satisfy, if that was the failure.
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
        let message = match broken_sum {
            _ if is_too_large => "its sizes give more values than are ever generated".into(),
            Some(sum) => format!("`{}` cannot be kept", shape.sums[sum].source),
            None => failure_message(node),
        };
        Self { position: position_of(node, &shape.body).unwrap_or_default(), message, effort }
    }

    /// Adds another failure. The efforts are summed, and the one that got further gives the
    /// message.
    pub fn merge(&mut self, other: Self) {
        let effort = self.effort.saturating_add(other.effort);
        if other.position > self.position {
            *self = other;
        }
        self.effort = effort;
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Obstacle {}

fn position_of(wanted: &Node, body: &Body) -> Option<Vec<BuildOrder>> {
    body.nodes.iter().enumerate().find_map(|(index, node)| {
        let inner = if ptr::eq(node, wanted) {
            Vec::new()
        } else {
            position_of(wanted, node.kind.body()?)?
        };
        let early = body.early_conditions.iter().find(|early| early.condition == index);
        let order = early.map_or((index, usize::MAX), |early| (early.before, index));
        Some([vec![order], inner].concat())
    })
}

fn failure_message(Node { kind, name, .. }: &Node) -> String {
    match kind {
        NodeKind::Require(_) => format!("`{name}` never held"),
        NodeKind::Integer { .. } => {
            format!(
                "the range of {name} is empty, or has no value that meets the other constraints"
            )
        }
        NodeKind::Choice(_) | NodeKind::Literal(_) => {
            "no alternative of an `either` could be generated unambiguously".into()
        }
        NodeKind::Array(Array { distinct: true, .. }) => {
            format!("the range of {name} has too few distinct values for its length")
        }
        NodeKind::Array(_) => format!("the range of {name} is empty, or its length is negative"),
        NodeKind::Text { .. } | NodeKind::Grid { .. } => {
            format!("no size of {name} fits its bounds and its counts of characters")
        }
        NodeKind::Repeat { .. } => {
            "the count of a `repeat` is negative, or its range is empty".into()
        }
        NodeKind::Edges { .. } => format!("no such {name} has these numbers of vertices and edges"),
    }
}
