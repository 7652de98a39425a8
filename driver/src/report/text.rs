//! Formats values for HTML.

use std::fmt::{self, Display, Formatter};

/// Text from the input, which must not become markup.
pub(super) struct Escaped<T>(pub(super) T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&html_escape::encode_text(&self.0.to_string()))
    }
}

/// A size with a binary unit; `None` is a dynamic size.
pub(super) struct Bytes(pub(super) Option<u64>);

impl Display for Bytes {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        const UNITS: [&str; 6] = ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
        match self.0 {
            None => out.write_str("dynamic"),
            Some(bytes @ ..1024) => write!(out, "{bytes} B"),
            Some(bytes) => {
                let exponent = bytes.ilog(1024);
                write!(
                    out,
                    "{:.1} {}",
                    bytes as f64 / 1024f64.powi(exponent as i32),
                    UNITS[exponent as usize - 1]
                )
            }
        }
    }
}

/// The name of an allocation kind, which is also its CSS class.
pub(super) fn get_kind_name(kind: tenure_passes::report::AllocationKind) -> &'static str {
    use tenure_passes::report::AllocationKind::*;
    match kind {
        Heap => "heap",
        Arena => "arena",
        Result => "result",
        Workspace => "workspace",
        Stack => "stack",
    }
}
