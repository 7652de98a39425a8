//! Input text, and positions in it.

use std::fmt;
use std::num::NonZeroU32;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::Attr;

/// A named input. Clones share the bytes, which need not be UTF-8.
#[derive(Clone)]
pub struct Source(Arc<SourceData>);

struct SourceData {
    name: String,
    bytes: Box<dyn AsRef<[u8]> + Send + Sync>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Wraps anything that owns bytes: a string, a vector, a mapped file.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(SourceData { name: name.into(), bytes: Box::new(bytes), line_starts: OnceLock::new() }))
    }

    /// The name that diagnostics and locations show.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The whole text.
    pub fn bytes(&self) -> &[u8] {
        (*self.0.bytes).as_ref()
    }

    /// The line and the byte column of `offset`, both counted from 1.
    pub fn line_column(&self, offset: usize) -> (usize, usize) {
        let starts = self.0.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.bytes()).map(|at| at + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        (line, offset - starts[line - 1] + 1)
    }

    /// A handle on part of the text that keeps the text alive.
    pub fn span(&self, range: Range<usize>) -> Span {
        Span { source: self.clone(), range }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({:?})", self.name())
    }
}

/// Part of a [`Source`], held without copying it.
#[derive(Clone, Debug)]
pub struct Span {
    source: Source,
    range: Range<usize>,
}

impl Span {
    /// The text of the span.
    pub fn bytes(&self) -> &[u8] {
        &self.source.bytes()[self.range.clone()]
    }
}

/// One more than a position in the input, if there is one.
pub(crate) type Offset = Option<NonZeroU32>;

/// The location of an op or a value: its offset in the input, and its explicit `loc(...)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    pub(crate) offset_plus_one: Offset,
    pub(crate) attr: Option<Attr>,
}

impl Location {
    /// No position and no `loc(...)`.
    pub const UNKNOWN: Self = Self { offset_plus_one: None, attr: None };

    /// The position `offset` bytes into the input.
    #[inline]
    pub fn at(offset: usize) -> Self {
        Self { offset_plus_one: u32::try_from(offset + 1).ok().and_then(NonZeroU32::new), attr: None }
    }

    /// The same position with an explicit location attribute.
    #[must_use]
    pub fn with_attr(self, attr: Attr) -> Self {
        Self { attr: Some(attr), ..self }
    }

    /// The position in the input.
    pub fn offset(self) -> Option<usize> {
        self.offset_plus_one.map(|offset| offset.get() as usize - 1)
    }

    /// The explicit location attribute.
    pub fn attr(self) -> Option<Attr> {
        self.attr
    }
}
