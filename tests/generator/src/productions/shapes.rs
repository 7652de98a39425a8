//! Ops that change the shape of a tensor.

use std::fmt::Display;

use super::MAX_ELEMENTS;
use super::sources::write_element_body;
use super::structured::compute_tensor;
use crate::{Dim, Name, ShapedType, ShapedValue, Writer, define, emit, format_types, join, join_with};

/// Formats the reassociation of `rank` dimensions that groups `axis` with the next dimension.
fn format_reassociation(rank: usize, axis: usize) -> impl Display {
    let group_starts = (0..rank).filter(move |&start| start != axis + 1);
    join_with(group_starts, move |start, f| {
        write!(f, "[{}]", join(start..=start + usize::from(start == axis)))
    })
}

pub(super) fn write_expand_shape(w: &mut Writer) -> Option<()> {
    let source = w.find_any_tensor(|tensor| (1..ShapedType::MAX_RANK).contains(&tensor.ty.rank()))?;
    let dims = source.ty.dims();
    let axis = w.choose_below(dims.len());
    let mut factor = w.choose_from(&[2, 2, 3, 1]);
    if !dims[axis].size.is_multiple_of(factor) {
        factor = 1;
    }
    let mut new_dims = [Dim::fixed(factor), Dim { size: dims[axis].size / factor, ..dims[axis] }];
    new_dims.rotate_left(w.choose_below(2));
    let ty = ShapedType::new(source.ty.element, [&dims[..axis], &new_dims, &dims[axis + 1..]].concat());
    let sizes = join(Vec::from_iter(ty.dims().iter().map(|&dim| w.choose_size(dim))));
    let groups = format_reassociation(ty.rank(), axis);
    let name = define!(
        w,
        "tensor.expand_shape {source} [{groups}] output_shape [{sizes}] : {} into {ty}",
        source.ty
    );
    w.offer(ShapedValue { name, ty, ..source });
    Some(())
}

pub(super) fn write_collapse_shape(w: &mut Writer) -> Option<()> {
    let source = w.find_any_tensor(|tensor| tensor.ty.rank() > 1)?;
    let dims = source.ty.dims();
    let axis = w.choose_below(dims.len() - 1);
    let outer = dims[axis];
    let inner = dims[axis + 1];
    let collapsed = Dim { size: outer.size * inner.size, dynamic: outer.dynamic || inner.dynamic };
    let ty = ShapedType::new(source.ty.element, [&dims[..axis], &[collapsed], &dims[axis + 2..]].concat());
    let groups = format_reassociation(dims.len(), axis);
    let name = define!(w, "tensor.collapse_shape {source} [{groups}] : {} into {ty}", source.ty);
    w.offer(ShapedValue { name, ty, ..source });
    Some(())
}

pub(super) fn write_reshape(w: &mut Writer) -> Option<()> {
    let source = w.tensor();
    reshape_tensor(w, source.name, &source.ty, source.ty);
    Some(())
}

/// Reshapes `source`, whose type is `source_type` and whose run-time shape is that of `run_time_type`.
fn reshape_tensor(w: &mut Writer, source: Name, source_type: &dyn Display, run_time_type: ShapedType) {
    let count = run_time_type.element_count();
    let sizes: &[usize] = if count.is_multiple_of(2) && w.one_in(2) { &[2, count / 2] } else { &[count] };
    let ty = ShapedType::new(run_time_type.element, sizes.iter().map(|&size| w.choose_dim(size)));
    let shape_type = format!("tensor<{}xindex>", sizes.len());
    let shape = if w.one_in(2) {
        let size_values: Vec<Name> = sizes.iter().map(|&size| w.choose_exact_index(size)).collect();
        define!(w, "tensor.from_elements {} : {shape_type}", join(&size_values))
    } else {
        define!(w, "arith.constant dense<[{}]> : {shape_type}", join(sizes))
    };
    let name = define!(w, "tensor.reshape {source}({shape}) : ({source_type}, {shape_type}) -> {ty}");
    w.offer_result(name, ty);
}

pub(super) fn write_cast(w: &mut Writer) -> Option<()> {
    let source = w.find_any_tensor(|_| true)?;
    let ty = ShapedType::new(source.ty.element, source.ty.dims().iter().map(|dim| w.choose_dim(dim.size)));
    let name = define!(w, "tensor.cast {source} : {} to {ty}", source.ty);
    w.offer(ShapedValue { name, ty, ..source });
    Some(())
}

/// An unranked tensor, and the type that it has at run time.
struct UnrankedTensor {
    name: Name,
    unranked_type: String,
    run_time_type: ShapedType,
}

impl UnrankedTensor {
    /// Casts tensors to the unranked type, and passes one through a select, a branch or a call.
    fn choose(w: &mut Writer) -> Self {
        let ranked = w.tensor();
        let run_time_type = ranked.ty;
        let ty = format!("tensor<*x{}>", run_time_type.element);
        let [first, second] = [ranked, w.tensor_of(run_time_type)]
            .map(|tensor| define!(w, "tensor.cast {tensor} : {run_time_type} to {ty}"));
        let condition = w.choose_condition();
        let name = match w.choose_below(4) {
            0 => first,
            1 => define!(w, "arith.select {condition}, {first}, {second} : {ty}"),
            2 => define!(
                w,
                "scf.if {condition} -> {ty} {{ scf.yield {first} : {ty} }} else {{ scf.yield {second} : {ty} }}"
            ),
            _ => {
                let id = w.create_id();
                w.write_module_line(format_args!(
                    "func.func private @f{id}(%t: {ty}) -> {ty} {{ return %t : {ty} }}"
                ));
                define!(w, "func.call @f{id}({first}) : ({ty}) -> {ty}")
            }
        };
        w.write_statements(0..=1);
        Self { name, unranked_type: ty, run_time_type }
    }
}

pub(super) fn write_unranked_cast(w: &mut Writer) -> Option<()> {
    let UnrankedTensor { name, unranked_type, run_time_type } = UnrankedTensor::choose(w);
    let result = define!(w, "tensor.cast {name} : {unranked_type} to {run_time_type}");
    w.offer_result(result, run_time_type);
    Some(())
}

pub(super) fn write_unranked_reshape(w: &mut Writer) -> Option<()> {
    let source = UnrankedTensor::choose(w);
    reshape_tensor(w, source.name, &source.unranked_type, source.run_time_type);
    Some(())
}

/// Chooses the input of a pad or a concat. Half of the time it is computed for that use alone.
fn choose_input(w: &mut Writer) -> Option<ShapedValue> {
    let tensor = w.find_tensor(|ty| ty.rank() > 0 && ty.element_count() <= MAX_ELEMENTS / 2)?;
    Some(if w.one_in(2) { compute_tensor(w, tensor.ty) } else { tensor })
}

pub(super) fn write_pad(w: &mut Writer) -> Option<()> {
    let source = choose_input(w)?;
    let mut ty = source.ty;
    let mut low = Vec::new();
    let mut high = Vec::new();
    for (axis, &dim) in source.ty.dims().iter().enumerate() {
        let can_grow = ty.element_count() / dim.size * (dim.size + 2) <= MAX_ELEMENTS;
        let amounts =
            if can_grow { w.choose_from(&[[0, 1], [1, 0], [1, 1], [0, 2], [0, 0]]) } else { [0, 0] };
        let [before, after] = amounts.map(|amount| w.choose_dim(amount));
        let dynamic = dim.dynamic || before.dynamic || after.dynamic;
        ty = ty.with_dim(axis, Dim { size: before.size + dim.size + after.size, dynamic });
        low.push(w.choose_size(before));
        high.push(w.choose_size(after));
    }
    let name = define!(w, "tensor.pad {source} low[{}] high[{}] {{", join(&low), join(&high));
    let reads_tensors = w.one_in(4);
    write_element_body(w, ty, reads_tensors);
    emit!(w, "}} : {} to {ty}", source.ty);
    w.offer_result(name, ty);
    Some(())
}

pub(super) fn write_concat(w: &mut Writer) -> Option<()> {
    let first = choose_input(w)?;
    let axis = w.choose_below(first.ty.rank());
    let mut inputs = vec![first];
    let mut ty = first.ty;
    while inputs.len() < 2 || (ty.element_count() + first.ty.element_count() <= MAX_ELEMENTS && w.one_in(4)) {
        let dim = if w.one_in(3) { w.choose_dim(1) } else { first.ty.dims()[axis] };
        let input_type = first.ty.with_dim(axis, dim);
        inputs.push(if w.one_in(2) { compute_tensor(w, input_type) } else { w.tensor_of(input_type) });
        let total = ty.dims()[axis];
        ty = ty.with_dim(axis, Dim { size: total.size + dim.size, dynamic: total.dynamic || dim.dynamic });
    }
    let name =
        define!(w, "tensor.concat dim({axis}) {} : ({}) -> {ty}", join(&inputs), format_types(&inputs));
    w.offer_result(name, ty);
    Some(())
}
