//! Proposes mistakes in one token: an operator, a number, a name that has an opposite, or a type.

use tribunal_engine::program::Token;

use super::tokens::{Code, Family};
use super::{Edit, Proposals};

pub(crate) const NARROWER: &str = "a narrower number";
const BOUND: &str = "a bound off by one";
const COMPARISON: &str = "a comparison swapped";
const OPERATOR: &str = "an operator swapped";

/// Each binary operator, its replacement, and the kind of mistake.
const INFIX: [(&str, &str, &str); 24] = [
    ("<", "<=", BOUND),
    ("<=", "<", BOUND),
    (">", ">=", BOUND),
    (">=", ">", BOUND),
    ("<", ">", COMPARISON),
    (">", "<", COMPARISON),
    ("<=", "==", COMPARISON),
    (">=", "==", COMPARISON),
    ("==", "!=", COMPARISON),
    ("!=", "==", COMPARISON),
    ("==", ">=", COMPARISON),
    ("!=", ">", COMPARISON),
    ("+", "-", OPERATOR),
    ("-", "+", OPERATOR),
    ("*", "+", OPERATOR),
    ("/", "*", OPERATOR),
    ("//", "/", OPERATOR),
    ("%", "+ 0 *", OPERATOR),
    ("+=", "=", OPERATOR),
    ("-=", "+=", OPERATOR),
    ("&&", "||", OPERATOR),
    ("||", "&&", OPERATOR),
    ("..", "..=", BOUND),
    ("..=", "..", BOUND),
];
/// Pairs of words, either of which may replace the other.
const OPPOSITES: [(&str, &str); 13] = [
    ("min", "max"),
    ("true", "false"),
    ("True", "False"),
    ("break", "continue"),
    ("and", "or"),
    ("any", "all"),
    ("lower_bound", "upper_bound"),
    ("bisect_left", "bisect_right"),
    ("pop_front", "pop_back"),
    ("push_front", "push_back"),
    ("floor", "ceil"),
    ("min_element", "max_element"),
    ("first", "second"),
];

/// Groups of words that belong to one type, each with its narrower form.
fn narrowings(family: Family) -> &'static [&'static [(&'static str, &'static str)]] {
    match family {
        Family::C | Family::Cpp => &[
            &[
                ("long long int", "int"),
                ("long long", "int"),
                ("int64_t", "int32_t"),
                ("uint64_t", "uint32_t"),
                ("long int", "int"),
                ("long", "int"),
            ],
            &[("__int128", "long long"), ("__int128_t", "long long")],
            &[("long double", "float"), ("double", "float")],
        ],
        Family::Java => &[
            &[
                ("long", "int"),
                ("Long", "Integer"),
                ("nextLong", "nextInt"),
                ("parseLong", "parseInt"),
                ("mapToLong", "mapToInt"),
            ],
            &[("double", "float"), ("nextDouble", "nextFloat")],
        ],
        Family::Rust => &[
            &[("i64", "i32"), ("int64", "int32")],
            &[("u64", "u32")],
            &[("i128", "i64"), ("u128", "u64")],
            &[("f64", "f32"), ("float64", "float32")],
            &[("i32", "i16")],
            &[("u32", "u8")],
        ],
        Family::Python => &[],
    }
}

pub fn propose(code: &Code, proposals: &mut Proposals) {
    for at in 0..code.len() {
        let (word, span) = (code.word(at), code.span(at));
        // `>>` is two tokens, since it may close two types.
        let is_shift = word == ">" && [code.before(at), code.word(at + 1)].contains(&">");
        if code.follows_a_value(at) && code.partner(at).is_none() && !is_shift {
            for (_, new, kind) in INFIX.iter().filter(|(old, ..)| *old == word) {
                proposals.add(kind, span.clone(), *new);
            }
        }

        for (one, other) in OPPOSITES.iter().filter(|(one, other)| *one == word || *other == word) {
            proposals.add("the opposite", span.clone(), if word == *one { *other } else { *one });
        }
        if (word == "!" && !code.follows_a_value(at)) || word == "not" {
            proposals.add("a negation dropped", span.clone(), "");
        }

        // The fields of Rust's tuples are numbers too.
        match (code.before(at), word) {
            (".", "0" | "1") => {
                proposals.add("the opposite", span, if word == "0" { "1" } else { "0" })
            }
            (".", _) => {}
            _ => number(code.token(at), proposals),
        }
    }

    code.constants.iter().for_each(|token| number(*token, proposals));
    narrowings(code.family).iter().for_each(|words| narrower(code, words, proposals));
}

/// Replaces "is this letter" with "is not that one", which is the same only if inputs have just two
/// letters.
pub(crate) fn propose_letters(code: &Code, letters: &[u8], proposals: &mut Proposals) {
    for at in (0..code.len()).filter(|&at| ["==", "!="].contains(&code.word(at))) {
        let literal = code.token(at + 1);
        let [b'\'' | b'"', own, b'\'' | b'"'] = *literal.text.trim_start_matches('b').as_bytes()
        else {
            continue;
        };
        let (end, opposite) = (literal.end, if code.word(at) == "==" { "!=" } else { "==" });

        for &other in letters.iter().filter(|letter| **letter != own && letters.contains(&own)) {
            let edits = vec![
                (code.span(at), opposite.into()),
                (end - 2..end - 1, char::from(other).into()),
            ];
            proposals.0.push(("a test of another letter", edits));
        }
    }
}

fn number(token: Token, proposals: &mut Proposals) {
    let (span, word) = (token.span(), token.code().replace(['_', '\''], ""));
    let (digits, suffix) =
        word.split_at(word.find(|c: char| !c.is_ascii_digit()).unwrap_or(word.len()));
    let Ok(value) = digits.parse::<u64>() else { return };

    if let Some(power) = suffix.strip_prefix('e').and_then(|exponent| exponent.parse::<u32>().ok())
    {
        return proposals.add("a smaller constant", span, format!("{value}e{}", power / 2));
    }
    if suffix.starts_with(['.', 'x', 'b', 'o', 'e']) {
        return;
    }

    // Adding one to a large array size or to "infinity" changes nothing, so we shrink those
    // instead.
    if value < 1000 {
        proposals.add(BOUND, span.clone(), format!("{}{suffix}", value + 1));
    } else {
        proposals.add("a smaller constant", span.clone(), format!("{}{suffix}", value / 10));
    }
    if value > 0 {
        proposals.add(BOUND, span, format!("{}{suffix}", value - 1));
    }
}

/// Narrows a type everywhere at once. If the language converts numbers implicitly, it also narrows
/// each place alone.
fn narrower(code: &Code, words: &[(&str, &str)], proposals: &mut Proposals) {
    let mut edits: Vec<Edit> = Vec::new();
    let mut at = 0;
    while at < code.len() {
        let is_here =
            |old: &str| old.split(' ').enumerate().all(|(by, word)| code.word(at + by) == word);
        let found = words.iter().find(|(old, _)| is_here(old));
        let len = found.map_or(1, |(old, _)| old.split(' ').count());
        edits.extend(found.map(|(_, new)| (code.spanning(at..at + len), (*new).into())));
        at += len;
    }

    if code.family != Family::Rust {
        for (span, new) in edits.iter().take(12) {
            proposals.add(NARROWER, span.clone(), new);
        }
    }
    proposals.0.extend((!edits.is_empty()).then_some((NARROWER, edits)));
}
