//! Tiled loops: a single loop with arbitrary statements, and the nests that MLIR's tiling transforms produce.

use std::fmt::{self, Display, Formatter};

use super::regions::write_for_loop;
use super::slices::Slice;
use super::sources::create_empty;
use crate::values::Mixed;
use crate::{Dim, Name, ShapedType, ShapedValue, Writer, define, emit, join};

const MAX_NEST_DEPTH: usize = 4;

/// A division of a tensor into equal tiles along one axis.
pub(super) struct EvenTiling {
    axis: usize,
    pub(super) tile_count: usize,
    pub(super) tile_size: usize,
}

impl EvenTiling {
    /// Chooses a tensor to overwrite tile by tile, and its tiling.
    pub(super) fn choose(w: &mut Writer) -> Option<(ShapedValue, Self)> {
        let tensor = w.find_any_tensor(|tensor| tensor.ty.rank() > 0)?;
        let axis = w.choose_below(tensor.ty.rank());
        let size = tensor.ty.dims()[axis].size;
        let tile_count = [2, 3].into_iter().find(|count| size % count == 0).unwrap_or(1);
        Some((tensor, Self { axis, tile_count, tile_size: size / tile_count }))
    }

    /// Returns the tile at `offset` of a tensor of type `ty`, and offers that slice to later statements.
    pub(super) fn create_slice(&self, w: &mut Writer, ty: ShapedType, offset: Name) -> Slice {
        let dim = w.choose_dim(self.tile_size);
        let mut slice = Slice::at_origin(w, ty, ty.with_dim(self.axis, dim));
        slice.offsets[self.axis] = Mixed::Dynamic(offset);
        slice.choose_rank_reduction(w);
        w.body.slices.push(slice);
        slice
    }
}

pub(super) fn write_tiled_loop(w: &mut Writer) -> Option<()> {
    let (init, tiling) = EvenTiling::choose(w)?;
    let results = write_for_loop(w, tiling.tile_count, tiling.tile_size, &[init], |w, offset, carried| {
        let carried = w.offer(carried[0]);
        let slice = tiling.create_slice(w, init.ty, offset);
        let source = if w.one_in(4) { w.tensor_of(init.ty) } else { carried };
        let tile = slice.compute_update(w, source);
        vec![slice.write_insert(w, tile, carried)]
    });
    w.offer_result(results[0].name, init.ty);
    Some(())
}

/// The state at one level of a tiled nest: tensors of one type, and the tile of them that the level computes.
///
/// The size of an uneven tile differs between iterations, and `Dim::size` is only its maximum. Other statements
/// could not stay in bounds, so no value of a nest is offered.
#[derive(Clone)]
struct NestLevel {
    ty: ShapedType,
    input: Name,
    output: Name,
    /// The output before the enclosing loops, since the last slice.
    initial_output: Name,
    reads_output: bool,
    tile_type: ShapedType,
    offsets: Vec<Mixed>,
    sizes: Vec<Mixed>,
}

/// Formats the offsets, sizes and strides of the tile.
impl Display for NestLevel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let strides = std::iter::repeat_n(1, self.ty.rank());
        write!(f, "[{}] [{}] [{}]", join(&self.offsets), join(&self.sizes), join(strides))
    }
}

/// Writes a nest of `scf.for` and `scf.forall` loops that computes an elementwise op tile by tile.
pub(super) fn write_tiled_nest(w: &mut Writer) -> Option<()> {
    let input = if w.one_in(2) {
        w.find_tensor(|ty| ty.rank() > 0)?
    } else {
        let sizes = w.choose_from::<&[usize]>(&[&[8], &[4, 4], &[6, 4], &[5, 3], &[7]]);
        let ty = ShapedType::new(w.common_type.element, sizes.iter().map(|&size| w.choose_dim(size)));
        w.tensor_of(ty)
    };
    let ty = input.ty;
    let output = if w.one_in(2) { w.choose_destination(ty) } else { create_empty(w, ty) };
    let level = NestLevel {
        ty,
        input: input.name,
        output: output.name,
        initial_output: output.name,
        reads_output: output.is_initialized && w.one_in(2),
        tile_type: ty,
        offsets: vec![Mixed::Static(0); ty.rank()],
        sizes: ty.dims().iter().map(|&dim| w.choose_size(dim)).collect(),
    };
    let depth = w.choose_between(1, MAX_NEST_DEPTH);
    if depth > 1 {
        w.record_construct("several tiling levels");
    }
    let result = level.write_loops(w, depth);
    w.offer_result(result, ty);
    Some(())
}

impl NestLevel {
    fn is_tiled(&self, axis: usize) -> bool {
        matches!(self.offsets[axis], Mixed::Dynamic(_))
    }

    /// Computes the tile in `depth` further loops. Returns the updated output.
    fn write_loops(&self, w: &mut Writer, depth: usize) -> Name {
        let axis = w.choose_below(self.ty.rank());
        let has_tiled_axis = (0..self.ty.rank()).any(|axis| self.is_tiled(axis));
        if depth == 0 || self.is_tiled(axis) || (has_tiled_axis && w.one_in(3)) {
            let tile = self.compute_tile(w, depth);
            return define!(
                w,
                "tensor.insert_slice {tile} into {}{self} : {} into {}",
                self.output,
                self.tile_type,
                self.ty
            );
        }
        match w.choose_below(6) {
            0..3 => self.write_for(w, Some(axis), depth),
            3..5 => self.write_forall(w, axis, depth),
            _ => self.write_for(w, None, depth),
        }
    }

    /// Extracts the tile of the input and of the output, and returns the new tile after `depth` further loops.
    fn compute_tile(&self, w: &mut Writer, depth: usize) -> Name {
        let Self { ty, tile_type, .. } = *self;
        let mut output_source = self.output;
        if self.initial_output != self.output && w.one_in(5) {
            w.record_construct("tile of the initial tensor");
            output_source = self.initial_output;
        }
        let [input, output] = [self.input, output_source]
            .map(|source| define!(w, "tensor.extract_slice {source}{self} : {ty} to {tile_type}"));
        let offsets = vec![Mixed::Static(0); ty.rank()];
        let inner = Self { ty: tile_type, input, output, initial_output: output, offsets, ..self.clone() };
        if depth == 0 { inner.write_kernel(w) } else { inner.write_loops(w, depth) }
    }

    /// Writes the innermost computation, sometimes with a temporary of the tile's size.
    fn write_kernel(&self, w: &mut Writer) -> Name {
        let Self { ty, input, output, .. } = *self;
        let mut lhs = input;
        if w.one_in(3) {
            let dynamic_sizes = self.sizes.iter().filter(|size| matches!(size, Mixed::Dynamic(_)));
            let empty = define!(w, "tensor.empty({}) : {ty}", join(dynamic_sizes));
            lhs = define!(w, "linalg.add ins({input}, {input} : {ty}, {ty}) outs({empty} : {ty}) -> {ty}");
        }
        let rhs = if self.reads_output { output } else { input };
        define!(w, "linalg.add ins({lhs}, {rhs} : {ty}, {ty}) outs({output} : {ty}) -> {ty}")
    }

    /// Chooses the step of a loop over `axis`. Returns its value, and its operand in the loop.
    fn choose_step(&self, w: &mut Writer, axis: usize) -> (usize, Mixed) {
        let size = self.tile_type.dims()[axis].size;
        let mut step = w.choose_between(1, size.min(4));
        if !w.dynamic_shapes && !size.is_multiple_of(step) {
            step = 1;
        }
        if w.dynamic_shapes && w.one_in(5) {
            w.record_construct("symbolic tile size");
            return (step, Mixed::Dynamic(w.get_opaque_constant(step)));
        }
        (step, Mixed::Static(step))
    }

    /// Restricts the tile to the iteration `index` of a loop over `axis`.
    fn restrict_tile(
        &mut self,
        w: &mut Writer,
        axis: usize,
        index: Name,
        (step, step_operand): (usize, Mixed),
    ) {
        let size = match (self.sizes[axis], step_operand) {
            (Mixed::Static(extent), Mixed::Static(_)) if extent.is_multiple_of(step) => step_operand,
            (Mixed::Static(extent), Mixed::Static(_)) => {
                Mixed::Dynamic(define!(w, "affine.min affine_map<(d0) -> (-d0 + {extent}, {step})>({index})"))
            }
            (extent, Mixed::Static(_)) => Mixed::Dynamic(define!(
                w,
                "affine.min affine_map<(d0, d1) -> (-d0 + d1, {step})>({index}, {extent})"
            )),
            (extent, Mixed::Dynamic(step)) => {
                let extent = to_value(w, extent);
                Mixed::Dynamic(define!(
                    w,
                    "affine.min affine_map<(d0, d1)[s0] -> (-d0 + d1, s0)>({index}, {extent})[{step}]"
                ))
            }
        };
        let dynamic = matches!(size, Mixed::Dynamic(_));
        if dynamic {
            w.record_construct("uneven tile");
        }
        self.offsets[axis] = Mixed::Dynamic(index);
        self.sizes[axis] = size;
        self.tile_type = self.tile_type.with_dim(axis, Dim { size: step, dynamic });
    }

    /// Writes an `scf.for` over `axis`. Without an axis it is a reduction loop, which updates the same tile twice.
    fn write_for(&self, w: &mut Writer, axis: Option<usize>, depth: usize) -> Name {
        let (upper, step) = match axis {
            Some(axis) => (self.sizes[axis], self.choose_step(w, axis)),
            None => (Mixed::Static(2), (1, Mixed::Static(1))),
        };
        let [lower, upper, step_value] = [Mixed::Static(0), upper, step.1].map(|bound| to_value(w, bound));
        let index = w.create_name();
        let mut inner = Self { output: w.create_name(), ..self.clone() };
        let result = define!(
            w,
            "scf.for {index} = {lower} to {upper} step {step_value} iter_args({} = {}) -> ({}) {{",
            inner.output,
            self.output,
            self.ty
        );
        w.with_region(|w| {
            if let Some(axis) = axis {
                inner.restrict_tile(w, axis, index, step);
            }
            let yielded = inner.write_loops(w, depth - 1);
            emit!(w, "scf.yield {yielded} : {}", self.ty);
        });
        emit!(w, "}}");
        result
    }

    fn write_forall(&self, w: &mut Writer, axis: usize, depth: usize) -> Name {
        w.record_construct("forall in a tiled nest");
        let step = self.choose_step(w, axis);
        let index = w.create_name();
        let mut inner = Self { output: w.create_name(), ..self.clone() };
        let result = define!(
            w,
            "scf.forall ({index}) = (0) to ({}) step ({}) shared_outs({} = {}) -> ({}) {{",
            self.sizes[axis],
            step.1,
            inner.output,
            self.output,
            self.ty
        );
        w.with_parallel_region(|w| {
            inner.restrict_tile(w, axis, index, step);
            let tile = inner.compute_tile(w, depth - 1);
            emit!(w, "scf.forall.in_parallel {{");
            emit!(
                w,
                "  tensor.parallel_insert_slice {tile} into {}{inner} : {} into {}",
                inner.output,
                inner.tile_type,
                self.ty
            );
            emit!(w, "}}");
        });
        emit!(w, "}}");
        result
    }
}

fn to_value(w: &mut Writer, index: Mixed) -> Name {
    match index {
        Mixed::Static(value) => w.get_constant(value),
        Mixed::Dynamic(name) => name,
    }
}
