//! Creating, modifying and erasing ops, values, blocks and regions.

use smallvec::SmallVec;

use super::{
    ARGUMENT, ArgumentData, ExtrasId, HeaderId, HeaderParts, List, OpExtras, SubtreeSummary, Value,
    ValueData, Values,
};
use super::{Block, BlockData, InsertPoint, Module, Op, OpData, OpState, Region, RegionData};
use crate::{Location, Type};

/// A borrowed equivalent of [`OpState`].
pub(crate) struct OpParts<'a> {
    pub(crate) header: HeaderParts<'a>,
    pub(crate) operands: &'a [Value],
    pub(crate) result_types: &'a [Type],
    pub(crate) regions: &'a [Region],
    pub(crate) successors: &'a [Block],
}

impl Module<'_> {
    /// Reserves capacity for about `op_count` more ops, which avoids the first reallocations.
    pub(crate) fn reserve(&mut self, op_count: usize) {
        /// The estimate may be far too high, so it is capped.
        const MAX_RESERVED_OPS: usize = 1 << 13;
        let op_count = op_count.min(MAX_RESERVED_OPS);
        self.ops.reserve(op_count);
        self.values.reserve(op_count + op_count / 2);
        self.uses.reserve(2 * op_count);
        self.operands.reserve(2 * op_count);

        self.arguments.reserve(op_count);
    }

    /// Creates a detached op.
    pub fn create_op(&mut self, state: &OpState, location: Location) -> Op {
        let OpState { operands, result_types, regions, successors, .. } = state;
        self.assemble_op(
            &OpParts { header: state.header(), operands, result_types, regions, successors },
            location,
        )
    }

    pub(crate) fn assemble_op(&mut self, parts: &OpParts, location: Location) -> Op {
        let op = self.ops.next_key();
        let (header, mut summary) = self.intern_header(&parts.header);
        let mut extras = ExtrasId::NONE;
        if !parts.regions.is_empty() || !parts.successors.is_empty() || location.attr.is_some() {
            extras = self.create_extras(op, parts, location);
            summary |= self.extras[extras].region_summary;
        }
        if let Some(region) = parts.header.implied.filter(|&region| self.region_owner(region).is_none()) {
            self.regions[region].owner = op.into();
        }
        let mut results = List::default();
        for (position, &ty) in (0..).zip(parts.result_types) {
            summary |= SubtreeSummary::of_type(ty);
            results.push(self.create_value(ty, op.as_u32(), position), &mut self.value_lists);
        }
        self.ops.push(OpData {
            sequence_and_contents: summary.bits().into(),
            header,
            extras,
            offset: location.offset_plus_one,
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            first_use: 0,
            results,
        });
        self.push_operands(op, parts.operands);
        op
    }

    fn create_extras(&mut self, op: Op, parts: &OpParts, location: Location) -> ExtrasId {
        let mut region_summary = SubtreeSummary::empty();
        for (position, &region) in (0..).zip(parts.regions) {
            for &block in self.blocks(region).iter() {
                region_summary |= self.blocks[block].contents;
            }
            let data = &mut self.regions[region];
            data.owner = op.into();
            data.position = position;
        }
        self.extras.push(OpExtras {
            regions: List::new(parts.regions, &mut self.region_lists),
            successors: List::new(parts.successors, &mut self.block_lists),
            location: location.attr,
            region_summary,
        })
    }

    /// Erases `op` and its nested ops. Their results must have no remaining uses outside.
    pub fn erase_op(&mut self, op: Op) {
        let mut next = Some(op);
        while let Some(inner) = next {
            next = self.next_in_walk(op, inner);
            self.drop_operands(inner);
            self.ops[inner].header = HeaderId::ERASED;
        }
        self.detach_op(op);
    }

    /// Makes the users of the op's results use `values`, and erases it.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        debug_assert_eq!(self.results(op).len(), values.len());
        for (index, &value) in values.iter().enumerate() {
            self.replace_all_uses(self.result(op, index), value);
        }
        self.erase_op(op);
    }

    /// Sets the location of `op`.
    pub fn set_location(&mut self, op: Op, location: Location) {
        self.ops[op].offset = location.offset_plus_one;
        if self.extras(op).location != location.attr {
            self.extras_mut(op).location = location.attr;
        }
    }

    /// Sets the location of a block argument.
    pub fn set_argument_location(&mut self, argument: Value, location: Location) {
        let data = &self.values[argument];
        if data.position >= ARGUMENT {
            self.arguments[data.owner as usize].location = location;
        }
    }

    /// Redirects one edge of a terminator.
    pub fn set_successor(&mut self, op: Op, index: usize, block: Block) {
        self.extras[self.ops[op].extras].successors.set(index, block, &mut self.block_lists);
    }

    /// Changes the value's type in place.
    #[inline]
    pub fn set_type(&mut self, value: Value, ty: Type) {
        let old = std::mem::replace(&mut self.values[value].ty, ty);
        if SubtreeSummary::of_type(old) != SubtreeSummary::of_type(ty) {
            self.update_type_summaries(value);
        }
    }

    /// Gives the op one more result.
    #[inline]
    pub fn add_result(&mut self, op: Op, ty: Type) -> Value {
        let value = self.create_value(ty, op.as_u32(), self.results(op).len() as u32);
        self.update_op_summary(op, SubtreeSummary::of_type(ty));
        self.ops[op].results.push(value, &mut self.value_lists);
        value
    }

    /// Gives the block one more argument.
    pub fn add_argument(&mut self, block: Block, ty: Type, location: Location) -> Value {
        let position = ARGUMENT + self.arguments(block).len() as u32;
        let value = self.create_value(ty, self.arguments.len() as u32, position);
        self.arguments.push(ArgumentData { block, location });
        self.update_block_summary(block, SubtreeSummary::of_type(ty));
        self.blocks[block].arguments.push(value, &mut self.value_lists);
        value
    }

    /// Erases the results for whose index `keep` returns false. They must have no uses.
    pub fn retain_results(&mut self, op: Op, keep: impl FnMut(usize) -> bool) {
        self.ops[op].results = self.retain_values(self.ops[op].results, keep);
    }

    /// Erases the arguments for whose index `keep` returns false. They must have no uses.
    pub fn retain_arguments(&mut self, block: Block, keep: impl FnMut(usize) -> bool) {
        self.blocks[block].arguments = self.retain_values(self.blocks[block].arguments, keep);
    }

    fn retain_values(&mut self, list: List<Value>, mut keep: impl FnMut(usize) -> bool) -> List<Value> {
        let mut kept = Values::new();
        for (position, &value) in list.as_slice(&self.value_lists).iter().enumerate() {
            if keep(position) {
                self.values[value].position -= (position - kept.len()) as u32;
                kept.push(value);
            }
        }
        List::new(&kept, &mut self.value_lists)
    }

    #[inline]
    fn create_value(&mut self, ty: Type, owner: u32, position: u32) -> Value {
        self.values.push(ValueData { ty, owner, position, first_use: None.into() })
    }

    /// Creates a detached region.
    pub fn create_region(&mut self) -> Region {
        self.regions.push(RegionData::default())
    }

    /// Creates a detached block.
    pub fn create_block(&mut self, argument_types: &[Type], location: Location) -> Block {
        let block = self.blocks.push(BlockData::default());
        for &ty in argument_types {
            self.add_argument(block, ty, location);
        }
        block
    }

    /// Makes a region of one empty block.
    pub fn create_region_with_block(
        &mut self,
        argument_types: &[Type],
        location: Location,
    ) -> (Region, Block) {
        let region = self.create_region();
        let block = self.create_block(argument_types, location);
        self.append_block(region, block);
        (region, block)
    }

    /// Appends a detached block to `region`.
    pub fn append_block(&mut self, region: Region, block: Block) {
        let position = self.blocks(region).len();
        self.regions[region].blocks.push(block, &mut self.block_lists);
        let data = &mut self.blocks[block];
        data.region = region.into();
        data.position = position as u32;
        self.propagate_summary(block, self.blocks[block].contents);
    }

    /// Detaches and returns the blocks of `region`.
    pub fn take_blocks(&mut self, region: Region) -> SmallVec<Block, 2> {
        let blocks = SmallVec::from(self.blocks(region));
        self.regions[region].blocks = List::default();
        for &block in &blocks {
            self.blocks[block].region = None.into();
        }
        blocks
    }

    /// Erases the blocks for whose index `keep` returns false, with their ops.
    pub fn retain_blocks(&mut self, region: Region, mut keep: impl FnMut(usize) -> bool) {
        for (position, block) in self.take_blocks(region).into_iter().enumerate() {
            if keep(position) {
                self.append_block(region, block);
                continue;
            }
            while let Some(op) = self.last_op(block) {
                self.erase_op(op);
            }
        }
    }

    /// Moves the ops of `block` before `anchor`, and replaces the block's arguments with `arguments`.
    pub fn inline_block(&mut self, block: Block, arguments: &[Value], anchor: Op) {
        for (index, &value) in arguments.iter().enumerate() {
            self.replace_all_uses(self.arguments(block)[index], value);
        }
        while let Some(op) = self.first_op(block) {
            self.move_op(op, InsertPoint::Before(anchor));
        }
    }
}
