//! Packing a tensor into tiles, and back.

use tenure_ir::{DYNAMIC, Mixed, MixedList, Module, Op, Result, Shape, Value, are_shapes_compatible, ensure};

use crate::verify::are_distinct_dims;

tenure_ir::ops! {
    /// Splits some dimensions into tiles, which become the innermost dimensions.
    PackOp = "linalg.pack" {
        operands {
            source: One = RANKED_TENSOR,
            dest: One = RANKED_TENSOR,
            padding_value: Optional = element_of("source"),
            inner_tiles: Many = INDEX,
        }
        results { result: One = same_as("dest") }
        properties { outer_dims_perm: Option<I64Array>, inner_dims_pos: I64Array, static_inner_tiles: I64Array }
        traits: PURE,
        format: "$source {padding_value($padding_value : #padding_value)} {outer_dims_perm = $outer_dims_perm} \
                 inner_dims_pos = $inner_dims_pos inner_tiles = @mixed(inner_tiles, static_inner_tiles) \
                 into $dest @attrs : #source -> #dest",
        traps_if: has_dynamic_tiles,
        verify: verify_pack,
    }

    /// Undoes a [`PackOp`], dropping any padding.
    UnPackOp = "linalg.unpack" {
        operands { source: One = RANKED_TENSOR, dest: One = RANKED_TENSOR, inner_tiles: Many = INDEX }
        results { result: One = same_as("dest") }
        properties { outer_dims_perm: Option<I64Array>, inner_dims_pos: I64Array, static_inner_tiles: I64Array }
        traits: PURE,
        format: "$source {outer_dims_perm = $outer_dims_perm} \
                 inner_dims_pos = $inner_dims_pos inner_tiles = @mixed(inner_tiles, static_inner_tiles) \
                 into $dest @attrs : #source -> #dest",
        traps_if: has_dynamic_tiles,
        extra_groups_in_24: 1,
        verify: |ir, op| verify_tiling(ir, op, UnPackOp(op).dest(ir), UnPackOp(op).source(ir)).map(drop),
    }
}

/// How a [`PackOp`] or an [`UnPackOp`] lays out the packed tensor.
pub struct Tiling<'c> {
    /// For each outer dimension of the packed tensor, the corresponding unpacked dimension.
    pub outer_dims_perm: Shape,
    /// For each inner dimension of the packed tensor, the unpacked dimension that it is a tile of.
    pub inner_dims_pos: &'c [i64],
    /// The size of each inner dimension.
    pub tiles: MixedList,
}

impl<'c> Tiling<'c> {
    /// The tiling of a pack or an unpack.
    pub fn of(ir: &Module<'c>, op: Op) -> Self {
        let list = |name: &str| ir.property(op, name).and_then(|list| list.as_i64_array(ir.ctx()));
        let rank = ir.shape(ir.operand(op, usize::from(ir.is::<UnPackOp>(op)))).len();
        Tiling {
            outer_dims_perm: match list("outer_dims_perm") {
                None | Some([]) => (0..rank as i64).collect(),
                Some(order) => order.into(),
            },
            inner_dims_pos: list("inner_dims_pos").unwrap_or_default(),
            tiles: ir.mixed_list(op, "inner_tiles", "static_inner_tiles"),
        }
    }

    /// Which of the tiles splits the unpacked dimension `dim`, if any does.
    pub fn tile_of(&self, dim: i64) -> Option<usize> {
        self.inner_dims_pos.iter().position(|&tiled| tiled == dim)
    }
}

/// A dynamic tile size may be zero, or may not divide its dimension.
fn has_dynamic_tiles(ir: &Module, op: Op) -> bool {
    !ir.operand_group(op, "inner_tiles").is_empty()
}

fn verify_tiling<'c>(ir: &Module<'c>, op: Op, unpacked: Value, packed: Value) -> Result<Tiling<'c>> {
    ir.verify_mixed_list(op, "inner_tiles", "static_inner_tiles")?;
    let element = |value| ir.ty(value).element(ir.ctx());
    ensure!(
        ir,
        op,
        element(unpacked) == element(packed),
        "requires its source and destination to have the same element type"
    );
    let tiling = Tiling::of(ir, op);
    let unpacked = ir.shape(unpacked);
    let packed = ir.shape(packed);
    let order = &tiling.outer_dims_perm;
    let tiles = &tiling.tiles;
    let rank = unpacked.len();
    let is_permutation = order.len() == rank && are_distinct_dims(order, rank);
    ensure!(
        ir,
        op,
        is_permutation,
        "requires 'outer_dims_perm' to be a permutation of the unpacked dimensions"
    );
    let distinct =
        tiling.inner_dims_pos.len() == tiles.len() && are_distinct_dims(tiling.inner_dims_pos, rank);
    ensure!(ir, op, distinct, "requires 'inner_dims_pos' to name a different dimension for each tile");
    let positive = tiles.iter().all(|tile| tile.folded(ir).as_static().is_none_or(|tile| tile > 0));
    ensure!(ir, op, positive, "requires its tiles to be positive");
    ensure!(ir, op, packed.len() == rank + tiles.len(), "requires a packed rank of {}", rank + tiles.len());

    let (outer, inner) = packed.split_at(rank);
    let is_valid = tiles.iter().map(|tile| tile.as_static().unwrap_or(DYNAMIC)).eq(inner.iter().copied());
    ensure!(ir, op, is_valid, "requires the inner packed dimensions to be its tiles");
    let tile_count =
        |&dim: &i64| match (unpacked[dim as usize], tiling.tile_of(dim).map_or(1, |tile| inner[tile])) {
            (DYNAMIC, _) | (_, DYNAMIC) => DYNAMIC,
            (size, tile) => (size as u64).div_ceil(tile as u64) as i64,
        };
    let is_valid = are_shapes_compatible(outer, &order.iter().map(tile_count).collect::<Shape>());
    ensure!(ir, op, is_valid, "requires the outer packed dimensions to count the tiles");
    Ok(tiling)
}

fn verify_pack(ir: &Module, op: Op) -> Result {
    let view = PackOp(op);
    let tiling = verify_tiling(ir, op, view.source(ir), view.dest(ir))?;
    let divides =
        |(&dim, tile): (&i64, &Mixed)| match (ir.shape(view.source(ir))[dim as usize], tile.folded(ir)) {
            (DYNAMIC, _) | (_, Mixed::Dynamic(_)) => true,
            (size, Mixed::Static(tile)) => size % tile == 0,
        };
    let is_valid =
        view.padding_value(ir).is_some() || tiling.inner_dims_pos.iter().zip(&tiling.tiles).all(divides);
    ensure!(ir, op, is_valid, "requires a padding value, since its tiles do not divide its source");
    Ok(())
}
