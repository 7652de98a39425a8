//! Reading and writing elements.

use tenure_arith::AtomicRmwKind;
use tenure_ir::def::{EffectKind, Property, TypeRule, property};
use tenure_ir::shaped::Alignment;
use tenure_ir::text::Directive;
use tenure_ir::{Builder, Module, Op, OpState, Result, Value, ensure};

const ATOMIC: TypeRule = TypeRule::new("a ranked memref of signless integers or floats", |ctx, ty| {
    ty.as_memref(ctx)
        .is_some_and(|memref| memref.element.is_signless_integer(ctx) || memref.element.is_float(ctx))
})
.read()
.written();

tenure_ir::ops! {
    /// Reads one element.
    LoadOp = "memref.load" {
        operands { memref: One = RANKED_MEMREF.read(), indices: Many = INDEX }
        results { result: One = element_of("memref") }
        properties { nontemporal: Option<Bool>, alignment: Option<Alignment>, invariant: Since24<Defaulted<Bool>> }
        format: "$memref[$indices] {24: alignment($alignment) | nontemporal($nontemporal) | invariant($invariant)} \
                 @attrs : #memref",
        verify: verify_indices,
    }

    /// Writes one element.
    StoreOp = "memref.store" {
        operands { value: One = element_of("memref"), memref: One = RANKED_MEMREF.written(), indices: Many = INDEX }
        properties { nontemporal: Option<Bool>, alignment: Option<Alignment> }
        format: "$value, $memref[$indices] {24: alignment($alignment) | nontemporal($nontemporal)} @attrs : #memref",
        verify: |ir, op| ir.verify_indices(op, StoreOp(op).memref(ir), StoreOp(op).indices(ir)),
    }

    /// Copies every element of one buffer to another of the same shape.
    CopyOp = "memref.copy" {
        operands { source: One = MEMREF.read(), target: One = MEMREF.written() }
        format: "$source, $target @attrs : #source to #target",
        verify: |ir, op| ir.verify_same_contents(op, CopyOp(op).source(ir), CopyOp(op).target(ir)),
    }

    /// Prefetches an element into a cache.
    PrefetchOp = "memref.prefetch" {
        operands { memref: One = RANKED_MEMREF.written(), indices: Many = INDEX }
        properties { is_write as "isWrite": Bool, locality as "localityHint": I32, is_data as "isDataCache": Bool }
        format: "$memref[$indices], @hint @attrs : #memref",
        directives: &[PREFETCH_HINT],
        verify: |ir, op| {
            ensure!(ir, op, (0..=3).contains(&PrefetchOp(op).locality(ir)), "requires a locality from 0 to 3");
            verify_indices(ir, op)
        },
    }

    /// Atomically combines a value with an element, and returns the old element.
    AtomicRMWOp = "memref.atomic_rmw" {
        operands { value: One = element_of("memref"), memref: One = ATOMIC, indices: Many = INDEX }
        results { result: One = same_as("value") }
        properties { kind: AtomicRmwKind }
        format: "$kind $value, $memref[$indices] @attrs : (#value, #memref) -> #result",
        verify: verify_atomic,
    }

    /// Atomically replaces an element with the value that its region computes from it.
    GenericAtomicRMWOp = "memref.generic_atomic_rmw" {
        operands { memref: One = ATOMIC, indices: Many = INDEX }
        results { result: One = element_of("memref") }
        regions { body: OneBlock }
        format: "$memref[$indices] : #memref $body @attrs",
        terminator: "memref.atomic_yield",
        verify: verify_generic_atomic,
    }

    /// Gives the new element of a `memref.generic_atomic_rmw`.
    AtomicYieldOp = "memref.atomic_yield" {
        operands { value: One = ANY }
        traits: PURE | TERMINATOR,
        format: "$value @attrs : #value",
        parents: &["memref.generic_atomic_rmw"],
    }
}

const ACCESSES: [&str; 2] = ["read", "write"];
const CACHES: [&str; 2] = ["instr", "data"];

/// `read, locality<3>, data`, for any op with the properties of a [`PrefetchOp`].
pub const PREFETCH_HINT: Directive = Directive {
    name: "hint",
    covers: &["isWrite", "localityHint", "isDataCache"],
    parse: |parser, parsed| {
        parsed.set_property("isWrite", parser.parse_choice(ACCESSES)?);
        parser.expect(",")?;
        parser.expect_keyword("locality")?;
        parser.expect("<")?;
        parsed.set_property("localityHint", property::I32::parse(parser)?);
        parser.expect(">")?;
        parser.expect(",")?;
        parser.parse_choice(CACHES).map(|choice| parsed.set_property("isDataCache", choice))
    },
    print: |printer, op| {
        let ir = printer.ir();
        let ctx = printer.ctx();
        let choice = |name| usize::from(property::Bool::decode(ctx, ir.property(op, name)));
        printer.print_str(ACCESSES[choice("isWrite")]);
        printer.print_str(", locality<");
        printer.print_int(property::I32::decode(ctx, ir.property(op, "localityHint")));
        printer.print_str(">, ");
        printer.print_str(CACHES[choice("isDataCache")]);
    },
};

impl LoadOp {
    /// The element of `memref` at `indices`.
    pub fn build(b: &mut Builder, memref: Value, indices: &[Value]) -> Value {
        OpState::of::<Self>().operand(memref).operands(indices).result(b.element_type(memref)).build_value(b)
    }
}

impl StoreOp {
    /// Writes `value` to `memref` at `indices`.
    pub fn build(b: &mut Builder, value: Value, memref: Value, indices: &[Value]) -> Op {
        OpState::of::<Self>().operand(value).operand(memref).operands(indices).build(b)
    }
}

impl CopyOp {
    /// Copies `source` to `target`.
    pub fn build(b: &mut Builder, source: Value, target: Value) -> Op {
        OpState::of::<Self>().operand(source).operand(target).build(b)
    }
}

fn verify_indices(ir: &Module, op: Op) -> Result {
    ir.verify_indices(op, ir.operand(op, 0), &ir.operands(op)[1..])
}

fn verify_atomic(ir: &Module, op: Op) -> Result {
    let atomic = AtomicRMWOp(op);
    let kind = atomic.kind(ir).keyword();
    let is_valid = kind == "assign" || kind.ends_with('f') == ir.ty(atomic.value(ir)).is_float(ir.ctx());
    ensure!(ir, op, is_valid, "cannot apply '{kind}' to this type");
    ir.verify_indices(op, atomic.memref(ir), atomic.indices(ir))
}

fn verify_generic_atomic(ir: &Module, op: Op) -> Result {
    let body = GenericAtomicRMWOp(op).body(ir);
    let element = ir.ty(ir.result(op, 0));
    let yielded = ir.last_op(body).map_or(&[][..], |last| ir.operands(last));
    let is_valid = ir.types(ir.arguments(body)).eq([element]) && ir.types(yielded).eq([element]);
    ensure!(ir, op, is_valid, "requires a region that takes one element and yields one");
    let pure = ir.ops(body).all(|inner| ir.effect_kinds(inner) == EffectKind::empty());
    ensure!(ir, op, pure, "requires a region without effects on memory");
    verify_indices(ir, op)
}
