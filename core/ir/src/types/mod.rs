//! The builtin types, and their constructors.

mod float;
mod layout;
mod query;

use std::iter::repeat_n;

use smallvec::SmallVec;

pub use float::FloatKind;
pub(crate) use query::Family;

use crate::interner::{handle, id_at};
use crate::{AffineMap, Attr, Context};

/// A size, stride or offset that is known only at run time: `?` in text.
pub const DYNAMIC: i64 = i64::MIN;

/// The sizes or the strides of a shaped type.
pub type Shape = SmallVec<i64, 4>;

handle! {
    /// An interned type. `ctx[ty]` is its [`TypeKind`].
    Type
}

macro_rules! predefined_types {
    ($($index:literal $name:ident $text:literal $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self(id_at($index));)*
            pub(crate) const PREDEFINED: [(Self, TypeKind); [$($index),*].len()] = [$((Self::$name, $kind)),*];

            /// The constant that is called `text`.
            #[inline]
            pub(crate) fn predefined(text: &str) -> Option<Self> {
                match text {
                    $($text => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

predefined_types! {
    0 INDEX "index" TypeKind::Index;
    1 I1 "i1" TypeKind::signless(1);
    2 I8 "i8" TypeKind::signless(8);
    3 I16 "i16" TypeKind::signless(16);
    4 I32 "i32" TypeKind::signless(32);
    5 I64 "i64" TypeKind::signless(64);
    6 F16 "f16" TypeKind::Float(FloatKind::F16);
    7 BF16 "bf16" TypeKind::Float(FloatKind::BF16);
    8 F32 "f32" TypeKind::Float(FloatKind::F32);
    9 F64 "f64" TypeKind::Float(FloatKind::F64);
    10 NONE "none" TypeKind::None;
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    /// `index`
    Index,
    /// `i32`, `si8`, `ui16`
    Integer {
        /// The number of bits.
        width: u32,
        /// How the top bit is read.
        signedness: Signedness,
    },
    /// `f32`, `bf16`
    Float(FloatKind),
    /// `none`
    None,
    /// `complex<f32>`
    Complex(Type),
    /// `tuple<i32, f32>`
    Tuple(Box<[Type]>),
    /// `(i32) -> f32`
    Function(FunctionType),
    /// `tensor<4x?xf32>`
    Tensor(TensorType),
    /// `tensor<*xf32>`
    UnrankedTensor(Type),
    /// `memref<4x?xf32>`
    MemRef(MemRefType),
    /// `memref<*xf32>`
    UnrankedMemRef {
        /// The element type.
        element: Type,
        /// The memory space; `None` is the default one.
        space: Option<Attr>,
    },
    /// `vector<4x[8]xf32>`
    Vector(VectorType),
    /// A type of another dialect, as its text after the `!`, with aliases expanded.
    Dialect(Box<str>),
}

impl TypeKind {
    const fn signless(width: u32) -> Self {
        Self::Integer { width, signedness: Signedness::Signless }
    }
}

/// How an integer type reads its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each op decides.
    Signless,
    /// `si32`
    Signed,
    /// `ui32`
    Unsigned,
}

/// The type of a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The argument types.
    pub inputs: Box<[Type]>,
    /// The result types.
    pub results: Box<[Type]>,
}

/// A ranked tensor type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TensorType {
    /// The sizes.
    pub shape: Shape,
    /// The element type.
    pub element: Type,
    /// The attribute after the element type.
    pub encoding: Option<Attr>,
}

/// A ranked memref type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType {
    /// The sizes.
    pub shape: Shape,
    /// The element type.
    pub element: Type,
    /// A strided layout or an affine map; `None` is the identity.
    pub layout: Option<Attr>,
    /// The memory space; `None` is the default one.
    pub space: Option<Attr>,
}

/// A vector type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// The sizes, all positive.
    pub shape: Shape,
    /// For each dimension, whether its size is multiplied by a run-time factor.
    pub scalable: SmallVec<bool, 8>,
    /// The element type.
    pub element: Type,
}

impl VectorType {
    /// Whether any dimension is scalable.
    pub fn is_scalable(&self) -> bool {
        self.scalable.contains(&true)
    }
}

impl Context {
    /// The signless integer type of `width` bits.
    pub fn integer_type(&self, width: u32) -> Type {
        self.intern_type(TypeKind::signless(width))
    }

    /// A ranked tensor type without an encoding.
    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Type {
        self.intern_type(TypeKind::Tensor(TensorType { shape: Shape::from(shape), element, encoding: None }))
    }

    /// A ranked memref type. An identity map counts as no layout, and space 0 as no space.
    pub fn memref_type(
        &self,
        shape: &[i64],
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    ) -> Type {
        let layout = layout.filter(|layout| !layout.as_affine_map(self).is_some_and(AffineMap::is_identity));
        let shape = Shape::from(shape);
        let space = self.explicit_space(space);
        self.intern_type(TypeKind::MemRef(MemRefType { shape, element, layout, space }))
    }

    /// An unranked memref type. Space 0 counts as no space.
    pub fn unranked_memref_type(&self, element: Type, space: Option<Attr>) -> Type {
        self.intern_type(TypeKind::UnrankedMemRef { element, space: self.explicit_space(space) })
    }

    fn explicit_space(&self, space: Option<Attr>) -> Option<Attr> {
        space.filter(|space| space.as_int(self) != Some(0))
    }

    /// A vector type with no scalable dimension.
    pub fn vector_type(&self, shape: &[i64], element: Type) -> Type {
        let scalable = SmallVec::from_iter(repeat_n(false, shape.len()));
        self.intern_type(TypeKind::Vector(VectorType { shape: Shape::from(shape), scalable, element }))
    }

    /// A function type.
    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeKind::Function(FunctionType { inputs: inputs.into(), results: results.into() }))
    }

    /// The dialect type with the syntax `!text`.
    pub fn dialect_type(&self, text: &str) -> Type {
        self.intern_type(TypeKind::Dialect(text.into()))
    }
}

/// Whether two shapes can be the same at run time: one rank, and equal sizes where both are known.
pub fn are_shapes_compatible(first: &[i64], second: &[i64]) -> bool {
    first.len() == second.len()
        && first.iter().zip(second).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
}
