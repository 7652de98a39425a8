//! What the toy ops compute, on tensors and on buffers alike.

use tenure::core::RegistryBuilder;
use tenure::ir::def::OpDef;
use tenure::ir::{Op, OpType};
use tenure_eval::{EvaluableOpInterface, Format, Machine, Result, Storage, View, for_each_point};
use toy::ops::{AddOp, AllocOp, CloneOp, EitherOp, ForkOp, FreeOp, GotoOp, HeadOp, PackOp, UnpackOp};

tenure::core::models!(register);

type Evaluate = fn(&mut Machine, Op) -> Result;

fn register(registry: &mut RegistryBuilder) {
    let models: [(&OpDef, Evaluate); _] = [
        (AddOp::DEF, add),
        (HeadOp::DEF, head),
        (ForkOp::DEF, fork),
        (GotoOp::DEF, |m, _| m.jump(0)),
        (EitherOp::DEF, |m, op| m.jump(usize::from(!m.is_true(EitherOp(op).condition(m.ir()))?))),
        (AllocOp::DEF, allocate),
        (CloneOp::DEF, clone),
        (FreeOp::DEF, |m, op| m.operand_view(op, 0).and_then(|buffer| m.free(&buffer))),
        (PackOp::DEF, forward_operand),
        (UnpackOp::DEF, forward_operand),
    ];
    for (def, model) in models {
        registry.add_for::<dyn EvaluableOpInterface>(def, Box::new(model));
    }
}

fn add(m: &mut Machine, op: Op) -> Result {
    let (input, sum) = (m.operand_view(op, 0)?, m.destination(AddOp(op).sum(m.ir()))?);
    for_each_point(&sum.sizes, |point| {
        let (lhs, rhs) = (m.load(&input, point)?, m.load(&sum, point)?);
        let bits = match sum.format {
            Format::Integer(_) => lhs.wrapping_add(rhs),
            float => float.encode(float.decode(lhs) + float.decode(rhs)),
        };
        m.store(&sum, point, bits)
    })?;
    m.finish_update(op, sum)
}

fn head(m: &mut Machine, op: Op) -> Result {
    let sizes = m.ir().shape(HeadOp(op).result(m.ir()));
    m.set_result(op, m.operand_view(op, 0)?.take_slice(&vec![0; sizes.len()], sizes)?)
}

fn fork(m: &mut Machine, op: Op) -> Result {
    let ir = m.ir();
    let fork = ForkOp(op);
    let branch = if m.is_true(fork.condition(ir))? { fork.then(ir) } else { fork.otherwise(ir) };
    let chosen = m.run_region(branch, m.get_all(fork.inputs(ir))?)?;
    let joined = m.run_region(fork.join(ir), chosen)?;
    m.set_results(op, joined)
}

fn allocate(m: &mut Machine, op: Op) -> Result {
    let buffer = m.allocate_for(Storage::Heap, m.ir().result(op, 0), m.ir().operands(op))?;
    m.set_result(op, buffer)
}

fn clone(m: &mut Machine, op: Op) -> Result {
    let source = m.operand_view(op, 0)?;
    let copy = m.duplicate(Storage::Heap, &source)?;
    m.set_result(op, copy)
}

fn forward_operand(m: &mut Machine, op: Op) -> Result {
    m.set_result(op, View::clone(&*m.operand_view(op, 0)?))
}
