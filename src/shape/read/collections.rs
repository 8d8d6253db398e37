//! Reads arrays, strings, grids and edges, and checks their properties.

use std::collections::HashSet;

use super::{Read, Reader, in_words};
use crate::base::text;
use crate::shape::edges::{Components, edge_key};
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
    ) -> Read<Vec<i128>> {
        let ends = if len == 0 { (0, 0) } else { self.bounds(range)? };
        let (mut items, mut seen, mut previous) = (Vec::new(), HashSet::new(), i128::MIN);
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
            items.extend(self.keep.then_some(number));
        }
        Ok(items)
    }

    pub(super) fn letters(&mut self, letters: &Letters, may_be_empty: bool) -> Read<&'a [u8]> {
        let word = if letters.alphabet.contains(&b' ') {
            self.at += usize::from(!self.is_at_line_start && self.text.get(self.at) == Some(&b' '));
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

    pub(super) fn check_counts(&self, letters: &Letters, rows: &[&[u8]], start: usize) -> Read<()> {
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
    ) -> Read<Vec<Vec<u8>>> {
        let (mut rows, mut start) = (Vec::new(), None);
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

    pub(super) fn edges(&mut self, name: &str, graph: &Graph, body: &Body) -> Read<Vec<Block>> {
        let (vertices, count) = (self.size(&graph.vertices)?, self.size(&graph.edges)?);
        let (mut blocks, mut seen, mut components) =
            (Vec::new(), HashSet::new(), Components::default());
        for _ in 0..count {
            let start = self.at
                + self.text[self.at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            let block = self.block(body)?;
            let [u, v] = [0, 1].map(|end| block[end].integer().unwrap_or(0));
            let joins = graph.connected && components.join(u, v);
            let fault = match graph.simple {
                true if u == v => Some("a loop"),
                true if !seen.insert(edge_key(graph, u, v)) => Some("a repeated edge"),
                _ if graph.connected && count + 1 == vertices && !joins => Some("a cycle"),
                _ => None,
            };
            if let Some(fault) = fault {
                return self.invalid(
                    start,
                    format!("an edge that the {name} allows"),
                    format!("{fault}, {u} {v}"),
                );
            }
            blocks.extend(self.keep.then_some(block));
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
