//! What the columns of each course system's export mean, and which of them takes the marks.

use super::Enrolled;
use crate::base::units::decimal;
use crate::batch::download::Platform;
use crate::batch::names::{is_number, squashed};

/// Headings, as [`squashed`] gives them.
const IDS: &str = "id studentid studentnumber studentno idnumber sid sisuserid sisloginid orgdefinedid \
    username user userid login netid email emailaddress github githubusername 학번";
const LOGINS: [&str; 6] = ["username", "user", "login", "sisloginid", "netid", "githubusername"];
const FULL_NAMES: [&str; 6] = ["student", "fullname", "name", "studentname", "이름", "성명"];
const NAME_PARTS: [&str; 5] = ["firstname", "givenname", "lastname", "surname", "familyname"];
const MARKS: [&str; 5] = ["grade", "mark", "score", "points", "total"];
const END_OF_LINE: &str = "endoflineindicator";

#[derive(Clone, Default)]
pub struct Layout {
    /// The number of the row of headings. A plain list may have none.
    pub heading: Option<usize>,
    pub platform: Option<Platform>,
    /// The column by which the platform's own download knows a student.
    pub own_id: Option<usize>,
    pub ids: Vec<usize>,
    pub logins: Vec<usize>,
    pub names: Vec<usize>,
    pub submitted: Option<usize>,
    pub status: Option<usize>,
}

/// A column that holds marks.
struct Item<'a> {
    column: usize,
    title: &'a str,
    points: Option<f64>,
}

fn number_after(text: &str, words: &str) -> Option<f64> {
    let rest = text.split_once(words)?.1.trim_start_matches(|c: char| !c.is_ascii_digit());
    rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
}

fn number(cell: Option<&String>) -> Option<f64> {
    cell?.trim().replace(',', ".").parse().ok()
}

/// A title without its punctuation, except that `1.1` is not `11`.
fn outline(title: &str) -> String {
    let numbers = title.split(|c: char| !c.is_numeric()).filter(|it| !it.is_empty());
    numbers.fold(squashed(title), |all, number| all + " " + number)
}

impl Layout {
    pub fn of(rows: &[Vec<String>]) -> Self {
        let layouts = rows.iter().enumerate().rev().map(|(at, row)| Self::under(at, row));

        // One known word makes a heading only under a title, and in a plain list Sid is a student.
        let width = |at: usize| rows[at].iter().filter(|cell| !cell.trim().is_empty()).count();
        let has = |at: usize, word: &str| rows[at].iter().any(|cell| cell.trim() == word);
        let is_under_a_title =
            |at| (0..at).all(|above| width(above) < width(at)) || (at == 1 && !has(at, "sid"));
        let stands_out = |at| is_under_a_title(at) && !has(at, "Sid");

        let is_heading = |it: &Self| it.known() > usize::from(!it.heading.is_some_and(stands_out));
        layouts.filter(is_heading).max_by_key(Self::known).unwrap_or_default()
    }

    fn under(heading: usize, row: &[String]) -> Self {
        let headings: Vec<_> = row.iter().map(|cell| squashed(cell)).collect();
        let find = |name: &str| headings.iter().position(|it| it == name);
        let all =
            |names: &mut dyn Iterator<Item = &str>| names.filter_map(find).collect::<Vec<_>>();
        let has = |name| find(name).is_some();

        let (platform, own_id) = if has("student")
            && has("id")
            && (has("section")
                || has("sisloginid")
                || row.iter().any(|it| canvas_title(it).is_some()))
        {
            (Some(Platform::Canvas), find("id"))
        } else if has("identifier") && has("grade") {
            (Some(Platform::Moodle), find("identifier"))
        } else if has(END_OF_LINE) || has("orgdefinedid") {
            (Some(Platform::Brightspace), None)
        } else if has("username")
            && (has("availability")
                || has("lastaccess")
                || row.iter().any(|it| it.contains("[Total Pts")))
        {
            (Some(Platform::Blackboard), find("username"))
        } else {
            (None, None)
        };

        let full_name = all(&mut FULL_NAMES.into_iter()).into_iter().next();
        let names = full_name.map_or_else(|| all(&mut NAME_PARTS.into_iter()), |it| vec![it]);
        let ids = own_id.into_iter().chain(all(&mut IDS.split_whitespace())).collect();
        Self {
            heading: Some(heading),
            platform,
            own_id,
            ids,
            logins: all(&mut LOGINS.into_iter()),
            names,
            submitted: find("lastmodifiedsubmission"),
            status: find("status"),
        }
    }

    /// How many columns are understood.
    pub fn known(&self) -> usize {
        self.ids.len() + self.names.len()
    }

    pub fn first_row(&self) -> usize {
        self.heading.map_or(0, |at| at + 1)
    }

    fn points_row(&self, rows: &[Vec<String>]) -> Option<usize> {
        rows.iter().position(|row| row.first().is_some_and(|it| squashed(it) == "pointspossible"))
    }

    fn items<'a>(&self, rows: &'a [Vec<String>]) -> Vec<Item<'a>> {
        let Some(headings) = self.heading.map(|at| &rows[at]) else { return Vec::new() };
        let below =
            |row: Option<usize>, column: Option<usize>| number(rows.get(row?)?.get(column?));

        let points_row = self.points_row(rows);
        let most = headings.iter().position(|it| squashed(it) == "maximumgrade");

        let item = |(column, heading): (usize, &'a String)| {
            let (title, points) = match self.platform {
                Some(Platform::Canvas) => (canvas_title(heading)?, below(points_row, Some(column))),
                Some(Platform::Brightspace) => {
                    (heading.split_once(" Points Grade")?.0, number_after(heading, "MaxPoints"))
                }
                Some(Platform::Blackboard) => {
                    let (title, rest) = heading.split_once(" [Total Pts")?;
                    (Some(title).filter(|_| !rest.contains("up to"))?, number_after(rest, ":"))
                }
                Some(Platform::Moodle) => (
                    Some(heading.as_str()).filter(|it| squashed(it) == "grade")?,
                    below(Some(self.first_row()), most),
                ),
                Some(Platform::Gradescope) | None => (heading.as_str(), None),
            };
            Some(Item { column, title, points })
        };
        let is_known = |column: &usize| self.ids.contains(column) || self.names.contains(column);
        headings.iter().enumerate().filter(|(at, _)| !is_known(at)).filter_map(item).collect()
    }

    pub fn column_for(
        &self,
        rows: &mut [Vec<String>],
        people: &[Enrolled],
        title: &str,
        points: f64,
    ) -> (usize, Vec<String>) {
        let items = self.items(rows);
        let heading = |item: &Item| rows[self.heading.unwrap_or(0)][item.column].clone();
        let is_empty = |it: &&Item| {
            people
                .iter()
                .all(|person| rows[person.row].get(it.column).is_none_or(|it| it.trim().is_empty()))
        };

        // Another assignment's marks are never written over.
        let called = |spelling: fn(&str) -> String| {
            let fits =
                |it: &&Item| [it.title, &heading(it)].map(spelling).contains(&spelling(title));
            items.iter().filter(fits).collect::<Vec<_>>()
        };
        let alike = called(outline);
        let named = called(|it| it.trim().to_lowercase()).first().copied();
        let named = named.or(alike.first().copied().filter(|_| alike.len() == 1));
        let only = match (self.platform, &items[..]) {
            (Some(Platform::Moodle), _) => items.first(),
            (None, _) => items
                .iter()
                .filter(is_empty)
                .find(|it| MARKS.contains(&squashed(it.title).as_str())),
            (Some(_), [only]) => Some(only).filter(is_empty),
            (Some(_), _) => None,
        };

        let mut notes = Vec::new();
        if let Some(item) = named.or(only) {
            if named.is_none() && self.platform.is_some_and(|it| it != Platform::Moodle) {
                notes.push(format!(
                    "the marks are in the roster's only column for any, {}",
                    heading(item)
                ));
            }
            if let Some(theirs) = item.points.filter(|theirs| (theirs - points).abs() > 0.005) {
                let [theirs, ours] = [theirs, points].map(|it| decimal(it, 2));
                notes.push(format!("the roster's column is out of {theirs}, and these marks are out of {ours}; set the problems' `points` to match"));
            }
            return (item.column, notes);
        }

        if self.platform.is_some() {
            notes.push(format!("the roster has no column for {title}, so one was added; to fill another, name it with `column` in the assignment"));
        }
        (self.add_column(rows, title, points), notes)
    }

    fn add_column(&self, rows: &mut [Vec<String>], title: &str, points: f64) -> usize {
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let end =
            self.heading.and_then(|at| rows[at].iter().position(|it| squashed(it) == END_OF_LINE));
        let column = end.unwrap_or(width);
        let points_row = self.points_row(rows);

        for (at, row) in rows.iter_mut().enumerate().skip(self.heading.unwrap_or(0)) {
            let cell = match self.platform {
                Some(Platform::Brightspace) if Some(at) == self.heading => {
                    format!("{title} Points Grade")
                }
                _ if Some(at) == self.heading => title.into(),
                _ if Some(at) == points_row => decimal(points, 2),
                _ => String::new(),
            };
            row.resize(width, String::new());
            row.insert(column, cell);
        }
        column
    }
}

/// Of a heading such as `Week 3 (1234)`.
fn canvas_title(heading: &str) -> Option<&str> {
    let (title, id) = heading.trim().strip_suffix(')')?.rsplit_once(" (")?;
    is_number(id).then_some(title)
}
