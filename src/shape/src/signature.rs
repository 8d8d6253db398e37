//! The name, the parameters and the result type of a function that a problem asks for.

use std::fmt;

use serde::{Deserialize, Serialize};

const MAX_PARAMS: usize = 32;
const MAX_NAME_LEN: usize = 64;
const MAX_NESTING: usize = 5;
const TYPES: &str = "the types are int, real, bool, string, [T], {string: T} and T?";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    pub name: String,
    pub params: Vec<Param>,
    pub returns: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    pub name: String,
    pub kind: Type,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// A signed integer of 64 bits.
    Int,
    /// A finite double.
    Real,
    Bool,
    String,
    List(Box<Type>),
    /// A map whose keys are strings.
    Map(Box<Type>),
    /// A value of the type, or null.
    Optional(Box<Type>),
}

/// What is wrong with a signature.
#[derive(Debug)]
pub struct SignatureError {
    /// `name`, `returns`, or `params/N` with the parameter's index.
    pub key: String,
    pub message: String,
}

impl Signature {
    /// Each parameter is written like `values: [int]`.
    pub fn parse(name: &str, params: &[String], returns: &str) -> Result<Self, SignatureError> {
        let at = |key: &str| {
            let key = key.to_owned();
            move |message| SignatureError { key, message }
        };
        check_name(name).map_err(at("name"))?;
        if name == "main" {
            return Err(at("name")(
                "`main` is what calls the function; choose another name".into(),
            ));
        }
        if params.len() > MAX_PARAMS {
            return Err(at("params")(format!("give at most {MAX_PARAMS} parameters")));
        }

        let mut parsed = Vec::new();
        for (index, text) in params.iter().enumerate() {
            parsed.push(Param::parse(text, &parsed).map_err(at(&format!("params/{index}")))?);
        }
        let returns = Type::parse(returns).map_err(at("returns"))?;
        Ok(Self { name: name.into(), params: parsed, returns })
    }
}

impl Param {
    fn parse(text: &str, earlier: &[Self]) -> Result<Self, String> {
        let (name, kind) =
            text.split_once(':').ok_or("give a name and a type, as in \"values: [int]\"")?;
        let name = name.trim();
        check_name(name)?;

        // Each language writes names in its own style, which must keep them apart.
        let letters = |name: &str| name.replace('_', "").to_lowercase();
        if let Some(other) = earlier.iter().find(|other| letters(&other.name) == letters(name)) {
            return Err(format!("there is already a parameter `{}`; rename one", other.name));
        }
        Ok(Self { name: name.into(), kind: Type::parse(kind)? })
    }
}

fn check_name(name: &str) -> Result<(), String> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.len() <= MAX_NAME_LEN;
    is_plain.then_some(()).ok_or_else(|| {
        format!(
            "give a name of up to {MAX_NAME_LEN} ASCII letters, digits and `_`, such as top_few"
        )
    })
}

impl Type {
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_nested(text, 0)
    }

    fn parse_nested(text: &str, depth: usize) -> Result<Self, String> {
        if depth > MAX_NESTING {
            return Err(format!("a type may be nested {MAX_NESTING} deep; use a simpler one"));
        }
        let text = text.trim();
        let inner = |text| Self::parse_nested(text, depth + 1).map(Box::new);
        let between = |open, close| text.strip_prefix(open)?.strip_suffix(close);

        if let Some(item) = text.strip_suffix('?') {
            if item.trim_end().ends_with('?') {
                return Err("one `?` already allows null; remove the other".into());
            }
            return inner(item).map(Self::Optional);
        }
        if let Some(item) = between('[', ']') {
            return inner(item).map(Self::List);
        }
        if let Some(entry) = between('{', '}') {
            return match entry.split_once(':') {
                Some((key, item)) if key.trim() == "string" => inner(item).map(Self::Map),
                Some(_) | None => Err("a map's keys are strings; write {string: T}".into()),
            };
        }
        match text {
            "int" => Ok(Self::Int),
            "real" => Ok(Self::Real),
            "bool" => Ok(Self::Bool),
            "string" => Ok(Self::String),
            "" => Err(format!("a type is missing; {TYPES}")),
            _ => Err(format!("`{}` is not a type; {TYPES}", text.escape_debug())),
        }
    }

    /// The type that a list, a map or an optional holds.
    pub fn item(&self) -> Option<&Self> {
        match self {
            Self::Int | Self::Real | Self::Bool | Self::String => None,
            Self::List(item) | Self::Map(item) | Self::Optional(item) => Some(item),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Int => f.write_str("int"),
            Self::Real => f.write_str("real"),
            Self::Bool => f.write_str("bool"),
            Self::String => f.write_str("string"),
            Self::List(item) => write!(f, "[{item}]"),
            Self::Map(item) => write!(f, "{{string: {item}}}"),
            Self::Optional(item) => write!(f, "{item}?"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let params = self.params.iter().map(|param| format!("{}: {}", param.name, param.kind));
        write!(f, "{}({}) -> {}", self.name, params.collect::<Vec<_>>().join(", "), self.returns)
    }
}
