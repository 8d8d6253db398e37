//! Deadlines, and the times at which work was handed in.

use jiff::civil::DateTime;
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::Deserialize;
use serde::de::{self, Deserializer};

/// A time as a teacher wrote it.
#[derive(Clone, Copy)]
pub struct Moment {
    pub instant: Timestamp,
    pub(super) written: Written,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Written {
    With(Offset),
    /// `Z` fixes the instant, and says nothing of what the course's clocks showed.
    InUtc,
    /// Until the assignment's zone is applied, the instant is that of this time in UTC.
    Local(DateTime),
}

/// A length of time, which may be nothing, or days.
#[derive(Clone, Copy, Default)]
pub struct Period(pub SignedDuration);

#[derive(Clone)]
pub struct Zone(pub TimeZone);

/// A time as a download states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum When {
    /// By the course's own clock.
    Local(DateTime),
    Exact(Timestamp),
}

impl When {
    /// The first and the last instant that it could be. They differ when the clocks change.
    pub(super) fn instants(self, zone: &TimeZone) -> Option<[Timestamp; 2]> {
        match self {
            Self::Local(time) => {
                let read = || zone.to_ambiguous_timestamp(time);
                Some([read().earlier().ok()?, read().later().ok()?])
            }
            Self::Exact(instant) => Some([instant; 2]),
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

impl Moment {
    fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let time = pieces.date().to_datetime(pieces.time()?);
        let (offset, written) = match pieces.offset() {
            Some(PiecesOffset::Zulu) => (Offset::UTC, Written::InUtc),
            Some(other) => (other.to_numeric_offset(), Written::With(other.to_numeric_offset())),
            None => (Offset::UTC, Written::Local(time)),
        };
        Some(Self { instant: offset.to_timestamp(time).ok()?, written })
    }

    /// `None` if it states no zone and there is none. Of a time that comes twice, it is the second.
    pub(super) fn read_in(self, zone: Option<&Zone>) -> Option<Self> {
        match self.written {
            Written::Local(time) => {
                Some(Self { instant: When::Local(time).instants(&zone?.0)?[1], ..self })
            }
            Written::With(_) | Written::InUtc => Some(self),
        }
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::parse(&written(input)?).ok_or_else(|| {
            de::Error::custom("give a date, a time and its zone, as in 2027-03-09T23:59:00+09:00")
        })
    }
}

impl<'de> Deserialize<'de> for Zone {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let found = TimeZone::get(&written(input)?.replace(' ', "_"));
        found.ok().filter(|zone| !zone.is_unknown()).map(Self).ok_or_else(|| {
            de::Error::custom(
                "give a zone by its city, as in \"America/New_York\" or \"Asia/Seoul\"",
            )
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
