//! The pages for browsers. They are rendered here and work without scripts; `site.js` only adds
//! live verdicts, drafts and local times.

mod account;
mod admin;
mod assets;
mod assignment;
mod comparison;
mod editor;
mod form;
mod guard;
mod home;
mod layout;
mod listing;
mod parts;
mod people;
mod problem;
mod scoreboard;
mod session;
mod submission;
mod submit;

use axum::routing::{get, post};
use axum::{Router, middleware};

use super::{App, response};

pub(crate) fn router(app: &App) -> Router<App> {
    Router::new()
        .route("/", get(home::page))
        .route("/sign-in", get(account::sign_in_page).post(account::sign_in))
        .route("/sign-out", post(account::sign_out))
        .route("/account", get(account::page))
        .route("/account/password", post(account::change_password))
        .route("/account/token", post(account::new_token))
        .route("/problems/{problem}", get(problem::page).post(submit::submit_or_run))
        .route("/problems/{problem}/pictures/{number}", get(problem::picture))
        .route("/problems/{problem}/samples/{number}/{side}", get(problem::sample))
        .route("/submissions", get(listing::page))
        .route("/submissions/{submission}", get(submission::page))
        .route("/submissions/{submission}/events", get(submission::events))
        .route("/submissions/{submission}/diff", get(comparison::page))
        .route("/submissions/{submission}/counterexample", post(submission::search))
        .route("/assignments/{assignment}", get(assignment::page))
        .route("/assignments/{assignment}/scoreboard", get(scoreboard::page))
        .route("/admin", get(admin::page))
        .route("/admin/people", get(people::page).post(people::change))
        .route("/admin/announcements", post(admin::announce))
        .route("/admin/regrades", post(admin::regrade))
        .route("/admin/regrades/{regrade}", get(admin::regrade_page))
        .route("/admin/assignments/{assignment}", get(assignment::gradebook))
        .route("/admin/assignments/{assignment}/gradebook.csv", get(assignment::gradebook_csv))
        .route("/admin/assignments/{assignment}/sources.zip", get(assignment::sources))
        .route("/admin/assignments/{assignment}/thaw", post(scoreboard::thaw))
        // New pages go above this line, so that the guard covers them.
        .fallback(async || response::no_such_route())
        .method_not_allowed_fallback(response::wrong_method)
        .layer(middleware::from_fn_with_state(app.clone(), guard::guard))
        .route("/assets/{name}", get(assets::file))
}
