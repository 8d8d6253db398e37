//! Selects cases by glob patterns over their names.

use std::slice;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use regex_automata::util::syntax;
use tribunal_base::error::{Fault, OrFault, Result, ensure};
use tribunal_base::nesting::pattern_syntax;
use tribunal_base::{files, text};

use super::Case;

pub(super) fn glob(pattern: &str) -> Result<Glob> {
    let glob = GlobBuilder::new(pattern).case_insensitive(true).build();
    let glob = glob.or_fault(Fault::Call, "write a pattern such as \"secret/big-*\"")?;

    // A glob is matched as a regular expression, and only braces can make that deeply nested.
    let is_shallow = || syntax::parse_with(glob.regex(), &pattern_syntax().utf8(false)).is_ok();
    ensure!(
        !pattern.contains('{') || is_shallow(),
        Call,
        "this pattern's braces are nested too deeply; write several patterns"
    );
    Ok(glob)
}

/// Compiles patterns that match a case by its name, or by the name of a folder that holds it.
pub fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    if patterns.is_empty() {
        return Ok(GlobSet::empty());
    }

    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        for pattern in [pattern.clone(), format!("{}/*", pattern.trim_end_matches('/'))] {
            set.add(glob(&pattern)?);
        }
    }
    set.build().or_fault(Fault::Call, "write fewer or simpler patterns")
}

/// Whether any pattern matches the case's whole name or its last part. `set` must be compiled from
/// `patterns`.
pub(super) fn is_selected(case: &str, patterns: &[String], set: &GlobSet) -> bool {
    patterns.iter().any(|pattern| pattern == case)
        || set.is_match(case)
        || set.is_match(files::name(case.as_ref()))
}

/// Returns the cases that any pattern matches, in their original order. Fails if a pattern matches
/// none.
pub(super) fn select(cases: Vec<Case>, patterns: &[String]) -> Result<Vec<Case>> {
    let mut selected = vec![false; cases.len()];
    for pattern in patterns {
        let glob = glob_set(slice::from_ref(pattern))?;
        let matches = |case: &Case| is_selected(&case.name, slice::from_ref(pattern), &glob);
        ensure!(
            cases.iter().any(matches),
            Call,
            "no case matches `{pattern}` (names look like `{}`){}",
            cases[0].name,
            text::suggestion(pattern, cases.iter().map(|case| case.name.as_str()))
        );

        for (is_selected, case) in selected.iter_mut().zip(&cases) {
            *is_selected |= matches(case);
        }
    }

    let kept = cases.into_iter().zip(selected).filter(|(_, is_selected)| *is_selected);
    Ok(kept.map(|(case, _)| case).collect())
}
