//! Printed text, which references large weights in the input instead of copying them.

use std::{fmt, io};

use crate::Span;

/// The output of a [`Printer`](super::Printer).
#[derive(Clone, Debug, Default)]
pub struct Text {
    /// The definitions of aliases, which are known only at the end but go first.
    pub(super) header: String,
    pub(super) buffer: Vec<u8>,
    /// Spans that belong at positions of the buffer, in order.
    pub(super) splices: Vec<(usize, Span)>,
}

impl Text {
    /// Appends `span`. A short span is copied, and a long one is referenced.
    pub(super) fn splice(&mut self, span: &Span) {
        const MIN_SPLICE_BYTES: usize = 512;
        if span.bytes().len() < MIN_SPLICE_BYTES {
            self.buffer.extend_from_slice(span.bytes());
        } else {
            self.splices.push((self.buffer.len(), span.clone()));
        }
    }

    pub(super) fn append(&mut self, other: Self) {
        for chunk in other.chunks() {
            self.buffer.extend_from_slice(chunk);
        }
    }

    fn chunks(&self) -> impl Iterator<Item = &[u8]> {
        let mut written = 0;
        let spliced = self.splices.iter().flat_map(move |(offset, span)| {
            [&self.buffer[std::mem::replace(&mut written, *offset)..*offset], span.bytes()]
        });
        let tail = &self.buffer[self.splices.last().map_or(0, |splice| splice.0)..];
        std::iter::once(self.header.as_bytes()).chain(spliced).chain([tail])
    }

    /// Writes the text in a few large pieces, so `out` needs no buffer.
    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let mut chunks: Vec<_> =
            self.chunks().filter(|chunk| !chunk.is_empty()).map(io::IoSlice::new).collect();
        let mut rest = &mut chunks[..];
        while !rest.is_empty() {
            match out.write_vectored(rest) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => io::IoSlice::advance_slices(&mut rest, written),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.chunks() {
            f.write_str(&String::from_utf8_lossy(chunk))?;
        }
        Ok(())
    }
}
