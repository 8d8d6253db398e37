//! Finds a problem's cases, orders them and reads them.
//!
//! Samples come first, then the groups as they are declared, and names in natural order.
//! No name or link leads out of the problem's
//! folder, and only complete cases are graded.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::slice;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use regex_automata::util::syntax;
use tribunal_base::error::{Context, Fault, OrFault, Result, bail, ensure};
use tribunal_base::nesting::pattern_syntax;
use tribunal_base::units::GIB;
use tribunal_base::{clean, files, text};
use tribunal_sandbox::Blob;

use super::setup::OUTPUTS;
use super::{Origin, Problem, ensure_inside, pairs};
use crate::compare::{CompareRules, Mode};

pub const MAX_CASE_SIZE: u64 = 2 * GIB;

#[derive(Clone, Debug)]
pub struct Case {
    pub name: String,
    /// Where the file is, or where it belongs if it is missing.
    pub input: PathBuf,
    pub answer: PathBuf,
    pub has_input: bool,
    pub has_answer: bool,
}

/// Which of a case's two files one is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Input,
    Answer,
}

/// Whether `case` is the case or lies in the folder named `group`.
pub fn is_within(case: &str, group: &str) -> bool {
    case.strip_prefix(group.trim_end_matches('/'))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

pub fn is_sample(case: &str) -> bool {
    case.split('/').next().is_some_and(|group| group.eq_ignore_ascii_case("sample"))
}

pub(super) fn glob(pattern: &str) -> Result<Glob> {
    let glob = GlobBuilder::new(pattern).case_insensitive(true).build();
    let glob = glob.or_fault(Fault::Call, "write a pattern such as \"secret/big-*\"")?;

    // It is matched as a regular expression, which only braces make deep.
    let is_shallow = || syntax::parse_with(glob.regex(), &pattern_syntax().utf8(false)).is_ok();
    ensure!(
        !pattern.contains('{') || is_shallow(),
        Call,
        "this pattern's braces are nested too deeply; write several patterns"
    );
    Ok(glob)
}

/// A pattern matches a case by its name, or by the name of a folder that holds it.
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

/// A name is a path under `tests/`, and must not be able to leave it.
pub fn check_case_name(name: &str) -> Result<()> {
    let is_plain = |part: &str| {
        (1..=200).contains(&part.len())
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || c == '\\')
    };
    ensure!(
        name.split('/').all(is_plain),
        Call,
        "`{}` cannot name a case; use parts such as `secret/big-1` that are not empty and do not start with a dot",
        text::line(name)
    );
    Ok(())
}

/// A case file as programs get it: as if cleanly saved, unless every byte counts.
pub fn cleaned<'a>(rules: &CompareRules, content: impl Read + 'a) -> Box<dyn Read + 'a> {
    if rules.mode == Mode::Exact { Box::new(content) } else { Box::new(clean::case_file(content)) }
}

/// `set` is made of `patterns`. The last part of a name is enough.
pub(super) fn is_selected(case: &str, patterns: &[String], set: &GlobSet) -> bool {
    patterns.iter().any(|it| it == case)
        || set.is_match(case)
        || set.is_match(files::name(case.as_ref()))
}

/// The cases that any pattern matches, in their own order. Each pattern must match one.
fn select(cases: Vec<Case>, patterns: &[String]) -> Result<Vec<Case>> {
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

/// A link that cannot be followed may stand for a whole folder of cases.
fn ensure_leads_somewhere(link: &Path) -> Result<()> {
    let message = format!("cannot follow the link {} (repair or remove it)", link.display());
    link.metadata().map(drop).or_fault(Fault::Problem, message)
}

impl Case {
    pub(super) fn take_file(&mut self, path: PathBuf, role: Role) -> Result<()> {
        let (slot, found) = match role {
            Role::Input => (&mut self.input, &mut self.has_input),
            Role::Answer => (&mut self.answer, &mut self.has_answer),
        };
        ensure!(
            !*found,
            Problem,
            "{} and {} belong to one case; remove or rename one",
            slot.display(),
            path.display()
        );

        *slot = path;
        *found = true;
        Ok(())
    }
}

impl Problem {
    pub fn case_named(&self, name: &str) -> Case {
        let path = |extension| self.folder.join(format!("tests/{name}.{extension}"));
        Case {
            name: name.into(),
            input: path("in"),
            answer: path("out"),
            has_input: false,
            has_answer: false,
        }
    }

    /// Every case of which there is a file or a `[[generate]]` entry, samples first.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = match self.origin {
            Origin::Loose => Vec::new(),
            Origin::Pairs => pairs::find(&self.folder)?,
            Origin::Folder | Origin::BuiltIn => self.stored_cases()?,
        };

        let grouping = self.grouping();
        cases.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));
        cases.sort_by_cached_key(|case| {
            (!is_sample(&case.name)).then(|| grouping.group_of(&case.name).unwrap_or(usize::MAX))
        });
        Ok(cases)
    }

    fn stored_cases(&self) -> Result<Vec<Case>> {
        let tests = self.folder.join("tests");
        let mut cases = BTreeMap::new();
        for generated in self.config.generated() {
            cases.insert(generated.case.clone(), self.case_named(&generated.case));
        }

        if tests.is_symlink() {
            ensure_leads_somewhere(&tests)?;
            ensure_inside(&tests, &self.folder)?;
        }
        // The files that cases write or are given may have any extension.
        let entries = &self.config.cases;
        let data = entries.iter().flat_map(|it| &it.files).map(|it| self.folder.join(it));
        let data: Vec<_> = data.filter(|it| !tests.starts_with(it)).collect();
        let holds_outputs = |name: &str| !entries.is_empty() && name.ends_with(OUTPUTS);
        let mut entries =
            if tests.exists() { files::walk(&tests, holds_outputs)? } else { Vec::new() };
        entries.retain(|entry| !data.iter().any(|it| tests.join(&entry.relative).starts_with(it)));

        for entry in entries {
            let path = tests.join(&entry.relative);
            if !entry.is_regular {
                ensure_leads_somewhere(&path)?;
            }

            let role = match files::extension(&path).as_str() {
                "in" => Role::Input,
                "out" | "ans" => Role::Answer,
                _ if !entry.is_regular && path.is_dir() => {
                    bail!(
                        Problem,
                        "{} is a link to a folder, which is not followed; put a copy in its place",
                        path.display()
                    )
                }
                _ => continue,
            };
            if !entry.is_regular {
                ensure_inside(&path, &self.folder)?;
            }

            let name = entry.relative.with_extension("").to_string_lossy().into_owned();
            let case = cases.entry(name).or_insert_with_key(|name| self.case_named(name));
            case.take_file(path, role)?;
        }
        Ok(cases.into_values().collect())
    }

    /// The complete cases that `patterns` select, or all if there are none. Never empty.
    pub fn cases_to_grade(&self, patterns: &[String]) -> Result<Vec<Case>> {
        let mut cases = self.cases()?;
        let id = &self.id;
        ensure!(
            !cases.is_empty() || self.origin != Origin::Pairs,
            Problem,
            "{} has no problem.toml and no cases; add pairs such as 1.in and 1.out, or start with `tribunal new`",
            self.folder.display()
        );
        ensure!(!cases.is_empty(), Problem, "{id} has no cases; add one with `tribunal add {id}`");
        self.check_groups(&cases)?;

        if !patterns.is_empty() {
            cases = select(cases, patterns)?;
        }
        cases.iter().try_for_each(|case| self.check_complete(case))?;
        Ok(cases)
    }

    pub fn check_complete(&self, case: &Case) -> Result<()> {
        let regen = format!("run `tribunal regen {}`", self.id);
        let input = case.input.display();
        let answer = case.answer.display();

        if !case.has_input && self.config.generated().any(|entry| entry.case == case.name) {
            bail!(Problem, "{input} has not been generated yet; {regen}");
        }
        ensure!(case.has_input, Problem, "{answer} has no input; add {input}, or remove it");

        let remedy = if self.origin == Origin::Pairs { "remove the input" } else { &regen };
        ensure!(
            case.has_answer || !self.needs_answers(),
            Problem,
            "{input} has no expected output; add {answer}, or {remedy}"
        );

        for name in self.entry_for(&case.name).outputs.iter().flatten() {
            let path = self.output_path(&case.name, name);
            ensure!(
                path.exists(),
                Problem,
                "{} must write {name}, but {} is missing; {regen}",
                case.name,
                path.display()
            );
        }
        Ok(())
    }

    /// An interactor that judges alone may work from the input only.
    pub fn needs_answers(&self) -> bool {
        self.config.interactor.is_none() || self.config.checker.is_some()
    }

    /// Whether there is a checker that should take each stored answer as an output.
    pub fn answers_are_outputs(&self) -> bool {
        let checker = self.config.checker.as_ref().filter(|_| self.config.interactor.is_none());
        checker.is_some_and(|checker| checker.answers_are_outputs.unwrap_or(true))
    }

    /// A case file's content as programs get it.
    pub fn cleaned(&self, content: impl Read) -> std::io::Result<Blob> {
        Blob::copy_of(cleaned(&self.rules, content))
    }

    pub fn read_case_file(&self, path: &Path) -> Result<Blob> {
        let file = files::open(path, MAX_CASE_SIZE).map_err(|error| error.blame(Fault::Problem))?;
        self.cleaned(file).with_context(|| format!("cannot read {}", path.display()))
    }
}
