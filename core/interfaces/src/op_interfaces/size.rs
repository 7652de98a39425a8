//! Integer results and result shapes as expressions over an op's operands.

use tenure_ir::{AffineExpr, AffineOp, DYNAMIC, Mixed, Module, Op, Slice, Value};

use crate::Interface;

/// Affine expressions with more operators are not converted, which bounds the depth of an [`IndexExpr`].
const MAX_AFFINE_OPERATORS: usize = 64;

/// An operator on signed integers.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub enum IndexOp {
    /// `lhs + rhs`
    Add,
    /// `lhs - rhs`
    Sub,
    /// `lhs * rhs`
    Mul,
    /// `lhs / rhs`, rounded towards zero.
    TruncDiv,
    /// `lhs / rhs`, rounded down.
    FloorDiv,
    /// `lhs / rhs`, rounded up.
    CeilDiv,
    /// `lhs - rhs * floor(lhs / rhs)`, for a positive `rhs`.
    Mod,
    /// The smaller operand.
    Min,
    /// The larger operand.
    Max,
}

impl IndexOp {
    /// The result for two constants; `None` if it overflows or is undefined.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        match self {
            Self::Add => lhs.checked_add(rhs),
            Self::Sub => lhs.checked_sub(rhs),
            Self::Mul => lhs.checked_mul(rhs),
            Self::TruncDiv => lhs.checked_div(rhs),
            Self::FloorDiv => AffineOp::FloorDiv.apply(lhs, rhs),
            Self::CeilDiv => AffineOp::CeilDiv.apply(lhs, rhs),
            Self::Mod => AffineOp::Mod.apply(lhs, rhs),
            Self::Min => Some(lhs.min(rhs)),
            Self::Max => Some(lhs.max(rhs)),
        }
    }
}

impl From<AffineOp> for IndexOp {
    fn from(op: AffineOp) -> Self {
        match op {
            AffineOp::Add => Self::Add,
            AffineOp::Mul => Self::Mul,
            AffineOp::Mod => Self::Mod,
            AffineOp::FloorDiv => Self::FloorDiv,
            AffineOp::CeilDiv => Self::CeilDiv,
        }
    }
}

/// A signed integer expression over SSA values.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum IndexExpr {
    /// A constant.
    Constant(i64),
    /// A value of index or integer type.
    Value(Value),
    /// The size of one dimension of a ranked tensor or memref.
    Dim(Value, usize),
    /// An operator and its two operands.
    Binary(IndexOp, Box<[IndexExpr; 2]>),
    /// `[lhs, rhs, if_less, otherwise]`: `if_less` if `lhs < rhs`, else `otherwise`.
    SelectIfLess(Box<[IndexExpr; 4]>),
}

impl IndexExpr {
    /// `lhs op rhs`.
    pub fn binary(op: IndexOp, lhs: impl Into<Self>, rhs: impl Into<Self>) -> Self {
        Self::Binary(op, Box::new([lhs.into(), rhs.into()]))
    }

    /// Combines `operands` from left to right with `op`; `None` if there is no operand.
    pub fn reduce(op: IndexOp, operands: impl IntoIterator<Item = Self>) -> Option<Self> {
        operands.into_iter().reduce(|lhs, rhs| Self::binary(op, lhs, rhs))
    }

    /// The product of the dimensions `dims` of `shaped`; `None` if there are none.
    pub fn multiply_dims(ir: &Module, shaped: Value, dims: impl Iterator<Item = usize>) -> Option<Self> {
        Self::reduce(IndexOp::Mul, dims.filter_map(|dim| Self::dim(ir, shaped, dim)))
    }

    /// `if_true` if the `i1` value `condition` holds, else `if_false`.
    pub fn select(ir: &Module, condition: Value, if_true: Self, if_false: Self) -> Self {
        match ir.constant(condition).and_then(|constant| constant.as_bool(ir.ctx())) {
            Some(true) => if_true,
            Some(false) => if_false,
            // Sign extension turns `true` into -1.
            None => Self::SelectIfLess(Box::new([condition.into(), Self::Constant(0), if_true, if_false])),
        }
    }

    /// The size of dimension `dim` of the ranked value `shaped`: a constant if its type has one.
    pub fn dim(ir: &Module, shaped: Value, dim: usize) -> Option<Self> {
        match *ir.shape(shaped).get(dim)? {
            DYNAMIC => Some(Self::Dim(shaped, dim)),
            size => Some(Self::Constant(size)),
        }
    }

    /// The `results` of an affine map with `dim_count` dimensions, applied to `operands` and combined with `op`.
    /// Returns `None` if there is no result, or if the expression is very large.
    pub fn from_affine(
        op: IndexOp,
        results: &[AffineExpr],
        dim_count: u32,
        operands: &[Value],
    ) -> Option<Self> {
        let (dims, symbols) = operands.split_at_checked(dim_count as usize)?;
        let mut remaining_operators = MAX_AFFINE_OPERATORS.checked_sub(results.len())?;
        let mut convert_leaf = |leaf: &AffineExpr| match *leaf {
            AffineExpr::Dim(index) => dims.get(index as usize).copied().map(Self::Value),
            AffineExpr::Symbol(index) => symbols.get(index as usize).copied().map(Self::Value),
            _ => leaf.as_constant().map(Self::Constant),
        };
        let mut combine = |op: AffineOp, lhs: Option<Self>, rhs: Option<Self>| {
            remaining_operators = remaining_operators.checked_sub(1)?;
            Some(Self::binary(op.into(), lhs?, rhs?))
        };
        let converted = results.iter().map(|result| result.fold(&mut convert_leaf, &mut combine));
        Self::reduce(op, converted.collect::<Option<Vec<_>>>()?)
    }

    /// The value of the expression, if each leaf is a constant or the result of a constant op.
    pub fn to_constant(&self, ir: &Module) -> Option<i64> {
        match self {
            Self::Constant(constant) => Some(*constant),
            Self::Value(value) => ir.constant_int(*value),
            Self::Dim(..) => None,
            Self::Binary(op, operands) => {
                op.apply(operands[0].to_constant(ir)?, operands[1].to_constant(ir)?)
            }
            Self::SelectIfLess(operands) => {
                let [lhs, rhs, if_less, otherwise] = &**operands;
                if lhs.to_constant(ir)? < rhs.to_constant(ir)? { if_less } else { otherwise }.to_constant(ir)
            }
        }
    }

    /// Whether the expression is defined for all values of its leaves: each divisor is a positive constant.
    pub fn is_total(&self, ir: &Module) -> bool {
        use IndexOp::{CeilDiv, FloorDiv, Mod, TruncDiv};
        match self {
            Self::Constant(_) | Self::Value(_) | Self::Dim(..) => true,
            Self::Binary(TruncDiv | FloorDiv | CeilDiv | Mod, operands) => {
                operands[0].is_total(ir) && operands[1].to_constant(ir).is_some_and(|divisor| divisor > 0)
            }
            Self::Binary(_, operands) => operands.iter().all(|operand| operand.is_total(ir)),
            Self::SelectIfLess(operands) => operands.iter().all(|operand| operand.is_total(ir)),
        }
    }

    /// The expression as a constant or a single value, if it is either.
    pub fn to_mixed(&self, ir: &Module) -> Option<Mixed> {
        match (self.to_constant(ir), self) {
            (Some(constant), _) => Some(Mixed::Static(constant)),
            (None, Self::Value(value)) => Some(Mixed::Dynamic(*value)),
            (None, _) => None,
        }
    }
}

impl From<i64> for IndexExpr {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

impl From<Value> for IndexExpr {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Mixed> for IndexExpr {
    fn from(index: Mixed) -> Self {
        match index {
            Mixed::Static(constant) => Self::Constant(constant),
            Mixed::Dynamic(value) => Self::Value(value),
        }
    }
}

/// Describes an op that takes part in computing sizes. Without a model, its results are opaque symbols.
///
/// An expression may use only values that dominate the op, or that its regions yield.
pub trait SizeOpInterface: Send + Sync {
    /// The value of the single result of `op`, whose type is `index` or `i64`. The op must be defined wherever
    /// the expression is.
    fn result_value(&self, _ir: &Module, _op: Op) -> Option<IndexExpr> {
        None
    }

    /// The size of the dynamic dimension `dim` of `result`, a ranked tensor or memref result of `op`.
    fn result_dim(&self, _ir: &Module, _op: Op, _result: Value, _dim: usize) -> Option<IndexExpr> {
        None
    }

    /// The operand that has exactly the elements of the single result of `op`, in the same row-major order.
    fn reshaped_operand(&self, _ir: &Module, _op: Op) -> Option<Value> {
        None
    }

    /// Whether the result is the rank of a shaped value, and therefore small.
    fn is_rank_query(&self) -> bool {
        false
    }
}

impl Interface for dyn SizeOpInterface {
    const NAME: &'static str = "SizeOpInterface";
}

/// The model of an op whose operands are a shaped value and the index of a dimension, as in `memref.dim`.
pub struct DimOfOperand;

impl SizeOpInterface for DimOfOperand {
    fn result_value(&self, ir: &Module, op: Op) -> Option<IndexExpr> {
        let dim = usize::try_from(ir.constant_int(ir.operand(op, 1))?).ok()?;
        IndexExpr::dim(ir, ir.operand(op, 0), dim)
    }
}

/// The model of an op whose result has the shape of the operand at this index.
pub struct ShapeOfOperand(pub usize);

impl SizeOpInterface for ShapeOfOperand {
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        IndexExpr::dim(ir, ir.operand(op, self.0), dim)
    }
}

/// The model of an op whose operands from this index on are the dynamic sizes of its result.
pub struct DynamicSizeOperands(pub usize);

impl SizeOpInterface for DynamicSizeOperands {
    fn result_dim(&self, ir: &Module, op: Op, result: Value, dim: usize) -> Option<IndexExpr> {
        let dynamic_index = ir.shape(result)[..dim].iter().filter(|&&size| size == DYNAMIC).count();
        ir.operands(op).get(self.0 + dynamic_index).copied().map(IndexExpr::Value)
    }
}

/// The model of an op whose result is the [`Slice`] of operand 0, possibly without some unit dimensions.
pub struct SliceSizes;

impl SizeOpInterface for SliceSizes {
    fn result_dim(&self, ir: &Module, op: Op, result: Value, dim: usize) -> Option<IndexExpr> {
        let slice = Slice::of(ir, op);
        Some(slice.sizes[slice.kept_dims(ir.shape(result))?[dim]].into())
    }
}

/// The model of an op that lists the sizes of its result in an operand group and an `array<i64>` property.
pub struct MixedSizeList {
    /// The name of the operand group.
    pub group: &'static str,
    /// The name of the property.
    pub property: &'static str,
}

impl SizeOpInterface for MixedSizeList {
    fn result_dim(&self, ir: &Module, op: Op, _: Value, dim: usize) -> Option<IndexExpr> {
        ir.mixed_list(op, self.group, self.property).get(dim).map(|&size| size.into())
    }
}
