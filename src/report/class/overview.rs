//! The top of the pages: the grid of students by problems, and a chart for each problem.

use std::fmt::Write;

use super::submission::badge;
use super::summary::{Tally, concerns, tallies};
use super::{cell, total};
use crate::base::text;
use crate::base::units::decimal;
use crate::batch::{Class, Status, Student};
use crate::report::markup::Escaped;

const CASES_CHARTED: usize = 10;

pub fn feedback_heading(student: &Student) -> String {
    let total = student
        .total()
        .map_or("The total is not settled yet".into(), |_| format!("Total: {}", total(student)));
    format!(
        "<main class=\"feedback\"><header><h1>{}</h1><p>{total}</p></header>\n",
        Escaped(&student.name)
    )
}

pub fn html(class: &Class) -> String {
    let mut html = format!(
        "<main><header><h1>{}</h1><p>{} · {}</p></header>\n",
        Escaped(&class.title),
        text::count(class.students.len(), "student"),
        text::count(class.problems.len(), "problem")
    );
    let concerns = concerns(class);
    if !concerns.is_empty() {
        let _ = write!(
            html,
            "<details class=\"concerns\"><summary>{} to look at</summary><ul>",
            text::count(concerns.len(), "thing")
        );
        for (subject, reason) in &concerns {
            let _ = write!(html, "<li><b>{}</b>: {}", Escaped(subject), Escaped(reason));
        }
        html += "</ul></details>\n";
    }
    html += "<div class=\"columns\"><section aria-label=\"Marks\">";
    html += &grid(class);
    html += "</section><aside aria-label=\"Problems\">";
    html.extend(
        tallies(class).iter().enumerate().map(|(column, tally)| chart(class, column, tally)),
    );
    html + "</aside></div></main>\n<dialog aria-labelledby=\"who\"><form method=\"dialog\"><h2 id=\"who\"></h2>\
            <button>Close</button></form><div id=\"opened\"></div></dialog>\n"
}

fn grid(class: &Class) -> String {
    let mut html = String::from(
        "<div class=\"filters\"><input id=\"search\" type=\"search\" placeholder=\"Find a student\" aria-label=\"Find a student\">\
         <select id=\"result\" aria-label=\"Show students with this result\"><option value=\"\">Any result</option></select>\
         <output id=\"count\"></output></div>\n<div class=\"scroll\"><table id=\"grid\"><thead><tr>",
    );
    let ids = class.problems.iter().map(|problem| problem.id.as_str());
    for heading in ["Student"].into_iter().chain(ids).chain(["Total"]) {
        let _ = write!(html, "<th scope=\"col\"><button>{}</button>", Escaped(heading));
    }
    html += "<tbody>\n";
    for (row, student) in class.students.iter().enumerate() {
        let _ = write!(html, "<tr><th scope=\"row\">{}", Escaped(&student.name));
        for (column, mark) in student.marks.iter().enumerate() {
            let (result, is_graded) = (badge(mark), mark.status == Status::Graded);
            let _ = write!(
                html,
                "<td data-value=\"{}\"><button class=\"mark {result}\" data-result=\"{result}\" data-open=\"s{row}-{column}\">\
                 <b>{result}</b> {}</button>",
                if is_graded { mark.score } else { -1.0 },
                if is_graded { cell(mark) } else { String::new() }
            );
        }
        let _ = writeln!(
            html,
            "<td class=\"total\" data-value=\"{}\">{}",
            student.total().unwrap_or(-1.0),
            total(student)
        );
    }
    html + "</table></div>\n"
}

fn chart(class: &Class, column: usize, tally: &Tally) -> String {
    let problem = &class.problems[column];
    let graded = || {
        class
            .students
            .iter()
            .map(|student| &student.marks[column])
            .filter(|mark| mark.status == Status::Graded)
    };
    let failed = |case: usize| graded().filter(|mark| mark.cases[case].is_failure()).count();
    let mut cases: Vec<_> =
        problem.cases.iter().enumerate().map(|(at, name)| (failed(at), name)).collect();
    cases.retain(|(failed, _)| *failed > 0);
    cases.sort_by_key(|(failed, _)| std::cmp::Reverse(*failed));
    let mut html = format!(
        "<figure><figcaption><h2>{}</h2><p>{} of {} accepted · mean {} · {} missing</p></figcaption>",
        Escaped(&problem.title),
        tally.accepted,
        tally.graded,
        decimal(tally.mean, 1),
        tally.missing
    );
    let rows = |cases: &[(usize, &String)]| {
        let row = |(failed, name): &(usize, &String)| {
            let share = 100 * failed / tally.graded;
            format!(
                "<tr><th scope=\"row\">{}<td><span class=\"bar\" style=\"--share:{share}%\"></span><td>{failed}",
                Escaped(name)
            )
        };
        format!("<table class=\"chart\">{}</table>", cases.iter().map(row).collect::<String>())
    };
    let (most, rest) = cases.split_at(cases.len().min(CASES_CHARTED));
    html += &if most.is_empty() {
        "<h3>No case failed anyone</h3>".into()
    } else {
        format!("<h3>Students failed, by case</h3>{}", rows(most))
    };
    if !rest.is_empty() {
        let _ = write!(
            html,
            "<details><summary>{}</summary>{}</details>",
            text::count(rest.len(), "more case"),
            rows(rest)
        );
    }
    html + "</figure>\n"
}
