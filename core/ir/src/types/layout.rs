//! The strides and the offset of a memref, whichever way its layout is written.

use std::iter::repeat_n;

use super::{DYNAMIC, Shape, Type};
use crate::shaped::{static_product, static_sum};
use crate::{AffineExpr, AffineOp, AttrKind, Context, with_stack};

impl Type {
    /// The strides and the offset of a ranked memref, in elements, if its layout is strided.
    ///
    /// What is not static, or does not fit, is [`DYNAMIC`].
    pub fn strides_and_offset(self, ctx: &Context) -> Option<(Shape, i64)> {
        let memref = self.as_memref(ctx)?;
        let mut strides = Shape::from_iter(repeat_n(0, memref.shape.len()));
        let mut offset = 0;
        match memref.layout.map(|layout| &ctx[layout]) {
            None => {
                let mut stride = 1;
                for (slot, &size) in strides.iter_mut().zip(&memref.shape).rev() {
                    *slot = stride;
                    // As in MLIR, the strides outside a dimension of size zero are dynamic.
                    stride = static_product(stride, if size == 0 { DYNAMIC } else { size });
                }
            }
            Some(AttrKind::Strided(layout)) => return Some((layout.strides.clone(), layout.offset)),
            Some(AttrKind::AffineMap(map)) => {
                let [address] = &map.results[..] else { return None };
                add_terms(address, 1, &mut strides, &mut offset)?;
            }
            Some(_) => return None,
        }
        Some((strides, offset))
    }

    /// How many operands an allocation of this memref needs for its layout.
    pub fn layout_symbol_count(self, ctx: &Context) -> usize {
        match self.as_memref(ctx).and_then(|memref| memref.layout).map(|layout| &ctx[layout]) {
            Some(AttrKind::Strided(layout)) => {
                layout.strides.iter().chain([&layout.offset]).filter(|&&entry| entry == DYNAMIC).count()
            }
            Some(AttrKind::AffineMap(map)) => map.symbols as usize,
            _ => 0,
        }
    }
}

/// Adds `expr * factor` to the strides and the offset, if it is linear in the dimensions.
fn add_terms(expr: &AffineExpr, factor: i64, strides: &mut [i64], offset: &mut i64) -> Option<()> {
    let scaled = |expr: &AffineExpr| static_product(factor, expr.as_constant().unwrap_or(DYNAMIC));
    match expr {
        AffineExpr::Dim(dim) => {
            let stride = strides.get_mut(*dim as usize)?;
            *stride = static_sum(*stride, factor);
        }
        AffineExpr::Binary(binary) => with_stack(|| match binary.op {
            AffineOp::Add => {
                add_terms(&binary.lhs, factor, strides, offset)?;
                add_terms(&binary.rhs, factor, strides, offset)
            }
            AffineOp::Mul => add_terms(&binary.lhs, scaled(&binary.rhs), strides, offset),
            _ => None,
        })?,
        _ => *offset = static_sum(*offset, scaled(expr)),
    }
    Some(())
}
