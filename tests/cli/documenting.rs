//! The README and the docs say what the product does.

use std::fs;
use std::path::{Path, PathBuf};

use crate::test_dir::{CHECKOUT, TRIBUNAL, TestDir};

fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(Path::new(CHECKOUT).join(folder)).into_iter().flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

fn pages() -> Vec<PathBuf> {
    [files_in("README.md", "md"), files_in("docs", "md")].concat()
}

/// Returns a line's words without the measurements and the sandbox level, which vary by machine.
fn steady(line: &str) -> String {
    let line = line.replace("landlock", "namespaces");
    let mut words: Vec<&str> = Vec::new();
    for word in line.split_whitespace() {
        let is_measured = ["ms", "s", "MiB"].contains(&word)
            && words.last().is_some_and(|last| word == "ms" || last.contains('.'));
        if is_measured { words.truncate(words.len() - 1) } else { words.push(word) }
    }
    words.join(" ")
}

fn fits(shown: &[String], printed: &[String]) -> bool {
    match shown {
        [] => printed.is_empty(),
        [gap, rest @ ..] if gap == "..." => {
            (0..=printed.len()).any(|at| fits(rest, &printed[at..]))
        }
        [line, rest @ ..] => printed.first() == Some(line) && fits(rest, &printed[1..]),
    }
}

#[test]
fn every_command_prints_what_its_page_shows() {
    let mut commands = 0;
    for page in pages() {
        let dir = TestDir::new();
        dir.link("docs", &format!("{CHECKOUT}/docs")).link("bin/tribunal", TRIBUNAL);
        for block in fs::read_to_string(&page).unwrap().split("```").skip(1).step_by(2) {
            let (kind, text) = block.split_once('\n').unwrap();
            if let Some((_, name)) = kind.split_once(" title=") {
                dir.file(name, text);
            }
            for step in format!("\n{text}").split("\n$ ").skip(1).filter(|_| kind == "console") {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                let command = command.replace("cargo run --release -q --", "tribunal");
                let script = format!("PATH=$PWD/bin:$PATH; exec 2>&1; {command}");
                let printed = dir.run_under(&["sh", "-c", &script], "").stdout;
                let lines = |text: &str| text.lines().map(steady).collect::<Vec<_>>();
                assert!(
                    fits(&lines(shown), &lines(&printed)),
                    "{}: {command}\n{printed}",
                    page.display()
                );
                commands += 1;
            }
        }
    }
    assert!(commands > 15);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let target = String::from_utf8_lossy(&fs::read(target).expect(link)).to_lowercase();
            assert!(
                file.ends_with(".png")
                    || target.contains(&format!("# {}", anchor.replace('-', " "))),
                "{link}"
            );
        }
    }
}
