//! What counts as the same answer.

use serde::{Deserialize, Deserializer, Serialize};
use tribunal_base::toml_file::keyword;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Lines,
    Tokens,
    Exact,
    Contains,
    Numbers,
    Regex,
}

impl<'de> Deserialize<'de> for Mode {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        keyword(
            input,
            &[
                ("lines", Self::Lines),
                ("tokens", Self::Tokens),
                ("exact", Self::Exact),
                ("contains", Self::Contains),
                ("numbers", Self::Numbers),
                ("regex", Self::Regex),
            ],
        )
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CompareRules {
    pub mode: Mode,
    pub ignore_case: bool,
    pub any_order: bool,
    /// Whether tokens must fall into the same lines, blank ones apart.
    pub by_line: bool,
    pub absolute_tolerance: Option<f64>,
    pub relative_tolerance: Option<f64>,
    /// Whether a tolerance is off where the expected token is an integer.
    pub exact_integers: bool,
}

fn is_integer(token: &[u8]) -> bool {
    let digits = token.strip_prefix(b"-").unwrap_or(token);
    !digits.is_empty() && digits.iter().all(u8::is_ascii_digit)
}

impl CompareRules {
    /// Whether `token` is an integer for which the next one would pass as well.
    pub fn blurs(&self, token: &[u8]) -> bool {
        let number = str::from_utf8(token).ok().and_then(|text| text.parse::<i128>().ok());
        number
            .is_some_and(|it| self.tokens_match(token, it.saturating_add(1).to_string().as_bytes()))
    }

    /// Rules for whether two texts are the same, with no leniency but about layout.
    pub fn literal(&self) -> Self {
        let mode = match self.mode {
            Mode::Contains | Mode::Numbers | Mode::Regex => Mode::Lines,
            Mode::Lines | Mode::Tokens | Mode::Exact => self.mode,
        };
        Self { mode, any_order: self.any_order, by_line: self.by_line, ..Self::default() }
    }

    /// Whether an expected text describes the output, and so may be a setter's own work.
    pub fn describes(&self) -> bool {
        [Mode::Contains, Mode::Regex].contains(&self.mode)
    }

    pub(super) fn texts_match(&self, expected: &[u8], output: &[u8]) -> bool {
        expected == output || (self.ignore_case && expected.eq_ignore_ascii_case(output))
    }

    pub(super) fn tokens_match(&self, expected: &[u8], output: &[u8]) -> bool {
        self.texts_match(expected, output) || self.numbers_match(expected, output).unwrap_or(false)
    }

    fn numbers_match(&self, expected: &[u8], output: &[u8]) -> Option<bool> {
        self.absolute_tolerance.or(self.relative_tolerance)?;
        if self.exact_integers && is_integer(expected) {
            return None;
        }

        let finite = |token| {
            str::from_utf8(token).ok()?.parse::<f64>().ok().filter(|number| number.is_finite())
        };
        let (wanted, got) = (finite(expected)?, finite(output)?);
        let relative = self.relative_tolerance.unwrap_or(0.0) * wanted.abs();
        let allowed = self.absolute_tolerance.unwrap_or(0.0).max(relative);
        // A difference of exactly the tolerance must survive rounding to binary.
        let rounding = (f64::EPSILON * wanted.abs().max(got.abs())).min(allowed / 1000.0);
        Some((wanted - got).abs() <= allowed + rounding)
    }
}
