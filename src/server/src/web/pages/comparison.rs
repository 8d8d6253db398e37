//! What changed between two submissions.

use std::collections::BTreeSet;
use std::time::Duration;

use axum::response::Html;
use maud::{Markup, html};
use serde::Deserialize;
use similar::{ChangeTag, TextDiff};
use tribunal_base::text;

use super::layout::Page;
use super::parts;
use super::visit::Visitor;
use crate::service::Answer;
use crate::store::SubmittedFile;
use crate::web::Lane;
use crate::web::request::{Asked, Named};

const MAX_LINES: usize = 3000;
/// For each file. After it the diff is still right, but longer than it need be.
const PATIENCE: Duration = Duration::from_millis(20);

#[derive(Deserialize)]
pub(crate) struct Other {
    with: i64,
}

pub async fn page(
    visitor: Visitor,
    Named(id): Named<i64>,
    Asked(other): Asked<Other>,
) -> Answer<Html<String>> {
    let page = visitor.page(Lane::Bulk, move |service, visitor| {
        let (user, ids) = (&visitor.user, [id.min(other.with), id.max(other.with)]);
        let [old, new] = ids.map(|id| service.files(user, id));
        let (mut old, new) = (old?, new?);
        // A single file is the program, whatever it is called.
        if let ([old], [new]) = (&mut old[..], &new[..]) {
            old.name.clone_from(&new.name);
        }

        let names: BTreeSet<_> = old.iter().chain(&new).map(|it| &it.name).collect();
        let named = |id: i64| Answer::Ok(html! { a href={ "/submissions/" (id) } { "#" (id) } " " (parts::outcome(&service.submission(user, id)?)) });
        let body = html! {
            header { h1 { "What changed" } p { "From " (named(ids[0])?) " to " (named(ids[1])?) } }
            section { @for name in names { (parts::spelled(&changes(name, &content(&old, name), &content(&new, name)))) } }
        };
        Ok(Page::new("What changed", "/submissions", body))
    });
    page.await
}

fn content(files: &[SubmittedFile], name: &str) -> String {
    let file = files.iter().find(|it| it.name == name);
    file.map(|it| text::from_bytes(&it.content).replace("\r\n", "\n")).unwrap_or_default()
}

fn changes(name: &str, old: &str, new: &str) -> Markup {
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let hunks = diff.grouped_ops(3);
    let lines = hunks
        .iter()
        .flat_map(|hunk| hunk.iter().flat_map(|op| diff.iter_changes(op)).map(Some).chain([None]));
    let mut lines: Vec<_> = lines.take(MAX_LINES + 2).collect();
    let is_cut = lines.pop().is_some_and(|last| last.is_some() || lines.len() > MAX_LINES);

    html! {
        h2 { (name) }
        @if hunks.is_empty() { p { "It is the same in both." } } @else {
            pre.diff.edits {
                @for line in lines {
                    @if let Some(line) = line {
                        @let number = line.new_index().or(line.old_index()).unwrap_or_default() + 1;
                        @let shown = |sign: char| html! { i { (format!("{sign} {number:>3} ")) } (line.value().trim_end_matches('\n')) };
                        @match line.tag() {
                            ChangeTag::Equal => span { (shown(' ')) },
                            ChangeTag::Delete => del { (shown('−')) },
                            ChangeTag::Insert => ins { (shown('+')) },
                        }
                    } @else { span.faint { "⋯" } }
                }
            }
            @if is_cut { p { "Only the first " (MAX_LINES) " lines are shown." } }
        }
    }
}
