//! Type conversion from tensors to buffers, for a conversion pass of your own.
//!
//! No analysis runs here, so the materializations (`to_buffer` and `to_tensor`) are read-only: an op that writes must
//! first make a copy. Any bufferization pass removes them once their producers and consumers are on buffers.

use tenure_bufferization::{ToBufferOp, ToTensorOp};
use tenure_core::{Options, Registry};
use tenure_ir::{Block, Builder, Context, Diagnostic, InsertPoint, Module, Op, Result, Type, Value, Values};

use crate::analysis::in_place::BufferizationContext;

/// Maps tensor types to buffer types, and builds the materializations between the two.
#[derive(Clone, Copy)]
pub struct TypeConverter<'a>(BufferizationContext<'a>);

impl<'a> TypeConverter<'a> {
    /// A converter whose buffers have the options' [`unknown_layout`](Options::unknown_layout) and memory
    /// space. The registry supplies the tensor-like types.
    pub fn new(options: &'a Options, registry: &'a Registry) -> Self {
        TypeConverter(BufferizationContext::new(options, registry))
    }

    /// The type of a buffer for `ty`. A type that holds no tensor stays as it is.
    pub fn convert(self, ctx: &Context, ty: Type) -> Type {
        self.0.buffer_type(ctx, ty, self.0.options.unknown_layout)
    }

    /// Whether none of the op's operands and results is a tensor.
    pub fn is_legal(self, ir: &Module, op: Op) -> bool {
        !ir.types(ir.operands(op)).chain(ir.types(ir.results(op))).any(|ty| self.0.is_tensor(ir.ctx(), ty))
    }

    /// The buffer of a tensor, which must not be written. Any other value is returned as it is.
    pub fn to_buffer(self, b: &mut Builder, value: Value) -> Value {
        if !self.0.is_tensor(b.ctx(), b.ty(value)) {
            return value;
        }
        ToBufferOp::build(b, value, self.convert(b.ctx(), b.ty(value)), true)
    }

    /// A buffer that nothing writes any more, as a tensor of type `ty`.
    pub fn to_tensor(self, b: &mut Builder, buffer: Value, ty: Type) -> Value {
        ToTensorOp::build(b, buffer, ty, false, false)
    }

    /// Converts the tensor arguments of `block` to buffers, and makes its predecessors pass buffers. It visits each
    /// block of the region once. After an error the IR is unchanged.
    pub fn convert_block(self, ir: &mut Module, block: Block) -> Result {
        let mut tensors = Values::from(ir.arguments(block));
        tensors.retain(|argument| self.0.is_tensor(ir.ctx(), ir.ty(*argument)));
        let Some(&first_tensor) = tensors.first() else { return Ok(()) };
        let region = match ir.block_region(block) {
            Some(region) if ir.block_position(block) > 0 => region,
            _ => {
                let message = "cannot convert the arguments of an entry block; convert its parent op instead";
                return Err(Diagnostic::error(ir.value_location(first_tensor), message));
            }
        };

        let mut incoming_operands = Vec::new();
        for branch in ir.blocks(region).iter().filter_map(|&predecessor| ir.last_op(predecessor)) {
            let forwarded_ranges = ir.forwarded(branch);
            for (successor_index, &successor) in ir.successors(branch).iter().enumerate() {
                if successor != block {
                    continue;
                }
                let Some(ranges) = &forwarded_ranges else {
                    return Err(
                        ir.error(branch, "does not declare which operands it forwards to its successors")
                    );
                };
                for &argument in &tensors {
                    incoming_operands.push((branch, ranges[successor_index].start + ir.position(argument)));
                }
            }
        }
        for (branch, operand_index) in incoming_operands {
            let tensor = ir.operand(branch, operand_index);
            let buffer = self.to_buffer(&mut ir.before(branch), tensor);
            ir.set_operand(branch, operand_index, buffer);
        }
        for &argument in tensors.iter().rev() {
            let tensor_type = ir.ty(argument);
            let location = ir.value_location(argument);
            ir.set_type(argument, self.convert(ir.ctx(), tensor_type));
            let tensor =
                self.to_tensor(&mut ir.builder(InsertPoint::Start(block), location), argument, tensor_type);
            ir.replace_uses_if(argument, tensor, |ir, operand| {
                Some(ir.user(operand)) != ir.defining_op(tensor)
            });
        }
        Ok(())
    }
}
