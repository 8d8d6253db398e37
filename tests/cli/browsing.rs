//! The class report in a real browser.

use serde_json::{Value, json};

use crate::batching::{HALF, RIGHT, course};
use crate::test_dir::skip;

const MARKUP: &str = "<img src=x onerror=document.title=1>";

/// Uses the page as a teacher would, and leaves what it saw in the page.
const VISIT: &str = r##"<script>{
    const one = (selector) => document.querySelector(selector);
    const names = () => [...document.querySelectorAll("#grid tbody th")].filter((it) => it.offsetParent).map((it) => it.textContent);
    const set = (selector, value, event) => { one(selector).value = value; one(selector).dispatchEvent(new Event(event)); return names(); };
    const sorted = () => { one("#grid th:last-child button").click(); return names(); };
    const seen = { first: names(), up: sorted(), down: sorted(), searched: set("#search", "AN", "input") };
    set("#search", "", "input");
    one("[data-result=AC]").focus();
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowDown", bubbles: true }));
    seen.below = document.activeElement.closest("tr").cells[0].textContent;
    seen.wrong = set("#result", "WA", "change");
    one("[data-open=s0-0]").click();
    Object.assign(seen, {
        who: one("dialog[open] #who").textContent, output: one("dialog ins").textContent,
        source: one("dialog article > details:last-child pre").textContent,
        bars: document.querySelectorAll("dialog .bar").length, chart: one(".chart tr").textContent,
        images: document.images.length, title: document.title,
    });
    const escaped = JSON.stringify(seen).replace(/[<>&]/g, (c) => "\\u00" + c.charCodeAt(0).toString(16));
    document.body.textContent = "SEEN" + escaped + "SEEN";
}</script>"##;

#[test]
fn the_report_sorts_filters_and_keeps_markup_as_text() {
    let names = ["chromium", "chromium-browser", "google-chrome"];
    let Some(browser) = names.into_iter().find(|name| which::which(name).is_ok()) else {
        return skip("Chromium");
    };
    let dir = course();
    let source = format!("#!/bin/sh\necho '</script>{MARKUP}' # <!--");
    dir.file(&format!("class/{MARKUP}.sh"), &source)
        .file("class/ann.sh", RIGHT)
        .file("class/bo.sh", HALF);
    dir.run("batch class --out out --problem other --partial").exits(0);
    dir.file("visit.html", dir.read("out/report.html") + VISIT);
    let page = dir.tool(&format!(
        "{browser} --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --user-data-dir=profile {} --dump-dom file://{}",
        if rustix::process::geteuid().is_root() { "--no-sandbox" } else { "" },
        dir.at("visit.html")
    ));
    let seen = page.split("SEEN").nth(1).unwrap();
    let wanted = json!({
        "first": [MARKUP, "ann", "bo"], "up": [MARKUP, "bo", "ann"], "down": ["ann", "bo", MARKUP],
        "searched": ["ann"], "below": "bo", "wrong": ["bo", MARKUP], "who": MARKUP,
        "output": format!("+  1 </script>{MARKUP}"), "source": source, "bars": 4, "chart": "secret/12",
        "images": 0, "title": "class",
    });
    assert_eq!(serde_json::from_str::<Value>(seen).unwrap(), wanted);
}
