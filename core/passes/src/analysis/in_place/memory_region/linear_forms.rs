//! Indices as linear forms: a constant plus a sum of multiples of opaque values.
//!
//! Invariant: equal symbols have equal values at run time, provided that each opaque value has one.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::{IndexExpr, IndexOp, Lookup, SizeOpInterface};
use tenure_ir::{Mixed, Module, Value};

use super::value_numbering::ValueNumbering;

/// How many ops deep one look-up goes.
const MAX_DEPTH: usize = 8;
/// A sum with more terms is an opaque value.
const MAX_TERMS: usize = 8;

/// Opaque values with their non-zero coefficients, sorted by value.
pub(crate) type Terms = SmallVec<(Value, i64), 2>;

/// Interned [`Terms`] that are not empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Symbol(u32);

#[derive(Clone, Default)]
pub(crate) struct LinearForm {
    pub terms: Terms,
    pub constant: i64,
}

impl LinearForm {
    /// `self + factor * other`, unless that overflows or has too many terms.
    fn add_scaled(mut self, other: &LinearForm, factor: i64) -> Option<LinearForm> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(value, coefficient) in &other.terms {
            let scaled = coefficient.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&value, |&(value, _)| value) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.checked_add(scaled)?,
                Err(index) => self.terms.insert(index, (value, scaled)),
            }
        }
        self.terms.retain(|&(_, coefficient)| coefficient != 0);
        (self.terms.len() <= MAX_TERMS).then_some(self)
    }
}

impl From<Mixed> for LinearForm {
    fn from(index: Mixed) -> Self {
        match index {
            Mixed::Static(constant) => LinearForm { terms: Terms::new(), constant },
            Mixed::Dynamic(value) => LinearForm { terms: Terms::from([(value, 1)]), constant: 0 },
        }
    }
}

#[derive(Default)]
pub(super) struct SymbolTable {
    terms: Vec<Terms>,
    symbols: FxHashMap<Terms, Symbol>,
}

impl SymbolTable {
    pub(super) fn intern(&mut self, terms: Terms) -> Option<Symbol> {
        if terms.is_empty() {
            return None;
        }
        Some(*self.symbols.entry(terms).or_insert_with_key(|terms| {
            self.terms.push(terms.clone());
            Symbol(self.terms.len() as u32 - 1)
        }))
    }

    pub(super) fn terms(&self, symbol: Option<Symbol>) -> Terms {
        symbol.map_or_else(Terms::new, |symbol| self.terms[symbol.0 as usize].clone())
    }

    /// The symbol of `first + factor * second`. The outer `None` means that it cannot be represented.
    pub(super) fn add_scaled(
        &mut self,
        first: Option<Symbol>,
        second: Option<Symbol>,
        factor: i64,
    ) -> Option<Option<Symbol>> {
        if second.is_none() || (first.is_none() && factor == 1) {
            return Some(first.or(second));
        }
        let first = LinearForm { terms: self.terms(first), constant: 0 };
        let sum = first.add_scaled(&LinearForm { terms: self.terms(second), constant: 0 }, factor)?;
        Some(self.intern(sum.terms))
    }
}

/// Computes the linear forms of indices.
pub(crate) struct IndexAnalysis<'r> {
    size_models: Lookup<'r, dyn SizeOpInterface>,
    numbering: ValueNumbering,
    forms: FxHashMap<Value, LinearForm>,
}

impl<'r> IndexAnalysis<'r> {
    pub(super) fn new(size_models: Lookup<'r, dyn SizeOpInterface>) -> Self {
        IndexAnalysis { size_models, numbering: ValueNumbering::default(), forms: FxHashMap::default() }
    }

    pub(super) fn canonicalize(&mut self, ir: &Module, index: Mixed) -> Mixed {
        self.numbering.canonicalize(ir, index)
    }

    pub(crate) fn linearize(&mut self, ir: &Module, index: Mixed) -> LinearForm {
        match index {
            Mixed::Static(_) => index.into(),
            Mixed::Dynamic(value) => self.linearize_value(ir, value, MAX_DEPTH),
        }
    }

    fn linearize_value(&mut self, ir: &Module, value: Value, depth: usize) -> LinearForm {
        if let Some(constant) = ir.constant_int(value) {
            return Mixed::Static(constant).into();
        }
        if let Some(form) = self.forms.get(&value) {
            return form.clone();
        }
        let expr = if depth > 0 { self.find_expr(ir, value) } else { None };
        let form = expr.and_then(|expr| self.linearize_expr(ir, &expr, depth - 1));
        let form = form.unwrap_or_else(|| self.canonicalize(ir, value.into()).into());
        self.forms.insert(value, form.clone());
        form
    }

    fn find_expr(&self, ir: &Module, value: Value) -> Option<IndexExpr> {
        let op = ir.defining_op(value)?;
        self.size_models.get(ir, op)?.result_value(ir, op)
    }

    fn linearize_expr(&mut self, ir: &Module, expr: &IndexExpr, depth: usize) -> Option<LinearForm> {
        let (op, operands) = match expr {
            IndexExpr::Constant(constant) => return Some(Mixed::Static(*constant).into()),
            IndexExpr::Value(value) => return Some(self.linearize_value(ir, *value, depth)),
            IndexExpr::Binary(op @ (IndexOp::Add | IndexOp::Sub | IndexOp::Mul), operands) => (*op, operands),
            _ => return None,
        };
        let lhs = self.linearize_expr(ir, &operands[0], depth)?;
        let rhs = self.linearize_expr(ir, &operands[1], depth)?;
        match op {
            IndexOp::Add => lhs.add_scaled(&rhs, 1),
            IndexOp::Sub => lhs.add_scaled(&rhs, -1),
            _ if rhs.terms.is_empty() => LinearForm::default().add_scaled(&lhs, rhs.constant),
            _ if lhs.terms.is_empty() => LinearForm::default().add_scaled(&rhs, lhs.constant),
            _ => None,
        }
    }

    /// A constant that `expr` does not exceed.
    pub(crate) fn find_upper_bound(&self, ir: &Module, expr: &IndexExpr) -> Option<i64> {
        let mut remaining_values = MAX_DEPTH;
        self.bound_expr(ir, expr, &mut remaining_values)
    }

    fn bound_expr(&self, ir: &Module, expr: &IndexExpr, remaining_values: &mut usize) -> Option<i64> {
        match expr {
            IndexExpr::Value(value) if ir.constant_int(*value).is_none() => {
                *remaining_values = remaining_values.checked_sub(1)?;
                self.bound_expr(ir, &self.find_expr(ir, *value)?, remaining_values)
            }
            IndexExpr::Binary(IndexOp::Min, operands) => {
                operands.iter().filter_map(|operand| self.bound_expr(ir, operand, remaining_values)).min()
            }
            IndexExpr::Binary(IndexOp::Max, operands) => {
                let lhs = self.bound_expr(ir, &operands[0], remaining_values)?;
                Some(lhs.max(self.bound_expr(ir, &operands[1], remaining_values)?))
            }
            _ => expr.to_constant(ir),
        }
    }
}
