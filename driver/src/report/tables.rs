//! The tables of the page.

use std::cmp::Reverse;
use std::fmt::{self, Formatter};

use tenure_passes::report::{FunctionReport, MemoryLimitReport, TransformationKind};

use super::text::{Bytes, Escaped, get_kind_name};

/// Longer tables are truncated, with a note.
const MAX_ROWS: usize = 200;

/// The buffers that are live at the peak. If the peak is dynamic, its time is unknown, and all buffers are listed.
pub(super) fn write_live_buffers(out: &mut Formatter, function: &FunctionReport) -> fmt::Result {
    let is_live =
        |start, end| function.totals.peak_bytes.is_none() || (start..=end).contains(&function.peak_time);
    let mut rows = Vec::new();
    for allocation in function.blocks.iter().filter(|allocation| is_live(allocation.start, allocation.end)) {
        let buffers = allocation
            .buffers
            .iter()
            .filter(|buffer| !allocation.kind.is_shared() || is_live(buffer.start, buffer.end));
        rows.extend(buffers.map(|buffer| (allocation.kind, buffer)));
    }
    rows.sort_by_key(|(_, buffer)| Reverse(buffer.bytes.unwrap_or(u64::MAX)));
    let used_bytes = rows.iter().filter_map(|(_, buffer)| buffer.bytes).fold(0, u64::saturating_add);
    let heading = match function.totals.peak_bytes {
        Some(peak) => format!(
            "Live at the peak (op {}), with {} idle",
            function.peak_time,
            Bytes(Some(peak.saturating_sub(used_bytes)))
        ),
        None => "Buffers".to_owned(),
    };
    write_table(out, &heading, &["Size", "Type", "Allocation", "Source"], &rows, |out, (kind, buffer)| {
        write!(out, "<td>{}<td><code>{}</code>", Bytes(buffer.bytes), Escaped(&buffer.ty))?;
        write!(out, "<td>{}<td>{}", get_kind_name(*kind), Escaped(&buffer.origin))
    })
}

pub(super) fn write_copies(out: &mut Formatter, function: &FunctionReport) -> fmt::Result {
    let mut copies = Vec::from_iter(&function.copies);
    copies.sort_by_key(|copy| Reverse(copy.bytes.unwrap_or(u64::MAX).saturating_mul(copy.runs.unwrap_or(1))));
    write_table(out, "Copies", &["Size", "Runs", "Source", "Reason"], &copies, |out, copy| {
        write!(out, "<td>{}<td>{}", Bytes(copy.bytes), format_count(copy.runs))?;
        write!(out, "<td>{}<td><code>{}</code>", Escaped(&copy.origin), Escaped(&copy.ty))?;
        for reason in &copy.reasons {
            write!(out, "<br>{}", Escaped(reason))?;
        }
        Ok(())
    })
}

pub(super) fn write_transformations(out: &mut Formatter, report: &MemoryLimitReport) -> fmt::Result {
    let limit = report.limit_bytes.map_or("the minimum".to_owned(), |bytes| Bytes(Some(bytes)).to_string());
    let heading = format!(
        "Transformations that lower the peak from {} to {limit}",
        Bytes(Some(report.original_peak_bytes))
    );
    let columns = ["Kind", "Source", "Ops", "Tiles", "Extra operations"];
    write_table(out, &heading, &columns, &report.transformations, |out, row| {
        let (kind, tile_count) = match row.kind {
            TransformationKind::Tiled => ("tiled", format_count(row.tile_count)),
            TransformationKind::Recomputed => ("recomputed", String::new()),
        };
        write!(
            out,
            "<td>{kind}<td>{}<td>{}<td>{tile_count}<td>{}",
            Escaped(&row.origin),
            row.op_count,
            row.extra_operations
        )
    })
}

fn format_count(count: Option<u64>) -> String {
    count.map_or("?".to_owned(), |count| count.to_string())
}

fn write_table<T>(
    out: &mut Formatter,
    heading: &str,
    columns: &[&str],
    rows: &[T],
    write_cells: impl Fn(&mut Formatter, &T) -> fmt::Result,
) -> fmt::Result {
    writeln!(out, "<section><h3>{heading}</h3>")?;
    if rows.is_empty() {
        return writeln!(out, "<p>None.</p></section>");
    }
    writeln!(out, "<table><tr><th>{}", columns.join("<th>"))?;
    for row in rows.iter().take(MAX_ROWS) {
        write!(out, "\n<tr>")?;
        write_cells(out, row)?;
    }
    writeln!(out, "</table>")?;
    if rows.len() > MAX_ROWS {
        writeln!(
            out,
            "<p class=note>The first {MAX_ROWS} of {} rows. The JSON report has all.</p>",
            rows.len()
        )?;
    }
    writeln!(out, "</section>")
}
