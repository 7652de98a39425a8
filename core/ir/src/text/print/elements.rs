//! The literals inside `dense<...>` and `sparse<...>`.

use super::Printer;
use crate::{Attr, AttrKind, DenseElements, Type};

/// Above this many elements, numbers are written in hexadecimal.
const MAX_DECIMAL_ELEMENTS: i64 = 100;

impl Printer<'_> {
    pub(super) fn print_sparse(&mut self, indices: Attr, values: Attr) {
        self.print_str("sparse<");
        if values.value_type(self.ctx).and_then(|ty| ty.element_count(self.ctx)) != Some(0) {
            // Indices are always printed as lists, since only their shape gives their count.
            if let Some(indices) = indices.as_dense(self.ctx) {
                self.print_nested_lists(indices.ty(), |printer, index| printer.print_number(indices, index));
            }
            self.print_str(", ");
            self.print_elements(values, false);
        }
        self.print_str(">");
    }

    pub(super) fn print_elements(&mut self, attr: Attr, allow_hexadecimal: bool) {
        let ctx = self.ctx;
        match &ctx[attr] {
            AttrKind::DenseStrings { values, .. } if values.len() == 1 => self.print_attribute(values[0]),
            AttrKind::DenseStrings { ty, values } if !values.is_empty() => {
                self.print_nested_lists(*ty, |printer, index| printer.print_attribute(values[index]));
            }
            AttrKind::DenseElements(dense) if dense.is_splat() => self.print_number(dense, 0),
            AttrKind::DenseElements(dense) if dense.data().byte_count() > 0 => {
                let element = dense.ty().element_or_self(ctx);
                // The releases of MLIR disagree on the hexadecimal form of `i1` elements.
                let matches_mlir_storage =
                    element.as_complex(ctx).unwrap_or(element).bit_width(ctx) > Some(1);
                if allow_hexadecimal
                    && matches_mlir_storage
                    && dense.ty().element_count(ctx) > Some(MAX_DECIMAL_ELEMENTS)
                {
                    self.print_str("\"0x");
                    self.out.splice(dense.data().digits());
                    self.print_str("\"");
                } else {
                    self.print_nested_lists(dense.ty(), |printer, index| printer.print_number(dense, index));
                }
            }
            _ => {}
        }
    }

    fn print_number(&mut self, dense: &DenseElements, index: usize) {
        let element = dense.element(self.ctx, index);
        let Some(&[real, imaginary]) = element.as_array(self.ctx) else {
            return self.print_attribute_without_type(element);
        };
        self.print_str("(");
        self.print_attribute_without_type(real);
        self.print_str(",");
        self.print_attribute_without_type(imaginary);
        self.print_str(")");
    }

    /// Prints each element of `ty` by its row-major index, in one level of brackets for each dimension.
    fn print_nested_lists(&mut self, ty: Type, mut element: impl FnMut(&mut Self, usize)) {
        let shape = ty.shape(self.ctx).unwrap_or_default();
        let outer_sizes = &shape[..shape.iter().position(|&size| size == 0).unwrap_or(shape.len())];
        let list_lengths = outer_sizes.iter().rev().scan(1, |length, &size| {
            *length *= size as usize;
            Some(*length)
        });
        let boundaries =
            |index: usize| list_lengths.clone().take_while(|&length| index.is_multiple_of(length)).count();
        self.print_list(0..list_lengths.clone().last().unwrap_or(1), |printer, index| {
            for _ in 0..boundaries(index) {
                printer.print_str("[");
            }
            if outer_sizes.len() < shape.len() {
                printer.print_str("[]")
            } else {
                element(printer, index)
            }
            for _ in 0..boundaries(index + 1) {
                printer.print_str("]");
            }
        });
    }
}
