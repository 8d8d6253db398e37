//! The admin's page for managing accounts.

use axum::response::Html;
use maud::{Markup, html};
use tribunal_base::text;
use tribunal_course::batch::Roster;

use super::form::Form;
use super::layout::Page;
use super::parts;
use super::session::Visitor;
use crate::service::{Credentials, ErrorKind, Service, ServiceError, ServiceResult};
use crate::web::Lane;

pub async fn page(visitor: Visitor) -> ServiceResult<Html<String>> {
    visitor.page(Lane::Reading, |service, visitor| people_page(service, visitor, html! {})).await
}

pub(crate) async fn change(visitor: Visitor, form: Form) -> ServiceResult<Html<String>> {
    let page = visitor.page(Lane::Bulk, move |service, visitor| {
        let accounts = service.accounts_for(&visitor.user)?;
        let notice = if let Some(name) = form.non_empty("remove") {
            let user = service.remove_account(&visitor.user, &name)?;
            html! { p.done role="status" { (user.name) " is removed. Their submissions are kept." } }
        } else if let Some(name) = form.non_empty("reset") {
            passwords(&[accounts.reset(&name)?])
        } else if let Some(file) = form.files.first() {
            let invalid = |error: tribunal_base::error::Error| ServiceError::new(ErrorKind::Invalid, format!("{error}; it must be CSV in UTF-8"));
            let enrolled = accounts.enrol(&Roster::parse(&file.name, &file.content, None).map_err(invalid)?)?;
            html! {
                (passwords(&enrolled.users))
                @if !enrolled.existing.is_empty() { p.done role="status" { (text::count(enrolled.existing.len(), "account")) " existed already: " (enrolled.existing.join(", ")) "." } }
                @for row in &enrolled.passed_over { p.doubt role="status" { (row) } }
            }
        } else {
            passwords(&[accounts.add(form.get("name"), Some(form.get("full_name")), form.non_empty("admin").is_some())?])
        };
        people_page(service, visitor, notice)
    });
    page.await
}

fn passwords(new: &[Credentials]) -> Markup {
    let rows = html! {
        @for account in new { tr { td { (account.name) } td { (account.full_name.as_deref().unwrap_or_default()) } td { code { (account.password) } } } }
    };
    html! {
        @if !new.is_empty() {
            section #passwords {
                h2 { "New passwords" }
                p.done role="status" { "Hand these out now. They are not shown again." }
                (parts::table(&["Name", "Full name", "Password"], rows))
            }
        }
    }
}

fn people_page(service: &Service, visitor: &Visitor, notice: Markup) -> ServiceResult<Page> {
    let users = service.accounts_for(&visitor.user)?.list()?;
    let rows = html! {
        @for user in &users {
            tr {
                td {
                    a href=(parts::listing_url(&[("user", &user.name)])) { (user.name) }
                    @if user.is_admin { " " b.mark { "admin" } }
                    @if let Some(name) = &user.full_name { small { (name) } }
                }
                td.actions {
                    @if user.id != visitor.user.id {
                        button name="reset" value=(user.name) data-confirm={ "Give " (user.name) " a new password, and end their sessions?" } { "Reset" }
                        " "
                        button name="remove" value=(user.name) data-confirm={ "Remove " (user.name) "?" } { "Remove" }
                    }
                }
            }
        }
    };

    let body = html! {
        header { h1 { "People" } }
        (notice)
        div.columns {
            section {
                h2 { (text::count(users.len(), "account")) }
                form method="post" { (visitor.csrf_field()) (parts::table(&["Name", "Actions"], rows)) }
            }
            aside {
                section {
                    h2 { "Add one" }
                    form #add .fields method="post" {
                        (visitor.csrf_field())
                        label { "Name to sign in with" input name="name" required autocapitalize="none" autocomplete="off"; }
                        label { "Full name, if you like" input name="full_name" autocomplete="off"; }
                        label.tick { input type="checkbox" name="admin"; "An admin, who sees everything" }
                        button.primary { "Add" }
                    }
                }
                section {
                    h2 { "Add a class" }
                    form.fields method="post" enctype="multipart/form-data" data-busy="Adding…" {
                        (visitor.csrf_field())
                        label { "A course system's CSV export, or a name on each line" input type="file" name="roster" required; }
                        button { "Add them" }
                    }
                }
            }
        }
    };
    Ok(Page::new("People", "/admin/people", body))
}
