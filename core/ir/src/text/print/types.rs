//! Types.

use super::Printer;
use crate::{Attr, DYNAMIC, Signedness, Type, TypeKind};

impl Printer<'_> {
    pub(super) fn format_type(&mut self, ty: Type) {
        match &self.ctx[ty] {
            TypeKind::Index => self.print_str("index"),
            TypeKind::None => self.print_str("none"),
            TypeKind::Float(kind) => self.print_str(kind.name()),
            TypeKind::Integer { width, signedness } => {
                self.print_str(match signedness {
                    Signedness::Signless => "i",
                    Signedness::Signed => "si",
                    Signedness::Unsigned => "ui",
                });
                self.print_int((*width).into());
            }
            TypeKind::Complex(part) => self.print_container("complex<", &[], *part, None, None),
            TypeKind::Tuple(parts) => self.print_types_between("tuple<", parts, ">"),
            TypeKind::Function(function) => self.print_function_type(&function.inputs, &function.results),
            TypeKind::Tensor(tensor) => {
                self.print_container("tensor<", &tensor.shape, tensor.element, tensor.encoding, None)
            }
            TypeKind::UnrankedTensor(element) => self.print_container("tensor<*x", &[], *element, None, None),
            TypeKind::MemRef(memref) => {
                self.print_container("memref<", &memref.shape, memref.element, memref.layout, memref.space)
            }
            TypeKind::UnrankedMemRef { element, space } => {
                self.print_container("memref<*x", &[], *element, None, *space)
            }
            TypeKind::Vector(vector) => {
                self.print_str("vector<");
                for (&size, &scalable) in vector.shape.iter().zip(&vector.scalable) {
                    self.print_str(if scalable { "[" } else { "" });
                    self.print_int(size);
                    self.print_str(if scalable { "]x" } else { "x" });
                }
                self.print_type(vector.element);
                self.print_str(">");
            }
            TypeKind::Dialect(text) => {
                self.print_str("!");
                self.print_str(text);
            }
        }
    }

    fn print_container(
        &mut self,
        open: &str,
        shape: &[i64],
        element: Type,
        layout: Option<Attr>,
        space: Option<Attr>,
    ) {
        self.print_str(open);
        for &size in shape {
            self.print_size(size);
            self.print_str("x");
        }
        self.print_type(element);
        if let Some(layout) = layout {
            self.print_str(", ");
            self.print_attribute(layout);
        }
        if let Some(space) = space {
            self.print_str(", ");
            self.print_attribute_without_default_type(space);
        }
        self.print_str(">");
    }

    /// Prints a size, a stride or an offset: a number, or `?` for [`DYNAMIC`].
    pub fn print_size(&mut self, size: i64) {
        if size == DYNAMIC { self.print_str("?") } else { self.print_int(size) }
    }

    fn print_types_between(&mut self, open: &str, types: &[Type], close: &str) {
        self.print_str(open);
        self.print_list(types.iter().copied(), Self::print_type);
        self.print_str(close);
    }

    /// Prints `(inputs) -> results`.
    pub fn print_function_type(&mut self, inputs: &[Type], results: &[Type]) {
        self.print_types_between("(", inputs, ") -> ");
        self.print_function_results(results);
    }

    /// Prints what follows `->`, in parentheses unless it is a single type that needs none.
    pub fn print_function_results(&mut self, results: &[Type]) {
        match *results {
            [only] if only.as_function(self.ctx).is_none() => self.print_type(only),
            _ => self.print_types_between("(", results, ")"),
        }
    }
}
