//! Reads arrays, strings, grids and edges, and checks their properties.
//!
//! Nothing is allocated for a size that the input merely claims: memory follows what was read.

use std::collections::HashSet;

use super::{ReadResult, Reader, in_words};
use crate::base::text;
use crate::shape::edges::{UnionFind, edge_key};
use crate::shape::syntax::{Body, Bounds, Graph, Letters};
use crate::shape::value::Block;

impl<'a> Reader<'a> {
    pub(super) fn array(
        &mut self,
        name: &str,
        len: usize,
        range: &Bounds,
        distinct: bool,
        sorted: bool,
    ) -> ReadResult<Vec<i128>> {
        let ends = if len == 0 { (0, 0) } else { self.bounds(range)? };

        let mut items = Vec::new();
        let mut seen = HashSet::new();
        let mut previous = i128::MIN;
        for index in 1..=len {
            let number =
                self.integer(|| format!("value {index} of {len} in {name}"), range, ends)?;

            if distinct && !seen.insert(number) {
                return self.invalid(
                    self.last_start,
                    format!("the values of {name} to be distinct"),
                    format!("{number} again"),
                );
            }
            if sorted && number < previous {
                return self.invalid(
                    self.last_start,
                    format!("{name} to be sorted"),
                    format!("{number} after {previous}"),
                );
            }

            previous = number;
            if self.keep {
                items.push(number);
            }
        }
        Ok(items)
    }

    pub(super) fn letters(
        &mut self,
        letters: &Letters,
        may_be_empty: bool,
    ) -> ReadResult<&'a [u8]> {
        let word = if letters.alphabet.contains(&b' ') {
            // Only the one space that parts it from the value before is not its own.
            if !self.is_at_line_start && self.text.get(self.at) == Some(&b' ') {
                self.at += 1;
            }
            self.last_start = self.at;
            self.skip_while(|byte| byte != b'\n');
            &self.text[self.last_start..self.at]
        } else {
            self.is_at_line_start &= !may_be_empty;
            self.word()
        };
        if word.is_empty() && !may_be_empty {
            return self.unexpected(format!("characters of \"{}\"", letters.written));
        }

        let Some(offset) = word.iter().position(|letter| !letters.alphabet.contains(letter)) else {
            return Ok(word);
        };
        let found: String =
            String::from_utf8_lossy(text::head(&word[offset..], 4)).chars().take(1).collect();
        self.invalid(
            self.last_start + offset,
            format!("one of \"{}\"", letters.written),
            format!("`{}`", text::spelled_out(&found)),
        )
    }

    pub(super) fn check_counts(
        &self,
        letters: &Letters,
        rows: &[&[u8]],
        start: usize,
    ) -> ReadResult<()> {
        for (letter, bounds) in &letters.counts {
            let count: usize =
                rows.iter().map(|row| memchr::memchr_iter(*letter, row).count()).sum();
            let (low, high) = self.bounds(bounds)?;
            if !(low..=high).contains(&(count as i128)) {
                let expected =
                    format!("a count of \"{}\" {}", char::from(*letter), in_words((low, high)));
                return self.invalid(start, expected, count.to_string());
            }
        }
        Ok(())
    }

    pub(super) fn grid(
        &mut self,
        height: usize,
        width: usize,
        letters: &Letters,
    ) -> ReadResult<Vec<Vec<u8>>> {
        let mut rows = Vec::new();
        let mut start = None;
        for _ in 0..height {
            self.step()?;
            let row = if width == 0 { &[] } else { self.letters(letters, false)? };
            if row.len() != width {
                let [expected, found] = [width, row.len()].map(|len| text::count(len, "character"));
                return self.invalid(
                    self.last_start + width.min(row.len()),
                    format!("a row of {expected}"),
                    found,
                );
            }

            start.get_or_insert(self.last_start);
            rows.push(row);
            self.end_line()?;
        }

        self.check_counts(letters, &rows, start.unwrap_or(self.last_start))?;
        Ok(rows.into_iter().filter(|_| self.keep).map(Vec::from).collect())
    }

    pub(super) fn edges(
        &mut self,
        name: &str,
        graph: &Graph,
        body: &Body,
    ) -> ReadResult<Vec<Block>> {
        let vertices = self.size(&graph.vertices)?;
        let count = self.size(&graph.edges)?;

        let mut blocks = Vec::new();
        let mut seen = HashSet::new();
        let mut components = UnionFind::default();
        for _ in 0..count {
            let start = self.at
                + self.text[self.at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let block = self.block(body)?;
            let [u, v] = [0, 1].map(|end| block[end].integer().unwrap_or(0));

            let joins = graph.connected && components.join(u, v);
            let fault = if graph.simple && u == v {
                Some("a loop")
            } else if graph.simple && !seen.insert(edge_key(graph, u, v)) {
                Some("a repeated edge")
            } else if graph.connected && count + 1 == vertices && !joins {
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

            if self.keep {
                blocks.push(block);
            }
        }

        if graph.connected && vertices > components.joins + 1 {
            return self.invalid(
                self.last_start,
                "a connected graph",
                format!("{} parts", vertices - components.joins),
            );
        }
        Ok(blocks)
    }
}
