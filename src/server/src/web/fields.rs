//! The limits on a request's fields. Every field is held to them before any work is done on it.

use serde_json::Value;
use tribunal_base::text;

use crate::service::{Answer, Reason, Refusal};

/// In bytes, for a field's name and for any value but those below.
const LONGEST: usize = 1024;
/// These hold a program, an input or prose, and only the size of the whole request limits them.
const FREE_TEXT: [&str; 4] = ["text", "base64", "input", "code"];
/// In a form, and in one JSON list or object.
const MAX_FIELDS: usize = 1000;

pub fn check(name: &str, value: &str) -> Answer<()> {
    if name.len() <= LONGEST && (value.len() <= LONGEST || FREE_TEXT.contains(&name)) {
        return Ok(());
    }
    let message =
        format!("the field `{}` is over {LONGEST} bytes; shorten it", text::fit(name, 40));
    Err(Refusal::new(Reason::TooLarge, message))
}

pub(crate) fn check_count(count: usize) -> Answer<()> {
    if count <= MAX_FIELDS {
        return Ok(());
    }
    Err(Refusal::new(Reason::TooLarge, format!("send at most {MAX_FIELDS} fields or items")))
}

/// The JSON parser has limited the depth already.
pub(crate) fn check_json(name: &str, value: &Value) -> Answer<()> {
    check(name, value.as_str().unwrap_or_default())?;
    match value {
        Value::Array(items) => {
            check_count(items.len())?;
            items.iter().try_for_each(|item| check_json(name, item))
        }
        Value::Object(fields) => {
            check_count(fields.len())?;
            fields.iter().try_for_each(|(name, value)| check_json(name, value))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => Ok(()),
    }
}

/// Reads a query or a form.
pub(crate) fn parse_encoded(bytes: &[u8]) -> Answer<Vec<(String, String)>> {
    check_count(memchr::memchr_iter(b'&', bytes).count())?;
    let fields: Vec<(String, String)> =
        serde_urlencoded::from_bytes(bytes).map_err(super::request::malformed)?;
    fields.iter().try_for_each(|(name, value)| check(name, value))?;
    Ok(fields)
}
