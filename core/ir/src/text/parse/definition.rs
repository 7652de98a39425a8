//! Top-level definitions other than ops: aliases and resources.

use rustc_hash::FxHashMap;

use super::{Parser, error_at};
use crate::limits::{MAX_ALIAS_EXPANSION, MAX_ALIAS_EXPANSION_PER_BYTE};
use crate::text::Resources;
use crate::text::resources::{DIALECT_SECTION, EXTERNAL_SECTION, Resource};
use crate::{Attr, Result, Type};

/// The definitions whose scope is the whole file.
#[derive(Default)]
pub(super) struct Aliases<'s> {
    pub(super) attrs: FxHashMap<&'s str, Alias<Attr>>,
    pub(super) types: FxHashMap<&'s str, Alias<Type>>,
    /// Where each placeholder for a location alias was first used.
    pub(super) deferred: FxHashMap<Attr, usize>,
    /// The attribute that each `distinct[id]` references.
    pub(super) distinct: FxHashMap<u64, Attr>,
    /// Whether the parser is inside an alias definition.
    pub(super) in_definition: bool,
    /// The expanded size of the aliases that the current definition, or else all ops, have used so far.
    pub(super) expanded_bytes: usize,
    /// The size of the alias expansions that were copied into dialect types and attributes.
    pub(super) copied_bytes: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Alias<T> {
    pub(super) value: T,
    /// The size of its text with all aliases expanded.
    length: usize,
}

impl<'s> Parser<'_, 's> {
    /// Parses `#name = attribute`, `!name = type` or `{-# resources #-}` if one is next.
    pub fn parse_top_level_definition(&mut self) -> Result<bool> {
        self.check_size()?;
        match self.peek() {
            _ if self.eat("{-#") => self.parse_list_until("#-}", Self::parse_resource_section)?,
            b'#' => self.parse_alias_definition(b'#', Self::parse_attribute, |aliases| &mut aliases.attrs)?,
            b'!' => self.parse_alias_definition(b'!', Self::parse_type, |aliases| &mut aliases.types)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn parse_alias_definition<T>(
        &mut self,
        sigil: u8,
        parse: fn(&mut Self) -> Result<T>,
        table: impl for<'a> Fn(&'a mut Aliases<'s>) -> &'a mut FxHashMap<&'s str, Alias<T>>,
    ) -> Result {
        let start = self.position;
        let name = self.parse_suffix_id(sigil)?;
        if name.contains('.') {
            return Err(error_at(start, "an alias name cannot contain '.', which is reserved for dialects"));
        }
        self.expect("=")?;
        let expanded_in_ops = std::mem::take(&mut self.aliases.expanded_bytes);
        self.aliases.in_definition = true;
        let value = parse(self)?;
        self.aliases.in_definition = false;
        let length =
            self.token_end - start + std::mem::replace(&mut self.aliases.expanded_bytes, expanded_in_ops);
        if table(&mut self.aliases).insert(name, Alias { value, length }).is_some() {
            return Err(error_at(start, format!("the alias '{}{name}' is defined twice", char::from(sigil))));
        }
        Ok(())
    }

    /// Parses `#name` or `!name` if it has the form of an alias: no `.` in it and no `<` after it.
    pub(super) fn parse_alias_name(&mut self, sigil: u8) -> Result<Option<&'s str>> {
        let start = self.position;
        let name = self.parse_suffix_id(sigil)?;
        if self.byte_at(self.token_end) == b'<' || name.contains('.') {
            self.rewind(start);
            return Ok(None);
        }
        Ok(Some(name))
    }

    /// Returns the value of the alias whose name was just parsed at `start`, and counts its expansion.
    pub(super) fn use_alias<T>(&mut self, start: usize, alias: Option<Alias<T>>) -> Result<T> {
        let Some(alias) = alias else {
            let name = self.text[start..self.token_end].escape_ascii();
            return Err(error_at(start, format!("the alias '{name}' is not defined")));
        };
        self.count_expansion(start, alias.length)?;
        Ok(alias.value)
    }

    /// Counts `bytes` of alias expansion for the construct at `position`.
    #[inline]
    pub(super) fn count_expansion(&mut self, position: usize, bytes: usize) -> Result {
        self.aliases.expanded_bytes += bytes;
        self.check_expansion(position, self.aliases.expanded_bytes)
    }

    /// Reports an error at `position` if a total of `bytes` of alias expansion exceeds the limit.
    #[inline]
    pub(super) fn check_expansion(&self, position: usize, bytes: usize) -> Result {
        let mut limit = MAX_ALIAS_EXPANSION;
        if !self.aliases.in_definition {
            limit += MAX_ALIAS_EXPANSION_PER_BYTE * self.text.len();
        }
        if bytes > limit {
            let message = format!("aliases expand to more than the limit of {} MiB of text", limit >> 20);
            return Err(error_at(position, message));
        }
        Ok(())
    }

    /// The resources read so far.
    pub fn take_resources(&mut self) -> Resources {
        std::mem::take(&mut self.resources)
    }

    fn parse_resource_section(&mut self) -> Result {
        let section =
            [DIALECT_SECTION, EXTERNAL_SECTION].into_iter().find(|section| self.eat_keyword(section));
        let section = section
            .ok_or_else(|| self.expected_error(&format!("'{DIALECT_SECTION}' or '{EXTERNAL_SECTION}'")))?;
        self.expect(":")?;
        self.expect("{")?;
        self.parse_list_until("}", |parser| {
            let group = parser
                .parse_identifier()
                .ok_or_else(|| parser.expected_error("the name of a group of resources"))?;
            parser.expect(":")?;
            parser.expect("{")?;
            parser.parse_list_until("}", |parser| parser.parse_resource(section, group))
        })
    }

    fn parse_resource(&mut self, section: &'static str, group: &str) -> Result {
        let key = self.parse_name()?;
        self.expect(":")?;
        let start = self.position;
        if !(self.eat_keyword("true") || self.eat_keyword("false")) {
            self.parse_string()?;
        }
        let range = start..self.token_end;
        let alignment =
            self.text[range.clone()].get(3..11).and_then(|digits| const_hex::decode_to_array(digits).ok());
        let is_aligned =
            alignment.map(u32::from_le_bytes).is_some_and(|alignment| alignment.count_ones() <= 1);
        let blob = if is_aligned { self.to_blob(range.clone(), 4) } else { None };
        if blob.is_none() && (section, group) == (DIALECT_SECTION, "builtin") {
            return Err(error_at(
                start,
                "expected a hexadecimal string whose first four bytes give an alignment",
            ));
        }
        let group = group.to_owned();
        let key = self.ctx[key].to_owned();
        let value = self.source.span(range);
        self.resources.entries.push(Resource { section, group, key, value, blob });
        Ok(())
    }
}
