//! The three transforms of Winograd's convolution.

use tenure_ir::def::Property;
use tenure_ir::{DYNAMIC, Module, Op, Result, Type, are_shapes_compatible, ensure};

use crate::verify;

tenure_ir::enum_property! {
    /// `F(m, r)`: each tile gives `m` outputs of a filter of size `r`.
    pub enum WinogradTile in Integer(Type::I32) { F2x3 = "F_2_3", F4x3 = "F_4_3", F2x5 = "F_2_5" }
}

macro_rules! transforms {
    ($($(#[$doc:meta])* $type:ident = $name:literal: $ranks:expr, $is_valid:expr;)*) => {
        tenure_ir::ops! {$(
            $(#[$doc])*
            $type = $name {
                operands { input: One = RANKED_TENSOR, output: One = RANKED_TENSOR }
                results { result: One = RANKED_TENSOR }
                properties { fmr: WinogradTile }
                traits: PURE,
                format: "@attrs fmr($fmr) ins($input : #input) outs($output : #output) -> #result",
                verify: |ir, op| verify_transform(ir, op, $ranks, $is_valid),
            }
        )*}
    };
}

transforms! {
    /// Takes a filter into the Winograd domain.
    WinogradFilterTransformOp = "linalg.winograd_filter_transform": [4, 4], is_valid_filter_transform;
    /// Cuts an image into tiles and takes them into the Winograd domain.
    WinogradInputTransformOp = "linalg.winograd_input_transform": [4, 6], is_valid_input_transform;
    /// Takes tiles back from the Winograd domain and joins them into an image.
    WinogradOutputTransformOp = "linalg.winograd_output_transform": [6, 4], is_valid_output_transform;
}

/// Whether the shapes of an input and an output are compatible under `F(m, r)`. A spatial dimension of size one
/// is not transformed.
type ShapeRule = fn(&[i64], &[i64], i64, i64) -> bool;

fn verify_transform(ir: &Module, op: Op, ranks: [usize; 2], is_valid: ShapeRule) -> Result {
    let ctx = ir.ctx();
    let input = ir.operand(op, 0);
    let output = ir.operand(op, 1);
    let shapes = [ir.shape(input), ir.shape(output)];
    ensure!(
        ir,
        op,
        shapes.map(<[i64]>::len) == ranks,
        "requires operands of ranks {} and {}",
        ranks[0],
        ranks[1]
    );
    let have_same_element = ir.ty(input).element(ctx) == ir.ty(output).element(ctx);
    ensure!(ir, op, have_same_element, "requires its operands to have the same element type");
    let (m, r) = [(2, 3), (4, 3), (2, 5)][WinogradTile::decode(ctx, ir.property(op, 0)) as usize];
    ensure!(
        ir,
        op,
        is_valid(shapes[0], shapes[1], m, r),
        "has shapes that are incompatible with F({m}, {r})"
    );
    verify::verify_destinations(ir, op, &[output])
}

fn is_valid_filter_transform(filter: &[i64], output: &[i64], m: i64, r: i64) -> bool {
    let spatial = [filter[1], filter[2]];
    let [height, width] = spatial.map(|size| if size == r { m + r - 1 } else { 1 });
    spatial.iter().all(|&size| size == r || size == 1)
        && spatial.contains(&r)
        && are_shapes_compatible(output, &[height, width, filter[3], filter[0]])
}

fn is_valid_input_transform(image: &[i64], output: &[i64], m: i64, r: i64) -> bool {
    let [(height, rows), (width, columns)] = [0, 1].map(|axis| match image[axis + 1] {
        DYNAMIC => (m + r - 1, DYNAMIC),
        size if output[axis] != 1 => (m + r - 1, (size - (r - 1)) / m),
        size => (1, size),
    });
    are_shapes_compatible(output, &[height, width, rows, columns, image[0], image[3]])
}

fn is_valid_output_transform(tiles: &[i64], image: &[i64], m: i64, r: i64) -> bool {
    let size = |axis: usize| match (tiles[axis], tiles[axis + 2]) {
        (DYNAMIC, _) | (_, DYNAMIC) => Some(DYNAMIC),
        (1, count) => Some(count),
        (tile, count) if tile == m + r - 1 => count.checked_mul(m),
        _ => None,
    };
    size(0)
        .zip(size(1))
        .is_some_and(|(height, width)| are_shapes_compatible(image, &[tiles[4], height, width, tiles[5]]))
}
