//! Reads the entries of `generators.yaml`.
//!
//! Names, commands and contents are read as text, so that `1.50`, `007` and `no` are not changed.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use tribunal_base::error::{Fault, OrFault, Result};

const MAX_COPIES: i64 = 100;
/// The keys that only say how a sample is displayed.
const DISPLAY_KEYS: &str = "in.statement ans.statement in.download ans.download interaction";
/// The keys that change no verdict.
const HARMLESS_KEYS: &str = "out match desc visualizer version parallel gitignore_generated";

/// One entry, which declares either a case or a folder.
#[derive(Default)]
pub(crate) struct Rule {
    pub generate: Option<String>,
    pub copy: Option<String>,
    pub input: Option<String>,
    pub answer: Option<String>,
    pub hint: Option<String>,
    pub count: Option<Count>,
    /// The case's own settings, as a table or as the text of one. They are only written to a file.
    pub case_settings: Option<Value>,
    /// Whether the rule has any of the `DISPLAY_KEYS`.
    pub is_displayed: bool,

    /// The inner `None` means that no solution may give the answers.
    pub solution: Option<Option<String>>,
    pub salt: Option<String>,
    pub retries: Option<u32>,

    pub children: Children,
    pub include: Vec<String>,
    /// The folder's settings. They are only written to a file.
    pub folder_settings: Option<Value>,
    /// The generators that are made of several files, each with its files.
    pub generators: Vec<(String, Vec<String>)>,

    pub unknown_keys: Vec<String>,
    is_table: bool,
    has_folder_key: bool,
}

/// The values that `{count}` takes, for a rule that stands for several cases.
#[derive(Deserialize)]
#[serde(untagged)]
pub(crate) enum Count {
    UpTo(i64),
    Range(String),
    Listed(Vec<i64>),
    Invalid(IgnoredAny),
}

#[derive(Default)]
pub(crate) struct Children {
    pub is_numbered: bool,
    /// The entries are in the order in which they are numbered.
    pub entries: Vec<(String, Rule)>,
}

impl Rule {
    pub fn parse(text: &str) -> Result<Self> {
        let options = serde_saphyr::options! { strict_booleans: true };
        serde_saphyr::from_str_with_options(text, options).or_fault(Fault::Problem, "its YAML")
    }

    pub(crate) fn gives_input(&self) -> bool {
        self.generate.is_some() || self.copy.is_some() || self.input.is_some()
    }

    /// A table with only unknown keys is taken for a case, so that it is reported if `data/` lacks
    /// it.
    pub(crate) fn is_folder(&self) -> bool {
        let has_case_key = self.gives_input()
            || self.answer.is_some()
            || self.count.is_some()
            || self.is_displayed;
        self.is_table && !has_case_key && (self.has_folder_key || self.unknown_keys.is_empty())
    }

    /// The value of `{count}` for each case that the rule stands for.
    pub(crate) fn counts(&self) -> Result<Vec<i64>> {
        let Some(count) = &self.count else { return Ok(vec![1]) };
        let range = |first: i64, last: i64| {
            (last.checked_sub(first)? < MAX_COPIES).then(|| (first..=last).collect())
        };

        let values: Option<Vec<i64>> = match count {
            Count::Listed(listed) => Some(listed.clone()),
            Count::Range(text) => text
                .split_once("..=")
                .and_then(|(first, last)| range(first.parse().ok()?, last.parse().ok()?)),
            Count::UpTo(last) => range(1, *last),
            Count::Invalid(_) => None,
        };
        values.filter(|values| (1..=MAX_COPIES).contains(&(values.len() as i64))).or_fault(
            Fault::Problem,
            format!("a `count` must give 1 to {MAX_COPIES} numbers, as 3, [1, 5] and 2..=4 do"),
        )
    }
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(RuleVisitor)
    }
}

struct RuleVisitor;

impl<'de> Visitor<'de> for RuleVisitor {
    type Value = Rule;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a command, a case or a folder")
    }

    /// An entry with no value only names a case that is stored under `data/`.
    fn visit_unit<E>(self) -> Result<Rule, E> {
        Ok(Rule::default())
    }

    fn visit_none<E>(self) -> Result<Rule, E> {
        Ok(Rule::default())
    }

    fn visit_str<E>(self, text: &str) -> Result<Rule, E> {
        Ok(match text.strip_suffix(".in") {
            Some(stem) => Rule { copy: Some(stem.into()), ..Rule::default() },
            None => Rule { generate: Some(text.into()), ..Rule::default() },
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Rule, A::Error> {
        let mut rule = Rule { is_table: true, ..Rule::default() };
        while let Some(key) = table.next_key::<String>()? {
            let is_among = |keys: &str| keys.split(' ').any(|known| known == key);
            rule.has_folder_key |= is_among("data include test_group.yaml testdata.yaml");

            match key.as_str() {
                "generate" => rule.generate = table.next_value()?,
                // Early versions had one key for a command and for a file to copy.
                "input" => {
                    let Rule { generate, copy, .. } = table.next_value()?;
                    (rule.generate, rule.copy) = (generate, copy);
                }
                "copy" => rule.copy = table.next_value()?,
                "in" => rule.input = table.next_value()?,
                "ans" => rule.answer = table.next_value()?,
                "hint" => rule.hint = table.next_value()?,
                "count" => rule.count = table.next_value()?,
                "yaml" => rule.case_settings = table.next_value()?,
                "solution" => rule.solution = Some(table.next_value()?),
                "random_salt" => rule.salt = table.next_value()?,
                "retries" => rule.retries = table.next_value()?,
                "data" => rule.children = table.next_value::<Option<_>>()?.unwrap_or_default(),
                "include" => rule.include = table.next_value::<Option<_>>()?.unwrap_or_default(),
                "test_group.yaml" | "testdata.yaml" => rule.folder_settings = table.next_value()?,
                "generators" => {
                    let listed: Option<BTreeMap<_, _>> = table.next_value()?;
                    rule.generators = listed.into_iter().flatten().collect();
                }
                "type" => rule.has_folder_key |= table.next_value::<Value>()? == "directory",
                _ => {
                    let is_set = table.next_value::<Option<IgnoredAny>>()?.is_some();
                    rule.is_displayed |= is_among(DISPLAY_KEYS);
                    if is_set && !is_among(DISPLAY_KEYS) && !is_among(HARMLESS_KEYS) {
                        rule.unknown_keys.push(key);
                    }
                }
            }
        }
        Ok(rule)
    }
}

impl<'de> Deserialize<'de> for Children {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ChildrenVisitor)
    }
}

struct ChildrenVisitor;

impl<'de> Visitor<'de> for ChildrenVisitor {
    type Value = Children;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a table or a list of named cases and folders")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Children, A::Error> {
        let mut entries: Vec<(String, Rule)> = Vec::new();
        while let Some(key) = table.next_key::<Option<String>>()? {
            entries.push((key.unwrap_or_default(), table.next_value()?));
        }
        entries.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(Children { is_numbered: false, entries })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Children, A::Error> {
        let mut entries = Vec::new();
        while let Some(item) = list.next_element::<Children>()? {
            entries.extend(item.entries);
        }
        Ok(Children { is_numbered: true, entries })
    }
}
