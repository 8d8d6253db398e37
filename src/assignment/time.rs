//! Deadlines, and the times at which work was handed in.

use jiff::civil::DateTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::Deserialize;
use serde::de::{self, Deserializer};

/// A time as a teacher wrote it, with its zone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub instant: Timestamp,
    pub offset: Offset,
}

/// A length of time, which may be nothing, or days.
#[derive(Clone, Copy, Default)]
pub struct Period(pub SignedDuration);

/// A time as a download states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    /// By the course's own clock.
    Local(DateTime),
    Exact(Timestamp),
}

#[derive(Clone, Copy, PartialEq)]
pub enum HandedIn {
    At(Timestamp),
    /// After the course system's deadline, by an amount that it does not state.
    Late,
    Unknown,
}

impl When {
    pub(super) fn instant(self, zone: Offset) -> Option<Timestamp> {
        match self {
            Self::Local(time) => zone.to_timestamp(time).ok(),
            Self::Exact(instant) => Some(instant),
        }
    }
}

impl std::fmt::Display for When {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Local(time) => write!(f, "{time:.0}"),
            Self::Exact(instant) => write!(f, "{instant:.0}"),
        }
    }
}

fn written<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let value = toml::Value::deserialize(input)?;
    Ok(value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into()))
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = written(input)?;
        let offset =
            Pieces::parse(&text).ok().and_then(|it| it.offset()).map(|it| it.to_numeric_offset());

        let moment =
            text.parse().ok().zip(offset).map(|(instant, offset)| Self { instant, offset });
        moment.ok_or_else(|| {
            de::Error::custom("give a date, a time and its zone, as in 2027-03-09T23:59:00+09:00")
        })
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = written(input)?.to_lowercase();
        let span = if text == "0" { Ok(Span::new()) } else { text.parse::<Span>() };

        let length = span.and_then(|it| it.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length = length.ok().filter(|it| !it.is_negative()).map(Self);
        length.ok_or_else(|| de::Error::custom("give a unit, as in \"15m\", \"1h\" or \"2d\""))
    }
}
