//! Makes and repairs the edges of trees and graphs.
//!
//! The result has exactly the number of edges asked for, and is simple or connected where the
//! graph must be. Memory follows the number of edges, never the number of vertices.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::random::Random;
use super::syntax::Graph;
use super::value::{Block, Value};

/// Stores only the vertices that were joined, since there may be 10^9 others.
#[derive(Default)]
pub struct UnionFind {
    parents: HashMap<i128, i128>,
    pub joins: usize,
}

impl UnionFind {
    pub fn root(&mut self, mut vertex: i128) -> i128 {
        while let Some(&parent) = self.parents.get(&vertex) {
            let Some(&grandparent) = self.parents.get(&parent) else { return parent };
            self.parents.insert(vertex, grandparent);
            vertex = grandparent;
        }
        vertex
    }

    /// Returns whether they were apart. The root of `v` stays a root.
    pub fn join(&mut self, u: i128, v: i128) -> bool {
        let (u, v) = (self.root(u), self.root(v));
        if u != v {
            self.parents.insert(u, v);
            self.joins += 1;
        }
        u != v
    }
}

pub fn edge_key(graph: &Graph, u: i128, v: i128) -> (i128, i128) {
    if graph.directed { (u, v) } else { (u.min(v), u.max(v)) }
}

pub fn ends(edge: &Block) -> (i128, i128) {
    (edge[0].integer().unwrap_or(0), edge[1].integer().unwrap_or(0))
}

fn edge(u: i128, v: i128) -> Block {
    vec![Value::Integer(u), Value::Integer(v)]
}

/// A path, a star, a binary tree, a caterpillar or a random tree, under plain or shuffled labels.
fn random_tree(labels: RangeInclusive<i128>, random: &mut Random) -> Vec<Block> {
    let mut labels: Vec<_> = labels.collect();
    if !random.one_in(3) {
        random.shuffle(&mut labels);
    }

    let form = random.below(7);
    let edges = (1..labels.len()).map(|child| {
        let parent = match form {
            0 => child - 1,
            1 => 0,
            2 => (child - 1) / 2,
            3 => child - 1 - random.below(child.min(3)),
            _ => random.below(child),
        };
        edge(labels[parent], labels[child])
    });
    edges.collect()
}

/// The edges kept so far, and what it takes to tell whether another may join them.
struct EdgeList<'a> {
    graph: &'a Graph,
    labels: RangeInclusive<i128>,
    kept: Vec<Block>,
    seen: HashSet<(i128, i128)>,
    components: UnionFind,
    /// Edges that close a cycle may use only the places that connecting the graph leaves free.
    spare: usize,
}

impl<'a> EdgeList<'a> {
    fn new(graph: &'a Graph, labels: RangeInclusive<i128>, spare: usize) -> Self {
        Self {
            graph,
            labels,
            kept: Vec::new(),
            seen: HashSet::new(),
            components: UnionFind::default(),
            spare,
        }
    }

    /// Keeps the edge if the graph allows it.
    fn offer(&mut self, edge: Block) {
        let (u, v) = ends(&edge);
        let key = edge_key(self.graph, u, v);
        let is_in_range = self.labels.contains(&u) && self.labels.contains(&v);
        if !is_in_range || (self.graph.simple && (u == v || self.seen.contains(&key))) {
            return;
        }

        let connects = self.graph.connected && self.components.join(u, v);
        if !connects {
            let Some(left) = self.spare.checked_sub(1) else { return };
            self.spare = left;
        }

        if self.graph.simple {
            self.seen.insert(key);
        }
        self.kept.push(edge);
    }
}

/// Exactly `count` edges with the graph's properties, keeping as many of `drafts` as can stay.
pub fn repair(
    graph: &Graph,
    vertices: i128,
    count: usize,
    mut drafts: Vec<Block>,
    mut random: Option<&mut Random>,
) -> Option<Vec<Block>> {
    let (first, last) = (graph.first, graph.first + vertices - 1);
    let pairs = vertices.saturating_mul(vertices - 1) / if graph.directed { 1 } else { 2 };
    let needed = if graph.connected { (vertices - 1).max(0) } else { 0 };
    if vertices < i128::from(count > 0)
        || (count as i128) < needed
        || (graph.simple && count as i128 > pairs)
    {
        return None;
    }

    let is_fresh = drafts.is_empty();
    if is_fresh
        && graph.connected
        && let Some(random) = &mut random
    {
        drafts = random_tree(first..=last, random);
    }

    let mut edges = EdgeList::new(graph, first..=last, count - needed as usize);
    for draft in drafts {
        edges.offer(draft);
    }

    // Connects what the drafts left apart.
    for vertex in first + 1..=first + needed {
        if edges.components.root(vertex) != edges.components.root(first) {
            let earlier = random.as_mut().map_or(first, |random| random.between(first, vertex - 1));
            edges.offer(edge(earlier, vertex));
        }
    }

    if let Some(random) = &mut random {
        for _ in 0..3 * count {
            if edges.kept.len() >= count {
                break;
            }
            edges.offer(edge(random.between(first, last), random.between(first, last)));
        }
    }

    // Random tries stall on a nearly complete graph, so the rest are taken in order.
    let mut in_order =
        (first..=last).flat_map(|v| (first..=v).flat_map(move |u| [(u, v), (v, u)])).cycle();
    while edges.kept.len() < count {
        let (u, v) = in_order.next()?;
        edges.offer(edge(u, v));
    }

    if is_fresh && let Some(random) = random {
        scramble(graph, &mut edges.kept, random);
    }
    Some(edges.kept)
}

/// Varies the order of edges and of their ends. Some inputs have the lower end always first, so
/// that `require u < v` can be met.
fn scramble(graph: &Graph, edges: &mut [Block], random: &mut Random) {
    if random.one_in(2) {
        random.shuffle(edges);
    }

    let style = random.below(3);
    let present: HashSet<_> = edges.iter().map(ends).collect();
    for edge in edges {
        let (u, v) = ends(edge);
        let would_repeat = graph.directed && present.contains(&(v, u));
        if !would_repeat && ((style == 0 && u > v) || (style == 1 && random.one_in(2))) {
            edge.swap(0, 1);
        }
    }
}
