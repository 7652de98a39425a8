//! The generator's model of values and types. Each displays in MLIR syntax.

use std::fmt::{self, Display, Formatter};

/// The name of an SSA value, a block or a symbol: a prefix and a number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Name(pub(crate) &'static str, pub(crate) usize);

impl Display for Name {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(self.0)?;
        self.1.fmt(f)
    }
}

/// An offset, a size or a stride that is either a literal or an SSA value.
#[derive(Clone, Copy)]
pub(crate) enum Mixed {
    Static(usize),
    Dynamic(Name),
}

impl Display for Mixed {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Static(value) => value.fmt(f),
            Self::Dynamic(name) => name.fmt(f),
        }
    }
}

/// An element type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Element {
    /// A signless integer of this bit width.
    Integer(u8),
    /// `f32` or `f64`.
    Float(u8),
}

impl Element {
    /// The element types that programs use.
    pub const ALL: [Self; 6] = [
        Self::Integer(32),
        Self::Float(32),
        Self::Integer(8),
        Self::Integer(64),
        Self::Float(64),
        Self::Integer(16),
    ];

    /// The text that follows the digits of an integral literal of this type.
    pub(crate) fn literal_suffix(self) -> &'static str {
        if matches!(self, Self::Float(_)) { ".0" } else { "" }
    }

    pub(crate) fn byte_size(self) -> usize {
        let (Self::Integer(width) | Self::Float(width)) = self;
        usize::from(width / 8)
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Integer(width) => write!(f, "i{width}"),
            Self::Float(width) => write!(f, "f{width}"),
        }
    }
}

/// A dimension. The generator knows the size of a dynamic dimension too, which keeps accesses in bounds.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Dim {
    /// The size at run time.
    pub size: usize,
    /// Whether the type has `?` for this dimension.
    pub dynamic: bool,
}

impl Dim {
    /// A static dimension.
    pub fn fixed(size: usize) -> Self {
        Self { size, dynamic: false }
    }
}

impl Display for Dim {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.dynamic { f.write_str("?") } else { self.size.fmt(f) }
    }
}

/// The kind of a shaped type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Container {
    /// `tensor`.
    Tensor,
    /// `memref`, with the identity layout.
    Memref,
    /// `vector`.
    Vector,
}

/// A ranked shaped type, with its run-time sizes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ShapedType {
    /// The kind of type.
    pub container: Container,
    /// The element type.
    pub element: Element,
    rank: usize,
    dims: [Dim; Self::MAX_RANK],
}

impl ShapedType {
    /// The maximum number of dimensions.
    pub const MAX_RANK: usize = 3;

    /// Creates a tensor type with at most [`Self::MAX_RANK`] dimensions.
    pub fn new(element: Element, dims: impl IntoIterator<Item = Dim>) -> Self {
        let mut ty = Self { container: Container::Tensor, element, rank: 0, dims: Default::default() };
        for dim in dims {
            ty.dims[ty.rank] = dim;
            ty.rank += 1;
        }
        ty
    }

    /// The dimensions.
    pub fn dims(&self) -> &[Dim] {
        &self.dims[..self.rank]
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The number of elements at run time.
    pub fn element_count(&self) -> usize {
        self.dims().iter().map(|dim| dim.size).product()
    }

    /// Whether every dimension is static.
    pub fn is_static(&self) -> bool {
        self.dims().iter().all(|dim| !dim.dynamic)
    }

    /// Whether this is a memref type.
    pub fn is_memref(&self) -> bool {
        self.container == Container::Memref
    }

    /// The same type with every dimension static.
    pub fn to_static(mut self) -> Self {
        for dim in &mut self.dims {
            dim.dynamic = false;
        }
        self
    }

    /// The tensor type of the same shape.
    pub fn to_tensor(self) -> Self {
        Self { container: Container::Tensor, ..self }
    }

    /// The memref type of the same shape.
    pub fn to_memref(self) -> Self {
        Self { container: Container::Memref, ..self }
    }

    /// The vector type of the same run-time shape.
    pub fn to_vector(self) -> Self {
        Self { container: Container::Vector, ..self.to_static() }
    }

    /// The same type with dimension `axis` replaced by `dim`.
    pub fn with_dim(mut self, axis: usize, dim: Dim) -> Self {
        self.dims[axis] = dim;
        self
    }

    /// The same shape with another element type.
    pub fn with_element(self, element: Element) -> Self {
        Self { element, ..self }
    }
}

impl Display for ShapedType {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(match self.container {
            Container::Tensor => "tensor<",
            Container::Memref => "memref<",
            Container::Vector => "vector<",
        })?;
        for dim in self.dims() {
            dim.fmt(f)?;
            f.write_str("x")?;
        }
        self.element.fmt(f)?;
        f.write_str(">")
    }
}

/// A tensor or a buffer. It displays as its name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ShapedValue {
    /// The SSA name.
    pub name: Name,
    /// The type.
    pub ty: ShapedType,
    /// Whether every element is initialized. An uninitialized tensor may only be used as a destination.
    pub is_initialized: bool,
}

impl ShapedValue {
    /// Creates a value whose elements are all initialized.
    pub fn new(name: Name, ty: ShapedType) -> Self {
        Self { name, ty, is_initialized: true }
    }
}

impl Display for ShapedValue {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.name.fmt(f)
    }
}
