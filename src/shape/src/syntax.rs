//! A parsed shape: a `Body` is a list of `Node`s, and a repeat or a graph holds a body of its own.
//!
//! Names are already resolved. Variables and sums are indices into the [`Shape`]'s tables, and
//! variables are numbered in the order in which they are declared.

use super::decimals::Decimals;
use super::expr::Expr;
use super::pattern::Pattern;

#[derive(Debug, Default)]
pub struct Shape {
    /// Whether it was guessed from samples, and nobody has said that it is right.
    pub is_guess: bool,
    pub(super) body: Body,
    pub(super) variables: Vec<Variable>,
    pub(super) sums: Vec<Sum>,
    /// For each range, its two ends in words, as in `n = 20`. One that need not be reached is empty.
    pub(super) ends: Vec<[String; 2]>,
    /// The first line of each alternative.
    pub(super) alternatives: Vec<String>,
    /// Whether one repair may undo another, so that what is built must be read to be believed.
    pub(super) is_rechecked: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Body {
    pub nodes: Vec<Node>,
    /// The sums that start from zero with each pass through this body.
    pub sums: Vec<usize>,
    pub early_conditions: Vec<EarlyCondition>,
    pub index: Option<Index>,
    pub rules: Vec<Rule>,
}

/// A name for the number of a pass or of an element.
#[derive(Debug)]
pub struct Index {
    pub variable: usize,
    pub first: Expr,
}

/// What holds between the passes of a body.
#[derive(Debug)]
pub(crate) struct Rule {
    pub kind: RuleKind,
    /// Indices into the body's nodes.
    pub nodes: Vec<usize>,
    pub written: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RuleKind {
    Distinct,
    Sorted,
    /// Each pass is one row of a matrix.
    Symmetric,
}

#[derive(Debug)]
pub struct Array {
    /// It holds the sum of the elements.
    pub variable: usize,
    pub len: Expr,
    pub index: Option<Index>,
    pub range: Bounds,
    pub distinct: bool,
    pub sorted: bool,
    /// Each element is the parent of its vertex in a tree. The range's lowest marks the root.
    pub parents: bool,
}

#[derive(Debug, Default)]
pub(crate) struct GridForm {
    pub symmetric: bool,
    pub diagonal: Option<u8>,
    /// Characters whose cells are each in one piece.
    pub connected: Vec<u8>,
}

/// A `require` that is decided before a collection above it, which then need not be built in vain.
/// Both are indices into the body's nodes.
#[derive(Debug)]
pub(crate) struct EarlyCondition {
    pub condition: usize,
    pub before: usize,
}

#[derive(Debug)]
pub(crate) struct Node {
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
    Array(Array),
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
        form: GridForm,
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
    /// It has one pass. Each node of the body is a repeat, and just one of those has a pass.
    Choice(Body),
    /// A word that is always the same.
    Literal(String),
    Require(Expr),
}

#[derive(Debug)]
pub(crate) enum Count {
    Exactly(Expr),
    /// Until this line, or else the end of the input.
    Until(Bounds, Option<String>),
    /// An index into [`Shape::alternatives`].
    Alternative(usize),
}

/// Both ends are included.
#[derive(Clone, Debug)]
pub(crate) struct Bounds {
    pub low: Expr,
    pub high: Expr,
    /// An index into [`Shape::ends`], for a range that the setter wrote.
    pub id: Option<usize>,
    pub decimals: Decimals,
}

#[derive(Debug)]
pub(crate) struct Letters {
    /// In the order written; the first is the simplest.
    pub alphabet: Vec<u8>,
    pub written: String,
    pub counts: Vec<(u8, Bounds)>,
    pub pattern: Option<Pattern>,
}

#[derive(Debug)]
pub(crate) struct Graph {
    pub vertices: Expr,
    pub edges: Expr,
    /// The lowest vertex number.
    pub first: i128,
    pub simple: bool,
    pub connected: bool,
    pub directed: bool,
    pub acyclic: bool,
    /// Whether a condition on each edge rules out loops.
    pub loopless: bool,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub name: String,
    pub holds: Holds,
    /// Its value is this many decimal places to the left of what is stored.
    pub scale: u32,
    /// Its place among the single values, which decides how it is drawn.
    pub number: usize,
    /// Whether the length of something depends on it.
    pub is_size: bool,
    /// Whether it does so only as the bound of another size.
    pub only_bounds: bool,
    pub may_be_negative: bool,
    /// Whether another alternative of its `either` has the same name.
    pub has_twin: bool,
    /// Whether it counts the passes of a `repeat` that has sizes of its own.
    pub counts_cases: bool,
    /// The variables that its range mentions.
    pub bounded_by: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Holds {
    Number,
    Length,
    Total,
    Index,
}

#[derive(Debug)]
pub struct Sum {
    pub is_exact: bool,
    /// Whether some case ought to reach the limit.
    pub is_sought: bool,
    /// How many repeats are around it.
    pub depth: usize,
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

impl Graph {
    pub(crate) fn is_forest(&self) -> bool {
        self.acyclic && !self.directed
    }
}

impl Bounds {
    pub fn new(low: Expr, high: Expr) -> Self {
        Self { low, high, id: None, decimals: Decimals::default() }
    }

    pub(crate) fn eval(&self, values: &[i128]) -> Option<(i128, i128)> {
        Some((self.low.eval(values)?, self.high.eval(values)?))
    }

    pub fn mentions(&self, variable: usize) -> bool {
        self.low.mentions(variable) || self.high.mentions(variable)
    }
}

impl Kind {
    pub fn body(&self) -> Option<&Body> {
        let (Self::Repeat { body, .. } | Self::Edges { body, .. } | Self::Choice(body)) = self
        else {
            return None;
        };
        Some(body)
    }

    pub fn letters(&self) -> Option<&Letters> {
        let (Self::Text { letters, .. } | Self::Grid { letters, .. }) = self else { return None };
        Some(letters)
    }

    pub fn variable(&self) -> Option<usize> {
        let (Self::Integer { variable, .. }
        | Self::Text { variable, .. }
        | Self::Array(Array { variable, .. })) = self
        else {
            return None;
        };
        Some(*variable)
    }

    /// Whether it, or anything inside it, gives the variable its value.
    pub(crate) fn sets(&self, variable: usize) -> bool {
        let inner = self.body().into_iter().flat_map(|body| &body.nodes);
        self.variable() == Some(variable) || inner.into_iter().any(|node| node.kind.sets(variable))
    }

    /// Whether it is a repeat whose count the input does not state.
    pub(crate) fn is_open_ended(&self) -> bool {
        matches!(self, Self::Repeat { count: Count::Until(..), .. })
    }
}
