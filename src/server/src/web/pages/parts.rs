//! Small pieces that several pages share.

use jiff::Timestamp;
use maud::{Markup, PreEscaped, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tribunal_base::text;
use tribunal_base::units::decimal;
use tribunal_course::assignment::Lateness;
use tribunal_course::assignment::standings::{LiveMark, Standing};
use tribunal_report::html::{badge, render};

use crate::service::{Phase, ServiceError, Status, SubmissionView};
use crate::store::Announcement;
use crate::web::request::query_string;

/// Percent-encodes a name as one segment of a URL's path.
fn path_segment(name: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, ESCAPED).to_string()
}

pub(crate) fn problem_url(id: &str) -> String {
    format!("/problems/{}", path_segment(id))
}

pub(crate) fn assignment_url(id: &str) -> String {
    format!("/assignments/{}", path_segment(id))
}

pub(crate) fn listing_url(filters: &[(&str, &str)]) -> String {
    format!("/submissions?{}", query_string(&filters))
}

/// Escapes the characters that a browser would hide. Use it for any markup that quotes a program or
/// its output.
pub(crate) fn escape_invisible(markup: &Markup) -> Markup {
    PreEscaped(render(markup))
}

/// Turns a message, which starts in lower case and has no full stop, into a sentence.
pub(crate) fn sentence(message: &str) -> String {
    let message = text::block(message);
    let word = message.split(' ').next().unwrap_or_default();
    // An identifier such as `two-coins` keeps its letter case.
    let is_word = word.bytes().all(|byte| byte.is_ascii_lowercase()) && !word.is_empty();
    let start = if is_word { message[..1].to_uppercase() + &message[1..] } else { message };
    if start.ends_with(['?', '.']) { start } else { start + "." }
}

pub(crate) fn alert(error: Option<&ServiceError>) -> Markup {
    html! { @if let Some(error) = error { p.alert role="alert" { (sentence(&error.message)) } } }
}

/// Shows a time in UTC, which `site.js` converts to the reader's time zone.
pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(format!("{at:.3}")) { (at.strftime("%Y-%m-%d %H:%M UTC")) } }
}

/// Shows a time to which `site.js` also adds how far away it is.
pub(crate) fn deadline(at: Timestamp) -> Markup {
    html! { span.deadline { (time(at)) } }
}

pub fn points(value: f64) -> String {
    decimal(value, 2)
}

pub(crate) fn phase(phase: Phase) -> Markup {
    let (class, label) = match phase {
        Phase::Unopened => ("JE", "not open yet"),
        Phase::Open => ("AC", "open"),
        Phase::Late => ("TLE", "past due"),
        Phase::Closed => ("", "closed"),
    };
    html! { b.mark.(class) { (label) } }
}

/// Shows a submission's verdict, or its status if it has none yet.
pub fn outcome(submission: &SubmissionView) -> Markup {
    match &submission.grade_summary {
        Some(graded) => badge(graded.verdict),
        None => {
            html! { b.mark { (if submission.status == Status::Running { "running" } else { "queued" }) } }
        }
    }
}

/// Shows a mark, linked to the submission that counts for it.
pub fn mark(mark: &LiveMark, max_points: f64) -> Markup {
    let class = match mark.standing {
        Standing::Missing | Standing::Waiting => "",
        Standing::JudgeError => "JE",
        Standing::Scored(score) if score >= max_points => "AC",
        Standing::Scored(score) if score > 0.0 => "TLE",
        Standing::Scored(_) => "WA",
    };
    let badge = html! { b.mark.(class) { (mark.standing) } };

    html! {
        @if let Some(counted) = mark.counted { a.plain href={ "/submissions/" (counted.id) } { (badge) } } @else { (badge) }
        @match mark.lateness {
            Lateness::Days(days, percent) => small { (text::count(days as usize, "day")) " late, −" (points(percent)) "%" },
            Lateness::Closed => small { "after it closed" },
            Lateness::None | Lateness::Unknown(_) => {},
        }
        @if let Some(note) = &mark.note { small { (note) } }
    }
}

pub(crate) fn announcements<'a>(
    announcements: impl IntoIterator<Item = &'a Announcement>,
) -> Markup {
    html! {
        @for announcement in announcements {
            div.announcement {
                p { (announcement.text) }
                small { (time(announcement.posted_at)) @if let Some(id) = &announcement.assignment { " · " (id) } }
            }
        }
    }
}

pub fn table(headings: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" {
            table { thead { tr { @for heading in headings { th scope="col" { (heading) } } } } tbody { (rows) } }
        }
    }
}

/// Renders a drop-down menu. Each option is a value and its label.
pub(crate) fn select<'a>(
    name: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        select name=(name) {
            @for (value, label) in options { option value=(value) selected[value == chosen] { (label) } }
        }
    }
}
