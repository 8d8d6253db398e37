//! Tribunal's web site: accounts, submissions and marks for many people, as pages and as a JSON API.
//!
//! # Layers
//!
//! Each layer calls only the one below it.
//!
//! | Module | Job |
//! |---|---|
//! | [`web`] | HTTP. A handler parses a request, calls one operation and formats the result |
//! | [`service`] | The operations. Each takes the user who asks, and decides what they may see and do |
//! | [`store`] | The SQLite database. All SQL is here |
//!
//! Problems and assignments are not in the database. They are files that people edit while the
//! server runs, and `service/library` keeps the last good version of each.
//!
//! A submission is stored by `service/intake.rs`, graded by `service/grading.rs`, and shown through
//! `service/submissions.rs`, which decides how much of its grade each user sees. Only `web` is
//! asynchronous: everything else blocks, and a handler runs it on a thread pool called a lane.
//!
//! # Adding a route
//!
//! 1. Add a method to `Service`, in the file of `service/` for its subject. It takes `user: &User`,
//!    returns a `ServiceResult`, and checks access itself, with `require_admin`,
//!    `visible_submission` or the library's `visible_problem`. New SQL goes in a method of `Store`.
//! 2. Write a handler that calls it. Take `Path`, `Query` and `Json` from `web/request.rs` and not
//!    from axum, because ours enforce the size limits. `web/lanes.rs` says which lane to choose.
//!    - For the API, it goes in `web/api/`, takes a `Caller`, and has a `#[utoipa::path]` attribute.
//!      List it in `documented_routes` in `web/api/mod.rs`. `problem` in `web/api/catalog.rs` is a
//!      short one to copy.
//!    - For a page, it goes in `web/pages/`, takes a `Visitor`, and builds a `Page` inside
//!      `visitor.page`. List it in `router` in `web/pages/mod.rs`. A handler that changes something
//!      also takes a `Form`, which checks the token that `visitor.csrf_field()` put into the form.
//! 3. Add the route to `ROUTES` in `tests/cli/serving/access.rs`, with the status that each kind of
//!    user gets. A test fails until you do. Describe an API route in `docs/api.md` too.

#![forbid(unsafe_code)]

pub mod service;
pub mod store;
pub mod web;
