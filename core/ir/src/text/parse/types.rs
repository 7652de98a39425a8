//! Types.

use smallvec::SmallVec;

use super::{Parser, error_at, find_closing_bracket};
use crate::limits::MAX_INTEGER_WIDTH;
use crate::text::lexical::ByteClass;
use crate::{
    Attr, AttrKind, DYNAMIC, FloatKind, Result, Shape, Signedness, TensorType, Type, TypeKind, VectorType,
};

impl Parser<'_, '_> {
    /// Parses a type.
    pub fn parse_type(&mut self) -> Result<Type> {
        self.parse_optional_type()?.ok_or_else(|| self.expected_error("a type"))
    }

    /// Parses a type if one is next.
    pub fn parse_optional_type(&mut self) -> Result<Option<Type>> {
        match self.rest() {
            [b't', b'e' | b'u', ..] | [b'm' | b'v', b'e', ..] | [b'c', b'o', ..] => {
                self.parse_container_type()
            }
            [b'!', ..] => self.parse_alias_or_dialect_type().map(Some),
            [b'(', ..] => self.parse_nested(Self::parse_function_type).map(Some),
            _ => self.parse_scalar_type(),
        }
    }

    fn parse_scalar_type(&mut self) -> Result<Option<Type>> {
        let start = self.position;
        let Some(name) = self.parse_identifier() else { return Ok(None) };
        if let Some(ty) = Type::predefined(name) {
            return Ok(Some(ty));
        }
        if let Some(kind) = FloatKind::from_name(name) {
            return Ok(Some(self.ctx.intern_type(TypeKind::Float(kind))));
        }
        for (prefix, signedness) in
            [("i", Signedness::Signless), ("si", Signedness::Signed), ("ui", Signedness::Unsigned)]
        {
            if let Some(digits) = name.strip_prefix(prefix)
                && !digits.is_empty()
                && digits.bytes().all(|byte| byte.is_ascii_digit())
            {
                let Ok(width @ ..=MAX_INTEGER_WIDTH) = digits.parse() else {
                    return Err(error_at(start, format!("integers are limited to {MAX_INTEGER_WIDTH} bits")));
                };
                return Ok(Some(self.ctx.intern_type(TypeKind::Integer { width, signedness })));
            }
        }
        self.rewind(start);
        Ok(None)
    }

    fn parse_container_type(&mut self) -> Result<Option<Type>> {
        let parse_body: fn(&mut Self) -> Result<Type> = match self.rest() {
            _ if self.at_keyword("tensor") => Self::parse_tensor_body,
            _ if self.at_keyword("memref") => Self::parse_memref_body,
            _ if self.at_keyword("vector") => Self::parse_vector_body,
            _ if self.at_keyword("complex") => Self::parse_complex_body,
            _ if self.at_keyword("tuple") => Self::parse_tuple_body,
            _ => return Ok(None),
        };
        self.parse_memoized(
            find_closing_bracket::<b'<', b'>'>,
            |parser| &mut parser.known_types,
            |parser| parser.parse_keyword_with_body(parse_body),
        )
        .map(Some)
    }

    /// Parses `keyword<body>`.
    pub(super) fn parse_keyword_with_body<T>(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.parse_identifier();
        self.expect("<")?;
        let value = body(self)?;
        self.expect(">")?;
        Ok(value)
    }

    fn parse_function_type(&mut self) -> Result<Type> {
        let mut inputs = Vec::new();
        let mut results = Vec::new();
        self.parse_function_results(&mut inputs)?;
        self.expect("->")?;
        self.parse_function_results(&mut results)?;
        Ok(self.ctx.function_type(&inputs, &results))
    }

    /// Parses what follows `->`: one type, or a list in parentheses. Appends to `types`.
    pub fn parse_function_results(&mut self, types: &mut Vec<Type>) -> Result {
        let mut parse_entry = |parser: &mut Self| parser.parse_type().map(|ty| types.push(ty));
        if self.eat("(") { self.parse_list_until(")", parse_entry) } else { parse_entry(self) }
    }

    fn parse_tuple_body(&mut self) -> Result<Type> {
        let mut parts = Vec::new();
        while if parts.is_empty() { self.peek() != b'>' } else { self.eat(",") } {
            parts.push(self.parse_type()?);
        }
        Ok(self.ctx.intern_type(TypeKind::Tuple(parts.into())))
    }

    fn parse_complex_body(&mut self) -> Result<Type> {
        let part = self.parse_element_type("complex", |kind| {
            matches!(kind, TypeKind::Integer { .. } | TypeKind::Float(_))
        })?;
        Ok(self.ctx.intern_type(TypeKind::Complex(part)))
    }

    fn parse_tensor_body(&mut self) -> Result<Type> {
        let shape = self.parse_sizes()?;
        let element = self.parse_element_type("tensor", |kind| {
            is_common_element_type(kind) || matches!(kind, TypeKind::Complex(_) | TypeKind::Vector(_))
        })?;
        let Some(shape) = shape else { return Ok(self.ctx.intern_type(TypeKind::UnrankedTensor(element))) };
        let encoding =
            if self.eat(",") && self.peek() != b'>' { Some(self.parse_attribute()?) } else { None };
        Ok(self.ctx.intern_type(TypeKind::Tensor(TensorType { shape, element, encoding })))
    }

    fn parse_memref_body(&mut self) -> Result<Type> {
        let shape = self.parse_sizes()?;
        let element = self.parse_element_type("memref", |kind| {
            use TypeKind::{Complex, MemRef, UnrankedMemRef, Vector};
            is_common_element_type(kind)
                || matches!(kind, Complex(_) | Vector(_) | MemRef(_) | UnrankedMemRef { .. })
        })?;
        let mut layout: Option<Attr> = None;
        let mut space: Option<Attr> = None;
        while self.eat(",") {
            let start = self.position;
            let attr = self.parse_attribute()?;
            if space.is_some() {
                return Err(error_at(start, "the memory space must come last in a memref type"));
            }
            let layout_rank = match &self.ctx[attr] {
                AttrKind::AffineMap(map) => map.dims as usize,
                AttrKind::Strided(layout) => layout.strides.len(),
                AttrKind::Integer { .. }
                | AttrKind::String { .. }
                | AttrKind::Dictionary(_)
                | AttrKind::Dialect { .. } => {
                    space = Some(attr);
                    continue;
                }
                _ => return Err(error_at(start, "expected a layout or a memory space")),
            };
            match shape.as_ref().map(Shape::len) {
                Some(rank) if rank == layout_rank => layout = Some(attr),
                Some(rank) => {
                    return Err(error_at(
                        start,
                        format!("the layout has rank {layout_rank}, but the memref has rank {rank}"),
                    ));
                }
                None => return Err(error_at(start, "an unranked memref cannot have a layout")),
            }
        }
        Ok(match shape {
            Some(shape) => self.ctx.memref_type(&shape, element, layout, space),
            None => self.ctx.unranked_memref_type(element, space),
        })
    }

    fn parse_vector_body(&mut self) -> Result<Type> {
        let mut shape = Shape::new();
        let mut scalable = SmallVec::new();
        while matches!(self.peek(), b'0'..=b'9' | b'[') {
            let start = self.position;
            let is_scalable = self.eat("[");
            match self.parse_size()? {
                0 => return Err(error_at(start, "the sizes of a vector must be positive")),
                size => shape.push(size),
            }
            scalable.push(is_scalable);
            if is_scalable {
                self.expect("]")?;
            }
            self.expect("x")?;
        }
        let element = self.parse_element_type("vector", is_common_element_type)?;
        Ok(self.ctx.intern_type(TypeKind::Vector(VectorType { shape, scalable, element })))
    }

    /// Parses `4x?x`, or `*x` for no rank.
    fn parse_sizes(&mut self) -> Result<Option<Shape>> {
        if self.eat("*") {
            self.expect("x")?;
            return Ok(None);
        }
        let mut shape = Shape::new();
        while matches!(self.peek(), b'0'..=b'9' | b'?') {
            shape.push(if self.eat("?") { DYNAMIC } else { self.parse_size()? });
            self.expect("x")?;
        }
        Ok(Some(shape))
    }

    /// Parses decimal digits alone, so that `0xf32` is not read as one number.
    fn parse_size(&mut self) -> Result<i64> {
        let start = self.position;
        let digits = self.take_token(ByteClass::DIGIT);
        digits.parse().map_err(|_| error_at(start, "expected a size that fits 63 bits"))
    }

    fn parse_element_type(
        &mut self,
        container: &str,
        is_allowed: impl Fn(&TypeKind) -> bool,
    ) -> Result<Type> {
        let start = self.position;
        let ty = self.parse_type()?;
        if !is_allowed(&self.ctx[ty]) {
            let ty = ty.display(self.ctx);
            return Err(error_at(start, format!("'{ty}' cannot be the element of a {container} type")));
        }
        Ok(ty)
    }
}

/// Whether every shaped type accepts this element type. A dialect type is assumed to be valid.
fn is_common_element_type(kind: &TypeKind) -> bool {
    matches!(kind, TypeKind::Index | TypeKind::Integer { .. } | TypeKind::Float(_) | TypeKind::Dialect(_))
}
