//! Decides which parts of a case's result are shown, under what labels and in what order.
//!
//! The terminal, JUnit, Gradescope, the class report and the site all render this one view. They
//! decide only how a section looks and how much of a long text fits. Nothing is hidden here: a
//! result reaches this module with its secrets already removed.

use std::collections::HashSet;

use tribunal_base::text;
use tribunal_base::units::Size;
use tribunal_base::verdict::Verdict;
use tribunal_engine::compare::DiffLine;
use tribunal_engine::judge::{CaseResult, Evidence, Grade};

/// The names of a diff's removed and added lines.
pub(crate) const DIFF_SIDES: [&str; 2] = ["expected", "output"];
/// Explains the marks at the start of a dialogue's lines.
pub const DIALOGUE_LEGEND: &str = "(> program, < interactor)";

/// What is shown of one case, in the order of these fields.
pub struct CaseView<'a> {
    pub name: &'a str,
    pub verdict: Verdict,
    pub message: Option<&'a str>,
    pub sections: Vec<Section<'a>>,
    pub hints: Vec<&'a str>,
}

/// One labelled part of a case's result or of a sample.
pub struct Section<'a> {
    /// Starts with a lower-case English word, which a page capitalises.
    pub(crate) label: String,
    pub(crate) content: Content<'a>,
    /// Whether this does not explain the verdict. A page has room for it, and text leaves it out.
    pub(crate) is_background: bool,
}

/// What a section holds. `is_cut` says that `text` is only the start of the real one.
pub(crate) enum Content<'a> {
    /// A short value to read, such as an exit code.
    Fact(String),
    /// One line that somebody may want to copy, such as the arguments.
    Line(String),
    Input {
        text: &'a str,
        is_cut: bool,
    },
    Text {
        text: &'a str,
        is_cut: bool,
    },
    Dialogue(&'a str),
    /// A text whose end matters more than its start.
    Stderr(&'a str),
    Diff(&'a [DiffLine]),
}

impl<'a> Section<'a> {
    pub(crate) fn new(label: impl Into<String>, content: Content<'a>) -> Self {
        Self { label: label.into(), content, is_background: false }
    }

    /// Whether the section quotes a text, which a page may offer to copy.
    pub fn is_quoted(&self) -> bool {
        !matches!(self.content, Content::Fact(_) | Content::Text { text: "", .. })
    }
}

impl<'a> CaseView<'a> {
    pub fn new(case: &'a CaseResult) -> Self {
        let evidence = case.evidence.as_deref();
        Self {
            name: &case.name,
            verdict: case.verdict,
            message: case.message.as_deref(),
            sections: evidence.map_or(Vec::new(), |evidence| sections(evidence, case.verdict)),
            hints: hints(case).collect(),
        }
    }

    /// Leaves the input out, for a page that shows it whole nearby.
    pub fn without_input(mut self) -> Self {
        self.sections.retain(|section| !matches!(section.content, Content::Input { .. }));
        self
    }
}

fn sections(evidence: &Evidence, verdict: Verdict) -> Vec<Section<'_>> {
    let was_cut = |field: &str| evidence.truncated.iter().any(|cut| cut == field);

    let mut sections = Vec::from_iter(arguments(&evidence.args));
    if !evidence.files.is_empty() {
        sections.push(Section::new("files", Content::Line(evidence.files.join(", "))));
    }

    // An empty input is worth showing only if the program was given nothing else.
    let is_cut = was_cut("input");
    if is_cut || evidence.input_bytes > 0 || sections.is_empty() {
        let label =
            if is_cut { format!("input ({})", Size(evidence.input_bytes)) } else { "input".into() };
        sections.push(Section::new(label, Content::Input { text: &evidence.input, is_cut }));
    }

    if let Some(dialogue) = &evidence.dialogue {
        let label = format!("end of the dialogue {DIALOGUE_LEGEND}");
        sections.push(Section::new(label, Content::Dialogue(dialogue)));
    } else if !evidence.diff.is_empty() {
        sections.push(Section::new("diff", Content::Diff(&evidence.diff)));
    } else {
        // After a crash or an exceeded limit, the output was never compared.
        let is_background =
            !matches!(verdict, Verdict::WrongAnswer | Verdict::Presentation | Verdict::JudgeError);
        let output = evidence
            .output_file
            .as_ref()
            .map_or("output".into(), |name| format!("output in {name}"));
        // The message quotes a function's results, and says where long ones differ.
        let is_call = evidence.printed.is_some();
        let is_background = is_background || is_call;
        let [output, answer] =
            if is_call { ["returned", "expected"] } else { [&output, "the stored answer"] };
        for (label, text, field) in [
            (output.into(), &evidence.output, "output"),
            (answer.into(), &evidence.expected, "expected"),
        ] {
            if !(is_background && text.is_empty()) {
                let content = Content::Text { text, is_cut: was_cut(field) };
                sections.push(Section { label, content, is_background });
            }
        }
    }

    if let Some(text) = evidence.printed.as_deref().filter(|text| !text.is_empty()) {
        sections.push(Section::new("printed", Content::Text { text, is_cut: was_cut("printed") }));
    }
    if !evidence.stderr.trim().is_empty() {
        sections.push(Section::new("end of stderr", Content::Stderr(&evidence.stderr)));
    }
    sections
}

/// Shows a program's arguments, if it has any, as they would be typed in a shell.
pub(crate) fn arguments(args: &[String]) -> Option<Section<'static>> {
    (!args.is_empty()).then(|| Section::new("arguments", Content::Line(text::shell_line(args))))
}

/// Returns the message for a case's row in a list. Only a failure has one there.
pub(crate) fn failure_message(case: &CaseResult) -> Option<&str> {
    case.message.as_deref().filter(|_| case.verdict.is_failure())
}

pub fn hints(case: &CaseResult) -> impl Iterator<Item = &str> {
    case.hint.iter().flat_map(|hint| hint.lines())
}

/// Yields each hint once with its first case's name, except those of the cases shown `in_full`.
pub(crate) fn other_hints<'a>(
    grade: &'a Grade,
    in_full: &[&'a CaseResult],
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let mut seen: HashSet<_> = in_full.iter().copied().flat_map(hints).collect();
    let all = grade.cases.iter().flat_map(|case| hints(case).map(|hint| (&*case.name, hint)));
    all.filter(move |(_, hint)| seen.insert(hint))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{case, html};

    fn failing(verdict: Verdict) -> CaseResult {
        let evidence = Evidence::new(b"IN", b"ANSWER", b"OUT", b"ERR");
        CaseResult {
            evidence: Some(Box::new(Evidence {
                input_bytes: 2,
                args: vec!["ARG".into()],
                ..evidence
            })),
            hint: Some("HINT".into()),
            ..CaseResult::unmeasured("a", verdict, Some("MESSAGE".into()))
        }
    }

    fn as_text_and_html(case: &CaseResult) -> [String; 2] {
        [case::plain_details(case), html::render(&html::failure(&CaseView::new(case), 0))]
    }

    #[test]
    fn text_and_html_show_the_same_parts_in_the_same_order() {
        for shown in as_text_and_html(&failing(Verdict::WrongAnswer)) {
            let parts =
                ["MESSAGE", "ARG", "IN", "OUT", "he stored answer", "ANSWER", "ERR", "HINT"];
            assert!(parts.map(|part| shown.find(part).expect(part)).is_sorted(), "{shown}");
        }
    }

    #[test]
    fn only_a_page_shows_the_output_of_a_crash() {
        let shown = as_text_and_html(&failing(Verdict::RuntimeError));
        assert_eq!(shown.map(|shown| shown.contains("OUT")), [false, true]);
    }
}
