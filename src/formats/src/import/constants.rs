//! The values that a package's files name as `{{name}}` or `\constant{name}`.
//!
//! A value is not searched for further names, so constants that name one another cannot make a text
//! grow without bound.

use std::collections::HashMap;

#[derive(Default)]
pub(crate) struct Constants(HashMap<String, String>);

impl Constants {
    /// The first value of a name is the one that counts.
    pub fn add(&mut self, name: String, value: String) {
        self.0.entry(name).or_insert(value);
    }

    pub(crate) fn fill(&self, text: String) -> String {
        if self.0.is_empty() {
            return text;
        }

        let (mut filled, mut done) = (String::new(), 0);
        for (brace, _) in text.match_indices('{') {
            let rest = &text[brace + 1..];
            let (name, after) = rest.split_at(rest.find(['{', '}']).unwrap_or(rest.len()));
            let marks = [("{", "}}"), ("\\constant", "}")].into_iter().find(|(opener, closer)| {
                text[done..brace].ends_with(opener) && after.starts_with(closer)
            });

            if let Some(((opener, closer), value)) = marks.zip(self.0.get(name)) {
                filled.extend([&text[done..brace - opener.len()], value]);
                done = text.len() - after.len() + closer.len();
            }
        }
        filled + &text[done..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_is_filled_once() {
        let mut constants = Constants::default();
        constants.add("a".into(), "{{b}}{{b}}".into());
        constants.add("b".into(), "7".into());

        let text = r"{{a}} 10^{{{b}}} \constant{b}{{b}} {b} {{c}} {{b";
        assert_eq!(constants.fill(text.into()), "{{b}}{{b}} 10^{7} 77 {b} {{c}} {{b");
    }
}
