//! Value numbering for indices, so that slices compare equal whether or not the input went through CSE.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_ir::def::OpKind;
use tenure_ir::{Attr, Mixed, MixedList, Module, Traits, Type, Value};

/// How many ops deep one look-up goes.
const MAX_DEPTH: usize = 8;

/// One result of a pure op.
#[derive(PartialEq, Eq, Hash)]
struct Computation {
    kind: OpKind,
    result_index: usize,
    ty: Type,
    properties: SmallVec<Option<Attr>, 2>,
    operands: MixedList,
}

#[derive(Default)]
pub(super) struct ValueNumbering {
    numbers: FxHashMap<Value, Value>,
    leaders: FxHashMap<Computation, Value>,
}

impl ValueNumbering {
    /// The constant that `index` is, or the first value seen that is computed in the same way.
    pub(super) fn canonicalize(&mut self, ir: &Module, index: Mixed) -> Mixed {
        index.as_value().map_or(index, |value| self.number_value(ir, value, MAX_DEPTH))
    }

    fn number_value(&mut self, ir: &Module, value: Value, depth: usize) -> Mixed {
        let Some(op) = ir.defining_op(value) else { return value.into() };
        if depth == 0
            || !ir.has_any_trait(op, Traits::PURE)
            || !ir.regions(op).is_empty()
            || ir.operands(op).is_empty()
        {
            return Mixed::Dynamic(value).folded(ir);
        }
        if let Some(&leader) = self.numbers.get(&value) {
            return leader.into();
        }
        let mut operands = MixedList::new();
        for &operand in ir.operands(op) {
            let is_shaped = ir.ty(operand).shape(ir.ctx()).is_some();
            operands.push(if is_shaped { operand.into() } else { self.number_value(ir, operand, depth - 1) });
        }
        let computation = Computation {
            kind: ir.def(op).kind(),
            result_index: ir.position(value),
            ty: ir.ty(value),
            properties: ir.properties(op).into(),
            operands,
        };
        let leader = *self.leaders.entry(computation).or_insert(value);
        self.numbers.insert(value, leader);
        leader.into()
    }
}
