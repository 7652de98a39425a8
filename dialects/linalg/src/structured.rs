//! One view over every structured op.

use std::iter::repeat_n;

use smallvec::SmallVec;
use tenure_ir::def::rules::{ANY, TypeRule};
use tenure_ir::def::{OpDef, Property};
use tenure_ir::{AffineMap, Block, MemRefType, Module, Op, TensorType, TypeKind, Value};

use crate::body::Body;
use crate::indexing::{Indexing, OperandMaps};
use crate::{GenericOp, IteratorType};

/// For each operand of an op, the map from its loops to the operand's elements.
pub type IndexingMaps<'c> = SmallVec<&'c AffineMap, 4>;
/// The kind of each loop of an op.
pub type Iterators = SmallVec<IteratorType, 16>;

pub(crate) const INPUT: TypeRule = ANY.read();
pub(crate) const RANKED: TypeRule = TypeRule::new("a ranked tensor or memref", |ctx, ty| {
    ty.as_tensor(ctx).is_some() || ty.as_memref(ctx).is_some()
});
pub(crate) const INIT: TypeRule = RANKED.read().written();

/// The indexing and the body of a kind of structured op. It is an extension of the op's definition.
pub(crate) struct Structure {
    pub(crate) indexing: Indexing,
    pub(crate) body: Body,
}

impl Structure {
    /// The structure of a kind of op that is declared with one.
    pub(crate) fn of(def: &OpDef) -> &'static Structure {
        def.extension().expect("the op is structured")
    }
}

/// A nest of loops over its operands, which are its inputs and then its inits. At each point the body gets
/// one element of each operand, and yields one for each init.
#[derive(Clone, Copy)]
pub struct Structured {
    /// The op itself.
    pub op: Op,
    pub(crate) structure: &'static Structure,
}

impl Structured {
    /// Views `op`, if it is structured.
    #[inline]
    pub fn of(ir: &Module, op: Op) -> Option<Self> {
        ir.def(op).extension().map(|structure| Structured { op, structure })
    }

    /// Whether ops of this kind are structured.
    pub fn includes(def: &OpDef) -> bool {
        def.extension::<Structure>().is_some()
    }

    /// How many of the operands are inputs.
    #[inline]
    pub fn input_count(self, ir: &Module) -> usize {
        match self.structure.indexing {
            Indexing::Reduce => ir.operands(self.op).len() / 2,
            _ => ir.operand_group(self.op, 0).len(),
        }
    }

    /// The operands that are only read.
    pub fn inputs<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.operands(self.op)[..self.input_count(ir)]
    }

    /// The operands that are written. On tensors each gives its shape and first content to a result.
    pub fn inits<'a>(self, ir: &'a Module) -> &'a [Value] {
        &ir.operands(self.op)[self.input_count(ir)..]
    }

    /// The block that runs at each point, with one argument for each operand.
    #[inline]
    pub fn body(self, ir: &Module) -> Block {
        ir.blocks(ir.bodies(self.op)[0])[0]
    }

    /// Whether the body uses the elements of an operand.
    #[inline]
    pub fn uses_elements(self, ir: &Module, operand: usize) -> bool {
        ir.is_used(ir.arguments(self.body(ir))[operand])
    }

    /// The map from the loops to the elements of each operand.
    #[inline]
    pub fn operand_maps<'a, 'c>(self, ir: &'a Module<'c>) -> OperandMaps<'a, 'c> {
        self.structure.indexing.maps(ir, self)
    }

    /// The [maps](Self::operand_maps) as a list.
    #[inline(always)] // Avoids a store-forwarding stall when the list is moved.
    pub fn indexing_maps<'c>(self, ir: &Module<'c>) -> IndexingMaps<'c> {
        let mut list = IndexingMaps::new();
        for map in self.operand_maps(ir).iter() {
            list.push(map);
        }
        list
    }

    /// The kind of each loop, outermost first.
    pub fn iterators(self, ir: &Module) -> Iterators {
        if let Some(generic) = ir.cast::<GenericOp>(self.op) {
            let decode = |&kind| IteratorType::decode(ir.ctx(), Some(kind));
            return generic.iterator_types(ir).iter().map(decode).collect();
        }
        // In every other op, just the loops that the result does not depend on are reductions.
        let Some(&output) = self.indexing_maps(ir).last() else { return Iterators::new() };
        let mut kinds = Iterators::from_iter(repeat_n(IteratorType::Reduction, output.dims as usize));
        for dim in output.results.iter().filter_map(|index| index.as_dim()) {
            kinds[dim as usize] = IteratorType::Parallel;
        }
        kinds
    }

    /// For each loop, the operand and the dimension of it whose size is the loop's trip count.
    pub fn loop_bounds(self, ir: &Module) -> SmallVec<(usize, usize), 8> {
        loop_bounds(&self.indexing_maps(ir)).into_iter().flatten().collect()
    }
}

/// For each loop, the first operand and dimension that it alone indexes.
pub(crate) fn loop_bounds(maps: &[&AffineMap]) -> SmallVec<Option<(usize, usize)>, 8> {
    let mut bounds =
        SmallVec::<Option<_>, 8>::from_iter(repeat_n(None, maps.first().map_or(0, |map| map.dims as usize)));
    for (operand, map) in maps.iter().enumerate() {
        for (position, index) in map.results.iter().enumerate() {
            if let Some(dim) = index.as_dim() {
                bounds[dim as usize].get_or_insert((operand, position));
            }
        }
    }
    bounds
}

/// The sizes of an operand. A vector counts as a scalar, and so has none.
#[inline]
pub(crate) fn get_sizes<'c>(ir: &Module<'c>, operand: Value) -> &'c [i64] {
    match &ir.ctx()[ir.ty(operand)] {
        TypeKind::Tensor(TensorType { shape, .. }) | TypeKind::MemRef(MemRefType { shape, .. }) => shape,
        _ => &[],
    }
}
