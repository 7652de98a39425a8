//! The printer's buffer and its tokens.
//!
//! A type or an attribute is formatted once; later uses copy its range of the buffer. Large weights never enter the
//! buffer: [`Text`] splices them in from the input when it is written.

mod affine;
mod attribute;
mod elements;
mod location;
mod output;
mod types;

use std::{fmt, mem};

use rustc_hash::FxHashMap;

pub use output::Text;

use super::{Resources, is_bare_identifier};
use crate::{Attr, Context, Type, with_stack};

/// Prints tokens, types and attributes.
pub struct Printer<'c> {
    ctx: &'c Context,
    out: Text,
    /// The range in `out` of each type and attribute that was printed, by its index.
    type_ranges: Vec<BufferRange>,
    attr_ranges: Vec<BufferRange>,
    /// `None` if everything is printed inline.
    aliases: Option<Aliases>,
    /// Whether `out` currently contains an alias definition, to which the cached ranges do not apply.
    in_definition: bool,
}

/// A range of the buffer. It is empty for a type or an attribute that has not been printed.
type BufferRange = (u32, u32);

#[derive(Default)]
struct Aliases {
    definitions: Text,
    numbers: FxHashMap<Attr, u32>,
    counts: [u32; 3],
}

/// The kinds of attribute that are given aliases.
#[derive(Clone, Copy)]
enum AliasKind {
    Map,
    Set,
    Location,
}

impl<'c> Printer<'c> {
    /// An empty printer. With `local_scope` it defines no aliases.
    pub fn new(ctx: &'c Context, local_scope: bool) -> Self {
        Self {
            ctx,
            out: Text::default(),
            type_ranges: Vec::new(),
            attr_ranges: Vec::new(),
            aliases: (!local_scope).then(Aliases::default),
            in_definition: false,
        }
    }

    /// The context of what is printed.
    #[inline]
    pub fn ctx(&self) -> &'c Context {
        self.ctx
    }

    /// Prints `text` as it is.
    #[inline(always)] // Most callers give a literal, whose length is then known.
    pub fn print_str(&mut self, text: &str) {
        self.print_bytes(text.as_bytes());
    }

    /// Prints `bytes` as they are.
    #[inline(always)]
    pub fn print_bytes(&mut self, bytes: &[u8]) {
        match *bytes {
            // With AVX-512, a library call on the dangling pointer of an empty slice takes a slow assist.
            [] => {}
            // Most pieces are so short that the call would cost more than the copy.
            [byte] => self.out.buffer.push(byte),
            [a, b] => self.out.buffer.extend_from_slice(&[a, b]),
            [a, b, c] => self.out.buffer.extend_from_slice(&[a, b, c]),
            [a, b, c, d] => self.out.buffer.extend_from_slice(&[a, b, c, d]),
            _ => self.out.buffer.extend_from_slice(bytes),
        }
    }

    /// Reserves capacity for `bytes` more bytes of text.
    pub(super) fn reserve(&mut self, bytes: usize) {
        self.out.buffer.reserve(bytes);
    }

    /// Prints a decimal integer.
    #[inline]
    pub fn print_int(&mut self, value: i64) {
        self.print_str(itoa::Buffer::new().format(value));
    }

    fn print_display(&mut self, value: impl fmt::Display) {
        self.print_str(&value.to_string());
    }

    /// The byte written last, or 0.
    #[inline]
    pub fn last_byte(&self) -> u8 {
        self.out.buffer.last().copied().unwrap_or(0)
    }

    /// Prints a string literal.
    pub fn print_string(&mut self, bytes: &[u8]) {
        self.print_str("\"");
        for &byte in bytes {
            match byte {
                b'\\' => self.print_str("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.buffer.push(byte),
                _ => self.print_display(format_args!("\\{byte:02X}")),
            }
        }
        self.print_str("\"");
    }

    /// Prints a name, in quotes if it needs them.
    pub fn print_name(&mut self, name: &str) {
        if is_bare_identifier(name) { self.print_str(name) } else { self.print_string(name.as_bytes()) }
    }

    /// Prints `@name`.
    pub fn print_symbol_name(&mut self, name: &str) {
        self.print_str("@");
        self.print_name(name);
    }

    /// Prints a space, unless one was just written.
    #[inline]
    pub fn print_space(&mut self) {
        if self.last_byte() != b' ' {
            self.print_str(" ");
        }
    }

    /// Removes a trailing space.
    #[inline]
    pub fn trim_space(&mut self) {
        self.out.buffer.pop_if(|byte| *byte == b' ');
    }

    /// Prints a type.
    #[inline]
    pub fn print_type(&mut self, ty: Type) {
        self.print_cached(|printer| &mut printer.type_ranges, ty.index(), |printer| printer.format_type(ty));
    }

    /// Prints an attribute.
    #[inline]
    pub fn print_attribute(&mut self, attr: Attr) {
        self.print_cached(
            |printer| &mut printer.attr_ranges,
            attr.index(),
            |printer| printer.format_attribute(attr),
        );
    }

    #[inline]
    fn print_cached(
        &mut self,
        ranges: impl Fn(&mut Self) -> &mut Vec<BufferRange>,
        index: usize,
        format: impl FnOnce(&mut Self),
    ) {
        if let Some(&(start, end)) = ranges(self).get(index)
            && start < end
            && !self.in_definition
        {
            return self.out.buffer.extend_from_within(start as usize..end as usize);
        }
        let start = self.out.buffer.len();
        let splices = self.out.splices.len();
        with_stack(|| format(self));
        if let Ok(end) = u32::try_from(self.out.buffer.len())
            && self.out.splices.len() == splices
            && !self.in_definition
        {
            let ranges = ranges(self);
            ranges.resize(ranges.len().max(index + 1), (0, 0));
            ranges[index] = (start as u32, end);
        }
    }

    /// Prints the alias of `attr`, which `format` defines on first use, or calls `format` inline if aliases are
    /// disabled.
    fn print_aliased(&mut self, attr: Attr, kind: AliasKind, format: impl FnOnce(&mut Self)) {
        let Some(aliases) = &mut self.aliases else { return format(self) };
        if let Some(&number) = aliases.numbers.get(&attr) {
            return self.print_alias_name(kind, number);
        }
        let number = aliases.counts[kind as usize];
        aliases.counts[kind as usize] += 1;
        aliases.numbers.insert(attr, number);

        // A definition is buffered separately until it is complete, so that the aliases that it uses are defined
        // first.
        let outer = (mem::take(&mut self.out), mem::replace(&mut self.in_definition, true));
        self.print_alias_name(kind, number);
        self.print_str(" = ");
        format(self);
        self.print_str("\n");
        let definition = mem::replace(&mut self.out, outer.0);
        self.in_definition = outer.1;
        if let Some(aliases) = &mut self.aliases {
            aliases.definitions.append(definition);
        }
        self.print_alias_name(kind, number);
    }

    fn print_alias_name(&mut self, kind: AliasKind, number: u32) {
        self.print_str(["#map", "#set", "#loc"][kind as usize]);
        if number > 0 {
            self.print_int(number.into());
        }
    }

    /// The whole text: the definitions of the aliases, what was printed, and `resources`.
    pub fn finish(mut self, resources: &Resources) -> Text {
        self.print_resources(resources);
        if let Some(aliases) = self.aliases {
            self.out.header = aliases.definitions.to_string();
        }
        self.out
    }

    fn print_resources(&mut self, resources: &Resources) {
        if resources.is_empty() {
            return;
        }
        self.print_str("\n{-#");
        let separator = |index: usize| if index == 0 { "\n" } else { ",\n" };
        for (index, section) in resources.entries.chunk_by(|a, b| a.section == b.section).enumerate() {
            self.print_display(format_args!("{}  {}: {{", separator(index), section[0].section));
            for (index, group) in section.chunk_by(|a, b| a.group == b.group).enumerate() {
                self.print_display(format_args!("{}    {}: {{", separator(index), group[0].group));
                for (index, entry) in group.iter().enumerate() {
                    self.print_display(format_args!("{}      ", separator(index)));
                    self.print_name(&entry.key);
                    self.print_str(": ");
                    self.out.splice(&entry.value);
                }
                self.print_str("\n    }");
            }
            self.print_str("\n  }");
        }
        self.print_str("\n#-}\n");
    }
}

fn display_with<'c>(ctx: &'c Context, print: impl Fn(&mut Printer<'c>)) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        let mut printer = Printer::new(ctx, true);
        print(&mut printer);
        fmt::Display::fmt(&printer.out, f)
    })
}

impl Type {
    /// The text of the type, for messages.
    pub fn display(self, ctx: &Context) -> impl fmt::Display {
        display_with(ctx, move |printer| printer.print_type(self))
    }
}

impl Attr {
    /// The text of the attribute, for messages.
    pub fn display(self, ctx: &Context) -> impl fmt::Display {
        display_with(ctx, move |printer| printer.print_attribute(self))
    }
}
