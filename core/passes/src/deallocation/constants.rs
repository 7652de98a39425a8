//! The `i1` constants that the blocks of a function share.
//!
//! A region that may run in parallel, or that cannot use the values around it, has its own.

use tenure_arith::boolean;
use tenure_ir::{Block, Builder, IdMap, InsertPoint, Module, Value, with_stack};

use crate::analysis::alias::has_sequential_regions;

#[derive(Default)]
pub(super) struct ConstantCache {
    scopes: IdMap<Block, Block>,
    /// `false` and `true`, by scope.
    constants: IdMap<Block, [Option<Value>; 2]>,
}

impl ConstantCache {
    /// A constant that is usable at the insertion point of `b`.
    pub(super) fn get_constant(&mut self, b: &mut Builder, value: bool) -> Value {
        let block = b.block_at(b.point).expect("an insertion point of a plan is in a block");
        let scope = self.find_scope(b, block);
        let constant = &mut self.constants.get_or_insert_with(scope, Default::default)[usize::from(value)];
        *constant.get_or_insert_with(|| boolean(&mut b.at(InsertPoint::Start(scope)), value))
    }

    /// The entry block of the outermost region that reaches `block` through sequential control flow only.
    pub(super) fn find_scope(&mut self, ir: &Module, block: Block) -> Block {
        if let Some(&scope) = self.scopes.get(block) {
            return scope;
        }
        let sequential_parent = ir.block_owner(block).filter(|&parent| has_sequential_regions(ir, parent));
        let scope = match sequential_parent.and_then(|parent| ir.parent_block(parent)) {
            Some(outer) => with_stack(|| self.find_scope(ir, outer)),
            None => ir.block_region(block).and_then(|region| ir.entry_block(region)).unwrap_or(block),
        };
        self.scopes.insert(block, scope);
        scope
    }
}
