//! Takes out of a grade all that could give a secret case away: its texts, its name, and its time
//! and memory, in which a program could spell its input out.

use std::collections::{HashMap, HashSet};

use tribunal_base::verdict::Verdict;

use super::{CaseResult, Grade};
use crate::problem::{Snapshot, is_sample};

/// A submission's time and memory are rounded up to so many parts of their limits.
const STEPS: f64 = 10.0;

/// A name for each case that may be shown. A secret one is numbered within its group.
pub(crate) fn public_names(problem: &Snapshot) -> Vec<String> {
    let groups = problem.groups.iter().map(|group| &group.name);
    numbered(problem.cases.iter().map(|case| &case.name), groups)
}

fn numbered<'a>(
    cases: impl Iterator<Item = &'a String>,
    groups: impl Iterator<Item = &'a String>,
) -> Vec<String> {
    let groups: HashSet<_> = groups.map(|name| name.trim_end_matches('/')).collect();
    let mut counts: HashMap<&str, usize> = HashMap::new();

    let mut names = Vec::new();
    for name in cases {
        if is_sample(name) {
            names.push(name.clone());
            continue;
        }

        let mut folders = name.rmatch_indices('/').map(|(at, _)| &name[..at]);
        let group = folders.find(|folder| groups.contains(folder)).unwrap_or("secret");
        let count = counts.entry(group).or_default();
        *count += 1;
        names.push(format!("{group}/{count}"));
    }
    names
}

impl CaseResult {
    /// Leaves a secret case only its verdict and the setter's hint.
    pub(crate) fn hide_if_secret(&mut self, public_name: &str, setters_hint: Option<&String>) {
        if is_sample(&self.name) {
            return;
        }

        let names_a_limit = matches!(
            self.verdict,
            Verdict::TimeLimit | Verdict::MemoryLimit | Verdict::OutputLimit
        );
        if !names_a_limit {
            self.message = None;
        }
        self.name = public_name.into();
        self.hint = self.hint.as_ref().and(setters_hint.cloned());
        self.evidence = None;
        (self.exit_code, self.signal) = (None, None);
        self.hide_measurements();
    }

    fn hide_measurements(&mut self) {
        (self.cpu_ms, self.wall_ms, self.memory_kib) = (None, None, None);
    }
}

impl Grade {
    pub fn hide_secrets(&mut self, problem: &Snapshot) {
        self.hide(public_names(problem), |at| problem.cases.get(at)?.setup.hint.as_ref());
    }

    /// For a grade that comes whole from elsewhere. Without the problem, the setter's hints cannot
    /// be told from our own, so all go.
    pub fn hide_secrets_and_hints(&mut self) {
        let groups = self.groups.iter().map(|group| &group.name);
        self.hide(numbered(self.cases.iter().map(|case| &case.name), groups), |_| None);
    }

    /// Leaves only rounded peaks of the secret cases' time and memory.
    pub fn hide_measurements(&mut self) {
        let is_shown = |case: &CaseResult| !is_sample(&case.name) && case.cpu_ms.is_some();
        if !self.cases.iter().any(is_shown) {
            return;
        }

        let round_up =
            |used: f64, limit: f64| (used / limit * STEPS).ceil().max(1.0) * limit / STEPS;
        self.measure_peaks();
        self.cpu_ms = self.cpu_ms.map(|used| round_up(used, self.limits.time_ms));
        self.memory_kib = self
            .memory_kib
            .map(|used| round_up(used as f64, self.limits.memory_kib as f64).ceil() as u64);
        self.cases.iter_mut().filter(|case| is_shown(case)).for_each(CaseResult::hide_measurements);
    }

    fn hide<'a>(&mut self, names: Vec<String>, hint_of: impl Fn(usize) -> Option<&'a String>) {
        self.hide_measurements();

        // A group may be one case, by that case's name.
        let public: HashMap<_, _> = self.cases.iter().map(|case| &case.name).zip(&names).collect();
        for group in &mut self.groups {
            for name in group.unmet.iter_mut().chain([&mut group.name]) {
                if let Some(&numbered) = public.get(name) {
                    name.clone_from(numbered);
                }
            }
        }

        for (at, (case, name)) in self.cases.iter_mut().zip(&names).enumerate() {
            case.hide_if_secret(name, hint_of(at));
        }
    }
}
