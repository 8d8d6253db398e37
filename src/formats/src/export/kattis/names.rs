//! Makes names that Kattis's format allows for files and folders.

/// Replaces the characters that the format does not allow.
pub fn plain(name: &str) -> String {
    let part = |part: &str| {
        let part = part.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "_");
        if part.starts_with(['.', '-']) { format!("_{part}") } else { part }
    };
    name.split('/').map(part).collect::<Vec<_>>().join("/")
}

/// Like [`plain`], but joins the folders below `secret/` into one name.
pub fn flat(name: &str) -> String {
    plain(name.trim_start_matches("secret/").trim_matches('/')).replace('/', "-")
}
