//! An elementwise op on tensors becomes loops around the same op on scalars.

use tenure_arith::SelectOp;
use tenure_core::{BufferizableOpInterface, Buffers, Facts, Origin};
use tenure_ir::{Builder, Mapping, Module, Op, Result, Values, ensure};
use tenure_memref::{DimOp, LoadOp, StoreOp};
use tenure_scf::loop_nest;

pub(super) struct Elementwise;

impl BufferizableOpInterface for Elementwise {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        facts.maps_elements(ir, op);
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        let inputs: Values = b.operands(op).iter().copied().filter(|&input| b.is_memref(input)).collect();
        let results = Values::from(b.results(op));
        let is_ranked = b.types(&inputs).chain(b.types(&results)).all(|ty| ty.rank(b.ctx()).is_some());
        ensure!(b, op, is_ranked, "cannot be bufferized on tensors of unknown rank");
        let sizes = DimOp::sizes(b, inputs[0]);
        let mut outputs = Values::new();
        if let Some(operand_index) = Facts::overwritten_input(b, op) {
            outputs.push(b.operand(op, operand_index));
        }
        b.set_attribute(op, Facts::OVERWRITTEN_INPUT, None);
        for &result in &results[outputs.len()..] {
            let dynamic_sizes = tenure_arith::dynamic_sizes(b, b.shape(result), &sizes);
            outputs.push(buffers.allocate(b, buffers.type_of(result), &dynamic_sizes)?);
        }
        loop_nest(b, &sizes, &[], |b, indices, _| {
            let mut elements = Mapping::default();
            for &input in &inputs {
                elements.insert(input, LoadOp::build(b, input, indices));
            }
            let scalar_op = b.clone_op(op, &mut elements);
            for (result_index, &output) in outputs.iter().enumerate() {
                let element = b.result(scalar_op, result_index);
                let element_type = b.element_type(output);
                b.set_type(element, element_type);
                StoreOp::build(b, element, output, indices);
            }
            Values::new()
        });
        buffers.replace(b, op, &outputs)
    }
}

/// With a scalar condition it selects a buffer, and otherwise it is [`Elementwise`].
pub(super) struct Select;

fn has_scalar_condition(ir: &Module, op: Op) -> bool {
    ir.ty(SelectOp(op).condition(ir)).is_scalar(ir.ctx())
}

impl BufferizableOpInterface for Select {
    fn describe(&self, ir: &Module, op: Op, facts: &mut Facts) {
        if has_scalar_condition(ir, op) {
            facts.views(0, Origin::AnyOf([1, 2].into()));
        } else {
            facts.maps_elements(ir, op);
        }
    }

    fn rewrite(&self, b: &mut Builder, op: Op, buffers: &mut dyn Buffers<'_>) -> Result {
        if !has_scalar_condition(b, op) {
            return Elementwise.rewrite(b, op, buffers);
        }
        let select = SelectOp(op);
        let ty = buffers.type_of(b.result(op, 0));
        let if_true = buffers.convert(b, select.true_value(b), ty)?;
        let if_false = buffers.convert(b, select.false_value(b), ty)?;
        let selected = SelectOp::build(b, select.condition(b), if_true, if_false);
        buffers.replace(b, op, &[selected])
    }
}
