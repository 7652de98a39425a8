//! Parsing the common elements of custom forms.

use super::{Argument, OpParser, ParsedOp, Parser, ValueRef};
use crate::{Attr, Block, DYNAMIC, Diagnostic, FunctionType, Location, Result, Shape, Type};

impl<'s> Parser<'_, 's> {
    /// Parses `%name` where a value is defined.
    #[inline]
    pub fn parse_value_name(&mut self) -> Result<ValueRef<'s>> {
        let position = self.position() as u32;
        Ok(ValueRef { name: self.parse_suffix_id(b'%')?, number: 0, position })
    }

    /// Parses `%name` or `%name#number`.
    #[inline]
    pub fn parse_operand(&mut self) -> Result<ValueRef<'s>> {
        let mut reference = self.parse_value_name()?;
        if self.eat_adjacent(b'#') {
            reference.number = u32::try_from(self.parse_integer()?).unwrap_or(u32::MAX);
        }
        Ok(reference)
    }
}

impl<'c, 's> OpParser<'c, 's> {
    /// Parses a possibly empty comma-separated list of operands. A trailing comma is not consumed.
    pub fn parse_operands(&mut self, operands: &mut Vec<ValueRef<'s>>) -> Result {
        while self.peek() == b'%' {
            operands.push(self.parse_operand()?);
            let end = self.position();
            if !self.eat(",") {
                break;
            } else if self.peek() != b'%' {
                self.rewind(end);
            }
        }
        Ok(())
    }

    /// Parses one or more types with commas between them.
    pub fn parse_types(&mut self, types: &mut Vec<Type>) -> Result {
        types.push(self.parse_type()?);
        while self.eat(",") {
            types.push(self.parse_type()?);
        }
        Ok(())
    }

    /// Parses the keyword `no` or `yes`, and returns it as a boolean attribute.
    pub fn parse_choice(&mut self, [no, yes]: [&str; 2]) -> Result<Attr> {
        let is_yes = self.eat_keyword(yes);
        if is_yes || self.eat_keyword(no) {
            Ok(self.ctx().bool_attr(is_yes))
        } else {
            Err(self.expected_error(&format!("'{no}' or '{yes}'")))
        }
    }

    /// Parses `(types) -> types`.
    pub fn parse_function_signature(&mut self) -> Result<&'c FunctionType> {
        let location = self.location();
        self.parse_type()?
            .as_function(self.ctx())
            .ok_or_else(|| Diagnostic::error(location, "expected a function type"))
    }

    /// Parses `%name: type`, and a location if one follows.
    pub fn parse_argument(&mut self) -> Result<Argument<'s>> {
        let name = self.parse_value_name()?;
        self.expect(":")?;
        Ok(Argument {
            name,
            ty: self.parse_type()?,
            location: self.parse_optional_location(name.location())?,
        })
    }

    /// Adds a `loc(...)` to `location`, if one is next.
    #[inline]
    pub fn parse_optional_location(&mut self, location: Location) -> Result<Location> {
        Ok(self.parse_trailing_location()?.map_or(location, |attr| location.with_attr(attr)))
    }

    /// Parses `(%argument = %operand, ...)` into the parsed op's operand group, and returns the arguments' names.
    pub fn parse_assignments(&mut self, operands: &mut Vec<ValueRef<'s>>) -> Result<Vec<ValueRef<'s>>> {
        let mut names = Vec::new();
        self.parse_delimited("(", ")", |parser| {
            names.push(parser.parse_value_name()?);
            parser.expect("=")?;
            parser.parse_operand().map(|operand| operands.push(operand))
        })?;
        Ok(names)
    }

    /// Parses `^name`.
    pub fn parse_successor(&mut self) -> Result<Block> {
        let position = self.position();
        let name = self.parse_suffix_id(b'^')?;
        Ok(self.scopes.reference_block(&mut self.ir, name, position))
    }

    /// Parses a list such as `[%i, 4]`, and returns its `array<i64>`.
    pub fn parse_mixed_list(
        &mut self,
        open: &str,
        close: &str,
        operands: &mut Vec<ValueRef<'s>>,
    ) -> Result<Attr> {
        let mut statics = Shape::new();
        self.parse_delimited(open, close, |parser| {
            if parser.peek() != b'%' {
                return parser.parse_integer().map(|index| statics.push(index));
            }
            statics.push(DYNAMIC);
            parser.parse_operand().map(|operand| operands.push(operand))
        })?;
        Ok(self.ctx().i64_array(&statics))
    }

    /// Parses a dictionary of attributes, if one is next.
    #[inline]
    pub fn parse_attributes(&mut self, parsed: &mut ParsedOp<'s>) -> Result {
        if self.peek() == b'{' { self.parse_dictionary_entries(&mut parsed.attributes) } else { Ok(()) }
    }

    /// Parses `attributes` and a dictionary, if that keyword is next.
    pub fn parse_keyword_attributes(&mut self, parsed: &mut ParsedOp<'s>) -> Result {
        if self.eat_keyword("attributes") {
            self.parse_dictionary_entries(&mut parsed.attributes)
        } else {
            Ok(())
        }
    }
}
