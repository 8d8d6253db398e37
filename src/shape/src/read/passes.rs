//! Reads what has passes: repeats, alternatives and edges, with the rules between passes.

use std::collections::HashSet;

use super::{Fault, Goal, ReadResult, Reader};
use crate::edges::{UnionFind, edge_key, has_cycle};
use crate::syntax::{Body, Count, Graph, Index, Kind, RuleKind};
use crate::value::{Block, Value};

/// The passes so far, and what their rules must remember of them.
#[derive(Default)]
struct Passes {
    count: usize,
    blocks: Vec<Block>,
    seen: HashSet<(usize, Vec<Value>)>,
    /// For each rule, the keys that the next pass is compared with.
    earlier: Vec<Vec<Value>>,
}

impl Passes {
    fn keep(&mut self, block: Block, is_wanted: bool) {
        self.blocks.extend(is_wanted.then_some(block));
    }

    /// What the rules have against a further pass.
    fn objection(&mut self, body: &Body, block: &Block) -> Option<(usize, String)> {
        self.earlier.resize(body.rules.len(), Vec::new());
        for (at, rule) in body.rules.iter().enumerate() {
            let (key, earlier) = (rule.key(block), &mut self.earlier[at]);
            let fault = match rule.kind {
                RuleKind::Distinct => {
                    (!self.seen.insert((at, key))).then(|| "the same again".into())
                }
                RuleKind::Sorted => {
                    (std::mem::replace(earlier, key) > *earlier).then(|| "less than before".into())
                }
                RuleKind::Symmetric => {
                    let (row, own) = (earlier.len(), key[0].items());
                    let column = (0..row).find(|&it| earlier[it].items().get(row) != own.get(it));
                    earlier.extend(key);
                    column.map(|it| {
                        format!(
                            "in column {} another value than in column {} of row {0}",
                            it + 1,
                            row + 1
                        )
                    })
                }
            };
            if let Some(found) = fault {
                return Some((at, found));
            }
        }
        None
    }
}

impl Reader<'_> {
    pub(super) fn set_index(&mut self, index: Option<&Index>, offset: usize) -> ReadResult<()> {
        if let Some(Index { variable, first }) = index {
            self.values[*variable] = self.eval(first)? + offset as i128;
        }
        Ok(())
    }

    fn pass(&mut self, body: &Body, passes: &mut Passes) -> ReadResult<Block> {
        self.set_index(body.index.as_ref(), passes.count)?;
        passes.count += 1;
        if body.rules.is_empty() {
            return self.block(body);
        }

        let start = self.next_start();
        let keep = std::mem::replace(&mut self.keep, true);
        let block = self.block(body);
        self.keep = keep;

        let block = block?;
        match passes.objection(body, &block) {
            Some((rule, found)) => {
                self.invalid(start, format!("`{}` to hold", body.rules[rule].written), found)
            }
            None => Ok(block),
        }
    }

    pub(super) fn repeat(&mut self, count: &Count, body: &Body) -> ReadResult<Vec<Block>> {
        let ((low, high), last_line) = match count {
            Count::Exactly(count) => (self.size(count).map(|it| (it as i128, it as i128))?, None),
            Count::Until(bounds, last_line) => (self.bounds(bounds)?, last_line.as_deref()),
            Count::Alternative(_) => ((1, 1), None),
        };
        let content_end = if low < high { self.text.trim_ascii_end().len() } else { 0 };

        let mut passes = Passes::default();
        loop {
            let (done, start) = (passes.count as i128, self.at);
            match last_line {
                Some(line) if self.take_line(line) => {
                    if done < low {
                        return self.invalid(
                            start,
                            format!("at least {low} repeats"),
                            format!("`{line}` after {done}"),
                        );
                    }
                    break;
                }
                Some(line) if done >= high || self.next_start() == self.text.len() => {
                    self.word();
                    return self.unexpected(format!("the last line, `{line}`"));
                }
                None if done >= low && (done >= high || self.at >= content_end) => break,
                Some(_) | None => {}
            }

            let block = self.pass(body, &mut passes)?;
            passes.keep(block, self.keep);
        }

        if let Count::Until(bounds, _) = count {
            self.is_within(passes.count as i128, bounds, (low, high));
        }
        Ok(passes.blocks)
    }

    /// The first alternative that fits. If none does, the fault is that of the one that came furthest.
    pub(super) fn choice(&mut self, choice: &Body) -> ReadResult<Block> {
        let before = (self.at, self.is_at_line_start, self.totals.clone());
        let reached = self.reached.len();
        let mut furthest: Option<Fault> = None;

        for (at, node) in choice.nodes.iter().enumerate() {
            let Kind::Repeat { count: Count::Alternative(id), body } = &node.kind else { continue };
            match (self.block(body), &mut furthest) {
                (Ok(block), _) => {
                    self.reach(Goal::Alternative(*id));
                    return Ok(Value::chosen(choice, at, block));
                }
                (Err(fault), Some(known))
                    if fault.at == known.at && fault.expected != known.expected =>
                {
                    known.expected += &format!(" or {}", fault.expected);
                }
                (Err(fault), Some(known)) if fault.at <= known.at => {}
                (Err(fault), _) => furthest = Some(fault),
            }
            (self.at, self.is_at_line_start, self.totals) = before.clone();
            for goal in self.reached.drain(reached..) {
                self.coverage.0.remove(&goal);
            }
        }
        Err(furthest.expect("there are alternatives"))
    }

    pub(super) fn edges(
        &mut self,
        name: &str,
        graph: &Graph,
        body: &Body,
    ) -> ReadResult<Vec<Block>> {
        let vertices = self.size(&graph.vertices)?;
        let count = self.size(&graph.edges)?;

        let mut passes = Passes::default();
        let mut arcs = Vec::new();
        let mut seen = HashSet::new();
        let mut components = UnionFind::default();
        for _ in 0..count {
            let start = self.next_start();
            let block = self.pass(body, &mut passes)?;
            let [u, v] = [0, 1].map(|end| block[end].integer().unwrap_or(0));

            let is_forest = graph.is_forest();
            let joins = (graph.connected || is_forest) && components.join(u, v);
            let fault = if graph.simple && u == v {
                Some("a loop")
            } else if graph.simple
                && !seen.insert(if graph.directed { (u, v) } else { edge_key(graph, u, v) })
            {
                Some("a repeated edge")
            } else if (is_forest || (graph.connected && count + 1 == vertices)) && !joins {
                Some("a cycle")
            } else {
                None
            };
            if let Some(fault) = fault {
                return self.invalid(
                    start,
                    format!("an edge that the {name} allows"),
                    format!("{fault}, {u} {v}"),
                );
            }

            arcs.extend((graph.acyclic && graph.directed).then_some((u, v)));
            passes.keep(block, self.keep);
        }

        if has_cycle(&arcs) {
            return self.invalid(
                self.last_start,
                format!("a {name} with no cycle"),
                "one in the edges up to here",
            );
        }

        if graph.connected && vertices > components.joins + 1 {
            return self.invalid(
                self.last_start,
                "a connected graph",
                format!("{} parts", vertices - components.joins),
            );
        }
        Ok(passes.blocks)
    }
}
