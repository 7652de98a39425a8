//! Emits the ops that compute symbolic sizes from the arguments of a function.

use rustc_hash::FxHashMap;
use tenure_arith::{
    CeilDivSIOp, CmpIOp, CmpIPredicate, DivSIOp, FloorDivSIOp, IndexCastOp, MaxSIOp, MinSIOp, SelectOp, add,
    index, materialize, mul, sub,
};
use tenure_core::IndexOp;
use tenure_ir::{Builder, Mapping, Mixed, Type, Value, Values, with_stack};
use tenure_memref::DimOp;

use crate::analysis::symbolic_size::{ArgumentSizes, Atom, AtomId, Size};

/// Emits each subexpression once, so all its calls must use the same insertion point.
///
/// No emitted division traps: a size may stem from a branch that the given arguments never take.
pub(crate) struct SizeBuilder<'a> {
    sizes: &'a ArgumentSizes,
    arguments: Vec<(Value, Value)>,
    built_sizes: FxHashMap<Size, Mixed>,
    built_atoms: FxHashMap<AtomId, Mixed>,
    constants: FxHashMap<i64, Value>,
}

impl<'a> SizeBuilder<'a> {
    /// A builder that substitutes `actuals` for `formals`, the arguments in terms of which `sizes` are expressed.
    pub(crate) fn new(sizes: &'a ArgumentSizes, formals: &[Value], actuals: &[Value]) -> Self {
        let mut arguments = Vec::from_iter(formals.iter().copied().zip(actuals.iter().copied()));
        arguments.sort_unstable();
        SizeBuilder {
            sizes,
            arguments,
            built_sizes: FxHashMap::default(),
            built_atoms: FxHashMap::default(),
            constants: FxHashMap::default(),
        }
    }

    pub(crate) fn build_values(&mut self, b: &mut Builder, sizes: &[Size]) -> Values {
        sizes.iter().map(|&size| self.build_value(b, size)).collect()
    }

    pub(crate) fn build_value(&mut self, b: &mut Builder, size: Size) -> Value {
        match self.build(b, size) {
            Mixed::Static(constant) => *self.constants.entry(constant).or_insert_with(|| index(b, constant)),
            Mixed::Dynamic(value) => value,
        }
    }

    pub(crate) fn build(&mut self, b: &mut Builder, size: Size) -> Mixed {
        if let Size::Constant(constant) = size {
            return Mixed::Static(constant);
        }
        if let Some(&built) = self.built_sizes.get(&size) {
            return built;
        }
        let mut sum = Mixed::Static(0);
        for term in self.sizes.algebra.terms(size) {
            let mut product = Mixed::Static(1);
            for &atom in &term.atoms {
                let factor = self.build_atom(b, atom);
                product = mul(b, product, factor);
            }
            product = mul(b, product, Mixed::Static(term.coefficient));
            sum = add(b, product, sum);
        }
        self.built_sizes.insert(size, sum);
        sum
    }

    fn build_atom(&mut self, b: &mut Builder, id: AtomId) -> Mixed {
        if let Some(&built) = self.built_atoms.get(&id) {
            return built;
        }
        let built = with_stack(|| match self.sizes.algebra.atom(id) {
            Atom::Value(value) => {
                let value = self.build_leaf(b, value);
                let is_index = b.ty(value) == Type::INDEX;
                Mixed::Dynamic(if is_index { value } else { IndexCastOp::build(b, value, Type::INDEX) })
            }
            Atom::Dim(shaped, dim) => {
                let shaped = self.build_leaf(b, shaped);
                DimOp::size(b, shaped, dim)
            }
            Atom::Binary(op, lhs, rhs) => self.build_binary(b, op, lhs, rhs),
            Atom::SelectIfLess(operands) => {
                let [lhs, rhs, if_less, otherwise] = operands.map(|operand| self.build_value(b, operand));
                let is_less = CmpIOp::build(b, CmpIPredicate::Slt, lhs, rhs);
                SelectOp::build(b, is_less, if_less, otherwise).into()
            }
        });
        self.built_atoms.insert(id, built);
        built
    }

    /// The actual argument for `value`, or a clone of the slice that computes it.
    fn build_leaf(&mut self, b: &mut Builder, value: Value) -> Value {
        if let Some(actual) = self.find_actual(value) {
            return actual;
        }
        let slice = &self.sizes.slices[&value];
        let mut mapping = Mapping::default();
        for &(input, size) in &slice.inputs {
            mapping.insert(input, self.build_value(b, size));
        }
        for &op in &slice.ops {
            for &operand in b.operands(op) {
                if let Some(actual) = self.find_actual(operand) {
                    mapping.insert(operand, actual);
                }
            }
            b.clone_op(op, &mut mapping);
        }
        mapping.get(value)
    }

    fn find_actual(&self, formal: Value) -> Option<Value> {
        let index = self.arguments.binary_search_by_key(&formal, |&(formal, _)| formal).ok()?;
        Some(self.arguments[index].1)
    }

    fn build_binary(&mut self, b: &mut Builder, op: IndexOp, lhs: Size, rhs: Size) -> Mixed {
        let lhs = self.build_value(b, lhs);
        let rhs = match op {
            IndexOp::TruncDiv | IndexOp::FloorDiv | IndexOp::CeilDiv | IndexOp::Mod => {
                self.build_divisor(b, rhs)
            }
            _ => self.build_value(b, rhs),
        };
        match op {
            IndexOp::Add => add(b, lhs.into(), rhs.into()),
            IndexOp::Sub => sub(b, lhs.into(), rhs.into()),
            IndexOp::Mul => mul(b, lhs.into(), rhs.into()),
            IndexOp::TruncDiv => DivSIOp::build(b, lhs, rhs).into(),
            IndexOp::FloorDiv => FloorDivSIOp::build(b, lhs, rhs).into(),
            IndexOp::CeilDiv => CeilDivSIOp::build(b, lhs, rhs).into(),
            IndexOp::Min => MinSIOp::build(b, lhs, rhs).into(),
            IndexOp::Max => MaxSIOp::build(b, lhs, rhs).into(),
            IndexOp::Mod => {
                let quotient = FloorDivSIOp::build(b, lhs, rhs);
                let multiple = mul(b, quotient.into(), rhs.into());
                sub(b, lhs.into(), multiple)
            }
        }
    }

    /// `divisor`, with 1 instead of 0.
    fn build_divisor(&mut self, b: &mut Builder, divisor: Size) -> Value {
        let divisor = self.build(b, divisor).folded(b);
        let Mixed::Dynamic(divisor) = divisor else {
            return materialize(b, if divisor == Mixed::Static(0) { Mixed::Static(1) } else { divisor });
        };
        let zero = self.build_value(b, Size::ZERO);
        let one = self.build_value(b, Size::ONE);
        let is_zero = CmpIOp::build(b, CmpIPredicate::Eq, divisor, zero);
        SelectOp::build(b, is_zero, one, divisor)
    }
}
