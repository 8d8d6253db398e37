//! Reads TOML that people wrote, with errors that point at the line.

use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Result, anyhow};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};

use crate::base::units::MIB;
use crate::base::{files, text};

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
                _ => with_remedy(error.message()),
            };
            self.error(span, &message)
        })
    }

    /// An error that quotes the file, with the bytes of `span` underlined.
    pub fn error(&self, span: Range<usize>, message: &str) -> anyhow::Error {
        let boundary = |at: usize| (0..=at).rfind(|&at| self.text.is_char_boundary(at));
        let start = boundary(span.start.min(self.text.len())).unwrap_or(0);
        let line_end = self.text[start..].find('\n').map_or(self.text.len(), |at| start + at);
        let end = boundary(span.end.clamp(start, line_end)).unwrap_or(start);
        let snippet = Snippet::source(&self.text)
            .path(self.path.display().to_string())
            .annotation(AnnotationKind::Primary.span(start..end));
        let report = Level::ERROR.no_name().primary_title(message).element(snippet);
        anyhow!(Renderer::plain().render(&[report]))
    }
}

fn with_remedy(message: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match quoted.split_first() {
        Some((key, known)) if message.starts_with("unknown field") => {
            match text::suggestion(key, known.iter().copied()) {
                none if none.is_empty() => {
                    format!("unknown key `{key}`; the keys here are {}", known.join(", "))
                }
                suggestion => format!("unknown key `{key}`{suggestion}"),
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

/// Reads a list of words, where a single word or a number is taken as people mean it.
pub fn words<'de, T, D>(input: D) -> Result<Vec<T>, D::Error>
where
    T: TryFrom<String, Error: std::fmt::Display>,
    D: Deserializer<'de>,
{
    let items = match toml::Value::deserialize(input)? {
        toml::Value::Array(items) => items,
        single => vec![single],
    };
    let word = |item| match item {
        toml::Value::String(word) => T::try_from(word).map_err(de::Error::custom),
        toml::Value::Integer(number) => T::try_from(number.to_string()).map_err(de::Error::custom),
        other => Err(de::Error::custom(format!("expected text here; put `{other}` in quotes"))),
    };
    items.into_iter().map(word).collect()
}
