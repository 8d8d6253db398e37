//! Measures how large an input is, and cuts one down to a given size.

use super::syntax::{Body, NodeKind, Shape};
use super::value::{Block, Input, Value};

/// How large an input is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    /// The largest length or count of anything in the input.
    pub size: i128,
    /// The largest absolute value of a number that is not a size.
    pub value: i128,
}

impl Extent {
    /// A ceiling that every input is within.
    pub const ANY: Self = Self { size: i128::MAX - 1, value: i128::MAX - 1 };

    /// Takes the larger size and the larger value.
    pub fn max(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), value: self.value.max(other.value) }
    }
}

impl Shape {
    /// Measures an input.
    pub fn extent(&self, input: &Input) -> Extent {
        self.extent_of(&self.body, &input.0)
    }

    fn extent_of(&self, body: &Body, block: &Block) -> Extent {
        let mut extent = Extent::default();
        for (node, value) in body.nodes.iter().zip(block) {
            extent.size = extent.size.max(value.len() as i128);
            match value {
                Value::Integer(number) if self.size_variable(&node.kind).is_some() => {
                    extent.size = extent.size.max(*number);
                }
                Value::Integer(number) => extent.value = extent.value.max(number.abs()),
                Value::Array(items) => {
                    extent.value = items.iter().fold(extent.value, |max, item| max.max(item.abs()))
                }
                Value::Blocks(blocks) => {
                    let inner = blocks
                        .iter()
                        .filter_map(|block| Some(self.extent_of(node.kind.body()?, block)));
                    extent = inner.fold(extent, Extent::max);
                }
                Value::Text(_) | Value::Grid(_) | Value::Nothing => {}
            }
        }
        extent
    }

    /// Lowers an input's sizes and values to `ceiling`. The shape's own lower bounds win over the
    /// ceiling. Returns `None` if the lowered input cannot be made valid.
    pub fn within(&self, mut input: Input, ceiling: Extent) -> Option<Input> {
        if self.extent(&input).max(ceiling) == ceiling {
            return Some(input);
        }
        self.lower(&self.body, &mut input.0, ceiling);
        self.repair(input.0, None)
    }

    fn lower(&self, body: &Body, block: &mut Block, ceiling: Extent) {
        let max_len = usize::try_from(ceiling.size).unwrap_or(usize::MAX);
        for (node, value) in body.nodes.iter().zip(block) {
            match (value, &node.kind) {
                (Value::Integer(number), kind) if self.size_variable(kind).is_some() => {
                    *number = ceiling.size.min(*number)
                }
                // A remainder keeps the values varied, where clamping would make them all alike.
                (Value::Integer(number), _) => *number %= ceiling.value + 1,
                (Value::Array(items), _) => {
                    items.iter_mut().for_each(|item| *item %= ceiling.value + 1)
                }
                (Value::Text(text), _) => text.truncate(max_len),
                (
                    Value::Blocks(blocks),
                    NodeKind::Repeat { body, .. }
                    | NodeKind::Edges { body, .. }
                    | NodeKind::Choice(body),
                ) => {
                    blocks.truncate(max_len);
                    blocks.iter_mut().for_each(|block| self.lower(body, block, ceiling));
                }
                _ => {}
            }
        }
    }
}
