//! An op under construction in the parser: its parts by group, with operands as unresolved names.

use crate::builtin::ERASED;
use crate::def::rules::TypeInference;
use crate::def::{Count, Group, Key, Named, OpDef};
use crate::{Attr, Block, Context, Diagnostic, FunctionType, Ident, Location, Region, Result, Type};

/// An unresolved reference to a value, such as `%x#1`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ValueRef<'s> {
    /// The name without its `%`.
    pub name: &'s str,
    /// The number after `#`, else zero.
    pub number: u32,
    /// Its position in the source.
    pub position: u32,
}

impl ValueRef<'_> {
    /// Its position in the source.
    pub fn location(&self) -> Location {
        Location::at(self.position as usize)
    }
}

/// An entry block argument that the custom form declares outside the region.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'s> {
    /// Its name.
    pub name: ValueRef<'s>,
    /// Its type.
    pub ty: Type,
    /// Its location.
    pub location: Location,
}

impl<'s> Argument<'s> {
    /// An argument that is located at its name.
    pub fn new(name: ValueRef<'s>, ty: Type) -> Self {
        Argument { name, ty, location: name.location() }
    }
}

/// The parts of an op that have been parsed so far.
pub struct ParsedOp<'s> {
    def: &'static OpDef,
    /// The location of the op's name.
    pub location: Location,
    // The outer lists only grow, so that a reused instance allocates nothing.
    pub(super) operands: Vec<Vec<ValueRef<'s>>>,
    pub(super) operand_types: Vec<Vec<Type>>,
    pub(super) result_types: Vec<Vec<Type>>,
    pub(super) properties: Vec<Option<Attr>>,
    /// The entries of attribute dictionaries. Those that name a property become that property.
    pub attributes: Vec<(Ident, Attr)>,
    /// The regions. Missing trailing regions are created empty.
    pub regions: Vec<Region>,
    /// A result of [`Module::implied_region`](crate::Module::implied_region), instead of the only region.
    pub implied: Option<Region>,
    /// The successors.
    pub successors: Vec<Block>,
    /// The entry block arguments of the next region to be parsed.
    pub arguments: Vec<Argument<'s>>,
}

impl<'s> ParsedOp<'s> {
    pub(super) fn new() -> Self {
        ParsedOp {
            def: &ERASED,
            location: Location::UNKNOWN,
            operands: Vec::new(),
            operand_types: Vec::new(),
            result_types: Vec::new(),
            properties: Vec::new(),
            attributes: Vec::new(),
            regions: Vec::new(),
            implied: None,
            successors: Vec::new(),
            arguments: Vec::new(),
        }
    }

    pub(super) fn reset(&mut self, def: &'static OpDef, location: Location) {
        fn clear_lists<T>(lists: &mut Vec<Vec<T>>, count: usize) {
            if lists.len() < count {
                lists.resize_with(count, Vec::new);
            }
            for list in &mut lists[..count] {
                list.clear();
            }
        }
        self.def = def;
        self.location = location;
        clear_lists(&mut self.operands, def.operands.len());
        clear_lists(&mut self.operand_types, def.operands.len());
        clear_lists(&mut self.result_types, def.results.len());
        self.properties.clear();
        self.properties.resize(def.properties.len(), None);
        self.attributes.clear();
        self.regions.clear();
        self.implied = None;
        self.successors.clear();
        self.arguments.clear();
    }

    /// What kind of op this is.
    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    /// The operands of a group.
    #[inline]
    pub fn operands(&mut self, group: impl Key) -> &mut Vec<ValueRef<'s>> {
        &mut self.operands[group.among(self.def.operands)]
    }

    /// The types of an operand group. If left empty, they are inferred from the group's rule.
    #[inline]
    pub fn operand_types(&mut self, group: impl Key) -> &mut Vec<Type> {
        &mut self.operand_types[group.among(self.def.operands)]
    }

    /// The types of a result group. If left empty, the type of a single result is inferred from its rule.
    #[inline]
    pub fn result_types(&mut self, group: impl Key) -> &mut Vec<Type> {
        &mut self.result_types[group.among(self.def.results)]
    }

    /// A property, if it has been parsed.
    pub fn property(&self, key: impl Key) -> Option<Attr> {
        self.properties[key.among(self.def.properties)]
    }

    /// Sets or clears a property.
    #[inline]
    pub fn set_property(&mut self, key: impl Key, value: impl Into<Option<Attr>>) {
        self.properties[key.among(self.def.properties)] = value.into();
    }

    /// Distributes the types of `signature` over the operand groups, which must be parsed already, and the result
    /// groups.
    pub fn set_signature(&mut self, signature: &FunctionType) -> Result {
        let groups = &self.operands[..self.def.operands.len()];
        let count = groups.iter().map(Vec::len).sum::<usize>();
        if count != signature.inputs.len() {
            return Err(self.error(format_args!("has {count} operands but {} types", signature.inputs.len())));
        }
        let mut types = signature.inputs.iter();
        for (operands, group_types) in groups.iter().zip(&mut self.operand_types) {
            group_types.extend(types.by_ref().take(operands.len()));
        }
        let count = signature.results.len();
        if !self.def.results.allow(count) {
            return Err(self.error(format_args!("cannot have {count} results")));
        }
        for group in 0..self.def.results.len() {
            self.result_types[group]
                .extend_from_slice(&signature.results[self.def.results.range(group, count)]);
        }
        Ok(())
    }

    /// An error at the op that reads `'name' message`.
    #[cold]
    pub fn error(&self, message: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::error(self.location, format!("'{}' {message}", self.def.name))
    }

    /// Infers the types that the text omits, and checks the size of each group.
    pub(super) fn infer_missing_types(&mut self, ctx: &Context) -> Result {
        for (index, group) in self.def.operands.iter().enumerate() {
            let count = self.operands[index].len();
            let types = self.operand_types[index].len();
            if !group.count.allows(count) {
                return Err(self.error(format_args!("cannot have {count} operands for '{}'", group.name)));
            } else if types == 0 && count > 0 {
                let ty = self.infer_type(ctx, group)?;
                self.operand_types[index].resize(count, ty);
            } else if types != count {
                return Err(
                    self.error(format_args!("has {count} operands for '{}' but {types} types", group.name))
                );
            }
        }
        for (index, group) in self.def.results.iter().enumerate() {
            let count = self.result_types[index].len();
            if count == 0 && group.count == Count::One {
                let ty = self.infer_type(ctx, group)?;
                self.result_types[index].push(ty);
            } else if !group.count.allows(count) {
                return Err(self.error(format_args!("cannot have {count} results for '{}'", group.name)));
            }
        }
        Ok(())
    }

    fn infer_type(&self, ctx: &Context, group: &Group) -> Result<Type> {
        self.derive_type(ctx, group).ok_or_else(|| {
            self.error(format_args!("cannot infer the type of '{}' from its other types", group.name))
        })
    }

    fn derive_type(&self, ctx: &Context, group: &Group) -> Option<Type> {
        match group.rule.inference {
            TypeInference::Free => None,
            TypeInference::Fixed(ty) => Some(ty),
            TypeInference::Built(build) => Some(build(ctx)),
            TypeInference::Derived { group: name, derive } => {
                let (groups, types) = match self.def.operands.position_of(name) {
                    Some(_) => (self.def.operands, &self.operand_types),
                    None => (self.def.results, &self.result_types),
                };
                let index = name.among(groups);
                derive(ctx, types[index].first().copied().or_else(|| self.derive_type(ctx, &groups[index]))?)
            }
        }
    }
}
