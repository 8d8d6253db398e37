//! Hydro's subtasks, as `config.yaml` lists them or as the names of the files imply them.
//!
//! Points that are not stated are what is left of 100, shared in whole numbers.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Value, json};
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::units::{Size, Time, number_and_unit};
use tribunal_engine::problem::{CaseEntry, GroupScore, pairs};

use super::names::{self, NamedCase};
use crate::import::account::refuse;
use crate::import::draft::{Draft, mebibytes, seconds};
use crate::import::yaml::{items, number, scalar};

/// `tells_points` is for a checker that gives part of a case's points, and takes those as an argument.
pub fn take(draft: &mut Draft, data: &Path, config: &Value, tells_points: bool) -> Result<()> {
    let mut subtasks: Vec<_> = items(&config["subtasks"]).into_iter().cloned().collect();
    let count = items(&config["cases"]).len();
    if count > 0 {
        // Hydro's judge ignores it, but its editor makes it the points of each case.
        if number(&config["score"]).is_some_and(|it| it * count as f64 != 100.0) {
            draft.lose("`score` beside `cases`: they share 100 points; give each its own `score`");
        }
        subtasks = vec![json!({"type": "sum", "cases": config["cases"]})];
    } else if subtasks.iter().all(|it| items(&it["cases"]).is_empty()) {
        subtasks = implied(draft, data, &subtasks)?;
    }
    sort_by_id(&mut subtasks);
    let ids: Vec<_> = (1..)
        .zip(&subtasks)
        .map(|(position, subtask)| scalar(subtask.get("id").unwrap_or(&json!(position))))
        .collect();
    let known: HashSet<_> = ids.iter().collect();

    let (mut times, mut memories) = (Vec::new(), Vec::new());
    draft.keeps_repeats = true;

    for ((id, subtask), points) in ids.iter().zip(&subtasks).zip(shares(100.0, &subtasks)) {
        draft.lose_unknown_keys("a subtask", subtask, "id type score time memory if cases");
        let folder = |id: &str| format!("secret/subtask-{id}");
        let name = if subtasks.len() == 1 { "secret".into() } else { folder(id) };
        // A subtask that does not exist never fails.
        let wanted = items(&subtask["if"]).into_iter().map(scalar);
        let requires: Vec<_> = wanted
            .filter(|other| other != id && known.contains(other))
            .map(|other| folder(&other))
            .collect();

        let mut cases: Vec<_> = items(&subtask["cases"]).into_iter().cloned().collect();
        sort_by_id(&mut cases);
        let kind = subtask["type"].as_str().unwrap_or("min");
        let mut scored = Vec::new();
        for ((position, case), share) in (1..).zip(&cases).zip(shares(points, &cases)) {
            draft.lose_unknown_keys("a case", case, "id input output score time memory");
            let name = format!("{name}/{position}");
            take_case(draft, data, &name, case)?;

            let limit = |key: &str| {
                [case, subtask, config].into_iter().map(|own| &own[key]).find(|value| is_set(value))
            };
            times.push((name.clone(), time(limit("time").unwrap_or(&json!("1s")))?));
            memories.push(memory(limit("memory").unwrap_or(&json!("256m")))?);

            let points = if kind == "sum" {
                share
            } else {
                number(&case["score"]).filter(|it| *it > 0.0).unwrap_or(points)
            };
            let checker_args =
                tells_points.then(|| vec![if points > 0.0 { points } else { 1.0 }.to_string()]);
            draft.set_up(&name, CaseEntry { checker_args, ..CaseEntry::default() });
            scored.push((name, points));
        }

        match kind {
            _ if scored.is_empty() => draft.lose(format!("subtask {id}: it has no cases")),
            "sum" => draft.group_each(&name, &scored, &requires),
            "min" => {
                let least = scored.iter().map(|case| case.1).fold(points, f64::min);
                if tells_points && scored.iter().any(|case| case.1 != least) {
                    draft.lose(format!(
                        "partial points in subtask {id}, whose cases have scores of their own"
                    ));
                }
                draft.group(&name, least, GroupScore::Lowest, &requires);
            }
            _ => return refuse(&format!("a subtask that is scored by `{kind}`")),
        }
    }

    take_limits(draft, times, &memories);
    Ok(())
}

/// Hydro takes a zero or an empty text for a setting that is left out.
fn is_set(value: &Value) -> bool {
    !value.is_null() && *value != "" && value.as_f64() != Some(0.0)
}

/// The order decides who gets the odd points. Without an id on each, it stays as written.
fn sort_by_id(parts: &mut [Value]) {
    if parts.iter().all(|part| part["id"].is_i64()) {
        parts.sort_by_key(|part| part["id"].as_i64());
    }
}

fn take_case(draft: &mut Draft, data: &Path, name: &str, case: &Value) -> Result<()> {
    let file = |key: &str| -> Result<Box<dyn std::io::Read>> {
        Ok(match Some(&case[key]).filter(|name| is_set(name) && *name != "/dev/null") {
            Some(file) => Box::new(draft.open(&draft.named_in(data, &scalar(file))?)?),
            None => Box::new(std::io::empty()),
        })
    };
    let (input, answer) = (file("input")?, file("output")?);
    draft.store_case(name, Some(input), Some(answer))
}

/// The commonest time becomes the problem's.
fn take_limits(draft: &mut Draft, times: Vec<(String, Time)>, memories: &[Size]) {
    let mut counts = BTreeMap::new();
    times.iter().for_each(|it| *counts.entry(it.1.0).or_insert(0) += 1);
    let usual = counts.into_iter().max_by_key(|it| it.1).map(|it| Time(it.0));

    draft.config.limits.time = usual;
    for (case, time) in times.into_iter().filter(|it| Some(it.1) != usual) {
        draft.set_up(&case, CaseEntry { time: Some(time), ..CaseEntry::default() });
    }

    draft.config.limits.memory = memories.iter().copied().max_by_key(|it| it.0);
    if memories.iter().any(|it| *it != memories[0]) {
        draft.lose("memory limits that differ between cases: the largest holds for all");
    }
}

/// Each part's own `score`, or else its share of the rest. The last ones get the odd points.
fn shares(total: f64, parts: &[Value]) -> Vec<f64> {
    let stated: Vec<_> =
        parts.iter().map(|it| number(&it["score"]).filter(|it| *it > 0.0)).collect();
    let rest = (total - stated.iter().flatten().sum::<f64>()).max(0.0);
    let count = stated.iter().filter(|it| it.is_none()).count() as f64;

    let mut even =
        (0..).map(|at| (rest / count).floor() + f64::from(f64::from(at) >= count - rest % count));
    stated.into_iter().map(|it| it.or_else(|| even.next()).unwrap_or_default()).collect()
}

/// `a2-1.in` is in subtask 2, where all cases must pass. `a1.in` is in subtask 1, and counts by itself.
fn implied(draft: &mut Draft, data: &Path, declared: &[Value]) -> Result<Vec<Value>> {
    let mut subtasks: BTreeMap<u64, Value> =
        declared.iter().filter_map(|it| Some((it["id"].as_u64()?, it.clone()))).collect();

    for NamedCase { input, answer, subtask: id, number } in named_cases(draft, data)? {
        if answer.is_none() && draft.config.interactor.is_none() {
            draft.lose_file(&data.join(input), "it is in no pair");
            continue;
        }

        let kind = if id.is_some() { "min" } else { "sum" };
        let subtask =
            subtasks.entry(id.unwrap_or(1)).or_insert(json!({"id": id.unwrap_or(1), "type": kind}));
        let member = json!({"id": number, "input": input, "output": answer});
        match subtask["cases"].as_array_mut() {
            Some(members) => members.push(member),
            None => subtask["cases"] = json!([member]),
        }
    }
    Ok(subtasks.into_values().collect())
}

/// The cases that Hydro finds. If it would find none, any pairs are better than no problem.
fn named_cases(draft: &mut Draft, data: &Path) -> Result<Vec<NamedCase>> {
    let mut cases = names::find(data);
    let takes_any = cases.is_empty();
    let taken: HashSet<_> = cases
        .iter()
        .flat_map(|case| case.answer.iter().chain([&case.input]))
        .map(|name| data.join(name))
        .collect();

    let mut others = pairs::find(data)?;
    others.retain(|case| !taken.contains(&case.input) && !taken.contains(&case.answer));
    alphanumeric_sort::sort_slice_by_str_key(&mut others, |case| &case.name);

    let name = |path: &Path| path.strip_prefix(data).unwrap_or(path).to_string_lossy().into_owned();
    for case in others {
        if !case.has_input {
            draft.lose_file(&case.answer, "it is in no pair");
        } else if takes_any {
            let answer = case.has_answer.then(|| name(&case.answer));
            cases.push(NamedCase { input: name(&case.input), answer, subtask: None, number: None });
        } else {
            draft.leave(&case.input, "Hydro does not take a file of this name for a case");
        }
    }
    Ok(cases)
}

/// A bare number is in milliseconds, unless it is a fraction in quotes.
fn time(value: &Value) -> Result<Time> {
    let count = number_and_unit(&scalar(value)).and_then(|(count, unit)| match unit.as_str() {
        "s" => Some(count),
        "" if value.is_string() && count.fract() != 0.0 => Some(count),
        "" | "m" | "ms" => Some(count / 1e3),
        "u" | "us" => Some(count / 1e6),
        _ => None,
    });
    seconds(count)?.or_fault(
        Fault::Problem,
        format!("the time {value} in config.yaml is not one such as 1s or 500ms; correct it"),
    )
}

fn memory(value: &Value) -> Result<Size> {
    let count = number_and_unit(&scalar(value)).and_then(|(count, unit)| {
        match unit.trim_end_matches(['i', 'b']) {
            "k" => Some((count / 1024.0).ceil()),
            "" | "m" => Some(count),
            "g" => Some(count * 1024.0),
            _ => None,
        }
    });
    mebibytes(count)?.or_fault(
        Fault::Problem,
        format!("the memory {value} in config.yaml is not one such as 256m; correct it"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn points_that_are_not_stated_are_shared_in_whole_numbers() {
        assert_eq!(shares(100.0, &[json!({}), json!({}), json!({})]), [33.0, 33.0, 34.0]);
        assert_eq!(shares(100.0, &[json!({}), json!({"score": 95}), json!({})]), [2.0, 95.0, 3.0]);
    }
}
