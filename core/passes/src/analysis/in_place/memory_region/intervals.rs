//! Strided intervals whose offsets are a constant plus a symbol. A box has one for each dimension.

use smallvec::SmallVec;
use tenure_ir::{DYNAMIC, Mixed, Module, Slice};

use super::linear_forms::{IndexAnalysis, Symbol, SymbolTable};

/// The indices `symbol + offset + k * stride` for `k` in `0..size`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct Interval {
    symbol: Option<Symbol>,
    offset: i64,
    size: Mixed,
    stride: Mixed,
    /// Whether the slice's shape omits this unit dimension.
    is_dropped: bool,
}

pub(super) type Intervals = SmallVec<Interval, 4>;

const ONE: Mixed = Mixed::Static(1);

pub(super) fn from_slice(
    ir: &Module,
    slice: &Slice,
    indices: &mut IndexAnalysis,
    symbols: &mut SymbolTable,
) -> Intervals {
    let mut intervals = Intervals::new();
    for ((&offset, &size), &stride) in slice.offsets.iter().zip(&slice.sizes).zip(&slice.strides) {
        let offset = indices.linearize(ir, offset);
        let size = indices.canonicalize(ir, size);
        intervals.push(Interval {
            symbol: symbols.intern(offset.terms),
            offset: offset.constant,
            size,
            stride: if size == ONE { ONE } else { indices.canonicalize(ir, stride) },
            is_dropped: false,
        });
    }
    intervals
}

/// Marks the unit dimensions that `shape` lacks. If there is a choice, every choice has the same elements.
pub(super) fn mark_dropped_dims(intervals: &mut [Interval], shape: &[i64]) {
    let mut drop_count = intervals.len().saturating_sub(shape.len());
    let mut remaining_sizes = shape.iter().peekable();
    for interval in intervals {
        interval.is_dropped = drop_count > 0 && interval.size == ONE && remaining_sizes.peek() != Some(&&1);
        if interval.is_dropped {
            drop_count -= 1;
        } else {
            remaining_sizes.next();
        }
    }
}

/// Whether a box that is within `shape` has all of its elements, in order.
pub(super) fn covers_shape(intervals: &[Interval], shape: &[i64]) -> bool {
    intervals.len() == shape.len()
        && intervals.iter().zip(shape).all(|(interval, &size)| {
            size != DYNAMIC && interval.size == Mixed::Static(size) && interval.stride == ONE
        })
}

/// The box `inner` of the box `outer`, in the dimensions of the base of `outer`.
pub(super) fn compose(
    outer: &[Interval],
    inner: &[Interval],
    symbols: &mut SymbolTable,
) -> Option<Intervals> {
    let mut inner = inner.iter();
    let mut composed = Intervals::new();
    for interval in outer {
        composed.push(if interval.is_dropped {
            *interval
        } else {
            interval.compose(inner.next()?, symbols)?
        });
    }
    inner.next().is_none().then_some(composed)
}

pub(super) fn are_equal(first: &[Interval], second: &[Interval], compare_shapes: bool) -> bool {
    first.len() == second.len()
        && first.iter().zip(second).all(|(first, second)| {
            first.has_same_indices(second) && (!compare_shapes || first.is_dropped == second.is_dropped)
        })
}

pub(super) fn contains(outer: &[Interval], inner: &[Interval]) -> bool {
    outer.len() == inner.len() && outer.iter().zip(inner).all(|(outer, inner)| outer.contains(inner))
}

pub(super) fn are_disjoint(first: &[Interval], second: &[Interval]) -> bool {
    first.len() == second.len() && first.iter().zip(second).any(|(first, second)| first.is_disjoint(second))
}

impl Interval {
    fn compose(&self, inner: &Interval, symbols: &mut SymbolTable) -> Option<Interval> {
        let step = self.stride.as_static()?;
        let symbol = symbols.add_scaled(self.symbol, inner.symbol, step)?;
        let stride = if step == 1 || inner.size == ONE {
            inner.stride
        } else {
            Mixed::Static(inner.stride.as_static()?.checked_mul(step)?)
        };
        let offset = self.offset.checked_add(inner.offset.checked_mul(step)?)?;
        Some(Interval { symbol, offset, stride, ..*inner })
    }

    fn has_same_indices(&self, other: &Interval) -> bool {
        *self == Interval { is_dropped: self.is_dropped, ..*other }
    }

    /// The least and the greatest index, without the symbol. A dynamic size may be arbitrarily large.
    fn extent(&self) -> Option<(i128, i128)> {
        let step_count = self.size.as_static().map_or(i64::MAX, |size| size.max(1) - 1);
        let first = i128::from(self.offset);
        let last = first + i128::from(step_count) * i128::from(self.stride.as_static()?);
        Some((first.min(last), first.max(last)))
    }

    fn contains(&self, inner: &Interval) -> bool {
        if self.has_same_indices(inner) {
            return true;
        }
        let is_contiguous = self.stride == ONE && self.size.as_static().is_some_and(|size| size > 0);
        if !is_contiguous || self.symbol != inner.symbol {
            return false;
        }
        let (Some((min, max)), Some((inner_min, inner_max))) = (self.extent(), inner.extent()) else {
            return false;
        };
        min <= inner_min && inner_max <= max
    }

    fn is_disjoint(&self, other: &Interval) -> bool {
        if self.symbol != other.symbol {
            return false;
        }
        let (Some((min, max)), Some((other_min, other_max))) = (self.extent(), other.extent()) else {
            return false;
        };
        max < other_min || other_max < min || self.interleaves(other)
    }

    /// Whether both have one stride, and their offsets differ modulo that stride.
    fn interleaves(&self, other: &Interval) -> bool {
        let Mixed::Static(stride) = self.stride else { return false };
        let distance = i128::from(self.offset) - i128::from(other.offset);
        self.stride == other.stride && distance.checked_rem(stride.into()).is_some_and(|rest| rest != 0)
    }
}

#[cfg(test)]
mod tests;
