//! The site's style sheet, script and icon.
//!
//! Their URLs contain a hash of the style sheet and the script, so browsers may cache them for
//! ever.

use std::sync::LazyLock;

use axum::response::IntoResponse;
use tribunal_base::digest::Hasher;
use tribunal_report::html;

use crate::service::ServiceResult;
use crate::web::request::Path;
use crate::web::response::no_such_route;

const STYLE: &str = include_str!("site.css");
const SCRIPT: &str = include_str!("site.js");
const ICON: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#2559c7"/><path d="M4 4h8v2H9v7H7V6H4z" fill="#fff"/></svg>"##;

pub fn url(name: &str) -> String {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        Hasher::default().add(html::STYLE).add(STYLE).add(SCRIPT).finish().short()
    });
    format!("/assets/{name}?{}", &VERSION[..8])
}

pub async fn file(Path(name): Path<String>) -> ServiceResult<impl IntoResponse> {
    let (content_type, text) = match name.as_str() {
        "site.css" => ("text/css; charset=utf-8", [html::STYLE, STYLE].concat()),
        "site.js" => ("text/javascript; charset=utf-8", SCRIPT.into()),
        "icon.svg" => ("image/svg+xml", ICON.into()),
        _ => return Err(no_such_route()),
    };
    Ok(([("content-type", content_type), ("cache-control", "max-age=31536000, immutable")], text))
}
