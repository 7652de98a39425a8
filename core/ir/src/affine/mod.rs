//! Affine expressions, maps and sets.

mod expr;

pub use expr::{AffineBinary, AffineExpr, AffineOp};

/// `(d0, d1)[s0] -> (d0 + s0, d1)`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AffineMap {
    /// The number of dimensions.
    pub dims: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The expressions over them.
    pub results: Vec<AffineExpr>,
}

impl AffineMap {
    /// A map from its parts.
    pub fn new(dims: u32, symbols: u32, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { dims, symbols, results: results.into_iter().collect() }
    }

    /// `(d0, d1) -> (d0, d1)`
    pub fn identity(dims: u32) -> Self {
        Self::projection(dims, 0..dims)
    }

    /// The map whose results are the dimensions `selected`, out of `dims`.
    pub fn projection(dims: u32, selected: impl IntoIterator<Item = u32>) -> Self {
        Self::new(dims, 0, selected.into_iter().map(AffineExpr::Dim))
    }

    /// `() -> (value)`
    pub fn constant(value: i64) -> Self {
        Self::new(0, 0, [AffineExpr::Constant(value)])
    }

    /// The number of dimensions and symbols together.
    pub fn input_count(&self) -> usize {
        self.dims as usize + self.symbols as usize
    }

    /// Whether the results are the dimensions, in order.
    pub fn is_identity(&self) -> bool {
        self.results.len() == self.dims as usize
            && (0..).zip(&self.results).all(|(dim, result)| result.as_dim() == Some(dim))
    }

    /// Whether the results are the dimensions, in any order.
    pub fn is_permutation(&self) -> bool {
        self.results.len() == self.dims as usize && self.is_projected_permutation()
    }

    /// Whether there are no symbols and the results are distinct dimensions.
    pub fn is_projected_permutation(&self) -> bool {
        let mut seen =
            smallvec::SmallVec::<bool, 16>::from_iter(std::iter::repeat_n(false, self.dims as usize));
        let mut is_new =
            |dim: u32| seen.get_mut(dim as usize).is_some_and(|seen| !std::mem::replace(seen, true));
        self.symbols == 0 && self.results.iter().all(|result| result.as_dim().is_some_and(&mut is_new))
    }

    /// The results at a point, unless one of them [cannot be evaluated](AffineExpr::evaluate).
    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<crate::Shape> {
        self.results.iter().map(|result| result.evaluate(dims, symbols)).collect()
    }
}

/// `(d0)[s0] : (d0 - s0 >= 0)`
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct IntegerSet {
    /// The number of dimensions.
    pub dims: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// What all points of the set satisfy.
    pub constraints: Vec<Constraint>,
}

/// `expr >= 0` or `expr == 0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    /// What is compared with zero.
    pub expr: AffineExpr,
    /// Whether the comparison is `==`.
    pub is_equality: bool,
}

impl IntegerSet {
    /// Whether a point is in the set, unless a constraint [cannot be evaluated](AffineExpr::evaluate).
    pub fn contains(&self, dims: &[i64], symbols: &[i64]) -> Option<bool> {
        self.constraints.iter().try_fold(true, |inside, constraint| {
            let value = constraint.expr.evaluate(dims, symbols)?;
            Some(inside && if constraint.is_equality { value == 0 } else { value >= 0 })
        })
    }
}
