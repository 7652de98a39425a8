//! Creating masks, and applying a mask to an op.

use smallvec::SmallVec;
use tenure_ir::def::Edge;
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{InsertPoint, Module, Op, OpState, Result, Traits, Type, Values, ensure};

use crate::types::{ANY_MASK, Dim, MASK, get_dims, vector_of};
use crate::{
    ContractionOp, GatherOp, MultiDimReductionOp, OuterProductOp, ReductionOp, Transfer, TransferReadOp,
};

tenure_ir::ops! {
    /// A mask that is set in a leading hyperrectangle of constant sizes.
    ConstantMaskOp = "vector.constant_mask" {
        results { result: One = ANY_MASK }
        properties { mask_dim_sizes: I64Array }
        traits: PURE,
        format: "$mask_dim_sizes @attrs : #result",
        verify: verify_constant_mask,
    }

    /// A mask that is set in a leading hyperrectangle of the given sizes.
    CreateMaskOp = "vector.create_mask" {
        operands { operands: Many = INDEX }
        results { result: One = ANY_MASK }
        traits: PURE,
        format: "$operands @attrs : #result",
        verify: |ir, op| {
            let expected = ir.shape(ir.result(op, 0)).len().max(1);
            ensure!(ir, op, ir.operands(op).len() == expected, "requires {expected} operands");
            Ok(())
        },
    }

    /// Runs the one op in its region on the lanes that a mask enables.
    MaskOp = "vector.mask" {
        operands { mask: One = MASK, passthru: Optional = same_as("results") }
        results { results: Many = ANY }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS | FIXED_BODY,
        format: "$mask{, $passthru} @masked @attrs : #mask @results",
        directives: &[
            Directive { name: "masked", covers: &[], parse: parse_masked, print: print_masked },
            Directive::RESULTS,
        ],
        terminator: "vector.yield",
        flow: |ir, op| SmallVec::from([Edge::enter(ir.operands(op).len(), 0, 0), Edge::leave(0, 0)]),
        verify: verify_mask,
    }

    /// Ends the region of a mask.
    YieldOp = "vector.yield" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | PURE,
        format: "@attrs {$operands : #operands}",
    }
}

impl MaskOp {
    /// The op that is masked, unless the region only yields.
    pub fn masked_op(self, ir: &Module) -> Option<Op> {
        ir.first_op(self.body(ir)).filter(|&op| !ir.has_any_trait(op, Traits::TERMINATOR))
    }
}

fn verify_constant_mask(ir: &Module, op: Op) -> Result {
    let sizes = ConstantMaskOp(op).mask_dim_sizes(ir);
    let mut dims = get_dims(ir, ir.result(op, 0));
    if dims.is_empty() {
        dims.push(Dim::UNIT);
    }
    ensure!(ir, op, sizes.len() == dims.len(), "requires {} sizes", dims.len());
    for (&size, dim) in sizes.iter().zip(dims) {
        let is_valid =
            if dim.scalable { size == 0 || size == dim.size } else { (0..=dim.size).contains(&size) };
        ensure!(ir, op, is_valid, "cannot set {size} lanes of a dimension of size {}", dim.size);
    }
    ensure!(
        ir,
        op,
        !sizes.contains(&0) || sizes.iter().all(|&size| size == 0),
        "requires all sizes to be 0 if one is"
    );
    Ok(())
}

/// Parses the region, and yields the results of its op unless it has a terminator.
fn parse_masked<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let region = parser.parse_region(parsed)?;
    let ir = parser.ir();
    let block = ir.entry_block(region).unwrap_or_else(|| {
        let block = ir.create_block(&[], parsed.location);
        ir.append_block(region, block);
        block
    });
    let last = ir.last_op(block);
    if !last.is_some_and(|last| ir.has_any_trait(last, Traits::TERMINATOR)) {
        let results = last.map_or_else(Values::new, |last| Values::from(ir.results(last)));
        OpState::of::<YieldOp>()
            .operands(&results)
            .build(&mut ir.builder(InsertPoint::End(block), parsed.location));
    }
    Ok(())
}

fn print_masked(printer: &mut OpPrinter, op: Op) {
    printer.print_str("{ ");
    if let Some(first) = printer.ir().first_op(MaskOp(op).body(printer.ir())) {
        printer.print_op_without_results(first);
    }
    printer.print_str(" }");
}

/// The type of the mask that an op takes.
fn mask_type(ir: &Module, op: Op) -> Result<Type> {
    let lanes = if let Some(transfer) = Transfer::of(ir, op) {
        return Ok(transfer.mask_type(ir));
    } else if let Some(contraction) = ir.cast::<ContractionOp>(op) {
        contraction.loop_dims(ir)?
    } else if ir.is::<ReductionOp>(op) || ir.is::<MultiDimReductionOp>(op) {
        get_dims(ir, ir.operand(op, 0))
    } else {
        ensure!(ir, op, ir.is::<OuterProductOp>(op) || ir.is::<GatherOp>(op), "cannot be masked");
        get_dims(ir, ir.result(op, 0))
    };
    Ok(vector_of(ir.ctx(), &lanes, Type::I1))
}

fn verify_mask(ir: &Module, op: Op) -> Result {
    let mask = MaskOp(op);
    let Some(masked) = mask.masked_op(ir) else { return Ok(()) };
    let yields = |next| ir.is::<YieldOp>(next) && ir.operands(next) == ir.results(masked);
    ensure!(ir, op, ir.next_op(masked).is_some_and(yields), "must contain one op and yield its results");
    ensure!(
        ir,
        op,
        mask.passthru(ir).is_none() || ir.is::<TransferReadOp>(masked),
        "takes 'passthru' only on a read"
    );
    ir.verify_inferred_type(op, mask.mask(ir), mask_type(ir, masked)?)
}
