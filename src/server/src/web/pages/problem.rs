//! A problem's page: its statement and samples, beside the editor.

use axum::response::{Html, IntoResponse};
use maud::{Markup, PreEscaped, html};
use serde::Deserialize;
use tribunal_report::case::arguments;
use tribunal_report::catalog::Sample;
use tribunal_report::grade;
use tribunal_report::html::limits_in_words;
use tribunal_report::html::quoted;

use super::editor::{self, Draft};
use super::layout::Page;
use super::listing;
use super::parts::{self, problem_address};
use super::visit::Visitor;
use crate::service::{Answer, Query, Service, Version};
use crate::web::Lane;
use crate::web::request::{Asked, Named, query_text};
use crate::web::response::no_such_route;
use crate::web::statement;

#[derive(Default, Deserialize)]
pub(crate) struct Wishes {
    /// The code of the statement's language.
    statement: Option<String>,
    assignment: Option<String>,
    /// A submission whose code the editor starts with.
    from: Option<i64>,
}

pub async fn page(
    visitor: Visitor,
    Named(id): Named<String>,
    Asked(wishes): Asked<Wishes>,
) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Reading, move |service, visitor| {
        let mut draft =
            wishes.from.map_or(Ok(Draft::default()), |from| Draft::of(service, visitor, from))?;
        draft.assignment = wishes.assignment;
        with_draft(service, visitor, &id, wishes.statement.as_deref(), &draft)
    });
    page.await
}

pub(crate) fn with_draft(
    service: &Service,
    visitor: &Visitor,
    id: &str,
    code: Option<&str>,
    draft: &Draft,
) -> Answer<Page> {
    let version = service.problem(&visitor.user, id)?;
    let description = &version.description;
    let own = Query {
        problem: Some(version.id().into()),
        user: Some(visitor.user.name.clone()),
        limit: Some(5),
        ..Query::default()
    };
    let recent = service.submissions(&visitor.user, &own)?.submissions;

    let body = html! {
        header {
            h1 { (version.title()) }
            p {
                (limits_in_words(&description.summary.limits))
                @for rule in &description.rules { " · " (rule) }
                @if description.is_interactive { " · interactive" }
            }
        }
        div.halves {
            section.statement {
                (translations(&version, code))
                (statement_of(&version, code))
                (groups(&version))
                @for (at, sample) in description.samples.iter().enumerate() { (sample_of(&version, at, sample)) }
            }
            div {
                (editor::editor(service, visitor, &version, draft)?)
                @if !recent.is_empty() {
                    section {
                        h2 { "Your latest submissions" }
                        (listing::brief(&recent))
                        p { a href=(parts::listing_address(&[("problem", version.id())])) { "All submissions to this problem" } }
                    }
                }
            }
        }
    };
    Ok(Page::new(version.title(), "/", body))
}

fn translations(version: &Version, shown: Option<&str>) -> Markup {
    html! {
        @if version.statements.len() > 1 {
            nav.translations aria-label="The statement's language" {
                @for code in version.statements.iter().map(|it| it.code.as_deref()) {
                    a href={ "?" (query_text(&[("statement", code)])) } aria-current=[(code == shown).then_some("true")] { (code.unwrap_or("default")) }
                }
            }
        }
    }
}

fn statement_of(version: &Version, code: Option<&str>) -> Markup {
    let wanted = version.statements.iter().find(|it| it.code.as_deref() == code);
    let Some(chosen) = wanted.or(version.statements.first()) else {
        return html! { p.empty { "This problem has no statement." } };
    };

    let made = chosen.html.get_or_init(|| {
        let address = |at| format!("{}/pictures/{at}", problem_address(version.id()));
        let pictures =
            version.pictures.iter().enumerate().map(|(at, it)| (it.name.clone(), address(at)));
        let text =
            chosen.text.strip_prefix(&format!("# {}\n", version.title())).unwrap_or(&chosen.text);
        statement::statement(text, pictures.collect())
    });
    html! { div.prose lang=[&chosen.code] { (PreEscaped(made)) } }
}

fn groups(version: &Version) -> Markup {
    let rows = html! {
        @for it in &version.blank.groups { tr { td { (it.name) } td { (it.total) } td { (parts::points(it.max_score)) } } }
    };
    html! { @if !version.blank.groups.is_empty() { h2 { "Points" } (parts::table(&["Group", "Cases", "Points"], rows)) } }
}

fn sample_of(version: &Version, at: usize, sample: &Sample) -> Markup {
    let part = |title: &str, text: &str| html! { div.copyable { h3 { (title) } (quoted(text, usize::MAX)) } };
    let address = format!("{}/samples/{at}", problem_address(version.id()));
    let is_interactive = version.description.is_interactive;

    html! {
        h2 { "Sample " (at + 1) }
        div.parts {
            @if !sample.args.is_empty() { (part("Arguments", &arguments(&sample.args))) }
            @for file in &sample.files { (part(&format!("The file {}", file.name), &file.text)) }
            @if !sample.input.is_empty() { (part(if is_interactive { "The interactor's input" } else { "Input" }, &sample.input)) }
            @if !is_interactive { (part("Output", &sample.expected)) }
            @for file in &sample.outputs { (part(&format!("It writes {}", file.name), &file.text)) }
        }
        @if let Some(code) = sample.exit_code { p { "It must exit with code " (code) "." } }
        @if let Some(ms) = sample.time_ms { p { "Its time limit is " (grade::time(ms)) "." } }
        @if sample.truncated {
            p { "Only its start is shown. Here are the whole " a href={ (address) "/input" } { "input" } " and " a href={ (address) "/output" } { "output" } "." }
        }
    }
}

pub(crate) async fn picture(
    visitor: Visitor,
    Named((id, number)): Named<(String, usize)>,
) -> Answer<impl IntoResponse> {
    let found = visitor.call(Lane::Reading, move |service, user| {
        let version = service.problem(user, &id)?;
        let picture = version.pictures.get(number).ok_or_else(no_such_route)?;
        let kind = match picture.extension.as_str() {
            "svg" => "image/svg+xml".into(),
            "jpg" => "image/jpeg".into(),
            other => format!("image/{other}"),
        };
        Ok((kind, picture.content.bytes()?.into_owned()))
    });

    // An SVG that is opened by itself could run a script.
    let (kind, bytes) = found.await?;
    let policy = "default-src 'none'; style-src 'unsafe-inline'; sandbox";
    Ok(([("content-type", kind), ("content-security-policy", policy.into())], bytes))
}

pub async fn sample(
    visitor: Visitor,
    Named((id, number, side)): Named<(String, usize, String)>,
) -> Answer<impl IntoResponse> {
    let bytes = visitor.call(Lane::Bulk, move |service, user| {
        let version = service.problem(user, &id)?;
        let file = version.samples().nth(number).and_then(|it| match side.as_str() {
            "input" => Some(&it.input),
            "output" => it.answer.as_ref(),
            _ => None,
        });
        Ok(file.ok_or_else(no_such_route)?.bytes()?.into_owned())
    });
    Ok(([("content-type", "text/plain; charset=utf-8")], bytes.await?))
}
