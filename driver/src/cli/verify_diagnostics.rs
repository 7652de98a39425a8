//! `--verify-diagnostics`: comments in the input that state which diagnostics it must produce.
//!
//! `expected-error {{text}}` requires an error on its own line whose message contains `text`; likewise for
//! `-warning`, `-remark` and `-note`. `@+2`, `@-1`, `@above`, `@below` and `@unknown` designate another line.

use std::collections::BTreeMap;
use std::ops::Range;

use tenure_ir::{Diagnostic, Location, Source};

struct Expectation<'a> {
    severity: &'a str,
    line_designator: &'a str,
    text: &'a str,
    comment_location: Location,
}

/// Expectations by line number; `None` is the unknown location.
type ExpectationsByLine<'a> = BTreeMap<Option<usize>, Vec<Expectation<'a>>>;

/// An error for each of `diagnostics` that `chunk` does not expect, and for each expectation without a match.
pub(super) fn find_mismatches(
    source: &Source,
    chunk: Range<usize>,
    diagnostics: &[Diagnostic],
) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut expectations = collect_expectations(source, chunk, &mut errors);
    let mut consume_expectation = |location: Location, severity: &str, message: &str| {
        let line = location.offset().map(|offset| source.line_column(offset).0);
        let candidates = expectations.entry(line).or_default();
        let is_match =
            |expected: &Expectation| expected.severity == severity && message.contains(expected.text);
        let Some(index) = candidates.iter().position(is_match) else { return false };
        candidates.remove(index);
        true
    };
    for diagnostic in diagnostics {
        let severity = diagnostic.severity().label();
        if !consume_expectation(diagnostic.location(), severity, diagnostic.message()) {
            errors.push(Diagnostic::error(
                diagnostic.location(),
                format!("unexpected {severity}: {diagnostic}"),
            ));
        }
        // A note without an expectation is not an error.
        for (location, note) in diagnostic.notes() {
            consume_expectation(*location, "note", note);
        }
    }
    for Expectation { severity, text, comment_location, .. } in expectations.into_values().flatten() {
        errors.push(Diagnostic::error(
            comment_location,
            format!("expected {severity} \"{text}\" was not produced"),
        ));
    }
    errors
}

fn collect_expectations<'a>(
    source: &'a Source,
    chunk: Range<usize>,
    errors: &mut Vec<Diagnostic>,
) -> ExpectationsByLine<'a> {
    let mut by_line = ExpectationsByLine::new();
    let mut for_next_line = Vec::new();
    let mut previous_line = 0;
    let mut offset = chunk.start;
    let first_line = source.line_column(offset).0;
    for (line, text) in (first_line..).zip(source.bytes()[chunk].split_inclusive(|&byte| byte == b'\n')) {
        let expectation = parse_expectation(text, offset);
        offset += text.len();
        let Some(expectation) = expectation else {
            previous_line = line;
            if !for_next_line.is_empty() {
                by_line.entry(Some(line)).or_default().append(&mut for_next_line);
            }
            continue;
        };
        let target_line = match expectation.line_designator {
            "" => Some(line),
            "@above" => Some(previous_line),
            "@unknown" => None,
            "@below" => {
                for_next_line.push(expectation);
                continue;
            }
            designator => {
                let Some(Ok(distance)) = designator.strip_prefix('@').map(str::parse) else {
                    let message = format!("unsupported line designator '{designator}'");
                    errors.push(Diagnostic::error(expectation.comment_location, message));
                    continue;
                };
                Some(line.saturating_add_signed(distance))
            }
        };
        by_line.entry(target_line).or_default().push(expectation);
    }
    by_line.entry(Some(usize::MAX)).or_default().append(&mut for_next_line);
    by_line
}

/// Parses the expectation on the `line` that starts at `offset`.
fn parse_expectation(line: &[u8], offset: usize) -> Option<Expectation<'_>> {
    let (prefix, rest) = str::from_utf8(line).ok()?.split_once("expected-")?;
    let severity =
        ["error", "warning", "remark", "note"].into_iter().find(|label| rest.starts_with(label))?;
    let (line_designator, rest) = rest[severity.len()..].split_once("{{")?;
    let (text, _) = rest.rsplit_once("}}")?;
    let comment_location = Location::at(offset + prefix.len());
    Some(Expectation { severity, line_designator: line_designator.trim(), text, comment_location })
}
