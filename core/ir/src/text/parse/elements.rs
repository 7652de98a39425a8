//! `dense`, `sparse` and `dense_resource`.
//!
//! A literal precedes the type that determines how to parse it, so the parser skips it, parses the type and
//! backtracks. A hexadecimal literal is scanned once for its end, and never decoded.

use std::ops::Range;

use super::{Parser, error_at};
use crate::attrs::{push_scalar, storage_bytes};
use crate::{Attr, AttrKind, Blob, Result, Shape, Type};

/// The elements of a literal in row-major order: numbers in their stored form, or strings.
#[derive(Default)]
struct Elements {
    bytes: Vec<u8>,
    strings: Vec<Attr>,
}

impl Parser<'_, '_> {
    pub(super) fn parse_dense(&mut self, ty: Option<Type>) -> Result<Attr> {
        self.expect("<")?;
        let literal = self.skip_literal()?;
        self.expect(">")?;
        let ty = self.parse_elements_type(ty)?;
        self.parse_literal(literal, ty.element_or_self(self.ctx), |_| ty)
    }

    pub(super) fn parse_sparse(&mut self, ty: Option<Type>) -> Result<Attr> {
        let ctx = self.ctx;
        let start = self.position;
        self.expect("<")?;
        let indices = self.skip_literal()?;
        let is_empty = indices.is_empty();
        if !is_empty {
            self.expect(",")?;
        }
        let values = self.skip_literal()?;
        self.expect(">")?;
        let ty = self.parse_elements_type(ty)?;
        let shape = ty.shape(ctx).unwrap_or_default();
        let element = ty.element_or_self(ctx);
        let rank = shape.len() as i64;

        let default_shape = [i64::from(!is_empty), rank];
        let indices = self.parse_literal(indices, Type::I64, |list_shape| {
            ctx.tensor_type(list_shape.unwrap_or(&default_shape), Type::I64)
        })?;
        let shape_of = |attr: Attr| attr.value_type(ctx).and_then(|ty| ty.shape(ctx)).unwrap_or_default();
        let count = match *shape_of(indices) {
            [count, coordinates] if coordinates == rank => count,
            [count] if rank == 1 => count,
            _ => return Err(error_at(start, format!("each sparse index requires {rank} coordinates"))),
        };
        let values = self.parse_literal(values, element, |list_shape| {
            ctx.tensor_type(list_shape.unwrap_or(&[count]), element)
        })?;
        if shape_of(values) != [count] {
            return Err(error_at(
                start,
                format!("expected a list of {count} sparse values, one for each index"),
            ));
        }
        let mut sizes = shape.iter().cycle().take((count * rank) as usize).enumerate();
        if indices
            .as_dense(ctx)
            .is_some_and(|dense| sizes.any(|(index, &size)| dense.bits(ctx, index) >= size as u128))
        {
            return Err(error_at(start, format!("a sparse index is out of bounds of '{}'", ty.display(ctx))));
        }
        Ok(ctx.intern_attr(AttrKind::SparseElements { ty, indices, values }))
    }

    pub(super) fn parse_dense_resource(&mut self, ty: Option<Type>) -> Result<Attr> {
        let name = self.parse_keyword_with_body(Self::parse_name)?;
        let start = self.position;
        let ty = self.parse_type_suffix(ty)?.filter(|ty| ty.element(self.ctx).is_some());
        let ty = ty.ok_or_else(|| error_at(start, "expected ':' and a shaped type"))?;
        Ok(self.ctx.intern_attr(AttrKind::DenseResource { ty, name }))
    }

    fn parse_elements_type(&mut self, known_type: Option<Type>) -> Result<Type> {
        let start = self.position;
        let ty = self.parse_type_suffix(known_type)?.filter(|ty| ty.has_static_shape(self.ctx));
        ty.ok_or_else(|| error_at(start, "expected ':' and a type with a static shape"))
    }

    /// Advances to the `,` or `>` after a literal, and returns the literal's range.
    fn skip_literal(&mut self) -> Result<Range<usize>> {
        let start = self.position;
        let mut depth = 0usize;
        loop {
            match self.peek() {
                b'"' => {
                    self.parse_string()?;
                    continue;
                }
                b'[' | b'(' => depth += 1,
                b']' | b')' if depth > 0 => depth -= 1,
                b',' if depth > 0 => {}
                b'-' | b'+' | b'.' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => {}
                _ => return Ok(start..self.token_end.max(start)),
            }
            self.rewind(self.position + 1);
        }
    }

    /// Backtracks to parse `literal`. `type_for` maps the shape of its nested lists, if it has any, to its type.
    fn parse_literal(
        &mut self,
        literal: Range<usize>,
        element: Type,
        type_for: impl Fn(Option<&[i64]>) -> Type,
    ) -> Result<Attr> {
        let ctx = self.ctx;
        let resume_position = self.token_end;
        let element_size = storage_bytes(ctx, element);
        if let (Some(size), [b'"', ..]) = (element_size, &self.text[literal.clone()]) {
            return self.parse_hexadecimal_elements(literal, type_for(None), size);
        }
        let mut elements = Elements::default();
        let mut shape = Shape::new();
        if !literal.is_empty() {
            self.rewind(literal.start);
            shape = self.parse_nested_elements(element, &mut elements)?;
            shape.reverse();
            if self.token_end != literal.end {
                return Err(self.expected_error("the end of the elements"));
            }
            self.rewind(resume_position);
        }
        let ty = type_for(Some(&shape[..]).filter(|shape| !shape.is_empty()));
        if literal.is_empty() && ty.element_count(ctx) != Some(0) {
            return Err(error_at(literal.start, format!("expected the elements of '{}'", ty.display(ctx))));
        }
        if !shape.is_empty() && ty.shape(ctx) != Some(&shape) {
            let message =
                format!("the elements have shape {shape:?}, but their type is '{}'", ty.display(ctx));
            return Err(error_at(literal.start, message));
        }
        if element_size.is_some() {
            return Ok(ctx.dense_from_blob(ty, Blob::new(&elements.bytes)));
        }
        let mut values = elements.strings;
        if values.windows(2).all(|pair| pair[0] == pair[1]) {
            values.truncate(1);
        }
        Ok(ctx.intern_attr(AttrKind::DenseStrings { ty, values: values.into() }))
    }

    /// Parses an element or a list, and returns its shape with the innermost size first.
    fn parse_nested_elements(&mut self, ty: Type, elements: &mut Elements) -> Result<Shape> {
        if !self.eat("[") {
            self.parse_element(ty, elements)?;
            return Ok(Shape::new());
        }
        let mut inner = Shape::new();
        let mut count = 0;
        self.parse_nested(|parser| {
            parser.parse_list_until("]", |parser| {
                let start = parser.position;
                let shape = parser.parse_nested_elements(ty, elements)?;
                if count > 0 && shape != inner {
                    return Err(error_at(start, "the items of this list differ in shape"));
                }
                inner = shape;
                count += 1;
                Ok(())
            })
        })?;
        inner.push(count);
        Ok(inner)
    }

    fn parse_element(&mut self, ty: Type, elements: &mut Elements) -> Result {
        let ctx = self.ctx;
        if ty.is_scalar(ctx) {
            push_scalar(ctx, &self.parse_scalar_of_type(ty)?, &mut elements.bytes);
        } else if let Some(part) = ty.as_complex(ctx) {
            for punctuation in ["(", ","] {
                self.expect(punctuation)?;
                self.parse_element(part, elements)?;
            }
            self.expect(")")?;
        } else {
            elements.strings.push(ctx.bytes_attr(&self.parse_string()?));
        }
        Ok(())
    }

    /// The bytes of the string `"0x..."` at `literal`, without the first `skipped` bytes.
    pub(super) fn to_blob(&self, literal: Range<usize>, skipped: usize) -> Option<Blob> {
        let digits = literal.start + 3 + 2 * skipped..literal.end - 1;
        let is_hexadecimal_string =
            matches!(self.text[literal], [b'"', b'0', b'x', .., b'"']) && digits.start <= digits.end;
        if is_hexadecimal_string { Blob::from_digits(self.source.span(digits)) } else { None }
    }

    fn parse_hexadecimal_elements(
        &self,
        literal: Range<usize>,
        ty: Type,
        element_size: usize,
    ) -> Result<Attr> {
        let ctx = self.ctx;
        let start = literal.start;
        let mut blob = self
            .to_blob(literal, 0)
            .ok_or_else(|| error_at(start, "expected \"0x\" and pairs of hexadecimal digits"))?;
        let count = ty.element_count(ctx).and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
        let byte_count = blob.byte_count();
        let size_error =
            || error_at(start, format!("{byte_count} bytes do not match the size of '{}'", ty.display(ctx)));
        if ty.element_or_self(ctx).bit_width(ctx) == Some(1) {
            let bytes = blob.decode(0, byte_count);
            let bits: Vec<u8> = match bytes[..] {
                [0] => vec![0],
                [0xFF] => vec![1],
                // MLIR 22 packs eight elements into a byte.
                _ if byte_count == count.div_ceil(8) => {
                    (0..count).map(|bit| bytes[bit / 8] >> (bit % 8) & 1).collect()
                }
                // MLIR 24 uses a byte for each element.
                _ if byte_count == count => bytes.iter().map(|&byte| u8::from(byte != 0)).collect(),
                _ => return Err(size_error()),
            };
            blob = Blob::new(&bits);
        } else if byte_count != element_size && Some(byte_count) != count.checked_mul(element_size) {
            return Err(size_error());
        }
        Ok(ctx.dense_from_blob(ty, blob))
    }
}
