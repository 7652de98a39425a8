//! The heap allocations of a function, with their sizes as a constant times a product of run-time factors.
//!
//! Sizes are comparable only within a *size class*: the allocations with the same factors and memory space.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::{ArenaOpInterface, Registry};
use tenure_ir::{Module, Value};

use super::arena::MAX_ALIGNMENT;
use crate::analysis::alias::BufferAliases;
use crate::analysis::live_intervals::{Lifetime, OpNumbering, compute_heap_lifetimes};
use crate::analysis::symbolic_size::{Size, SymbolicSizes};

/// Larger sizes count as unknown, so that sums of sizes do not overflow.
const MAX_BYTES: i64 = 1 << 40;

/// `constant` times the product of `factors`, which are sorted.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(super) struct FactoredSize {
    pub(super) constant: i64,
    pub(super) factors: SmallVec<Size, 2>,
}

impl FactoredSize {
    pub(super) fn is_static(&self) -> bool {
        self.factors.is_empty()
    }
}

/// The memory that an allocation holds, as a multiple of the factors of its size class.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    /// Classes are numbered from the most frequent to the least frequent.
    pub(super) size_class: usize,
    pub(super) bytes: i64,
}

pub(super) struct HeapAllocation {
    pub(super) lifetime: Lifetime,
    /// `None` if the size is unknown.
    pub(super) size: Option<(FactoredSize, Footprint)>,
}

/// The heap allocations of the numbered function, ordered by start.
pub(super) fn collect_heap_allocations(
    ir: &Module,
    registry: &Registry,
    numbering: &OpNumbering,
    aliases: &BufferAliases,
    sizes: &mut SymbolicSizes,
) -> Vec<HeapAllocation> {
    let arena_models = registry.table::<dyn ArenaOpInterface>();
    let mut allocations = Vec::new();
    let mut class_indices = FxHashMap::default();
    let mut class_counts = Vec::new();
    for lifetime in compute_heap_lifetimes(ir, numbering, aliases) {
        let Some(size) = factorize_bytes(ir, sizes, lifetime.value) else {
            allocations.push(HeapAllocation { lifetime, size: None });
            continue;
        };
        let key = (ir.ty(lifetime.value).memory_space(ir.ctx()), size.factors.clone());
        let size_class = *class_indices.entry(key).or_insert(class_counts.len());
        if size_class == class_counts.len() {
            class_counts.push(0usize);
        }
        class_counts[size_class] += 1;

        // An aligned allocation requests that many extra bytes. They are no multiple of a dynamic size.
        let get_alignment = |op| arena_models.get(ir, op)?.request(ir, op)?.alignment;
        let padding =
            if size.is_static() { ir.defining_op(lifetime.value).and_then(get_alignment) } else { None };
        let bytes = size.constant + padding.unwrap_or(0).min(MAX_ALIGNMENT);
        allocations.push(HeapAllocation { lifetime, size: Some((size, Footprint { size_class, bytes })) });
    }

    let mut order = Vec::from_iter(0..class_counts.len());
    order.sort_by_key(|&class| Reverse(class_counts[class]));
    let mut ranks = vec![0; order.len()];
    for (rank, class) in order.into_iter().enumerate() {
        ranks[class] = rank;
    }
    for (_, footprint) in allocations.iter_mut().filter_map(|allocation| allocation.size.as_mut()) {
        footprint.size_class = ranks[footprint.size_class];
    }
    allocations
}

/// The size in bytes of the elements of `buffer`. A dimension that is a sum is one factor.
fn factorize_bytes(ir: &Module, sizes: &mut SymbolicSizes, buffer: Value) -> Option<FactoredSize> {
    let ty = ir.ty(buffer).as_memref(ir.ctx())?;
    let mut constant = ty.element.byte_size(ir.ctx())?;
    let mut factors = SmallVec::new();
    for dim in 0..ty.shape.len() {
        let size = sizes.resolve_dim(ir, buffer, dim);
        if let Size::Constant(size) = size {
            constant = constant.checked_mul(size)?;
        } else if let [term] = &sizes.algebra.terms(size)[..]
            && term.coefficient > 0
        {
            constant = constant.checked_mul(term.coefficient)?;
            for &id in &term.atoms {
                factors.push(sizes.algebra.intern_atom(sizes.algebra.atom(id)));
            }
        } else {
            factors.push(size);
        }
    }
    factors.sort_unstable();
    (0..=MAX_BYTES).contains(&constant).then_some(FactoredSize { constant, factors })
}
