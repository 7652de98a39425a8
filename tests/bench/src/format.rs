//! Formats measurements for Markdown tables.

use std::time::Duration;

/// Formats `time` in milliseconds, with at least three significant digits from 1 ms up.
pub(crate) fn format_duration(time: Duration) -> String {
    let milliseconds = time.as_secs_f64() * 1e3;
    let decimals = usize::from(milliseconds < 100.0) + usize::from(milliseconds < 10.0);
    format!("{milliseconds:.decimals$} ms")
}

pub(crate) fn format_bytes(count: u64) -> String {
    for (unit_size, unit) in [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")] {
        if count as f64 >= unit_size {
            return format!("{:.1} {unit}", count as f64 / unit_size);
        }
    }
    format!("{count} B")
}

pub(crate) fn print_header(columns: &[&str]) {
    println!("| {} |\n{}|", columns.join(" | "), "| --- ".repeat(columns.len()));
}
