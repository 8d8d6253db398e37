//! Makes and repairs the edges of trees and graphs.

use std::collections::{HashMap, HashSet};

use super::random::Random;
use super::syntax::Graph;
use super::value::{Block, Value};

/// Union-find. It stores only the vertices that were joined, since there may be 10^9 others.
#[derive(Default)]
pub struct Components {
    parents: HashMap<i128, i128>,
    pub joins: usize,
}

impl Components {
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
fn random_tree(labels: std::ops::RangeInclusive<i128>, random: &mut Random) -> Vec<Block> {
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
    if let Some(random) = random.as_mut().filter(|_| is_fresh && graph.connected) {
        drafts = random_tree(first..=last, random);
    }
    let (mut kept, mut seen, mut components) = (Vec::new(), HashSet::new(), Components::default());
    // Edges that close a cycle may use only the places that connecting the graph leaves free.
    let mut spare = count - needed as usize;
    let mut offer = |kept: &mut Vec<Block>, components: &mut Components, block: Block| {
        let (u, v) = ends(&block);
        let is_in_range = [u, v].iter().all(|end| (first..=last).contains(end));
        if !is_in_range || (graph.simple && (u == v || seen.contains(&edge_key(graph, u, v)))) {
            return;
        }
        if !(graph.connected && components.join(u, v)) {
            let Some(left) = spare.checked_sub(1) else { return };
            spare = left;
        }
        seen.extend(graph.simple.then(|| edge_key(graph, u, v)));
        kept.push(block);
    };
    drafts.into_iter().for_each(|block| offer(&mut kept, &mut components, block));
    for vertex in first + 1..=first + needed {
        if components.root(vertex) != components.root(first) {
            let earlier = random.as_mut().map_or(first, |random| random.between(first, vertex - 1));
            offer(&mut kept, &mut components, edge(earlier, vertex));
        }
    }
    for _ in 0..3 * count {
        let Some(random) = random.as_mut().filter(|_| kept.len() < count) else { break };
        offer(
            &mut kept,
            &mut components,
            edge(random.between(first, last), random.between(first, last)),
        );
    }
    // Random tries stall on a nearly complete graph, so the rest are taken in order.
    let mut in_order =
        (first..=last).flat_map(|v| (first..=v).flat_map(move |u| [(u, v), (v, u)])).cycle();
    while kept.len() < count {
        let (u, v) = in_order.next()?;
        offer(&mut kept, &mut components, edge(u, v));
    }
    if let Some(random) = random.filter(|_| is_fresh) {
        scramble(graph, &mut kept, random);
    }
    Some(kept)
}

/// Varies the order of edges and of their ends. Some inputs have the lower end always first, so
/// that `require u < v` can be met.
fn scramble(graph: &Graph, edges: &mut [Block], random: &mut Random) {
    if random.one_in(2) {
        random.shuffle(edges);
    }
    let (style, present) = (random.below(3), edges.iter().map(ends).collect::<HashSet<_>>());
    for edge in edges {
        let (u, v) = ends(edge);
        let would_repeat = graph.directed && present.contains(&(v, u));
        if !would_repeat && ((style == 0 && u > v) || (style == 1 && random.one_in(2))) {
            edge.swap(0, 1);
        }
    }
}
