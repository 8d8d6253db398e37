//! The values of one input, and how they are written.

use std::io::Write;

use super::syntax::{Body, Kind, Shape};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Integer(i128),
    Array(Vec<i128>),
    Text(Vec<u8>),
    Grid(Vec<Vec<u8>>),
    /// The passes of a `repeat`, or edges.
    Blocks(Vec<Block>),
    /// In a valid input, a `require`. In a draft, also a value that is still to be chosen.
    Nothing,
}

/// One value for each node of a body.
pub type Block = Vec<Value>;

/// The values of an input that fits its shape.
#[derive(Clone, Debug, PartialEq)]
pub struct Input(pub(super) Block);

impl Value {
    pub fn integer(&self) -> Option<i128> {
        match self {
            Self::Integer(number) => Some(*number),
            _ => None,
        }
    }

    pub fn blocks(&self) -> &[Block] {
        match self {
            Self::Blocks(blocks) => blocks,
            _ => &[],
        }
    }

    pub fn into_blocks(self) -> Vec<Block> {
        match self {
            Self::Blocks(blocks) => blocks,
            _ => Vec::new(),
        }
    }

    /// The number of elements, characters, rows or passes.
    pub fn len(&self) -> usize {
        match self {
            Self::Array(items) => items.len(),
            Self::Text(text) => text.len(),
            Self::Grid(rows) => rows.len(),
            Self::Blocks(blocks) => blocks.len(),
            Self::Integer(_) | Self::Nothing => 0,
        }
    }
}

impl Shape {
    /// With single spaces, and LF after each line.
    pub fn write(&self, input: &Input) -> Vec<u8> {
        let mut text = Vec::new();
        write_block(&self.body, &input.0, &mut text);
        text
    }
}

fn write_block(body: &Body, block: &Block, text: &mut Vec<u8>) {
    let separate = |text: &mut Vec<u8>| {
        text.extend(text.last().is_some_and(|&last| last != b'\n').then_some(b' '))
    };
    let number = |text: &mut Vec<u8>, number: &i128| {
        separate(text);
        let _ = write!(text, "{number}");
    };
    for (node, value) in body.nodes.iter().zip(block) {
        match (value, &node.kind) {
            (Value::Integer(value), _) => number(text, value),
            (Value::Array(values), _) => values.iter().for_each(|value| number(text, value)),
            (Value::Text(word), _) if !word.is_empty() => {
                separate(text);
                text.extend(word);
            }
            (Value::Grid(rows), _) => {
                rows.iter().for_each(|row| text.extend(row.iter().chain(b"\n")))
            }
            (Value::Blocks(blocks), Kind::Repeat { body, .. } | Kind::Edges { body, .. }) => {
                blocks.iter().for_each(|block| write_block(body, block, text));
            }
            _ => {}
        }
        text.extend(node.ends_line.then_some(b'\n'));
    }
}
