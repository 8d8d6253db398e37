//! Turns a choice of submissions into an SQL condition.

use rusqlite::types::Value;
use tribunal_base::verdict::Verdict;

/// Selects the submissions that match every field that is set.
#[derive(Clone, Default)]
pub struct Filter {
    pub id: Option<i64>,
    pub before: Option<i64>,
    pub user: Option<i64>,
    pub problem: Option<String>,
    pub assignment: Option<String>,
    pub verdict: Option<Verdict>,
    /// Selects those that were not graded with this snapshot digest and this `partial` option.
    pub not_graded_with: Option<(String, bool)>,
}

impl Filter {
    /// Returns a condition on the table `submissions`, and the values for its placeholders.
    pub(super) fn sql(&self) -> (String, Vec<Value>) {
        let (snapshot, partial) = self.not_graded_with.clone().unzip();
        let terms: [(&str, Option<Value>); 7] = [
            ("submissions.id = ?", self.id.map(Into::into)),
            ("submissions.id < ?", self.before.map(Into::into)),
            ("submissions.user = ?", self.user.map(Into::into)),
            ("submissions.problem = ?", self.problem.clone().map(Into::into)),
            ("submissions.assignment = ?", self.assignment.clone().map(Into::into)),
            ("submissions.verdict = ?", self.verdict.map(|verdict| verdict.to_string().into())),
            ("(submissions.snapshot, partial) IS NOT (?, ?)", snapshot.map(Into::into)),
        ];

        let given = terms.into_iter().filter_map(|(term, value)| Some((term, value?)));
        let (mut terms, mut values): (Vec<_>, Vec<_>) = given.unzip();
        terms.push("1");
        values.extend(partial.map(Value::from));
        (terms.join(" AND "), values)
    }
}
