//! Splitting of an elementwise op over the sources of a concatenation.
//!
//! A source that is stored elsewhere, such as a slice or an argument, cannot be computed in place in the result of a
//! concatenation. If the concatenation only feeds an elementwise op, that op can instead run on one tile for each
//! source, and read such a source directly. The rotation in a rotary embedding has this form.
//!
//! Each other source is first inserted into the destination of the op and then updated there, so it can still be
//! computed in place and the peak does not rise.

use tenure_core::{
    BufferizableOpInterface, ConcatLikeOpInterface, Facts, Origin, Registry, Session, TensorBuilder, Tile,
    TileAccesses, TilingInterface, Usage, Window,
};
use tenure_ir::{Builder, Mapping, Mixed, Module, Op, Slice, SubtreeSummary, Traits, Value};

use crate::utils::effects::EffectAnalysis;

super::plain_pass!(
    COMPUTE_PIECEWISE = "compute-piecewise",
    compute_piecewise,
    "Runs an elementwise op on each source of a concatenation, where that saves a copy."
);

/// Limits the growth of the code, since the op is cloned for each source.
const MAX_SOURCES: usize = 4;

/// An elementwise op to run on each source of a concatenation.
struct Split<'r> {
    consumer: Op,
    tiling: &'r dyn TilingInterface,
    /// The operand indices of the concatenation and of the destination.
    concat_index: usize,
    destination_index: usize,
    /// The dimension of the iteration space that the concatenation splits.
    dim: usize,
    accesses: TileAccesses,
    sources: Vec<Source>,
}

struct Source {
    value: Value,
    offset: i64,
    size: i64,
    is_stored_elsewhere: bool,
}

/// Runs an elementwise op on each source of a concatenation, where that saves a copy.
pub fn compute_piecewise(ir: &mut Module, session: &mut Session) {
    let registry = session.registry;
    let Some(tensors) = registry.table::<dyn TensorBuilder>().general().next() else { return };
    let models = registry.table::<dyn ConcatLikeOpInterface>();
    let mut concats = Vec::new();
    for op in ir.walk_containing(ir.root(), SubtreeSummary::TENSORS) {
        if let Some(model) = models.get(ir, op)
            && model.sources_cover_result()
        {
            concats.push((op, model));
        }
    }
    if concats.is_empty() {
        return;
    }
    let mut effects = EffectAnalysis::new(ir, registry);
    for (concat, model) in concats {
        let Some(split) = plan_split(ir, registry, concat, model) else { continue };
        let concat_effects = effects.get_effects(ir, concat);
        if !effects.can_move_down(ir, concat_effects, concat, split.consumer) {
            continue;
        }
        log::trace!("splitting '{}' into {} tiles", ir.name(split.consumer), split.sources.len());
        let result = build_split(&mut ir.before(split.consumer), tensors, &split);
        ir.replace_op(split.consumer, &[result]);
        ir.erase_op(concat);
    }
}

fn get_origin(ir: &Module, registry: &Registry, value: Value) -> Option<Origin> {
    let op = ir.defining_op(value)?;
    let mut facts = Facts::default();
    facts.collect(registry.table::<dyn BufferizableOpInterface>().get(ir, op)?, ir, op);
    Some(facts.results.swap_remove(ir.position(value)))
}

fn plan_split<'r>(
    ir: &Module,
    registry: &'r Registry,
    concat: Op,
    model: &dyn ConcatLikeOpInterface,
) -> Option<Split<'r>> {
    let concatenated = *ir.results(concat).first()?;
    let concat_use = ir.only_use(concatenated)?;
    let consumer = ir.user(concat_use);
    let concat_index = ir.use_position(concat_use);
    let tiling = registry.table::<dyn TilingInterface>().get(ir, consumer)?;
    let is_static = |&operand: &Value| !ir.is_tensor(operand) || ir.ty(operand).has_static_shape(ir.ctx());
    if ir.operands(concat).len() > MAX_SOURCES
        || ir.parent_block(consumer) != ir.parent_block(concat)
        || !ir.operands(consumer).iter().all(is_static)
    {
        return None;
    }
    let destination_index = find_empty_destination(ir, registry, consumer, concat_index)?;

    let offsets = model.get_source_offsets(ir, concat)?;
    let concat_dim = offsets.last()?.iter().position(|&offset| offset != 0)?;
    let mut sources = Vec::new();
    for (&value, offsets) in ir.operands(concat).iter().zip(&offsets) {
        let is_stored_elsewhere = !matches!(
            get_origin(ir, registry, value),
            Some(
                Origin::Fresh
                    | Origin::Undefined
                    | Origin::Operand(_)
                    | Origin::Reshape(_)
                    | Origin::AnyOf(_)
            )
        );
        sources.push(Source {
            value,
            offset: offsets[concat_dim],
            size: ir.shape(value)[concat_dim],
            is_stored_elsewhere,
        });
    }
    if !sources.iter().any(|source| source.is_stored_elsewhere) {
        return None;
    }

    let is_identity = |window: &Window| *window == Window::identity(window.dim);
    (0..tiling.get_iteration_space(ir, consumer).len()).find_map(|dim| {
        let accesses = tiling.get_tile_accesses(ir, consumer, dim)?;
        let is_split_dim = accesses.operands[concat_index] == Some(Window::identity(concat_dim))
            && accesses.operands[destination_index] == Some(Window::identity(concat_dim))
            && accesses.operands.iter().flatten().all(is_identity);
        is_split_dim.then(|| Split {
            consumer,
            tiling,
            concat_index,
            destination_index,
            dim,
            accesses,
            sources: std::mem::take(&mut sources),
        })
    })
}

/// The operand index of the destination of `op`, if that is an empty tensor which `op` computes elementwise from the
/// operand `input_index` of the same type.
fn find_empty_destination(ir: &Module, registry: &Registry, op: Op, input_index: usize) -> Option<usize> {
    let mut facts = Facts::default();
    facts.collect(registry.table::<dyn BufferizableOpInterface>().get(ir, op)?, ir, op);
    let [Origin::Operand(destination_index)] = facts.results[..] else { return None };
    let destination = ir.operand(op, destination_index);
    let is_match = facts.operands[input_index].usage == Usage::READS | Usage::ELEMENTWISE
        && facts.operands[destination_index].usage == Usage::WRITES | Usage::ELEMENTWISE
        && ir.ty(ir.operand(op, input_index)) == ir.ty(destination)
        && get_origin(ir, registry, destination) == Some(Origin::Undefined)
        && ir.defining_op(destination).is_some_and(|empty| ir.has_any_trait(empty, Traits::PURE))
        && ir.effect_kinds(op).is_empty();
    is_match.then_some(destination_index)
}

/// The slice of `tensor` that `window` selects for `source`.
fn get_slice(ir: &Module, tensor: Value, window: Window, source: &Source) -> Slice {
    let mut slice = Slice::whole(&Mixed::join(ir.shape(tensor), &[]));
    slice.offsets[window.dim] = Mixed::Static(source.offset);
    slice.sizes[window.dim] = Mixed::Static(source.size);
    slice
}

/// Builds the tiles of the consumer, and returns the value that replaces its result.
fn build_split(b: &mut Builder, tensors: &dyn TensorBuilder, split: &Split) -> Value {
    let extract = |b: &mut Builder, tensor: Value, slice: &Slice| {
        let ty = b.ty(tensor).with_shape(b.ctx(), &slice.shape());
        tensors.extract_slice(b, tensor, slice, ty)
    };
    let result_window = split.accesses.operands[split.destination_index].expect("the destination is split");
    let mut result = b.operand(split.consumer, split.destination_index);
    if b.only_use(result).is_none()
        && let Some(shared_empty) = b.defining_op(result)
    {
        let empty = b.clone_op(shared_empty, &mut Mapping::default());
        result = b.result(empty, b.position(result));
    }
    for source in split.sources.iter().filter(|source| !source.is_stored_elsewhere) {
        result = tensors.insert_slice(b, source.value, result, &get_slice(b, result, result_window, source));
    }
    for source in &split.sources {
        let result_slice = get_slice(b, result, result_window, source);
        let destination = extract(b, result, &result_slice);
        let mut operands = b.operands(split.consumer).to_vec();
        for (index, operand) in operands.iter_mut().enumerate() {
            if index == split.concat_index && source.is_stored_elsewhere {
                *operand = source.value;
            } else if index == split.concat_index || index == split.destination_index {
                *operand = destination;
            } else if let Some(window) = split.accesses.operands[index] {
                *operand = extract(b, *operand, &get_slice(b, *operand, window, source));
            }
        }
        let offset = Mixed::Static(source.offset);
        let tile = Tile {
            dim: split.dim,
            offset,
            size: source.size,
            operands: &operands,
            operand_offsets: &vec![offset; operands.len()],
            result_types: &[b.ty(destination)],
        };
        let tiled = split.tiling.build_tile(b, split.consumer, &tile);
        result = tensors.insert_slice(b, b.result(tiled, 0), result, &result_slice);
    }
    result
}
