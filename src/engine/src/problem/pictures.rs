//! Finds the pictures that a statement shows, in Markdown, HTML or LaTeX.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use tribunal_base::files;

const EXTENSIONS: [&str; 8] = ["png", "jpg", "jpeg", "svg", "gif", "webp", "pdf", "eps"];

pub fn is_picture(path: &Path) -> bool {
    EXTENSIONS.contains(&files::extension(path).as_str())
}

/// Returns each picture name that occurs in the text, as a slice of that text.
fn mentions<'a>(text: &'a str) -> Vec<&'a str> {
    let mut written = Vec::new();
    for (opening, start, end) in [
        ("![", "](", ')'),
        ("<img", "src=\"", '"'),
        ("<img", "src='", '\''),
        ("\\includegraphics", "{", '}'),
        ("\\illustration", "}{", '}'),
    ] {
        let name =
            |rest: &'a str| Some(rest.lines().next()?.split_once(start)?.1.split_once(end)?.0);
        written.extend(text.split(opening).skip(1).filter_map(name));
    }

    // Markdown allows a title after the name.
    let names = written
        .into_iter()
        .filter_map(|name| name.split(" \"").next())
        .map(|name| name.trim_matches([' ', '<', '>']));
    names
        .filter(|name| !name.is_empty() && !name.contains("//") && !name.starts_with("data:"))
        .collect()
}

/// Returns the text with its pictures renamed as `names` says.
pub fn renamed(text: &str, names: &HashMap<&str, String>) -> String {
    let start = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let mut places = mentions(text);
    places.sort_by_key(|name| start(name));

    let (mut changed, mut done) = (String::new(), 0);
    for old in places {
        if let Some(new) = names.get(old).filter(|_| start(old) >= done) {
            changed.extend([&text[done..start(old)], new]);
            done = start(old) + old.len();
        }
    }
    changed + &text[done..]
}

/// Returns each picture's name as the text writes it, with its file below `folder` if that exists.
pub fn shown_in<'a>(text: &'a str, folder: &Path) -> Vec<(&'a str, Option<PathBuf>)> {
    let mut names = mentions(text);
    names.sort_unstable();
    names.dedup();

    // LaTeX leaves the extension out.
    let file = |name: &str| {
        let name = name.replace("%20", " ");
        let tried = EXTENSIONS.iter().map(|extension| folder.join(format!("{name}.{extension}")));
        [folder.join(&name)]
            .into_iter()
            .chain(tried)
            .find(|path| is_picture(path) && path.is_file())
    };
    names.into_iter().map(|name| (name, file(name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_showing_a_picture_is_found() {
        let text = "![a](a.png \"Title\") [link](no.png) ![far](https://example.org/x.png)\n\
            <img width=3 src=\"in/b.svg\"> \\includegraphics[width=2cm]{c}\n\\illustration{0.3}{d.jpg}{By}";
        let names: Vec<_> =
            shown_in(text, "none".as_ref()).into_iter().map(|picture| picture.0).collect();
        assert_eq!(names, ["a.png", "c", "d.jpg", "in/b.svg"]);
    }

    #[test]
    fn only_a_pictures_whole_name_is_changed() {
        let text = r"\begin{figure}\includegraphics{fig} ![](fig2) (fig) ![](fig)";
        assert_eq!(
            renamed(text, &HashMap::from([("fig", "1.png".into())])),
            r"\begin{figure}\includegraphics{1.png} ![](fig2) (fig) ![](1.png)"
        );
    }
}
