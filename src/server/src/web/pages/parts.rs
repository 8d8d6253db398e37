//! Small pieces that several pages share.

use jiff::Timestamp;
use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_course::assignment::Lateness;
use tribunal_course::assignment::standings::{LiveMark, Standing};
use tribunal_report::html::{badge, render};

use crate::service::{Phase, Refusal, Seen, Status};
use crate::store::Announcement;
use crate::web::request::query_text;

/// One part of an address, whatever characters it has.
fn segment(name: &str) -> String {
    const SPELLED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, SPELLED).to_string()
}

pub(crate) fn problem_address(id: &str) -> String {
    format!("/problems/{}", segment(id))
}

pub(crate) fn assignment_address(id: &str) -> String {
    format!("/assignments/{}", segment(id))
}

pub(crate) fn listing_address(filters: &[(&str, &str)]) -> String {
    format!("/submissions?{}", query_text(&filters))
}

/// With the characters that a browser would hide spelled out, for what programs wrote.
pub(crate) fn spelled(markup: &Markup) -> Markup {
    PreEscaped(render(markup))
}

/// A message, which starts in lower case and has no full stop, as a sentence.
pub(crate) fn sentence(message: &str) -> String {
    let message = text::block(message);
    let word = message.split(' ').next().unwrap_or_default();
    // A name keeps its own letter case.
    let is_word = word.bytes().all(|it| it.is_ascii_lowercase()) && !word.is_empty();
    let start = if is_word { message[..1].to_uppercase() + &message[1..] } else { message };
    if start.ends_with(['?', '.']) { start } else { start + "." }
}

pub(crate) fn alert(refusal: Option<&Refusal>) -> Markup {
    html! { @if let Some(refusal) = refusal { p.alert role="alert" { (sentence(&refusal.message)) } } }
}

/// The script puts it into the reader's time zone.
pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(format!("{at:.3}")) { (at.strftime("%Y-%m-%d %H:%M UTC")) } }
}

/// The same, with how far off it is.
pub(crate) fn deadline(at: Timestamp) -> Markup {
    html! { span.deadline { (time(at)) } }
}

pub fn points(value: f64) -> String {
    decimal(value, 2)
}

pub(crate) fn phase(phase: Phase) -> Markup {
    let (class, words) = match phase {
        Phase::Unopened => ("JE", "not open yet"),
        Phase::Open => ("AC", "open"),
        Phase::Late => ("TLE", "past due"),
        Phase::Closed => ("", "closed"),
    };
    html! { b.mark.(class) { (words) } }
}

pub fn outcome(seen: &Seen) -> Markup {
    match &seen.graded {
        Some(graded) => badge(graded.verdict),
        None => {
            html! { b.mark { (if seen.status == Status::Running { "running" } else { "queued" }) } }
        }
    }
}

/// It leads to the submission that counts.
pub fn mark(mark: &LiveMark, most: f64) -> Markup {
    let class = match mark.standing {
        Standing::Missing | Standing::Waiting => "",
        Standing::JudgeError => "JE",
        Standing::Scored(score) if score >= most => "AC",
        Standing::Scored(score) if score > 0.0 => "TLE",
        Standing::Scored(_) => "WA",
    };
    let shown = html! { b.mark.(class) { (mark.standing) } };

    html! {
        @if let Some(counted) = mark.counted { a.plain href={ "/submissions/" (counted.id) } { (shown) } } @else { (shown) }
        @match mark.lateness {
            Lateness::Days(days, percent) => small { (text::count(days as usize, "day")) " late, −" (points(percent)) "%" },
            Lateness::Closed => small { "after it closed" },
            Lateness::None | Lateness::Unknown(_) => {},
        }
        @if let Some(note) = &mark.note { small { (note) } }
    }
}

pub(crate) fn announcements<'a>(all: impl IntoIterator<Item = &'a Announcement>) -> Markup {
    html! {
        @for it in all {
            div.announcement {
                p { (it.text) }
                small { (time(it.posted_at)) @if let Some(id) = &it.assignment { " · " (id) } }
            }
        }
    }
}

pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table { thead { tr { @for it in headings { th scope="col" { (it) } } } } tbody { (rows) } }
        }
    }
}

/// `options` are values with their words.
pub(crate) fn choice<'a>(
    name: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        select name=(name) {
            @for (value, words) in options { option value=(value) selected[value == chosen] { (words) } }
        }
    }
}
