//! Renders a [`MemoryReport`] as one HTML page. Tooltips, zoom and folding need no script.

mod plot;
mod tables;
mod text;

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use tenure_passes::report::{FunctionReport, MemoryReport};

use self::text::{Bytes, Escaped};

const STYLE: &str = include_str!("page.css");
/// The number of functions that start expanded.
const MAX_EXPANDED_FUNCTIONS: usize = 3;

/// Displays a report as an HTML page that needs no other file.
pub struct HtmlReport<'a>(pub &'a MemoryReport);

impl Display for HtmlReport<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n<title>Memory report</title>")?;
        writeln!(out, "<meta name=viewport content='width=device-width'>\n<style>\n{STYLE}</style>")?;
        writeln!(out, "<h1>Memory report</h1>")?;
        let mut functions = Vec::from_iter(&self.0.functions);
        functions.sort_by_key(|function| Reverse(function.totals.peak_bytes.unwrap_or(u64::MAX)));
        if functions.is_empty() {
            writeln!(out, "<p>The module defines no function.</p>")?;
        }
        for (index, function) in functions.into_iter().enumerate() {
            let open = if index < MAX_EXPANDED_FUNCTIONS { " open" } else { "" };
            writeln!(out, "<details{open}><summary><h2>@{}</h2></summary>", Escaped(&function.name))?;
            write_totals(out, function)?;
            plot::write_plot(out, function, index)?;
            writeln!(out, "<div class=tables>")?;
            tables::write_live_buffers(out, function)?;
            tables::write_copies(out, function)?;
            writeln!(out, "</div></details>")?;
        }
        match &self.0.memory_limit {
            Some(memory_limit) => tables::write_transformations(out, memory_limit),
            None => Ok(()),
        }
    }
}

fn write_totals(out: &mut Formatter, function: &FunctionReport) -> fmt::Result {
    let totals = &function.totals;
    let buffer_count: usize = function.blocks.iter().map(|allocation| allocation.buffers.len()).sum();
    let entries: [(_, &dyn Display); _] = [
        ("Peak", &Bytes(totals.peak_bytes)),
        ("Lower bound", &Bytes(totals.lower_bound_bytes)),
        ("Copied", &Bytes(totals.copied_bytes)),
        ("Allocations", &function.allocations),
        ("Buffers", &buffer_count),
    ];
    writeln!(out, "<dl>")?;
    for (name, value) in entries {
        writeln!(out, "<div><dt>{name}</dt><dd>{value}</dd></div>")?;
    }
    writeln!(out, "</dl>")?;
    for (name, bytes, expression) in [
        ("Peak", totals.peak_bytes, &totals.peak_expression),
        ("Copied", totals.copied_bytes, &totals.copied_expression),
    ] {
        match (bytes, expression) {
            (None, Some(expression)) => {
                writeln!(out, "<p>{name}: at most <code>{}</code> bytes.</p>", Escaped(expression))?
            }
            (None, None) => writeln!(
                out,
                "<p>{name}: unknown, because the arguments do not bound a size or a trip count.</p>"
            )?,
            (Some(_), _) => {}
        }
    }
    if !function.exact {
        writeln!(
            out,
            "<p class=note>Each branch counts as taken, and callees are not included. The number of allocations assumes \
             that a loop of unknown length runs once. The plot shows only static sizes.</p>"
        )?;
    }
    Ok(())
}
