//! Removes indices from everything that one size variable measures, and renumbers what points at
//! the indices after them.

use std::collections::HashSet;
use std::ops::Range;

use super::edges::{Components, edge_key, ends};
use super::expr::Expr;
use super::syntax::{Body, Count, Graph, Kind};
use super::value::{Block, Value};

pub struct Removal {
    pub variable: usize,
    /// Counted from 0.
    pub indices: Range<usize>,
    /// Whether values bounded by the variable are positions, which move down.
    pub renumber: bool,
}

pub fn drain<T>(items: &mut Vec<T>, indices: &Range<usize>) {
    items.drain(indices.start.min(items.len())..indices.end.min(items.len()));
}

impl Removal {
    /// `block` is the one that holds the variable. The result is a draft.
    pub fn apply(&self, body: &Body, block: &mut Block) {
        let mut positions = Vec::new();
        self.within(body, block, &mut positions);
    }

    /// A position, counted from `first`, once the indices are gone.
    fn moved(&self, position: i128, first: i128) -> i128 {
        position
            - (position - first - self.indices.start as i128).clamp(0, self.indices.len() as i128)
    }

    /// `positions` gathers the variables that are positions, each with the first position.
    fn within(&self, body: &Body, block: &mut Block, positions: &mut Vec<(usize, i128)>) {
        let measures = |expr: &Expr| expr.mentions(self.variable);
        let mut edge_counts = Vec::new();
        for (node, value) in body.nodes.iter().zip(block.iter_mut()) {
            let first_position = |range: &super::syntax::Bounds, positions: &[(usize, i128)]| {
                let inherited = positions
                    .iter()
                    .find(|(other, _)| range.mentions(*other))
                    .map(|(_, first)| *first);
                let own = measures(&range.high).then(|| range.low.eval(&[]).unwrap_or(1));
                inherited.or(own).filter(|_| self.renumber)
            };
            match (&node.kind, value) {
                (Kind::Integer { variable, .. }, Value::Integer(size))
                    if *variable == self.variable =>
                {
                    *size -= self.indices.len() as i128
                }
                (Kind::Integer { variable, range }, Value::Integer(number)) => {
                    if let Some(first) = first_position(range, positions) {
                        *number = self.moved(*number, first);
                        positions.push((*variable, first));
                    }
                }
                (Kind::Array { len, range, distinct, .. }, Value::Array(items)) => {
                    if measures(len) {
                        drain(items, &self.indices);
                    }
                    if let Some(first) = first_position(range, positions).filter(|_| !distinct) {
                        items.iter_mut().for_each(|item| *item = self.moved(*item, first));
                    }
                }
                (Kind::Text { len, .. }, Value::Text(text)) if measures(&len.low) => {
                    drain(text, &self.indices)
                }
                (Kind::Grid { rows, columns, .. }, Value::Grid(grid)) => {
                    if measures(rows) {
                        drain(grid, &self.indices);
                    }
                    grid.iter_mut()
                        .filter(|_| measures(columns))
                        .for_each(|row| drain(row, &self.indices));
                }
                (Kind::Repeat { count, body }, Value::Blocks(blocks)) => {
                    if matches!(count, Count::Exactly(count) if measures(count)) {
                        drain(blocks, &self.indices);
                    }
                    let known = positions.len();
                    for block in blocks {
                        self.within(body, block, positions);
                        positions.truncate(known);
                    }
                }
                (Kind::Edges { graph, .. }, Value::Blocks(edges)) if measures(&graph.vertices) => {
                    self.remove_vertices(graph, edges);
                    edge_counts.push((&graph.edges, edges.len()));
                }
                (Kind::Edges { graph, .. }, Value::Blocks(edges)) if measures(&graph.edges) => {
                    drain(edges, &self.indices)
                }
                _ => {}
            }
        }
        for (node, value) in body.nodes.iter().zip(block) {
            if let Kind::Integer { variable, .. } = node.kind
                && let Some((_, count)) = edge_counts.iter().find(|(expr, _)| {
                    **expr == Expr::Variable(variable) && variable != self.variable
                })
            {
                *value = Value::Integer(*count as i128);
            }
        }
    }

    /// In a connected graph a vertex is merged into a neighbour, so that paths survive.
    fn remove_vertices(&self, graph: &Graph, edges: &mut Vec<Block>) {
        let is_doomed = |vertex: i128| {
            usize::try_from(vertex - graph.first).is_ok_and(|index| self.indices.contains(&index))
        };
        let mut merged = Components::default();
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
            (edge[0], edge[1]) = (Value::Integer(u), Value::Integer(v));
            !graph.simple || (u != v && seen.insert(edge_key(graph, u, v)))
        });
    }
}
