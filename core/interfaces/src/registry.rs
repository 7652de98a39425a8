//! The registry: for each interface, a table from kinds of op to their models.
//!
//! An interface is a trait object type, so anyone can add one. Model crates submit a function at link time;
//! the functions run once, in the order of their crates' names, and the registry never changes afterwards.

use std::any::{Any, TypeId};

use once_cell::sync::OnceCell;
use rustc_hash::FxHashMap;
use tenure_ir::builtin::UnregisteredOp;
use tenure_ir::def::OpDef;
use tenure_ir::{Module, Op, OpType};

/// A trait whose models the registry holds; implement it for `dyn YourTrait`.
pub trait Interface: Send + Sync + 'static {
    /// The name under which its models are listed.
    const NAME: &'static str;
}

/// A crate's models, submitted with [`models!`](crate::models).
pub struct Models {
    /// The name of the crate.
    pub provider: &'static str,
    /// Adds them to a registry.
    pub register: fn(&mut RegistryBuilder),
}

inventory::collect!(Models);

/// Submits a `fn(&mut RegistryBuilder)` at link time. Make that function public too, for programs that
/// build their registry by hand.
#[macro_export]
macro_rules! models {
    ($register:path) => {
        $crate::inventory::submit! {
            $crate::Models { provider: env!("CARGO_PKG_NAME"), register: $register }
        }
    };
}

/// Defines `pub fn register`, which calls `register` of each module whose Cargo feature is on, and submits it with
/// [`models!`](crate::models). It takes pairs such as `"view-flow" => view_flow`.
#[macro_export]
macro_rules! models_by_feature {
    ($($feature:literal => $module:ident),+ $(,)?) => {
        $crate::models!(register);

        /// Adds the models whose features are on to a registry.
        pub fn register(#[allow(unused_variables)] registry: &mut $crate::RegistryBuilder) {
            $(
                #[cfg(feature = $feature)]
                $module::register(registry);
            )+
        }
    };
}

/// Two models of one interface for the same op.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("'{op}' has two models of {interface}")]
pub struct DuplicateModel {
    /// The op's name.
    pub op: String,
    /// The interface's name.
    pub interface: &'static str,
}

/// The models of one interface.
struct Table<I: ?Sized> {
    by_kind: Vec<Option<(&'static OpDef, Box<I>)>>,
    by_name: FxHashMap<String, Box<I>>,
    general: Vec<Box<I>>,
}

impl<I: ?Sized> Default for Table<I> {
    fn default() -> Self {
        Table { by_kind: Vec::new(), by_name: FxHashMap::default(), general: Vec::new() }
    }
}

impl<I: ?Sized> Table<I> {
    #[cold]
    fn find_by_name(&self, ir: &Module, op: UnregisteredOp) -> Option<&I> {
        self.by_name.get(op.name(ir)).map(|model| &**model)
    }
}

trait AnyTable: Any + Send + Sync {
    fn entries(&self) -> Vec<(&'static str, &str)>;
}

impl<I: Interface + ?Sized> AnyTable for Table<I> {
    fn entries(&self) -> Vec<(&'static str, &str)> {
        let declared = self.by_kind.iter().flatten().map(|(def, _)| def.name);
        declared.chain(self.by_name.keys().map(String::as_str)).map(|op| (I::NAME, op)).collect()
    }
}

/// A view of one interface's table. Fetch it once per pass: a look-up is then an index into an array.
pub struct Lookup<'r, I: ?Sized>(Option<&'r Table<I>>);

impl<I: ?Sized> Clone for Lookup<'_, I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: ?Sized> Copy for Lookup<'_, I> {}

impl<'r, I: ?Sized> Lookup<'r, I> {
    /// The op's model.
    #[inline]
    pub fn get(self, ir: &Module, op: Op) -> Option<&'r I> {
        let table = self.0?;
        match ir.cast::<UnregisteredOp>(op) {
            Some(op) => table.find_by_name(ir, op),
            None => table.by_kind.get(ir.def(op).kind().0)?.as_ref().map(|(_, model)| &**model),
        }
    }

    /// The models that belong to no op, in the order in which they were added.
    pub fn general(self) -> impl Iterator<Item = &'r I> {
        self.0.into_iter().flat_map(|table| &table.general).map(|model| &**model)
    }
}

/// Every model that a program knows, by interface.
#[derive(Default)]
pub struct Registry {
    tables: FxHashMap<TypeId, Box<dyn AnyTable>>,
}

impl Registry {
    /// The registry of all models that are linked, built on first use.
    pub fn linked() -> Result<&'static Registry, DuplicateModel> {
        static LINKED: OnceCell<Registry> = OnceCell::new();
        LINKED.get_or_try_init(|| RegistryBuilder::linked().build())
    }

    /// The models of interface `I`.
    pub fn table<I: Interface + ?Sized>(&self) -> Lookup<'_, I> {
        Lookup(self.tables.get(&TypeId::of::<I>()).and_then(|table| (&**table as &dyn Any).downcast_ref()))
    }

    /// Each pair of an interface's name and the name of an op that has a model of it, sorted.
    pub fn entries(&self) -> Vec<(&'static str, &str)> {
        let mut entries: Vec<_> = self.tables.values().flat_map(|table| table.entries()).collect();
        entries.sort_unstable();
        entries
    }
}

/// Collects models for a [`Registry`]. By default it is empty.
#[derive(Default)]
pub struct RegistryBuilder {
    registry: Registry,
    duplicate: Option<DuplicateModel>,
}

impl RegistryBuilder {
    /// A builder that holds all models that are linked.
    pub fn linked() -> Self {
        let mut crates: Vec<_> = inventory::iter::<Models>.into_iter().collect();
        crates.sort_by_key(|models| models.provider);
        let mut builder = Self::default();
        for models in crates {
            (models.register)(&mut builder);
        }
        builder
    }

    /// Adds the model of `I` for ops of type `T`.
    pub fn add<T: OpType, I: Interface + ?Sized>(&mut self, model: Box<I>) -> &mut Self {
        self.add_for(T::DEF, model)
    }

    /// Adds the model of `I` for ops with this definition.
    pub fn add_for<I: Interface + ?Sized>(&mut self, def: &'static OpDef, model: Box<I>) -> &mut Self {
        let slots = &mut self.table::<I>().by_kind;
        let kind = def.kind().0;
        slots.resize_with(slots.len().max(kind + 1), || None);
        let is_duplicate = slots[kind].replace((def, model)).is_some();
        self.record_duplicate::<I>(is_duplicate, def.name)
    }

    /// Adds the model of `I` for ops of this name that no dialect declares.
    pub fn add_named<I: Interface + ?Sized>(&mut self, name: &str, model: Box<I>) -> &mut Self {
        let is_duplicate = self.table::<I>().by_name.insert(name.to_owned(), model).is_some();
        self.record_duplicate::<I>(is_duplicate, name)
    }

    /// Adds a model of `I` that belongs to no op, such as one that builds ops or describes a type.
    pub fn add_general<I: Interface + ?Sized>(&mut self, model: Box<I>) -> &mut Self {
        self.table::<I>().general.push(model);
        self
    }

    /// Freezes the registry, unless some op got two models of one interface.
    pub fn build(self) -> Result<Registry, DuplicateModel> {
        self.duplicate.map_or(Ok(self.registry), Err)
    }

    fn record_duplicate<I: Interface + ?Sized>(&mut self, is_duplicate: bool, op: &str) -> &mut Self {
        if is_duplicate {
            self.duplicate.get_or_insert_with(|| DuplicateModel { op: op.to_owned(), interface: I::NAME });
        }
        self
    }

    fn table<I: Interface + ?Sized>(&mut self) -> &mut Table<I> {
        let table =
            self.registry.tables.entry(TypeId::of::<I>()).or_insert_with(|| Box::new(Table::<I>::default()));
        (&mut **table as &mut dyn Any).downcast_mut().expect("tables are keyed by their interface")
    }
}

#[cfg(test)]
mod tests {
    use tenure_ir::Context;
    use tenure_ir::builtin::ModuleOp;

    use super::*;

    trait Cost: Send + Sync {
        fn cost(&self) -> u32;
    }

    impl Interface for dyn Cost {
        const NAME: &'static str = "Cost";
    }

    impl Cost for u32 {
        fn cost(&self) -> u32 {
            *self
        }
    }

    #[test]
    fn table_finds_model_of_custom_interface() {
        let mut builder = RegistryBuilder::default();
        builder.add::<ModuleOp, dyn Cost>(Box::new(7));
        let registry = builder.build().unwrap();
        let ctx = Context::new();
        let ir = Module::new(&ctx);
        assert_eq!(registry.table::<dyn Cost>().get(&ir, ir.root()).map(Cost::cost), Some(7));
        assert_eq!(registry.entries(), [("Cost", "builtin.module")]);
    }

    #[test]
    fn build_rejects_two_models_for_one_op() {
        let mut builder = RegistryBuilder::default();
        builder.add::<ModuleOp, dyn Cost>(Box::new(1)).add::<ModuleOp, dyn Cost>(Box::new(2));
        assert_eq!(builder.build().err().unwrap().to_string(), "'builtin.module' has two models of Cost");
    }
}
