//! Calls a submission's function. docs/functions.md describes what it reads and writes.

type Tokens<'a> = std::iter::Peekable<std::str::SplitAsciiWhitespace<'a>>;

trait TribunalValue {
    fn read(tokens: &mut Tokens) -> Self;
    fn write(&self, json: &mut String);
}

/// The next token, without its tag.
fn next<'a>(tokens: &mut Tokens<'a>) -> &'a str {
    &tokens.next().unwrap()[1..]
}

impl TribunalValue for i64 {
    fn read(tokens: &mut Tokens) -> Self {
        next(tokens).parse().unwrap()
    }

    fn write(&self, json: &mut String) {
        *json += &self.to_string();
    }
}

impl TribunalValue for f64 {
    fn read(tokens: &mut Tokens) -> Self {
        next(tokens).parse().unwrap()
    }

    fn write(&self, json: &mut String) {
        *json += &format!("{self:?}");
    }
}

impl TribunalValue for bool {
    fn read(tokens: &mut Tokens) -> Self {
        next(tokens) == "1"
    }

    fn write(&self, json: &mut String) {
        *json += if *self { "true" } else { "false" };
    }
}

impl TribunalValue for String {
    fn read(tokens: &mut Tokens) -> Self {
        let hex = next(tokens);
        let byte = |at: usize| u8::from_str_radix(&hex[2 * at..2 * at + 2], 16).unwrap();
        Self::from_utf8((0..hex.len() / 2).map(byte).collect()).unwrap()
    }

    fn write(&self, json: &mut String) {
        json.push('"');
        for letter in self.chars() {
            match letter {
                '\0'..='\x1f' | '"' | '\\' => *json += &format!("\\u{:04x}", letter as u32),
                _ => json.push(letter),
            }
        }
        json.push('"');
    }
}

impl<T: TribunalValue> TribunalValue for Vec<T> {
    fn read(tokens: &mut Tokens) -> Self {
        (0..i64::read(tokens)).map(|_| T::read(tokens)).collect()
    }

    fn write(&self, json: &mut String) {
        json.push('[');
        for (index, item) in self.iter().enumerate() {
            *json += if index == 0 { "" } else { ", " };
            item.write(json);
        }
        json.push(']');
    }
}

impl<T: TribunalValue> TribunalValue for std::collections::HashMap<String, T> {
    fn read(tokens: &mut Tokens) -> Self {
        (0..i64::read(tokens)).map(|_| (String::read(tokens), T::read(tokens))).collect()
    }

    fn write(&self, json: &mut String) {
        json.push('{');
        for (index, (key, item)) in self.iter().enumerate() {
            *json += if index == 0 { "" } else { ", " };
            key.write(json);
            *json += ": ";
            item.write(json);
        }
        json.push('}');
    }
}

impl<T: TribunalValue> TribunalValue for Option<T> {
    fn read(tokens: &mut Tokens) -> Self {
        tokens.next_if_eq(&"n").is_none().then(|| T::read(tokens))
    }

    fn write(&self, json: &mut String) {
        match self {
            Some(item) => item.write(json),
            None => *json += "null",
        }
    }
}

fn run<T: TribunalValue>(call: fn(&mut Tokens) -> T) {
    let input = std::io::read_to_string(std::io::stdin()).unwrap();
    let mut result = std::fs::File::create("tribunal-result.json").unwrap();
    let mut json = String::new();
    call(&mut input.split_ascii_whitespace().peekable()).write(&mut json);
    std::io::Write::write_all(&mut result, json.as_bytes()).unwrap();
}
