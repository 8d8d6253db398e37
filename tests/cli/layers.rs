//! The source keeps to the layers that `docs/architecture.md` lays down.

use std::collections::HashMap;
use std::fs;

use crate::test_dir::CHECKOUT;

/// Each file's path under `src/` and its text, apart from those that belong to no layer.
fn sources() -> Vec<(String, String)> {
    let root = format!("{CHECKOUT}/src/");
    let entries = walkdir::WalkDir::new(&root).into_iter().flatten();
    let paths =
        entries.filter_map(|entry| Some(entry.path().to_str()?.strip_prefix(&root)?.to_owned()));

    let is_in_layer = |path: &String| {
        path.ends_with(".rs")
            && !path.contains("skeleton")
            && !["lib.rs", "main.rs", "build.rs"].contains(&&**path)
    };
    let with_text = |path: String| (fs::read_to_string(format!("{root}{path}")).unwrap(), path);
    paths.filter(is_in_layer).map(with_text).map(|(text, path)| (path, text)).collect()
}

fn layer_of(path: &str) -> &str {
    path.split('/').next().unwrap()
}

/// The row of each module in the page's table.
fn rows() -> HashMap<String, usize> {
    let page = fs::read_to_string(format!("{CHECKOUT}/docs/architecture.md")).unwrap();
    let table = page.split("## Modules").nth(1).unwrap().split("\n## ").next().unwrap();
    let rows = table.lines().filter_map(|line| line.strip_prefix("| `")?.split_once("` |"));
    rows.enumerate()
        .flat_map(|(row, (names, _))| names.split("`, `").map(move |it| (it.into(), row)))
        .collect()
}

/// The first word of a path, or of each path in a group such as `{a::{b, c}, d}`.
fn first_words(path: &str) -> Vec<String> {
    let word = |text: &str| {
        text.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    if !path.starts_with('{') {
        return vec![word(path)];
    }

    let (mut words, mut depth) = (Vec::<String>::new(), 0);
    for (at, c) in path.char_indices() {
        depth += i32::from(c == '{') - i32::from(c == '}');
        match (depth, c) {
            (0, _) => break,
            (1, '{' | ',') => words.push(word(&path[at + 1..])),
            _ => {}
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// The modules that a file uses and may not.
fn wrong_imports(path: &str, text: &str) -> Vec<String> {
    let (rows, own) = (rows(), layer_of(path));
    let Some(own_row) = rows.get(own) else { return vec![format!("{own}, which has no row")] };

    // A test module's `super` is its own file, so only the code above it can climb to the root.
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let code = text.split("#[cfg(test)]\nmod ").next().unwrap();
    let to_root = "super::".repeat(depth);
    let paths = text.split("crate::").skip(1).chain(code.split(&to_root).skip(1));

    let mut used: Vec<_> = paths.flat_map(first_words).collect();
    used.retain(|name| {
        name != own && name != "seeded" && rows.get(name).is_none_or(|row| row >= own_row)
    });
    used
}

#[test]
fn imports_run_one_way() {
    let sources = sources();
    assert!(sources.len() > 100);
    for (path, text) in sources {
        assert_eq!(wrong_imports(&path, &text), [""; 0], "{path}");
    }
}

#[test]
fn an_import_against_the_order_is_caught() {
    for (path, text, wrong) in [
        ("judge/a.rs", "use crate::engine::Job;", "engine"),
        ("judge/a.rs", "use crate::{\n    base::{files, text},\n    cli::Context,\n};", "cli"),
        ("judge/a.rs", "let x = super::super::report::json();", "report"),
        ("judge/mod.rs", "use super::batch;", "batch"),
        ("compare/a.rs", "use crate::shape::Shape;", "shape"),
        ("judge/a.rs", "use crate::novel::Thing;", "novel"),
        ("novel/a.rs", "", "novel, which has no row"),
    ] {
        assert_eq!(wrong_imports(path, text), [wrong], "{text}");
    }
    assert!(
        wrong_imports("judge/a.rs", "use super::b; use crate::{base, sandbox::Exit};").is_empty()
    );
}

#[test]
fn only_the_outer_layers_print_or_name_a_flag() {
    let help = crate::test_dir::TestDir::new().run("completions fish").stdout;
    let words: Vec<_> = help.split_whitespace().collect();
    let mut flags: Vec<_> =
        words.windows(2).filter(|it| it[0] == "-l").map(|it| format!("--{}", it[1])).collect();
    // Compilers and testlib have these too.
    flags.retain(|flag| !["--version", "--group"].contains(&flag.as_str()));
    assert!(flags.contains(&"--allow-read".into()));

    for (path, text) in
        sources().iter().filter(|(path, _)| !["cli", "report"].contains(&layer_of(path)))
    {
        let code: String =
            text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        for forbidden in
            flags.iter().map(String::as_str).chain(["println!", "print!(", "stderr()."])
        {
            assert!(!code.contains(forbidden), "{path} has {forbidden}");
        }
    }
}

#[test]
fn every_module_says_what_it_is_for() {
    for (path, text) in sources().iter().filter(|(path, _)| !path.ends_with("tests.rs")) {
        assert!(text.starts_with("//! "), "{path}");
    }
}
