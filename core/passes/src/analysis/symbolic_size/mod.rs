//! Symbolic evaluation of sizes: integer values and dimensions as polynomials.
//!
//! The analysis follows [`SizeOpInterface`] backwards from a queried value and caches each result, so it takes time
//! linear in the ops that it reaches. A value without a model is an atom. [`ArgumentBounds`] then bounds a size by
//! expressions over the arguments of its function.

mod algebra;
mod bounds;

use rustc_hash::FxHashMap;
use tenure_core::{IndexExpr, Lookup, Registry, SizeOpInterface};
use tenure_ir::{DYNAMIC, Module, Type, Value, with_stack};

pub(crate) use algebra::{Atom, AtomId, Size, SizeAlgebra};
pub(crate) use bounds::{ArgumentBounds, ArgumentSizes, merged_values};

/// The symbolic values of the integers and dimensions of a module that does not change meanwhile.
pub(crate) struct SymbolicSizes<'r> {
    pub(crate) algebra: SizeAlgebra,
    models: Lookup<'r, dyn SizeOpInterface>,
    cache: FxHashMap<Atom, Size>,
}

impl<'r> SymbolicSizes<'r> {
    pub(crate) fn new(registry: &'r Registry) -> Self {
        SymbolicSizes {
            algebra: SizeAlgebra::default(),
            models: registry.table(),
            cache: FxHashMap::default(),
        }
    }

    pub(crate) fn resolve_value(&mut self, ir: &Module, value: Value) -> Size {
        match ir.constant_int(value) {
            Some(constant) => Size::Constant(constant),
            None => self.resolve_atom(ir, Atom::Value(value)),
        }
    }

    /// The size of dimension `dim` of the ranked value `shaped`.
    pub(crate) fn resolve_dim(&mut self, ir: &Module, shaped: Value, dim: usize) -> Size {
        match ir.shape(shaped)[dim] {
            DYNAMIC => self.resolve_atom(ir, Atom::Dim(shaped, dim)),
            size => Size::Constant(size),
        }
    }

    pub(crate) fn resolve_expr(&mut self, ir: &Module, expr: &IndexExpr) -> Size {
        match expr {
            IndexExpr::Constant(constant) => Size::Constant(*constant),
            IndexExpr::Value(value) => self.resolve_value(ir, *value),
            IndexExpr::Dim(shaped, dim) => self.resolve_dim(ir, *shaped, *dim),
            IndexExpr::Binary(op, operands) => {
                let [lhs, rhs] = operands.each_ref().map(|operand| self.resolve_expr(ir, operand));
                self.algebra.apply(*op, lhs, rhs)
            }
            IndexExpr::SelectIfLess(operands) => {
                let operands = operands.each_ref().map(|operand| self.resolve_expr(ir, operand));
                self.algebra.select_if_less(operands)
            }
        }
    }

    /// The number of elements of `shaped`; `None` if it is unranked.
    pub(crate) fn resolve_element_count(&mut self, ir: &Module, shaped: Value) -> Option<Size> {
        let mut count = Size::ONE;
        for dim in 0..ir.ty(shaped).rank(ir.ctx())? {
            let size = self.resolve_dim(ir, shaped, dim);
            count = self.algebra.mul(count, size);
        }
        Some(count)
    }

    fn resolve_atom(&mut self, ir: &Module, atom: Atom) -> Size {
        if let Some(&size) = self.cache.get(&atom) {
            return size;
        }
        // An op in an unreachable block may use its own result, so the entry is made before the recursion.
        let mut size = self.algebra.intern_atom(atom);
        self.cache.insert(atom, size);
        if let Some(expr) = self.query_model(ir, atom) {
            size = with_stack(|| self.resolve_expr(ir, &expr));
            self.cache.insert(atom, size);
        }
        size
    }

    fn query_model(&self, ir: &Module, atom: Atom) -> Option<IndexExpr> {
        match atom {
            // Arithmetic on narrower integers wraps.
            Atom::Value(value) if [Type::INDEX, Type::I64].contains(&ir.ty(value)) => {
                let op = ir.defining_op(value).filter(|&op| ir.results(op).len() == 1)?;
                self.models.get(ir, op)?.result_value(ir, op)
            }
            Atom::Dim(shaped, dim) => {
                let op = ir.defining_op(shaped)?;
                self.models.get(ir, op)?.result_dim(ir, op, shaped, dim)
            }
            _ => None,
        }
    }
}
