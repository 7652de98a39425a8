//! A forward data-flow pass over a function that decides where each buffer is freed, and under which flag.
//!
//! At each program point an [`OwnershipState`] maps the live owners (see `managed_buffers`) to flags that say whether
//! they must free their allocations. An owner that is forwarded to a new value at its last use *moves*: its flag is
//! forwarded too. One that is forwarded while it is still needed is *borrowed*, and two live values may then refer to
//! one allocation. Borrowed owners and the values derived from them form *alias groups*. Addresses are only compared
//! within a group.
//!
//! Invariants:
//! - Exactly one of the live owners that refer to a managed allocation has a true flag.
//! - No older value that refers to the allocation outlives that owner. So when an owner dies, only the younger members
//!   of its group are *alias candidates*. If none has its address, the allocation is freed.
//! - A block changes only the flags of the owners in its own state.

mod branches;
mod calls;
mod live_through;
mod regions;

use std::collections::{BTreeMap, BTreeSet};

use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;
use tenure_core::{BufferDeallocationOpInterface, Lookup, Registry, Selection};
use tenure_ir::{Block, Diagnostic, InsertPoint, Module, Op, Result, SubtreeSummary, Traits, Use, Value};

use super::calling_convention::CallingConventions;
use super::flags::{Flag, Flags, InsertionSite};
use super::managed_buffers::ManagedBuffers;
use crate::analysis::alias::{Buffer, Origins};
use crate::analysis::liveness::{Deaths, Liveness, ends_block};
pub(super) use branches::CriticalEdge;
pub(super) use calls::ReturnCopy;
use regions::ExitKind;

/// An owner with more alias candidates than this stays live to the end of its block, by when most of them are dead.
const MAX_EAGER_CANDIDATES: usize = 8;

/// Each owner may be compared with this many alias candidates. The rest count towards [`MAX_EXCESS_COMPARISONS`].
const COMPARISONS_PER_OWNER: usize = 32;

/// The limit that keeps the number of address comparisons in a function linear in its size.
const MAX_EXCESS_COMPARISONS: usize = 1 << 18;

type Buffers = SmallVec<Buffer, 4>;

/// A free that runs if `flag` is true.
pub(super) struct Free {
    pub(super) buffer: Buffer,
    pub(super) flag: Flag,
    pub(super) site: InsertionSite,
    /// Whether the free is at a return whose copies may read the buffer.
    pub(super) follows_copies: bool,
}

/// Everything that deallocation inserts into one function.
#[derive(Default)]
pub(super) struct Plan {
    pub(super) flags: Flags,
    /// The result of [`Flags::simplify`].
    pub(super) simplified: PrimaryMap<Flag, Flag>,
    pub(super) frees: Vec<Free>,
    pub(super) critical_edges: Vec<CriticalEdge>,
    pub(super) return_copies: Vec<ReturnCopy>,
    /// The additional operands of returns, in order.
    pub(super) returned_flags: Vec<(Op, Flag)>,
    /// Terminators that use a buffer without forwarding it, each with its flag, which must be false.
    pub(super) unforwardable_operands: Vec<(Op, Flag)>,
    /// Comparisons with a value whose address may be shifted, none of which may be needed.
    pub(super) shifted_comparisons: Vec<(Value, Flag)>,
    /// The operands that forward a buffer without its ownership, each with the owner that receives it.
    pub(super) borrowed_operands: Vec<(Use, Buffer)>,
    /// Whether callers in the module rely on the aliasing of the results.
    pub(super) has_aliasing_results: bool,
}

impl Plan {
    pub(super) fn new(
        ir: &Module,
        registry: &Registry,
        conventions: &CallingConventions,
        managed: &ManagedBuffers,
        liveness: &Liveness,
    ) -> Result<Plan> {
        let run_planner = |groups: &[Option<usize>]| -> Result<_> {
            let mut planner = Planner {
                ir,
                models: registry.table(),
                conventions,
                managed,
                liveness,
                groups,
                borrowed: Vec::new(),
                definition_times: vec![0; managed.aliases.capacity()],
                time: 0,
                excess_comparisons: 0,
                error: None,
                plan: Plan::default(),
            };
            for &region in ir.regions(managed.function) {
                planner.plan_region(region, OwnershipState::default(), &ExitKind::Function)?;
            }
            planner.error.map_or(Ok((planner.plan, planner.borrowed)), Err)
        };
        // The first run finds the borrowed owners. Most functions have none, and need no second run.
        let (mut plan, borrowed) = run_planner(&[])?;
        if !borrowed.is_empty() {
            plan = run_planner(&find_alias_groups(managed, borrowed))?.0;
        }
        plan.simplified = plan.flags.simplify();
        Ok(plan)
    }

    /// Removes the returned flags if there are some and all are true. Returns whether it did.
    pub(super) fn drop_constant_returned_flags(&mut self) -> bool {
        let are_all_true = self.returned_flags.iter().all(|&(_, flag)| self.simplified[flag] == Flag::TRUE);
        are_all_true && !std::mem::take(&mut self.returned_flags).is_empty()
    }

    /// The owners whose free, or whose copy at a return, depends on a flag that varies at run time.
    pub(super) fn find_flagged_owners(&self, ir: &Module, managed: &ManagedBuffers) -> Vec<Buffer> {
        let varies = |flag: Flag| !matches!(self.simplified[flag], Flag::FALSE | Flag::TRUE);
        let mut owners =
            Vec::from_iter(self.frees.iter().filter(|free| varies(free.flag)).map(|free| free.buffer));
        for copy in self.return_copies.iter().filter(|copy| varies(copy.unless)) {
            owners.extend(managed.get_tracked(ir, ir.operand(copy.op, copy.index)));
        }
        owners
    }
}

/// The alias group of each value that is derived from a `borrowed` one.
fn find_alias_groups(managed: &ManagedBuffers, borrowed: Vec<Buffer>) -> Vec<Option<usize>> {
    let shared = managed.aliases.derived_set(borrowed);
    let components = managed.aliases.connected(|buffer| shared.contains(buffer));
    let get_group = |(index, component)| shared.contains(Buffer::new(index)).then_some(component);
    components.into_iter().enumerate().map(get_group).collect()
}

/// An alias candidate: its group, its definition time, and itself.
type Candidate = (usize, u32, Buffer);

/// The live owners at a program point.
#[derive(Clone, Default)]
struct OwnershipState {
    flags: BTreeMap<Buffer, Flag>,
    /// The owners that can take over the ownership of an older one.
    candidates: BTreeSet<Candidate>,
}

impl OwnershipState {
    fn owners(&self) -> Buffers {
        self.flags.keys().copied().collect()
    }
}

struct Planner<'a, 'c> {
    ir: &'a Module<'c>,
    models: Lookup<'a, dyn BufferDeallocationOpInterface>,
    conventions: &'a CallingConventions,
    managed: &'a ManagedBuffers<'a>,
    liveness: &'a Liveness,
    /// Indexed by buffer; empty in the first run.
    groups: &'a [Option<usize>],
    borrowed: Vec<Buffer>,
    /// Indexed by buffer. Values with the same time are alias candidates of each other.
    definition_times: Vec<u32>,
    time: u32,
    excess_comparisons: usize,
    error: Option<Diagnostic>,
    plan: Plan,
}

impl Planner<'_, '_> {
    fn site_before(&self, op: Op) -> InsertionSite {
        InsertionSite { point: InsertPoint::Before(op), location: self.ir.location(op) }
    }

    /// Anchored on the next op, so that ops are emitted in the order in which they were planned.
    fn site_after(&self, op: Op) -> InsertionSite {
        let point = match (self.ir.next_op(op), self.ir.parent_block(op)) {
            (Some(next), _) => InsertPoint::Before(next),
            (None, Some(block)) => InsertPoint::End(block),
            (None, None) => InsertPoint::After(op),
        };
        InsertionSite { point, location: self.ir.location(op) }
    }

    /// Plans the ops of `block`. Returns its terminator, at which the caller must end the remaining owners.
    fn plan_block(&mut self, block: Block, state: &mut OwnershipState) -> Result<Option<Op>> {
        let ir = self.ir;
        let Some((first, last)) = ir.first_op(block).zip(ir.last_op(block)) else { return Ok(None) };
        let mut unused = state.owners();
        unused.retain(|buffer| !self.liveness.is_needed(block, *buffer));
        self.release(state, unused, self.site_before(first));

        for op in ir.ops(block).filter(|&op| !ir.has_any_trait(op, Traits::FUNCTION)) {
            if op == last && ends_block(ir, op) {
                self.plan_borrowing_regions(op)?;
                return Ok(Some(op));
            }
            self.plan_op(op, block, state)?;
        }
        self.forward(state, state.owners(), &[], self.site_after(last));
        Ok(None)
    }

    fn plan_op(&mut self, op: Op, block: Block, state: &mut OwnershipState) -> Result {
        let ir = self.ir;
        let involves_memrefs = ir.may_contain(op, SubtreeSummary::MEMREFS);
        if !involves_memrefs && self.managed.implicit_uses.is_empty() && ir.next_op(op).is_some() {
            return Ok(());
        }
        let mut dying = Deaths::new();
        if !state.flags.is_empty() {
            let deaths = self.liveness.deaths(op).iter().copied();
            dying.extend(deaths.filter(|(buffer, _)| state.flags.contains_key(buffer)));
        }
        let mut forwarded_flags = None;
        if ir.regions_may_contain(op, SubtreeSummary::MEMREFS) || involves_memrefs && ir.def(op).has_flow() {
            forwarded_flags = self.plan_regions(op, state, &mut dying)?;
        }
        let mut dead: Buffers = dying.iter().map(|&(buffer, _)| buffer).collect();
        self.time += 1;
        for &result in ir.results(op) {
            let Some(buffer) = self.managed.get_owner(ir, result) else { continue };
            let flag = match forwarded_flags.as_ref().and_then(|flags| flags.get(&buffer)) {
                Some(&flag) => flag,
                None => self.plan_result(op, buffer, state, &dying),
            };
            self.define_owner(state, buffer, flag);
            if !self.liveness.is_needed(block, buffer) {
                dead.push(buffer);
            }
        }
        if !dead.is_empty() {
            self.release(state, dead, self.site_after(op));
        }
        Ok(())
    }

    /// The flag of a result that no control-flow edge sets.
    fn plan_result(&mut self, op: Op, result: Buffer, state: &mut OwnershipState, dying: &Deaths) -> Flag {
        let selection = self.models.get(self.ir, op).and_then(|model| model.as_selection(self.ir, op));
        if let Some(Selection { condition, on_true, on_false }) = selection {
            let site = self.site_after(op);
            let condition = self.plan.flags.add_value(condition);
            let on_true = self.move_conditionally((condition, true), on_true, state, dying, site);
            let on_false = self.move_conditionally((condition, false), on_false, state, dying, site);
            self.plan.flags.add_select(condition, on_true, on_false, site)
        } else if self.ir.has_any_trait(op, Traits::CALL) {
            self.plan_call_result(op, result, state, dying)
        } else if self.managed.is_managed_allocation(result) {
            Flag::TRUE
        } else {
            self.borrow_sources(result);
            Flag::FALSE
        }
    }

    /// The flag of a new value in the case that it is `source`, which is when `condition` equals `expected`. The
    /// ownership moves if `source` dies here, and is borrowed otherwise.
    fn move_conditionally(
        &mut self,
        (condition, expected): (Flag, bool),
        source: Value,
        state: &mut OwnershipState,
        dying: &Deaths,
        site: InsertionSite,
    ) -> Flag {
        let Some(buffer) = self.managed.get_tracked(self.ir, source) else { return Flag::FALSE };
        let can_move =
            self.get_group(buffer).is_none() && dying.binary_search_by_key(&buffer, |death| death.0).is_ok();
        match state.flags.get_mut(&buffer) {
            Some(flag) if can_move => {
                let [on_true, on_false] = if expected { [Flag::FALSE, *flag] } else { [*flag, Flag::FALSE] };
                std::mem::replace(flag, self.plan.flags.add_select(condition, on_true, on_false, site))
            }
            _ => {
                self.borrowed.push(buffer);
                Flag::FALSE
            }
        }
    }

    fn borrow_sources(&mut self, buffer: Buffer) {
        let aliases = &self.managed.aliases;
        for source in aliases.sources(buffer) {
            self.borrowed.extend(self.managed.get_tracked(self.ir, aliases.value(source)));
        }
    }

    fn get_group(&self, buffer: Buffer) -> Option<usize> {
        *self.groups.get(buffer.index())?
    }

    /// The entry of `buffer` in [`OwnershipState::candidates`], unless it is always a new allocation.
    fn as_candidate(&self, buffer: Buffer) -> Option<Candidate> {
        let aliases = &self.managed.aliases;
        let group = self.get_group(buffer)?;
        let is_new = aliases.sources(buffer).len() == 0 && aliases.own_origins(buffer) == Origins::HEAP;
        (!is_new).then_some((group, self.definition_times[buffer.index()], buffer))
    }

    /// The alias candidates of `buffer`, oldest first.
    fn find_candidates<'s>(
        &self,
        state: &'s OwnershipState,
        buffer: Buffer,
    ) -> impl Iterator<Item = Buffer> + use<'s> {
        let time = self.definition_times[buffer.index()];
        let range =
            self.get_group(buffer).map(|group| (group, time, Buffer::new(0))..(group + 1, 0, Buffer::new(0)));
        range.into_iter().flat_map(|range| state.candidates.range(range)).map(|&(_, _, candidate)| candidate)
    }

    fn define_owner(&mut self, state: &mut OwnershipState, buffer: Buffer, flag: Flag) {
        self.definition_times[buffer.index()] = self.time;
        self.insert_owner(state, buffer, flag);
    }

    fn insert_owner(&self, state: &mut OwnershipState, buffer: Buffer, flag: Flag) {
        state.flags.insert(buffer, flag);
        state.candidates.extend(self.as_candidate(buffer));
    }

    fn remove_candidates(&self, state: &mut OwnershipState, buffers: &[Buffer]) {
        for candidate in buffers.iter().filter_map(|&buffer| self.as_candidate(buffer)) {
            state.candidates.remove(&candidate);
        }
    }

    /// Ends the lifetimes of `dead` within a block. An owner stays to the end of the block if its comparisons would
    /// be numerous or unreliable.
    fn release(&mut self, state: &mut OwnershipState, dead: Buffers, site: InsertionSite) {
        let aliases = &self.managed.aliases;
        self.remove_candidates(state, &dead);
        for buffer in dead {
            let is_postponed = self.find_candidates(state, buffer).enumerate().any(|(index, candidate)| {
                index == MAX_EAGER_CANDIDATES
                    || aliases.is_shifted(buffer)
                    || aliases.is_shifted(candidate)
                    || aliases.own_origins(candidate).contains(Origins::UNKNOWN)
            });
            if !is_postponed {
                self.plan_free(state, buffer, site);
            }
        }
    }

    fn plan_free(&mut self, state: &mut OwnershipState, buffer: Buffer, site: InsertionSite) {
        let flag = self.remove_owner(state, buffer, site);
        if flag != Flag::FALSE {
            self.plan.frees.push(Free { buffer, flag, site, follows_copies: false });
        }
    }

    /// Removes `buffer` from `state`. Returns whether it still owns its allocation after [`Self::transfer_to_aliases`].
    fn remove_owner(&mut self, state: &mut OwnershipState, buffer: Buffer, site: InsertionSite) -> Flag {
        let flag = state.flags.remove(&buffer).unwrap_or(Flag::FALSE);
        self.transfer_to_aliases(state, buffer, flag, site)
    }

    /// Passes the ownership `flag` of `buffer` to its oldest alias candidate in `state` that has the same address.
    /// Returns the flag that remains with `buffer`.
    fn transfer_to_aliases(
        &mut self,
        state: &mut OwnershipState,
        buffer: Buffer,
        mut flag: Flag,
        site: InsertionSite,
    ) -> Flag {
        let aliases = &self.managed.aliases;
        if flag == Flag::FALSE || self.error.is_some() {
            return flag;
        }
        let candidates: Buffers = self.find_candidates(state, buffer).collect();
        self.excess_comparisons += candidates.len().saturating_sub(COMPARISONS_PER_OWNER);
        if self.excess_comparisons > MAX_EXCESS_COMPARISONS {
            let message = format!(
                "too many live buffers may alias each other: deciding their ownership exceeds the limit of \
                 {MAX_EXCESS_COMPARISONS} address comparisons; split the function"
            );
            self.error = Some(Diagnostic::error(self.ir.value_location(aliases.value(buffer)), message));
            return flag;
        }
        let flags = &mut self.plan.flags;
        for candidate in candidates {
            let is_same = flags.add_same_address(aliases.value(buffer), aliases.value(candidate), site);
            if let Some(shifted) = [candidate, buffer].into_iter().find(|&buffer| aliases.is_shifted(buffer))
            {
                self.plan.shifted_comparisons.push((aliases.value(shifted), is_same));
            }
            let takes_ownership = flags.add_select(flag, is_same, Flag::FALSE, site);
            if let Some(candidate_flag) = state.flags.get_mut(&candidate) {
                *candidate_flag = flags.add_select(takes_ownership, Flag::TRUE, *candidate_flag, site);
            }
            flag = flags.add_select(is_same, Flag::FALSE, flag, site);
        }
        flag
    }

    /// Crosses a control-flow edge that forwards the owners `forwarded` to new values, and on which `dying` end. Frees
    /// the dying owners that are not forwarded, and returns the flag of each new value.
    fn forward(
        &mut self,
        state: &mut OwnershipState,
        dying: Buffers,
        forwarded: &[Option<Buffer>],
        site: InsertionSite,
    ) -> SmallVec<Flag, 4> {
        let mut sorted: Buffers = forwarded.iter().flatten().copied().collect();
        sorted.sort_unstable();
        let (moving, dead): (Buffers, Buffers) =
            dying.into_iter().partition(|buffer| sorted.binary_search(buffer).is_ok());
        self.remove_candidates(state, &dead);
        for buffer in dead {
            self.plan_free(state, buffer, site);
        }
        self.remove_candidates(state, &moving);
        let mut moved = BTreeMap::new();
        for buffer in moving {
            moved.insert(buffer, self.remove_owner(state, buffer, site));
        }
        let mut flags = SmallVec::new();
        for &buffer in forwarded {
            let flag = buffer.and_then(|buffer| moved.remove(&buffer));
            if flag.is_none() {
                self.borrowed.extend(buffer);
            }
            flags.push(flag.unwrap_or(Flag::FALSE));
        }
        flags
    }
}
