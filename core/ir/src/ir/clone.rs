//! Deep copies of ops and regions.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Block, Builder, InsertPoint, Module, Op, OpState, Region, Value};
use crate::{Location, with_stack};

/// Maps original values and blocks to their copies.
#[derive(Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    /// Makes copies use `replacement` for `original`.
    pub fn insert(&mut self, original: Value, replacement: Value) {
        self.values.insert(original, replacement);
    }

    /// The replacement of `original`, or `original` itself if it has none.
    pub fn get(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

impl Builder<'_, '_> {
    /// Inserts a deep copy of `op`, and adds the values that it defines to `mapping`.
    pub fn clone_op(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        let copy = self.copy_structure(op, mapping);
        // Operands are remapped in a second pass, since a value may be used in a block that precedes its
        // definition.
        let mut next = Some(copy);
        while let Some(inner) = next {
            for index in 0..self.operands(inner).len() {
                if let Some(&value) = mapping.values.get(&self.operand(inner, index)) {
                    self.set_operand(inner, index, value);
                }
            }
            next = self.next_in_walk(copy, inner);
        }
        self.insert(copy);
        copy
    }
}

impl Module<'_> {
    fn copy_structure(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        let mut state = OpState::grouped_like(self, op);
        for &operand in self.operands(op).iter() {
            state.operands.push(operand);
        }

        for ty in self.types(self.results(op)) {
            state.result_types.push(ty);
        }
        for block in self.successors(op) {
            state.successor(*mapping.blocks.get(block).unwrap_or(block));
        }
        for index in 0..self.regions(op).len() {
            state.region(with_stack(|| self.copy_region(self.regions(op)[index], mapping)));
        }
        let copy = self.create_op(&state, self.location(op));
        mapping.values.extend(self.results(op).iter().copied().zip(self.results(copy).iter().copied()));
        copy
    }

    fn copy_region(&mut self, region: Region, mapping: &mut Mapping) -> Region {
        let copy = self.create_region();
        let blocks = SmallVec::<Block, 2>::from(self.blocks(region));
        for &block in &blocks {
            let new = self.create_block(&[], Location::UNKNOWN);
            for index in 0..self.arguments(block).len() {
                let argument = self.arguments(block)[index];
                mapping.insert(
                    argument,
                    self.add_argument(new, self.ty(argument), self.value_location(argument)),
                );
            }
            self.append_block(copy, new);
            mapping.blocks.insert(block, new);
        }
        for block in blocks {
            let mut next = self.first_op(block);
            while let Some(op) = next {
                let new = self.copy_structure(op, mapping);
                self.move_op(new, InsertPoint::End(mapping.blocks[&block]));
                next = self.next_op(op);
            }
        }
        copy
    }
}
