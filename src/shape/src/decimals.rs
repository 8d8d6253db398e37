//! Real numbers, which are stored as whole numbers of their last decimal place.

use std::fmt::{self, Display};

pub(crate) const MAX_DECIMALS: u32 = 18;

/// How many digits follow the point. The default is an integer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Decimals {
    pub fewest: u32,
    pub most: u32,
}

impl Decimals {
    /// Only a number that is written plainly: no plus sign, exponent, leading zero or `-0`.
    pub fn parse(self, word: &[u8]) -> Option<i128> {
        let word = str::from_utf8(word).ok()?;
        let (whole, fraction) = word.split_once('.').map_or((word, None), |it| (it.0, Some(it.1)));
        let digits = whole.strip_prefix('-').unwrap_or(whole);
        let places = fraction.map_or(0, str::len) as u32;

        let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
        let is_plain = is_digits(digits) && (digits == "0" || !digits.starts_with('0'));
        if !is_plain
            || !fraction.is_none_or(is_digits)
            || !(self.fewest..=self.most).contains(&places)
        {
            return None;
        }

        let fraction =
            fraction.map_or(Ok(0), str::parse::<i128>).ok()? * 10i128.pow(self.most - places);
        let size = digits
            .parse::<i128>()
            .ok()?
            .checked_mul(10i128.pow(self.most))?
            .checked_add(fraction)?;
        if digits.len() == whole.len() { Some(size) } else { (size > 0).then_some(-size) }
    }

    /// With no more digits than it needs and must have.
    pub fn show(self, number: i128) -> impl Display {
        Shown(self, number)
    }

    pub fn in_words(self) -> String {
        match (self.fewest, self.most) {
            (_, 0) => "an integer".into(),
            (0, most) => format!("a number of up to {most} decimals"),
            (fewest, most) if fewest == most => format!("a number of {most} decimals"),
            (fewest, most) => format!("a number of {fewest} to {most} decimals"),
        }
    }
}

struct Shown(Decimals, i128);

impl Display for Shown {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self(Decimals { fewest, most: mut places }, mut number) = *self;
        while places > fewest && number % 10 == 0 {
            (places, number) = (places - 1, number / 10);
        }
        if places == 0 {
            return write!(f, "{number}");
        }

        let (sign, unit, width) =
            (if number < 0 { "-" } else { "" }, 10i128.pow(places), places as usize);
        write!(f, "{sign}{}.{:0width$}", number.abs() / unit, number.abs() % unit)
    }
}
