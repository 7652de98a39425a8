//! The interfaces of a dialect's own types. Add their models with [`add_general`](crate::RegistryBuilder::add_general).

use tenure_ir::{Builder, Context, Diagnostic, Location, Result, Type, Value};

use crate::{Interface, Registry};

/// Makes a dialect's type bufferize as a tensor does.
pub trait TensorLikeInterface: Send + Sync {
    /// The type of a new buffer for values of `ty`, if that is one of this model's types.
    fn buffer_type(&self, ctx: &Context, ty: Type) -> Option<Type>;

    /// Builds a copy of a buffer whose type is this model's own. It is not called for memrefs.
    fn duplicate(&self, _b: &mut Builder, _buffer: Value) -> Option<Value> {
        None
    }
}

impl Interface for dyn TensorLikeInterface {
    const NAME: &'static str = "TensorLikeInterface";
}

/// Allows a dialect's type as the element type of a memref.
pub trait MemRefElementTypeInterface: Send + Sync {
    /// Whether the dialect type `ty` implements MLIR's interface of this name.
    fn is_memref_element(&self, ctx: &Context, ty: Type) -> bool;
}

impl Interface for dyn MemRefElementTypeInterface {
    const NAME: &'static str = "MemRefElementTypeInterface";
}

/// Returns an error at `location` if `ty` is a tensor whose element type a memref cannot have.
#[inline]
pub fn verify_element_type(registry: &Registry, ctx: &Context, ty: Type, location: Location) -> Result {
    let Some(element) = ty.element(ctx) else { return Ok(()) };
    let Some(text) = element.as_dialect(ctx) else { return Ok(()) };
    let mut models = registry.table::<dyn MemRefElementTypeInterface>().general();
    // `!ptr.ptr` is the only such type of MLIR's own dialects.
    if !ty.is_tensor(ctx)
        || text.starts_with("ptr.ptr<")
        || models.any(|model| model.is_memref_element(ctx, element))
    {
        return Ok(());
    }
    let message = format!(
        "cannot bufferize {}: a memref cannot have the element type {}; convert it to its storage type first",
        ty.display(ctx),
        element.display(ctx)
    );
    Err(Diagnostic::error(location, message))
}
