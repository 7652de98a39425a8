//! Finds the ops of a block that copy whole tensors into other tensors.

use rustc_hash::FxHashMap;
use tenure_core::Usage;
use tenure_ir::{Block, Module, Op, Shape, Slice, Traits, Use, Value};

use super::Models;
use super::slices::BoundingBox;
use crate::utils::effects::{EffectAnalysis, is_parallel_update};

/// Copies into one destination.
pub(super) enum Candidate {
    /// Insertions into disjoint slices, each the only user of the result of the one before it.
    Insertions(Vec<Insertion>),
    Concat(ConcatGroup),
}

/// A copy into a destination that the program already has.
pub(super) struct Insertion {
    /// The op of the block that is, or contains, the copy.
    pub(super) op: Op,
    pub(super) source: Use,
    pub(super) destination: Use,
    /// The slice that is written; `None` for the whole destination.
    pub(super) slice: Option<Slice>,
}

/// Concat-like ops, each with the sources of the one before it at the same offsets, and more after them. So all
/// results are slices of the last one.
pub(super) struct ConcatGroup {
    pub(super) members: Vec<Op>,
    /// The offsets of the sources of the last member.
    pub(super) offsets: Vec<Shape>,
}

impl Candidate {
    pub(super) fn append_sources(&self, ir: &Module, sources: &mut Vec<Value>) {
        match self {
            Candidate::Insertions(chain) => {
                sources.extend(chain.iter().map(|copy| ir.used_value(copy.source)))
            }
            Candidate::Concat(group) => sources.extend_from_slice(group.get_sources(ir, group.last())),
        }
    }
}

impl ConcatGroup {
    pub(super) fn last(&self) -> Op {
        self.members[self.members.len() - 1]
    }

    pub(super) fn get_sources<'a>(&self, ir: &'a Module, member: Op) -> &'a [Value] {
        let operands = ir.operands(member);
        &operands[..operands.len().min(self.offsets.len())]
    }

    /// The group of `members`, which are consecutive members of this group.
    pub(super) fn to_subgroup(&self, ir: &Module, members: &[Op]) -> ConcatGroup {
        let source_count = self.get_sources(ir, members[members.len() - 1]).len();
        ConcatGroup { members: members.to_vec(), offsets: self.offsets[..source_count].to_vec() }
    }

    fn can_append(&self, ir: &Module, op: Op, offsets: &[Shape]) -> bool {
        let last = self.last();
        ir.def(op) == ir.def(last)
            && ir.operands(op).starts_with(ir.operands(last))
            && offsets.starts_with(&self.offsets)
            && ir.properties(op) == ir.properties(last)
    }
}

#[derive(Default)]
struct CandidateList {
    candidates: Vec<Candidate>,
    /// The index of the latest concat group that starts with each source.
    groups: FxHashMap<Value, usize>,
    /// For each chain of insertions, by its last result: its index, and the bounds of its slices.
    chains: FxHashMap<Value, (usize, BoundingBox)>,
}

impl CandidateList {
    fn add_concat(&mut self, ir: &Module, op: Op, offsets: Vec<Shape>, can_group: bool) {
        let first_source = ir.operand(op, 0);
        if can_group {
            if let Some(&index) = self.groups.get(&first_source)
                && let Candidate::Concat(group) = &mut self.candidates[index]
                && group.can_append(ir, op, &offsets)
            {
                group.members.push(op);
                group.offsets = offsets;
                return;
            }
            self.groups.insert(first_source, self.candidates.len());
        }
        self.candidates.push(Candidate::Concat(ConcatGroup { members: vec![op], offsets }));
    }

    fn add_insertion(&mut self, ir: &Module, insertion: Insertion) {
        let destination = ir.used_value(insertion.destination);
        let mut index = self.candidates.len();
        if let Some(slice) = &insertion.slice
            && let &[result] = ir.results(ir.user(insertion.destination))
        {
            let mut bounds = BoundingBox::new(slice);
            if let Some((chain_index, chain_bounds)) = self.chains.remove(&destination)
                && bounds.is_disjoint_from(&chain_bounds)
            {
                index = chain_index;
                bounds.extend(&chain_bounds);
            }
            if ir.only_use(result).is_some() {
                self.chains.insert(result, (index, bounds));
            }
        }
        match self.candidates.get_mut(index) {
            Some(Candidate::Insertions(chain)) => chain.push(insertion),
            _ => self.candidates.push(Candidate::Insertions(vec![insertion])),
        }
    }
}

impl Models<'_> {
    /// The candidates of `block`, in the order of their first ops. Concat-like ops with a border, such as pads,
    /// count only if `include_borders`.
    pub(super) fn find_candidates(
        &mut self,
        ir: &Module,
        effects: &EffectAnalysis,
        block: Block,
        include_borders: bool,
    ) -> Vec<Candidate> {
        let mut list = CandidateList::default();
        for op in ir.ops(block) {
            if let Some(model) = self.concat_like.get(ir, op) {
                let has_border = !model.sources_cover_result();
                if (!has_border || (include_borders && ir.effect_kinds(op).is_empty()))
                    && let Some(offsets) = model.get_source_offsets(ir, op)
                {
                    // A member of a group does not read again the sources of an earlier member.
                    let is_observable = ir.operands(op).iter().any(|&source| effects.is_observable(source));
                    list.add_concat(ir, op, offsets, !has_border && !is_observable);
                }
            } else if ir.has_any_trait(op, Traits::TERMINATOR) {
                let blocks = ir.regions(op).iter().flat_map(|&region| ir.blocks(region));
                for nested in blocks.flat_map(|&block| ir.ops(block)) {
                    if is_parallel_update(ir, nested)
                        && let Some(insertion) = self.match_insertion(ir, nested, op)
                    {
                        list.add_insertion(ir, insertion);
                    }
                }
            } else if let Some(insertion) = self.match_insertion(ir, op, op) {
                list.add_insertion(ir, insertion);
            }
        }
        list.candidates
    }

    /// Whether `operand` is a source of a copy.
    pub(super) fn is_copy_source(&mut self, ir: &Module, operand: Use) -> bool {
        let op = ir.user(operand);
        self.concat_like.get(ir, op).is_some()
            || self.match_insertion(ir, op, op).is_some_and(|insertion| insertion.source == operand)
    }

    /// The insertion that `op` is, if any. `ancestor` is the op of the block that is or contains `op`.
    fn match_insertion(&mut self, ir: &Module, op: Op, ancestor: Op) -> Option<Insertion> {
        if let Some(store) = self.stores.get(ir, op).and_then(|model| model.as_exclusive_store(ir, op)) {
            let get_shape = |operand| ir.ty(ir.used_value(operand)).shape(ir.ctx());
            let insertion =
                Insertion { op: ancestor, source: store.source, destination: store.destination, slice: None };
            return (get_shape(store.source) == get_shape(store.destination)).then_some(insertion);
        }
        // A plain copy has two tensor operands, so most ops need no query of their facts.
        if ir.operands(op).iter().filter(|&&operand| ir.is_tensor(operand)).count() != 2 {
            return None;
        }
        let accesses = &self.get_facts(ir, op)?.operands;
        let index = accesses.iter().position(|access| access.source.is_some())?;
        let source = ir.operand_use(op, accesses[index].source? as usize);
        let destination = ir.operand_use(op, index);
        let slice = if accesses[index].usage.contains(Usage::SUBSET) {
            Some(self.get_subset(ir, destination)?)
        } else if ir.ty(ir.used_value(source)) == ir.ty(ir.used_value(destination)) {
            None
        } else {
            return None;
        };
        Some(Insertion { op: ancestor, source, destination, slice })
    }
}
