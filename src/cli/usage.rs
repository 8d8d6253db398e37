//! Reports a command line that does not parse.
//!
//! Clap quotes what it was given as it is. Here nothing that came from an argument or a variable
//! reaches the terminal raw.

use std::error::Error as _;

use clap::CommandFactory;
use clap::builder::{StyledStr, Styles};
use clap::error::ContextValue;
use tribunal_base::text;
use tribunal_report::{style, terminal};

use super::{Cli, Status};

/// Clap itself prints help, the version, and an error that quotes only plain text.
pub fn complain(error: clap::Error) -> Status {
    let is_raw = |value: &ContextValue| matches!(value, ContextValue::String(quoted) if text::line(quoted) != *quoted);
    if !error.context().any(|(_, value)| is_raw(value)) {
        error.exit();
    }

    // Without styles, every escape in the message is the caller's.
    let unstyled = Cli::command().styles(Styles::plain()).try_get_matches().err();
    let message = spelled_out(unstyled.unwrap_or(error));
    terminal::note(&style::error(message.trim_start_matches("error: ").trim_end()));
    Status::WrongCall
}

fn spelled_out(mut error: clap::Error) -> String {
    let spell_tip = |tip: &StyledStr| text::line(&tip.ansi().to_string()).into();
    let context: Vec<_> = error.context().map(|(kind, value)| (kind, value.clone())).collect();
    for (kind, value) in context {
        if let ContextValue::String(quoted) = value {
            error.insert(kind, ContextValue::String(text::line(&quoted)));
        } else if let ContextValue::StyledStrs(tips) = value {
            error.insert(kind, ContextValue::StyledStrs(tips.iter().map(spell_tip).collect()));
        }
    }

    // A value parser's reason may quote the value again.
    let message = error.render().ansi().to_string();
    match error.source().map(ToString::to_string) {
        Some(reason) => message.replace(&reason, &text::line(&reason)),
        None => message,
    }
}
