//! Ops that embed whole tensors in a larger one.

use tenure_ir::shaped::{static_entries, static_sum};
use tenure_ir::{
    Builder, DYNAMIC, Mixed, MixedList, Module, Op, Result, Shape, Slice, Value, are_shapes_compatible,
    ensure,
};

tenure_ir::ops! {
    /// Tensors side by side along one dimension.
    ConcatOp = "tensor.concat" {
        operands { inputs: Many = RANKED_TENSOR }
        results { result: One = RANKED_TENSOR }
        properties { dim: I64 }
        traits: PURE,
        format: "dim($dim) $inputs @attrs : @signature",
        verify: verify_concat,
    }

    /// A tensor with a border, whose elements a region computes from their indices.
    PadOp = "tensor.pad" {
        operands { source: One = RANKED_TENSOR, low: Many = INDEX, high: Many = INDEX }
        results { result: One = RANKED_TENSOR }
        properties { static_low: I64Array, static_high: I64Array, nofold: Flag }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "$source {nofold$nofold} low@mixed(low, static_low) high@mixed(high, static_high) $body @attrs \
                 : #source to #result",
        terminator: "tensor.yield",
        verify: verify_pad,
    }
}

impl ConcatOp {
    /// The slice of each input in the result, and the sizes of the result. `sizes_of` returns the sizes of an
    /// input.
    pub fn build_input_slices(
        self,
        b: &mut Builder,
        sizes_of: impl Fn(&mut Builder, Value) -> MixedList,
    ) -> (Vec<Slice>, MixedList) {
        let concat_dim = self.dim(b) as usize;
        let mut end = Mixed::Static(0);
        let mut slices = Vec::new();
        for position in 0..self.inputs(b).len() {
            let mut slice = Slice::whole(&sizes_of(b, b.operand(self.0, position)));
            slice.offsets[concat_dim] = end;
            end = tenure_arith::add(b, end, slice.sizes[concat_dim]);
            slices.push(slice);
        }
        let mut sizes = slices[0].sizes.clone();
        sizes[concat_dim] = end;
        (slices, sizes)
    }
}

impl PadOp {
    /// The width of the border before the source, in each dimension.
    pub fn mixed_low(self, ir: &Module) -> MixedList {
        ir.mixed_list(self.0, "low", "static_low")
    }

    /// The width of the border after the source, in each dimension.
    pub fn mixed_high(self, ir: &Module) -> MixedList {
        ir.mixed_list(self.0, "high", "static_high")
    }
}

fn verify_concat(ir: &Module, op: Op) -> Result {
    let result = ir.result(op, 0);
    let mut sizes = Shape::from(ir.shape(result));
    let Some(concat_dim) = usize::try_from(ConcatOp(op).dim(ir)).ok().filter(|&dim| dim < sizes.len()) else {
        return Err(ir.error(op, "requires 'dim' to be a dimension of its result"));
    };
    ensure!(ir, op, !ir.operands(op).is_empty(), "requires an input");
    let result_size = std::mem::replace(&mut sizes[concat_dim], DYNAMIC);
    let mut total = 0;
    for &input in ir.operands(op) {
        ir.verify_same_elements(op, input, result)?;
        let shape = ir.shape(input);
        ensure!(
            ir,
            op,
            are_shapes_compatible(shape, &sizes),
            "requires its types to agree in all other dimensions"
        );
        let is_static = total != DYNAMIC && shape[concat_dim] != DYNAMIC;
        total = static_sum(total, shape[concat_dim]);
        ensure!(
            ir,
            op,
            !is_static || total != DYNAMIC,
            "has a size that overflows in dimension {concat_dim}"
        );
        // Any static size is larger than `DYNAMIC`.
        for (known, &size) in sizes.iter_mut().zip(shape) {
            *known = size.max(*known);
        }
        sizes[concat_dim] = DYNAMIC;
    }
    ensure!(
        ir,
        op,
        are_shapes_compatible(&[total], &[result_size]),
        "requires a result of size {total} in dimension {concat_dim}"
    );
    Ok(())
}

fn verify_pad(ir: &Module, op: Op) -> Result {
    let pad = PadOp(op);
    ir.verify_mixed_list(op, "low", "static_low")?;
    ir.verify_mixed_list(op, "high", "static_high")?;
    ir.verify_same_elements(op, pad.source(ir), pad.result(ir))?;
    let low = static_entries(&pad.mixed_low(ir));
    let high = static_entries(&pad.mixed_high(ir));
    let inner = ir.shape(pad.source(ir));
    let outer = ir.shape(pad.result(ir));
    let have_same_rank = [low.len(), high.len(), outer.len()] == [inner.len(); 3];
    ensure!(ir, op, have_same_rank, "requires its paddings and its result to have the rank of its source");
    for (dim, &result_size) in outer.iter().enumerate() {
        let size = static_sum(inner[dim], static_sum(low[dim], high[dim]));
        ensure!(
            ir,
            op,
            size == DYNAMIC || size == result_size,
            "requires a result of size {size} in dimension {dim}"
        );
    }
    crate::creation::verify_element_body(ir, op, pad.body(ir))
}
