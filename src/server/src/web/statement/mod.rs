//! Renders a problem's statement as HTML.
//!
//! The Markdown is untrusted, so all of the HTML is sanitized, including the MathML of formulas.

mod dollars;
mod nesting;

use std::borrow::Cow;
use std::collections::HashMap;
use std::thread;

use maud::html;
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Options, Parser};
use pulldown_latex::config::DisplayMode;
use pulldown_latex::{RenderConfig, Storage};

/// A statement or a formula that exceeds one of these limits is shown as plain text.
const MAX_STATEMENT_BYTES: usize = 1 << 20;
const MAX_FORMULA_BYTES: usize = 4000;
const MAX_GROUPS: usize = 300;
const MAX_FORMULA_DEPTH: usize = 64;
const MAX_TAGS: usize = 20_000;
/// The formula parser recurses for each command that is another's argument, and we cannot tell in
/// advance which those are. This stack has room for [`MAX_GROUPS`] levels many times over.
const STACK_BYTES: usize = 64 << 20;

const MATH_TAGS: &str = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded \
    mphantom msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd";
const MATH_ATTRIBUTES: &str = "display mathvariant stretchy symmetric largeop movablelimits accent \
    accentunder lspace rspace minsize maxsize linethickness displaystyle scriptlevel width height depth";

/// Renders a statement. `pictures` maps each picture's name in the text to its URL.
pub fn render(text: &str, pictures: HashMap<String, String>) -> String {
    let html = thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        builder.spawn_scoped(scope, || try_render(text, pictures)).ok()?.join().ok()?
    });
    html.unwrap_or_else(|| html! { pre { (text) } }.0)
}

/// Returns `None` if the statement exceeds a limit.
fn try_render(text: &str, pictures: HashMap<String, String>) -> Option<String> {
    if text.len() > MAX_STATEMENT_BYTES {
        return None;
    }

    let markdown = dollars::hide_signs(&convert_latex_commands(text));
    let options = Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let tags_in = |html: &str| html.matches('<').count() - html.matches("</").count();
    let mut formula_tags = 0;
    let mut formula = |latex: &str, mode| {
        let event = formula(&dollars::restore_signs(latex), mode);
        if let Event::InlineHtml(mathml) = &event {
            formula_tags += tags_in(mathml);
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
    let dirty = dollars::restore_signs(&dirty);
    let is_within_limits =
        tags_in(&dirty) <= MAX_TAGS + formula_tags && nesting::depth(&dirty).is_some();
    is_within_limits.then(|| sanitize(&dirty, pictures))
}

/// Converts the few LaTeX commands that imported statements often contain and that would spoil a
/// page.
fn convert_latex_commands(text: &str) -> String {
    let line = |line: &str| {
        let inside =
            |command: &str| line.trim().strip_prefix(command)?.split_once('{')?.1.strip_suffix('}');
        if inside("\\problemname").is_some() {
            return String::new();
        }
        let heading =
            inside("\\section").or(inside("\\subsection")).map(|title| format!("\n## {title}\n"));
        let picture = inside("\\includegraphics").map(|name| format!("![](<{name}>)"));
        heading.or(picture).unwrap_or_else(|| line.replace("$$$", "$"))
    };
    text.lines().map(|original| line(original) + "\n").collect()
}

fn formula(latex: &str, display_mode: DisplayMode) -> Event<'static> {
    // The parser recurses and a macro may expand for ever, so large formulas and macros are
    // refused.
    let is_within_limits = latex.len() <= MAX_FORMULA_BYTES
        && latex.matches(['{', '\\', '^', '_']).count() <= MAX_GROUPS
        && !["\\def", "\\let", "\\futurelet", "command"].iter().any(|word| latex.contains(word));

    let convert = || {
        let storage = Storage::new();
        let events =
            pulldown_latex::Parser::new(latex, &storage).collect::<Result<Vec<_>, _>>().ok()?;
        let (mut mathml, config) =
            (String::new(), RenderConfig { display_mode, ..RenderConfig::default() });
        let events = events.into_iter().map(Ok::<_, pulldown_latex::ParserError>);
        pulldown_latex::push_mathml(&mut mathml, events, config).ok()?;

        let mathml = with_end_tags(&mathml);
        (nesting::depth(&mathml)? <= MAX_FORMULA_DEPTH).then_some(mathml)
    };
    match is_within_limits.then(|| std::panic::catch_unwind(convert).ok().flatten()).flatten() {
        Some(mathml) => Event::InlineHtml(mathml.into()),
        None => Event::Code(latex.to_owned().into()),
    }
}

/// Rewrites `<a/>` as `<a></a>`, because HTML honours the short form only in some contexts.
fn with_end_tags(mathml: &str) -> String {
    let closed = |piece: &str| {
        let start = piece.strip_suffix("/>")?;
        let (_, tag) = start.rsplit_once('<').filter(|(_, tag)| !tag.contains('>'))?;
        Some(format!("{start}></{}>", tag.split(' ').next()?))
    };
    mathml
        .split_inclusive("/>")
        .map(|piece| closed(piece).unwrap_or_else(|| piece.into()))
        .collect()
}

fn sanitize(dirty: &str, pictures: HashMap<String, String>) -> String {
    let mut sanitizer = ammonia::Builder::default();
    for tag in MATH_TAGS.split_whitespace() {
        sanitizer.add_tags([tag]).add_tag_attributes(tag, MATH_ATTRIBUTES.split_whitespace());
    }

    let decode = |name: &str| percent_decode_str(name).decode_utf8_lossy().into_owned();
    let pictures: HashMap<_, _> =
        pictures.into_iter().map(|(name, url)| (decode(&name), url)).collect();
    sanitizer.add_url_schemes(["data"]).attribute_filter(move |_, attribute, value| {
        match (attribute, value.trim_start().to_lowercase().starts_with("data:")) {
            ("src", true) => Some(Cow::Borrowed(value)),
            ("src", false) => pictures.get(&decode(value)).map(|url| url.clone().into()),
            ("href" | "cite", true) => None,
            _ => Some(value.into()),
        }
    });
    sanitizer.clean(dirty).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn formulas_become_mathml_and_pictures_are_our_own() {
        let pictures = [("그림 1.png".into(), "/p/0".into())].into();
        let html = render(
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

    #[test]
    fn a_deep_formula_is_shown_as_typed() {
        for level in ["\\sqrt", "\\sqrt[3]", "\\frac a", "\\hat", "\\overset a"] {
            let nested = |depth| render(&format!("${} x$", level.repeat(depth)), HashMap::new());
            assert!(nested(10).contains("<math"), "{level}");
            for depth in [150, MAX_GROUPS, 700] {
                assert!(nested(depth).starts_with("<p><code>"), "{depth} of {level}");
            }
        }
    }

    #[test]
    fn a_deep_statement_is_shown_as_typed() {
        for level in [">", "- ", "<div>", "<b>"] {
            assert!(render(&(level.repeat(5000) + "a"), HashMap::new()).starts_with("<pre>"));
        }
    }

    #[test]
    fn a_long_statement_is_not_taken_for_a_deep_one() {
        let paragraph = "A `vector<int>`, *$a_i \\le 10^9$* and $\\sum_{i<n} x\\,y \\quad \\frac{a}{b} > 0$.\n\n";
        let html = render(&paragraph.repeat(1000), HashMap::new());
        assert_eq!(html.matches("<math").count(), 2000);
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn nothing_that_could_run_is_left(parts in prop::collection::vec(prop::sample::select(vec![
            "$", "$$", "\\text{", "}", "\\frac", "^", "\n\n", "<math>", "<mtext>", "<svg>", "<table>", "<style>",
            "<script>", "<img src=x onerror=go()>", "[a](javascript:go())", "<form>", "<!--", "`", "\\left(",
        ]), 0..12)) {
            let html = render(&parts.concat(), HashMap::new());
            for tag in html.split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
                let is_active = ["script", "style", "svg", "form", "onerror", "src="].iter().any(|word| tag.contains(word));
                prop_assert!(!is_active, "{}", html);
            }
        }
    }
}
