//! Token-level mutations of MLIR text. Most replace a token with one of the same kind, so that the mutant passes
//! the parser and reaches the verifier and the passes.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "-1",
    "?",
    "64",
    "2147483648",
    "4611686018427387904",
    "9223372036854775807",
    "-9223372036854775808",
    "1.5",
];
const TYPES: &[&str] = &[
    "i1",
    "i0",
    "ui8",
    "i128",
    "index",
    "f32",
    "none",
    "complex<f32>",
    "!t.type",
    "() -> ()",
    "tensor<f32>",
    "tensor<*xf32>",
    "tensor<0xf32>",
    "tensor<?x?xf32>",
    "tensor<4xvector<2xf32>>",
    "tensor<4xf32, 1>",
    "memref<f32>",
    "memref<*xf32>",
    "memref<?xf32, strided<[?], offset: ?>, 1>",
    "vector<f32>",
    "vector<[4]xi1>",
];
const PUNCTUATION: &[&str] =
    &["(", ")", "[", "]", "{", "}", "<", ">", ",", ":", "\"", "[]", "{}", "->", "#", "x?", "x0", "\\", "é"];

#[derive(Clone, Copy, PartialEq)]
enum FragmentKind {
    Number,
    Type,
    Keyword,
    /// A name after this sigil, or the start of a string.
    Name(u8),
    /// A list in these brackets.
    Group(u8),
    /// One item of a list, with the comma before it.
    ListItem,
    Line,
}

/// A range of the text that a mutation can replace.
#[derive(Clone)]
struct Fragment {
    kind: FragmentKind,
    range: Range<usize>,
}

struct OpenBracket {
    kind: FragmentKind,
    start: usize,
    last_comma: Option<usize>,
}

/// Returns the fragments of `text`. They may overlap.
fn find_fragments(text: &[u8]) -> Vec<Fragment> {
    let skip_while = |start: usize, predicate: fn(&u8) -> bool| {
        start + text[start..].iter().take_while(|byte| predicate(byte)).count()
    };
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
    let mut fragments = Vec::new();
    let mut add_fragment = |kind, range| fragments.push(Fragment { kind, range });
    let mut open_brackets: Vec<OpenBracket> = Vec::new();
    let mut start = 0;
    let mut line_start = 0;
    let mut word_start = 0;
    while let Some(&byte) = text.get(start) {
        let mut end = start + 1;
        match byte {
            b'0'..=b'9' => {
                end = skip_while(start, u8::is_ascii_digit);
                add_fragment(FragmentKind::Number, start..end);
                end += usize::from(text.get(end) == Some(&b'x'));
            }
            b'?' => add_fragment(FragmentKind::Number, start..end),
            b'a'..=b'z' => {
                word_start = start;
                end = skip_while(start, is_name_byte);
                let is_type = matches!(&text[start..end], [b'i' | b'f', b'0'..=b'9', ..] | b"index");
                add_fragment(if is_type { FragmentKind::Type } else { FragmentKind::Keyword }, start..end);
            }
            b'%' | b'^' | b'@' | b'#' | b'"' => {
                end = skip_while(end, is_name_byte);
                add_fragment(FragmentKind::Name(byte), start..end);
            }
            b'<' if matches!(&text[word_start..start], b"tensor" | b"memref" | b"vector") => {
                open_brackets.push(OpenBracket {
                    kind: FragmentKind::Type,
                    start: word_start,
                    last_comma: None,
                });
            }
            b'(' | b'[' | b'{' | b'<' => {
                open_brackets.push(OpenBracket { kind: FragmentKind::Group(byte), start, last_comma: None });
            }
            b'-' if text.get(end) == Some(&b'>') => end += 1,
            b',' if let Some(bracket) = open_brackets.last_mut() => {
                if let Some(comma) = bracket.last_comma.replace(start) {
                    add_fragment(FragmentKind::ListItem, comma..start);
                }
            }
            b')' | b']' | b'}' | b'>' if let Some(bracket) = open_brackets.pop() => {
                add_fragment(bracket.kind, bracket.start..end);
                if let Some(comma) = bracket.last_comma {
                    add_fragment(FragmentKind::ListItem, comma..start);
                }
            }
            b'\n' => {
                add_fragment(FragmentKind::Line, line_start..end);
                line_start = end;
            }
            _ => {}
        }
        start = end;
    }
    fragments
}

/// Returns the text of a random fragment of `text` with this `kind`, or an empty string.
fn choose_fragment<'t>(rng: &mut Rng, text: &'t str, fragments: &[Fragment], kind: FragmentKind) -> &'t str {
    let candidates = Vec::from_iter(fragments.iter().filter(|fragment| fragment.kind == kind));
    rng.choice(candidates).map_or("", |fragment| &text[fragment.range.clone()])
}

/// Returns `text` after one random mutation, which may copy a fragment of `donor`.
pub(crate) fn mutate_text(rng: &mut Rng, text: &str, donor: &str) -> String {
    let fragments = find_fragments(text.as_bytes());
    let Some(Fragment { kind, range }) = rng.choice(&fragments).cloned() else { return donor.to_owned() };
    let prefix = &text[..range.start];
    let suffix = &text[range.end..];
    let original = &text[range];
    let replacement = match (rng.u8(..20), kind) {
        (0, _) if rng.u8(..4) == 0 => return prefix.to_owned(),
        (0, _) => *rng.choice(PUNCTUATION).unwrap(),
        (1..=2, _) => "",
        (3..=4, FragmentKind::ListItem | FragmentKind::Line) => &original.repeat(2),
        (3..=4, FragmentKind::Group(_)) => &[&original[..1], &original[original.len() - 1..]].concat(),
        (3..=11, FragmentKind::Number) => *rng.choice(NUMBERS).unwrap(),
        (3..=8, FragmentKind::Type) => *rng.choice(TYPES).unwrap(),
        (12..=14, _) => choose_fragment(rng, donor, &find_fragments(donor.as_bytes()), kind),
        _ => choose_fragment(rng, text, &fragments, kind),
    };
    // Replacing every occurrence of a size or a type often keeps the program valid.
    if matches!(kind, FragmentKind::Number | FragmentKind::Type) && rng.bool() {
        let separator = if suffix.starts_with('x') { "x" } else { "" };
        return text.replace(&[original, separator].concat(), &[replacement, separator].concat());
    }
    [prefix, replacement, suffix].concat()
}
