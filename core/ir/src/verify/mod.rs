//! The verifier.
//!
//! One walk checks the declared constraints of each op, then its nested ops, then its custom verifier, which can
//! therefore assume that the regions are valid. The same walk checks dominance: it visits blocks in dominator-tree
//! order and marks the dominators of the current block as open, so a use is legal exactly when its value is already
//! defined in an open block.

mod declared;
mod forwarding;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::builtin::UnregisteredOp;
use crate::graph::{Graph, Visit};
use crate::{Block, Module, Op, Region, Result, SymbolTables, Traits, Value, ensure, with_stack};

impl Module<'_> {
    /// Checks types, dominance, terminators, symbols and each op's own rules.
    pub fn verify(&self) -> Result {
        let mut verifier = Verifier {
            ir: self,
            defining_blocks: crate::side_table(self.value_capacity()),
            open: SecondaryMap::new(),
            isolation_depth: 1,
            symbol_users: Vec::new(),
        };

        verifier.verify_op(self.root())?;
        let mut tables = SymbolTables::default();
        for (op, verify) in verifier.symbol_users {
            verify(self, op, &mut tables)?;
        }
        Ok(())
    }
}

type SymbolCheck = fn(&Module, Op, &mut SymbolTables) -> Result;

struct Verifier<'a, 'c> {
    ir: &'a Module<'c>,
    /// The defining block of each value whose definition has been visited.
    defining_blocks: SecondaryMap<Value, PackedOption<Block>>,
    /// For each open block, the `isolation_depth` under which it was opened; zero for any other.
    open: SecondaryMap<Block, u32>,
    /// One more than the number of isolated ancestors of the current op.
    isolation_depth: u32,
    symbol_users: Vec<(Op, SymbolCheck)>,
}

impl Verifier<'_, '_> {
    fn verify_op(&mut self, op: Op) -> Result {
        let ir = self.ir;
        let def = self.ir.def(op);
        for (index, &value) in ir.operands(op).iter().enumerate() {
            let isolation_depth = self.defining_blocks[value].expand().map_or(0, |block| self.open[block]);
            if isolation_depth != self.isolation_depth {
                let cause = match isolation_depth {
                    0 => "does not dominate this use",
                    _ => "is defined outside the enclosing isolated op",
                };
                let error = ir.error(op, format_args!("operand #{index} {cause}"));
                return Err(error.with_note(ir.value_location(value), "the operand is defined here"));
            }
        }
        debug_assert!(ir.is_summarized(op));
        ir.verify_declared(op)?;
        if !ir.regions(op).is_empty() {
            let isolated = u32::from(def.traits.contains(Traits::ISOLATED));
            self.isolation_depth += isolated;
            for &region in ir.regions(op) {
                with_stack(|| self.verify_region(op, region))?;
            }
            self.isolation_depth -= isolated;
        }
        if let Some(region) = ir.implied(op).filter(|&region| ir.region_owner(region) == Some(op)) {
            self.verify_region(op, region)?;
        }
        if let Some(verify) = def.verify {
            verify(ir, op)?;
        }
        self.symbol_users.extend(def.verify_symbols.map(|verify| (op, verify)));
        ir.verify_forwarding(op)
    }

    fn verify_region(&mut self, owner: Op, region: Region) -> Result {
        let ir = self.ir;
        let blocks = ir.blocks(region);
        for &block in blocks.iter() {
            self.verify_terminator(owner, region, block)?;
        }
        if blocks.len() <= 1 {
            let is_graph_region =
                ir.has_any_trait(owner, Traits::GRAPH_REGIONS) || ir.is::<UnregisteredOp>(owner);
            if is_graph_region {
                self.open_blocks(blocks);
            }
            for &block in blocks.iter() {
                self.verify_block(block)?;
            }
        } else {
            let mut reached = vec![false; blocks.len()];
            for visit in Graph::of_region(ir, region).dominator_tree().depth_first([0]) {
                match visit {
                    Visit::Enter(position) => self.verify_block(blocks[position])?,
                    Visit::Leave(position) => (self.open[blocks[position]], reached[position]) = (0, true),
                }
            }
            // Every block dominates an unreachable block.
            self.open_blocks(blocks);
            for (&block, _) in blocks.iter().zip(reached).filter(|(_, reached)| !reached) {
                self.verify_block(block)?;
            }
        }
        for &block in blocks.iter() {
            self.open[block] = 0;
        }
        Ok(())
    }

    fn open_blocks(&mut self, blocks: &[Block]) {
        let ir = self.ir;
        for &block in blocks {
            self.open[block] = self.isolation_depth;
            self.define_values(block, ir.arguments(block));
            for op in ir.ops(block) {
                self.define_values(block, ir.results(op));
            }
        }
    }

    fn verify_block(&mut self, block: Block) -> Result {
        let ir = self.ir;
        self.open[block] = self.isolation_depth;
        self.define_values(block, ir.arguments(block));
        for op in ir.ops(block) {
            let ends_block = ir.has_any_trait(op, Traits::TERMINATOR) || !ir.successors(op).is_empty();
            ensure!(ir, op, !ends_block || ir.next_op(op).is_none(), "must be the last op of its block");
            self.verify_op(op)?;
            self.define_values(block, ir.results(op));
        }
        Ok(())
    }

    fn define_values(&mut self, block: Block, values: &[Value]) {
        for &value in values.iter() {
            self.defining_blocks[value] = block.into();
        }
    }

    fn verify_terminator(&self, owner: Op, region: Region, block: Block) -> Result {
        let ir = self.ir;
        let is_exempt = ir.has_any_trait(owner, Traits::NO_TERMINATOR) || ir.is::<UnregisteredOp>(owner);
        let is_exempt = is_exempt && ir.blocks(region).len() == 1;
        let Some(last) = ir.last_op(block) else {
            ensure!(ir, owner, is_exempt, "has an empty block, expected a terminator");
            return Ok(());
        };
        let may_be_terminator = ir.has_any_trait(last, Traits::TERMINATOR) || ir.is::<UnregisteredOp>(last);
        ensure!(ir, last, is_exempt || may_be_terminator, "ends a block, but is not a terminator");
        if let Some(expected) = ir.def(owner).terminator {
            ensure!(
                ir,
                owner,
                ir.def(last).name == expected,
                "must end in '{expected}', not '{}'",
                ir.name(last)
            );
        }
        for &successor in ir.successors(last) {
            ensure!(
                ir,
                last,
                ir.block_region(successor) == Some(region),
                "branches to a block of another region"
            );
            ensure!(ir, last, ir.block_position(successor) != 0, "branches to the entry block");
        }
        Ok(())
    }
}
