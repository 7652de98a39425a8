//! `loc(...)`.

use super::{Parser, error_at};
use crate::{Attr, AttrKind, LocationKind, Result};

impl Parser<'_, '_> {
    /// Parses the `loc(...)` after an op or an argument, if there is one.
    ///
    /// It may name an alias that is defined later in the file, so pass it to [`Self::resolve_location`] at the end.
    #[inline]
    pub fn parse_trailing_location(&mut self) -> Result<Option<Attr>> {
        if self.eat_keyword("loc") { self.parse_deferrable_location().map(Some) } else { Ok(None) }
    }

    fn parse_deferrable_location(&mut self) -> Result<Attr> {
        let open = self.position;
        self.expect("(")?;
        let start = self.position;
        if self.peek() == b'#'
            && let Some(name) = self.parse_alias_name(b'#')?
        {
            self.expect(")")?;
            // The printer keeps locations as aliases, so this use does not count as an expansion.
            if let Some(alias) = self.aliases.attrs.get(name) {
                let is_location = alias.value.as_location(self.ctx).is_some();
                return if is_location {
                    Ok(alias.value)
                } else {
                    Err(error_at(start, "expected a location"))
                };
            }
            let placeholder = self.location_attr(LocationKind::Deferred(self.ctx.ident(name)));
            self.aliases.deferred.entry(placeholder).or_insert(start);
            return Ok(placeholder);
        }
        self.rewind(open);
        self.parse_parenthesized_location()
    }

    /// Resolves a result of [`Self::parse_trailing_location`], once all aliases are defined.
    pub fn resolve_location(&self, location: Attr) -> Result<Attr> {
        let Some(&LocationKind::Deferred(name)) = location.as_location(self.ctx) else { return Ok(location) };
        let name = &self.ctx[name];
        let defined = self.aliases.attrs.get(name).map(|alias| alias.value);
        defined.filter(|attr| attr.as_location(self.ctx).is_some()).ok_or_else(|| {
            let first_use = self.aliases.deferred.get(&location).copied().unwrap_or(self.position);
            error_at(first_use, format!("'#{name}' is not defined as a location"))
        })
    }

    pub(super) fn parse_parenthesized_location(&mut self) -> Result<Attr> {
        self.expect("(")?;
        let location = self.parse_inner_location()?;
        self.expect(")")?;
        Ok(location)
    }

    fn location_attr(&self, kind: LocationKind) -> Attr {
        self.ctx.intern_attr(AttrKind::Location(kind))
    }

    fn parse_inner_location(&mut self) -> Result<Attr> {
        let start = self.position;
        let kind = match self.peek() {
            b'#' => {
                let attr = Some(self.parse_attribute()?).filter(|attr| attr.as_location(self.ctx).is_some());
                return attr.ok_or_else(|| error_at(start, "expected a location"));
            }
            b'"' => self.parse_nested(Self::parse_named_location)?,
            _ if self.eat_keyword("unknown") => LocationKind::Unknown,
            _ if self.eat_keyword("callsite") => self.parse_nested(Self::parse_call_site)?,
            _ if self.eat_keyword("fused") => self.parse_nested(Self::parse_fused_location)?,
            _ => return Err(self.expected_error("a location")),
        };
        Ok(self.location_attr(kind))
    }

    fn parse_named_location(&mut self) -> Result<LocationKind> {
        let name = self.ctx.bytes_attr(&self.parse_string()?);
        if !self.eat(":") {
            let child = if self.peek() == b'(' { Some(self.parse_parenthesized_location()?) } else { None };
            let child = child.filter(|child| child.as_location(self.ctx) != Some(&LocationKind::Unknown));
            return Ok(LocationKind::Name { name, child });
        }
        let line = self.parse_integer_as("a line number")?;
        if !self.eat(":") {
            return Ok(LocationKind::File { name, start: (line, 0), end: (line, 0) });
        }
        let start = (line, self.parse_integer_as("a column number")?);
        let mut end = start;
        if self.eat_keyword("to") {
            if self.peek() != b':' {
                end.0 = self.parse_integer_as("a line number")?;
            }
            self.expect(":")?;
            end.1 = self.parse_integer_as("a column number")?;
        }
        Ok(LocationKind::File { name, start, end })
    }

    fn parse_call_site(&mut self) -> Result<LocationKind> {
        self.expect("(")?;
        let callee = self.parse_inner_location()?;
        self.expect_keyword("at")?;
        let caller = self.parse_inner_location()?;
        self.expect(")")?;
        Ok(LocationKind::CallSite { callee, caller })
    }

    fn parse_fused_location(&mut self) -> Result<LocationKind> {
        let mut metadata = None;
        if self.eat("<") {
            metadata = Some(self.parse_attribute()?);
            self.expect(">")?;
        }
        let mut parts = Vec::new();
        self.expect("[")?;
        self.parse_list_until("]", |parser| parser.parse_inner_location().map(|part| parts.push(part)))?;
        Ok(LocationKind::Fused { metadata, parts: parts.into() })
    }
}
