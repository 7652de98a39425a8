//! Shape queries, reshapes and casts.

use tenure_ir::def::TypeRule;
use tenure_ir::shaped::{Reassociation, SIZE_LIST, have_compatible_shapes};
use tenure_ir::{Builder, DYNAMIC, Mixed, MixedList, OpState, Type, Value, ensure};

const NON_ZERO_RANK: TypeRule =
    TypeRule::new("a tensor with a dimension", |ctx, ty| ty.is_tensor(ctx) && ty.rank(ctx) != Some(0));
const NUMBERS: TypeRule = TypeRule::new("a tensor of integers or floats", |ctx, ty| {
    let element = ty.element_or_self(ctx);
    ty.is_tensor(ctx) && (element.is_integer(ctx) || element.is_float(ctx))
});

tenure_ir::ops! {
    /// The size of one dimension.
    DimOp = "tensor.dim" {
        operands { source: One = NON_ZERO_RANK, index: One = INDEX }
        results { result: One = INDEX }
        traits: PURE | MAY_TRAP,
        format: "@attrs $source, $index : #source",
    }

    /// The number of dimensions.
    RankOp = "tensor.rank" {
        operands { tensor: One = TENSOR }
        results { result: One = INDEX }
        traits: PURE,
        format: "$tensor @attrs : #tensor",
    }

    /// Erases or asserts the rank or the sizes of a tensor.
    CastOp = "tensor.cast" {
        operands { source: One = TENSOR }
        results { dest: One = TENSOR }
        traits: PURE,
        format: "$source @attrs : #source to #dest",
        verify: |ir, op| ir.verify_same_contents(op, ir.operand(op, 0), ir.result(op, 0)),
    }

    /// Reads the bits of each element as another type of the same width.
    BitcastOp = "tensor.bitcast" {
        operands { source: One = NUMBERS }
        results { dest: One = NUMBERS }
        traits: PURE,
        format: "$source @attrs : #source to #dest",
        verify: |ir, op| {
            let ctx = ir.ctx();
            let source = ir.operand(op, 0);
            let dest = ir.result(op, 0);
            let width = |value| ir.element_type(value).bit_width(ctx);
            let is_valid = width(source) == width(dest) && have_compatible_shapes(ctx, ir.ty(source), ir.ty(dest));
            ensure!(ir, op, is_valid, "cannot change the shape or the width of the elements");
            Ok(())
        },
    }

    /// The same elements under the sizes that another tensor lists.
    ReshapeOp = "tensor.reshape" {
        operands { source: One = TENSOR, shape: One = SIZE_LIST }
        results { result: One = TENSOR }
        traits: PURE,
        format: "$source($shape) @attrs : @signature",
        verify: |ir, op| {
            ensure!(ir, op, ir.is_tensor(ReshapeOp(op).shape(ir)), "requires its shape to be a tensor");
            let counts = [ir.operand(op, 0), ir.result(op, 0)].map(|value| ir.ty(value).element_count(ir.ctx()));
            let is_valid = counts[0].zip(counts[1]).is_none_or(|(before, after)| before == after);
            ensure!(ir, op, is_valid, "cannot change the number of elements");
            ir.verify_reshape_to_list(op)
        },
    }

    /// Splits dimensions.
    ExpandShapeOp = "tensor.expand_shape" {
        operands { src: One = RANKED_TENSOR, output_shape: Many = INDEX }
        results { result: One = RANKED_TENSOR }
        properties { reassociation: Reassociation, static_output_shape: I64Array }
        traits: PURE,
        format: "$src $reassociation output_shape @mixed(output_shape, static_output_shape) @attrs \
                 : #src into #result",
        verify: |ir, op| {
            ir.verify_reassociation(op, &ExpandShapeOp(op).reassociation(ir), ir.result(op, 0), ir.operand(op, 0))?;
            ir.verify_output_shape(op)
        },
    }

    /// Merges adjacent dimensions.
    CollapseShapeOp = "tensor.collapse_shape" {
        operands { src: One = RANKED_TENSOR }
        results { result: One = RANKED_TENSOR }
        properties { reassociation: Reassociation }
        traits: PURE,
        format: "$src $reassociation @attrs : #src into #result",
        verify: |ir, op| {
            ir.verify_reassociation(op, &CollapseShapeOp(op).reassociation(ir), ir.operand(op, 0), ir.result(op, 0))
        },
    }
}

impl DimOp {
    /// The size of the dimension `index` of `source`.
    pub fn build(b: &mut Builder, source: Value, index: Value) -> Value {
        OpState::of::<Self>().operand(source).operand(index).result(Type::INDEX).build_value(b)
    }

    /// The size of one dimension; it builds ops only if the type does not state it.
    pub fn size(b: &mut Builder, source: Value, dim: usize) -> Mixed {
        match b.shape(source).get(dim) {
            Some(&size) if size != DYNAMIC => Mixed::Static(size),
            _ => {
                let index = tenure_arith::index(b, dim as i64);
                Self::build(b, source, index).into()
            }
        }
    }

    /// The sizes of all dimensions of a ranked tensor.
    pub fn sizes(b: &mut Builder, source: Value) -> MixedList {
        (0..b.shape(source).len()).map(|dim| Self::size(b, source, dim)).collect()
    }
}

impl CastOp {
    /// `source` as a `ty`: itself if it is one already.
    pub fn build(b: &mut Builder, source: Value, ty: Type) -> Value {
        if b.ty(source) == ty {
            source
        } else {
            OpState::of::<Self>().operand(source).result(ty).build_value(b)
        }
    }
}

impl ExpandShapeOp {
    /// The sizes of the result: those that its type states, and those that the op lists for the others.
    pub fn sizes(self, ir: &tenure_ir::Module) -> MixedList {
        let output_sizes = ir.mixed_list(self.0, "output_shape", "static_output_shape");
        let size = |(&static_size, output_sizes)| {
            if static_size == DYNAMIC { output_sizes } else { Mixed::Static(static_size) }
        };
        ir.shape(self.result(ir)).iter().zip(output_sizes).map(size).collect()
    }

    /// `src` expanded to the type `ty`, whose sizes are `sizes`.
    pub fn build(b: &mut Builder, src: Value, groups: &Reassociation, ty: Type, sizes: &[Mixed]) -> Value {
        let mut state = OpState::of::<Self>();
        state.operand(src).mixed_list(b.ctx(), "static_output_shape", sizes);
        state.property("reassociation", groups.attr(b.ctx())).result(ty).build_value(b)
    }
}

impl CollapseShapeOp {
    /// `src` collapsed by `groups`.
    pub fn build(b: &mut Builder, src: Value, groups: &Reassociation) -> Value {
        let ty = b.ty(src).with_shape(b.ctx(), &groups.collapse(b.shape(src)));
        OpState::of::<Self>()
            .operand(src)
            .property("reassociation", groups.attr(b.ctx()))
            .result(ty)
            .build_value(b)
    }
}
