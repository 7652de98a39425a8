//! The plot of a function's buffers over time and offset.

use std::fmt::{self, Display, Formatter};

use tenure_passes::packing::{self, Request};
use tenure_passes::report::{AllocationReport, FunctionReport};

use super::text::{Bytes, Escaped, get_kind_name};

/// The packer's steps for arranging the allocations of one plot.
const LAYOUT_STEPS: u64 = 200_000;
/// A plot with more buffers has no outlines.
const MAX_OUTLINED_BUFFERS: usize = 400;
/// Larger sizes are plotted as this, so that their sums do not overflow.
const MAX_PLOTTED_BYTES: u64 = 1 << 42;
/// The height of the plot relative to its buffers. The margin holds the labels and the copies.
const HEIGHT_FACTOR: f64 = 1.14;

/// Maps times and bytes to percentages of the plot.
struct Scale {
    duration: f64,
    height: f64,
}

impl Scale {
    fn to_x(&self, time: u32) -> f64 {
        100.0 * f64::from(time) / self.duration
    }

    fn to_y(&self, bytes: u64) -> f64 {
        100.0 - 100.0 * bytes as f64 / self.height
    }

    fn write_rectangle(
        &self,
        out: &mut Formatter,
        class: &str,
        extent: Request,
        offset: u64,
        title: impl Display,
    ) -> fmt::Result {
        let x = self.to_x(extent.start);
        let y = self.to_y(offset + extent.size);
        let width = self.to_x(extent.end + 1) - x;
        let height = self.to_y(offset) - y;
        let bounds = format_args!("x={x:.4}% y={y:.3}% width={width:.4}% height={height:.3}%");
        writeln!(out, "<rect class='{class}' {bounds}><title>{title}</title></rect>")
    }
}

fn clamp_bytes(bytes: Option<u64>) -> u64 {
    bytes.unwrap_or(0).min(MAX_PLOTTED_BYTES)
}

fn get_extent(allocation: &AllocationReport) -> Request {
    Request { start: allocation.start, end: allocation.end, size: clamp_bytes(allocation.bytes) }
}

/// `plot_index` distinguishes the zoom controls of the plots on one page.
pub(super) fn write_plot(out: &mut Formatter, function: &FunctionReport, plot_index: usize) -> fmt::Result {
    let extents = Vec::from_iter(function.blocks.iter().map(get_extent));
    let layout = packing::pack(&extents, 0, &mut { LAYOUT_STEPS });
    if layout.size == 0 {
        return writeln!(out, "<p>The function has no allocation of static size to plot.</p>");
    }
    let scale = Scale { duration: f64::from(function.duration), height: layout.size as f64 * HEIGHT_FACTOR };
    writeln!(out, "<figure>")?;
    write_caption(out, plot_index)?;
    let buffer_count: usize = function.blocks.iter().map(|allocation| allocation.buffers.len()).sum();
    let density = if buffer_count > MAX_OUTLINED_BUFFERS { "dense" } else { "sparse" };
    writeln!(
        out,
        "<div class=plot><svg class={density} role=img aria-label='Buffers over time and offset'>"
    )?;
    for (allocation, &offset) in function.blocks.iter().zip(&layout.offsets) {
        if clamp_bytes(allocation.bytes) > 0 {
            write_allocation(out, &scale, allocation, offset)?;
        }
    }
    write_markers(out, &scale, function)?;
    writeln!(
        out,
        "</svg></div><p class=note>Horizontal: {} ops in order. Vertical: offset; the allocator decides the relative \
         position of allocations.</p></figure>",
        function.duration - 1
    )
}

fn write_caption(out: &mut Formatter, plot_index: usize) -> fmt::Result {
    writeln!(out, "<figcaption><span class=legend>")?;
    let classes = [
        ("shared", "in an arena"),
        ("heap", "heap"),
        ("result", "result"),
        ("stack", "stack"),
        ("idle", "idle"),
        ("copy", "copy"),
    ];
    for (class, label) in classes {
        writeln!(out, "<span><i class={class}></i>{label}</span>")?;
    }
    writeln!(out, "</span><span>Zoom")?;
    for (zoom, checked) in [(1, " checked"), (8, ""), (64, "")] {
        writeln!(
            out,
            "<label><input type=radio name=zoom{plot_index} value={zoom}{checked}>{zoom}×</label>"
        )?;
    }
    writeln!(out, "</span></figcaption>")
}

fn write_allocation(
    out: &mut Formatter,
    scale: &Scale,
    allocation: &AllocationReport,
    offset: u64,
) -> fmt::Result {
    let mut class = get_kind_name(allocation.kind);
    if allocation.kind.is_shared() {
        let title = format_args!("{class}, {}", Bytes(allocation.bytes));
        scale.write_rectangle(out, "idle", get_extent(allocation), offset, title)?;
        class = "shared";
    }
    for buffer in &allocation.buffers {
        let mut extent = Request { size: clamp_bytes(buffer.bytes), ..get_extent(allocation) };
        if allocation.kind.is_shared() {
            extent.start = buffer.start;
            extent.end = buffer.end;
        }
        let title = format!(
            "{}\n{}, ops {} to {}\nsource {}",
            buffer.ty,
            Bytes(buffer.bytes),
            extent.start,
            extent.end,
            buffer.origin
        );
        scale.write_rectangle(out, class, extent, offset + clamp_bytes(buffer.offset), Escaped(title))?;
    }
    Ok(())
}

/// Draws the copies, the peak and the lower bound.
fn write_markers(out: &mut Formatter, scale: &Scale, function: &FunctionReport) -> fmt::Result {
    let get_center = |time| f64::midpoint(scale.to_x(time), scale.to_x(time + 1));
    for copy in &function.copies {
        let title = format_args!("copy of {}\nsource {}", Bytes(copy.bytes), Escaped(&copy.origin));
        writeln!(
            out,
            "<circle class=copy cx={:.4}% cy=8 r=4><title>{title}</title></circle>",
            get_center(copy.time)
        )?;
    }
    let (Some(peak), Some(lower_bound)) = (function.totals.peak_bytes, function.totals.lower_bound_bytes)
    else {
        return Ok(());
    };
    let x = get_center(function.peak_time);
    writeln!(out, "<line class=peak-time x1={x:.4}% x2={x:.4}% y1=0 y2=100% />")?;
    for (class, name, bytes, x) in [("peak", "peak", peak, 6), ("bound", "lower bound", lower_bound, 150)] {
        let y = scale.to_y(bytes);
        writeln!(out, "<line class={class} x1=0 x2=100% y1={y:.3}% y2={y:.3}% />")?;
        writeln!(out, "<text x={x} y={y:.3}% dy=-6>{name} {}</text>", Bytes(Some(bytes)))?;
    }
    Ok(())
}
