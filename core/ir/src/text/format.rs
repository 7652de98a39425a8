//! Declarative assembly formats, which are compiled on first use.

use crate::def::{Named, OpDef};
use crate::text::{MlirVersion, OpParser, OpPrinter, ParsedOp};
use crate::{Op, Result};

/// A custom part of an op's syntax, which a format refers to as `@name`.
pub struct Directive {
    /// Its name in the format.
    pub name: &'static str,
    /// The properties that it parses and prints, which `@attrs` then omits.
    pub covers: &'static [&'static str],
    /// Parses the directive.
    pub parse: for<'s> fn(&mut OpParser<'_, 's>, &mut ParsedOp<'s>) -> Result,
    /// Prints the directive.
    pub print: fn(&mut OpPrinter, Op),
}

impl Directive {
    /// `@results`: `-> (compile_types)` for an op with one group of results, or nothing if that is empty.
    pub const RESULTS: Directive = Directive {
        name: "results",
        covers: &[],
        parse: |parser, parsed| {
            if parser.eat("->") { parser.parse_function_results(parsed.result_types(0)) } else { Ok(()) }
        },
        print: |printer, op| {
            let ir = printer.ir();
            if !ir.results(op).is_empty() {
                printer.print_space();
                printer.print_delimited("-> (", ")", ir.types(ir.results(op)), |printer, ty| {
                    printer.print_type(ty)
                });
            }
        },
    };
}

/// An op's custom form, which drives both parsing and printing.
///
/// A format is the text that follows the op's name, spaces included, with these placeholders:
///
/// | syntax | meaning |
/// | --- | --- |
/// | `$name` | an operand group, a property, a region or a successor group |
/// | `#name` | the types of an operand or result group |
/// | `{ ... }` | an optional group: parsed if its first item is next, printed if a placeholder in it is not empty |
/// | `{24: ... \| ... }` | optional clauses of MLIR 24, in any order; for MLIR 22 their properties go to `@attrs` |
/// | `{24, ... \| ... }` | the same, with commas between the clauses |
/// | `@properties` | in MLIR 24, the other properties in angle brackets; for MLIR 22 they go to `@attrs` |
/// | `@attrs`, `@attributes` | the other attributes in braces, without or with the keyword `attributes` |
/// | `@mixed(group, property)` | a list such as `[%i, 4]` |
/// | `@signature(operands, results)` | `(compile_types) -> compile_types` of two groups; alone, of all operands and results |
/// | `@name` | the op's [`Directive`] of that name |
/// | `'text'` | punctuation that would mean something else |
///
/// A space follows the name unless the format starts with `(` or `[`, and spaces never double. Types that a
/// format omits come from the groups' [rules](crate::def::rules).
pub struct Format {
    pub(super) items: Vec<Item>,
    /// One bit for each property that `items` prints.
    covered: u64,
    /// The same for the items that only MLIR 24 has.
    covered_in_24: u64,
    has_property_dictionary: bool,
}

impl Format {
    /// One bit for each property that has a placeholder of its own in `version`.
    pub(super) fn covered_properties(&self, version: MlirVersion) -> u64 {
        match version {
            MlirVersion::V22 => self.covered,
            MlirVersion::V24 => self.covered | self.covered_in_24,
        }
    }

    /// One bit for each property that the attribute dictionary omits in `version`.
    pub(super) fn elided_properties(&self, version: MlirVersion) -> u64 {
        if version == MlirVersion::V24 && self.has_property_dictionary {
            u64::MAX
        } else {
            self.covered_properties(version)
        }
    }
}

pub(super) enum Item {
    Space,
    Punctuation(&'static str),
    Keyword(&'static str),
    Operands(usize),
    Property(usize),
    Region(usize),
    Successors(usize),
    OperandTypes(usize),
    ResultTypes(usize),
    Attributes { keyword: bool },
    Mixed { group: usize, property: usize },
    Signature(Option<(usize, usize)>),
    Custom(&'static Directive),
    Optional(Vec<Item>),
    Clauses24 { clauses: Vec<Vec<Item>>, has_commas: bool },
    Properties24,
}

type Compiled<T> = std::result::Result<T, String>;

impl OpDef {
    /// The compiled custom form, or why there is none.
    #[inline]
    pub fn compiled_format(&self) -> std::result::Result<&Format, &str> {
        let compile =
            || Box::new(Compiler { def: self, rest: self.format, covered: 0, covered_in_24: 0 }.compile());
        (**self.compiled_format.get_or_init(compile)).as_ref().map_err(String::as_str)
    }
}

struct Compiler<'a> {
    def: &'a OpDef,
    rest: &'static str,
    covered: u64,
    covered_in_24: u64,
}

impl Compiler<'_> {
    fn compile(mut self) -> Compiled<Format> {
        if self.rest.is_empty() {
            return Err("has no custom form".into());
        }
        let space = (!self.rest.starts_with(['(', '['])).then_some(Item::Space);
        let items = self.compile_items().map_err(|reason| format!("has an invalid format: {reason}"))?;
        if !self.rest.is_empty() {
            return Err(format!("has an invalid format: unexpected '{}'", self.rest));
        }
        Ok(Format {
            has_property_dictionary: items.iter().any(|item| matches!(item, Item::Properties24)),
            items: space.into_iter().chain(items).collect(),
            covered: self.covered,
            covered_in_24: self.covered_in_24,
        })
    }

    fn compile_items(&mut self) -> Compiled<Vec<Item>> {
        let mut items = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['}', '|']) {
            items.push(self.compile_item()?);
        }
        Ok(items)
    }

    fn compile_item(&mut self) -> Compiled<Item> {
        let word = self.take_word();
        if !word.is_empty() {
            return Ok(Item::Keyword(word));
        }
        let length = if self.rest.starts_with("->") { 2 } else { self.rest.ceil_char_boundary(1) };
        match self.take(length) {
            " " | "\n" => Ok(Item::Space),
            "$" => self.compile_variable(),
            "#" => self.compile_types(),
            "@" => self.compile_directive(),
            "'" => self.take_until('\'').map(Item::Punctuation),
            "{" if self.rest.starts_with("24") => self.compile_clauses(),
            "{" => {
                let items = self.compile_items()?;
                self.take_until('}').map(|_| Item::Optional(items))
            }
            punctuation => Ok(Item::Punctuation(punctuation)),
        }
    }

    fn compile_clauses(&mut self) -> Compiled<Item> {
        let has_commas = self.take("24:".len()) == "24,";
        let covered_outside = std::mem::take(&mut self.covered);
        let mut clauses = vec![self.compile_items()?];
        while let Some(rest) = self.rest.strip_prefix('|') {
            self.rest = rest;
            clauses.push(self.compile_items()?);
        }
        self.take_until('}')?;
        self.covered_in_24 |= std::mem::replace(&mut self.covered, covered_outside);
        Ok(Item::Clauses24 { clauses, has_commas })
    }

    fn compile_variable(&mut self) -> Compiled<Item> {
        let def = self.def;
        let name = self.take_word();
        let known = (def.operands.position_of(name).map(Item::Operands))
            .or_else(|| def.regions.iter().position(|region| region.name == name).map(Item::Region))
            .or_else(|| def.successors.position_of(name).map(Item::Successors));
        known.map_or_else(|| self.cover_property(name).map(Item::Property), Ok)
    }

    fn compile_types(&mut self) -> Compiled<Item> {
        let name = self.take_word();
        let operands = self.def.operands.position_of(name).map(Item::OperandTypes);
        operands.map_or_else(|| find_part(self.def.results, name).map(Item::ResultTypes), Ok)
    }

    fn compile_directive(&mut self) -> Compiled<Item> {
        Ok(match self.take_word() {
            "attrs" => Item::Attributes { keyword: false },
            "attributes" => Item::Attributes { keyword: true },
            "properties" => Item::Properties24,
            "mixed" => {
                let (group, property) = self.take_two_arguments()?;
                Item::Mixed {
                    group: find_part(self.def.operands, group)?,
                    property: self.cover_property(property)?,
                }
            }
            "signature" if self.rest.starts_with('(') => {
                let (operands, results) = self.take_two_arguments()?;
                Item::Signature(Some((
                    find_part(self.def.operands, operands)?,
                    find_part(self.def.results, results)?,
                )))
            }
            "signature" => Item::Signature(None),
            name => {
                let directive = self.def.directives.iter().find(|directive| directive.name == name);
                let directive = directive.ok_or_else(|| format!("unknown directive '{name}'"))?;
                let declared = directive.covers.iter().filter_map(|name| self.def.property_position(name));
                self.covered |= declared.map(|position| 1 << position).sum::<u64>();
                Item::Custom(directive)
            }
        })
    }

    fn take_two_arguments(&mut self) -> Compiled<(&'static str, &'static str)> {
        self.take_until('(')?;
        Ok((self.take_until(',')?.trim(), self.take_until(')')?.trim()))
    }

    fn cover_property(&mut self, property: &str) -> Compiled<usize> {
        find_part(self.def.properties, property).inspect(|position| self.covered |= 1 << position)
    }

    fn take_word(&mut self) -> &'static str {
        let rest =
            self.rest.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        self.take(self.rest.len() - rest.len())
    }

    fn take_until(&mut self, end: char) -> Compiled<&'static str> {
        let (text, rest) = self.rest.split_once(end).ok_or_else(|| format!("'{end}' is missing"))?;
        self.rest = rest;
        Ok(text)
    }

    fn take(&mut self, length: usize) -> &'static str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

fn find_part(parts: impl Named, name: &str) -> Compiled<usize> {
    parts.position_of(name).ok_or_else(|| format!("the op declares no '{name}'"))
}
