//! Reads settings that packages write in more than one way.

use serde_json::Value;
use tribunal_base::error::{Result, ensure};
use tribunal_base::text;

/// A setting that is written as one string of words, or as a list.
pub fn words(value: &Value) -> Vec<String> {
    match value.as_str() {
        Some(text) => text.split_whitespace().map(Into::into).collect(),
        None => items(value).into_iter().map(scalar).collect(),
    }
}

/// A list's items. Any other value is a list of one.
pub fn items(value: &Value) -> Vec<&Value> {
    match value.as_array() {
        Some(items) => items.iter().collect(),
        None => Vec::from_iter((!value.is_null()).then_some(value)),
    }
}

pub(crate) fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// It may be in quotes.
pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())
}

/// A limit or a score, which must not give way to a default because it cannot be read.
pub(crate) fn amount(value: &Value) -> Result<Option<f64>> {
    ensure!(
        value.is_null() || number(value).is_some(),
        Problem,
        "`{}` is not a plain number; write it without a unit, and with a point for decimals",
        text::line(&scalar(value))
    );
    Ok(number(value))
}

/// The keys of `own` over those of `inherited`.
pub(crate) fn merged(inherited: &Value, own: &Value) -> Value {
    let entries = [inherited, own].into_iter().filter_map(Value::as_object).flatten();
    Value::Object(entries.map(|(key, value)| (key.clone(), value.clone())).collect())
}
