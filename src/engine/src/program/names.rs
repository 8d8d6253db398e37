//! Puts a submitter's own file names back into what compilers and runtimes say.
//!
//! Nothing that is shown should name the cache, the sandbox or a name that Tribunal chose.

use std::path::Path;

use memchr::memmem;
use tribunal_sandbox as sandbox;

use super::apply_edits;

#[derive(Clone, Default)]
pub(crate) struct OwnNames {
    /// The build's folder, with a slash at its end.
    folder: Vec<u8>,
    /// The name that a single file was given, and its own.
    renamed: Option<(String, String)>,
}

impl OwnNames {
    pub fn new(folder: Option<&Path>, renamed: Option<(String, String)>) -> Self {
        let folder = folder.map(|it| [it.as_os_str().as_encoded_bytes(), b"/"].concat());
        Self { folder: folder.unwrap_or_default(), renamed }
    }

    pub fn restore(&self, said: &[u8]) -> Vec<u8> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-/".contains(byte);
        let mut text = sandbox::without_its_folders(said);

        // A stored script has a plain word for a name, which counts only after its folder.
        if let Some((ours, own)) = &self.renamed {
            let whole = [&self.folder, ours.as_bytes()].concat();
            let is_file_name = |before: &[u8], after: &[u8]| {
                !before.last().is_some_and(is_word) && !after.first().is_some_and(is_word)
            };
            if ours.contains('.') {
                text = replace(&text, &self.folder, b"", |_, _| true);
                text =
                    replace(&text, format!("./{ours}").as_bytes(), ours.as_bytes(), is_file_name);
                return replace(&text, ours.as_bytes(), own.as_bytes(), is_file_name);
            }
            text = replace(&text, &whole, own.as_bytes(), |_, _| true);
        }
        replace(&text, &self.folder, b"", |_, _| true)
    }
}

/// `applies` sees the text before and after each place.
fn replace(text: &[u8], old: &[u8], new: &[u8], applies: impl Fn(&[u8], &[u8]) -> bool) -> Vec<u8> {
    if old.is_empty() {
        return text.to_vec();
    }

    let spans = memmem::find_iter(text, old).map(|at| at..at + old.len());
    let spans = spans.filter(|span| applies(&text[..span.start], &text[span.end..]));
    apply_edits(text, spans.map(|span| (span, new)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_file_names_are_replaced() {
        let names =
            OwnNames::new(Some("/cache/ab".as_ref()), Some(("main.py".into(), "hw 1.py".into())));
        let said =
            b"File \"/cache/ab/main.py\", ./main.py:3 /.run/work/main.py; domain.py lib/main.py";
        let shown = "File \"hw 1.py\", hw 1.py:3 hw 1.py; domain.py lib/main.py";
        assert_eq!(String::from_utf8(names.restore(said)).unwrap(), shown);
    }
}
