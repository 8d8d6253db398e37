//! How large an input is, and the nearest one that is no larger than some ceiling.

use super::syntax::{Body, Kind, Shape};
use super::value::{Block, Input, Value};

/// The largest count of anything in an input, and its number that is furthest from zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extent {
    pub size: i128,
    pub value: i128,
}

impl Extent {
    pub const ANY: Self = Self { size: i128::MAX - 1, value: i128::MAX - 1 };

    pub fn max(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), value: self.value.max(other.value) }
    }
}

impl Shape {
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
                    extent.value = items.iter().fold(extent.value, |most, it| most.max(it.abs()))
                }
                Value::Blocks(blocks) => {
                    let inner =
                        blocks.iter().filter_map(|it| Some(self.extent_of(node.kind.body()?, it)));
                    extent = inner.fold(extent, Extent::max);
                }
                Value::Text(_) | Value::Grid(_) | Value::Nothing => {}
            }
        }
        extent
    }

    /// The shape's own lower bounds come before the ceiling.
    pub fn within(&self, mut input: Input, ceiling: Extent) -> Option<Input> {
        if self.extent(&input).max(ceiling) == ceiling {
            return Some(input);
        }
        self.lower(&self.body, &mut input.0, ceiling);
        self.repair(input.0, None)
    }

    fn lower(&self, body: &Body, block: &mut Block, ceiling: Extent) {
        let most = usize::try_from(ceiling.size).unwrap_or(usize::MAX);
        for (node, value) in body.nodes.iter().zip(block) {
            match (value, &node.kind) {
                (Value::Integer(number), kind) if self.size_variable(kind).is_some() => {
                    *number = ceiling.size.min(*number)
                }
                // A remainder keeps the values varied, where clamping would make them all alike.
                (Value::Integer(number), _) => *number %= ceiling.value + 1,
                (Value::Array(items), _) => {
                    items.iter_mut().for_each(|it| *it %= ceiling.value + 1)
                }
                (Value::Text(text), _) => text.truncate(most),
                (
                    Value::Blocks(blocks),
                    Kind::Repeat { body, .. } | Kind::Edges { body, .. } | Kind::Choice(body),
                ) => {
                    blocks.truncate(most);
                    blocks.iter_mut().for_each(|block| self.lower(body, block, ceiling));
                }
                _ => {}
            }
        }
    }
}
