//! A function's arguments and results, which are written as JSON.
//!
//! A result comes from a submission, so reading is bounded in depth and in the number of values.

use std::cell::Cell;
use std::cmp::Ordering;
use std::collections::HashSet;
use std::fmt::{self, Write};

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};

use super::signature::{Signature, Type};

/// The most values that one argument or result may hold.
pub const MAX_JSON_VALUES: usize = 5_000_000;

#[derive(Clone, Debug, PartialEq, PartialOrd)]
pub enum Json {
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Real(f64),
    String(String),
    List(Vec<Json>),
    /// The entries in the order written. No key occurs twice.
    Map(Vec<(String, Json)>),
}

impl Json {
    /// Parses one value. The error says what is wrong, and at which column.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let mut input = serde_json::Deserializer::from_slice(text);
        let value = Bounded(&Cell::new(MAX_JSON_VALUES)).deserialize(&mut input);
        value
            .and_then(|value| input.end().map(|()| value))
            .map_err(|error| error.to_string().replace(" at line 1 column ", " at column "))
    }

    /// Parses a value that must have this type.
    pub fn parse_as(text: &[u8], kind: &Type) -> Result<Self, String> {
        let mut value = Self::parse(text)?;
        value.conform(kind)?;
        Ok(value)
    }

    /// Checks the type, and turns an integer into a real where one is wanted.
    fn conform(&mut self, kind: &Type) -> Result<(), String> {
        match (kind, &mut *self) {
            (Type::Int, Self::Int(_))
            | (Type::Real, Self::Real(_))
            | (Type::Bool, Self::Bool(_))
            | (Type::String, Self::String(_))
            | (Type::Optional(_), Self::Null) => Ok(()),
            (Type::Real, Self::Int(number)) => {
                *self = Self::Real(*number as f64);
                Ok(())
            }
            (Type::Optional(item), _) => self.conform(item),
            (Type::List(item), Self::List(items)) => {
                items.iter_mut().try_for_each(|value| value.conform(item))
            }
            (Type::Map(item), Self::Map(entries)) => {
                entries.iter_mut().try_for_each(|(_, value)| value.conform(item))
            }
            (Type::Int, Self::Real(number)) if number.abs() >= 2f64.powi(63) => {
                Err("an int must fit in 64 bits".into())
            }
            _ => Err(format!("{} is not of the type {kind}", self.clipped(30))),
        }
    }

    /// The value's text, cut after about `limit` bytes. Only that much is ever formatted.
    pub fn clipped(&self, limit: usize) -> String {
        let mut clipped = Clipped { text: String::new(), room: limit };
        if write!(clipped, "{self}").is_err() {
            clipped.text.push('…');
        }
        clipped.text
    }

    /// A total order, since no real is NaN.
    pub fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }
}

impl Signature {
    /// Reads a case's input, which has one line for each parameter. Blank lines are skipped.
    pub fn arguments(&self, text: &[u8]) -> Result<Vec<Json>, String> {
        let lines = text.split(|&byte| byte == b'\n').zip(1..);
        let mut lines = lines.filter(|(line, _)| !line.trim_ascii().is_empty());

        let mut arguments = Vec::new();
        for param in &self.params {
            let wanted = format!("`{}: {}` as JSON", param.name, param.kind);
            let Some((line, number)) = lines.next() else {
                return Err(format!("expected a line with {wanted}, found the end of the input"));
            };
            let value = Json::parse_as(line, &param.kind);
            arguments.push(value.map_err(|why| format!("line {number} is not {wanted}: {why}"))?);
        }
        match lines.next() {
            Some((_, number)) => Err(format!("line {number} is one too many for {self}")),
            None => Ok(arguments),
        }
    }
}

/// Writes a case's input.
pub fn write_arguments(arguments: &[Json]) -> Vec<u8> {
    arguments.iter().flat_map(|value| format!("{value}\n").into_bytes()).collect()
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |text: &str| serde_json::to_string(text).map_err(|_| fmt::Error);
        let separator = |index: usize| if index == 0 { "" } else { ", " };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(number) => write!(f, "{number}"),
            Self::Real(number) => write!(f, "{number:?}"),
            Self::String(text) => f.write_str(&quoted(text)?),
            Self::List(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", separator(index))?;
                }
                f.write_char(']')
            }
            Self::Map(entries) => {
                f.write_char('{')?;
                for (index, (key, item)) in entries.iter().enumerate() {
                    write!(f, "{}{}: {item}", separator(index), quoted(key)?)?;
                }
                f.write_char('}')
            }
        }
    }
}

/// A text that fails to grow past its room.
struct Clipped {
    text: String,
    room: usize,
}

impl Write for Clipped {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let len = tribunal_base::text::head(more.as_bytes(), self.room).len();
        self.text += &more[..len];
        self.room -= len;
        if len < more.len() { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Reads a value, and counts down how many more may be read.
#[derive(Clone, Copy)]
struct Bounded<'a>(&'a Cell<usize>);

impl<'de> DeserializeSeed<'de> for Bounded<'_> {
    type Value = Json;

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<Json, D::Error> {
        let too_many = || de::Error::custom(format!("more than {MAX_JSON_VALUES} values"));
        self.0.set(self.0.get().checked_sub(1).ok_or_else(too_many)?);
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Bounded<'_> {
    type Value = Json;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Json, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json, E> {
        Ok(Json::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json, E> {
        Ok(number.try_into().map_or(Json::Real(number as f64), Json::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json, E> {
        Ok(Json::Real(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json, E> {
        Ok(Json::String(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Json, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = input.next_element_seed(self)? {
            items.push(item);
        }
        // A list of one value would otherwise keep room for four.
        items.shrink_to_fit();
        Ok(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Json, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = input.next_key::<String>()? {
            entries.push((key, input.next_value_seed(self)?));
        }
        entries.shrink_to_fit();

        let mut keys = HashSet::new();
        if !entries.iter().all(|(key, _)| keys.insert(key)) {
            return Err(de::Error::custom("a key occurs twice"));
        }
        Ok(Json::Map(entries))
    }
}
