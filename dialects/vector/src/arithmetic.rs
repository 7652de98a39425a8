//! Reductions, products and sequences.

use tenure_arith::FastMath;
use tenure_ir::def::TypeRule;
use tenure_ir::text::{Directive, OpParser, ParsedOp};
use tenure_ir::{Module, Op, Result, Type, Value, ensure};

use crate::types::{Dims, ND_VECTOR, dims_of, get_dims, vector_of, vector_or_scalar};

tenure_ir::enum_property! {
    /// How two elements combine into one.
    pub enum CombiningKind in Dialect("vector.kind<") {
        Add = "add", Mul = "mul", MinUi = "minui", MinSi = "minsi", MinNumF = "minnumf", MaxUi = "maxui",
        MaxSi = "maxsi", MaxNumF = "maxnumf", And = "and", Or = "or", Xor = "xor", MinimumF = "minimumf",
        MaximumF = "maximumf",
    }
}

tenure_ir::ops! {
    /// Combines all elements of a row.
    ReductionOp = "vector.reduction" {
        operands { vector: One = VECTOR, acc: Optional = same_as("dest") }
        results { dest: One = element_of("vector") }
        properties { kind: Angled<CombiningKind>, fastmath: Defaulted<FastMath> }
        traits: PURE,
        format: "$kind, $vector{, $acc} {fastmath$fastmath} @attrs : #vector into #dest",
        verify: |ir, op| {
            ensure!(ir, op, ir.shape(ir.operand(op, 0)).len() <= 1, "requires a vector of at most one dimension");
            ReductionOp(op).kind(ir).verify(ir, op)
        },
    }

    /// Combines the elements along some dimensions.
    MultiDimReductionOp = "vector.multi_reduction" {
        operands { source: One = ND_VECTOR, acc: One = same_as("dest") }
        results { dest: One = ANY }
        properties { kind: Angled<CombiningKind>, reduction_dims: I64Array, fastmath: Since24<Defaulted<FastMath>> }
        traits: PURE,
        format: "$kind, $source, $acc {24: fastmath$fastmath} @attrs $reduction_dims : #source to #dest",
        verify: verify_multi_reduction,
    }

    /// Combines each element with those before it along one dimension.
    ScanOp = "vector.scan" {
        operands { source: One = ND_VECTOR, initial_value: One = VECTOR }
        results { dest: One = same_as("source"), accumulated_value: One = same_as("initial_value") }
        properties { kind: Angled<CombiningKind>, reduction_dim: I64, inclusive: Bool }
        traits: PURE,
        format: "$kind, $source, $initial_value {24: reduction_dim = $reduction_dim, inclusive = $inclusive} \
                 @attrs : #source, #initial_value",
        verify: verify_scan,
    }

    /// `lhs * rhs + acc`, rounded once.
    FmaOp = "vector.fma" {
        operands { lhs: One = FLOAT_VECTOR, rhs: One = same_as("lhs"), acc: One = same_as("lhs") }
        results { result: One = same_as("lhs") }
        traits: PURE | ELEMENTWISE,
        format: "$lhs, $rhs, $acc @attrs : #lhs",
    }

    /// Multiplies each element of a row by a scalar, or by each element of another row.
    OuterProductOp = "vector.outerproduct" {
        operands { lhs: One = ND_VECTOR, rhs: One = ANY, acc: Optional = same_as("result") }
        results { result: One = ND_VECTOR }
        properties { kind: Defaulted<CombiningKind> }
        traits: PURE,
        format: "$lhs, $rhs{, $acc} @attrs : #lhs, #rhs@product",
        directives: &[Directive { name: "product", covers: &[], parse: infer_product, print: |_, _| {} }],
        verify: verify_outer_product,
    }

    /// The row 0, 1, 2 and so on.
    StepOp = "vector.step" {
        results { result: One = INDEX_ROW }
        traits: PURE,
        format: "@attrs : #result",
    }

    /// The factor by which scalable dimensions grow on this machine.
    VectorScaleOp = "vector.vscale" {
        results { res: One = INDEX }
        traits: PURE,
        format: "@attrs",
    }
}

const FLOAT_VECTOR: TypeRule = TypeRule::new("a vector of floats", |ctx, ty| {
    ty.as_vector(ctx).is_some_and(|vector| vector.element.is_float(ctx))
});
const INDEX_ROW: TypeRule = TypeRule::new("a one-dimensional vector of index", |ctx, ty| {
    ty.as_vector(ctx).is_some_and(|vector| vector.shape.len() == 1 && vector.element == Type::INDEX)
});

impl CombiningKind {
    /// Verifies that this applies to the elements of the op's first result.
    pub(crate) fn verify(self, ir: &Module, op: Op) -> Result {
        let ctx = ir.ctx();
        let ty = ir.element_type(ir.result(op, 0));
        let is_valid = match self {
            Self::Add | Self::Mul => ty.is_float(ctx) || ty.is_integer(ctx) || ty == Type::INDEX,
            Self::MinNumF | Self::MaxNumF | Self::MinimumF | Self::MaximumF => ty.is_float(ctx),
            _ => ty.is_integer(ctx) || ty == Type::INDEX,
        };
        ensure!(ir, op, is_valid, "cannot combine {} with '{}'", ty.display(ctx), self.keyword());
        Ok(())
    }
}

/// The dimensions of `source` other than those at `dropped`.
fn remaining_dims(ir: &Module, op: Op, source: Value, dropped: &[i64]) -> Result<Dims> {
    let mut remaining: Vec<_> = get_dims(ir, source).into_iter().map(Some).collect();
    for &position in dropped {
        let dim = usize::try_from(position).ok().and_then(|position| remaining.get_mut(position));
        *dim.ok_or_else(|| ir.error(op, format_args!("has no dimension {position} to reduce")))? = None;
    }
    Ok(remaining.into_iter().flatten().collect())
}

fn verify_multi_reduction(ir: &Module, op: Op) -> Result {
    let reduction = MultiDimReductionOp(op);
    let source = ir.operand(op, 0);
    let kept = remaining_dims(ir, op, source, reduction.reduction_dims(ir))?;
    ir.verify_inferred_type(
        op,
        reduction.dest(ir),
        vector_or_scalar(ir.ctx(), &kept, ir.element_type(source)),
    )
}

fn verify_scan(ir: &Module, op: Op) -> Result {
    let scan = ScanOp(op);
    let kept = remaining_dims(ir, op, scan.source(ir), &[scan.reduction_dim(ir)])?;
    let is_valid = kept.iter().map(|dim| &dim.size).eq(ir.shape(scan.initial_value(ir)));
    ensure!(ir, op, is_valid, "requires an initial value with the dimensions that are not scanned");
    scan.kind(ir).verify(ir, op)
}

fn infer_product(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    let ctx = parser.ctx();
    let lhs = parsed.operand_types("lhs")[0];
    let rhs = parsed.operand_types("rhs")[0];
    let vector = lhs.as_vector(ctx).ok_or_else(|| parsed.error("requires 'lhs' to be a vector"))?;
    let product = [dims_of(ctx, lhs), dims_of(ctx, rhs)].concat();
    parsed.result_types(0).push(vector_of(ctx, &product, vector.element));
    Ok(())
}

fn verify_outer_product(ir: &Module, op: Op) -> Result {
    let ctx = ir.ctx();
    let product = OuterProductOp(op);
    let lhs = product.lhs(ir);
    let rhs = product.rhs(ir);
    let rows = get_dims(ir, lhs);
    let columns = get_dims(ir, rhs);
    let flat = rows.len() == 1 && columns.len() == usize::from(ir.ty(rhs).is_vector(ctx));
    ensure!(ir, op, flat, "requires its vector operands to have one dimension");
    let supported = !rows[0].scalable || columns.iter().all(|column| column.scalable);
    ensure!(ir, op, supported, "requires 'rhs' to be scalable if 'lhs' is");
    ir.verify_same_elements(op, lhs, rhs)?;
    let expected = vector_of(ctx, &[rows, columns].concat(), ir.element_type(lhs));
    ir.verify_inferred_type(op, product.result(ir), expected)?;
    product.kind(ir).verify(ir, op)
}
