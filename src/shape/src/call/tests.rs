use std::convert::Infallible;

use proptest::prelude::*;

use crate::{Json, Random, Reach, Shape, Signature, Type, shrink_arguments};

fn signature(params: &str) -> Signature {
    let params: Vec<_> = params.split(';').map(String::from).collect();
    Signature::parse("f", &params, "int").unwrap()
}

fn shape(params: &str, text: &str) -> Result<Shape, String> {
    Shape::parse(text).unwrap().for_function(&signature(params))
}

fn assert_round_trips(shape: &Shape, signature: &Signature, seed: u64) {
    for reach in [Reach::Within(0), Reach::Within(3), Reach::Large] {
        let Ok(input) = shape.generate(&mut Random::new(seed, 0), reach) else { continue };
        let text = shape.write(&input);
        signature.arguments(&text).unwrap();
        let read = shape.read(&text);
        let read = read.unwrap_or_else(|why| panic!("{why}\n{}", String::from_utf8_lossy(&text)));
        assert_eq!(shape.write(&read), text);
    }
}

#[test]
fn what_a_shape_generates_it_accepts() {
    for (params, text) in [
        ("values: [int]; k: int", "n: 1..50; values[n]: -9..9; k: 0..n"),
        ("k: int; a: [real]; b: [bool]", "k: 0..4, n: 1..5; a[2*n+1]: 0.0..9.5; b[n-1]: 0..1"),
        (
            "board: [string]; cost: [[int]]",
            "n: 0..4, m: 1..4; grid(n, m) of \".#\"; matrix(n, m) of 0..9",
        ),
        ("edges: [[int]]", "n: 2..9, m: n-1..n; graph(n, m) connected from 0 { u, v, w: 1..9 }"),
        ("n: int; u: [int]; v: [int]", "n: 1..9; tree(n) { u, v }"),
        ("rows: [[int]]", "n: 1..5; repeat i in 1..n { rows[i]: 0..9 }"),
        (
            "s: string; t: string?",
            "n: 1..5; s: string(n) of \"ab\"; either { 0 } or { t: string(1..n) of \"ab\" }",
        ),
        ("x: [int]; y: [int]", "repeat 0..5 until eof { x: 0..9, y: x..9 }"),
    ] {
        let shape = shape(params, text).unwrap();
        assert!(shape.generate(&mut Random::new(1, 0), Reach::Large).is_ok(), "{text}");
        (0..20).for_each(|seed| assert_round_trips(&shape, &signature(params), seed));
    }
}

#[test]
fn arguments_outside_the_shape_are_refused_in_its_words() {
    let text = "n: 1..3; a[n]: 0..9; b[n]: 0.0..1.0; s: string(1..5) of \"a-z\"";
    let shape = shape("a: [int]; b: [real]; s: string", text).unwrap();
    assert!(shape.validate(b"[1]\n[1]\n\"x\"").is_ok());
    for (input, why) in [
        ("[]\n[]\n\"x\"", "expected n, an integer from 1 to 3, found `0`"),
        ("[10]\n[1]\n\"x\"", "expected value 1 of 1 in a, an integer from 0 to 9, found `10`"),
        ("[1]\n[1, 1]\n\"x\"", "expected a length of 1 in b, found 2"),
        ("[1]\n[0.25]\n\"x\"", "expected b to fit the shape, found [0.25]"),
        ("[1]\n[1]\n\" x\"", "expected s to fit the shape, found \" x\""),
        ("[true]\n[1]\n\"x\"", "line 1 is not `a: [int]` as JSON: true is not of the type int"),
        ("[1]\n[1]", "expected a line with `s: string` as JSON, found the end of the input"),
    ] {
        assert_eq!(shape.validate(input.as_bytes()).unwrap_err().to_string(), why);
    }
}

#[test]
fn a_shape_that_does_not_fit_the_signature_is_refused() {
    for (params, text, why) in [
        ("a: int; b: int", "a: 1..9", "no value to the parameter `b`"),
        ("a: int", "a: 1..9; b: 1..9", "`b` is neither a parameter nor a length"),
        ("a: [int]", "a: 1..9", "like `a_len: 0..20; a[a_len]: -100..100`"),
        ("a: int", "a: 1..10^19", "64 bits"),
        ("a: bool", "a: 0..2", "like `a: 0..1`"),
        ("a: int", "either { \"none\" } or { a: 1..9 }", "needs a `?`"),
        ("a: {string: int}", "repeat 2 { a_key: string(1) of \"a\"; a: 0..1 }", "distinct a_key"),
    ] {
        let error = shape(params, text).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn arguments_shrink_without_a_shape() {
    let signature = signature("a: {string: [int]}; s: string; x: real");
    let start = "{\"p\": [5, 9000000000000], \"q\": [1]}\n\"héllo\"\n2.5";
    let mut last = Vec::new();
    let Ok(()) = shrink_arguments::<Infallible>(
        signature.arguments(start.as_bytes()).unwrap(),
        &mut |text| {
            let shown = String::from_utf8(text.clone()).unwrap();
            let mut numbers =
                shown.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<i64>);
            let fails = shown.contains('é') && numbers.any(|number| number >= 1234);
            if fails {
                last = text;
            }
            Ok(fails)
        },
    );
    assert_eq!(String::from_utf8(last).unwrap(), "{\"p\": [1234]}\n\"é\"\n0.0\n");
}

fn any_type() -> impl Strategy<Value = String> {
    "int|real|bool|string".prop_recursive(4, 4, 1, |item| {
        (item, 0..3).prop_map(|(item, wrapper)| match wrapper {
            0 => format!("{{string: {item}}}"),
            1 if !item.ends_with('?') => format!("{item}?"),
            _ => format!("[{item}]"),
        })
    })
}

proptest! {
    #![proptest_config(tribunal_base::seeded!())]

    #[test]
    fn any_types_give_a_shape_that_reads_what_it_writes(a in any_type(), b in any_type(), seed: u64) {
        prop_assert_eq!(&Type::parse(&a).unwrap().to_string(), &a);
        let signature = signature(&format!("sum: {a}; repeat: {b}"));
        assert_round_trips(&Shape::from_types(&signature).unwrap(), &signature, seed);
    }

    #[test]
    fn json_reads_back_as_it_was_written(text: String, int: i64, real in -1e300..1e300, limit in 0..40usize) {
        let items = vec![Json::Int(int), Json::Real(real), Json::String(text.clone()), Json::Null];
        let value = Json::Map(vec![(text, Json::List(items))]);
        prop_assert!(value.to_string().starts_with(value.clipped(limit).trim_end_matches('…')));
        prop_assert_eq!(Json::parse(value.to_string().as_bytes()), Ok(value));
    }
}
