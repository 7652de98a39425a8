//! Ops on the buffers that hold a sparse tensor.

use tenure_ir::def::TypeRule;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Context, Module, Op, Result, Type, ensure};

use crate::SortAlgorithm;
use crate::encoding::{SPARSE, SPECIFIER, level_count, verify_level};

tenure_ir::enum_property! {
    /// Which field of a storage specifier is meant.
    pub enum SpecifierKind in Dialect("sparse_tensor<kind ") {
        LevelSize = "lvl_sz", PositionCount = "pos_mem_sz", CoordinateCount = "crd_mem_sz",
        ValueCount = "val_mem_sz", DimensionOffset = "dim_offset", DimensionStride = "dim_stride",
    }
}

fn list_element(ctx: &Context, ty: Type) -> Option<Type> {
    if ty.is_memref(ctx) && ty.rank(ctx) == Some(1) { ty.element(ctx) } else { None }
}

fn has_integer_elements(ctx: &Context, ty: Type) -> bool {
    ty.element(ctx).is_some_and(|element| element == Type::INDEX || element.is_integer(ctx))
}

const BUFFER: TypeRule = TypeRule::new("a memref of rank 1 or more", |ctx, ty| {
    ty.is_memref(ctx) && ty.rank(ctx).is_some_and(|rank| rank > 0)
});
const LIST: TypeRule = TypeRule::new("a memref of rank 1", |ctx, ty| list_element(ctx, ty).is_some());
const FLAGS: TypeRule =
    TypeRule::new("a memref of i1 of rank 1", |ctx, ty| list_element(ctx, ty) == Some(Type::I1));
const INDICES: TypeRule =
    TypeRule::new("a memref of index of rank 1", |ctx, ty| list_element(ctx, ty) == Some(Type::INDEX));
const KEYS: TypeRule = TypeRule::new("a memref of integers of rank 1", |ctx, ty| {
    list_element(ctx, ty).is_some() && has_integer_elements(ctx, ty)
});
const LEVEL: TypeRule = TypeRule::new("a ranked tensor of integers", |ctx, ty| {
    ty.as_tensor(ctx).is_some() && has_integer_elements(ctx, ty)
});

tenure_ir::ops! {
    /// Makes a sparse tensor of the dense tensors that are its storage.
    AssembleOp = "sparse_tensor.assemble" {
        operands { levels: Many = LEVEL, values: One = RANKED_TENSOR }
        results { result: One = SPARSE }
        traits: PURE,
        format: " ($levels), $values @attrs : (#levels), #values to #result",
        verify: |ir, op| {
            let ctx = ir.ctx();
            let whole = ir.ty(ir.result(op, 0));
            ensure!(ir, op, whole.has_static_shape(ctx), "requires a result of static shape");
            let is_valid = ir.ty(AssembleOp(op).values(ir)).element(ctx) == whole.element(ctx);
            ensure!(ir, op, is_valid, "requires values of its result's element type");
            Ok(())
        },
    }

    /// Copies a sparse tensor's storage into dense tensors. The results are those tensors, and then how much
    /// of each is used.
    DisassembleOp = "sparse_tensor.disassemble" {
        operands { tensor: One = SPARSE, out_levels: Many = LEVEL, out_values: One = RANKED_TENSOR }
        results { results: Many = ANY }
        traits: PURE,
        format: "$tensor @attrs : #tensor out_lvls($out_levels : #out_levels) out_vals($out_values : #out_values) -> @result_types",
        directives: &[Directive { name: "result_types", covers: &[], parse: parse_disassembled_types, print: print_disassembled_types }],
        verify: |ir, op| {
            let outs = &ir.operands(op)[1..];
            let results = ir.results(op);
            let is_valid = results.len() == 2 * outs.len() && ir.types(outs).eq(ir.types(&results[..outs.len()]));
            ensure!(ir, op, is_valid, "must return the type of each destination, and then a length for each");
            Ok(())
        },
    }

    /// The buffer of a level's positions.
    ToPositionsOp = "sparse_tensor.positions" {
        operands { tensor: One = SPARSE }
        results { result: One = BUFFER }
        properties { level: Index }
        traits: PURE,
        format: "$tensor @attrs : #tensor to #result",
        verify: verify_level,
    }

    /// The buffer of a level's coordinates.
    ToCoordinatesOp = "sparse_tensor.coordinates" {
        operands { tensor: One = SPARSE }
        results { result: One = BUFFER }
        properties { level: Index }
        traits: PURE,
        format: "$tensor @attrs : #tensor to #result",
        verify: verify_level,
    }

    /// The buffer in which the trailing levels of a coordinate list are interleaved.
    ToCoordinatesBufferOp = "sparse_tensor.coordinates_buffer" {
        operands { tensor: One = SPARSE }
        results { result: One = BUFFER }
        traits: PURE,
        format: "$tensor @attrs : #tensor to #result",
    }

    /// The buffer of stored values.
    ToValuesOp = "sparse_tensor.values" {
        operands { tensor: One = SPARSE }
        results { result: One = BUFFER }
        traits: PURE,
        format: "$tensor @attrs : #tensor to #result",
        verify: |ir, op| {
            let element = |value| ir.ty(value).element(ir.ctx());
            ensure!(ir, op, element(ir.operand(op, 0)) == element(ir.result(op, 0)), "cannot change the element type");
            Ok(())
        },
    }

    /// A record of the sizes of a tensor's storage: empty, or taken from another.
    StorageSpecifierInitOp = "sparse_tensor.storage_specifier.init" {
        operands { source: Optional = SPECIFIER }
        results { result: One = SPECIFIER }
        traits: PURE,
        format: "@attrs {with $source} : {from #source to} #result",
    }

    /// Reads a field of a storage specifier.
    GetStorageSpecifierOp = "sparse_tensor.storage_specifier.get" {
        operands { specifier: One = SPECIFIER }
        results { result: One = INDEX }
        properties { kind as "specifierKind": SpecifierKind, level: Option<Index> }
        traits: PURE,
        format: "$specifier $specifierKind {at $level} @attrs : #specifier",
        verify: |ir, op| verify_field(ir, op, GetStorageSpecifierOp(op).kind(ir)),
    }

    /// Replaces a field of a storage specifier.
    SetStorageSpecifierOp = "sparse_tensor.storage_specifier.set" {
        operands { specifier: One = SPECIFIER, value: One = INDEX }
        results { result: One = same_as("specifier") }
        properties { kind as "specifierKind": SpecifierKind, level: Option<Index> }
        traits: PURE,
        format: "$specifier $specifierKind {at $level} with $value @attrs : #specifier",
        verify: |ir, op| verify_field(ir, op, SetStorageSpecifierOp(op).kind(ir)),
    }

    /// Dense scratch buffers for inserting into the innermost level.
    ExpandOp = "sparse_tensor.expand" {
        operands { tensor: One = SPARSE }
        results { values: One = LIST, filled: One = FLAGS, added: One = INDICES, count: One = INDEX }
        format: "$tensor @attrs : #tensor to #values, #filled, #added",
    }

    /// Inserts what the scratch buffers of `sparse_tensor.expand` hold, and clears them.
    CompressOp = "sparse_tensor.compress" {
        operands {
            values: One = LIST, filled: One = FLAGS, added: One = INDICES, count: One = INDEX,
            tensor: One = SPARSE, coordinates: Many = INDEX,
        }
        results { result: One = same_as("tensor") }
        format: "$values, $filled, $added, $count into $tensor[$coordinates] @attrs : #values, #filled, #added, #tensor",
        verify: |ir, op| {
            let is_valid = CompressOp(op).coordinates(ir).len() + 1 == level_count(ir, CompressOp(op).tensor(ir));
            ensure!(ir, op, is_valid, "requires a coordinate for each level but the last");
            Ok(())
        },
    }

    /// Appends a value, once or `n` times, to a buffer that grows if it must.
    PushBackOp = "sparse_tensor.push_back" {
        operands { size: One = INDEX, buffer: One = LIST, value: One = element_of("buffer"), n: Optional = INDEX }
        results { new_buffer: One = same_as("buffer"), new_size: One = INDEX }
        properties { inbounds: Flag }
        format: "{inbounds$inbounds} $size, $buffer, $value{, $n} @attrs : #size, #buffer, #value{, #n}",
        verify: |ir, op| {
            let count = PushBackOp(op).n(ir).and_then(|n| ir.constant_int(n));
            ensure!(ir, op, count.is_none_or(|count| count >= 1), "must append at least one value");
            Ok(())
        },
    }

    /// Sorts tuples of keys in place, and further buffers along with them.
    SortOp = "sparse_tensor.sort" {
        operands { n: One = INDEX, xy: One = KEYS.read().written(), ys: Many = LIST.read().written() }
        properties { perm_map: Map, ny: Option<Index>, algorithm: SortAlgorithm }
        format: "$algorithm $n, $xy {jointly $ys} @attrs : #xy {jointly #ys}",
        verify: |ir, op| {
            let is_valid = SortOp(op).perm_map(ir).is_some_and(|map| map.input_count() > 0 && map.is_permutation());
            ensure!(ir, op, is_valid, "requires 'perm_map' to permute at least one key");
            Ok(())
        },
    }
}

fn verify_field(ir: &Module, op: Op, kind: SpecifierKind) -> Result {
    let is_valid = ir.property(op, "level").is_none() == (kind == SpecifierKind::ValueCount);
    ensure!(ir, op, is_valid, "requires a level for every field but 'val_mem_sz', and none for that");
    verify_level(ir, op)
}

/// Parses `(levels), values, (level lengths), value length`.
fn parse_disassembled_types<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let types = parsed.result_types("results");
    for half in 0..2 {
        if half > 0 {
            parser.expect(",")?;
        }
        parser.parse_delimited("(", ")", |parser| parser.parse_type().map(|ty| types.push(ty)))?;
        parser.expect(",")?;
        types.push(parser.parse_type()?);
    }
    Ok(())
}

fn print_disassembled_types(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    printer.print_list(ir.results(op).chunks(ir.operands(op).len() - 1), |printer, half| {
        let (levels, values) = half.split_at(half.len() - 1);
        printer.print_str("(");
        printer.print_value_types(levels);
        printer.print_str("), ");
        printer.print_value_types(values);
    });
}
