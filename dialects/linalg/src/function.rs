//! The scalar functions and conversions that named ops are made of.

use tenure_ir::def::OpDef;
use tenure_ir::{Context, OpType, Type};
use {tenure_arith as arith, tenure_complex as complex, tenure_math as math};

tenure_ir::enum_property! {
    /// How a named op reads the integers that it converts.
    pub enum Cast in Dialect("linalg.type_fn<") { Signed = "cast_signed", Unsigned = "cast_unsigned" }

    /// A function of one, two or three scalars.
    pub enum Function in Dialect("linalg.elementwise_kind<") {
        Exp = "exp", Log = "log", Abs = "abs", Ceil = "ceil", Floor = "floor", NegF = "negf",
        Reciprocal = "reciprocal", Round = "round", Sqrt = "sqrt", Rsqrt = "rsqrt", Square = "square",
        Tanh = "tanh", Erf = "erf", Sin = "sin", Cos = "cos", Tan = "tan", Acos = "acos", Acosh = "acosh",
        Asin = "asin", Asinh = "asinh", Atan = "atan", Atanh = "atanh", Log10 = "log10", Log1p = "log1p", Log2 = "log2",
        Add = "add", Sub = "sub", Mul = "mul", Div = "div", DivUnsigned = "div_unsigned",
        MaxSigned = "max_signed", MinSigned = "min_signed", MaxUnsigned = "max_unsigned",
        MinUnsigned = "min_unsigned", PowF = "powf",
        Select = "select",
    }
}

impl Function {
    /// How many scalars it takes.
    pub fn arity(self) -> usize {
        1 + usize::from(self as u8 >= Function::Add as u8) + usize::from(self == Function::Select)
    }

    /// The op that computes it on scalars of type `ty`, if there is one.
    pub(crate) fn op(self, ctx: &Context, ty: Type) -> Option<&'static OpDef> {
        use Function::*;
        let float = ty.is_float(ctx);
        let complex = ty.as_complex(ctx).is_some();
        let bool = ty == Type::I1;
        let integer = ty.is_integer(ctx) && ty != Type::INDEX;
        Some(match self {
            Select => arith::SelectOp::DEF,
            Exp if float => math::ExpOp::DEF,
            Log if float => math::LogOp::DEF,
            Abs if float => math::AbsFOp::DEF,
            Ceil if float => math::CeilOp::DEF,
            Floor if float => math::FloorOp::DEF,
            NegF if float => arith::NegFOp::DEF,
            Round if float => math::RoundOp::DEF,
            Sqrt if float => math::SqrtOp::DEF,
            Rsqrt if float => math::RsqrtOp::DEF,
            Tanh if float => math::TanhOp::DEF,
            Erf if float => math::ErfOp::DEF,
            Sin if float => math::SinOp::DEF,
            Cos if float => math::CosOp::DEF,
            Tan if float => math::TanOp::DEF,
            Acos if float => math::AcosOp::DEF,
            Acosh if float => math::AcoshOp::DEF,
            Asin if float => math::AsinOp::DEF,
            Asinh if float => math::AsinhOp::DEF,
            Atan if float => math::AtanOp::DEF,
            Atanh if float => math::AtanhOp::DEF,
            Log10 if float => math::Log10Op::DEF,
            Log1p if float => math::Log1pOp::DEF,
            Log2 if float => math::Log2Op::DEF,
            PowF if float => math::PowFOp::DEF,
            Add if float => arith::AddFOp::DEF,
            Sub if float => arith::SubFOp::DEF,
            Mul | Square if float => arith::MulFOp::DEF,
            Div | Reciprocal if float => arith::DivFOp::DEF,
            MaxSigned if float => arith::MaximumFOp::DEF,
            MinSigned if float => arith::MinimumFOp::DEF,
            Add if complex => complex::AddOp::DEF,
            Sub if complex => complex::SubOp::DEF,
            Mul if complex => complex::MulOp::DEF,
            Div if complex => complex::DivOp::DEF,
            Add if bool => arith::OrIOp::DEF,
            Mul if bool => arith::AndIOp::DEF,
            Sub | Div | DivUnsigned | MaxUnsigned | MinUnsigned if bool => return None,
            Add if integer => arith::AddIOp::DEF,
            Sub if integer => arith::SubIOp::DEF,
            Mul if integer => arith::MulIOp::DEF,
            Div if integer => arith::DivSIOp::DEF,
            DivUnsigned if integer => arith::DivUIOp::DEF,
            MaxSigned if integer => arith::MaxSIOp::DEF,
            MinSigned if integer => arith::MinSIOp::DEF,
            MaxUnsigned if integer => arith::MaxUIOp::DEF,
            MinUnsigned if integer => arith::MinUIOp::DEF,
            _ => return None,
        })
    }
}
