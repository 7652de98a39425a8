//! Logic shared by the ops on tensors, memrefs and vectors: indices, sizes, slices and reshapes.

mod reassociation;
mod slice;

pub use reassociation::Reassociation;
pub use slice::{KeptDims, kept_dims};

use crate::def::TypeRule;
use crate::{Context, DYNAMIC, Mixed, Module, Op, Result, Shape, Type, Value, are_shapes_compatible, ensure};

/// The sum of two sizes, strides or offsets; [`DYNAMIC`] if either is, or if it does not fit.
pub fn static_sum(lhs: i64, rhs: i64) -> i64 {
    if lhs == DYNAMIC || rhs == DYNAMIC { DYNAMIC } else { lhs.checked_add(rhs).unwrap_or(DYNAMIC) }
}

/// The product of two sizes, strides or offsets; [`DYNAMIC`] if it is not known, or does not fit.
pub fn static_product(lhs: i64, rhs: i64) -> i64 {
    match (lhs, rhs) {
        (0, _) | (_, 0) => 0,
        (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
        _ => lhs.checked_mul(rhs).unwrap_or(DYNAMIC),
    }
}

/// The known entries of a list, with [`DYNAMIC`] for the others.
#[inline(always)] // Avoids a store-forwarding stall when the result is moved.
pub fn static_entries(list: &[Mixed]) -> Shape {
    let mut entries = Shape::new();
    for entry in list.iter() {
        entries.push(entry.as_static().unwrap_or(DYNAMIC));
    }
    entries
}

/// Whether two types have compatible shapes. An unranked type is compatible with any shape.
pub fn have_compatible_shapes(ctx: &Context, first: Type, second: Type) -> bool {
    first.shape(ctx).zip(second.shape(ctx)).is_none_or(|(first, second)| are_shapes_compatible(first, second))
}

/// A tensor or a memref that lists sizes: of rank one, with integers or indices in it.
pub const SIZE_LIST: TypeRule = TypeRule::new("a list of integers or indices", |ctx, ty| {
    ty.rank(ctx) == Some(1) && crate::def::rules::INTEGER_OR_INDEX.accepts(ctx, ty.element_or_self(ctx))
});

crate::properties! {
    /// An alignment in bytes.
    pub Alignment<'c>: i64 = "an i64 that is a power of two",
        get |ctx, attr| attr.as_int(ctx)
            .filter(|&bytes| bytes > 0 && bytes.count_ones() == 1 && attr.value_type(ctx) == Some(Type::I64)),
        or 1, {
        fn parse(parser: &mut crate::text::Parser) -> Result<crate::Attr> {
            parser.parse_attribute_of_type(Type::I64)
        }

        fn print(printer: &mut crate::text::Printer, attr: crate::Attr) {
            printer.print_attribute_without_type(attr);
        }
    }
}

impl Module<'_> {
    /// The element type of a shaped value, or else its own type.
    pub fn element_type(&self, value: Value) -> Type {
        self.ty(value).element_or_self(self.ctx())
    }

    /// Verifies that there is one index for each dimension of `shaped`.
    pub fn verify_indices(&self, op: Op, shaped: Value, indices: &[Value]) -> Result {
        let expected = self.shape(shaped).len();
        let found = indices.len();
        ensure!(self, op, found == expected, "requires {expected} indices, not {found}");
        Ok(())
    }

    /// Verifies that there is one size for each dynamic dimension of `shaped`.
    pub fn verify_dynamic_sizes(&self, op: Op, shaped: Value, sizes: &[Value]) -> Result {
        let expected = self.shape(shaped).iter().filter(|&&size| size == DYNAMIC).count();
        ensure!(self, op, sizes.len() == expected, "requires {expected} dynamic sizes, not {}", sizes.len());
        Ok(())
    }

    /// Verifies that two values have the same element type.
    pub fn verify_same_elements(&self, op: Op, first: Value, second: Value) -> Result {
        let ctx = self.ctx();
        let first = self.element_type(first);
        let second = self.element_type(second);
        ensure!(
            self,
            op,
            first == second,
            "has mismatched element types {} and {}",
            first.display(ctx),
            second.display(ctx)
        );
        Ok(())
    }

    /// Verifies that two values have the same element type and compatible shapes.
    pub fn verify_same_contents(&self, op: Op, first: Value, second: Value) -> Result {
        self.verify_same_elements(op, first, second)?;
        let ctx = self.ctx();
        let first = self.ty(first);
        let second = self.ty(second);
        let are_compatible = have_compatible_shapes(ctx, first, second);
        ensure!(
            self,
            op,
            are_compatible,
            "has incompatible shapes in {} and {}",
            first.display(ctx),
            second.display(ctx)
        );
        Ok(())
    }

    /// Verifies that `value` has the inferred type `expected`.
    pub fn verify_inferred_type(&self, op: Op, value: Value, expected: Type) -> Result {
        let ctx = self.ctx();
        let found = self.ty(value);
        ensure!(
            self,
            op,
            found == expected,
            "requires the type {}, not {}",
            expected.display(ctx),
            found.display(ctx)
        );
        Ok(())
    }

    /// Verifies an op that reshapes its first operand to the sizes in its second operand.
    pub fn verify_reshape_to_list(&self, op: Op) -> Result {
        let result = self.result(op, 0);
        self.verify_same_elements(op, self.operand(op, 0), result)?;
        let size_count = self.shape(self.operand(op, 1))[0];
        let is_valid = self.ty(result).rank(self.ctx()).is_none_or(|rank| rank as i64 == size_count);
        ensure!(self, op, is_valid, "requires a shape operand whose static length is the rank of its result");
        Ok(())
    }
}
