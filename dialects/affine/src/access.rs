//! Loads, stores and prefetches.

use tenure_ir::def::Effect;
use tenure_ir::text::{Directive, OpPrinter};
use tenure_ir::{AffineMap, Module, Op, Result, Value, ensure};

use crate::inputs::{
    get_map, has_numbered_index, has_two_roles, parse_subscripts, print_subscripts, verify_count,
    verify_roles,
};

tenure_ir::ops! {
    /// Reads one element.
    LoadOp = "affine.load" {
        operands { memref: One = RANKED_MEMREF.read(), indices: Many = INDEX }
        results { result: One = element_of("memref") }
        properties { map: Map }
        format: "$memref@subscripts @attrs : #memref",
        generic_if: requires_generic_form,
        directives: &[SUBSCRIPTS],
        verify: verify_access,
    }

    /// Writes one element.
    StoreOp = "affine.store" {
        operands { value: One = element_of("memref"), memref: One = RANKED_MEMREF.written(), indices: Many = INDEX }
        properties { map: Map }
        format: "$value, $memref@subscripts @attrs : #memref",
        generic_if: requires_generic_form,
        directives: &[SUBSCRIPTS],
        verify: verify_access,
    }

    /// Reads an n-D slice of a memref into a vector.
    VectorLoadOp = "affine.vector_load" {
        operands { memref: One = RANKED_MEMREF.read(), indices: Many = INDEX }
        results { result: One = VECTOR }
        properties { map: Map }
        format: "$memref@subscripts @attrs : #memref, #result",
        generic_if: requires_generic_form,
        directives: &[SUBSCRIPTS],
        verify: |ir, op| verify_vector_access(ir, op, ir.result(op, 0)),
    }

    /// Writes a vector to an n-D slice of a memref.
    VectorStoreOp = "affine.vector_store" {
        operands { value: One = VECTOR, memref: One = RANKED_MEMREF.written(), indices: Many = INDEX }
        properties { map: Map }
        format: "$value, $memref@subscripts @attrs : #memref, #value",
        generic_if: requires_generic_form,
        directives: &[SUBSCRIPTS],
        verify: |ir, op| verify_vector_access(ir, op, ir.operand(op, 0)),
    }

    /// Hints that an element is about to be used.
    PrefetchOp = "affine.prefetch" {
        operands { memref: One = RANKED_MEMREF.read(), indices: Many = INDEX }
        properties {
            is_write as "isWrite": Bool,
            locality_hint as "localityHint": I32,
            is_data_cache as "isDataCache": Bool,
            map: Map,
        }
        format: "$memref@subscripts, @purpose, locality<$localityHint>, @cache @attrs : #memref",
        generic_if: requires_generic_form,
        directives: &[
            SUBSCRIPTS,
            Directive {
                name: "purpose",
                covers: &["isWrite"],
                parse: |parser, parsed| parser.parse_choice(PURPOSES).map(|value| parsed.set_property("isWrite", value)),
                print: |printer, op| print_choice(printer, PrefetchOp(op).is_write(printer.ir()), PURPOSES),
            },
            Directive {
                name: "cache",
                covers: &["isDataCache"],
                parse: |parser, parsed| parser.parse_choice(CACHES).map(|value| parsed.set_property("isDataCache", value)),
                print: |printer, op| print_choice(printer, PrefetchOp(op).is_data_cache(printer.ir()), CACHES),
            },
        ],
        // It changes the state of the cache, so it is never dead.
        effects: Effect::writes_outside,
        verify: |ir, op| {
            ensure!(ir, op, (0..=3).contains(&PrefetchOp(op).locality_hint(ir)), "requires a locality from 0 to 3");
            verify_access(ir, op)
        },
    }
}

const SUBSCRIPTS: Directive = Directive {
    name: "subscripts",
    covers: &["map"],
    parse: |parser, parsed| {
        let map = parse_subscripts(parser, parsed.operands("indices"))?;
        parsed.set_property("map", map);
        Ok(())
    },
    print: |printer, op| {
        let ir = printer.ir();
        print_subscripts(printer, get_map(ir, op, "map"), ir.operand_group(op, "indices"));
    },
};

const PURPOSES: [&str; 2] = ["read", "write"];
const CACHES: [&str; 2] = ["instr", "data"];

fn print_choice(printer: &mut OpPrinter, value: bool, words: [&str; 2]) {
    printer.print_str(words[usize::from(value)]);
}

/// Whether the subscripts would not round-trip through the custom form.
fn requires_generic_form(ir: &Module, op: Op) -> bool {
    has_numbered_index(ir, op) || has_two_roles(get_map(ir, op, "map"), ir.operand_group(op, "indices"))
}

fn verify_access(ir: &Module, op: Op) -> Result {
    let memref = ir.operand_group(op, "memref")[0];
    let indices = ir.operand_group(op, "indices");
    let map = get_map(ir, op, "map");
    verify_subscripts(ir, op, map, indices)?;
    let count = map.results.len();
    let rank = ir.shape(memref).len();
    ensure!(ir, op, count == rank, "has {count} subscripts for a memref of rank {rank}");
    Ok(())
}

/// In a subscript, every valid dimension is also accepted as a symbol.
pub(crate) fn verify_subscripts(ir: &Module, op: Op, map: &AffineMap, indices: &[Value]) -> Result {
    verify_count(ir, op, map, indices)?;
    verify_roles(ir, op, indices.len(), indices)
}

fn verify_vector_access(ir: &Module, op: Op, vector: Value) -> Result {
    let element = |value| ir.ty(value).element(ir.ctx());
    let have_same_element = element(vector) == element(ir.operand_group(op, "memref")[0]);
    ensure!(ir, op, have_same_element, "requires the vector and the memref to have the same element type");
    ensure!(ir, op, !ir.shape(vector).is_empty(), "requires a vector of at least one dimension");
    verify_access(ir, op)
}
