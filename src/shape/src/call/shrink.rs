//! Shrinks arguments that no shape describes, by removing their parts and halving their numbers.
//!
//! Each candidate has the same types and is simpler than the last one kept, so the search ends.

use std::ops::Range;

use crate::json::{Json, write_arguments};
use crate::shrink::for_each_chunk;

/// Calls `fails` with the text of ever simpler arguments. The last that it accepts is the smallest.
pub fn shrink_arguments<E>(
    arguments: Vec<Json>,
    fails: &mut dyn FnMut(Vec<u8>) -> Result<bool, E>,
) -> Result<(), E> {
    let count = arguments.len();
    let mut shrinker = Shrinker { best: arguments, fails, has_changed: true };
    while std::mem::take(&mut shrinker.has_changed) {
        (0..count).try_for_each(|index| shrinker.visit(&mut vec![index]))?;
    }
    Ok(())
}

struct Shrinker<'a, E> {
    best: Vec<Json>,
    fails: &'a mut dyn FnMut(Vec<u8>) -> Result<bool, E>,
    has_changed: bool,
}

/// The value at `path`: an argument's index, and then an index for each list or map.
fn at<'a>(arguments: &'a mut [Json], path: &[usize]) -> &'a mut Json {
    path[1..].iter().fold(&mut arguments[path[0]], |value, &index| match value {
        Json::List(items) => &mut items[index],
        Json::Map(entries) => &mut entries[index].1,
        Json::Null | Json::Bool(_) | Json::Int(_) | Json::Real(_) | Json::String(_) => value,
    })
}

fn len(value: &Json) -> usize {
    match value {
        Json::List(items) => items.len(),
        Json::Map(entries) => entries.len(),
        Json::String(text) => text.chars().count(),
        Json::Null | Json::Bool(_) | Json::Int(_) | Json::Real(_) => 0,
    }
}

fn without(value: &Json, cut: Range<usize>) -> Json {
    match value {
        Json::List(items) => Json::List([&items[..cut.start], &items[cut.end..]].concat()),
        Json::Map(entries) => Json::Map([&entries[..cut.start], &entries[cut.end..]].concat()),
        Json::String(text) => {
            Json::String(text.chars().take(cut.start).chain(text.chars().skip(cut.end)).collect())
        }
        Json::Null | Json::Bool(_) | Json::Int(_) | Json::Real(_) => value.clone(),
    }
}

/// Values nearer to zero, with the nearest first.
fn simpler(value: &Json) -> Vec<Json> {
    let mut all = match *value {
        Json::Bool(_) => vec![Json::Bool(false)],
        Json::Int(number) => {
            let steps = std::iter::successors(Some(number), |step| Some(step / 2));
            steps.take_while(|&step| step != 0).map(|step| Json::Int(number - step)).collect()
        }
        Json::Real(number) => [0.0, (number / 2.0).trunc(), number.trunc()].map(Json::Real).into(),
        Json::Null | Json::String(_) | Json::List(_) | Json::Map(_) => Vec::new(),
    };
    all.retain(|other| other != value);
    all
}

impl<E> Shrinker<'_, E> {
    fn attempt(&mut self, path: &[usize], value: Json) -> Result<bool, E> {
        let old = std::mem::replace(at(&mut self.best, path), value);
        let is_kept = (self.fails)(write_arguments(&self.best))?;
        if !is_kept {
            *at(&mut self.best, path) = old;
        }
        self.has_changed |= is_kept;
        Ok(is_kept)
    }

    fn visit(&mut self, path: &mut Vec<usize>) -> Result<(), E> {
        let mut value = at(&mut self.best, path).clone();
        for candidate in simpler(&value) {
            if self.attempt(path, candidate)? {
                return Ok(());
            }
        }

        for_each_chunk(&mut value, len, |value, cut| {
            let candidate = without(value, cut);
            if self.attempt(path, candidate.clone())? {
                *value = candidate;
            }
            Ok(())
        })?;

        let children = if matches!(value, Json::String(_)) { 0 } else { len(&value) };
        for index in 0..children {
            path.push(index);
            self.visit(path)?;
            path.pop();
        }
        Ok(())
    }
}
