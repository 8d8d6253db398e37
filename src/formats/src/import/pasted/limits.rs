//! Reads the limits that a page states, in any country's way of writing numbers.

use std::ops::RangeInclusive;

use tribunal_base::text;

/// How many characters after its label an amount may come. Some pages have a table header between.
const MAX_DISTANCE: usize = 160;

pub(crate) struct LimitKind {
    pub name: &'static str,
    labels: &'static [&'static str],
    /// The names of each unit, and its size in seconds or in MiB.
    units: &'static [(&'static str, f64)],
    /// The range of plausible limits, which decides whether `1,500` has decimals or thousands.
    usual: RangeInclusive<f64>,
}

pub const TIME: LimitKind = LimitKind {
    name: "time",
    labels: &["time limit", "시간 제한", "実行時間制限", "时间限制", "ограничение по времени"],
    units: &[
        ("s sec secs second seconds 초 秒 с сек секунда секунды секунд", 1.0),
        ("ms msec millisecond milliseconds 毫秒 мс", 0.001),
    ],
    usual: 0.05..=300.0,
};

pub(crate) const MEMORY: LimitKind = LimitKind {
    name: "memory",
    labels: &[
        "memory limit",
        "메모리 제한",
        "メモリ制限",
        "内存限制",
        "空间限制",
        "ограничение по памяти",
    ],
    units: &[
        ("m mb mib megabyte megabytes mebibytes мб мегабайт мегабайта", 1.0),
        ("kb kib kilobytes кб килобайт", 1.0 / 1024.0),
        ("gb gib gigabyte gigabytes гб", 1024.0),
    ],
    usual: 3.0..=65536.0,
};

impl LimitKind {
    /// Returns the limit, if `text` states one. If what follows a label is not a single amount, the
    /// error holds that text.
    pub(crate) fn stated_in(&self, text: &str) -> Result<Option<f64>, String> {
        let text = text.to_lowercase();
        let labels = self.labels.iter().flat_map(|label| text.split(label).skip(1));
        let near: Vec<String> =
            labels.take(20).map(|rest| rest.chars().take(MAX_DISTANCE).collect()).collect();
        let shown = |near: &str| {
            let line = near.trim_start_matches([':', ' ', '\n']).lines().next();
            text::fit(line.unwrap_or_default(), 40)
        };

        // In a table the other limit may come first. Any other number there has an unknown unit.
        let is_unread = |line: String| {
            line.starts_with(|c: char| c.is_ascii_digit())
                && [TIME, MEMORY].iter().all(|kind| kind.first_amount(&line).is_none())
        };
        if let Some(near) = near.iter().find(|near| is_unread(shown(near))) {
            return Err(shown(near));
        }

        if let Some((first, amount)) =
            near.iter().find_map(|near| Some((near, self.first_amount(near)?)))
        {
            // Luogu and SPOJ give a range if the cases differ, and some pages give a limit for each
            // language.
            let is_range = shown(first).split(['~', '-', '–']).skip(1).any(|part| {
                self.first_amount(part).is_some()
                    && part.trim_start().starts_with(|c: char| c.is_ascii_digit())
            });
            let may_be_amount = |c: char| c.is_ascii_digit() || c == '(';
            let stated =
                near.iter().map(|near| shown(near)).filter(|line| line.starts_with(may_be_amount));
            let has_rival =
                stated.filter_map(|line| self.first_amount(&line)).any(|other| other != amount);
            return if is_range || has_rival { Err(shown(first)) } else { Ok(Some(amount)) };
        }

        // Hydro shows both limits on one line, with no labels.
        let has_both = |line: &&str| {
            line.len() < 80 && [TIME, MEMORY].iter().all(|kind| kind.first_amount(line).is_some())
        };
        Ok(text.lines().find(has_both).and_then(|line| self.first_amount(line)))
    }

    /// Returns the first amount in `text` that has one of this kind's units.
    fn first_amount(&self, mut text: &str) -> Option<f64> {
        loop {
            let (number, rest) = split_number(&text[text.find(|c: char| c.is_ascii_digit())?..]);
            let rest = rest.trim_start_matches(' ');
            let (unit, after) =
                rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
            text = after;

            // In Chinese and Korean the next word may follow with no space.
            let is_unit = |name: &str| {
                unit.strip_prefix(name).is_some_and(|more| !more.starts_with(|c| c < '\u{3000}'))
            };
            if let Some((_, size)) =
                self.units.iter().find(|(names, _)| names.split(' ').any(is_unit))
            {
                let readings = readings(number).into_iter().map(|reading| reading * size);
                let usual = readings.clone().find(|reading| self.usual.contains(reading));
                return usual.or(readings.into_iter().next());
            }
        }
    }
}

/// Splits off the leading digits with their separators. A space is a separator only before exactly
/// three digits.
fn split_number(text: &str) -> (&str, &str) {
    let digits = |from: usize| text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let mut end = digits(0);
    while let Some(mark @ (b'.' | b',' | b' ' | b'\'')) = text.as_bytes().get(end) {
        match (mark, digits(end + 1)) {
            (b'.' | b',', count @ 1..) | (_, count @ 3) => end += 1 + count,
            _ => break,
        }
    }
    text.split_at(end)
}

/// Returns the values that a number may have, taking its last separator first for a decimal point
/// and then for a thousands separator.
fn readings(number: &str) -> Vec<f64> {
    let digits = |text: &str| text.replace(|c: char| !c.is_ascii_digit(), "");
    let texts = match number.rsplit_once(['.', ',']) {
        None => vec![digits(number)],
        Some((whole, last)) => {
            let with_thousands = (last.len() == 3).then(|| digits(number));
            let with_decimals = format!("{}.{}", digits(whole), digits(last));
            [with_decimals].into_iter().chain(with_thousands).collect()
        }
    };
    texts.iter().filter_map(|text| text.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn amounts_are_read_as_they_were_meant() {
        for (written, seconds) in [
            ("1,5 s", 1.5),
            ("1.5s", 1.5),
            ("1 500 ms", 1.5),
            ("1,500 ms", 1.5),
            ("1.500 ms", 1.5),
            ("1,500 s", 1.5),
            ("0.200s", 0.2),
            ("10 000 ms", 10.0),
            ("2 초 (추가 시간 없음)", 2.0),
            ("1秒内存", 1.0),
            ("per test 2 seconds", 2.0),
        ] {
            assert_eq!(
                TIME.stated_in(&format!("Time limit: {written}")),
                Ok(Some(seconds)),
                "{written}"
            );
        }
        for (written, size) in [
            ("65 536 KB", 64.0),
            ("65,536 KiB", 64.0),
            ("1,024 MB", 1024.0),
            ("125.00MB", 125.0),
            ("1,5 GB", 1536.0),
            ("2 초 128 MB", 128.0),
        ] {
            assert_eq!(
                MEMORY.stated_in(&format!("Memory Limit\n{written}")),
                Ok(Some(size)),
                "{written}"
            );
        }

        assert_eq!(MEMORY.stated_in("传统题 1000ms 256MiB"), Ok(Some(256.0)));
        assert_eq!(TIME.stated_in("Mind the time limit."), Ok(None));
        assert_eq!(TIME.stated_in("Time limit: 2 minutes"), Err("2 minutes".into()));
        for written in [
            "2 minutes\nIt waits 5 seconds.",
            "0.100s-0.500s",
            "0.5–2 s",
            "(Java): 4 s\nTime limit: 1 s",
        ] {
            assert!(TIME.stated_in(&format!("Time limit {written}")).is_err(), "{written}");
        }
        assert_eq!(TIME.stated_in("时间限制\n1.00s ~ 2.00s"), Err("1.00s ~ 2.00s".into()));
    }

    proptest! {
        #![proptest_config(tribunal_base::seeded!())]

        #[test]
        fn milliseconds_survive_any_mark_for_thousands(count in 1000..50_000u32, mark in "[,. ']?") {
            let text = format!("time limit {}{mark}{:03} ms", count / 1000, count % 1000);
            prop_assert_eq!(TIME.stated_in(&text), Ok(Some(f64::from(count) * 0.001)));
        }
    }
}
