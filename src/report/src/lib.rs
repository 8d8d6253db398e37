//! Turns events and results into text, JSON, JUnit, CSV and HTML.
//! Other people's text is made safe for each format here. Only text that is meant for the terminal
//! may depend on its width or its colours; the other formats are the same wherever they are written.

#![forbid(unsafe_code)]

pub mod case;
pub mod catalog;

pub mod grade;
pub mod gradescope;

pub mod html;

pub mod junit;
pub mod relay;
pub mod run;

pub mod style;
pub mod terminal;

use serde::Serialize;
use tribunal_base::error::Result;

/// One JSON object on a line. Characters that a terminal would obey are all escaped.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut text = serde_json::to_string(value)?;

    // serde_json escapes only the C0 controls.
    while let Some(control) = text.chars().find(|c| c.is_control()) {
        text = text.replace(control, &format!("\\u{:04x}", control as u32));
    }
    Ok(text + "\n")
}
