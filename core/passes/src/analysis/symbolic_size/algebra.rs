//! Hash-consed integer polynomials.
//!
//! Invariants:
//! - A polynomial has sorted terms with distinct monomials and non-zero coefficients, so equal polynomials have
//!   equal [`Size`]s.
//! - No operation fails. One without a small polynomial result becomes an [`Atom`].
//! - An atom refers only to earlier atoms.

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::IndexOp;
use tenure_ir::Value;

/// The limits of a polynomial. Without them, repeated squaring takes exponential space.
const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct AtomId(u32);
entity_impl!(AtomId, "atom");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct PolynomialId(u32);
entity_impl!(PolynomialId, "polynomial");

/// An integer in a [`SizeAlgebra`]. Equal sizes have equal values; the converse does not always hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub(crate) enum Size {
    Constant(i64),
    Symbolic(PolynomialId),
}

impl Size {
    pub(crate) const ZERO: Size = Size::Constant(0);
    pub(crate) const ONE: Size = Size::Constant(1);

    pub(crate) fn as_constant(self) -> Option<i64> {
        match self {
            Size::Constant(constant) => Some(constant),
            Size::Symbolic(_) => None,
        }
    }
}

/// A variable of the polynomials.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Atom {
    /// An integer value, sign-extended.
    Value(Value),
    /// The size of a dimension of a shaped value.
    Dim(Value, usize),
    Binary(IndexOp, Size, Size),
    /// `[lhs, rhs, if_less, otherwise]`
    SelectIfLess([Size; 4]),
}

/// `coefficient` times the product of `atoms`, which are sorted.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Term {
    pub(crate) atoms: SmallVec<AtomId, 2>,
    pub(crate) coefficient: i64,
}

pub(crate) type Terms = SmallVec<Term, 2>;

struct AtomData {
    atom: Atom,
    is_non_negative: bool,
}

/// Owns the atoms and polynomials that [`Size`]s refer to.
#[derive(Default)]
pub(crate) struct SizeAlgebra {
    atoms: PrimaryMap<AtomId, AtomData>,
    atom_ids: FxHashMap<Atom, AtomId>,
    polynomials: PrimaryMap<PolynomialId, Terms>,
    polynomial_ids: FxHashMap<Terms, PolynomialId>,
}

impl SizeAlgebra {
    pub(crate) fn atom(&self, id: AtomId) -> Atom {
        self.atoms[id].atom
    }

    pub(crate) fn atom_count(&self) -> usize {
        self.atoms.len()
    }

    pub(crate) fn terms(&self, size: Size) -> Terms {
        match size {
            Size::Constant(0) => Terms::new(),
            Size::Constant(coefficient) => Terms::from([Term { atoms: SmallVec::new(), coefficient }]),
            Size::Symbolic(id) => self.polynomials[id].clone(),
        }
    }

    /// The atom that `size` consists of, if it has no other part.
    pub(crate) fn as_atom(&self, size: Size) -> Option<Atom> {
        match &self.terms(size)[..] {
            [Term { atoms, coefficient: 1 }] if atoms.len() == 1 => Some(self.atom(atoms[0])),
            _ => None,
        }
    }

    /// The size that consists of `atom`, without simplification.
    pub(crate) fn intern_atom(&mut self, atom: Atom) -> Size {
        let is_non_negative = self.is_atom_non_negative(atom);
        let id =
            *self.atom_ids.entry(atom).or_insert_with(|| self.atoms.push(AtomData { atom, is_non_negative }));
        self.intern_terms(Terms::from([Term { atoms: SmallVec::from([id]), coefficient: 1 }]))
    }

    pub(crate) fn add(&mut self, lhs: Size, rhs: Size) -> Size {
        self.apply(IndexOp::Add, lhs, rhs)
    }

    pub(crate) fn sub(&mut self, lhs: Size, rhs: Size) -> Size {
        self.apply(IndexOp::Sub, lhs, rhs)
    }

    pub(crate) fn mul(&mut self, lhs: Size, rhs: Size) -> Size {
        self.apply(IndexOp::Mul, lhs, rhs)
    }

    pub(crate) fn max(&mut self, lhs: Size, rhs: Size) -> Size {
        self.apply(IndexOp::Max, lhs, rhs)
    }

    /// `lhs op rhs`, simplified.
    pub(crate) fn apply(&mut self, op: IndexOp, lhs: Size, rhs: Size) -> Size {
        if let (Size::Constant(lhs), Size::Constant(rhs)) = (lhs, rhs)
            && let Some(result) = op.apply(lhs, rhs)
        {
            return Size::Constant(result);
        }
        let terms = match op {
            IndexOp::Add => self.add_multiple(lhs, 1, rhs),
            IndexOp::Sub => self.add_multiple(lhs, -1, rhs),
            IndexOp::Mul => self.multiply(lhs, rhs),
            IndexOp::TruncDiv | IndexOp::FloorDiv | IndexOp::CeilDiv => self.divide_exactly(lhs, rhs),
            IndexOp::Mod => self.divide_exactly(lhs, rhs).map(|_| Terms::new()),
            IndexOp::Min | IndexOp::Max => return self.select_extremum(op, lhs, rhs),
        };
        match terms {
            Some(terms) if terms.len() <= MAX_TERMS => self.intern_terms(terms),
            _ => self.intern_atom(Atom::Binary(op, lhs, rhs)),
        }
    }

    /// `if_less` if `lhs < rhs`, else `otherwise`, simplified.
    pub(crate) fn select_if_less(&mut self, operands: [Size; 4]) -> Size {
        let [lhs, rhs, if_less, otherwise] = operands;
        if if_less == otherwise || self.is_at_least(lhs, rhs) {
            return otherwise;
        }
        let successor = self.add(lhs, Size::ONE);
        if self.is_at_least(rhs, successor) {
            return if_less;
        }
        self.intern_atom(Atom::SelectIfLess(operands))
    }

    /// Whether `size >= 0` is provable.
    pub(crate) fn is_non_negative(&self, size: Size) -> bool {
        self.are_terms_non_negative(&self.terms(size))
    }

    /// Whether `lhs >= rhs` is provable.
    pub(crate) fn is_at_least(&self, lhs: Size, rhs: Size) -> bool {
        self.add_multiple(lhs, -1, rhs).is_some_and(|difference| self.are_terms_non_negative(&difference))
    }

    /// The values of all atoms if each value and each dimension is `input`. The arithmetic saturates.
    pub(crate) fn sample(&self, input: i64) -> Sample {
        let mut sample = Sample(PrimaryMap::with_capacity(self.atoms.len()));
        for data in self.atoms.values() {
            let value = match data.atom {
                Atom::Value(_) | Atom::Dim(..) => input,
                Atom::Binary(op, lhs, rhs) => {
                    op.apply(self.evaluate(lhs, &sample), self.evaluate(rhs, &sample)).unwrap_or(i64::MAX)
                }
                Atom::SelectIfLess(operands) => {
                    let [lhs, rhs, if_less, otherwise] =
                        operands.map(|operand| self.evaluate(operand, &sample));
                    if lhs < rhs { if_less } else { otherwise }
                }
            };
            sample.0.push(value);
        }
        sample
    }

    /// The value of `size`, which must be older than `sample`.
    pub(crate) fn evaluate(&self, size: Size, sample: &Sample) -> i64 {
        let mut sum = 0i64;
        for term in self.terms(size) {
            let factors = term.atoms.iter().map(|&atom| sample.0[atom]);
            sum = sum.saturating_add(factors.fold(term.coefficient, i64::saturating_mul));
        }
        sum
    }

    fn intern_terms(&mut self, terms: Terms) -> Size {
        match &terms[..] {
            [] => Size::ZERO,
            [Term { atoms, coefficient }] if atoms.is_empty() => Size::Constant(*coefficient),
            _ => {
                let entry = self.polynomial_ids.entry(terms);
                Size::Symbolic(*entry.or_insert_with_key(|terms| self.polynomials.push(terms.clone())))
            }
        }
    }

    fn select_extremum(&mut self, op: IndexOp, lhs: Size, rhs: Size) -> Size {
        for (larger, smaller) in [(lhs, rhs), (rhs, lhs)] {
            if self.is_at_least(larger, smaller) {
                return if op == IndexOp::Max { larger } else { smaller };
            }
        }
        for (outer, other) in [(lhs, rhs), (rhs, lhs)] {
            if let Some(Atom::Binary(inner_op, first, second)) = self.as_atom(outer)
                && inner_op == op
                && [first, second].contains(&other)
            {
                return outer;
            }
        }
        self.intern_atom(Atom::Binary(op, lhs.max(rhs), lhs.min(rhs)))
    }

    /// `lhs + factor * rhs`; `None` on overflow.
    fn add_multiple(&self, lhs: Size, factor: i64, rhs: Size) -> Option<Terms> {
        let mut terms = self.terms(lhs);
        for Term { atoms, coefficient } in self.terms(rhs) {
            terms.push(Term { atoms, coefficient: coefficient.checked_mul(factor)? });
        }
        normalize_terms(terms)
    }

    fn multiply(&self, lhs: Size, rhs: Size) -> Option<Terms> {
        let rhs_terms = self.terms(rhs);
        let mut terms = Terms::new();
        for left in self.terms(lhs) {
            for right in &rhs_terms {
                let mut atoms = left.atoms.clone();
                atoms.extend(right.atoms.iter().copied());
                if atoms.len() > MAX_DEGREE {
                    return None;
                }
                atoms.sort_unstable();
                terms.push(Term { atoms, coefficient: left.coefficient.checked_mul(right.coefficient)? });
            }
        }
        normalize_terms(terms)
    }

    /// The quotient, if `divisor` is a single term that divides each term of `dividend`.
    fn divide_exactly(&self, dividend: Size, divisor: Size) -> Option<Terms> {
        let [divisor] = &self.terms(divisor)[..] else { return None };
        let mut terms = self.terms(dividend);
        for term in &mut terms {
            term.coefficient = term
                .coefficient
                .checked_div(divisor.coefficient)
                .filter(|quotient| quotient * divisor.coefficient == term.coefficient)?;
            for atom in &divisor.atoms {
                let index = term.atoms.binary_search(atom).ok()?;
                term.atoms.remove(index);
            }
        }
        normalize_terms(terms)
    }

    fn are_terms_non_negative(&self, terms: &[Term]) -> bool {
        let is_non_negative = |&atom: &AtomId| self.atoms[atom].is_non_negative;
        terms.iter().all(|term| term.coefficient > 0 && term.atoms.iter().all(is_non_negative))
    }

    fn is_atom_non_negative(&self, atom: Atom) -> bool {
        match atom {
            Atom::Value(_) | Atom::Binary(IndexOp::Sub, ..) => false,
            Atom::Dim(..) | Atom::Binary(IndexOp::Mod, ..) => true,
            Atom::Binary(IndexOp::Max, lhs, rhs) => self.is_non_negative(lhs) || self.is_non_negative(rhs),
            Atom::Binary(_, lhs, rhs) | Atom::SelectIfLess([_, _, lhs, rhs]) => {
                self.is_non_negative(lhs) && self.is_non_negative(rhs)
            }
        }
    }
}

/// A value for each atom of a [`SizeAlgebra`].
pub(crate) struct Sample(PrimaryMap<AtomId, i64>);

/// Sorts `terms` and adds those with equal monomials; `None` on overflow.
fn normalize_terms(mut terms: Terms) -> Option<Terms> {
    terms.sort_unstable();
    let mut merged = Terms::new();
    for term in terms {
        match merged.last_mut() {
            Some(last) if last.atoms == term.atoms => {
                last.coefficient = last.coefficient.checked_add(term.coefficient)?
            }
            _ => merged.push(term),
        }
    }
    merged.retain(|term| term.coefficient != 0);
    Some(merged)
}

#[cfg(test)]
mod tests {
    use cranelift_entity::EntityRef;

    use super::*;

    #[test]
    fn equal_polynomials_are_equal_sizes() {
        let mut algebra = SizeAlgebra::default();
        let n = algebra.intern_atom(Atom::Dim(Value::new(0), 0));
        let successor = algebra.add(n, Size::ONE);
        let product = algebra.mul(successor, n);
        assert_eq!(algebra.apply(IndexOp::TruncDiv, product, n), successor);
        assert_eq!(algebra.sub(successor, n), Size::ONE);
        assert_eq!(algebra.max(n, successor), successor);
    }

    #[test]
    fn simplification_preserves_values() {
        use IndexOp::*;
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..2000 {
            let mut algebra = SizeAlgebra::default();
            let input = random.i64(0..6);
            let mut sizes = vec![
                (algebra.intern_atom(Atom::Dim(Value::new(0), 0)), input),
                (algebra.intern_atom(Atom::Value(Value::new(1))), input),
            ];
            sizes.extend([-2, 0, 1, 4].map(|constant| (Size::Constant(constant), constant)));
            for _ in 0..8 {
                let op = random.choice([Add, Sub, Mul, TruncDiv, FloorDiv, CeilDiv, Mod, Min, Max]).unwrap();
                let (lhs, lhs_value) = sizes[random.usize(..sizes.len())];
                let (rhs, rhs_value) = sizes[random.usize(..sizes.len())];
                let Some(expected) = op.apply(lhs_value, rhs_value).filter(|value| value.abs() < 1000) else {
                    continue;
                };
                let size = algebra.apply(op, lhs, rhs);
                assert_eq!(algebra.evaluate(size, &algebra.sample(input)), expected);
                assert!(expected >= 0 || !algebra.is_non_negative(size));
                sizes.push((size, expected));
            }
        }
    }
}
