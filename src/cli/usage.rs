//! Reports a command line that does not parse.
//!
//! Clap quotes arguments and environment variables verbatim in its errors. We escape them first, so
//! that no control character from them reaches the terminal.

use std::error::Error as _;

use clap::CommandFactory;
use clap::builder::{StyledStr, Styles};
use clap::error::ContextValue;
use tribunal_base::text;
use tribunal_report::{style, terminal};

use super::{Cli, Status};

/// Prints a parse error. If it quotes only plain text, or is a request for help or the version,
/// clap prints it and exits.
pub fn print_error(error: clap::Error) -> Status {
    let needs_escaping = |value: &ContextValue| matches!(value, ContextValue::String(quoted) if text::line(quoted) != *quoted);
    if !error.context().any(|(_, value)| needs_escaping(value)) {
        error.exit();
    }

    // We parse again without styles, so that any escape code in the message is from the user.
    let unstyled = Cli::command().styles(Styles::plain()).try_get_matches().err();
    let message = render_escaped(unstyled.unwrap_or(error));
    terminal::note(&style::error(message.trim_start_matches("error: ").trim_end()));
    Status::UsageError
}

fn render_escaped(mut error: clap::Error) -> String {
    let escape_tip = |tip: &StyledStr| text::line(&tip.ansi().to_string()).into();
    let context: Vec<_> = error.context().map(|(kind, value)| (kind, value.clone())).collect();
    for (kind, value) in context {
        if let ContextValue::String(quoted) = value {
            error.insert(kind, ContextValue::String(text::line(&quoted)));
        } else if let ContextValue::StyledStrs(tips) = value {
            error.insert(kind, ContextValue::StyledStrs(tips.iter().map(escape_tip).collect()));
        }
    }

    // A value parser's reason may quote the value again.
    let message = error.render().ansi().to_string();
    match error.source().map(ToString::to_string) {
        Some(reason) => message.replace(&reason, &text::line(&reason)),
        None => message,
    }
}
