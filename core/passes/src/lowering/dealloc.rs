//! Expansion of `bufferization.dealloc`, which frees each listed allocation whose condition holds, unless the
//! allocation is retained or an earlier entry frees it.

use smallvec::SmallVec;
use tenure_arith::{AndIOp, CmpIOp, CmpIPredicate, OrIOp, SelectOp, boolean, index};
use tenure_bufferization::DeallocOp;
use tenure_ir::{Builder, Module, Op, Type, Value, Values};
use tenure_memref::{AllocOp, ExtractAlignedPointerAsIndexOp, LoadOp, StoreOp};
use tenure_scf::{ForOp, IfOp};

/// Up to this many entries are compared pairwise. More are compared in loops, which keeps the output linear.
const MAX_UNROLLED_ENTRIES: usize = 32;

/// Builds the test whether two memrefs have the same aligned pointer.
pub(crate) fn build_same_address(b: &mut Builder, first: Value, second: Value) -> Value {
    let [first, second] = [first, second].map(|memref| ExtractAlignedPointerAsIndexOp::build(b, memref));
    CmpIOp::build(b, CmpIPredicate::Eq, first, second)
}

/// A memref and the condition under which it is freed.
type Entry = (Value, Value);

pub(crate) fn expand_dealloc(ir: &mut Module, dealloc: DeallocOp) {
    let op = Op::from(dealloc);
    let retained = Values::from(dealloc.retained(ir));
    let entries =
        Vec::from_iter(dealloc.memrefs(ir).iter().copied().zip(dealloc.conditions(ir).iter().copied()));
    let b = &mut ir.before(op);
    let (frees, results) = if entries.len() > MAX_UNROLLED_ENTRIES {
        compare_in_loops(b, &entries, &retained)
    } else {
        compare_pairwise(b, &entries, &retained)
    };
    for (memref, is_freed) in frees {
        let build_free = |b: &mut Builder| _ = tenure_memref::DeallocOp::build(b, memref);
        match b.constant_int(is_freed) {
            Some(0) => {}
            Some(_) => build_free(b),
            None => _ = IfOp::build_then(b, is_freed, build_free),
        }
    }
    ir.replace_op(op, &results);
}

/// Returns whether each entry frees its allocation, and whether each retained memref takes the ownership of one.
fn compare_pairwise(b: &mut Builder, entries: &[Entry], retained: &[Value]) -> (Vec<Entry>, Values) {
    let mut ownerships = vec![None; retained.len()];
    let mut frees = Vec::new();
    for (entry_index, &(memref, condition)) in entries.iter().enumerate() {
        let mut is_kept = None;
        for (&retained, ownership) in retained.iter().zip(&mut ownerships) {
            let is_same = build_same_address(b, memref, retained);
            let takes_ownership = AndIOp::build(b, is_same, condition);
            accumulate_or(b, ownership, takes_ownership);
            accumulate_or(b, &mut is_kept, is_same);
        }
        for &(earlier, earlier_condition) in &entries[..entry_index] {
            let is_same = build_same_address(b, memref, earlier);
            let is_duplicate = AndIOp::build(b, is_same, earlier_condition);
            accumulate_or(b, &mut is_kept, is_duplicate);
        }
        frees.push((memref, is_kept.map_or(condition, |is_kept| build_and_not(b, condition, is_kept))));
    }
    (frees, ownerships.into_iter().map(|flag| flag.unwrap_or_else(|| boolean(b, false))).collect())
}

/// As [`compare_pairwise`], with an array of the addresses of the retained memrefs and then of the enabled entries.
fn compare_in_loops(b: &mut Builder, entries: &[Entry], retained: &[Value]) -> (Vec<Entry>, Values) {
    let length = retained.len() + entries.len();
    let array_type = b.ctx().memref_type(&[length as i64], Type::INDEX, None, None);
    let array = AllocOp::build(b, array_type, &[], None);
    let [zero, one, first_entry, end, no_address] =
        [0, 1, retained.len() as i64, length as i64, -1].map(|constant| index(b, constant));
    let not_found = boolean(b, false);
    let build_search = |b: &mut Builder, address: Value, start: Value, end: Value| {
        let search = ForOp::build(b, [start, end, one], &[not_found], |b, position, found| {
            let element = LoadOp::build(b, array, &[position]);
            let is_same = CmpIOp::build(b, CmpIPredicate::Eq, element, address);
            SmallVec::from([OrIOp::build(b, found[0], is_same)])
        });
        b.result(search.into(), 0)
    };

    let mut retained_addresses = Vec::new();
    for (position, &memref) in retained.iter().enumerate() {
        let address = ExtractAlignedPointerAsIndexOp::build(b, memref);
        let position = index(b, position as i64);
        StoreOp::build(b, address, array, &[position]);
        retained_addresses.push(address);
    }
    let mut frees = Vec::new();
    for (position, &(memref, condition)) in (retained.len()..).zip(entries) {
        let address = ExtractAlignedPointerAsIndexOp::build(b, memref);
        let position = index(b, position as i64);
        let is_kept = build_search(b, address, zero, position);
        frees.push((memref, build_and_not(b, condition, is_kept)));
        let element = SelectOp::build(b, condition, address, no_address);
        StoreOp::build(b, element, array, &[position]);
    }
    let ownerships =
        retained_addresses.iter().map(|&address| build_search(b, address, first_entry, end)).collect();
    tenure_memref::DeallocOp::build(b, array);
    (frees, ownerships)
}

fn accumulate_or(b: &mut Builder, accumulator: &mut Option<Value>, value: Value) {
    *accumulator = Some(accumulator.map_or(value, |previous| OrIOp::build(b, previous, value)));
}

/// On `i1` values, `first > second` is `first && !second`.
fn build_and_not(b: &mut Builder, first: Value, second: Value) -> Value {
    CmpIOp::build(b, CmpIPredicate::Ugt, first, second)
}
