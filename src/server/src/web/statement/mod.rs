//! A statement as HTML. It is a stranger's Markdown, so all that comes of it is cleaned, the MathML
//! of its formulas too.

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

/// A longer statement, or a longer or deeper formula, is shown as it was typed.
const LONGEST: usize = 1 << 20;
const LONGEST_FORMULA: usize = 4000;
const MAX_GROUPS: usize = 300;
const DEEPEST_FORMULA: usize = 64;
const MAX_TAGS: usize = 20_000;
/// The parser of formulas recurses for each command that is another's argument, and only it knows
/// which those are. This is room for [`MAX_GROUPS`] of them many times over.
const STACK: usize = 64 << 20;

const MATH_TAGS: &str = "math mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle merror mpadded \
    mphantom msub msup msubsup munder mover munderover mmultiscripts mprescripts mtable mtr mtd";
const MATH_ATTRIBUTES: &str = "display mathvariant stretchy symmetric largeop movablelimits accent \
    accentunder lspace rspace minsize maxsize linethickness displaystyle scriptlevel width height depth";

/// `pictures` gives the address of each picture by the name that the text has for it.
pub fn statement(text: &str, pictures: HashMap<String, String>) -> String {
    let made = thread::scope(|scope| {
        let roomy = thread::Builder::new().stack_size(STACK);
        roomy.spawn_scoped(scope, || rendered(text, pictures)).ok()?.join().ok()?
    });
    made.unwrap_or_else(|| html! { pre { (text) } }.0)
}

/// `None` if the statement passes a limit.
fn rendered(text: &str, pictures: HashMap<String, String>) -> Option<String> {
    if text.len() > LONGEST {
        return None;
    }

    let markdown = dollars::hidden(&markdown_for(text));
    let options = Options::ENABLE_MATH | Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let tags_in = |html: &str| html.matches('<').count() - html.matches("</").count();
    let mut our_tags = 0;
    let mut formula = |latex: &str, mode| {
        let event = formula(&dollars::restored(latex), mode);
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
    let dirty = dollars::restored(&dirty);
    let is_plain = tags_in(&dirty) <= MAX_TAGS + our_tags && nesting::depth(&dirty).is_some();
    is_plain.then(|| cleaned(&dirty, pictures))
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
        && latex.matches(['{', '\\', '^', '_']).count() <= MAX_GROUPS
        && !["\\def", "\\let", "\\futurelet", "command"].iter().any(|it| latex.contains(it));

    let convert = || {
        let storage = Storage::new();
        let events =
            pulldown_latex::Parser::new(latex, &storage).collect::<Result<Vec<_>, _>>().ok()?;
        let (mut mathml, config) =
            (String::new(), RenderConfig { display_mode, ..RenderConfig::default() });
        let events = events.into_iter().map(Ok::<_, pulldown_latex::ParserError>);
        pulldown_latex::push_mathml(&mut mathml, events, config).ok()?;

        let mathml = with_end_tags(&mathml);
        (nesting::depth(&mathml)? <= DEEPEST_FORMULA).then_some(mathml)
    };
    match is_tame.then(|| std::panic::catch_unwind(convert).ok().flatten()).flatten() {
        Some(mathml) => Event::InlineHtml(mathml.into()),
        None => Event::Code(latex.to_owned().into()),
    }
}

/// Writes `<a/>` as `<a></a>`, which closes the element wherever it stands.
fn with_end_tags(mathml: &str) -> String {
    let closed = |piece: &str| {
        let start = piece.strip_suffix("/>")?;
        let tag = start.rsplit_once('<').map(|it| it.1).filter(|it| !it.contains('>'))?;
        Some(format!("{start}></{}>", tag.split(' ').next()?))
    };
    mathml.split_inclusive("/>").map(|it| closed(it).unwrap_or_else(|| it.into())).collect()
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

    #[test]
    fn a_deep_formula_is_shown_as_typed() {
        for level in ["\\sqrt", "\\sqrt[3]", "\\frac a", "\\hat", "\\overset a"] {
            let nested = |depth| statement(&format!("${} x$", level.repeat(depth)), HashMap::new());
            assert!(nested(10).contains("<math"), "{level}");
            for depth in [150, MAX_GROUPS, 700] {
                assert!(nested(depth).starts_with("<p><code>"), "{depth} of {level}");
            }
        }
    }

    #[test]
    fn a_deep_statement_is_shown_as_typed() {
        for level in [">", "- ", "<div>", "<b>"] {
            assert!(statement(&(level.repeat(5000) + "a"), HashMap::new()).starts_with("<pre>"));
        }
    }

    #[test]
    fn a_long_statement_is_not_taken_for_a_deep_one() {
        let paragraph = "A `vector<int>`, *$a_i \\le 10^9$* and $\\sum_{i<n} x\\,y \\quad \\frac{a}{b} > 0$.\n\n";
        let html = statement(&paragraph.repeat(1000), HashMap::new());
        assert_eq!(html.matches("<math").count(), 2000);
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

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
