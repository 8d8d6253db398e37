//! One submission as HTML, for the report and for the student's own page.

use std::fmt::Write;

use super::cell;
use crate::base::units::{KIB, decimal};
use crate::base::{files, text};
use crate::batch::{Column, Mark, Status};
use crate::compare::{DiffLine, Side};
use crate::judge::{CaseResult, Grade};
use crate::report::grade::{memory, time};
use crate::report::markup::Escaped;

/// These keep the page of a large class small. `results.json` has every failing case.
const FAILURES_SHOWN: usize = 3;
const TEXT_SHOWN: usize = 1000;
const SOURCE_SHOWN: usize = 24 << 10;

/// The word for a mark, which is also its class in the style sheet.
pub fn badge(mark: &Mark) -> String {
    mark.verdict
        .filter(|_| mark.status == Status::Graded)
        .map_or_else(|| cell(mark), |verdict| verdict.to_string())
}

pub fn html(problem: &Column, mark: &Mark, grade: Option<&Grade>) -> String {
    let result = badge(mark);
    let mut html = format!(
        "<article><h2>{} <span class=\"mark {result}\"><b>{result}</b></span></h2>",
        Escaped(&problem.title)
    );
    let _ = match (grade, mark.status) {
        (Some(grade), Status::Graded) => write!(html, "{}", graded(grade)),
        (_, Status::Missing) => write!(html, "<p>No submission was found for this problem.</p>"),
        (_, Status::Ambiguous) => {
            write!(html, "<p>Not marked yet: it is not clear which file is the submission.</p>")
        }
        _ => write!(
            html,
            "<p>Not marked yet: the judge failed, which is no fault of the submission.</p>"
        ),
    };
    let mut room = SOURCE_SHOWN;
    for item in &mark.handed.items {
        let start = files::start_of(&item.path, room as u64 + 1);
        let source = encoding_rs::UTF_8.decode(&start).0.replace("\r\n", "\n");
        let _ = write!(
            html,
            "<details><summary>Source: {}</summary>{}</details>",
            Escaped(&item.label),
            quoted(&source, room)
        );
        room = room.saturating_sub(start.len());
    }
    html + "</article>"
}

fn quoted(content: &str, most: usize) -> String {
    let start = text::from_bytes(text::head(content.as_bytes(), most));
    // The line break after the tag is dropped by the browser, which saves one in the text.
    format!("<pre>\n{}{}</pre>", Escaped(&start), if content.len() > most { "…" } else { "" })
}

fn graded(grade: &Grade) -> String {
    let limits = &grade.limits;
    let mut html = format!(
        "<p>Score {} of {} · {} · {} of {} passed · {} with {} and {}</p>",
        decimal(grade.score, 2),
        decimal(grade.max_score, 2),
        grade.verdict.meaning(),
        grade.passed,
        text::count(grade.total, "case"),
        Escaped(&grade.language),
        crate::base::units::Time(std::time::Duration::from_secs_f64(limits.time_ms / 1000.0)),
        crate::base::units::Size(limits.memory_kib * KIB)
    );
    if let Some(message) = &grade.compile_message {
        return html + "<h3>The compiler said</h3>" + &quoted(message, 8 * TEXT_SHOWN);
    }
    for group in &grade.groups {
        let unmet = if group.unmet.is_empty() {
            String::new()
        } else {
            format!(", as it requires {}", group.unmet.join(", "))
        };
        let points = [group.score, group.max_score].map(|points| decimal(points, 2));
        let _ = write!(
            html,
            "<p>{}: {} of {} points{}</p>",
            Escaped(&group.name),
            points[0],
            points[1],
            Escaped(&unmet)
        );
    }
    let mut failures: Vec<_> = grade.cases.iter().filter(|case| case.evidence.is_some()).collect();
    failures.sort_by_key(|case| case.evidence.as_ref().map(|evidence| evidence.input_bytes));
    html.extend(
        failures.iter().take(FAILURES_SHOWN).enumerate().map(|(at, case)| failure(case, at == 0)),
    );
    html += "<div class=\"scroll\"><table class=\"cases\"><thead><tr><th>Case<th>Verdict<th>Time<th>Memory<tbody>";
    for case in &grade.cases {
        let _ = write!(html, "<tr><td>{}", Escaped(&case.name));
        if let Some(message) = case.message.as_ref().filter(|_| case.verdict.is_failure()) {
            let _ = write!(html, "<small>{}</small>", Escaped(&text::fit(message, 120)));
        }
        let _ = write!(html, "<td><b class=\"mark {0}\">{0}</b>", case.verdict);
        let memory_kib =
            case.memory_kib.map(|kib| (kib as f64 / limits.memory_kib as f64, memory(kib)));
        for usage in [case.cpu_ms.map(|ms| (ms / limits.time_ms, time(ms))), memory_kib] {
            let _ = match usage {
                Some((share, words)) => write!(
                    html,
                    "<td>{words}<span class=\"bar\" style=\"--share:{:.0}%\"></span>",
                    share.min(1.0) * 100.0
                ),
                None => write!(html, "<td>"),
            };
        }
    }
    html + "</table></div>"
}

fn failure(case: &CaseResult, is_open: bool) -> String {
    let Some(evidence) = &case.evidence else { return String::new() };
    let mut html = format!(
        "<details class=\"failure\"{}><summary><b class=\"mark {verdict}\">{verdict}</b> {}: {}</summary>",
        if is_open { " open" } else { "" },
        Escaped(&case.name),
        Escaped(case.message.as_deref().unwrap_or(case.verdict.meaning())),
        verdict = case.verdict
    );
    html.extend(evidence.hint.iter().map(|hint| format!("<p>Hint: {}</p>", Escaped(hint))));
    let part = |title: &str, content: String| format!("<div><h3>{title}</h3>{content}</div>");
    html += "<div class=\"parts\">";
    html += &part("Input", quoted(&evidence.input, TEXT_SHOWN));
    if let Some(dialogue) = &evidence.dialogue {
        html +=
            &part("End of the dialogue (&gt; program, &lt; judge)", quoted(dialogue, TEXT_SHOWN));
    } else if !evidence.diff.is_empty() {
        html += &part("Expected (−) and output (+)", diff(&evidence.diff));
    } else {
        html += &part("A right answer", quoted(&evidence.expected, TEXT_SHOWN));
        html.extend(
            (!evidence.output.is_empty())
                .then(|| part("Output", quoted(&evidence.output, TEXT_SHOWN))),
        );
    }
    if !evidence.stderr.trim().is_empty() {
        html += &part(
            "End of stderr",
            quoted(
                &text::from_bytes(text::tail(evidence.stderr.as_bytes(), TEXT_SHOWN)),
                TEXT_SHOWN,
            ),
        );
    }
    html + "</div></details>"
}

fn diff(lines: &[DiffLine]) -> String {
    let mut html = String::from("<pre class=\"diff\">");
    for line in lines {
        let (tag, sign) = match line.side {
            Side::Both => ("span", ' '),
            Side::Expected => ("del", '−'),
            Side::Output => ("ins", '+'),
        };
        let _ = write!(html, "<{tag}><i>{sign} {:>2} </i>", line.line);
        for (at, piece) in line.pieces.iter().enumerate() {
            let _ = if at % 2 == 1 {
                write!(html, "<mark>{}</mark>", Escaped(piece))
            } else {
                write!(html, "{}", Escaped(piece))
            };
        }
        let _ = write!(html, "</{tag}>");
    }
    html + "</pre>"
}
