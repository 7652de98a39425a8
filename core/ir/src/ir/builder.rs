//! Describing new ops, and inserting them in sequence.

use std::iter::repeat_n;
use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use super::{Block, HeaderParts, InsertPoint, Module, Op, Region, Value};
use crate::def::{Key, OpDef, OpType};
use crate::{Attr, Location, Type};

/// The parts of an op to be created.
#[derive(Clone)]
pub struct OpState {
    pub(crate) def: &'static OpDef,
    pub(crate) operands: SmallVec<Value, 8>,
    pub(crate) group_sizes: SmallVec<u32, 6>,
    pub(crate) result_types: SmallVec<Type, 4>,
    pub(crate) properties: SmallVec<Option<Attr>, 6>,
    pub(crate) attributes: Option<Attr>,
    pub(crate) regions: SmallVec<Region, 4>,
    pub(crate) implied: Option<Region>,
    pub(crate) successors: SmallVec<Block, 4>,
}

impl OpState {
    /// An empty state for an op of kind `def`.
    #[inline]
    pub fn new(def: &'static OpDef) -> Self {
        OpState {
            def,
            operands: SmallVec::new(),
            group_sizes: SmallVec::new(),
            result_types: SmallVec::new(),
            properties: SmallVec::from_iter(repeat_n(None, def.properties.len())),
            attributes: None,
            regions: SmallVec::new(),
            implied: None,
            successors: SmallVec::new(),
        }
    }

    /// An empty state for a `T`.
    pub fn of<T: OpType>() -> Self {
        Self::new(T::DEF)
    }

    /// An op of the same kind as `op`, with its properties, attributes and implied region and nothing else.
    pub fn like(ir: &Module, op: Op) -> Self {
        let mut state = Self::new(ir.def(op));
        state.properties.copy_from_slice(ir.properties(op));
        state.attributes = ir.attribute_dictionary(op);
        state.implied = ir.implied(op);
        state
    }

    /// As [`Self::like`], with the sizes of its operand groups too.
    pub(super) fn grouped_like(ir: &Module, op: Op) -> Self {
        let mut state = Self::like(ir, op);
        for &size in ir.group_sizes(op).iter() {
            state.group_sizes.push(size);
        }
        state
    }

    #[inline]
    pub(super) fn header(&self) -> HeaderParts<'_> {
        let &OpState { def, attributes, implied, ref group_sizes, ref properties, .. } = self;
        HeaderParts { def, operand_count: self.operands.len(), group_sizes, properties, attributes, implied }
    }

    /// A `T` with the operands of `op`, group by group, and with its properties, which `T` must declare too.
    pub fn mirroring<T: OpType>(ir: &Module, op: Op) -> Self {
        let mut state = Self::of::<T>();
        let def = ir.def(op);
        for group in 0..def.operands.len() {
            state.operands(ir.operand_group(op, group));
        }
        for (property, &value) in def.properties.iter().zip(ir.properties(op)) {
            state.property(property.name, value);
        }
        state
    }

    /// Fills the next operand group with one value.
    pub fn operand(&mut self, value: Value) -> &mut Self {
        self.operands(&[value])
    }

    /// Fills the next operand group. Groups that are never filled stay empty.
    #[inline]
    pub fn operands(&mut self, values: &[Value]) -> &mut Self {
        for &value in values.iter() {
            self.operands.push(value);
        }
        self.group_sizes.push(values.len() as u32);
        self
    }

    /// Adds a result.
    pub fn result(&mut self, ty: Type) -> &mut Self {
        self.results(&[ty])
    }

    /// Adds results.
    #[inline]
    pub fn results(&mut self, types: &[Type]) -> &mut Self {
        for &ty in types.iter() {
            self.result_types.push(ty);
        }
        self
    }

    /// Sets or clears a declared property.
    pub fn property(&mut self, key: impl Key, value: impl Into<Option<Attr>>) -> &mut Self {
        self.properties[key.among(self.def.properties)] = value.into();
        self
    }

    /// Sets the dictionary of discardable attributes.
    pub fn attributes(&mut self, dictionary: Option<Attr>) -> &mut Self {
        self.attributes = dictionary;
        self
    }

    /// Adds a detached region.
    pub fn region(&mut self, region: Region) -> &mut Self {
        self.regions.push(region);
        self
    }

    /// Sets a result of [`Module::implied_region`] as the op's only region.
    pub fn implied(&mut self, region: Region) -> &mut Self {
        self.implied = Some(region);
        self
    }

    /// Adds a successor.
    pub fn successor(&mut self, block: Block) -> &mut Self {
        self.successors.push(block);
        self
    }

    /// Creates the op at the builder's insertion point.
    pub fn build(&self, builder: &mut Builder) -> Op {
        let op = builder.ir.create_op(self, builder.location);
        builder.insert(op);
        op
    }

    /// Creates the op at the builder's insertion point, and returns its first result.
    pub fn build_value(&self, builder: &mut Builder) -> Value {
        let op = self.build(builder);
        builder.result(op, 0)
    }
}

/// An insertion point and a location. Each new op is inserted after the previous one.
pub struct Builder<'a, 'c> {
    ir: &'a mut Module<'c>,
    /// The insertion point of the next op.
    pub point: InsertPoint,
    /// The location of the next op.
    pub location: Location,
}

impl<'c> Module<'c> {
    /// A builder that inserts at `point`.
    pub fn builder(&mut self, point: InsertPoint, location: Location) -> Builder<'_, 'c> {
        Builder { ir: self, point, location }
    }

    /// A builder that inserts before `op`, with its location.
    pub fn before(&mut self, op: Op) -> Builder<'_, 'c> {
        self.builder(InsertPoint::Before(op), self.location(op))
    }

    /// A builder that inserts after `op`, with its location.
    pub fn after(&mut self, op: Op) -> Builder<'_, 'c> {
        self.builder(InsertPoint::After(op), self.location(op))
    }
}

impl<'c> Builder<'_, 'c> {
    /// Moves an existing op to the insertion point.
    pub fn insert(&mut self, op: Op) {
        self.ir.move_op(op, self.point);
        if let InsertPoint::After(_) | InsertPoint::Start(_) = self.point {
            self.point = InsertPoint::After(op);
        }
    }

    /// A second builder, with this one's location, that inserts at `point`.
    pub fn at(&mut self, point: InsertPoint) -> Builder<'_, 'c> {
        self.ir.builder(point, self.location)
    }

    /// Creates a region of one block, and calls `fill` with a builder for the block and its arguments.
    pub fn region(
        &mut self,
        argument_types: &[Type],
        fill: impl FnOnce(&mut Builder<'_, 'c>, &[Value]),
    ) -> Region {
        let (region, block) = self.ir.create_region_with_block(argument_types, self.location);
        let arguments = super::Values::from(self.arguments(block));
        fill(&mut self.at(InsertPoint::End(block)), &arguments);
        region
    }
}

impl<'c> Deref for Builder<'_, 'c> {
    type Target = Module<'c>;

    fn deref(&self) -> &Module<'c> {
        self.ir
    }
}

impl DerefMut for Builder<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.ir
    }
}
