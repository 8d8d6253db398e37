//! Lets a driver reach a function however it was written: plain, private, exported or in a class.
//!
//! The template's rules look at the submission's code, without its comments and strings. They only
//! add to it or blank a word out, so every line keeps its number.

use std::convert::Infallible;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use tribunal_base::error::{Fault, OrFault, Result};
use tribunal_base::nesting;

use super::text::fill;
use crate::program::lexer::{Syntax, TokenKind, apply_edits, windows};

/// The placeholders that depend on the submission.
pub(super) const PLACEHOLDERS: [&str; 3] = ["callee", "owner", "file"];

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Adapter {
    /// The names that the function may have. The first is the one that students are told.
    pub names: Vec<String>,
    /// The function's first line, as the starter code has it.
    pub(super) declaration: String,
    pub(super) rules: Vec<Rule>,
}

/// One `[[adapt]]` entry: its conditions, and then what it does if they all hold.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Rule {
    /// The keyword of the block that holds the function, or nothing for a plain function.
    within: Option<String>,
    when: Option<String>,
    unless: Option<String>,

    insert: Option<String>,
    /// `insert` goes after what this matches, or else at the start.
    below: Option<String>,
    append: Option<String>,
    /// The first group of what this matches is replaced by spaces.
    erase: Option<String>,
    callee: Option<String>,
    file: Option<String>,
}

/// A submission's main file once it can be called.
pub(crate) struct Adapted {
    pub source: Vec<u8>,
    /// The name that the file gets in the build.
    pub file: String,
    callee: String,
}

/// Where the function is defined.
struct Home<'a> {
    name: &'a str,
    /// The keyword and the name of the outermost block around it. Both are empty if there is none.
    keyword: &'a str,
    owner: &'a str,
}

impl Rule {
    pub(super) fn rendered(&self, render: impl Fn(&str) -> Result<String>) -> Result<Self> {
        let mut rule = self.clone();
        let Self { when, unless, insert, below, append, erase, callee, .. } = &mut rule;
        for text in [when, unless, insert, below, append, erase, callee].into_iter().flatten() {
            *text = render(text)?;
        }
        Ok(rule)
    }
}

fn with_values(text: &str, values: &[(&str, &str)]) -> String {
    let value_of = |key: &str| values.iter().find(|(known, _)| *known == key);
    let Ok(filled) =
        fill::<Infallible>(text, |key| Ok(value_of(key).map(|(_, text)| (*text).into())));
    filled
}

/// Returns the span of a group in the first match of `pattern`.
fn find(pattern: &str, group: usize, code: &str) -> Result<Option<Range<usize>>> {
    let message = format!("`{pattern}` in a language's `function` template is not a pattern");
    let regex = nesting::regex(pattern).or_fault(Fault::Call, message)?;
    let mut groups = regex.create_captures();
    regex.captures(code, &mut groups);
    Ok(groups.get_group(group).map(|span| span.range()))
}

impl Adapter {
    /// `file` is the name that the submission usually gets.
    pub fn adapt(&self, source: &[u8], syntax: &Syntax, file: &str) -> Result<Adapted> {
        let home = self.home(source, syntax);
        let code = syntax.mask(source);
        let filled = |text: &String| with_values(text, &[("owner", home.owner)]);
        let span = |pattern: &Option<String>, group| {
            pattern.as_ref().map_or(Ok(None), |pattern| find(&filled(pattern), group, &code))
        };

        let (mut callee, mut file, mut edits) = (home.name.to_owned(), file, Vec::new());
        for rule in &self.rules {
            let applies = rule.within.as_ref().is_none_or(|keyword| keyword == home.keyword)
                && (rule.when.is_none() || span(&rule.when, 0)?.is_some())
                && span(&rule.unless, 0)?.is_none();
            if !applies {
                continue;
            }

            let (start, end) = (span(&rule.below, 0)?.map_or(0, |span| span.end), source.len());
            edits.extend(rule.insert.as_ref().map(|text| (start..start, filled(text))));
            edits.extend(span(&rule.erase, 1)?.map(|span| (span.clone(), " ".repeat(span.len()))));
            edits.extend(rule.append.as_ref().map(|text| (end..end, filled(text))));
            callee = rule.callee.as_ref().map_or(callee, filled);
            file = rule.file.as_deref().unwrap_or(file);
        }

        edits.sort_by_key(|(span, _)| (span.start, span.end));
        Ok(Adapted { source: apply_edits(source, edits), file: file.into(), callee })
    }

    /// Takes the mention of the function's name that lies in the fewest braces, since any other is
    /// likely to be a call.
    fn home<'a>(&'a self, source: &'a [u8], syntax: &'a Syntax) -> Home<'a> {
        let is_keyword =
            |word: &str| self.rules.iter().any(|rule| rule.within.as_deref() == Some(word));
        let is_function = |word: &str| self.names.iter().any(|name| name == word);
        let mut best = (usize::MAX, Home { name: &self.names[0], keyword: "", owner: "" });
        let (mut depth, mut block) = (0usize, ("", ""));

        for [before, token] in windows(syntax.code_tokens(source)) {
            // The name goes into a pattern, so it must be a plain one.
            let is_name = token.kind == TokenKind::Word
                && token.text.len() <= 100
                && token.text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            match token.code() {
                "{" => depth += 1,
                "}" | ";" => {
                    depth = depth.saturating_sub(usize::from(token.text == "}"));
                    block = if depth == 0 { ("", "") } else { block };
                }
                owner
                    if depth == 0
                        && is_name
                        && !before.text.is_empty()
                        && is_keyword(before.text) =>
                {
                    block = (before.text, owner);
                }
                name if depth < best.0
                    && is_function(name)
                    && ![".", ":"].contains(&before.text) =>
                {
                    let (keyword, owner) = if depth == 0 { ("", "") } else { block };
                    best = (depth, Home { name, keyword, owner });
                }
                _ => {}
            }
        }
        best.1
    }
}

impl Adapted {
    /// Completes the call in the driver's file.
    pub fn complete(&self, driver: &[u8]) -> Vec<u8> {
        let values = [("callee", &*self.callee), ("file", &self.file)];
        with_values(&String::from_utf8_lossy(driver), &values).into()
    }
}
