//! The frame around every page.

use axum::response::Html;
use maud::{DOCTYPE, Markup, html};

use super::assets;
use super::visit::Visitor;

pub(crate) struct Page {
    title: String,
    /// The address in the menu that it belongs under.
    section: &'static str,
    body: Markup,
    /// Whether it shows work in progress, so that a browser without scripts loads it again.
    pub is_passing: bool,
}

impl Page {
    pub fn new(title: &str, section: &'static str, body: Markup) -> Self {
        Self { title: title.into(), section, body, is_passing: false }
    }
}

pub(crate) fn framed(visitor: Option<&Visitor>, page: Page) -> Html<String> {
    let link = |address: &str, words: &str| {
        html! { a href=(address) aria-current=[(page.section == address).then_some("page")] { (words) } }
    };

    let whole = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width,initial-scale=1";
                title { (page.title) " · Tribunal" }
                link rel="icon" href=(assets::address("icon.svg"));
                link rel="stylesheet" href=(assets::address("site.css"));
                script type="module" src=(assets::address("site.js")) {}
                @if page.is_passing { noscript { meta http-equiv="refresh" content="2"; } }
            }
            body.site {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    nav aria-label="Main" {
                        a.brand href="/" { "Tribunal" }
                        @if let Some(visitor) = visitor {
                            (link("/", "Problems"))
                            (link("/submissions", "Submissions"))
                            @if visitor.user.is_admin {
                                (link("/admin", "Admin"))
                                (link("/admin/people", "People"))
                            }
                            span.own {
                                (link("/account", &visitor.user.name))
                                form #sign-out method="post" action="/sign-out" { (visitor.check()) button { "Sign out" } }
                            }
                        }
                    }
                }
                main #main {
                    @if visitor.is_some_and(|visitor| !visitor.user.has_password) {
                        p.concerns { "Your first password was good for one sign-in. " a href="/account" { "Choose your own" } " before you sign out." }
                    }
                    (page.body)
                }
            }
        }
    };
    Html(whole.0)
}
