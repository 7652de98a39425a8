//! Op definitions: one static [`OpDef`] for each kind of op, declared with [`ops!`](crate::ops).

mod dialect;
mod effects;
mod flow;
mod groups;
mod macros;
pub mod property;
pub mod rules;

use std::any::Any;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

pub use dialect::{DIALECTS, Dialect};
pub use effects::{Effect, EffectKind};
pub use flow::{Branch, Edge, Edges, Ranges};
pub use groups::{Arity, Count, Group, Groups, Key, Named, RegionRule, RegionShape, shapes};
pub use property::{Property, PropertyDef};
pub use rules::TypeRule;

use crate::text::{Directive, Format};
use crate::{Builder, Module, Op, Result, SymbolTables};

bitflags::bitflags! {
    /// Static properties of every op of a kind.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u32 {
        /// Ends a block.
        const TERMINATOR = 1;
        /// Has no side effects.
        const PURE = 1 << 1;
        /// Has undefined behavior on some operands, so it must not be speculated. Query [`Module::may_trap`],
        /// which also knows the individual op.
        const MAY_TRAP = 1 << 2;
        /// Has the effects of the ops in its regions, besides those that it declares.
        const RECURSIVE_EFFECTS = 1 << 3;
        /// Is a constant whose value is its first property.
        const CONSTANT = 1 << 4;
        /// Applies a scalar op to each element; its shaped operands and results have one shape.
        const ELEMENTWISE = 1 << 5;
        /// Its regions use no value from outside.
        const ISOLATED = 1 << 6;
        /// In its regions a value may be used before it is defined.
        const GRAPH_REGIONS = 1 << 7;
        /// Its blocks need no terminator.
        const NO_TERMINATOR = 1 << 8;
        /// Defines the symbol `sym_name` in the enclosing symbol table.
        const SYMBOL = 1 << 9;
        /// Its block is a symbol table.
        const SYMBOL_TABLE = 1 << 10;
        /// A symbol with a `function_type`, `arg_attrs`, `res_attrs` and a body.
        const FUNCTION = 1 << 11;
        /// Calls a function: its `callee` property, or else its first operand.
        const CALL = 1 << 12;
        /// Stack allocations in its regions are freed when the region exits.
        const ALLOCATION_SCOPE = 1 << 13;
        /// Runs its first region many times, concurrently or in any order.
        const PARALLEL = 1 << 14;
        /// Values defined directly in its regions are affine symbols.
        const AFFINE_SCOPE = 1 << 15;
        /// Has `operandSegmentSizes`, although the operand count alone would give the sizes.
        const SIZED_GROUPS = 1 << 16;
        /// A terminator that control never reaches, so that it is no exit of its region.
        const UNREACHABLE = 1 << 17;
        /// Changes the semantics of the ops in its region, so none may be inserted, erased or merged.
        const FIXED_BODY = 1 << 18;
        /// If its region is [implied](Module::implied), the ops of that region have the location of this op, and
        /// the block arguments have the locations of its operands.
        const LOCATES_BODY = 1 << 19;
        /// A terminator that returns its operands from the enclosing [function](Self::FUNCTION).
        const RETURN_LIKE = 1 << 20;
    }
}

/// A typed view of an [`Op`].
pub trait OpType: Copy + Into<Op> {
    /// The definition of this kind of op.
    const DEF: &'static OpDef;

    /// Views `op` as this kind, unchecked; [`Module::cast`] checks.
    fn wrap(op: Op) -> Self;
}

/// A dense number for a kind of op, to index tables with. It differs from run to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct OpKind(pub usize);

const UNASSIGNED_KIND: usize = usize::MAX;

type BuildFn = fn(&mut Builder);
type ReplaceFn = fn(&mut Module, Op);

/// The definition of a kind of op. Definitions are compared by address.
pub struct OpDef {
    /// The full name, such as `arith.addf`.
    pub name: &'static str,
    /// The operand groups.
    pub operands: Groups,
    /// The result groups, of which at most one varies in size.
    pub results: Groups,
    /// The inherent attributes.
    pub properties: &'static [PropertyDef],
    /// The regions. Only the last entry may be variadic.
    pub regions: &'static [RegionRule],
    /// The successor groups, of which at most one varies in size.
    pub successors: Groups,
    /// The traits.
    pub traits: Traits,
    pub(crate) format: &'static str,
    pub(crate) directives: &'static [Directive],
    pub(crate) generic_if: Option<fn(&Module, Op) -> bool>,
    pub(crate) renamed_in_24: &'static [(&'static str, &'static str)],
    pub(crate) extra_groups_in_24: usize,
    pub(crate) replaced_in_24: Option<ReplaceFn>,
    pub(crate) default_dialect: &'static str,
    pub(crate) parents: &'static [&'static str],
    pub(crate) terminator: Option<&'static str>,
    pub(crate) implicit_terminator: Option<BuildFn>,
    pub(crate) verify: Option<fn(&Module, Op) -> Result>,
    pub(crate) verify_symbols: Option<fn(&Module, Op, &mut SymbolTables) -> Result>,
    pub(crate) effects: Option<effects::EffectsFn>,
    pub(crate) traps_if: Option<fn(&Module, Op) -> bool>,
    pub(crate) branch: Option<Branch>,
    pub(crate) flow: Option<fn(&Module, Op) -> Edges>,
    pub(crate) compiled_format: OnceLock<Box<std::result::Result<Format, String>>>,
    extensions: &'static [&'static (dyn Any + Sync)],
    kind: AtomicUsize,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident: $ty:ty $(=> $wrap:path)?;)*) => {$(
        $(#[$doc])*
        pub const fn $name(mut self, value: $ty) -> Self {
            self.$name = $($wrap)?(value);
            self
        }
    )*};
}

impl OpDef {
    /// An op with no parts, no traits and only the generic form.
    pub const fn new(name: &'static str) -> Self {
        OpDef {
            name,
            operands: Groups::new(&[]),
            results: Groups::new(&[]),
            properties: &[],
            regions: &[],
            successors: Groups::new(&[]),
            traits: Traits::empty(),
            format: "",
            directives: &[],
            generic_if: None,
            renamed_in_24: &[],
            extra_groups_in_24: 0,
            replaced_in_24: None,
            default_dialect: "",
            parents: &[],
            terminator: None,
            implicit_terminator: None,
            verify: None,
            verify_symbols: None,
            effects: None,
            traps_if: None,
            branch: None,
            flow: None,
            compiled_format: OnceLock::new(),
            extensions: &[],
            kind: AtomicUsize::new(UNASSIGNED_KIND),
        }
    }

    setters! {
        /// Declares the operand groups.
        operands: &'static [Group] => Groups::new;
        /// Declares the result groups.
        results: &'static [Group] => Groups::new;
        /// Declares the properties.
        properties: &'static [PropertyDef];
        /// Declares the regions.
        regions: &'static [RegionRule];
        /// Declares the successor groups.
        successors: &'static [Group] => Groups::new;
        /// Declares the traits.
        traits: Traits;
        /// Sets the custom form, as a [`Format`]. An empty format means that the op has only the generic form.
        format: &'static str;
        /// Sets the custom directives that the format refers to.
        directives: &'static [Directive];
        /// Selects the ops that the custom form cannot represent, which are printed in generic form.
        generic_if: fn(&Module, Op) -> bool => Some;
        /// Pairs the name of a property in MLIR 24 with the name of the same discardable attribute in MLIR 22.
        renamed_in_24: &'static [(&'static str, &'static str)];
        /// Declares how many more operand groups MLIR 24 has, after the declared ones. They must be empty.
        extra_groups_in_24: usize;
        /// Replaces an op that MLIR 24 does not have with an equivalent, keeping the ids of its nested ops.
        replaced_in_24: ReplaceFn => Some;
        /// Names the dialect whose ops need no prefix directly within this op.
        default_dialect: &'static str;
        /// Names the ops that may be the parent of this one.
        parents: &'static [&'static str];
        /// Names the op that must end each block.
        terminator: &'static str => Some;
        /// Builds the terminator that the custom form may omit.
        implicit_terminator: BuildFn => Some;
        /// Sets the custom verifier. It runs after the declared constraints and the nested ops are verified.
        verify: fn(&Module, Op) -> Result => Some;
        /// Sets the verifier of symbol uses. It runs after every op is verified.
        verify_symbols: fn(&Module, Op, &mut SymbolTables) -> Result => Some;
        /// Reports effects that the operand and result rules cannot express.
        effects: effects::EffectsFn => Some;
        /// Decides [`Module::may_trap`] for each op, overriding [`Traits::MAY_TRAP`].
        traps_if: fn(&Module, Op) -> bool => Some;
        /// Declares which operands are forwarded to which successor.
        branch: Branch => Some;
        /// Declares the control flow between the op and its regions.
        flow: fn(&Module, Op) -> Edges => Some;
        /// Attaches data for [`OpDef::extension`], such as a row of a dialect's table.
        extensions: &'static [&'static (dyn Any + Sync)];
    }

    /// The part of the name before the first dot.
    pub fn dialect(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(dialect, _)| dialect)
    }

    /// Whether the op declares its [region control flow](Module::flow).
    #[inline]
    pub fn has_flow(&self) -> bool {
        self.flow.is_some()
    }

    /// The attached data of type `T`.
    pub fn extension<T: Any>(&self) -> Option<&'static T> {
        self.extensions.iter().find_map(|&data| (data as &dyn Any).downcast_ref())
    }

    /// The dense id of this kind. Ids are assigned on first use, so unused dialects cost nothing.
    #[inline]
    pub fn kind(&self) -> OpKind {
        match self.kind.load(Ordering::Relaxed) {
            UNASSIGNED_KIND => self.assign_kind(),
            number => OpKind(number),
        }
    }

    #[cold]
    fn assign_kind(&self) -> OpKind {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let new = NEXT.fetch_add(1, Ordering::Relaxed);
        let exchange = self.kind.compare_exchange(UNASSIGNED_KIND, new, Ordering::Relaxed, Ordering::Relaxed);
        OpKind(exchange.err().unwrap_or(new))
    }

    /// The position of the property called `name`.
    pub fn property_position(&self, name: &str) -> Option<usize> {
        self.properties.position_of(name)
    }

    /// The minimum number of regions.
    #[inline]
    pub(crate) fn required_regions(&self) -> usize {
        self.regions.len() - usize::from(self.regions.last().is_some_and(|last| last.repeats))
    }

    /// How many group sizes each such op stores: none, or one for each operand group.
    #[inline]
    pub fn stored_group_sizes(&self) -> usize {
        let stored = self.operands.variable > 1 || self.traits.contains(Traits::SIZED_GROUPS);
        if stored { self.operands.len() } else { 0 }
    }
}

impl PartialEq for OpDef {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for OpDef {}

impl std::fmt::Debug for OpDef {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(self.name)
    }
}
