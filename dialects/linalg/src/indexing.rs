//! The indexing maps of structured ops.
//!
//! Implied maps are cached in the context, so queries are cheap.

use tenure_ir::def::OpDef;
use tenure_ir::{AffineExpr, AffineMap, Attr, Context, Module, Op, OpType, Value};

use crate::structured::get_sizes;
use crate::{ElementwiseOp, IndexingMaps, Structured};

/// How a kind of op indexes its operands.
#[derive(Clone, Copy)]
pub(crate) enum Indexing {
    /// By its first property.
    Explicit,
    /// By its first property, or else by the formula.
    ExplicitOr(IndexFormula),
    /// Always by the formula.
    Fixed(IndexFormula),
    /// Every operand at the same point; one of rank zero is broadcast.
    Pointwise,
    /// The input in the order that the first property undoes.
    Transpose,
    /// The input without the dimensions in the first property.
    Broadcast,
    /// The inits, which are half of the operands, without the dimensions in the first property.
    Reduce,
}

/// Indexing maps in letters, such as `"mnk: mk,kn,mn"`: the loops, then the indices of each operand.
///
/// `D`, `H` and `W` are sliding windows: the position `z`, `y` or `x` times a stride, plus the offset `d`,
/// `h` or `w` times a dilation.
#[derive(Clone, Copy)]
pub(crate) struct IndexFormula(pub(crate) &'static str);

impl IndexFormula {
    pub(crate) fn window_count(self) -> usize {
        self.0.bytes().filter(u8::is_ascii_uppercase).count()
    }

    /// The array of maps for an op of this kind, given the attributes with its strides and dilations.
    pub(crate) fn maps(self, ctx: &Context, def: &'static OpDef, steps: [Option<Attr>; 2]) -> Attr {
        ctx.derived_attr(def, steps.map(|step| step.map_or(usize::MAX, Attr::index)), || {
            let (loops, operands) = self.0.split_once(": ").unwrap_or_default();
            let dim = |letter| AffineExpr::Dim(loops.find(letter).unwrap_or_default() as u32);
            let mut windows = 0..;
            let mut index = |letter: char| {
                let Some(axis) = "DHW".find(letter) else { return dim(letter) };
                let window = windows.next().unwrap_or_default();
                let [stride, dilation] = steps.map(|all| step(ctx, all, window));
                dim(['z', 'y', 'x'][axis]) * stride + dim(letter.to_ascii_lowercase()) * dilation
            };
            let map = |indices: &str| AffineMap::new(loops.len() as u32, 0, indices.chars().map(&mut index));
            maps_attr(ctx, operands.split(',').map(map))
        })
    }
}

fn step(ctx: &Context, steps: Option<Attr>, window: usize) -> i64 {
    steps.and_then(|steps| steps.as_dense(ctx)).map_or(1, |steps| steps.bits(ctx, window) as i64)
}

/// For each operand of a structured op, the map from its loops to the operand's elements.
#[derive(Clone, Copy)]
pub struct OperandMaps<'a, 'c> {
    ir: &'a Module<'c>,
    operands: &'a [Value],
    maps: &'c [Attr],
    selection: MapSelection,
}

/// How the map of an operand is selected.
#[derive(Clone, Copy)]
enum MapSelection {
    /// One map for each operand.
    Position,
    /// The first, or for an operand of rank zero the second.
    Rank,
    /// The first map for this many inputs, and the second for the inits.
    Role(usize),
}

impl<'c> OperandMaps<'_, 'c> {
    /// The map of the operand at this position.
    #[inline]
    pub fn get(&self, operand: usize) -> &'c AffineMap {
        let position = match self.selection {
            MapSelection::Position => operand,
            MapSelection::Rank => usize::from(get_sizes(self.ir, self.operands[operand]).is_empty()),
            MapSelection::Role(inputs) => usize::from(operand >= inputs),
        };
        self.maps[position].as_affine_map(self.ir.ctx()).expect("the array has been verified to hold maps")
    }

    /// All maps. An op that does not verify may have more or fewer than operands.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &'c AffineMap> {
        let count =
            if let MapSelection::Position = self.selection { self.maps.len() } else { self.operands.len() };
        (0..count).map(|operand| self.get(operand))
    }
}

impl Indexing {
    /// The maps of an op whose own properties have been verified.
    #[inline]
    pub(crate) fn maps<'a, 'c>(self, ir: &'a Module<'c>, view: Structured) -> OperandMaps<'a, 'c> {
        let selection = match self {
            Indexing::Explicit | Indexing::ExplicitOr(_) | Indexing::Fixed(_) => MapSelection::Position,
            Indexing::Pointwise => MapSelection::Rank,
            Indexing::Transpose | Indexing::Broadcast | Indexing::Reduce => {
                MapSelection::Role(view.input_count(ir))
            }
        };
        let maps = self.array(ir, view.op).and_then(|maps| maps.as_array(ir.ctx())).unwrap_or_default();
        OperandMaps { ir, operands: ir.operands(view.op), maps, selection }
    }

    fn array(self, ir: &Module, op: Op) -> Option<Attr> {
        let ctx = ir.ctx();
        let def = ir.def(op);
        let property = |slot: usize| ir.properties(op).get(slot).copied().flatten();
        Some(match self {
            Indexing::Explicit => property(0)?,
            Indexing::ExplicitOr(formula) => property(0).unwrap_or_else(|| formula.maps(ctx, def, [None; 2])),
            Indexing::Fixed(formula) => formula.maps(ctx, def, [0, 1].map(property)),
            Indexing::Pointwise => identity_and_scalar(ctx, self.loop_count(ir, op)),
            Indexing::Transpose | Indexing::Broadcast | Indexing::Reduce => {
                self.input_and_init_maps(ir, op, property(0))
            }
        })
    }

    /// How many loops an op has. It need not have been verified.
    pub(crate) fn loop_count(self, ir: &Module, op: Op) -> u32 {
        let rank = |operand: Option<&Value>| operand.map_or(0, |&value| get_sizes(ir, value).len() as u32);
        match self {
            Indexing::Explicit => {
                let maps = ir.property(op, 0).and_then(|maps| maps.as_array(ir.ctx())).unwrap_or_default();
                maps.first().and_then(|map| map.as_affine_map(ir.ctx())).map_or(0, |map| map.dims)
            }
            Indexing::ExplicitOr(formula) | Indexing::Fixed(formula) => {
                formula.0.find(':').unwrap_or(0) as u32
            }
            Indexing::Reduce => rank(ir.operands(op).first()),
            _ => rank(ir.operands(op).last()),
        }
    }

    fn input_and_init_maps(self, ir: &Module, op: Op, listed: Option<Attr>) -> Attr {
        let ctx = ir.ctx();
        let rank = self.loop_count(ir, op);
        ctx.derived_attr(ir.def(op), [rank as usize, listed.map_or(usize::MAX, Attr::index)], || {
            let listed = listed.and_then(|listed| listed.as_i64_array(ctx)).unwrap_or_default();
            let mut indices = vec![None; rank as usize];
            for (index, &dim) in listed.iter().enumerate() {
                indices[dim as usize] = Some(index as u32);
            }
            let all = AffineMap::identity(rank);
            let others =
                AffineMap::projection(rank, (0..rank).filter(|&dim| indices[dim as usize].is_none()));
            let pair = match self {
                Indexing::Transpose => [AffineMap::projection(rank, indices.into_iter().flatten()), all],
                Indexing::Broadcast => [others, all],
                _ => [all, others],
            };
            maps_attr(ctx, pair)
        })
    }
}

fn identity_and_scalar(ctx: &Context, rank: u32) -> Attr {
    ctx.derived_attr(ElementwiseOp::DEF, [rank as usize, 0], || {
        maps_attr(ctx, [AffineMap::identity(rank), AffineMap::projection(rank, [])])
    })
}

pub(crate) fn maps_attr(ctx: &Context, maps: impl IntoIterator<Item = AffineMap>) -> Attr {
    ctx.array_attr(&maps.into_iter().map(|map| ctx.affine_map_attr(map)).collect::<Vec<_>>())
}

#[inline]
pub(crate) fn maps_in(ctx: &Context, array: Attr) -> IndexingMaps<'_> {
    // Pushing is several times cheaper than collecting into a small vector.
    let mut maps = IndexingMaps::new();
    for map in array.as_array(ctx).unwrap_or_default().iter().filter_map(|map| map.as_affine_map(ctx)) {
        maps.push(map);
    }
    maps
}

tenure_ir::properties! {
    /// An array of affine maps.
    pub MapArray<'c>: &'c [Attr] = "an array of affine maps",
        get |ctx, attr| attr.as_array(ctx).filter(|maps| maps.iter().all(|map| map.as_affine_map(ctx).is_some())),
        or &[], {}
}
