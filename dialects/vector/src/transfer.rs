//! Transfers: reads and writes of slices that may be permuted, masked or partly out of bounds.

use smallvec::SmallVec;
use tenure_ir::def::property::{ArrayOf, Bool, Property};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{AffineExpr, AffineMap, Context, Module, Op, Result, Type, Value, ensure};

use crate::memory::verify_base;
use crate::types::{Dim, Dims, MASK, TENSOR_OR_MEMREF, dims_of, vector_of};

tenure_ir::ops! {
    /// Reads a slice into a vector; lanes that are masked off or out of bounds get `padding`.
    TransferReadOp = "vector.transfer_read" {
        operands {
            base: One = TENSOR_OR_MEMREF.read(),
            indices: Many = INDEX,
            padding: One = element_of("base"),
            mask: Optional = MASK,
        }
        results { vector: One = VECTOR }
        properties { permutation_map: Map, in_bounds: ArrayOf<Bool> }
        traits: MAY_TRAP,
        format: "$base[$indices], $padding{, $mask} @access : #base, #vector@implied",
        directives: DIRECTIVES,
        verify: verify,
    }

    /// Writes a vector to a slice; lanes that are masked off or out of bounds are dropped.
    TransferWriteOp = "vector.transfer_write" {
        operands { vector: One = VECTOR, base: One = TENSOR_OR_MEMREF.written(), indices: Many = INDEX, mask: Optional = MASK }
        results { result: Optional = same_as("base") }
        properties { permutation_map: Map, in_bounds: ArrayOf<Bool> }
        traits: MAY_TRAP,
        format: "$vector, $base[$indices]{, $mask} @access : #vector, #base@implied",
        directives: DIRECTIVES,
        verify: |ir, op| {
            let base = TransferWriteOp(op).base(ir);
            let result = TransferWriteOp(op).result(ir);
            ensure!(ir, op, ir.is_tensor(base) == result.is_some(), "has a result exactly if it writes a tensor");
            verify(ir, op)
        },
    }
}

/// What reads and writes have in common.
pub struct Transfer<'a> {
    /// The tensor or memref.
    pub base: Value,
    /// The indices of the first element.
    pub indices: &'a [Value],
    /// The vector that is read or written.
    pub vector: Value,
    /// The op's own mask. A [`MaskOp`](crate::MaskOp) that contains it may provide one too.
    pub mask: Option<Value>,
    /// For each dimension of the vector, that of the base along which it runs, or 0 if it is broadcast.
    pub map: &'a AffineMap,
    /// For each dimension of the vector, whether it is known to stay within the base.
    pub in_bounds: SmallVec<bool, 4>,
}

impl<'a> Transfer<'a> {
    /// The parts of `op`, if it is a transfer.
    pub fn of(ir: &'a Module, op: Op) -> Option<Self> {
        let read = ir.cast::<TransferReadOp>(op).map(|read| read.vector(ir));
        let vector = read.or_else(|| ir.cast::<TransferWriteOp>(op).map(|write| write.vector(ir)))?;
        Some(Transfer {
            base: ir.operand_group(op, "base")[0],
            indices: ir.operand_group(op, "indices"),
            vector,
            mask: ir.operand_group(op, "mask").first().copied(),
            map: ir.property(op, "permutation_map")?.as_affine_map(ir.ctx())?,
            in_bounds: ArrayOf::<Bool>::decode(ir.ctx(), ir.property(op, "in_bounds")),
        })
    }

    pub(crate) fn mask_type(&self, ir: &Module) -> Type {
        mask_type(ir.ctx(), ir.ty(self.vector), self.map)
    }
}

const DIRECTIVES: &[Directive] = &[
    Directive {
        name: "access",
        covers: &[],
        parse: |parser, parsed| parser.parse_attributes(parsed),
        print: print_access,
    },
    Directive { name: "implied", covers: &[], parse: infer_implied_parts, print: |_, _| {} },
];

/// The map that a custom form may omit: the vector runs along the innermost dimensions.
fn implied_map(ctx: &Context, base: Type, vector: Type) -> Option<AffineMap> {
    let base_rank = base.rank(ctx)? as u32;
    let vector_rank = vector.rank(ctx)? as u32;
    let element_rank = base.element(ctx)?.as_vector(ctx).map_or(0, |element| element.shape.len() as u32);
    let first = base_rank.checked_sub(vector_rank.checked_sub(element_rank)?)?;
    Some(AffineMap::projection(base_rank, first..base_rank))
}

/// A mask has the vector's dimensions that are not broadcast, in the order of the base.
fn mask_type(ctx: &Context, vector: Type, map: &AffineMap) -> Type {
    let along = map.results.iter().zip(dims_of(ctx, vector));
    let mut along: SmallVec<_, 4> = along.filter_map(|(result, dim)| Some((result.as_dim()?, dim))).collect();
    along.sort_by_key(|&(position, _)| position);
    let dims: Dims = along.into_iter().map(|(_, dim)| dim).collect();
    vector_of(ctx, if dims.is_empty() { &[Dim::UNIT] } else { &dims }, Type::I1)
}

fn infer_implied_parts(parser: &mut OpParser, parsed: &mut ParsedOp) -> Result {
    let ctx = parser.ctx();
    let base = parsed.operand_types("base")[0];
    let is_write = parsed.def() == <TransferWriteOp as tenure_ir::OpType>::DEF;
    let vector = if is_write { parsed.operand_types("vector")[0] } else { parsed.result_types("vector")[0] };
    let find_attribute = |parsed: &ParsedOp, name| {
        parsed.attributes.iter().find(|entry| &ctx[entry.0] == name).map(|entry| entry.1)
    };
    let map = match find_attribute(parsed, "permutation_map") {
        Some(map) => Some(map),
        None => implied_map(ctx, base, vector).map(|map| ctx.affine_map_attr(map)).inspect(|&map| {
            parsed.set_property("permutation_map", map);
        }),
    };
    let map = map.and_then(|map| map.as_affine_map(ctx));
    let map =
        map.ok_or_else(|| parsed.error("requires a 'permutation_map' that is compatible with its types"))?;
    if find_attribute(parsed, "in_bounds").is_none() {
        parsed.set_property("in_bounds", ctx.array_attr(&vec![ctx.bool_attr(false); map.results.len()]));
    }
    if !parsed.operands("mask").is_empty() {
        parsed.operand_types("mask").push(mask_type(ctx, vector, map));
    }
    if is_write && base.is_tensor(ctx) {
        parsed.result_types(0).push(base);
    }
    Ok(())
}

fn print_access(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let Some(transfer) = Transfer::of(ir, op) else { return };
    let mut implied = SmallVec::<&str, 2>::new();
    if implied_map(ir.ctx(), ir.ty(transfer.base), ir.ty(transfer.vector)).as_ref() == Some(transfer.map) {
        implied.push("permutation_map");
    }
    if !transfer.in_bounds.contains(&true) {
        implied.push("in_bounds");
    }
    printer.print_attributes(op, &implied);
}

fn verify(ir: &Module, op: Op) -> Result {
    let Some(transfer @ Transfer { base, vector, map, .. }) = Transfer::of(ir, op) else { return Ok(()) };
    let ctx = ir.ctx();
    let stored = ir.element_type(base);
    verify_base(ir, op, "indices")?;
    let row_bits = |ty: Type| {
        let length = ty.shape(ctx).and_then(<[i64]>::last).copied().unwrap_or(1);
        ty.element_or_self(ctx).bit_width(ctx).map(|width| i128::from(width) * i128::from(length))
    };
    let is_multiple = match row_bits(ir.ty(vector)).zip(row_bits(stored)) {
        Some((row, element)) => row.checked_rem(element) == Some(0),
        None => ir.element_type(vector) == stored.element_or_self(ctx),
    };
    ensure!(
        ir,
        op,
        is_multiple,
        "requires a row of the vector to hold a whole number of the base's elements"
    );
    let rank = ir.shape(vector).len().checked_sub(stored.rank(ctx).unwrap_or(0));
    ensure!(
        ir,
        op,
        rank == Some(map.results.len()),
        "requires a map with a result for each dimension that it transfers"
    );
    ensure!(
        ir,
        op,
        map.symbols == 0 && map.dims as usize == ir.shape(base).len(),
        "requires a map over the base's dimensions"
    );
    ensure!(
        ir,
        op,
        transfer.in_bounds.len() == map.results.len(),
        "requires 'in_bounds' for each result of its map"
    );
    let is_broadcast = |result: &&AffineExpr| ir.is::<TransferReadOp>(op) && result.as_constant() == Some(0);
    let along =
        AffineMap::new(map.dims, 0, map.results.iter().filter(|result| !is_broadcast(result)).cloned());
    ensure!(
        ir,
        op,
        along.is_projected_permutation(),
        "requires a map that picks each dimension at most once"
    );
    let Some(mask) = transfer.mask else { return Ok(()) };
    ensure!(ir, op, !stored.is_vector(ctx), "cannot have a mask on a base of vectors");
    ir.verify_inferred_type(op, mask, transfer.mask_type(ir))
}
