//! Read-only queries on the IR.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::{ARGUMENT, Block, HeaderId, Module, Op, Region, Use, Value, ValueDef};
use crate::builtin::UnregisteredOp;
use crate::def::{Key, OpDef, OpType, Traits};
use crate::{Attr, Diagnostic, Location, Type};

impl<'c> Module<'c> {
    /// What kind of op this is.
    #[inline]
    pub fn def(&self, op: Op) -> &'static OpDef {
        self.header(op).def
    }

    /// The op's full name, such as `arith.addf`.
    pub fn name(&self, op: Op) -> &'c str {
        self.cast::<UnregisteredOp>(op).map_or(self.def(op).name, |op| op.name(self))
    }

    /// Whether the op is a `T`.
    #[inline]
    pub fn is<T: OpType>(&self, op: Op) -> bool {
        self.def(op) == T::DEF
    }

    /// The op as a `T`, if it is one.
    #[inline]
    pub fn cast<T: OpType>(&self, op: Op) -> Option<T> {
        self.is::<T>(op).then(|| T::wrap(op))
    }

    /// Whether the op has any of `traits`.
    #[inline]
    pub fn has_any_trait(&self, op: Op, traits: Traits) -> bool {
        self.header(op).traits.intersects(traits)
    }

    /// Whether `op` or one of its ancestors was erased.
    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].header == HeaderId::ERASED
    }

    /// The location of `op`.
    #[inline]
    pub fn location(&self, op: Op) -> Location {
        Location { offset_plus_one: self.ops[op].offset, attr: self.extras(op).location }
    }

    /// An error at `op` that reads `'name' message`. An op without a source position uses that of its nearest
    /// ancestor that has one.
    #[cold]
    pub fn error(&self, op: Op, message: impl std::fmt::Display) -> Diagnostic {
        let mut locations = std::iter::once(op).chain(self.ancestors(op)).map(|op| self.location(op));
        let location = locations.find(|location| location.offset().is_some()).unwrap_or(self.location(op));
        Diagnostic::error(location, format!("'{}' {message}", self.name(op)))
    }

    /// All operands, group after group.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.ops[op].first_use as usize..][..self.header(op).operand_count as usize]
    }

    /// The operand at `index`.
    #[inline]
    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.operands(op)[index]
    }

    /// The [`Use`] of the operand at `index`.
    #[inline]
    pub fn operand_use(&self, op: Op, index: usize) -> Use {
        debug_assert!(index < self.operands(op).len());
        Use::new(self.ops[op].first_use as usize + index)
    }

    /// The positions among [`Self::operands`] of one declared group.
    #[inline]
    pub fn operand_range(&self, op: Op, group: impl Key) -> Range<usize> {
        let header = self.header(op);
        let group = group.among(header.def.operands);
        match self.headers.group_sizes(header) {
            [] => header.def.operands.range(group, header.operand_count as usize),
            sizes => {
                let start = sizes[..group].iter().sum::<u32>() as usize;
                start..start + sizes[group] as usize
            }
        }
    }

    /// The operands of one declared group.
    #[inline]
    pub fn operand_group(&self, op: Op, group: impl Key) -> &[Value] {
        &self.operands(op)[self.operand_range(op, group)]
    }

    /// The size of each operand group; empty where the operand count implies them.
    #[inline]
    pub fn group_sizes(&self, op: Op) -> &[u32] {
        self.headers.group_sizes(self.header(op))
    }

    /// All results.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        self.ops[op].results.as_slice(&self.value_lists)
    }

    /// The result at `index`.
    #[inline]
    pub fn result(&self, op: Op, index: usize) -> Value {
        self.results(op)[index]
    }

    /// The results of one declared group.
    #[inline]
    pub fn result_group(&self, op: Op, group: impl Key) -> &[Value] {
        let groups = self.def(op).results;
        let results = self.results(op);
        &results[groups.range(group.among(groups), results.len())]
    }

    /// The op's regions.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        self.extras(op).regions.as_slice(&self.region_lists)
    }

    /// The blocks that a terminator may jump to.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        self.extras(op).successors.as_slice(&self.block_lists)
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The types of `values`.
    pub fn types<'a>(&'a self, values: &'a [Value]) -> impl ExactSizeIterator<Item = Type> + Clone + 'a {
        values.iter().map(|&value| self.ty(value))
    }

    /// The value's shape; empty for scalars and unranked types.
    #[inline]
    pub fn shape(&self, value: Value) -> &'c [i64] {
        self.ty(value).shape(self.ctx).unwrap_or_default()
    }

    /// Whether the value is a builtin tensor, ranked or not.
    #[inline]
    pub fn is_tensor(&self, value: Value) -> bool {
        self.ty(value).is_tensor(self.ctx)
    }

    /// Whether the value is a memref, ranked or not.
    #[inline]
    pub fn is_memref(&self, value: Value) -> bool {
        self.ty(value).is_memref(self.ctx)
    }

    /// The definition of `value`.
    #[inline]
    pub fn value_def(&self, value: Value) -> ValueDef {
        let data = &self.values[value];
        match data.position.checked_sub(ARGUMENT) {
            None => ValueDef::Result(Op(data.owner), data.position),
            Some(position) => ValueDef::Argument(self.arguments[data.owner as usize].block, position),
        }
    }

    /// The op whose result this is.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        let data = &self.values[value];
        (data.position < ARGUMENT).then_some(Op(data.owner))
    }

    /// The `T` whose result this is.
    pub fn defined_by<T: OpType>(&self, value: Value) -> Option<T> {
        self.cast(self.defining_op(value)?)
    }

    /// The block in which the value is defined.
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.value_def(value) {
            ValueDef::Result(op, _) => self.parent_block(op),
            ValueDef::Argument(block, _) => Some(block),
        }
    }

    /// The value's position among its op's results or its block's arguments.
    #[inline]
    pub fn position(&self, value: Value) -> usize {
        (self.values[value].position % ARGUMENT) as usize
    }

    /// The location of `value`.
    pub fn value_location(&self, value: Value) -> Location {
        match self.defining_op(value) {
            Some(op) => self.location(op),
            None => self.arguments[self.values[value].owner as usize].location,
        }
    }

    /// The constant attribute of `value`, if a [`Traits::CONSTANT`] op defines it.
    pub fn constant(&self, value: Value) -> Option<Attr> {
        let op = self.defining_op(value).filter(|&op| self.has_any_trait(op, Traits::CONSTANT))?;
        *self.properties(op).first()?
    }

    /// The value as an integer, if it is a constant one.
    pub fn constant_int(&self, value: Value) -> Option<i64> {
        self.constant(value)?.as_int(self.ctx)
    }

    /// The block's arguments.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        self.blocks[block].arguments.as_slice(&self.value_lists)
    }

    /// The region's blocks, entry first.
    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        self.regions[region].blocks.as_slice(&self.block_lists)
    }

    /// The region's first block.
    #[inline]
    pub fn entry_block(&self, region: Region) -> Option<Block> {
        self.blocks(region).first().copied()
    }

    /// The block's position in its region.
    #[inline]
    pub fn block_position(&self, block: Block) -> usize {
        self.blocks[block].position as usize
    }

    /// The region's position in its op.
    pub fn region_position(&self, region: Region) -> usize {
        self.regions[region].position as usize
    }

    /// The block that contains the op.
    #[inline]
    pub fn parent_block(&self, op: Op) -> Option<Block> {
        self.ops[op].block.expand()
    }

    /// The region that contains the block.
    #[inline]
    pub fn block_region(&self, block: Block) -> Option<Region> {
        self.blocks[block].region.expand()
    }

    /// The op that contains the region.
    #[inline]
    pub fn region_owner(&self, region: Region) -> Option<Op> {
        self.regions[region].owner.expand()
    }

    /// The op that contains the block.
    #[inline]
    pub fn block_owner(&self, block: Block) -> Option<Op> {
        self.region_owner(self.block_region(block)?)
    }

    /// The region that contains the op.
    pub fn parent_region(&self, op: Op) -> Option<Region> {
        self.block_region(self.parent_block(op)?)
    }

    /// The op that contains the op.
    #[inline]
    pub fn parent_op(&self, op: Op) -> Option<Op> {
        self.block_owner(self.parent_block(op)?)
    }
}
