//! Memory regions: which elements of which buffer a tensor is stored in.
//!
//! A region is a root, or a slice, a reshape or an unknown part of another region. Consecutive slices are
//! composed into one box where their offsets allow it, so two paths to the same elements compare equal.
//!
//! Invariant: "same", "contains" and "disjoint" are proofs. Offsets are compared as linear forms, and sizes by value number, which
//! is sound for values that are live at one program point.

mod intervals;
mod linear_forms;
mod value_numbering;

use std::iter::successors;
use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};
use intervals::Interval;
pub(super) use linear_forms::Terms;
use linear_forms::{IndexAnalysis, SymbolTable};
use smallvec::SmallVec;
use tenure_core::Registry;
use tenure_ir::{Context, DYNAMIC, Module, Slice, Type};

/// How many ancestors of a region a comparison visits.
const MAX_ANCESTORS: usize = 24;

/// A shape that no shape is known to equal or to cover.
const UNKNOWN_SHAPE: &[i64] = &[DYNAMIC; 2];

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct MemoryRegion(u32);
entity_impl!(MemoryRegion);

#[derive(Clone, Copy)]
enum RegionKind {
    /// A root that overlaps no other exclusive root.
    Exclusive,
    /// A root that may be any memory of its alias class.
    Merged,
    /// An unknown part of the parent.
    Part,
    Reshape,
    /// The [`SliceBox`] with this index.
    Slice(u32),
}

struct RegionData {
    kind: RegionKind,
    parent: PackedOption<MemoryRegion>,
    root: MemoryRegion,
    /// A type with the region's shape, if that is known.
    ty: Option<Type>,
}

/// Intervals in the dimensions of `base`, which is the slice's parent or a region that the parent is a slice of.
struct SliceBox {
    base: MemoryRegion,
    intervals: Range<u32>,
}

/// A state that [`MemoryRegions::restore`] returns to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Checkpoint {
    region_count: usize,
    box_count: usize,
    interval_count: usize,
}

pub(crate) struct MemoryRegions<'c> {
    ctx: &'c Context,
    regions: Vec<RegionData>,
    boxes: Vec<SliceBox>,
    intervals: Vec<Interval>,
    symbols: SymbolTable,
    pub indices: IndexAnalysis<'c>,
}

impl<'c> MemoryRegions<'c> {
    pub(crate) fn new(ctx: &'c Context, registry: &'c Registry) -> Self {
        MemoryRegions {
            ctx,
            regions: Vec::new(),
            boxes: Vec::new(),
            intervals: Vec::new(),
            symbols: SymbolTable::default(),
            indices: IndexAnalysis::new(registry.table()),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.restore(Checkpoint::default());
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            region_count: self.regions.len(),
            box_count: self.boxes.len(),
            interval_count: self.intervals.len(),
        }
    }

    /// Discards the regions that were added since `checkpoint`.
    pub(crate) fn restore(&mut self, checkpoint: Checkpoint) {
        self.regions.truncate(checkpoint.region_count);
        self.boxes.truncate(checkpoint.box_count);
        self.intervals.truncate(checkpoint.interval_count);
    }

    pub(crate) fn add_exclusive(&mut self, ty: Type) -> MemoryRegion {
        self.add_region(RegionKind::Exclusive, None, Some(ty))
    }

    pub(crate) fn add_merged(&mut self, ty: Type) -> MemoryRegion {
        self.add_region(RegionKind::Merged, None, Some(ty))
    }

    pub(crate) fn add_part(&mut self, parent: MemoryRegion, ty: Type) -> MemoryRegion {
        self.add_region(RegionKind::Part, Some(parent), Some(ty))
    }

    pub(crate) fn add_reshape(&mut self, source: MemoryRegion, ty: Type) -> MemoryRegion {
        let source = self.strip_reshape(source);
        if is_same_shape(self.shape(source), self.shape_of_type(Some(ty))) {
            return source;
        }
        self.add_region(RegionKind::Reshape, Some(source), Some(ty))
    }

    /// The region of `slice` within `parent`. It has the shape of `ty`, which may lack some unit dimensions; a
    /// region that is only compared needs no type.
    pub(crate) fn add_slice(
        &mut self,
        ir: &Module,
        parent: MemoryRegion,
        slice: &Slice,
        ty: Option<Type>,
    ) -> MemoryRegion {
        let mut slice_intervals = intervals::from_slice(ir, slice, &mut self.indices, &mut self.symbols);
        if intervals::covers_shape(&slice_intervals, self.shape(parent)) {
            return ty.map_or(parent, |ty| self.add_reshape(parent, ty));
        }
        if ty.is_some() {
            intervals::mark_dropped_dims(&mut slice_intervals, self.shape_of_type(ty));
        }
        let mut base = parent;
        if let RegionKind::Slice(index) = self.data(parent).kind {
            let parent_box = &self.boxes[index as usize];
            let parent_intervals =
                &self.intervals[parent_box.intervals.start as usize..parent_box.intervals.end as usize];
            if let Some(composed) = intervals::compose(parent_intervals, &slice_intervals, &mut self.symbols)
            {
                base = parent_box.base;
                slice_intervals = composed;
            }
        }
        let start = self.intervals.len() as u32;
        self.intervals.extend_from_slice(&slice_intervals);
        let box_index = self.boxes.len() as u32;
        self.boxes.push(SliceBox { base, intervals: start..self.intervals.len() as u32 });
        self.add_region(RegionKind::Slice(box_index), Some(parent), ty)
    }

    fn add_region(
        &mut self,
        kind: RegionKind,
        parent: Option<MemoryRegion>,
        ty: Option<Type>,
    ) -> MemoryRegion {
        let region = MemoryRegion::new(self.regions.len());
        let root = parent.map_or(region, |parent| self.root(parent));
        self.regions.push(RegionData { kind, parent: parent.into(), root, ty });
        region
    }

    pub(crate) fn root(&self, region: MemoryRegion) -> MemoryRegion {
        self.data(region).root
    }

    pub(crate) fn is_merged(&self, region: MemoryRegion) -> bool {
        matches!(self.data(self.root(region)).kind, RegionKind::Merged)
    }

    /// Whether both regions have the same elements in the same order, whatever their shapes.
    pub(crate) fn has_same_elements(&self, first: MemoryRegion, second: MemoryRegion) -> bool {
        self.is_equal(self.strip_reshape(first), self.strip_reshape(second), false, MAX_ANCESTORS)
    }

    /// Whether both regions have the same elements at the same indices.
    pub(crate) fn is_same(&self, first: MemoryRegion, second: MemoryRegion) -> bool {
        self.is_equal(first, second, true, MAX_ANCESTORS)
    }

    fn is_equal(
        &self,
        first: MemoryRegion,
        second: MemoryRegion,
        compare_shapes: bool,
        depth: usize,
    ) -> bool {
        if first == second {
            return true;
        }
        if depth == 0 {
            return false;
        }
        if let Some((first_base, first_intervals)) = self.slice_box(first)
            && let Some((second_base, second_intervals)) = self.slice_box(second)
        {
            return intervals::are_equal(first_intervals, second_intervals, compare_shapes)
                && self.is_equal(first_base, second_base, true, depth - 1);
        }
        let first_source = self.strip_reshape(first);
        let second_source = self.strip_reshape(second);
        first_source != first
            && second_source != second
            && is_same_shape(self.shape(first), self.shape(second))
            && self.is_equal(first_source, second_source, false, depth - 1)
    }

    /// Whether every element of `inner` is an element of `outer`.
    pub(crate) fn contains(&self, outer: MemoryRegion, inner: MemoryRegion) -> bool {
        let outer = self.strip_reshape(outer);
        self.ancestors(inner).take(MAX_ANCESTORS).any(|ancestor| {
            match (self.slice_box(outer), self.slice_box(ancestor)) {
                (Some((outer_base, outer_intervals)), Some((inner_base, inner_intervals))) => {
                    intervals::contains(outer_intervals, inner_intervals)
                        && self.is_same(outer_base, inner_base)
                }
                _ => outer == ancestor,
            }
        })
    }

    /// Whether two regions of one alias class may share an element.
    pub(crate) fn may_overlap(&self, first: MemoryRegion, second: MemoryRegion) -> bool {
        if self.root(first) != self.root(second) {
            return self.is_merged(first) || self.is_merged(second);
        }
        let second_boxes: SmallVec<_, 4> = self.enclosing_boxes(second).collect();
        for (first_base, first_intervals) in self.enclosing_boxes(first) {
            for &(second_base, second_intervals) in &second_boxes {
                if intervals::are_disjoint(first_intervals, second_intervals)
                    && self.is_same(first_base, second_base)
                {
                    return false;
                }
            }
        }
        true
    }

    /// `region`, its parent, and so on to its root.
    fn ancestors(&self, region: MemoryRegion) -> impl Iterator<Item = MemoryRegion> {
        successors(Some(region), |&region| self.data(region).parent.expand())
    }

    fn enclosing_boxes(&self, region: MemoryRegion) -> impl Iterator<Item = (MemoryRegion, &[Interval])> {
        self.ancestors(region).take(MAX_ANCESTORS / 2).filter_map(|ancestor| self.slice_box(ancestor))
    }

    fn slice_box(&self, region: MemoryRegion) -> Option<(MemoryRegion, &[Interval])> {
        let RegionKind::Slice(index) = self.data(region).kind else { return None };
        let SliceBox { base, ref intervals } = self.boxes[index as usize];
        Some((base, &self.intervals[intervals.start as usize..intervals.end as usize]))
    }

    fn strip_reshape(&self, region: MemoryRegion) -> MemoryRegion {
        let data = self.data(region);
        match (data.kind, data.parent.expand()) {
            (RegionKind::Reshape, Some(source)) => source,
            _ => region,
        }
    }

    fn shape(&self, region: MemoryRegion) -> &'c [i64] {
        self.shape_of_type(self.data(region).ty)
    }

    fn shape_of_type(&self, ty: Option<Type>) -> &'c [i64] {
        ty.and_then(|ty| ty.shape(self.ctx)).unwrap_or(UNKNOWN_SHAPE)
    }

    fn data(&self, region: MemoryRegion) -> &RegionData {
        &self.regions[region.index()]
    }
}

/// Whether two shapes with equal element counts must be equal at run time.
fn is_same_shape(first: &[i64], second: &[i64]) -> bool {
    first == second && first.iter().filter(|&&size| size == DYNAMIC).count() <= 1
}
