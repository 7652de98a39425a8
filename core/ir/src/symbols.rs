//! Finding symbols by name.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::{Attr, AttrKind, Module, Op, Result, Traits};

/// The symbols of each table, indexed on first use.
#[derive(Default)]
pub struct SymbolTables {
    tables: FxHashMap<Op, FxHashMap<Box<str>, Op>>,
    /// The nearest symbol table of each op that a look-up has passed (path compression).
    nearest_tables: FxHashMap<Op, Op>,
}

impl<'c> Module<'c> {
    /// The name of the symbol that `op` defines.
    pub fn symbol_name(&self, op: Op) -> Option<&'c str> {
        self.attribute(op, "sym_name")?.as_str(self.ctx())
    }

    /// Whether the symbol can be seen from outside the module.
    pub fn is_public(&self, op: Op) -> bool {
        let visibility = self.attribute(op, "sym_visibility");
        visibility.is_none_or(|visibility| visibility.as_str(self.ctx()) == Some("public"))
    }

    /// The nearest symbol table that contains `op`.
    pub fn symbol_table(&self, op: Op) -> Op {
        self.ancestors(op).find(|&op| self.has_any_trait(op, Traits::SYMBOL_TABLE)).unwrap_or(self.root())
    }

    /// The symbols directly in a table, in order.
    pub fn symbols(&self, table: Op) -> impl Iterator<Item = (&'c str, Op)> + '_ {
        let blocks = self.regions(table).iter().flat_map(|&region| self.blocks(region));
        blocks.flat_map(|&block| self.ops(block)).filter_map(|op| Some((self.symbol_name(op)?, op)))
    }

    pub(crate) fn verify_symbol_table(&self, table: Op) -> Result {
        let mut seen = FxHashMap::default();
        for (name, op) in self.symbols(table) {
            if let Some(first) = seen.insert(name, op) {
                let error = self.error(op, format_args!("redefines the symbol '@{name}'"));
                return Err(error.with_note(self.location(first), "the previous definition is here"));
            }
        }
        Ok(())
    }
}

impl SymbolTables {
    /// Resolves `name` in the nearest symbol table of `user`.
    pub fn resolve(&mut self, ir: &Module, user: Op, name: &str) -> Option<Op> {
        let table = self.find_nearest_table(ir, user);
        self.find(ir, table, name)
    }

    /// The same as [`Module::symbol_table`].
    fn find_nearest_table(&mut self, ir: &Module, op: Op) -> Op {
        let get_cached_table = |op| {
            if ir.has_any_trait(op, Traits::SYMBOL_TABLE) {
                Some(op)
            } else {
                self.nearest_tables.get(&op).copied()
            }
        };
        let found = ir
            .ancestors(op)
            .enumerate()
            .find_map(|(skipped_count, op)| Some((skipped_count, get_cached_table(op)?)));
        let (skipped_count, table) = found.unwrap_or((0, ir.root()));
        self.nearest_tables.extend(ir.ancestors(op).take(skipped_count).map(|op| (op, table)));
        table
    }

    /// The symbol called `name` directly in `table`.
    pub fn find(&mut self, ir: &Module, table: Op, name: &str) -> Option<Op> {
        self.index(ir, table).get(name).copied()
    }

    /// The symbol that a reference such as `@outer::@inner` names, starting from `table`.
    pub fn find_nested(&mut self, ir: &Module, table: Op, reference: Attr) -> Option<Op> {
        let AttrKind::SymbolRef { root, nested } = &ir.ctx()[reference] else { return None };
        std::iter::once(root)
            .chain(nested)
            .try_fold(table, |table, &name| self.find(ir, table, &ir.ctx()[name]))
    }

    /// The function that a [`Traits::CALL`] op names.
    pub fn callee(&mut self, ir: &Module, call: Op) -> Option<Op> {
        let name = ir.attribute(call, "callee")?.as_symbol(ir.ctx())?;
        self.resolve(ir, call, &ir.ctx()[name]).filter(|&callee| ir.has_any_trait(callee, Traits::FUNCTION))
    }

    /// Rebinds the name of `old`, which is still in its table, to `new`.
    pub fn replace(&mut self, ir: &Module, old: Op, new: Op) {
        if let Some(name) = ir.symbol_name(old) {
            self.index(ir, ir.symbol_table(old)).insert(name.into(), new);
        }
    }

    /// Records a new symbol of `table` under `stem`, or under `stem_N` if that is taken, and names it so.
    /// The search for a free `N` starts at the table's size, so it is short.
    pub fn insert_unique(&mut self, ir: &mut Module, table: Op, symbol: Op, stem: &str) {
        let index = self.index(ir, table);
        let numbered = (index.len()..).map(|number| format!("{stem}_{number}"));
        for name in std::iter::once(stem.to_owned()).chain(numbered) {
            if let Entry::Vacant(entry) = index.entry(name.into()) {
                ir.set_attribute(symbol, "sym_name", ir.ctx().string_attr(entry.key()));
                entry.insert(symbol);
                return;
            }
        }
    }

    fn index(&mut self, ir: &Module, table: Op) -> &mut FxHashMap<Box<str>, Op> {
        self.tables
            .entry(table)
            .or_insert_with(|| ir.symbols(table).map(|(name, op)| (name.into(), op)).collect())
    }
}
