//! Contractions whose indexing maps the user may choose, to transpose or broadcast an operand.

use tenure_ir::def::OpDef;
use tenure_ir::text::Directive;
use tenure_ir::{AffineMap, Attr, Context, Module, Op, Result, ensure};

use crate::body::{self, Body};
use crate::function::Cast;
use crate::indexing::Indexing::{self, Explicit, ExplicitOr};
use crate::indexing::{IndexFormula, MapArray, maps_in};
use crate::structured::{INIT, INPUT, Structure};
use crate::{IndexingMaps, syntax, verify};

macro_rules! contractions {
    ($($(#[$doc:meta])* $type:ident = $name:literal: $maps:ty, $indexing:expr;)*) => {
        tenure_ir::ops! {$(
            $(#[$doc])*
            $type = $name {
                operands { inputs: Many = INPUT, outputs: Many = INIT }
                results { result_tensors: Many = RANKED_TENSOR }
                properties { indexing_maps: $maps, cast: Option<Cast> }
                regions { body: OneBlock }
                traits: RECURSIVE_EFFECTS,
                format: "@maps@named",
                directives: &[MAPS, syntax::NAMED],
                generic_if: body::has_custom_body,
                extensions: &[&Structure { indexing: $indexing, body: Body::MultiplyAdd }],
                verify: verify_contraction,
            }
        )*}
    };
}

contractions! {
    /// Adds the product of two matrices to a third.
    MatmulOp = "linalg.matmul": Option<MapArray>, ExplicitOr(IndexFormula("mnk: mk,kn,mn"));
    /// A matrix product for each entry of a batch.
    BatchMatmulOp = "linalg.batch_matmul": Option<MapArray>, ExplicitOr(IndexFormula("bmnk: bmk,bkn,bmn"));
    /// The sum of a batch of matrix products.
    BatchReduceMatmulOp = "linalg.batch_reduce_matmul": Option<MapArray>, ExplicitOr(IndexFormula("bmnk: bmk,bkn,mn"));
    /// A sum of products over the loops that the output does not have.
    ContractOp = "linalg.contract": MapArray, Explicit;
}

const MAPS: Directive = Directive {
    name: "maps",
    covers: &[],
    parse: |parser, parsed| {
        let maps = syntax::parse_maps(parser)?.or_else(|| default_maps(parser.ctx(), parsed.def()));
        parsed.set_property("indexing_maps", maps);
        Ok(())
    },
    print: |printer, op| syntax::print_maps(printer, op, default_maps(printer.ctx(), printer.ir().def(op))),
};

fn default_maps(ctx: &Context, def: &'static OpDef) -> Option<Attr> {
    let Indexing::ExplicitOr(formula) = Structure::of(def).indexing else { return None };
    Some(formula.maps(ctx, def, [None; 2]))
}

fn verify_contraction(ir: &Module, op: Op) -> Result {
    verify::verify_structured(ir, op)?;
    let ctx = ir.ctx();
    let default = default_maps(ir.ctx(), ir.def(op));
    let Some(explicit) = ir.property(op, 0).filter(|&explicit| Some(explicit) != default) else {
        return Ok(());
    };
    let maps = maps_in(ctx, explicit);
    let are_projections = maps.iter().all(|map| map.is_projected_permutation());
    ensure!(ir, op, are_projections, "requires each indexing map to list distinct loops");
    let get_operand_uses = |maps: &IndexingMaps, dim| [0, 1, 2].map(|operand| uses_dim(maps[operand], dim));
    let mut loops = (0..maps[0].dims).map(|dim| (dim, get_operand_uses(&maps, dim)));
    let has_contraction = loops.clone().any(|(_, get_operand_uses)| get_operand_uses == [true, true, false]);
    ensure!(ir, op, has_contraction, "requires a dimension that indexes both inputs but not the output");
    match default.map(|default| maps_in(ctx, default)) {
        Some(default) => {
            let is_allowed = |(dim, found): (u32, [bool; 3])| {
                let allowed = get_operand_uses(&default, dim);
                found[0] <= allowed[0] && found[1] <= allowed[1] && found[2] == allowed[2]
            };
            let is_valid = maps[0].dims == default[0].dims && loops.all(is_allowed);
            ensure!(ir, op, is_valid, "can only transpose or broadcast its operands");
        }
        None => {
            let is_valid = loops.all(|(_, [lhs, rhs, output])| output || lhs && rhs);
            ensure!(ir, op, is_valid, "requires each loop to index both inputs or the output");
        }
    }
    Ok(())
}

fn uses_dim(map: &AffineMap, dim: u32) -> bool {
    map.results.iter().any(|index| index.as_dim() == Some(dim))
}
