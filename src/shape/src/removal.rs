//! Removes indices from everything that one size variable measures, and renumbers what points at
//! the indices after them.
//!
//! The result is only a draft: it must be repaired before it is used as an input.

use std::collections::HashSet;
use std::ops::Range;

use super::edges::{UnionFind, edge_key, ends};
use super::expr::Expr;
use super::syntax::{Body, Bounds, Count, Graph, Kind};
use super::value::{Block, Value};

pub(crate) struct Removal {
    pub variable: usize,
    /// Counted from 0.
    pub indices: Range<usize>,
    /// Whether values bounded by the variable are positions, which move down.
    pub renumber: bool,
}

/// A variable whose values are positions, and the number of the first position.
type Position = (usize, i128);

/// Indices past the end are ignored.
pub fn drain<T>(items: &mut Vec<T>, indices: &Range<usize>) {
    items.drain(indices.start.min(items.len())..indices.end.min(items.len()));
}

impl Removal {
    /// `block` is the one that holds the variable. The result is a draft.
    pub fn apply(&self, body: &Body, block: &mut Block) {
        self.apply_to_block(body, block, &mut Vec::new());
    }

    /// A position, counted from `first`, once the indices are gone.
    fn moved(&self, position: i128, first: i128) -> i128 {
        position
            - (position - first - self.indices.start as i128).clamp(0, self.indices.len() as i128)
    }

    fn measures(&self, expr: &Expr) -> bool {
        expr.mentions(self.variable)
    }

    /// The first position, if values in `range` are positions that must move.
    fn first_position(&self, range: &Bounds, positions: &[Position]) -> Option<i128> {
        if !self.renumber {
            return None;
        }

        let inherited =
            positions.iter().find(|(other, _)| range.mentions(*other)).map(|(_, first)| *first);
        let own = self.measures(&range.high).then(|| range.low.eval(&[]).unwrap_or(1));
        inherited.or(own)
    }

    /// `positions` gathers the variables that are found to be positions.
    fn apply_to_block(&self, body: &Body, block: &mut Block, positions: &mut Vec<Position>) {
        let mut edge_counts = Vec::new();
        for (node, value) in body.nodes.iter().zip(block.iter_mut()) {
            self.apply_to_value(&node.kind, value, positions);
            if let (Kind::Edges { graph, .. }, Value::Blocks(edges)) = (&node.kind, value)
                && self.measures(&graph.vertices)
            {
                edge_counts.push((&graph.edges, edges.len()));
            }
        }

        // Edges went with their vertices, so a variable that counts them must follow.
        for (node, value) in body.nodes.iter().zip(block) {
            if let Kind::Integer { variable, .. } = node.kind
                && variable != self.variable
                && let Some((_, count)) =
                    edge_counts.iter().find(|(expr, _)| **expr == Expr::Variable(variable))
            {
                *value = Value::Integer(*count as i128);
            }
        }
    }

    fn apply_to_value(&self, kind: &Kind, value: &mut Value, positions: &mut Vec<Position>) {
        match kind {
            Kind::Integer { variable, range } => {
                let Value::Integer(number) = value else { return };
                if *variable == self.variable {
                    *number -= self.indices.len() as i128;
                } else if let Some(first) = self.first_position(range, positions) {
                    *number = self.moved(*number, first);
                    positions.push((*variable, first));
                }
            }
            Kind::Array(array) => {
                let Value::Array(items) = value else { return };
                let mut first = self
                    .first_position(&array.range, positions)
                    .map(|it| it + i128::from(array.parents));
                let mut indices = self.indices.clone();

                // In `p[i in 2..n]: 1..i-1` the values are positions, and the first has no element.
                let index = array
                    .index
                    .as_ref()
                    .filter(|it| self.renumber && array.range.high.mentions(it.variable));
                if let Some((start, low)) =
                    index.and_then(|it| it.first.eval(&[]).zip(array.range.low.eval(&[])))
                {
                    let skipped = usize::try_from(start - low).unwrap_or(0);
                    indices =
                        indices.start.saturating_sub(skipped)..indices.end.saturating_sub(skipped);
                    first = Some(low).filter(|_| self.measures(&array.len));
                }

                if self.measures(&array.len) {
                    drain(items, &indices);
                }
                if let Some(first) = first.filter(|_| !array.distinct) {
                    items.iter_mut().for_each(|item| *item = self.moved(*item, first));
                }
            }
            Kind::Text { len, .. } => {
                let Value::Text(text) = value else { return };
                if self.measures(&len.low) {
                    drain(text, &self.indices);
                }
            }
            Kind::Grid { rows, columns, .. } => {
                let Value::Grid(grid) = value else { return };
                if self.measures(rows) {
                    drain(grid, &self.indices);
                }
                if self.measures(columns) {
                    grid.iter_mut().for_each(|row| drain(row, &self.indices));
                }
            }
            Kind::Repeat { body, .. } | Kind::Choice(body) => {
                let Value::Blocks(blocks) = value else { return };
                if matches!(kind, Kind::Repeat { count: Count::Exactly(count), .. } if self.measures(count))
                {
                    drain(blocks, &self.indices);
                }

                let known = positions.len();
                for block in blocks {
                    self.apply_to_block(body, block, positions);
                    positions.truncate(known);
                }
            }
            Kind::Edges { graph, .. } => {
                let Value::Blocks(edges) = value else { return };
                if self.measures(&graph.vertices) {
                    self.remove_vertices(graph, edges);
                } else if self.measures(&graph.edges) {
                    drain(edges, &self.indices);
                }
            }
            Kind::Literal(_) | Kind::Require(_) => {}
        }
    }

    /// In a connected graph a vertex is merged into a neighbour, so that paths survive.
    fn remove_vertices(&self, graph: &Graph, edges: &mut Vec<Block>) {
        let is_doomed = |vertex: i128| {
            usize::try_from(vertex - graph.first).is_ok_and(|index| self.indices.contains(&index))
        };

        let mut merged = UnionFind::default();
        edges.retain(|edge| {
            let (u, v) = ends(edge);
            let (u, v) = (merged.root(u), merged.root(v));
            let (doomed, other) = if is_doomed(u) { (u, v) } else { (v, u) };
            if graph.connected && is_doomed(doomed) {
                merged.join(doomed, other);
            }
            !is_doomed(doomed)
        });

        let mut seen = HashSet::new();
        edges.retain_mut(|edge| {
            let (u, v) = ends(edge);
            let [u, v] = [u, v].map(|end| self.moved(merged.root(end), graph.first));
            edge[0] = Value::Integer(u);
            edge[1] = Value::Integer(v);
            !graph.simple || (u != v && seen.insert(edge_key(graph, u, v)))
        });
    }
}
