//! Writes the shape that a function gets from its types alone.

use super::KEY_SUFFIX;
use crate::signature::{Signature, Type};
use crate::syntax::Shape;

/// The longest list or map at each depth. Deeper ones have the last length.
const MAX_LENGTHS: [usize; 3] = [20, 6, 3];

impl Shape {
    /// Returns a shape that makes and shrinks small arguments of the right types. It is no rule of
    /// the problem, so it validates only those types. A function without parameters has none.
    pub fn from_types(signature: &Signature) -> Option<Self> {
        let lines = signature.params.iter().map(|param| lines_for(&param.name, &param.kind, 0));
        let shape = Self::parse(&lines.collect::<Vec<_>>().join("\n")).ok()?;
        Some(Self { is_default: true, ..shape.for_function(signature).ok()? })
    }
}

fn range_of(kind: &Type) -> Option<&'static str> {
    match kind {
        Type::Int => Some("-100..100"),
        Type::Real => Some("-100..100 with ..2 decimals"),
        Type::Bool => Some("0..1"),
        Type::String | Type::List(_) | Type::Map(_) | Type::Optional(_) => None,
    }
}

pub(super) fn lines_for(name: &str, kind: &Type, depth: usize) -> String {
    let len = format!("{name}_len{}", "_".repeat(depth));
    let size = format!("{len}: 0..{}", MAX_LENGTHS[depth.min(MAX_LENGTHS.len() - 1)]);
    let inner = |item| lines_for(name, item, depth + 1);

    match kind {
        Type::Int | Type::Real | Type::Bool => {
            format!("{name}: {}", range_of(kind).unwrap_or_default())
        }
        Type::String => format!("{name}: string(0..12) of \"a-zA-Z \""),
        Type::List(item) => match range_of(item) {
            Some(range) => format!("{size}; {name}[{len}]: {range}"),
            None => format!("{size}; repeat {len} {{ {} }}", inner(item)),
        },
        Type::Map(item) => {
            let key = format!("{name}{KEY_SUFFIX}");
            let entry = format!("{key}: string(1..4) of \"a-z\"; distinct {key}; {}", inner(item));
            format!("{size}; repeat {len} {{ {entry} }}")
        }
        Type::Optional(item) => {
            format!("either {{ \"null\" }} or {{ \"some\"; {} }}", lines_for(name, item, depth))
        }
    }
}
