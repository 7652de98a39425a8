//! Which writes to memrefs can change a tensor that is stored in a memref. It queries [`BufferAliases`].

use rustc_hash::FxHashSet;
use tenure_bufferization::ToTensorOp;
use tenure_ir::{Module, Traits, Value};

use crate::analysis::alias::{BufferAliases, Class, Escapes, Origins};

pub(crate) struct MemrefAliasing {
    aliases: BufferAliases,
    /// The classes whose memory may be accessed other than through their own values.
    shared_classes: FxHashSet<Class>,
}

impl MemrefAliasing {
    pub(super) fn new(ir: &Module, aliases: BufferAliases) -> Self {
        let mut shared_classes = FxHashSet::default();
        for buffer in aliases.buffers() {
            let is_call_result =
                ir.defining_op(aliases.value(buffer)).is_some_and(|op| ir.has_any_trait(op, Traits::CALL));
            if is_call_result
                || aliases.own_origins(buffer).intersects(Origins::ARGUMENT | Origins::OUTSIDE)
                || aliases.escapes(buffer).intersects(Escapes::RETURNED | Escapes::PASSED | Escapes::EXPOSED)
            {
                shared_classes.insert(aliases.class(buffer));
            }
        }
        // The in-place analysis tracks the accesses through tensors itself.
        for capture in aliases.capturing_uses() {
            if !ir.is::<ToTensorOp>(capture.op) {
                shared_classes.insert(aliases.class(capture.buffer));
            }
        }
        MemrefAliasing { aliases, shared_classes }
    }

    pub(super) fn class(&self, memref: Value) -> Option<Class> {
        Some(self.aliases.class(self.aliases.buffer(memref)?))
    }

    /// The value that `memref` is always a view of.
    pub(super) fn base(&self, memref: Value) -> Value {
        self.aliases.base_of(memref).map_or(memref, |base| self.aliases.value(base))
    }

    /// Whether only the values in the class of `memref` can access its memory.
    pub(super) fn is_local(&self, memref: Value) -> bool {
        self.class(memref).is_some_and(|class| !self.shared_classes.contains(&class))
    }

    pub(super) fn may_be_on_stack(&self, memref: Value) -> bool {
        self.aliases.buffer(memref).is_none_or(|buffer| self.aliases.origins(buffer).contains(Origins::STACK))
    }
}
