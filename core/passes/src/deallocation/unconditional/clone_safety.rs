//! Whether a write could distinguish a buffer from its clone. Different arguments are assumed not to overlap.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_ir::def::EffectKind;
use tenure_ir::{Module, Op, Traits, Use, Value};

use crate::analysis::alias::{Buffer, BufferAliases, Class, Escapes, Origins};

/// The writes of a function.
#[derive(Default)]
pub(super) struct Writes {
    /// For each written base, the last op of its defining block that writes it; `None` if another block writes it.
    last_writes: FxHashMap<Buffer, Option<Op>>,
    /// The values from which a written base is derived.
    written_through_alias: FxHashSet<Buffer>,
    /// The classes in which memory that the function did not allocate on the heap is written.
    written_borrowed_classes: FxHashSet<Class>,
    /// Whether outside memory may be written.
    writes_outside: bool,
}

impl Writes {
    pub(super) fn new(ir: &Module, aliases: &BufferAliases, function: Op) -> Self {
        let mut writes = Writes::default();
        for op in ir.walk(function).skip(1) {
            let mut written = Vec::new();
            let has_known_effects =
                ir.effects_among(op, EffectKind::WRITE, |effect| written.extend(effect.on));
            if !has_known_effects || ir.has_any_trait(op, Traits::CALL) {
                written.extend_from_slice(ir.operands(op));
                writes.writes_outside = true;
            }
            for value in written {
                writes.record_write(ir, aliases, op, value);
            }
        }
        // A captured buffer may be written through a handle at any time.
        for buffer in
            aliases.buffers().filter(|&buffer| aliases.derived_escapes(buffer).contains(Escapes::CAPTURED))
        {
            writes.last_writes.insert(aliases.base(buffer), None);
        }
        writes
    }

    pub(super) fn is_written(&self, base: Buffer) -> bool {
        self.last_writes.contains_key(&base)
    }

    /// Whether the allocation that `operand` forwards may be written after that.
    pub(super) fn may_write_after(&self, ir: &Module, aliases: &BufferAliases, operand: Use) -> bool {
        let Some(base) = aliases.base_of(ir.used_value(operand)) else { return true };
        let origins = aliases.origins(base);
        if self.writes_outside && origins.contains(Origins::OUTSIDE)
            || self.written_through_alias.contains(&base)
        {
            return true;
        }
        let has_older_aliases = aliases.sources(base).len() > 0 && origins != Origins::HEAP;
        if has_older_aliases && self.written_borrowed_classes.contains(&aliases.class(base)) {
            return true;
        }
        match self.last_writes.get(&base) {
            None => false,
            Some(None) => true,
            Some(&Some(last_write)) => {
                let user = ir.ancestor_in(ir.user(operand), aliases.definition(ir, base).0);
                user.is_some_and(|user| !ir.is_before(last_write, user))
            }
        }
    }

    fn record_write(&mut self, ir: &Module, aliases: &BufferAliases, op: Op, written: Value) {
        let Some(base) = aliases.base_of(written) else { return };
        let write = ir.ancestor_in(op, aliases.definition(ir, base).0);
        let is_first_write = !self.is_written(base);
        self.last_writes.entry(base).and_modify(|last| *last = last.and(write)).or_insert(write);
        self.writes_outside |= aliases.origins(base).contains(Origins::OUTSIDE);
        if aliases.origins(base) != Origins::HEAP {
            self.written_borrowed_classes.insert(aliases.class(base));
        }
        if is_first_write {
            let mut worklist = Vec::from_iter(aliases.sources(base));
            while let Some(buffer) = worklist.pop() {
                if self.written_through_alias.insert(buffer) {
                    worklist.extend(aliases.sources(buffer));
                }
            }
        }
    }
}
