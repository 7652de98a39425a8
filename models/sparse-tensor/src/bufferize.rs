//! Sparse ops take part in the analysis and stay on tensors, since the sparsifier chooses their buffers.

use tenure_core::{BufferizableOpInterface, Facts, Origin, RegistryBuilder};
use tenure_ir::def::OpDef;
use tenure_ir::{Module, Op, OpType};
use tenure_sparse_tensor as sparse;

type DescribeFn = fn(&Module, Op, &mut Facts);

/// Ops that read their tensor operands, and whose tensor results are new.
const READING_OPS: &[&OpDef] = &[
    sparse::ConcatenateOp::DEF,
    sparse::ConvertOp::DEF,
    sparse::ExpandOp::DEF,
    sparse::NewOp::DEF,
    sparse::NumberOfEntriesOp::DEF,
    sparse::OutOp::DEF,
    sparse::PrintOp::DEF,
];

/// Ops that use only the shape of a tensor.
const SHAPE_QUERY_OPS: &[&OpDef] =
    &[sparse::LvlOp::DEF, sparse::ToSliceOffsetOp::DEF, sparse::ToSliceStrideOp::DEF];

/// Ops whose result is not a tensor, but points into the storage of one.
const STORAGE_ACCESS_OPS: &[&OpDef] = &[
    sparse::ExtractIterSpaceOp::DEF,
    sparse::ExtractValOp::DEF,
    sparse::ToCoordinatesBufferOp::DEF,
    sparse::ToCoordinatesOp::DEF,
    sparse::ToPositionsOp::DEF,
    sparse::ToValuesOp::DEF,
];

const MODELS: &[(&[&OpDef], DescribeFn)] = &[
    (READING_OPS, |_, _, _| {}),
    (SHAPE_QUERY_OPS, |_, _, facts| _ = facts.operand(0).without_read()),
    (STORAGE_ACCESS_OPS, |_, _, facts| _ = facts.operand(0).escapes()),
    (&[sparse::LoadOp::DEF], |_, _, facts| facts.views(0, Origin::Operand(0))),
    (&[sparse::ReinterpretMapOp::DEF], |_, _, facts| facts.views(0, Origin::AnyOf([0].into()))),
    (&[sparse::ReorderCOOOp::DEF], |_, _, facts| _ = facts.updates(0, 0)),
    (&[sparse::CompressOp::DEF], |ir, op, facts| _ = facts.updates(ir.operand_range(op, "tensor").start, 0)),
    (&[sparse::AssembleOp::DEF], describe_assemble),
    (&[sparse::DisassembleOp::DEF], describe_disassemble),
    (&[sparse::ForeachOp::DEF], describe_foreach),
    (&[sparse::YieldOp::DEF], describe_yield),
];

pub(crate) fn register(registry: &mut RegistryBuilder) {
    for &(defs, describe) in MODELS {
        let model = move |ir: &Module, op: Op, facts: &mut Facts| {
            facts.stays_on_tensors = true;
            describe(ir, op, facts);
        };
        for &def in defs {
            registry.add_for::<dyn BufferizableOpInterface>(def, Box::new(model));
        }
    }
}

fn describe_assemble(ir: &Module, op: Op, facts: &mut Facts) {
    facts.set_origin(0, Origin::AnyOf((0..ir.operands(op).len()).collect()));
}

/// The op may write only a prefix of each destination, so the destinations count as read.
fn describe_disassemble(ir: &Module, op: Op, facts: &mut Facts) {
    for operand in 1..ir.operands(op).len() {
        facts.updates(operand, operand - 1);
    }
}

/// The analysis does not follow the carried tensors through the body, so nothing may write them.
fn describe_foreach(ir: &Module, op: Op, facts: &mut Facts) {
    for operand in ir.operand_range(op, "inits") {
        facts.operand(operand).escapes();
    }
    for result in 0..ir.results(op).len() {
        facts.set_origin(result, Origin::ReadOnly);
    }
}

fn describe_yield(ir: &Module, op: Op, facts: &mut Facts) {
    for operand in 0..ir.operands(op).len() {
        facts.operand(operand).escapes();
    }
}
