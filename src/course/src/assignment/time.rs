//! Deadlines, and the times at which work was handed in.

use jiff::civil::DateTime;
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::de::{self, Deserializer};
use serde::{Deserialize, Serialize, Serializer};

/// A time as a teacher wrote it.
#[derive(Clone, Copy)]
pub struct Moment {
    pub instant: Timestamp,
    pub(super) written: WrittenZone,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum WrittenZone {
    With(Offset),
    /// `Z` fixes the instant, and says nothing of what the course's clocks showed.
    InUtc,
    /// No offset was written. Until the assignment's zone is applied, the moment is read as UTC.
    Local(DateTime),
}

/// A length of time in the assignment's file. It may be zero, and may be written in days.
#[derive(Clone, Copy, Default)]
pub struct Period(pub SignedDuration);

#[derive(Clone)]
pub struct Zone(pub TimeZone);

/// A time as a download states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum When {
    /// A time on the course's own clock, whose zone is not stated.
    Local(DateTime),
    Exact(Timestamp),
}

impl When {
    /// Returns the earliest and the latest instant that this time could be. They differ when the
    /// clocks change.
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
    /// Reads a time that somebody typed. If it states no offset, it is in `zone`.
    pub fn parse_in(text: &str, zone: &TimeZone) -> Option<Timestamp> {
        Some(Self::parse(text.trim())?.read_in(Some(&Zone(zone.clone())))?.instant)
    }

    fn parse(text: &str) -> Option<Self> {
        let pieces = Pieces::parse(text).ok()?;
        let time = pieces.date().to_datetime(pieces.time()?);
        let (offset, written) = match pieces.offset() {
            Some(PiecesOffset::Zulu) => (Offset::UTC, WrittenZone::InUtc),
            Some(other) => {
                (other.to_numeric_offset(), WrittenZone::With(other.to_numeric_offset()))
            }
            None => (Offset::UTC, WrittenZone::Local(time)),
        };
        Some(Self { instant: offset.to_timestamp(time).ok()?, written })
    }

    /// Applies the assignment's zone to a local time, and returns `None` if there is no zone to
    /// apply. When the clocks go back and a time comes twice, the second is used.
    pub(super) fn read_in(self, zone: Option<&Zone>) -> Option<Self> {
        match self.written {
            WrittenZone::Local(time) => {
                Some(Self { instant: When::Local(time).instants(&zone?.0)?[1], ..self })
            }
            WrittenZone::With(_) | WrittenZone::InUtc => Some(self),
        }
    }
}

impl From<Timestamp> for Moment {
    fn from(instant: Timestamp) -> Self {
        Self { instant, written: WrittenZone::InUtc }
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        self.instant.serialize(output)
    }
}

impl Zone {
    pub const REMEDY: &str =
        "give a zone by its city, as in \"America/New_York\" or \"Asia/Seoul\"";

    pub fn named(name: &str) -> Option<Self> {
        let found = TimeZone::get(&name.trim().replace(' ', "_"));
        found.ok().filter(|zone| !zone.is_unknown()).map(Self)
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
        Self::named(&written(input)?).ok_or_else(|| de::Error::custom(Self::REMEDY))
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = written(input)?.to_lowercase();
        let span = if text == "0" { Ok(Span::new()) } else { text.parse::<Span>() };

        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let length = length.ok().filter(|length| !length.is_negative()).map(Self);
        length.ok_or_else(|| de::Error::custom("give a unit, as in \"15m\", \"1h\" or \"2d\""))
    }
}
