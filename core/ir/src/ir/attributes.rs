//! An op's declared properties and its discardable attributes.

use super::{Module, Op};
use crate::def::Key;
use crate::{Attr, Ident};

impl<'c> Module<'c> {
    /// One slot for each property that the op's definition declares.
    #[inline]
    pub fn properties(&self, op: Op) -> &[Option<Attr>] {
        self.headers.properties(self.header(op))
    }

    /// A declared property, by name or position.
    #[inline]
    pub fn property(&self, op: Op, key: impl Key) -> Option<Attr> {
        self.properties(op)[key.among(self.def(op).properties)]
    }

    /// Sets or clears a declared property.
    pub fn set_property(&mut self, op: Op, key: impl Key, value: impl Into<Option<Attr>>) {
        let slot = key.among(self.def(op).properties);
        let value = value.into();
        if self.property(op, slot) != value {
            self.edit_header(op, |state| state.properties[slot] = value);
        }
    }

    /// The discardable attributes, sorted by name.
    #[inline]
    pub fn attributes(&self, op: Op) -> &'c [(Ident, Attr)] {
        self.header(op)
            .attributes
            .and_then(|attributes| attributes.as_dictionary(self.ctx))
            .unwrap_or_default()
    }

    /// The discardable attributes as one dictionary, if there are any.
    pub fn attribute_dictionary(&self, op: Op) -> Option<Attr> {
        self.header(op).attributes
    }

    /// The property or else the discardable attribute called `name`.
    pub fn attribute(&self, op: Op, name: &str) -> Option<Attr> {
        match self.def(op).property_position(name) {
            Some(position) => self.property(op, position),
            None => self.header(op).attributes?.get(self.ctx, name),
        }
    }

    /// Adds discardable attributes. An entry whose name the op already has is ignored.
    pub fn add_attributes(&mut self, op: Op, entries: impl IntoIterator<Item = (Ident, Attr)>) {
        let mut attributes = Vec::from_iter(self.attributes(op).iter().copied().chain(entries));
        attributes.sort_by_key(|entry| entry.0);
        attributes.dedup_by_key(|entry| entry.0);
        if !attributes.is_empty() {
            let dictionary = self.ctx.dictionary_attr(attributes);
            self.edit_header(op, |state| state.attributes = Some(dictionary));
        }
    }

    /// Sets or removes the property or else the discardable attribute called `name`.
    pub fn set_attribute(&mut self, op: Op, name: &str, value: impl Into<Option<Attr>>) {
        let value = value.into();
        if let Some(position) = self.def(op).property_position(name) {
            self.set_property(op, position, value);
        } else if self.attribute(op, name) != value {
            let attributes = self.ctx.dictionary_with(self.attribute_dictionary(op), name, value);
            self.edit_header(op, |state| state.attributes = attributes);
        }
    }
}

impl crate::Context {
    /// `dictionary` with the entry `name` set or removed. `None` represents the empty dictionary.
    pub fn dictionary_with(&self, dictionary: Option<Attr>, name: &str, value: Option<Attr>) -> Option<Attr> {
        let name = self.ident(name);
        let old = dictionary.and_then(|attributes| attributes.as_dictionary(self)).unwrap_or_default();
        let kept = old.iter().copied().filter(|entry| entry.0 != name);
        let mut entries = kept.chain(value.map(|value| (name, value))).peekable();
        entries.peek()?;
        Some(self.dictionary_attr(entries))
    }
}
