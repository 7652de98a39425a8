//! A function in linear form: a flat list of instructions that holds only what concerns tensors.
//!
//! Coalescing, buffer type inference and the rewrite all walk this list, so the structure of regions, branches
//! and calls is resolved once. The index of an instruction is its program point.
//!
//! Invariant: blocks and regions appear in the order of their [`LoopForest`], so a tensor is defined before it
//! is used, and a loop is an interval of program points.

mod builder;
mod control_flow;
mod demand;
mod memory_effects;
mod shared_outs;

use std::cmp::Ordering;
use std::iter::successors;
use std::sync::Arc;

pub(super) use builder::LinearFunctionBuilder;
use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use memory_effects::MemoryEffects;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::Usage;
use tenure_ir::graph::Graph;
use tenure_ir::{Attr, Block, Ident, Module, Op, Region, Slice, Type, Use, Value};

use super::context::BufferizationContext;
use crate::analysis::cfg::LoopForest;

/// The index of an [`Inst`].
pub(crate) type ProgramPoint = u32;

macro_rules! define_ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
        pub(crate) struct $name(u32);
        entity_impl!($name);
    )*};
}

define_ids!(ValueId, UseId, OpId, JoinId, TransferId, SubgraphId, MayAliasSetId);

/// Consecutive ids.
#[derive(Clone, Copy, Debug)]
pub(crate) struct IdRange<T> {
    pub start: T,
    pub end: T,
}

impl<T: EntityRef> IdRange<T> {
    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone {
        (self.start.index()..self.end.index()).map(T::new)
    }

    pub(crate) fn len(self) -> usize {
        self.end.index() - self.start.index()
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }

    fn get_from_end(self, index: usize) -> Option<T> {
        (index < self.len()).then(|| T::new(self.end.index() - index - 1))
    }

    fn binary_search_by<D>(self, table: &[D], compare: impl FnMut(&D) -> Ordering) -> Option<T> {
        let offset = table[self.start.index()..self.end.index()].binary_search_by(compare).ok()?;
        Some(T::new(self.start.index() + offset))
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Inst {
    /// Program point zero, which defines the arguments, so that they precede every loop.
    Start,
    /// An op uses its operands.
    BeginOp(OpId),
    /// The op's regions have ended.
    EndOp(OpId),
    /// The next op is a call that may store to any global.
    StoreAnyGlobal,
    /// This op may write or free memrefs.
    WriteMemory(Op),
    /// Tensors are forwarded along an edge.
    Transfer(TransferId),
    /// Tensors arrive from all edges to one target.
    Join(JoinId),
    /// Control follows a graph of blocks or regions, until the matching `LeaveSubgraph`.
    EnterSubgraph(SubgraphId),
    /// The next block or region of the innermost subgraph starts.
    NextNode,
    LeaveSubgraph,
    /// The instructions from `start` to the matching `LeaveLoop` may run again.
    EnterLoop {
        start: ProgramPoint,
        is_parallel: bool,
    },
    LeaveLoop,
}

/// A tensor SSA value.
pub(crate) struct TensorValue {
    /// Absent for a function's results.
    pub ir_value: PackedOption<Value>,
    pub ty: Type,
    pub origin: ValueOrigin,
    pub defined_at: ProgramPoint,
    /// Whether the value is not bufferized, so that its buffer comes from a `to_buffer`.
    pub remains_tensor: bool,
    /// Whether its elements are read, directly or through an alias.
    pub has_live_contents: bool,
    /// Whether its buffer may be written through it or an alias. Computed only in functions with loops.
    pub is_written: bool,
    /// Whether it is read inside a later parallel region that has shared outputs.
    pub is_read_in_parallel_region: bool,
}

/// The buffer that holds a [`TensorValue`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum ValueOrigin {
    Fresh,
    Undefined,
    ReadOnly,
    Global(Ident),
    Memref {
        memref: Value,
        is_writable: bool,
        is_restrict: bool,
    },
    Argument {
        is_writable: bool,
    },
    /// The buffer of the use, element for element.
    Same(UseId),
    Slice(UseId),
    Reshape(UseId),
    /// A destination as the iterations of a parallel region see it.
    SharedOut(UseId),
    MayAlias(MayAliasSetId),
    /// A value of a [`Join`].
    Phi,
}

impl ValueOrigin {
    /// The one use whose buffer the value is, or is a view of.
    pub(crate) fn aliased_use(self) -> Option<UseId> {
        match self {
            Self::Same(id) | Self::Slice(id) | Self::Reshape(id) | Self::SharedOut(id) => Some(id),
            _ => None,
        }
    }
}

/// The buffers that a result may alias. It may also be a new buffer.
#[derive(Default)]
pub(crate) struct MayAliasSet {
    pub operands: SmallVec<UseId, 2>,
    /// Earlier results of the same op.
    pub results: SmallVec<ValueId, 2>,
    pub is_read_only: bool,
    pub is_volatile: bool,
}

/// A use of a tensor as an operand.
pub(crate) struct TensorUse {
    pub operand: Use,
    pub value: ValueId,
    pub point: ProgramPoint,
    pub usage: Usage,
    /// The first result or block argument that aliases the operand.
    pub aliasing_value: PackedOption<ValueId>,
    /// Whether it is forwarded along an edge.
    pub is_forwarded: bool,
    /// Whether it is the destination of an insertion into a shared output, which no copy can replace.
    pub is_parallel_insertion: bool,
    /// Whether it is in an asynchronous region that the value is defined outside of, and so may run at any later time.
    pub is_deferred: bool,
    /// Whether the op, or a use of a value that aliases the operand, reads the elements.
    pub is_read: bool,
}

impl TensorUse {
    /// The subset that the use is limited to, if its model states one.
    pub(crate) fn subset(&self, ir: &Module, context: BufferizationContext) -> Option<Slice> {
        if !self.usage.contains(Usage::SUBSET) {
            return None;
        }
        let op = ir.user(self.operand);
        context.models.get(ir, op)?.subset(ir, op, ir.use_position(self.operand))
    }
}

/// What the rewrite does with a [`TensorOp`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum OpRole {
    Rewritten,
    /// Only its operands change.
    Forwarding,
    /// It calls this function, or an unknown one.
    Call(Option<Op>),
    RemainsOnTensors,
}

/// The memory that an op copies its first tensor operand to.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum StoreTarget {
    Global(Ident),
    Memref(Value),
}

/// An op that concerns tensors.
#[derive(Clone, Copy)]
pub(crate) struct TensorOp {
    pub op: Op,
    pub role: OpRole,
    pub uses: IdRange<UseId>,
    /// Its tensor results, unless those are the values of a [`Join`].
    pub results: IdRange<ValueId>,
    /// The block arguments for its shared outputs. If there are any, the results are defined at `EndOp`.
    pub shared_outs: IdRange<ValueId>,
    pub store_target: Option<StoreTarget>,
}

/// The tensors that a block, a region, an op's results or a function's results receive.
pub(crate) struct Join {
    pub values: IdRange<ValueId>,
    pub transfers: SmallVec<TransferId, 2>,
    /// Whether it is the target of a back edge.
    pub is_header: bool,
    pub point: ProgramPoint,
    /// If it defines the results of an op or a function, the point at which that begins.
    pub owner_start: Option<ProgramPoint>,
}

/// A control-flow edge with its tensor operands.
pub(crate) struct EdgeTransfer {
    pub uses: IdRange<UseId>,
    pub join: JoinId,
}

/// Blocks or regions between which control follows a graph.
pub(crate) struct Subgraph {
    pub forest: Arc<LoopForest>,
    /// The start of each node, by rank, and then the end of the last.
    pub node_starts: SmallVec<ProgramPoint, 4>,
}

pub(crate) struct LinearFunction {
    /// The function, or the root op for the ops outside all functions.
    pub owner: Op,
    pub insts: Vec<Inst>,
    pub values: PrimaryMap<ValueId, TensorValue>,
    pub uses: PrimaryMap<UseId, TensorUse>,
    pub ops: PrimaryMap<OpId, TensorOp>,
    /// Each write that copies an operand, with that operand, sorted.
    copies: Vec<(UseId, UseId)>,
    pub joins: PrimaryMap<JoinId, Join>,
    pub transfers: PrimaryMap<TransferId, EdgeTransfer>,
    pub subgraphs: PrimaryMap<SubgraphId, Subgraph>,
    pub may_alias_sets: PrimaryMap<MayAliasSetId, MayAliasSet>,
    /// The values that no instruction defines: the function's arguments, and tensors from ops that are not analyzed.
    pub live_ins: Vec<ValueId>,
    /// The function's tensor results, if its signature is bufferized and it has a body.
    pub exit: Option<JoinId>,
    /// The index of each value of `exit` among all results of the function.
    pub result_indices: Vec<usize>,
    /// The regions with several blocks. Their unreachable blocks have no instructions.
    pub cfg_regions: Vec<(Region, Arc<LoopForest>)>,
    /// The point at which each visited block starts.
    pub block_starts: FxHashMap<Block, ProgramPoint>,
    pub memory: MemoryEffects,
    /// The writes that must go to their destination's own buffer.
    pub required_writes: Vec<UseId>,
    /// The uses that require a memory space, with that memory space, sorted.
    required_memory_spaces: Vec<(UseId, Attr)>,
    /// From each value to its uses that [are read](TensorUse::is_read), in program order.
    reads: Graph,
}

impl LinearFunction {
    fn new(owner: Op) -> Self {
        LinearFunction {
            owner,
            insts: Vec::new(),
            values: PrimaryMap::new(),
            uses: PrimaryMap::new(),
            ops: PrimaryMap::new(),
            copies: Vec::new(),
            joins: PrimaryMap::new(),
            transfers: PrimaryMap::new(),
            subgraphs: PrimaryMap::new(),
            may_alias_sets: PrimaryMap::new(),
            live_ins: Vec::new(),
            exit: None,
            result_indices: Vec::new(),
            cfg_regions: Vec::new(),
            block_starts: FxHashMap::default(),
            memory: MemoryEffects::default(),
            required_writes: Vec::new(),
            required_memory_spaces: Vec::new(),
            reads: Graph::default(),
        }
    }

    /// A module may have very many small functions, all of which are kept until the rewrite.
    fn shrink_to_fit(&mut self) {
        self.insts.shrink_to_fit();
        self.values.shrink_to_fit();
        self.uses.shrink_to_fit();
        self.ops.shrink_to_fit();
        self.joins.shrink_to_fit();
        self.transfers.shrink_to_fit();
    }

    /// Exchanges the value of each use with the value that it is paired with, so that a second call undoes the first.
    pub(super) fn swap_used_values(&mut self, redirections: &mut [(UseId, ValueId)]) {
        for (use_id, value) in redirections {
            std::mem::swap(&mut self.uses[*use_id].value, value);
        }
        for value in self.values.values_mut() {
            value.has_live_contents = false;
            value.is_written = false;
            value.is_read_in_parallel_region = false;
        }
        self.compute_demand();
    }

    /// The uses that read the elements of `value`, in program order.
    pub(crate) fn reads(&self, value: ValueId) -> impl DoubleEndedIterator<Item = UseId> + ExactSizeIterator {
        self.reads.successors(value.index()).map(UseId::new)
    }

    /// The tensor value that `use_id` uses.
    pub(crate) fn used_value(&self, use_id: UseId) -> &TensorValue {
        &self.values[self.uses[use_id].value]
    }

    /// The operand that `write` copies.
    pub(crate) fn copy_source(&self, write: UseId) -> Option<UseId> {
        let index = self.copies.binary_search_by_key(&write, |&(write, _)| write).ok()?;
        Some(self.copies[index].1)
    }

    pub(crate) fn required_memory_space(&self, use_id: UseId) -> Option<Attr> {
        let index = self.required_memory_spaces.binary_search_by_key(&use_id, |&(id, _)| id).ok()?;
        Some(self.required_memory_spaces[index].1)
    }

    /// The writes that copy an operand.
    pub(crate) fn copying_writes(&self) -> impl Iterator<Item = UseId> {
        self.copies.iter().map(|&(write, _)| write)
    }

    /// `value`, and then each value whose buffer it took over element for element, by a write or a cast.
    pub(crate) fn earlier_versions(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        successors(Some(value), |&value| match self.values[value].origin {
            ValueOrigin::Same(use_id) => Some(self.uses[use_id].value),
            _ => None,
        })
    }

    /// The use of which `value` is a bufferized slice or reshape.
    pub(crate) fn viewed_use(&self, value: ValueId) -> Option<UseId> {
        let value = &self.values[value];
        match value.origin {
            ValueOrigin::Slice(use_id) | ValueOrigin::Reshape(use_id) if !value.remains_tensor => {
                Some(use_id)
            }
            _ => None,
        }
    }

    /// The id of `operand` among the uses of `op`.
    pub(crate) fn find_use(&self, op: &TensorOp, operand: Use) -> Option<UseId> {
        op.uses.binary_search_by(self.uses.as_values_slice(), |tensor_use| tensor_use.operand.cmp(&operand))
    }

    /// The id of `result` among the results of `op`.
    pub(crate) fn find_result(&self, ir: &Module, op: &TensorOp, result: Value) -> Option<ValueId> {
        let index = Some(ir.position(result));
        op.results.binary_search_by(self.values.as_values_slice(), |value| {
            value.ir_value.map(|value| ir.position(value)).cmp(&index)
        })
    }

    /// The function's tensor arguments: each one's index, its id, and whether it may be written.
    pub(crate) fn arguments(&self, ir: &Module) -> impl Iterator<Item = (usize, ValueId, bool)> {
        self.live_ins.iter().filter_map(|&id| {
            let ValueOrigin::Argument { is_writable } = self.values[id].origin else { return None };
            Some((ir.position(self.values[id].ir_value.expand()?), id, is_writable))
        })
    }

    /// The function's tensor results: each one's index and its id.
    pub(crate) fn results(&self) -> impl Iterator<Item = (usize, ValueId)> {
        let values = self.exit.into_iter().flat_map(|exit| self.joins[exit].values.iter());
        self.result_indices.iter().copied().zip(values)
    }

    pub(crate) fn has_indirect_calls(&self) -> bool {
        self.ops.values().any(|op| op.role == OpRole::Call(None))
    }

    /// Each use of `transfer` with the phi that receives it. The uses set the last values of the join.
    pub(crate) fn forwarded_uses(
        &self,
        transfer: TransferId,
    ) -> impl Iterator<Item = (UseId, ValueId)> + Clone + use<> {
        let EdgeTransfer { uses, join } = self.transfers[transfer];
        let phis = self.joins[join].values;
        uses.iter().zip(phis.iter().skip(phis.len().saturating_sub(uses.len())))
    }

    /// The [forwarded uses](Self::forwarded_uses) of all transfers.
    pub(crate) fn all_forwarded_uses(&self) -> impl Iterator<Item = (UseId, ValueId)> {
        self.transfers.keys().flat_map(|transfer| self.forwarded_uses(transfer))
    }

    /// The uses that are forwarded to `phi`, a value of `join`.
    pub(crate) fn incoming_uses(&self, join: JoinId, phi: ValueId) -> impl Iterator<Item = UseId> {
        let join = &self.joins[join];
        let index_from_end = join.values.end.index() - phi.index() - 1;
        join.transfers
            .iter()
            .filter_map(move |&transfer| self.transfers[transfer].uses.get_from_end(index_from_end))
    }
}
