//! Loops over the stored entries of sparse tensors.

use std::iter::repeat_n;

use tenure_ir::{Builder, Module, Op, OpState, Result, Type, Types, Value, ensure};

use crate::YieldOp;
use crate::encoding::{ITERATOR, SPACE, SPARSE, iterator_over, level_range};
use crate::iteration_syntax::{COITERATE, ITERATE, LEVELS};
use crate::semiring::verify_region;

tenure_ir::ops! {
    /// Runs its body on the coordinates and the value of each stored entry.
    ForeachOp = "sparse_tensor.foreach" {
        operands { tensor: One = RANKED_TENSOR, inits: Many = ANY }
        results { results: Many = ANY }
        properties { order: Option<Map> }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "in $tensor {init($inits)} @attrs : #tensor{, #inits} {-> #results} do $body",
        implicit_terminator: empty_yield,
        verify: |ir, op| {
            let tensor = ForeachOp(op).tensor(ir);
            let carried = carried_types(ir, op)?;
            let entry = repeat_n(Type::INDEX, ir.shape(tensor).len()).chain(ir.ty(tensor).element(ir.ctx()));
            verify_region(ir, op, 0, &entry.chain(carried.iter().copied()).collect::<Types>(), &carried)
        },
    }

    /// The entries of some levels of a tensor, below the entry that an iterator is at.
    ExtractIterSpaceOp = "sparse_tensor.extract_iteration_space" {
        operands { tensor: One = SPARSE, parent: Optional = ITERATOR }
        results { space: One = SPACE }
        properties { first_level as "loLvl": Index, end_level as "hiLvl": Index }
        traits: PURE,
        format: "$tensor {at $parent} lvls = @levels @attrs : #tensor{, #parent} -> #space",
        directives: &[LEVELS],
        verify: verify_space,
    }

    /// The stored value that an iterator is at.
    ExtractValOp = "sparse_tensor.extract_value" {
        operands { tensor: One = SPARSE, iterator: One = ITERATOR }
        results { result: One = element_of("tensor") }
        traits: PURE,
        format: "$tensor at $iterator @attrs : #tensor, #iterator",
    }

    /// Loops over an iteration space. The body takes the carried values, the coordinates whose bits are set
    /// in `crdUsedLvls`, and the iterator.
    IterateOp = "sparse_tensor.iterate" {
        operands { space: One = SPACE, inits: Many = ANY }
        results { results: Many = ANY }
        properties { used_levels as "crdUsedLvls": I64 }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@loop",
        directives: &[ITERATE],
        implicit_terminator: empty_yield,
        verify: |ir, op| verify_body(ir, op, 0, &[IterateOp(op).space(ir)]),
    }

    /// Loops over several iteration spaces in step, with a region for each set of them that may have an entry.
    CoIterateOp = "sparse_tensor.coiterate" {
        operands { spaces: Many = SPACE, inits: Many = ANY }
        results { results: Many = ANY }
        properties { used_levels as "crdUsedLvls": I64, cases: Array }
        regions { bodies: ManyOneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "@loop",
        directives: &[COITERATE],
        implicit_terminator: empty_yield,
        verify: verify_coiterate,
    }
}

/// The positions of the bits that are set.
pub(crate) fn members(set: i64) -> impl Iterator<Item = usize> {
    (0..64).filter(move |position| set >> position & 1 == 1)
}

fn empty_yield(builder: &mut Builder) {
    OpState::of::<YieldOp>().build(builder);
}

fn carried_types(ir: &Module, op: Op) -> Result<Types> {
    let types = ir.types(ir.results(op));
    ensure!(
        ir,
        op,
        types.clone().eq(ir.types(ir.operand_group(op, "inits"))),
        "requires a result of the type of each initial value"
    );
    Ok(types.collect())
}

fn verify_space(ir: &Module, op: Op) -> Result {
    let extract = ExtractIterSpaceOp(op);
    let first = extract.first_level(ir);
    let end = extract.end_level(ir);
    let levels = |value| level_range(ir.ctx(), ir.ty(value));
    ensure!(ir, op, first < end, "requires at least one level");
    ensure!(
        ir,
        op,
        levels(extract.space(ir)) == Some((first, end)),
        "requires a result over the same levels"
    );
    let parent_end = extract.parent(ir).and_then(levels).map_or(0, |(_, end)| end);
    ensure!(ir, op, parent_end == first, "must start just below its parent iterator, or else at level 0");
    Ok(())
}

fn verify_coiterate(ir: &Module, op: Op) -> Result {
    let spaces = CoIterateOp(op).spaces(ir);
    let cases = CoIterateOp(op).cases(ir);
    ensure!(ir, op, cases.len() == ir.regions(op).len(), "requires a case for each region");
    for (position, case) in cases.iter().enumerate() {
        let present = case.as_int(ir.ctx()).map(members);
        let present: Option<Vec<_>> =
            present.and_then(|set| set.map(|index| spaces.get(index).copied()).collect());
        let present = present.ok_or_else(|| ir.error(op, "requires each case to be a set of its spaces"))?;
        verify_body(ir, op, position, &present)?;
    }
    Ok(())
}

fn verify_body(ir: &Module, op: Op, position: usize, spaces: &[Value]) -> Result {
    let ctx = ir.ctx();
    let carried = carried_types(ir, op)?;
    let used = ir.property(op, "crdUsedLvls").and_then(|set| set.as_int(ctx)).unwrap_or(0);
    let iterators = ir.types(spaces).filter_map(|space| iterator_over(ctx, space));
    let argument_types = carried.iter().copied().chain(members(used).map(|_| Type::INDEX)).chain(iterators);
    verify_region(ir, op, position, &argument_types.collect::<Types>(), &carried)
}
