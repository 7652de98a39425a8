//! Builtin types and attributes, read and printed.

use tenure_ir::limits::MAX_NESTING;
use tenure_ir::text::{ParseOptions, Parser, Printer};
use tenure_ir::{Attr, Context, DYNAMIC, FloatKind, Location, Module, Result, Source, Type, UserLocation};

/// Parses definitions up to a `;`, if there is one, and then one attribute.
fn parse(ctx: &Context, text: &str) -> Result<Attr> {
    let source = Source::new("input", text.to_owned());
    let mut parser = Parser::new(ctx, &source, 0..text.len());
    while text.contains(';') && !parser.eat(";") {
        assert!(parser.parse_top_level_definition()?);
    }
    let attr = parser.parse_attribute()?;
    if parser.at_end() { Ok(attr) } else { Err(parser.expected_error("the end")) }
}

fn parse_type(ctx: &Context, text: &str) -> Type {
    parse(ctx, text).unwrap().as_type(ctx).unwrap()
}

#[test]
fn canonical_attributes_round_trip() {
    let ctx = Context::new();
    for text in [
        "-170141183460469231731687303715884105728 : i128",
        "18446744073709551615 : ui64",
        "1.000000e+00 : bf16",
        "-2.000000e+00 : f8E8M0FNU",
        "3.14159274e+00 : f32",
        "0x7FC00001 : f32",
        "0x3FFF8000000000000001 : f80",
        r#""a\00\22\\" : i32"#,
        r#"{a, b = [1, 2 : i8, true], "c d" = @x::@"y z"}"#,
        "array<f32: 1.500000e+00>",
        "array<ui1: true, false>",
        "dense<[[1, -2], [3, 4]]> : vector<2x2xi4>",
        "dense<[(1,2), (3,4)]> : tensor<2xcomplex<i77>>",
        r#"dense<["a", "b"]> : tensor<2x!t.string>"#,
        "dense<> : tensor<0xf32>",
        "sparse<[[0, 0], [1, 2]], [1, 5]> : tensor<3x4xi32>",
        "dense_resource<weights> : tensor<2xf32>",
        "affine_map<(d0, d1)[s0] -> (d0 - (d1 - s0), (-d0) floordiv 2, -(d0 mod 2), d0 - 3)>",
        "affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>",
        "distinct[4]<>",
        r#"loc(fused<1 : i8>[callsite("f"("a":1:2 to :5) at unknown), "b":1:2 to 3:4])"#,
        r#"#t.a<(a) -> b, ">"> : i32"#,
        "memref<?x4xf32, strided<[?, 1], offset: 2>, 3>",
        "tuple<vector<[4]x2xf8E4M3FN>, memref<*xsi8>, (i1) -> (() -> ()), tensor<0xindex, unit>>",
    ] {
        assert_eq!(parse(&ctx, text).unwrap().display(&ctx).to_string(), text);
    }
}

#[test]
fn equivalent_texts_intern_to_the_same_attribute() {
    let ctx = Context::new();
    for (text, other) in [
        ("255 : i8", "-1 : i8"),
        ("-1 : i1", "true"),
        ("0x3F800000 : f32", "1. : f32"),
        ("65520.0 : f16", "0x7C00 : f16"),
        ("100.0 : f4E2M1FN", "6.0 : f4E2M1FN"),
        ("{b, a}", "{a = unit, b}"),
        ("dense<[7, 7]> : tensor<2xi8>", "dense<7> : tensor<2xi8>"),
        (r#"dense<"0xAb0c"> : tensor<2xi8>"#, "dense<[171, 12]> : tensor<2xi8>"),
        (r#"dense<"0x05"> : tensor<3xi1>"#, "dense<[true, false, true]> : tensor<3xi1>"),
        ("memref<4xf32, affine_map<(i) -> (i * 1 + 0)>, 0>", "memref< 4 x f32 >"),
        ("!e = f32 #n = 3 ; !t.list<#n x !e>", "!t.list<3 : i64 x f32>"),
        ("\u{feff}[1, // one\r\n\t2]", "[1, 2]"),
    ] {
        assert_eq!(parse(&ctx, text).unwrap(), parse(&ctx, other).unwrap(), "{text}");
    }
}

#[test]
fn errors_have_the_expected_message_and_offset() {
    // The `|` marks where the error belongs.
    for (marked, expected_message) in [
        ("|256 : i8", "out of range"),
        ("|128 : si8", "out of range"),
        ("|-1 : ui8", "out of range"),
        ("|1 : f32", "decimal point"),
        ("|0x10000 : f16", "more bits"),
        (r#""a|\q""#, "unknown escape"),
        ("{a, |a}", "duplicate attribute"),
        ("dense<|[1, 2]> : tensor<3xi32>", "shape [2]"),
        ("dense<[[1], |[2, 3]]> : tensor<2x2xi32>", "differ in shape"),
        (r#"dense<|"0x010203"> : tensor<2xi8>"#, "3 bytes"),
        (r#"dense<|"0x0g"> : tensor<1xi8>"#, "hexadecimal"),
        ("dense<1> |: tensor<?xi32>", "static shape"),
        ("sparse|<[[3]], [1]> : tensor<3xi32>", "out of bounds"),
        ("affine_map<(i, j) -> (i |* j)>", "not affine"),
        ("affine_map<(i) -> (|j)>", "not declared"),
        ("memref<4xf32, |strided<[1, 1]>>", "rank 2"),
        ("tensor<4x|tensor<f32>>", "cannot be the element"),
        ("tensor<|9223372036854775808xf32>", "63 bits"),
        ("vector<|0xf32>", "positive"),
        ("[|#missing]", "not defined"),
        ("#a = 1 |#a = 2 ; #a", "defined twice"),
        ("#t.a<(|>", "unmatched"),
        ("[1,|", "the end of the input"),
    ] {
        let error = parse(&Context::new(), &marked.replace('|', "")).unwrap_err();
        assert!(error.message().contains(expected_message), "{marked}: {error}");
        assert_eq!(error.location().offset(), marked.find('|'), "{marked}");
    }
}

#[test]
fn nesting_is_accepted_up_to_the_limit() {
    let ctx = Context::new();
    for (open, close) in [("[", "]"), ("tuple<", ">")] {
        let nest = |depth| open.repeat(depth) + "i1" + &close.repeat(depth);
        let deepest = nest(MAX_NESTING);
        assert_eq!(parse(&ctx, &deepest).unwrap().display(&ctx).to_string(), deepest);
        assert!(parse(&ctx, &nest(MAX_NESTING + 100)).unwrap_err().message().contains("limit"));
    }
    let long_sum = format!("affine_map<(d0) -> (d0{})>", " + d0".repeat(100_000));
    assert_eq!(parse(&ctx, &long_sum).unwrap().display(&ctx).to_string(), long_sum);
}

#[test]
fn exponential_alias_chain_is_rejected() {
    for (open, close) in [("tuple<", ">"), ("!t.pair<", ">")] {
        let chain: String = (0..80).map(|n| format!("!a{} = {open}!a{n}, !a{n}{close}\n", n + 1)).collect();
        let error = parse(&Context::new(), &format!("!a0 = i1 {chain}; !a80")).unwrap_err();
        assert!(error.message().contains("limit"), "{error}");
    }
}

/// Parses a module that defines `!a17`, an alias of about 2 MB, and has `use_count` ops with the result type `ty`.
fn parse_alias_uses(ty: &str, use_count: usize) -> Result {
    let mut text = String::from("!a0 = i1\n");
    for level in 0..17 {
        text += &format!("!a{} = tuple<!a{level}, !a{level}>\n", level + 1);
    }
    for index in 0..use_count {
        let ty = ty.replace('N', &index.to_string());
        text += &format!("%{index} = builtin.unrealized_conversion_cast to {ty}\n");
    }
    Module::parse(&Context::new(), &Source::new("input", text), &ParseOptions::default()).map(drop)
}

#[test]
fn total_alias_expansion_is_bounded() {
    for ty in ["!a17", "tuple<!a17>", "!t.box<N, !a17>"] {
        parse_alias_uses(ty, 3).unwrap();
        let error = parse_alias_uses(ty, 2000).unwrap_err();
        assert!(error.message().contains("aliases expand to more than the limit"), "{ty}: {error}");
    }
}

#[test]
fn user_location_is_the_innermost_file_position() {
    let ctx = Context::new();
    for (text, expected) in [
        (r#"loc("add"(callsite("model.py":3:8 at "main.py":9:1)))"#, Some("model.py:3:8 (add)")),
        (r#"loc(fused[unknown, "model.py":4:0])"#, Some("model.py:4:0")),
        (r#"loc("weights")"#, Some("weights")),
        ("loc(unknown)", None),
    ] {
        let location = Location::UNKNOWN.with_attr(parse(&ctx, text).unwrap());
        let found = UserLocation::from_location(&ctx, location).map(|found| found.to_string());
        assert_eq!(found.as_deref(), expected);
    }
}

#[test]
fn printer_defines_aliases_first_and_preserves_weights() {
    let ctx = Context::new();
    let weights = format!(r#"dense<"0x{}"> : tensor<4096xi16>"#, "00aB12cd".repeat(2048));
    let attr = parse(&ctx, &format!("[affine_map<(i) -> (i + 1)>, {weights}, {weights}]")).unwrap();
    let mut printer = Printer::new(&ctx, false);
    printer.print_attribute(attr);
    let expected = format!("#map = affine_map<(d0) -> (d0 + 1)>\n[#map, {weights}, {weights}]");
    assert_eq!(printer.finish(&Default::default()).to_string(), expected);
}

#[test]
fn narrow_floats_round_trip_through_f64() {
    use FloatKind::*;
    for kind in
        [F4E2M1FN, F6E2M3FN, F6E3M2FN, F8E3M4, F8E4M3, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E8M0FNU, F16, BF16]
    {
        for bits in (0..1 << kind.width()).filter(|&bits| !kind.decode(bits).is_nan()) {
            assert_eq!(kind.encode(kind.decode(bits)), bits, "{kind:?}");
        }
    }
}

#[test]
fn float_rounding_matches_hardware() {
    for step in 0..200_000u64 {
        let value = f64::from_bits(step.wrapping_mul(0x9E37_79B9_7F4A_7C15) & !0x0FFF_FFFF);
        if !value.is_nan() {
            assert_eq!(FloatKind::F32.encode(value), (value as f32).to_bits().into(), "{value:e}");
            assert_eq!(FloatKind::F64.decode(value.to_bits().into()).to_bits(), value.to_bits());
        }
    }
}

#[test]
fn strides_and_offset_supports_every_layout() {
    let ctx = Context::new();
    for (text, expected) in [
        ("memref<2x?x3xf32>", Some((vec![DYNAMIC, 3, 1], 0))),
        ("memref<2x3xf32, affine_map<(i, j)[s] -> ((i * s + j) * 2 + 5)>>", Some((vec![DYNAMIC, 2], 5))),
        ("memref<2x3xf32, affine_map<(i, j) -> (j, i)>>", None),
        ("memref<2x4611686018427387904x4xf32>", Some((vec![DYNAMIC, 4, 1], 0))),
    ] {
        let found = parse_type(&ctx, text).strides_and_offset(&ctx);
        assert_eq!(found.map(|(strides, offset)| (strides.to_vec(), offset)), expected, "{text}");
    }
}

#[test]
fn byte_size_detects_overflow() {
    let ctx = Context::new();
    for (text, bytes) in [
        ("memref<2x3xi1>", Some(6)),
        ("tensor<2xvector<3xf32>>", Some(32)),
        ("tensor<4611686018427387904xf32>", None),
        ("tensor<4611686018427387904x4x0xf32>", Some(0)),
    ] {
        assert_eq!(parse_type(&ctx, text).byte_size(&ctx), bytes, "{text}");
    }
}
