//! Attributes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Parser, error_at, find_closing_bracket};
use crate::{Attr, AttrKind, DYNAMIC, DenseArray, Diagnostic, Ident, Result, Shape, Type};

impl Parser<'_, '_> {
    /// Parses an attribute.
    pub fn parse_attribute(&mut self) -> Result<Attr> {
        self.parse_attribute_with(None)
    }

    /// Parses an attribute whose type is known to be `ty`, and so is not written after it.
    pub fn parse_attribute_of_type(&mut self, ty: Type) -> Result<Attr> {
        self.parse_attribute_with(Some(ty))
    }

    fn parse_attribute_with(&mut self, ty: Option<Type>) -> Result<Attr> {
        let ctx = self.ctx;
        match self.peek() {
            b'0'..=b'9' | b'-' => {
                let number = self.parse_number()?;
                let ty = self.parse_type_suffix(ty)?.unwrap_or(number.default_type());
                Ok(ctx.intern_attr(self.convert_literal(number, ty)?))
            }
            b'"' => {
                let bytes = self.parse_string()?.into();
                let ty = self.parse_type_suffix(ty)?.filter(|&ty| ty != Type::NONE);
                Ok(ctx.intern_attr(AttrKind::String { bytes, ty }))
            }
            b'[' => self.parse_memoized(
                find_closing_bracket::<b'[', b']'>,
                |parser| &mut parser.known_attrs,
                Self::parse_array,
            ),
            b'{' => self.parse_memoized(
                find_closing_bracket::<b'{', b'}'>,
                |parser| &mut parser.known_attrs,
                Self::parse_dictionary,
            ),
            b'@' => self.parse_symbol_reference(),
            b'#' => self.parse_alias_or_dialect_attr(ty),
            _ if self.eat_keyword("true") => Ok(Attr::TRUE),
            _ if self.eat_keyword("false") => Ok(Attr::FALSE),
            _ if self.eat_keyword("unit") => Ok(Attr::UNIT),
            _ if self.at_keyword("affine_map") => self.parse_angled_attr(Self::parse_affine_map_body),
            _ if self.at_keyword("affine_set") => self.parse_angled_attr(Self::parse_integer_set_body),
            _ if self.at_keyword("array") => self.parse_angled_attr(Self::parse_dense_array_body),
            _ if self.at_keyword("strided") => self.parse_angled_attr(Self::parse_strided_body),
            _ if self.eat_keyword("dense") => self.parse_nested(|parser| parser.parse_dense(ty)),
            _ if self.eat_keyword("sparse") => self.parse_nested(|parser| parser.parse_sparse(ty)),
            _ if self.at_keyword("dense_resource") => {
                self.parse_nested(|parser| parser.parse_dense_resource(ty))
            }
            _ if self.eat_keyword("distinct") => self.parse_nested(Self::parse_distinct),
            _ if self.eat_keyword("loc") => self.parse_parenthesized_location(),
            _ => Ok(ctx
                .type_attr(self.parse_optional_type()?.ok_or_else(|| self.expected_error("an attribute"))?)),
        }
    }

    /// Returns `known_type` if it is set, or else parses an optional `: type`.
    pub(super) fn parse_type_suffix(&mut self, known_type: Option<Type>) -> Result<Option<Type>> {
        if known_type.is_none() && self.eat(":") { self.parse_type().map(Some) } else { Ok(known_type) }
    }

    fn parse_angled_attr(&mut self, body: fn(&mut Self) -> Result<Attr>) -> Result<Attr> {
        self.parse_memoized(
            find_closing_bracket::<b'<', b'>'>,
            |parser| &mut parser.known_attrs,
            |parser| parser.parse_keyword_with_body(body),
        )
    }

    fn parse_array(&mut self) -> Result<Attr> {
        let mut elements = SmallVec::<Attr, 8>::new();
        self.expect("[")?;
        self.parse_list_until("]", |parser| parser.parse_attribute().map(|element| elements.push(element)))?;
        Ok(self.ctx.array_attr(&elements))
    }

    fn parse_dictionary(&mut self) -> Result<Attr> {
        let mut entries = FxHashMap::default();
        self.expect("{")?;
        self.parse_list_until("}", |parser| {
            let start = parser.position;
            if parser.rest().starts_with(b"\"\"") {
                return Err(parser.error("an attribute's name cannot be empty"));
            }
            let name = parser.parse_name()?;
            let value = if parser.eat("=") { parser.parse_attribute()? } else { Attr::UNIT };
            if entries.insert(name, value).is_some() {
                return Err(parser.duplicate_attribute_error(start, name));
            }
            Ok(())
        })?;
        Ok(self.ctx.dictionary_attr(entries))
    }

    /// Parses `{name = value, flag}` and appends its entries, whose names must all be new to `entries`.
    pub fn parse_dictionary_entries(&mut self, entries: &mut Vec<(Ident, Attr)>) -> Result {
        let ctx = self.ctx;
        let start = self.position;
        if self.peek() != b'{' {
            return Err(self.missing_token_error("{"));
        }
        let dictionary = self.parse_attribute()?;
        if let Some(&(name, _)) = entries.iter().find(|entry| dictionary.get(ctx, &ctx[entry.0]).is_some()) {
            return Err(self.duplicate_attribute_error(start, name));
        }
        entries.extend_from_slice(dictionary.as_dictionary(ctx).unwrap_or_default());
        Ok(())
    }

    fn duplicate_attribute_error(&self, position: usize, name: Ident) -> Diagnostic {
        error_at(position, format!("duplicate attribute '{}'", self.ctx[name].escape_debug()))
    }

    fn parse_symbol_reference(&mut self) -> Result<Attr> {
        let root = self.parse_symbol_name()?;
        let mut nested = Vec::new();
        while self.eat("::") {
            nested.push(self.parse_symbol_name()?);
        }
        Ok(self.ctx.intern_attr(AttrKind::SymbolRef { root, nested: nested.into() }))
    }

    fn parse_dense_array_body(&mut self) -> Result<Attr> {
        let ctx = self.ctx;
        let start = self.position;
        let ty = self.parse_type()?;
        if !ty.bit_width(ctx).is_some_and(|width| width == 1 || width % 8 == 0) || ty == Type::INDEX {
            return Err(error_at(
                start,
                "the element type of an array must be i1, or an integer or float of whole bytes",
            ));
        }
        let mut scalars = Vec::new();
        while self.eat(if scalars.is_empty() { ":" } else { "," }) {
            if ty.bit_width(ctx) == Some(1) && !self.peek().is_ascii_alphabetic() {
                return Err(self.expected_error("'true' or 'false'"));
            }
            scalars.push(self.parse_scalar_of_type(ty)?);
        }
        let integers = scalars
            .iter()
            .map(|scalar| if let AttrKind::Integer { value, .. } = *scalar { value } else { 0 });
        Ok(ctx.intern_attr(AttrKind::DenseArray(match ty {
            Type::I1 => DenseArray::Bool(integers.map(|value| value != 0).collect()),
            Type::I32 => DenseArray::I32(integers.map(|value| value as i32).collect()),
            Type::I64 => DenseArray::I64(integers.collect()),
            _ => DenseArray::Other(ty, scalars.into_iter().map(|scalar| ctx.intern_attr(scalar)).collect()),
        })))
    }

    fn parse_strided_body(&mut self) -> Result<Attr> {
        let mut strides = Shape::new();
        self.expect("[")?;
        self.parse_list_until("]", |parser| parser.parse_stride().map(|stride| strides.push(stride)))?;
        let mut offset = 0;
        if self.eat(",") {
            self.expect_keyword("offset")?;
            self.expect(":")?;
            offset = self.parse_stride()?;
        }
        Ok(self.ctx.strided_layout(&strides, offset))
    }

    fn parse_stride(&mut self) -> Result<i64> {
        let start = self.position;
        if self.eat("?") {
            return Ok(DYNAMIC);
        }
        match self.parse_integer_as("a 64-bit integer or '?'")? {
            DYNAMIC => Err(error_at(start, "this stride or offset is out of range")),
            value => Ok(value),
        }
    }

    fn parse_distinct(&mut self) -> Result<Attr> {
        self.expect("[")?;
        let start = self.position;
        let id = self.parse_integer_as("an unsigned 64-bit integer")?;
        self.expect("]")?;
        self.expect("<")?;
        let referenced = if self.peek() == b'>' { Attr::UNIT } else { self.parse_attribute()? };
        self.expect(">")?;
        if *self.aliases.distinct.entry(id).or_insert(referenced) != referenced {
            return Err(error_at(start, format!("distinct[{id}] was defined with a different attribute")));
        }
        Ok(self.ctx.intern_attr(AttrKind::Distinct { id, referenced }))
    }
}
