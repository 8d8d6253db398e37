//! Reads TOML that people wrote, with errors that point at the line.
//!
//! Line ends become LF on reading, so every span is an offset into the text that is quoted.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};
use toml::Spanned;
use toml::de::DeValue;

use super::error::{Error, Fault, Result};
use super::nesting::{MAX_TOML_DEPTH, too_deep_in_toml};
use super::units::MIB;
use super::{files, text};

pub struct TomlFile {
    pub path: PathBuf,
    pub text: String,
}

impl TomlFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = files::read_text(path, 4 * MIB)?.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { path: path.to_owned(), text })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if let Some(at) = too_deep_in_toml(&self.text) {
            let message =
                format!("this is nested over {MAX_TOML_DEPTH} deep; use fewer brackets and dots");
            return Err(self.error(at..at + 1, &message));
        }

        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or(0..0);
            let blamed = self.text.get(span.clone()).unwrap_or_default();

            let message = match blamed.chars().find(|c| c.is_whitespace() && !c.is_ascii()) {
                Some(space) if !blamed.contains(['"', '\'']) => {
                    format!(
                        "this has a special space, {}; type a plain one",
                        space.escape_unicode()
                    )
                }
                _ => friendly_message(error.message()),
            };
            self.error(span, &message)
        })
    }

    /// Returns an error that points at the value of `key`, which is written like `groups/0/name`.
    pub fn error_at(&self, key: &str, message: &str) -> Error {
        self.error(self.span_of(key), message)
    }

    /// Fails with an error that points at `key`, unless the condition holds.
    pub fn require(&self, holds: bool, key: &str, message: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error_at(key, message)) }
    }

    /// Returns the span of the value of `key`, or of its name if it is a table. Missing parts of
    /// the key are skipped, since a list of one item may be written as just that item.
    pub fn span_of(&self, key: &str) -> Range<usize> {
        let Ok(root) = toml::de::DeTable::parse(&self.text) else { return 0..0 };
        let root = Spanned::new(0..0, DeValue::Table(root.into_inner()));

        let mut value = &root;
        let mut span = 0..0;
        for part in key.split('/') {
            let named = value.get_ref().as_table().and_then(|table| table.get_key_value(part));
            let numbered = part.parse::<usize>().ok().and_then(|at| value.get_ref().get(at));
            match (named, numbered) {
                (Some((name, inner)), _) if inner.get_ref().is_table() => {
                    value = inner;
                    span = name.span();
                }
                (Some((_, inner)), _) | (None, Some(inner)) => {
                    value = inner;
                    span = inner.span();
                }
                (None, None) => {}
            }
        }
        span
    }

    /// Returns an error that quotes the file, with the bytes of `span` underlined.
    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let boundary = |at: usize| (0..=at).rfind(|&at| self.text.is_char_boundary(at));
        let start = boundary(span.start.min(self.text.len())).unwrap_or(0);
        let line_end = self.text[start..].find('\n').map_or(self.text.len(), |at| start + at);
        let end = boundary(span.end.clamp(start, line_end)).unwrap_or(start);

        // Text that a form or a request gave has no file, and its line numbers would mean nothing.
        if self.path.as_os_str().is_empty() {
            let line_start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
            let line = text::fit(&text::line(&self.text[line_start..line_end]), 80);
            let place = if span.is_empty() { String::new() } else { format!("in `{line}`, ") };
            return Error::new(Fault::Call, format!("{place}{message}"));
        }

        let snippet = Snippet::source(&self.text)
            .path(self.path.display().to_string())
            .annotation(AnnotationKind::Primary.span(start..end));
        let report = Level::ERROR.no_name().primary_title(message).element(snippet);
        Error::new(Fault::Call, Renderer::plain().render(&[report]))
    }
}

/// Rewrites serde's error messages in the terms of a TOML file, and adds what to do.
fn friendly_message(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => {
            let suggestion = text::suggestion(key, known.iter().copied());
            if suggestion.is_empty() {
                format!("unknown key `{key}`; the keys here are {}", known.join(", "))
            } else {
                format!("unknown key `{key}`{suggestion}")
            }
        }
        Some((key, _)) if message.starts_with("missing field") => {
            format!("the key `{key}` is missing; add a line `{key} = ...`")
        }
        _ => message
            .replace("expected i64", "expected a whole number")
            .replace("expected f64", "expected a number"),
    }
}

/// Reads one of a fixed set of words, in any letter case.
pub fn keyword<'de, T: Copy, D: Deserializer<'de>>(
    input: D,
    words: &[(&str, T)],
) -> Result<T, D::Error> {
    let typed = String::deserialize(input)?;
    let found = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(typed.trim()));
    found.map(|(_, value)| *value).ok_or_else(|| {
        let words: Vec<_> = words.iter().map(|(word, _)| format!("\"{word}\"")).collect();
        de::Error::custom(format!("`{typed}` is not known here; use {}", words.join(" or ")))
    })
}

/// Reads a list of strings. A single value counts as a list of one, and an integer as its digits.
pub fn words<'de, T, D>(input: D) -> Result<Vec<T>, D::Error>
where
    T: TryFrom<String, Error: std::fmt::Display>,
    D: Deserializer<'de>,
{
    let value = toml::Value::deserialize(input)?;
    let items = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);

    let word = |item: &toml::Value| {
        let word =
            item.as_str().map(String::from).or(item.as_integer().map(|number| number.to_string()));
        let word = word.ok_or_else(|| format!("expected text here; put `{item}` in quotes"));
        T::try_from(word.map_err(de::Error::custom)?).map_err(de::Error::custom)
    };
    items.iter().map(word).collect()
}

/// Tells `skip_serializing_if` to leave out a key that has its default value.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
