//! Symbolic range analysis: bounds on a size in terms of the arguments of its function.
//!
//! This is interval arithmetic whose endpoints are polynomials. An induction variable ranges over its loop's bounds,
//! and a phi over the hull of its inputs.
//!
//! Invariant: each value and dimension in a bound is a function argument, or has an [`ArgumentSlice`].

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::{BufferViewFlowOpInterface, IndexOp, Registry, ViewFlow};
use tenure_ir::{Block, Module, Op, Type, Value, Values, with_stack};

use super::algebra::Term;
use super::{Atom, Size, SizeAlgebra, SymbolicSizes};
use crate::analysis::alias::{BufferAliases, sequential_region_edges};
use crate::analysis::trip_count::induction_variables;
use crate::utils::speculation::{backward_slice, is_pure_function, may_trap};

/// Each call site gets a copy of a slice, so this limits the growth of the program.
const MAX_SLICE_OPS: usize = 64;

/// A size in terms of the arguments, or the value that prevents one.
pub(crate) type Bound = Result<Size, Value>;

/// Inclusive bounds.
#[derive(Clone, Copy)]
struct Range {
    lower: Bound,
    upper: Bound,
}

impl Range {
    fn exact(size: Size) -> Range {
        Range { lower: Ok(size), upper: Ok(size) }
    }

    fn unbounded(cause: Value) -> Range {
        Range { lower: Err(cause), upper: Err(cause) }
    }

    fn as_exact(self) -> Option<Size> {
        self.lower.ok().filter(|&lower| self.upper == Ok(lower))
    }
}

/// The pure ops without a size model that compute a value from the arguments.
pub(crate) struct ArgumentSlice {
    /// The operands of `ops` that have a symbolic value.
    pub(crate) inputs: Vec<(Value, Size)>,
    /// Each op follows its dependencies.
    pub(crate) ops: Vec<Op>,
}

/// All that is needed to emit the bounds that an [`ArgumentBounds`] returned.
pub(crate) struct ArgumentSizes {
    pub(crate) algebra: SizeAlgebra,
    pub(crate) slices: FxHashMap<Value, ArgumentSlice>,
}

/// Bounds the sizes of one function.
pub(crate) struct ArgumentBounds<'a, 'c> {
    pub(crate) sizes: SymbolicSizes<'a>,
    ir: &'a Module<'c>,
    registry: &'a Registry,
    aliases: &'a BufferAliases,
    entry: Block,
    ranges: FxHashMap<Atom, Range>,
    slices: FxHashMap<Value, ArgumentSlice>,
    /// The most recent value that was not exact. It is reported if inexact bounds cannot be combined.
    inexact_value: Option<Value>,
}

impl<'a, 'c> ArgumentBounds<'a, 'c> {
    /// `entry` is the entry block of the function that `aliases` describes.
    pub(crate) fn new(
        ir: &'a Module<'c>,
        registry: &'a Registry,
        aliases: &'a BufferAliases,
        entry: Block,
    ) -> Self {
        ArgumentBounds {
            sizes: SymbolicSizes::new(registry),
            ir,
            registry,
            aliases,
            entry,
            ranges: FxHashMap::default(),
            slices: FxHashMap::default(),
            inexact_value: None,
        }
    }

    pub(crate) fn finish(self) -> ArgumentSizes {
        ArgumentSizes { algebra: self.sizes.algebra, slices: self.slices }
    }

    /// `size` in terms of the arguments, if they determine it.
    pub(crate) fn get_exact(&mut self, size: Size) -> Option<Size> {
        self.get_range(size).as_exact()
    }

    pub(crate) fn get_upper_bound(&mut self, size: Size) -> Bound {
        self.get_range(size).upper
    }

    /// A non-negative upper bound on the number of elements of the ranked memref `buffer`.
    pub(crate) fn get_max_element_count(&mut self, buffer: Value) -> Bound {
        let mut count = Size::ONE;
        for dim in 0..self.ir.shape(buffer).len() {
            let size = self.sizes.resolve_dim(self.ir, buffer, dim);
            let bound = self.get_upper_bound(size)?;
            let bound = self.sizes.algebra.max(bound, Size::ZERO);
            count = self.sizes.algebra.mul(count, bound);
        }
        Ok(count)
    }

    fn get_range(&mut self, size: Size) -> Range {
        if let Size::Constant(_) = size {
            return Range::exact(size);
        }
        let range = self.sum_term_ranges(size);
        if range.as_exact().is_some() {
            return range;
        }
        // `min(i + 16, n) - i` is at most 16, which the ranges of its two terms do not show.
        let Some((op, alternatives)) = self.distribute_extremum(size) else { return range };
        let [lhs, rhs] = alternatives.map(|alternative| self.sum_term_ranges(alternative));
        self.combine_ranges(op, lhs, rhs)
    }

    /// Rewrites `c * min(a, b) + r` as `min(c * a + r, c * b + r)` for `c > 0`, and likewise for `max`.
    fn distribute_extremum(&mut self, size: Size) -> Option<(IndexOp, [Size; 2])> {
        let terms = self.sizes.algebra.terms(size);
        if terms.len() < 2 {
            return None;
        }
        for term in terms {
            if let [id] = term.atoms[..]
                && term.coefficient > 0
                && let atom @ Atom::Binary(op @ (IndexOp::Min | IndexOp::Max), lhs, rhs) =
                    self.sizes.algebra.atom(id)
                && self.get_atom_range(atom).as_exact().is_none()
            {
                let algebra = &mut self.sizes.algebra;
                let extremum = algebra.intern_atom(atom);
                let substitute = |operand| {
                    let difference = algebra.sub(operand, extremum);
                    let correction = algebra.mul(difference, Size::Constant(term.coefficient));
                    algebra.add(size, correction)
                };
                return Some((op, [lhs, rhs].map(substitute)));
            }
        }
        None
    }

    fn sum_term_ranges(&mut self, size: Size) -> Range {
        let mut sum = Range::exact(Size::ZERO);
        for term in self.sizes.algebra.terms(size) {
            let range = self.get_term_range(&term);
            sum = self.combine_ranges(IndexOp::Add, sum, range);
        }
        sum
    }

    fn get_term_range(&mut self, term: &Term) -> Range {
        let mut product = Range::exact(Size::ONE);
        for &id in &term.atoms {
            let factor = self.get_atom_range(self.sizes.algebra.atom(id));
            product = self.combine_ranges(IndexOp::Mul, factor, product);
        }
        self.combine_ranges(IndexOp::Mul, product, Range::exact(Size::Constant(term.coefficient)))
    }

    fn get_atom_range(&mut self, atom: Atom) -> Range {
        if let Some(&range) = self.ranges.get(&atom) {
            return range;
        }
        let range = with_stack(|| match atom {
            Atom::Value(value) | Atom::Dim(value, _) => {
                // A size that depends on its own value from an earlier iteration finds this entry.
                self.ranges.insert(atom, Range::unbounded(value));
                let range = self.get_leaf_range(atom, value);
                if range.as_exact().is_none() {
                    self.inexact_value = Some(value);
                }
                range
            }
            Atom::Binary(op, lhs, rhs) => {
                let [lhs, rhs] = [lhs, rhs].map(|operand| self.get_range(operand));
                self.combine_ranges(op, lhs, rhs)
            }
            Atom::SelectIfLess(operands) => {
                let ranges = operands.map(|operand| self.get_range(operand));
                match ranges.map(Range::as_exact) {
                    [Some(lhs), Some(rhs), Some(if_less), Some(otherwise)] => {
                        Range::exact(self.sizes.algebra.select_if_less([lhs, rhs, if_less, otherwise]))
                    }
                    _ => self.join_ranges(ranges[2], ranges[3]),
                }
            }
        });
        self.ranges.insert(atom, range);
        range
    }

    /// The range of `atom`, which is `value` or one of its dimensions.
    fn get_leaf_range(&mut self, atom: Atom, value: Value) -> Range {
        if self.is_argument(value) {
            return Range::exact(self.sizes.algebra.intern_atom(atom));
        }
        if let Some(range) = self.get_induction_range(value) {
            return range;
        }
        if self.record_slice(value) {
            return Range::exact(self.sizes.algebra.intern_atom(atom));
        }
        self.get_phi_range(atom).unwrap_or(Range::unbounded(value))
    }

    fn is_argument(&self, value: Value) -> bool {
        self.ir.defining_op(value).is_none() && self.ir.defining_block(value) == Some(self.entry)
    }

    fn get_induction_range(&mut self, value: Value) -> Option<Range> {
        let owner = self.ir.block_owner(self.ir.defining_block(value)?)?;
        let variables = induction_variables(self.ir, self.registry, owner)?;
        let variable = variables.iter().find(|variable| variable.value == value)?;
        let first = self.sizes.resolve_expr(self.ir, &variable.lower);
        let end = self.sizes.resolve_expr(self.ir, &variable.upper);
        let last = self.sizes.algebra.sub(end, Size::ONE);
        Some(Range { lower: self.get_range(first).lower, upper: self.get_range(last).upper })
    }

    /// Records the slice of `value`, if pure ops compute it from the arguments and may run on function entry.
    fn record_slice(&mut self, value: Value) -> bool {
        let ir = self.ir;
        let registry = self.registry;
        let entry = self.entry;
        // An op of the entry block runs in every call. Elsewhere, a branch may guard a division or a memref cast.
        let can_include = |op| {
            let is_safe =
                || !may_trap(ir, registry, op) && !ir.results(op).iter().any(|&result| ir.is_memref(result));
            is_pure_function(ir, op) && (ir.parent_block(op) == Some(entry) || is_safe())
        };
        let mut inputs = Vec::new();
        let is_available = |operand| {
            if self.is_argument(operand) {
                return true;
            }
            if operand == value || ir.ty(operand) != Type::INDEX {
                return false;
            }
            let size = self.sizes.resolve_value(ir, operand);
            let exact = self.get_exact(size);
            inputs.extend(exact.map(|exact| (operand, exact)));
            exact.is_some()
        };
        let Some(ops) = backward_slice(ir, &[value], MAX_SLICE_OPS, is_available, can_include) else {
            return false;
        };
        self.slices.insert(value, ArgumentSlice { inputs, ops });
        true
    }

    /// The hull of the inputs of a phi and of the phis that feed it; `None` if `root` is not a phi.
    fn get_phi_range(&mut self, root: Atom) -> Option<Range> {
        let mut worklist = self.resolve_phi_inputs(root)?;
        let mut visited = FxHashSet::from_iter([root]);
        let mut hull = None;
        while let Some(input) = worklist.pop() {
            if let Some(atom) = self.sizes.algebra.as_atom(input) {
                if !visited.insert(atom) {
                    continue;
                }
                if !self.ranges.contains_key(&atom)
                    && let Some(inputs) = self.resolve_phi_inputs(atom)
                {
                    worklist.extend(inputs);
                    continue;
                }
            }
            let range = self.get_range(input);
            hull = Some(hull.map_or(range, |hull| self.join_ranges(hull, range)));
        }
        hull
    }

    fn resolve_phi_inputs(&mut self, atom: Atom) -> Option<Vec<Size>> {
        let (Atom::Value(value) | Atom::Dim(value, _)) = atom else { return None };
        let mut sizes = Vec::new();
        for input in merged_values(self.ir, self.registry, self.aliases, value)? {
            sizes.push(match atom {
                Atom::Dim(_, dim) if dim < self.ir.shape(input).len() => {
                    self.sizes.resolve_dim(self.ir, input, dim)
                }
                Atom::Value(_) => self.sizes.resolve_value(self.ir, input),
                _ => return None,
            });
        }
        Some(sizes)
    }

    fn join_ranges(&mut self, lhs: Range, rhs: Range) -> Range {
        Range {
            lower: self.apply_to_bounds(IndexOp::Min, lhs.lower, rhs.lower),
            upper: self.apply_to_bounds(IndexOp::Max, lhs.upper, rhs.upper),
        }
    }

    fn combine_ranges(&mut self, op: IndexOp, lhs: Range, rhs: Range) -> Range {
        if let (Some(lhs), Some(rhs)) = (lhs.as_exact(), rhs.as_exact()) {
            return Range::exact(self.sizes.algebra.apply(op, lhs, rhs));
        }
        let is_non_negative =
            |range: Range| range.lower.is_ok_and(|lower| self.sizes.algebra.is_non_negative(lower));
        let is_scale = |range: Range| range.as_exact().is_some() && is_non_negative(range);
        // The operands that give the lower bound, and those that give the upper bound.
        let (lower, upper) = match op {
            IndexOp::Add | IndexOp::Min | IndexOp::Max => ((lhs.lower, rhs.lower), (lhs.upper, rhs.upper)),
            IndexOp::Sub => ((lhs.lower, rhs.upper), (lhs.upper, rhs.lower)),
            IndexOp::Mod => {
                let upper = self.apply_to_bounds(IndexOp::Sub, rhs.upper, Ok(Size::ONE));
                return Range { lower: Ok(Size::ZERO), upper };
            }
            IndexOp::Mul if is_scale(lhs) || is_non_negative(lhs) && is_non_negative(rhs) => {
                ((lhs.lower, rhs.lower), (lhs.upper, rhs.upper))
            }
            _ if is_scale(rhs) => ((lhs.lower, rhs.lower), (lhs.upper, rhs.upper)),
            _ if matches!(rhs.as_exact(), Some(Size::Constant(..0))) => {
                ((lhs.upper, rhs.lower), (lhs.lower, rhs.lower))
            }
            _ => {
                let cause = [lhs.upper, rhs.upper].into_iter().find_map(Result::err).or(self.inexact_value);
                return Range::unbounded(cause.expect("an inexact range derives from an inexact value"));
            }
        };
        let mut range = Range {
            lower: self.apply_to_bounds(op, lower.0, lower.1),
            upper: self.apply_to_bounds(op, upper.0, upper.1),
        };
        // One operand suffices to bound a minimum from above, or a maximum from below.
        match op {
            IndexOp::Min => range.upper = range.upper.or(lhs.upper).or(rhs.upper),
            IndexOp::Max => range.lower = range.lower.or(lhs.lower).or(rhs.lower),
            _ => {}
        }
        range
    }

    fn apply_to_bounds(&mut self, op: IndexOp, lhs: Bound, rhs: Bound) -> Bound {
        Ok(self.sizes.algebra.apply(op, lhs?, rhs?))
    }
}

/// The values that control flow or a select forwards unchanged to `value`; `None` if it is defined otherwise.
pub(crate) fn merged_values(
    ir: &Module,
    registry: &Registry,
    aliases: &BufferAliases,
    value: Value,
) -> Option<Values> {
    let owner = match ir.defining_op(value) {
        Some(op) if ir.regions(op).is_empty() => {
            let model = registry.table::<dyn BufferViewFlowOpInterface>().get(ir, op)?;
            let is_select = |inputs: &Values| inputs.iter().all(|&input| ir.ty(input) == ir.ty(value));
            return match ir.is_memref(value).then(|| model.flow(ir, op, value))? {
                ViewFlow::OneOf(inputs) if is_select(&inputs) => Some(inputs),
                _ => None,
            };
        }
        Some(op) => op,
        None => ir.block_owner(ir.defining_block(value)?)?,
    };
    let mut inputs = Values::new();
    let is_cfg_phi = ir.defining_op(value).is_none() && ir.block_position(ir.defining_block(value)?) > 0;
    if is_cfg_phi {
        let buffer = aliases.buffer(value).filter(|&buffer| aliases.own_origins(buffer).is_empty())?;
        inputs.extend(aliases.sources(buffer).map(|source| aliases.value(source)));
        return Some(inputs);
    }
    for edge in sequential_region_edges(ir, owner)? {
        if let Some(index) = ir.position(value).checked_sub(edge.first_input)
            && edge.inputs(ir, owner).get(index) == Some(&value)
        {
            for sender in edge.senders(ir, owner) {
                inputs.push(*edge.sent(ir, sender).get(index)?);
            }
        }
    }
    (!inputs.is_empty()).then_some(inputs)
}
