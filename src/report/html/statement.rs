//! A statement as HTML. It is a stranger's Markdown, so all that comes of it is cleaned, the MathML
//! of its formulas too.

use std::borrow::Cow;
use std::collections::HashMap;

use maud::html;
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser};
use pulldown_latex::config::DisplayMode;
use pulldown_latex::{RenderConfig, Storage};

/// A longer statement, or a longer or deeper formula, is shown as it was typed.
const LONGEST: usize = 1 << 20;
const LONGEST_FORMULA: usize = 4000;
const MOST_GROUPS: usize = 300;
/// Parsing HTML takes time by the square of its depth.
const MOST_TAGS: usize = 20_000;

const MATH_TAGS: &str = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded \
    mphantom msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd";
const MATH_ATTRIBUTES: &str = "display mathvariant stretchy symmetric largeop movablelimits accent \
    accentunder lspace rspace minsize maxsize linethickness displaystyle scriptlevel width height depth";

/// `pictures` gives the address of each picture by the name that the text has for it.
pub fn statement(text: &str, pictures: HashMap<String, String>) -> String {
    let typed = || html! { pre { (text) } }.0;
    if text.len() > LONGEST {
        return typed();
    }

    let markdown = markdown_for(text);
    let options = Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let tags_in = |html: &str| html.matches('<').count() - html.matches("</").count();
    let mut our_tags = 0;
    let mut formula = |latex: &str, mode| {
        let event = formula(latex, mode);
        if let Event::InlineHtml(mathml) = &event {
            our_tags += tags_in(mathml);
        }
        event
    };
    let events = Parser::new_ext(&markdown, options).map(|event| {
        if let Event::InlineMath(latex) = &event {
            formula(latex, DisplayMode::Inline)
        } else if let Event::DisplayMath(latex) = &event {
            formula(latex, DisplayMode::Block)
        } else {
            event
        }
    });

    let mut dirty = String::new();
    pulldown_cmark::html::push_html(&mut dirty, events);
    if tags_in(&dirty) > MOST_TAGS + our_tags { typed() } else { cleaned(&dirty, pictures) }
}

/// The few habits of imported LaTeX that would spoil a page.
fn markdown_for(text: &str) -> String {
    let line = |line: &str| {
        let inside =
            |command: &str| line.trim().strip_prefix(command)?.split_once('{')?.1.strip_suffix('}');
        if inside("\\problemname").is_some() {
            return String::new();
        }
        let heading =
            inside("\\section").or(inside("\\subsection")).map(|it| format!("\n## {it}\n"));
        let picture = inside("\\includegraphics").map(|it| format!("![](<{it}>)"));
        heading.or(picture).unwrap_or_else(|| line.replace("$$$", "$"))
    };
    text.lines().map(|it| line(it) + "\n").collect()
}

fn formula(latex: &str, display_mode: DisplayMode) -> Event<'static> {
    // The parser recurses, and a macro may expand without end.
    let is_tame = latex.len() <= LONGEST_FORMULA
        && latex.matches(['{', '\\', '^', '_']).count() <= MOST_GROUPS
        && !["\\def", "\\let", "\\futurelet", "command"].iter().any(|it| latex.contains(it));

    let convert = || {
        let storage = Storage::new();
        let events: Vec<_> = pulldown_latex::Parser::new(latex, &storage).collect();
        let (mut mathml, config) =
            (String::new(), RenderConfig { display_mode, ..RenderConfig::default() });
        let is_understood = events.iter().all(Result::is_ok)
            && pulldown_latex::push_mathml(&mut mathml, events.into_iter(), config).is_ok();
        is_understood.then_some(mathml)
    };
    match is_tame.then(|| std::panic::catch_unwind(convert).ok().flatten()).flatten() {
        Some(mathml) => Event::InlineHtml(mathml.into()),
        None => Event::Code(latex.to_owned().into()),
    }
}

fn cleaned(dirty: &str, pictures: HashMap<String, String>) -> String {
    let mut cleaner = ammonia::Builder::default();
    for tag in MATH_TAGS.split_whitespace() {
        cleaner.add_tags([tag]).add_tag_attributes(tag, MATH_ATTRIBUTES.split_whitespace());
    }

    let plain = |name: &str| percent_decode_str(name).decode_utf8_lossy().into_owned();
    let pictures: HashMap<_, _> =
        pictures.into_iter().map(|(name, address)| (plain(&name), address)).collect();
    cleaner.add_url_schemes(["data"]).attribute_filter(move |_, attribute, value| {
        match (attribute, value.trim_start().to_lowercase().starts_with("data:")) {
            ("src", true) => Some(Cow::Borrowed(value)),
            ("src", false) => pictures.get(&plain(value)).map(|it| it.clone().into()),
            ("href" | "cite", true) => None,
            _ => Some(value.into()),
        }
    });
    cleaner.clean(dirty).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn formulas_become_mathml_and_pictures_are_our_own() {
        let pictures = [("그림 1.png".into(), "/p/0".into())].into();
        let html = statement(
            "$a_i < 10^9$ $\\nonsense$ ![](<그림 1.png>) ![](https://example.org/x.png)\n\\section*{Input}",
            pictures,
        );
        for wanted in [
            "<msup><mn>10</mn><mn>9</mn></msup>",
            "&lt;",
            "<code>\\nonsense</code>",
            "src=\"/p/0\"",
            "<h2>Input</h2>",
        ] {
            assert!(html.contains(wanted), "{wanted} is not in {html}");
        }
        assert!(!html.contains("example.org"), "{html}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_that_could_run_is_left(parts in prop::collection::vec(prop::sample::select(vec![
            "$", "$$", "\\text{", "}", "\\frac", "^", "\n\n", "<math>", "<mtext>", "<svg>", "<table>", "<style>",
            "<script>", "<img src=x onerror=go()>", "[a](javascript:go())", "<form>", "<!--", "`", "\\left(",
        ]), 0..12)) {
            let html = statement(&parts.concat(), HashMap::new());
            for tag in html.split('<').skip(1).filter_map(|it| it.split('>').next()) {
                let is_active = ["script", "style", "svg", "form", "onerror", "src="].iter().any(|it| tag.contains(it));
                prop_assert!(!is_active, "{}", html);
            }
        }
    }
}
