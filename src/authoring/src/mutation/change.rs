//! The line that a mutant changes, and its one-line diff.

use serde::Serialize;
use tribunal_base::text;

/// How much of a line is shown on each side of the change.
const CONTEXT: usize = 24;

#[derive(Clone, Serialize)]
pub struct Change {
    pub before: String,
    pub after: String,
}

/// Splits a line for the diff. A name, a number or a run of operators is one piece, and so is any
/// other character.
fn words(line: &str) -> Vec<&[u8]> {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_' || !byte.is_ascii();
    let is_operator = |byte: &u8| b"<>=!&|+-*/%.".contains(byte);
    line.as_bytes()
        .chunk_by(|a, b| (is_name(a) && is_name(b)) || (is_operator(a) && is_operator(b)))
        .collect()
}

impl Change {
    /// Formats the change like `a [-<-]{+<=+} b`. `paint` receives whether a marked part is new,
    /// and its text.
    pub fn marked(&self, paint: impl Fn(bool, String) -> String) -> String {
        let (old, new) = (words(&self.before), words(&self.after));
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = ends.take_while(|(a, b)| a == b).count();

        let shown = |bytes: &[u8], room| text::fit(&text::line(&text::from_bytes(bytes)), room);
        let part = |words: &[&[u8]], is_new: bool| {
            let changed = shown(&words[start..words.len() - end].concat(), 2 * CONTEXT);
            match (changed.is_empty(), is_new) {
                (true, _) => changed,
                (false, true) => paint(true, format!("{{+{changed}+}}")),
                (false, false) => paint(false, format!("[-{changed}-]")),
            }
        };

        let head = old[..start].concat();
        let cut = if head.len() > CONTEXT { "…" } else { "" };
        let head = shown(text::tail(&head, CONTEXT), usize::MAX);
        let tail = shown(&old[old.len() - end..].concat(), CONTEXT);
        format!("{cut}{head}{}{}{tail}", part(&old, false), part(&new, true))
    }
}
