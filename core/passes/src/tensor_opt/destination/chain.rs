//! Walks the use-def chain of a source through the ops that compute it in place, to the operands to redirect.

use smallvec::SmallVec;
use tenure_core::{Origin, Usage};
use tenure_ir::def::Edge;
use tenure_ir::{Block, Module, Op, Traits, Use, Value};

use super::{Goal, Models, get_earlier};

/// The maximum number of ops in the chain of one source.
const MAX_CHAIN_OPS: usize = 64;
/// The maximum number of uses that are inspected for one source.
const MAX_INSPECTED_USES: usize = 256;

/// An operand whose elements are ignored, so that a slice of the destination can replace it.
#[derive(Clone)]
pub(super) struct RedirectPoint {
    /// The operand; for an empty tensor that is written in slices, also the operands that take those slices.
    pub(super) operands: SmallVec<Use, 1>,
    /// The views between the operand and the source, from the source backwards.
    pub(super) views: SmallVec<Op, 2>,
    /// The first op of the copy's block that is, or contains, the user of one of `operands`.
    pub(super) anchor: Op,
}

/// One way to compute a source in its slice: one point, or one for each branch that yields the source.
#[derive(Clone)]
pub(super) struct InPlaceChain {
    pub(super) points: SmallVec<RedirectPoint, 1>,
    /// The first anchor of `points`.
    pub(super) anchor: Op,
    pub(super) old_buffer: OldBuffer,
}

/// What becomes of the buffer of a source once its chain is redirected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OldBuffer {
    Eliminated,
    /// It is live up to the anchor.
    Shortened,
    /// The source was only a slice of it.
    Unchanged,
}

/// The chains of a source: the longest, and then the shortest if that is another one.
pub(super) type Chains = SmallVec<InPlaceChain, 2>;

impl InPlaceChain {
    /// Whether one of `ops` gets a new operand, so that it cannot move above the anchor.
    pub(super) fn redirects_any(&self, ir: &Module, ops: &[Op]) -> bool {
        self.points.iter().any(|point| {
            ops.contains(&point.anchor)
                || point.operands.iter().any(|&operand| ops.contains(&ir.user(operand)))
        })
    }
}

/// The redirect points along one use-def path.
#[derive(Default)]
struct Path {
    earliest: SmallVec<RedirectPoint, 1>,
    latest: Option<RedirectPoint>,
    starts_at_empty_tensor: bool,
    starts_at_slice: bool,
}

/// How a result continues the buffer of another value.
enum Link {
    Write {
        destination_index: usize,
        ignores_elements: bool,
    },
    InvertibleView,
    /// The regions of the op yield these operands.
    Branches(SmallVec<Use, 2>),
    /// The program requested a separate buffer.
    ExplicitAllocation,
    None,
}

/// Finds the chains of one source.
pub(super) struct ChainWalker<'a, 'c, 'r> {
    pub(super) ir: &'a Module<'c>,
    pub(super) models: &'a mut Models<'r>,
    pub(super) goal: Goal,
    /// The block of the copy.
    pub(super) block: Block,
    /// The destination of the copy, if the program already has it.
    pub(super) destination: Option<Value>,
    /// Whether the slice of the source is contiguous.
    pub(super) is_contiguous: bool,
    pub(super) visited_op_count: usize,
    pub(super) inspected_use_count: usize,
}

impl ChainWalker<'_, '_, '_> {
    pub(super) fn find_chains(mut self, source: Use) -> Chains {
        let ir = self.ir;
        let mut chains = Chains::new();
        let Some(path) = self.walk_path(source, SmallVec::new(), self.block) else { return chains };
        let anchors = path.earliest.iter().map(|point| point.anchor);
        let Some(anchor) = anchors.reduce(|first, second| get_earlier(ir, first, second)) else {
            return chains;
        };
        if !self.all_other_uses(source, Self::accepts_slice) {
            log::trace!("another user of the source of '{}' would copy a slice", ir.name(ir.user(source)));
            return chains;
        }
        let remainder = if path.starts_at_slice { OldBuffer::Unchanged } else { OldBuffer::Shortened };
        let old_buffer = if path.starts_at_empty_tensor { OldBuffer::Eliminated } else { remainder };
        chains.push(InPlaceChain { points: path.earliest, anchor, old_buffer });
        if let Some(point) = path.latest
            && point.anchor != anchor
        {
            chains.push(InPlaceChain { anchor: point.anchor, points: [point].into(), old_buffer: remainder });
        }
        chains
    }

    /// Walks back from `operand`, which reaches the source through `views`. A dynamic shape is known to be that of
    /// the slice only within `scope`. Returns `None` if the program's own choice of buffer must be kept.
    fn walk_path(&mut self, mut operand: Use, mut views: SmallVec<Op, 2>, scope: Block) -> Option<Path> {
        let ir = self.ir;
        let mut path = Path::default();
        let mut earliest_write = None::<RedirectPoint>;
        loop {
            let value = ir.used_value(operand);
            if Some(value) == self.destination {
                return None;
            }
            let Some(op) = ir.defining_op(value) else { return Some(path) };
            if self.models.is_empty_tensor(ir, op) {
                if let Some(mut point) = earliest_write {
                    self.add_slicing_operands(&mut point);
                    path.earliest = [point].into();
                    path.starts_at_empty_tensor = true;
                }
                return Some(path);
            }
            self.visited_op_count += 1;
            let is_static = ir.ty(value).has_static_shape(ir.ctx());
            let mut link = self.get_link(op, ir.position(value), is_static);
            let can_continue = self.visited_op_count <= MAX_CHAIN_OPS
                && ir.ancestor_in(op, if is_static { self.block } else { scope }).is_some()
                && (self.visited_op_count == 1 || self.is_last_use(operand));
            if !can_continue && !matches!(link, Link::ExplicitAllocation) {
                link = Link::None;
            }
            match link {
                Link::Write { destination_index, ignores_elements } => {
                    operand = ir.operand_use(op, destination_index);
                    let anchor = ir.ancestor_in(op, self.block)?;
                    let point = RedirectPoint { operands: [operand].into(), views: views.clone(), anchor };
                    if ignores_elements && self.goal == Goal::MinimizeMemory {
                        path.latest.get_or_insert_with(|| point.clone());
                        path.earliest = [point.clone()].into();
                    }
                    earliest_write = Some(point);
                }
                Link::InvertibleView => {
                    views.push(op);
                    operand = ir.operand_use(op, 0);
                }
                Link::Branches(yielded) => {
                    let mut points = SmallVec::new();
                    for operand in yielded {
                        if let Some(branch) =
                            self.walk_path(operand, views.clone(), ir.parent_block(ir.user(operand))?)
                        {
                            points.extend(branch.earliest);
                        }
                    }
                    if !points.is_empty() {
                        path.earliest = points;
                    }
                    return Some(path);
                }
                Link::ExplicitAllocation => return None,
                Link::None => {
                    let sliced = self.models.get_sliced_tensor(ir, op);
                    path.starts_at_slice = sliced.is_some();
                    // A chain that starts in a slice of the destination is already in place.
                    return (sliced.is_none() || sliced != self.destination).then_some(path);
                }
            }
        }
    }

    fn get_link(&mut self, op: Op, result_index: usize, is_static: bool) -> Link {
        let ir = self.ir;
        if let Some(edges) = ir.flow(op) {
            // A loop may change a dynamic shape.
            if is_static && let Some(destination_index) = ir.tied_operand(op, result_index) {
                return Link::Write { destination_index, ignores_elements: false };
            }
            let exits = || edges.iter().filter(|edge| edge.to.is_none() && edge.first_input <= result_index);
            if !edges.iter().any(Edge::is_internal)
                && exits().count() > 1
                && exits().all(|edge| edge.from.is_some())
            {
                let mut yielded = SmallVec::new();
                for edge in exits() {
                    let index = edge.first_operand + result_index - edge.first_input;
                    yielded.extend(edge.senders(ir, op).map(|sender| ir.operand_use(sender, index)));
                }
                return Link::Branches(yielded);
            }
        }
        if is_static && self.models.invertible_views.get(ir, op).is_some() {
            let inverse_needs_copy =
                !self.is_contiguous && merges_dimensions(ir, ir.result(op, 0), ir.operand(op, 0));
            return if inverse_needs_copy { Link::None } else { Link::InvertibleView };
        }
        let Some(facts) = self.models.get_facts(ir, op) else { return Link::None };
        let destination_index = match facts.results[result_index] {
            Origin::Operand(index) => index,
            Origin::Undefined => return Link::ExplicitAllocation,
            _ => return Link::None,
        };
        let access = &facts.operands[destination_index];
        if !access.usage.contains(Usage::WRITES)
            || access.usage.intersects(Usage::MUST_BE_IN_PLACE | Usage::DENSE)
            || access.memory_space.is_some()
            || ir.ty(ir.operand(op, destination_index)) != ir.ty(ir.result(op, result_index))
        {
            return Link::None;
        }
        Link::Write {
            destination_index,
            ignores_elements: !access.usage.intersects(Usage::READS | Usage::SUBSET),
        }
    }

    /// Whether the user of `operand` can take over its buffer, also if that is a slice of the destination.
    fn is_last_use(&mut self, operand: Use) -> bool {
        let ir = self.ir;
        let Some(block) = ir.defining_block(ir.used_value(operand)) else { return false };
        let Some(last_user) = ir.ancestor_in(ir.user(operand), block) else { return false };
        self.all_other_uses(operand, |walker, other| {
            ir.ancestor_in(ir.user(other), block).is_some_and(|user| !ir.is_before(last_user, user))
                && !walker.models.is_copy_source(ir, other)
                && walker.accepts_slice(other)
        })
    }

    /// Whether no copy is needed, by its user or by that of an alias, once `operand` is a slice of the destination.
    fn accepts_slice(&mut self, operand: Use) -> bool {
        let ir = self.ir;
        let user = ir.user(operand);
        let index = ir.use_position(operand);
        if ir.has_any_trait(user, Traits::TERMINATOR | Traits::CALL) {
            return false;
        }
        let is_view = self.models.invertible_views.get(ir, user).is_some();
        if is_view && !self.is_contiguous && merges_dimensions(ir, ir.used_value(operand), ir.result(user, 0))
        {
            return false;
        }
        let Some(facts) = self.models.get_facts(ir, user) else { return true };
        let access = &facts.operands[index];
        if access.usage.intersects(Usage::DENSE | Usage::ESCAPES) || access.memory_space.is_some() {
            return false;
        }
        if access.usage.contains(Usage::WRITES) && !access.usage.intersects(Usage::READS | Usage::SUBSET) {
            // The cost model gives such a write a buffer of its own.
            return true;
        }
        let is_alias =
            |origin: &Origin| origin.operands().contains(&index) && !matches!(origin, Origin::Slice(_));
        let Some(alias) = facts.results.iter().position(is_alias) else { return true };
        ir.uses(ir.result(user, alias)).all(|other| self.count_use() && self.accepts_slice(other))
    }

    /// Whether `predicate` holds for each other use of the value of `operand`.
    fn all_other_uses(&mut self, operand: Use, mut predicate: impl FnMut(&mut Self, Use) -> bool) -> bool {
        let ir = self.ir;
        ir.uses(ir.used_value(operand))
            .all(|other| other == operand || (self.count_use() && predicate(self, other)))
    }

    /// Counts one inspected use, and returns whether the limit allows it.
    fn count_use(&mut self) -> bool {
        self.inspected_use_count += 1;
        self.inspected_use_count <= MAX_INSPECTED_USES
    }

    /// Extends a `point` at an empty tensor to all uses of that tensor, if the others only take slices of it.
    fn add_slicing_operands(&mut self, point: &mut RedirectPoint) {
        let ir = self.ir;
        let operand = point.operands[0];
        let block = self.block;
        let is_in_block = |operand| ir.parent_block(ir.user(operand)) == Some(block);
        let takes_slice = |walker: &mut Self, other| {
            is_in_block(other) && walker.models.get_sliced_operand(ir, ir.user(other)) == Some(other)
        };
        if is_in_block(operand) && self.all_other_uses(operand, takes_slice) {
            let empty = ir.used_value(operand);
            point.operands = ir.uses(empty).collect();
            point.anchor = ir.users(empty).fold(point.anchor, |first, second| get_earlier(ir, first, second));
        }
    }
}

/// Whether reshaping `source` to the shape of `result` merges non-unit dimensions, which needs a dense buffer.
fn merges_dimensions(ir: &Module, source: Value, result: Value) -> bool {
    let count_non_unit = |value| ir.shape(value).iter().filter(|&&size| size != 1).count();
    ir.shape(result).len() < ir.shape(source).len() && count_non_unit(result) < count_non_unit(source)
}
