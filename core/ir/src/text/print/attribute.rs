//! Attributes.

use super::{AliasKind, Printer};
use crate::{Attr, AttrKind, DenseArray, FloatKind, Ident, Type};

impl Printer<'_> {
    pub(super) fn format_attribute(&mut self, attr: Attr) {
        self.print_attribute_without_type(attr);
        // `true` and `false` imply their type.
        if let Some(ty) = attr.value_type(self.ctx)
            && ty != Type::NONE
            && attr.as_bool(self.ctx).is_none()
        {
            self.print_str(" : ");
            self.print_type(ty);
        }
    }

    /// Prints an attribute, leaving out a type that the parser would assume.
    pub(super) fn print_attribute_without_default_type(&mut self, attr: Attr) {
        match self.ctx[attr] {
            AttrKind::Integer { ty: Type::I64, value } => self.print_int(value),
            _ => self.print_attribute(attr),
        }
    }

    /// Prints an attribute without its `: type`.
    pub fn print_attribute_without_type(&mut self, attr: Attr) {
        let ctx = self.ctx;
        match &ctx[attr] {
            AttrKind::Unit => self.print_str("unit"),
            AttrKind::Integer { ty: Type::I1, value } => self.print_bool(*value != 0),
            AttrKind::Integer { value, .. } => self.print_int(*value),
            AttrKind::WideInteger { value, .. } => self.print_display(value),
            AttrKind::Float { ty, bits } => {
                self.print_float(ty.as_float(ctx).unwrap_or(FloatKind::F64), *bits)
            }
            AttrKind::String { bytes, .. } => self.print_string(bytes),
            AttrKind::Type(ty) => self.print_type(*ty),
            AttrKind::Array(elements) => {
                self.print_str("[");
                self.print_list(elements.iter().copied(), Self::print_attribute_without_default_type);
                self.print_str("]");
            }
            AttrKind::Dictionary(entries) => self.print_dictionary_entries(entries),
            AttrKind::SymbolRef { root, nested } => {
                self.print_symbol_name(&ctx[*root]);
                for &name in nested {
                    self.print_str("::");
                    self.print_symbol_name(&ctx[name]);
                }
            }
            AttrKind::DenseArray(array) => self.print_dense_array(array),
            AttrKind::DenseElements(_) | AttrKind::DenseStrings { .. } => {
                self.print_str("dense<");
                self.print_elements(attr, true);
                self.print_str(">");
            }
            AttrKind::SparseElements { indices, values, .. } => self.print_sparse(*indices, *values),
            AttrKind::DenseResource { name, .. } => {
                self.print_str("dense_resource<");
                self.print_name(&ctx[*name]);
                self.print_str(">");
            }
            AttrKind::AffineMap(map) => {
                self.print_aliased(attr, AliasKind::Map, |printer| printer.print_affine_map(map))
            }
            AttrKind::IntegerSet(set) => {
                self.print_aliased(attr, AliasKind::Set, |printer| printer.print_integer_set(set))
            }
            AttrKind::Strided(layout) => {
                self.print_str("strided<[");
                self.print_list(layout.strides.iter().copied(), Self::print_size);
                self.print_str("]");
                if layout.offset != 0 {
                    self.print_str(", offset: ");
                    self.print_size(layout.offset);
                }
                self.print_str(">");
            }
            AttrKind::Distinct { id, referenced } => {
                self.print_display(format_args!("distinct[{id}]<"));
                if *referenced != Attr::UNIT {
                    self.print_attribute(*referenced);
                }
                self.print_str(">");
            }
            AttrKind::Location(kind) => {
                self.print_aliased(attr, AliasKind::Location, |printer| printer.format_location(kind))
            }
            AttrKind::Dialect { text, .. } => {
                self.print_str("#");
                self.print_str(text);
            }
        }
    }

    /// Prints `{name = value, flag}`, in the order given.
    pub fn print_dictionary_entries(&mut self, entries: &[(Ident, Attr)]) {
        self.print_str("{");
        self.print_list(entries, |printer, &(name, value)| {
            printer.print_named_attribute(&printer.ctx[name], value)
        });
        self.print_str("}");
    }

    /// Prints one entry of a dictionary.
    pub fn print_named_attribute(&mut self, name: &str, value: Attr) {
        self.print_name(name);
        if value != Attr::UNIT {
            self.print_str(" = ");
            self.print_attribute(value);
        }
    }

    fn print_bool(&mut self, value: bool) {
        self.print_str(if value { "true" } else { "false" });
    }

    fn print_dense_array(&mut self, array: &DenseArray) {
        match array {
            DenseArray::Bool(values) => self.print_typed_list(Type::I1, values, Self::print_bool),
            DenseArray::I32(values) => {
                self.print_typed_list(Type::I32, values, |printer, value| printer.print_int(value.into()))
            }
            DenseArray::I64(values) => self.print_typed_list(Type::I64, values, Self::print_int),
            DenseArray::Other(ty, values) if ty.bit_width(self.ctx) == Some(1) => {
                self.print_typed_list(*ty, values, |printer, bit| {
                    printer.print_bool(bit.as_int(printer.ctx) != Some(0))
                });
            }
            DenseArray::Other(ty, values) => {
                self.print_typed_list(*ty, values, Self::print_attribute_without_type)
            }
        }
    }

    fn print_typed_list<T: Copy>(&mut self, ty: Type, values: &[T], print: impl FnMut(&mut Self, T)) {
        self.print_str("array<");
        self.print_type(ty);
        self.print_str(if values.is_empty() { "" } else { ": " });
        self.print_list(values.iter().copied(), print);
        self.print_str(">");
    }

    /// Prints the first form that round-trips to `bits`: 7, 9 or 17 significant digits, or else hexadecimal.
    fn print_float(&mut self, kind: FloatKind, bits: u128) {
        let value = kind.decode(bits);
        let precisions: &[usize] = if value.is_finite() { &[6, 8, 16] } else { &[] };
        let exact = precisions
            .iter()
            .map(|&decimals| format!("{value:.decimals$e}"))
            .find(|text| text.parse().is_ok_and(|read| kind.encode(read) == bits));
        let Some((digits, exponent)) = exact.as_deref().and_then(|text| text.split_once('e')) else {
            return self.print_display(format_args!("0x{bits:X}"));
        };
        let (sign, exponent) =
            exponent.strip_prefix('-').map_or(("e+", exponent), |exponent| ("e-", exponent));
        for piece in [digits, sign, if exponent.len() < 2 { "0" } else { "" }, exponent] {
            self.print_str(piece);
        }
    }
}
