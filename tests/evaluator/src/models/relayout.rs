//! Ops that move elements to computed indices: `linalg.pack` and `unpack`, `tensor.gather` and `scatter`.

use tenure::dialects::linalg::{PackOp, Tiling, UnPackOp};
use tenure::dialects::tensor::{GatherOp, ScatterOp};
use tenure_core::RegistryBuilder;
use tenure_ir::{Op, Shape};

use super::add_model;
use crate::{FaultKind, Machine, Result, Storage, View, for_each_point, require};

type Visitor = fn(&mut Machine, &View, &View) -> Result;

pub(super) fn register(registry: &mut RegistryBuilder) {
    add_model(registry, evaluate_pack);
    add_model(registry, evaluate_unpack);
    add_model(registry, evaluate_gather);
    add_model(registry, evaluate_scatter);
}

fn evaluate_pack(m: &mut Machine, op: PackOp) -> Result {
    let unpacked = m.operand_view(op.0, 0)?;
    let packed = m.destination(op.dest(m.ir()))?;
    if let Some(padding) = op.padding_value(m.ir()) {
        m.fill(&packed, m.bits(padding)?)?;
    }
    visit_packed_elements(m, op.0, &unpacked, &packed, |m, unpacked, packed| m.copy(unpacked, packed))?;
    m.finish_update(op.0, packed)
}

fn evaluate_unpack(m: &mut Machine, op: UnPackOp) -> Result {
    let packed = m.operand_view(op.0, 0)?;
    let unpacked = m.destination(op.dest(m.ir()))?;
    visit_packed_elements(m, op.0, &unpacked, &packed, |m, unpacked, packed| m.copy(packed, unpacked))?;
    m.finish_update(op.0, unpacked)
}

fn evaluate_gather(m: &mut Machine, op: GatherOp) -> Result {
    let table = m.operand_view(op.0, 0)?;
    let indices = m.operand_view(op.0, 1)?;
    let dims = op.gather_dims(m.ir());
    let result = m.ir().result(op.0, 0);
    let batch_rank = indices.sizes.len() - 1;
    let keeps_unit_dims = m.ir().shape(result).len() == batch_rank + table.sizes.len();
    let mut sizes = Shape::from(&indices.sizes[..batch_rank]);
    for (axis, &size) in (0..).zip(&table.sizes) {
        if !dims.contains(&axis) {
            sizes.push(size);
        } else if keeps_unit_dims {
            sizes.push(1);
        }
    }
    let batch = m.allocate(Storage::Value, table.format, &sizes)?;
    visit_indexed_slices(m, dims, &table, &batch, &indices, |m, slice, entry| m.copy(slice, entry))?;
    m.set(result, batch)
}

fn evaluate_scatter(m: &mut Machine, op: ScatterOp) -> Result {
    let batch = m.operand_view(op.0, 0)?;
    let table = m.destination(op.dest(m.ir()))?;
    let indices = m.operand_view(op.0, 2)?;
    let dims = op.scatter_dims(m.ir());
    visit_indexed_slices(m, dims, &table, &batch, &indices, |m, slice, entry| m.copy(entry, slice))?;
    m.finish_update(op.0, table)
}

/// Fixes the leading dimensions of `view` at `point`, and returns a view of the others.
fn index_leading_dims(view: &View, point: &[i64]) -> Result<View> {
    let rank = view.sizes.len();
    let mut offsets = Shape::from(point);
    offsets.resize(rank, 0);
    let mut sizes = view.sizes.clone();
    sizes[..point.len()].fill(1);
    Ok(view.take_slice(&offsets, &sizes)?.select_axes(point.len()..rank))
}

/// Visits each element of `unpacked` with the corresponding element of `packed`.
fn visit_packed_elements(m: &mut Machine, op: Op, unpacked: &View, packed: &View, visit: Visitor) -> Result {
    let tiling = Tiling::of(m.ir(), op);
    let tile_sizes = m.mixed_indices(&tiling.tiles)?;
    require(tile_sizes.iter().all(|&size| size > 0), FaultKind::Undefined)?;
    for_each_point(&unpacked.sizes, |point| {
        let mut packed_point = Shape::new();
        for axis in 0..point.len() {
            let dim = tiling.outer_dims_perm.get(axis).copied().unwrap_or(axis as i64);
            let tile_size = tiling.tile_of(dim).map_or(1, |tile| tile_sizes[tile]);
            packed_point.push(point[dim as usize] / tile_size);
        }
        for (&dim, tile_size) in tiling.inner_dims_pos.iter().zip(&tile_sizes) {
            packed_point.push(point[dim as usize] % tile_size);
        }
        visit(m, &index_leading_dims(unpacked, point)?, &index_leading_dims(packed, &packed_point)?)
    })
}

/// Visits each slice of `table` that `indices` select in `dims`, with the corresponding entry of `batch`.
fn visit_indexed_slices(
    m: &mut Machine,
    dims: &[i64],
    table: &View,
    batch: &View,
    indices: &View,
    visit: Visitor,
) -> Result {
    let other_axes = (0..table.sizes.len()).filter(|&axis| !dims.contains(&(axis as i64)));
    let table = table.select_axes(dims.iter().map(|&dim| dim as usize).chain(other_axes));
    for_each_point(&indices.sizes[..indices.sizes.len() - 1], |batch_point| {
        let coordinates = m.load_all(&index_leading_dims(indices, batch_point)?)?;
        let point: Shape = coordinates.into_iter().map(|bits| indices.format.sign_extend(bits)).collect();
        let slice = index_leading_dims(&table, &point)?;
        let entry = index_leading_dims(batch, batch_point)?;
        visit(m, &slice, &entry.try_reshape(&slice.sizes).ok_or(FaultKind::ShapeMismatch)?)
    })
}
