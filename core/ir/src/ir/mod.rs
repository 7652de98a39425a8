//! Operations, values, blocks and regions, as ids into the arenas of one [`Module`].
//!
//! Invariants:
//! - An id is never reused, so side tables stay valid while the IR is edited.
//! - Every operand is on the use list of its value.
//! - Within a block, sequence numbers increase strictly.

mod attributes;
mod builder;
mod clone;
mod edit;
mod header;
mod implied;
mod layout;
mod list;
mod mixed;
mod query;
mod summary;
mod user_location;
mod uses;
mod walk;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};

pub use builder::{Builder, OpState};
pub use clone::Mapping;
pub(crate) use edit::OpParts;
pub(crate) use header::HeaderParts;
use header::{HeaderId, Headers};
pub use layout::InsertPoint;
use list::{List, Pool};
pub use mixed::{Mixed, MixedList, Slice};
pub use summary::SubtreeSummary;
pub use user_location::{FilePosition, UserLocation};

use crate::builtin::ModuleOp;
use crate::def::OpType;
use crate::source::Offset;
use crate::text::Resources;
use crate::{Attr, Context, Location, Source, Type};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

ids! {
    /// An operation.
    Op = "op";
    /// A result of an op or an argument of a block.
    Value = "v";
    /// A list of ops with arguments.
    Block = "block";
    /// A list of blocks that belongs to an op.
    Region = "region";
    /// One operand of an op. It keeps its id until the op's operand count changes.
    Use = "use";
}

/// A short list of values.
pub type Values = smallvec::SmallVec<Value, 4>;
/// A short list of types.
pub type Types = smallvec::SmallVec<Type, 4>;

/// The definition of a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueDef {
    /// The op's result at this position.
    Result(Op, u32),
    /// The block's argument at this position.
    Argument(Block, u32),
}

/// Walks and memory use are dominated by this struct, so it is kept small.
#[derive(Clone)]
struct OpData {
    /// The sequence number, and in the lowest byte the [`SubtreeSummary`] of the op and its regions.
    sequence_and_contents: u64,
    header: HeaderId,
    extras: ExtrasId,
    /// The source offset of its location.
    offset: Offset,
    block: PackedOption<Block>,
    previous: PackedOption<Op>,
    next: PackedOption<Op>,
    first_use: u32,
    results: List<Value>,
}

const _: () = assert!(size_of::<OpData>() == 40);

impl OpData {
    #[inline]
    fn sequence(&self) -> u64 {
        self.sequence_and_contents >> u8::BITS
    }

    #[inline]
    fn set_sequence(&mut self, sequence: u64) {
        self.sequence_and_contents = sequence << u8::BITS | u64::from(self.summary().bits());
    }

    #[inline]
    fn summary(&self) -> SubtreeSummary {
        SubtreeSummary::from_bits_retain(self.sequence_and_contents as u8)
    }

    #[inline]
    fn add_to_summary(&mut self, contents: SubtreeSummary) {
        self.sequence_and_contents |= u64::from(contents.bits());
    }
}

/// The fields that most ops do not need.
#[derive(Clone, Default)]
struct OpExtras {
    regions: List<Region>,
    successors: List<Block>,
    location: Option<Attr>,
    /// The summary of its regions.
    region_summary: SubtreeSummary,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct ExtrasId(u32);
entity_impl!(ExtrasId);

impl ExtrasId {
    /// Shared by all ops that have none, and never changed.
    const NONE: ExtrasId = ExtrasId(0);
}

#[derive(Clone)]
struct ValueData {
    ty: Type,
    /// The defining op, or for a block argument its index in `Module::arguments`.
    owner: u32,
    /// The result index, or the argument index plus [`ARGUMENT`].
    position: u32,
    first_use: PackedOption<Use>,
}

const ARGUMENT: u32 = 1 << 31;

/// The additional fields of a block argument.
#[derive(Clone)]
struct ArgumentData {
    block: Block,
    location: Location,
}

#[derive(Clone)]
struct UseData {
    user: Op,
    previous: PackedOption<Use>,
    next: PackedOption<Use>,
}

#[derive(Clone, Default)]
struct BlockData {
    region: PackedOption<Region>,
    position: u32,
    arguments: List<Value>,
    contents: SubtreeSummary,
    first: PackedOption<Op>,
    last: PackedOption<Op>,
}

#[derive(Clone, Default)]
struct RegionData {
    owner: PackedOption<Op>,
    position: u32,
    blocks: List<Block>,
}

/// A `builtin.module` with everything in it.
#[derive(Clone)]
pub struct Module<'c> {
    ctx: &'c Context,
    root: Op,
    ops: PrimaryMap<Op, OpData>,
    values: PrimaryMap<Value, ValueData>,
    arguments: Vec<ArgumentData>,
    blocks: PrimaryMap<Block, BlockData>,
    regions: PrimaryMap<Region, RegionData>,
    uses: PrimaryMap<Use, UseData>,
    /// Parallel to `uses`, and stored separately so that an op's operands are a slice.
    operands: Vec<Value>,
    headers: Headers,
    extras: PrimaryMap<ExtrasId, OpExtras>,
    value_lists: Pool<Value>,
    block_lists: Pool<Block>,
    region_lists: Pool<Region>,
    implied: rustc_hash::FxHashMap<implied::ImpliedKey, Region>,
    pub(crate) source: Option<Source>,
    pub(crate) resources: Resources,
}

impl<'c> Module<'c> {
    /// An empty module.
    pub fn new(ctx: &'c Context) -> Self {
        let mut module = Module {
            ctx,
            root: Op(0),
            ops: PrimaryMap::new(),
            values: PrimaryMap::new(),
            arguments: Vec::new(),
            blocks: PrimaryMap::new(),
            regions: PrimaryMap::new(),
            uses: PrimaryMap::new(),
            operands: Vec::new(),
            headers: Headers::new(),
            extras: PrimaryMap::from_iter([OpExtras::default()]),
            value_lists: Pool::new(),
            block_lists: Pool::new(),
            region_lists: Pool::new(),
            implied: Default::default(),
            source: None,
            resources: Resources::default(),
        };
        let (body, _) = module.create_region_with_block(&[], Location::UNKNOWN);
        module.root = module.create_op(OpState::new(ModuleOp::DEF).region(body), Location::UNKNOWN);
        module
    }

    /// The context that interns this module's types and attributes.
    pub fn ctx(&self) -> &'c Context {
        self.ctx
    }

    /// The outermost `builtin.module`.
    pub fn root(&self) -> Op {
        self.root
    }

    pub(crate) fn set_root(&mut self, root: Op) {
        self.root = root;
    }

    /// Calls `run` while [`Self::root`] is `root`, a nested op with one block that is a symbol table.
    pub fn with_root<T>(&mut self, root: Op, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer_root = std::mem::replace(&mut self.root, root);
        let result = run(self);
        self.root = outer_root;
        result
    }

    /// The block of the outermost `builtin.module`.
    pub fn body(&self) -> Block {
        ModuleOp(self.root).body(self)
    }

    /// The text that the module was read from.
    pub fn source(&self) -> Option<&Source> {
        self.source.as_ref()
    }

    #[inline]
    fn extras(&self, op: Op) -> &OpExtras {
        &self.extras[self.ops[op].extras]
    }

    fn extras_mut(&mut self, op: Op) -> &mut OpExtras {
        let id = &mut self.ops[op].extras;
        if *id == ExtrasId::NONE {
            *id = self.extras.push(OpExtras::default());
        }
        &mut self.extras[*id]
    }

    /// An upper bound on the index of every [`Op`], erased ones included.
    pub fn op_capacity(&self) -> usize {
        self.ops.len()
    }

    /// An upper bound on the index of every [`Value`].
    pub fn value_capacity(&self) -> usize {
        self.values.len()
    }
}

/// A side table that is preallocated for `len` ids.
pub fn side_table<K: EntityRef, V: Clone + Default>(len: usize) -> SecondaryMap<K, V> {
    let mut table = SecondaryMap::new();
    table.resize(len);
    table
}
