//! Arithmetic on indices.

use tenure_ir::def::property::Property;
use tenure_ir::text::Directive;
use tenure_ir::{AffineMap, Attr, Builder, Module, Op, OpState, Result, Type, Value, ensure};

use crate::inputs::{get_map, has_trapping_map, parse_applied, print_applied, verify_count};

tenure_ir::ops! {
    /// The one result of a map.
    ApplyOp = "affine.apply" {
        operands { operands: Many = INDEX }
        results { result: One = INDEX }
        properties { map: Map }
        traits: PURE,
        format: "@map @attrs",
        traps_if: has_trapping_map,
        directives: &[MAP],
        verify: |ir, op| {
            ensure!(ir, op, get_map(ir, op, "map").results.len() == 1, "requires a map of one result");
            verify_map(ir, op)
        },
    }

    /// The minimum of the results of a map.
    MinOp = "affine.min" {
        operands { operands: Many = INDEX }
        results { result: One = INDEX }
        properties { map: Map }
        traits: PURE,
        format: "@map @attrs",
        traps_if: has_trapping_map,
        directives: &[MAP],
        verify: verify_map,
    }

    /// The maximum of the results of a map.
    MaxOp = "affine.max" {
        operands { operands: Many = INDEX }
        results { result: One = INDEX }
        properties { map: Map }
        traits: PURE,
        format: "@map @attrs",
        traps_if: has_trapping_map,
        directives: &[MAP],
        verify: verify_map,
    }

    /// Splits an index into its digits in a mixed basis.
    DelinearizeIndexOp = "affine.delinearize_index" {
        operands { linear_index: One = INDEX, dynamic_basis: Many = INDEX }
        results { multi_index: Many = INDEX }
        properties { static_basis: I64Array }
        traits: PURE,
        format: "$linear_index into @basis @attrs : #multi_index",
        traps_if: |ir, op| !DelinearizeIndexOp(op).dynamic_basis(ir).is_empty(),
        directives: &[BASIS],
        verify: |ir, op| {
            let positive = |&size: &i64| size > 0 || size == tenure_ir::DYNAMIC;
            ensure!(ir, op, DelinearizeIndexOp(op).static_basis(ir).iter().all(positive), "requires a positive basis");
            verify_basis(ir, op, ir.results(op).len())
        },
    }

    /// Joins digits in a mixed basis into one index.
    LinearizeIndexOp = "affine.linearize_index" {
        operands { multi_index: Many = INDEX, dynamic_basis: Many = INDEX }
        results { linear_index: One = INDEX }
        properties { static_basis: I64Array, disjoint: UnitOrBool }
        traits: PURE,
        format: "{disjoint$disjoint} [$multi_index] by @basis @attrs : #linear_index",
        directives: &[BASIS],
        verify: |ir, op| verify_basis(ir, op, LinearizeIndexOp(op).multi_index(ir).len()),
    }
}

impl ApplyOp {
    /// Builds `map(operands)`.
    pub fn build(b: &mut Builder, map: AffineMap, operands: &[Value]) -> Value {
        let map = b.ctx().affine_map_attr(map);
        OpState::of::<Self>().operands(operands).property("map", map).result(Type::INDEX).build_value(b)
    }
}

tenure_ir::properties! {
    /// A flag that the generic form prints as a unit attribute if it is set, and as `false` otherwise.
    pub UnitOrBool<'c>: bool = "a unit attribute or a boolean",
        get |ctx, attr| if attr == Attr::UNIT { Some(true) } else { attr.as_bool(ctx) }, or false, {
        const REQUIRED: bool = false;

        fn parse(_: &mut tenure_ir::text::Parser) -> Result<Attr> {
            Ok(Attr::UNIT)
        }

        fn print(_: &mut tenure_ir::text::Printer, _: Attr) {}

        fn is_default(ctx: &tenure_ir::Context, attr: Attr) -> bool {
            !<Self as Property>::decode(ctx, Some(attr))
        }
    }
}

const MAP: Directive = Directive {
    name: "map",
    covers: &["map"],
    parse: |parser, parsed| {
        parse_applied(parser, parsed.operands(0)).map(|map| parsed.set_property("map", map))
    },
    print: |printer, op| {
        let ir = printer.ir();
        print_applied(printer, op, "map", get_map(ir, op, "map").dims, ir.operands(op));
    },
};

const BASIS: Directive = Directive {
    name: "basis",
    covers: &["static_basis"],
    parse: |parser, parsed| {
        let basis = parser.parse_mixed_list("(", ")", parsed.operands("dynamic_basis"))?;
        parsed.set_property("static_basis", basis);
        Ok(())
    },
    print: |printer, op| {
        let basis = printer.ir().mixed_list(op, "dynamic_basis", "static_basis");
        printer.print_mixed_list("(", ")", &basis);
    },
};

fn verify_map(ir: &Module, op: Op) -> Result {
    let map = get_map(ir, op, "map");
    ensure!(ir, op, !map.results.is_empty(), "requires a map with a result");
    verify_count(ir, op, map, ir.operands(op))
}

fn verify_basis(ir: &Module, op: Op, digits: usize) -> Result {
    ir.verify_mixed_list(op, "dynamic_basis", "static_basis")?;
    let sizes = ir.mixed_list(op, "dynamic_basis", "static_basis").len();
    ensure!(
        ir,
        op,
        digits == sizes || digits == sizes + 1,
        "has {digits} indices for a basis of {sizes} sizes"
    );
    Ok(())
}
