//! The parser's scoped symbol tables for values and blocks.
//!
//! A name is visible from its definition to the end of its region. A forward reference gets a placeholder, which
//! the definition replaces; the verifier checks dominance.

use rustc_hash::FxHashMap;

use super::ValueRef;
use super::names::NameTable;
use crate::{Block, Diagnostic, Location, Module, Result, Type, Value};

/// Identifies the scope of one region.
type ScopeId = u32;

/// Consecutive values that share a name, as in `%name:count`, and the region that named them.
#[derive(Clone, Copy, Default)]
struct ValueBinding {
    first: u32,
    count: u32,
    region: ScopeId,
}

/// A block, and the region that references or defines it.
#[derive(Clone, Copy)]
struct BlockBinding {
    block: Block,
    region: ScopeId,
    is_defined: bool,
}

#[derive(Default)]
struct RegionScope<'s> {
    id: ScopeId,
    blocks: NameTable<'s, Option<BlockBinding>>,
    /// The blocks that were referenced before their definition, with the position of the reference.
    forward_references: Vec<(&'s str, usize)>,
}

/// Leaving a region removes nothing: a binding is valid only while its region is open.
#[derive(Default)]
pub(super) struct Scopes<'s> {
    names: NameTable<'s, ValueBinding>,
    placeholders: FxHashMap<(&'s str, u32), (Value, ValueRef<'s>)>,
    placeholder_owner: Option<Block>,
    /// Never shrinks, so that the tables are reused; `depth` of them are open.
    regions: Vec<RegionScope<'s>>,
    depth: usize,
    /// Indexed by [`ScopeId`].
    is_open: Vec<bool>,
}

impl<'s> Scopes<'s> {
    pub(super) fn enter(&mut self) {
        if self.depth == self.regions.len() {
            self.regions.push(RegionScope::default());
        }
        self.regions[self.depth].id = self.is_open.len() as ScopeId;
        self.is_open.push(true);
        self.depth += 1;
    }

    pub(super) fn leave(&mut self) -> Result {
        self.depth -= 1;
        let RegionScope { id, blocks, forward_references } = &mut self.regions[self.depth];
        self.is_open[*id as usize] = false;
        match forward_references
            .drain(..)
            .find(|(name, _)| blocks.entry(name).is_some_and(|block| !block.is_defined))
        {
            Some((name, position)) => Err(error(position, format!("block '^{name}' is never defined"))),
            None => Ok(()),
        }
    }

    pub(super) fn finish(&self) -> Result {
        match self
            .placeholders
            .values()
            .map(|(_, reference)| reference)
            .min_by_key(|reference| reference.position)
        {
            Some(reference) => Err(value_error(reference, "is never defined")),
            None => Ok(()),
        }
    }

    /// Binds `name` to `count` values with consecutive ids, starting at `first`.
    pub(super) fn define(&mut self, ir: &mut Module, name: ValueRef<'s>, first: Value, count: u32) -> Result {
        let binding = ValueBinding { first: first.as_u32(), count, region: self.regions[self.depth - 1].id };
        let previous = std::mem::replace(self.names.entry(name.name), binding);
        if self.is_visible(previous) {
            return Err(value_error(&name, "is already defined"));
        }
        if self.placeholders.is_empty() {
            return Ok(());
        }
        for number in 0..count {
            if let Some((placeholder, reference)) = self.placeholders.remove(&(name.name, number)) {
                let value = Value::from_u32(binding.first + number);
                check_type(ir, &reference, value, ir.ty(placeholder))?;
                ir.replace_all_uses(placeholder, value);
            }
        }
        Ok(())
    }

    #[inline]
    fn is_visible(&self, binding: ValueBinding) -> bool {
        binding.count > 0 && self.is_open[binding.region as usize]
    }

    #[inline]
    pub(super) fn resolve(&mut self, ir: &mut Module, reference: &ValueRef<'s>, ty: Type) -> Result<Value> {
        let binding = *self.names.entry(reference.name);
        let value = match binding {
            _ if !self.is_visible(binding) => self.get_or_create_placeholder(ir, reference, ty),
            _ if reference.number < binding.count => Value::from_u32(binding.first + reference.number),
            _ => return Err(value_error(reference, format_args!("has no result #{}", reference.number))),
        };
        check_type(ir, reference, value, ty)?;
        Ok(value)
    }

    #[cold]
    fn get_or_create_placeholder(&mut self, ir: &mut Module, reference: &ValueRef<'s>, ty: Type) -> Value {
        let block = *self.placeholder_owner.get_or_insert_with(|| ir.create_block(&[], Location::UNKNOWN));
        let entry = self.placeholders.entry((reference.name, reference.number));
        entry.or_insert_with(|| (ir.add_argument(block, ty, Location::UNKNOWN), *reference)).0
    }

    pub(super) fn reference_block(&mut self, ir: &mut Module, name: &'s str, position: usize) -> Block {
        let (binding, is_new) = self.get_or_create_block(ir, name);
        let block = binding.block;
        if is_new {
            self.regions[self.depth - 1].forward_references.push((name, position));
        }
        block
    }

    pub(super) fn define_block(&mut self, ir: &mut Module, name: &'s str, position: usize) -> Result<Block> {
        let (binding, _) = self.get_or_create_block(ir, name);
        if std::mem::replace(&mut binding.is_defined, true) {
            Err(error(position, format!("block '^{name}' is already defined")))
        } else {
            Ok(binding.block)
        }
    }

    /// The block called `name` in the current region, and whether it was just created.
    fn get_or_create_block(&mut self, ir: &mut Module, name: &'s str) -> (&mut BlockBinding, bool) {
        let scope = &mut self.regions[self.depth - 1];
        let entry = scope.blocks.entry(name);
        let region = scope.id;
        entry.take_if(|binding| binding.region != region);
        let is_new = entry.is_none();
        let create =
            || BlockBinding { block: ir.create_block(&[], Location::UNKNOWN), region, is_defined: false };
        (entry.get_or_insert_with(create), is_new)
    }
}

#[inline]
fn check_type(ir: &Module, reference: &ValueRef, value: Value, expected: Type) -> Result {
    if ir.ty(value) == expected {
        return Ok(());
    }
    let found = ir.ty(value).display(ir.ctx());
    let expected = expected.display(ir.ctx());
    Err(value_error(reference, format_args!("has type {found}, but is used as {expected}")))
}

#[cold]
fn value_error(reference: &ValueRef, message: impl std::fmt::Display) -> Diagnostic {
    error(reference.position as usize, format!("value '%{}' {message}", reference.name))
}

fn error(position: usize, message: String) -> Diagnostic {
    Diagnostic::error(Location::at(position), message)
}
