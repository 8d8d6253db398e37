//! A parsed shape: a `Body` is a list of `Node`s, and a repeat or a graph holds a body of its own.
//!
//! Names are already resolved. Variables and sums are indices into the [`Shape`]'s tables, and
//! variables are numbered in the order in which they are declared.

use super::expr::Expr;

#[derive(Debug, Default)]
pub struct Shape {
    /// Whether it was guessed from samples, and nobody has said that it is right.
    pub is_guess: bool,
    pub(super) body: Body,
    pub(super) variables: Vec<Variable>,
    pub(super) sums: Vec<Sum>,
    /// For each range, its two ends in words, as in `n = 20`.
    pub(super) ends: Vec<[String; 2]>,
}

#[derive(Debug, Default)]
pub struct Body {
    pub nodes: Vec<Node>,
    /// The sums that start from zero with each pass through this body.
    pub sums: Vec<usize>,
    pub early_conditions: Vec<EarlyCondition>,
}

/// A `require` that is decided before a collection above it, which then need not be built in vain.
/// Both are indices into the body's nodes.
#[derive(Debug)]
pub struct EarlyCondition {
    pub condition: usize,
    pub before: usize,
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub name: String,
    /// Whether the input's line ends after it.
    pub ends_line: bool,
}

#[derive(Debug)]
pub enum Kind {
    Integer {
        variable: usize,
        range: Bounds,
    },
    Array {
        len: Expr,
        range: Bounds,
        distinct: bool,
        sorted: bool,
    },
    /// The variable holds its length.
    Text {
        variable: usize,
        len: Bounds,
        letters: Letters,
    },
    Grid {
        rows: Expr,
        columns: Expr,
        letters: Letters,
    },
    Repeat {
        count: Count,
        body: Body,
    },
    /// The body's first two nodes are the ends of an edge.
    Edges {
        graph: Graph,
        body: Body,
    },
    Require(Expr),
}

#[derive(Debug)]
pub enum Count {
    Exactly(Expr),
    UntilEof(Bounds),
}

/// Both ends are included.
#[derive(Clone, Debug)]
pub struct Bounds {
    pub low: Expr,
    pub high: Expr,
    /// An index into [`Shape::ends`], for a range that the setter wrote.
    pub id: Option<usize>,
}

#[derive(Debug)]
pub struct Letters {
    /// In the order written; the first is the simplest.
    pub alphabet: Vec<u8>,
    pub written: String,
    pub counts: Vec<(u8, Bounds)>,
}

#[derive(Debug)]
pub struct Graph {
    pub vertices: Expr,
    pub edges: Expr,
    /// The lowest vertex number.
    pub first: i128,
    pub simple: bool,
    pub connected: bool,
    pub directed: bool,
}

#[derive(Debug, Default)]
pub struct Variable {
    pub name: String,
    pub is_text: bool,
    /// Whether the length of something depends on it.
    pub is_size: bool,
    /// Whether it counts the passes of a `repeat` that has sizes of its own.
    pub counts_cases: bool,
    /// The variables that its range mentions.
    pub bounded_by: Vec<usize>,
}

#[derive(Debug)]
pub struct Sum {
    pub term: Expr,
    pub limit: Expr,
    /// The variable after which the term is known.
    pub last: usize,
    pub written: String,
}

impl Shape {
    /// The variable of an integer on which the length of something depends.
    pub(super) fn size_variable(&self, kind: &Kind) -> Option<usize> {
        let Kind::Integer { variable, .. } = *kind else { return None };
        self.variables[variable].is_size.then_some(variable)
    }
}

impl Bounds {
    pub fn eval(&self, values: &[i128]) -> Option<(i128, i128)> {
        Some((self.low.eval(values)?, self.high.eval(values)?))
    }

    pub fn mentions(&self, variable: usize) -> bool {
        self.low.mentions(variable) || self.high.mentions(variable)
    }
}

impl Kind {
    pub fn body(&self) -> Option<&Body> {
        match self {
            Self::Repeat { body, .. } | Self::Edges { body, .. } => Some(body),
            Self::Integer { .. }
            | Self::Array { .. }
            | Self::Text { .. }
            | Self::Grid { .. }
            | Self::Require(_) => None,
        }
    }

    pub fn letters(&self) -> Option<&Letters> {
        match self {
            Self::Text { letters, .. } | Self::Grid { letters, .. } => Some(letters),
            Self::Integer { .. }
            | Self::Array { .. }
            | Self::Repeat { .. }
            | Self::Edges { .. }
            | Self::Require(_) => None,
        }
    }

    pub fn repeats_until_eof(&self) -> bool {
        matches!(self, Self::Repeat { count: Count::UntilEof(_), .. })
    }
}
