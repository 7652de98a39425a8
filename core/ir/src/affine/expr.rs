//! Affine expressions.
//!
//! Construction applies only simplifications that MLIR also applies first: it folds constants, drops neutral
//! operands, and moves constants and symbols to the right. MLIR therefore simplifies the printed expression to the
//! same result as the input.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::{mem, ops};

use crate::with_stack;

/// An expression over the dimensions and symbols of a map. `+`, `-` and `*` build larger ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AffineExpr {
    /// `d0`
    Dim(u32),
    /// `s0`
    Symbol(u32),
    /// `42`
    Constant(i64),
    /// An operator and its operands. `a - b` is `a + b * -1`.
    Binary(Arc<AffineBinary>),
}

/// The operator of an [`AffineBinary`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AffineOp {
    /// `+`
    Add,
    /// `*`
    Mul,
    /// `mod`, which is never negative.
    Mod,
    /// `floordiv`
    FloorDiv,
    /// `ceildiv`
    CeilDiv,
}

impl AffineOp {
    /// The token of the operator.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Mul => "*",
            Self::Mod => "mod",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
        }
    }

    /// The result for two numbers, unless it overflows or is undefined.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            Self::Add => lhs.checked_add(rhs),
            Self::Mul => lhs.checked_mul(rhs),
            Self::Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            Self::FloorDiv => {
                Some(lhs.checked_div(rhs)? - i64::from(lhs % rhs != 0 && (lhs < 0) != (rhs < 0)))
            }
            Self::CeilDiv => {
                Some(lhs.checked_div(rhs)? + i64::from(lhs % rhs != 0 && (lhs < 0) == (rhs < 0)))
            }
        }
    }
}

/// An inner node of an [`AffineExpr`], made by [`AffineExpr::binary`].
#[derive(Debug, Eq)]
pub struct AffineBinary {
    /// The operator.
    pub op: AffineOp,
    /// The left operand.
    pub lhs: AffineExpr,
    /// The right operand.
    pub rhs: AffineExpr,
    has_dims: bool,
}

impl PartialEq for AffineBinary {
    fn eq(&self, other: &Self) -> bool {
        with_stack(|| self.op == other.op && self.lhs == other.lhs && self.rhs == other.rhs)
    }
}

impl Hash for AffineBinary {
    fn hash<H: Hasher>(&self, state: &mut H) {
        with_stack(|| (self.op, &self.lhs, &self.rhs).hash(state));
    }
}

impl Drop for AffineBinary {
    fn drop(&mut self) {
        let operands =
            [&mut self.lhs, &mut self.rhs].map(|operand| mem::replace(operand, AffineExpr::Constant(0)));
        with_stack(|| drop(operands));
    }
}

impl AffineExpr {
    /// `lhs op rhs`
    pub fn binary(op: AffineOp, mut lhs: Self, mut rhs: Self) -> Self {
        if let (Self::Constant(a), Self::Constant(b)) = (&lhs, &rhs) {
            if let Some(value) = op.apply(*a, *b) {
                return Self::Constant(value);
            }
        } else if matches!(op, AffineOp::Add | AffineOp::Mul)
            && (lhs.as_constant().is_some() || (!lhs.has_dims() && rhs.has_dims()))
        {
            mem::swap(&mut lhs, &mut rhs);
        }
        match (op, rhs.as_constant()) {
            (AffineOp::Add, Some(0)) | (AffineOp::Mul | AffineOp::FloorDiv | AffineOp::CeilDiv, Some(1)) => {
                lhs
            }
            (AffineOp::Mul, Some(0)) | (AffineOp::Mod, Some(1)) => Self::Constant(0),
            _ => Self::Binary(Arc::new(AffineBinary {
                op,
                has_dims: lhs.has_dims() || rhs.has_dims(),
                lhs,
                rhs,
            })),
        }
    }

    /// The position of a bare dimension.
    pub fn as_dim(&self) -> Option<u32> {
        if let Self::Dim(dim) = *self { Some(dim) } else { None }
    }

    /// The value of a bare constant.
    pub fn as_constant(&self) -> Option<i64> {
        if let Self::Constant(value) = *self { Some(value) } else { None }
    }

    /// Whether any dimension occurs in the expression.
    pub fn has_dims(&self) -> bool {
        match self {
            Self::Dim(_) => true,
            Self::Symbol(_) | Self::Constant(_) => false,
            Self::Binary(binary) => binary.has_dims,
        }
    }

    /// Whether the expression has a division or a modulo whose divisor is not a positive constant.
    pub fn may_trap(&self) -> bool {
        let Self::Binary(binary) = self else { return false };
        let is_division = !matches!(binary.op, AffineOp::Add | AffineOp::Mul);
        if is_division && binary.rhs.as_constant().is_none_or(|divisor| divisor <= 0) {
            return true;
        }
        with_stack(|| binary.lhs.may_trap() || binary.rhs.may_trap())
    }

    /// Computes a value bottom-up: `leaf` for each dimension, symbol and constant from left to right, and
    /// `combine` for each operator.
    pub fn fold<T>(
        &self,
        leaf: &mut impl FnMut(&Self) -> T,
        combine: &mut impl FnMut(AffineOp, T, T) -> T,
    ) -> T {
        let Self::Binary(binary) = self else { return leaf(self) };
        with_stack(|| {
            let lhs = binary.lhs.fold(leaf, combine);
            let rhs = binary.rhs.fold(leaf, combine);
            combine(binary.op, lhs, rhs)
        })
    }

    /// The value at a point, unless an input is missing, a step overflows or a division is undefined.
    pub fn evaluate(&self, dims: &[i64], symbols: &[i64]) -> Option<i64> {
        let mut leaf = |leaf: &Self| match *leaf {
            Self::Dim(dim) => dims.get(dim as usize).copied(),
            Self::Symbol(symbol) => symbols.get(symbol as usize).copied(),
            _ => leaf.as_constant(),
        };
        self.fold(&mut leaf, &mut |op, lhs, rhs| op.apply(lhs?, rhs?))
    }
}

impl From<i64> for AffineExpr {
    fn from(value: i64) -> Self {
        Self::Constant(value)
    }
}

impl<Rhs: Into<Self>> ops::Add<Rhs> for AffineExpr {
    type Output = Self;

    fn add(self, rhs: Rhs) -> Self {
        Self::binary(AffineOp::Add, self, rhs.into())
    }
}

impl<Rhs: Into<Self>> ops::Sub<Rhs> for AffineExpr {
    type Output = Self;

    fn sub(self, rhs: Rhs) -> Self {
        Self::binary(AffineOp::Add, self, -rhs.into())
    }
}

impl<Rhs: Into<Self>> ops::Mul<Rhs> for AffineExpr {
    type Output = Self;

    fn mul(self, rhs: Rhs) -> Self {
        Self::binary(AffineOp::Mul, self, rhs.into())
    }
}

impl ops::Neg for AffineExpr {
    type Output = Self;

    fn neg(self) -> Self {
        Self::binary(AffineOp::Mul, self, Self::Constant(-1))
    }
}
