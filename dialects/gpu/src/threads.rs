//! Synchronization, printing and warp distribution.

use tenure_ir::def::{Effect, EffectKind, TypeRule};
use tenure_ir::text::Directive;
use tenure_ir::{Context, Module, OpState, Result, Type, Value, ensure};

const SCALAR: TypeRule = TypeRule::new("an integer, an index or a float", |ctx, ty| ty.is_scalar(ctx));

tenure_ir::enum_property! {
    /// The set of threads that a barrier synchronizes.
    pub enum BarrierScope in Dialect("gpu.barrier_scope<") {
        Workgroup = "workgroup", Subgroup = "subgroup", Cluster = "cluster",
    }
}

tenure_ir::ops! {
    /// Waits for every thread of the block, and makes their writes visible.
    BarrierOp = "gpu.barrier" {
        properties { address_spaces: Since24<Option<Array>>, scope: Since24<Defaulted<Angled<BarrierScope>>> }
        format: "{memfence $address_spaces} {scope $scope} @attrs",
        effects: |_, _, report| report(Effect { kind: EffectKind::READ | EffectKind::WRITE, on: None }),
    }

    /// Prints from the device.
    PrintfOp = "gpu.printf" {
        operands { args: Many = SCALAR }
        properties { format: Str }
        format: "$format @attrs{, $args : #args}",
        effects: Effect::writes_outside,
    }

    /// Runs its body on the first lane of a warp. Outside the body, vectors are distributed over the lanes.
    WarpExecuteOnLane0Op = "gpu.warp_execute_on_lane_0" {
        operands { lane: One = INDEX, args: Many = ANY }
        results { results: Many = ANY }
        properties { warp_size: I64 }
        regions { body: OneBlock }
        traits: RECURSIVE_EFFECTS,
        format: "($lane)[$warp_size] {args($args : #args)} @results $body @attrs",
        directives: &[Directive::RESULTS],
        terminator: "gpu.yield",
        implicit_terminator: |builder| {
            OpState::of::<YieldOp>().build(builder);
        },
        verify: |ir, op| {
            let warp = WarpExecuteOnLane0Op(op);
            let body = WarpExecuteOnLane0Op(op).body(ir);
            verify_distribution(ir, warp, ir.arguments(body), warp.args(ir))?;
            verify_distribution(ir, warp, ir.last_op(body).map_or(&[], |terminator| ir.operands(terminator)), ir.results(op))
        },
    }

    /// Ends a region of this dialect.
    YieldOp = "gpu.yield" {
        operands { values: Many = ANY }
        traits: PURE | TERMINATOR,
        format: "@attrs {$values : #values}",
    }
}

/// How many vectors of type `part` tile a vector of type `whole` exactly.
fn count_partitions(ctx: &Context, whole: Type, part: Type) -> Option<i64> {
    let whole = whole.as_vector(ctx)?;
    let part = part.as_vector(ctx)?;
    if whole.element != part.element || whole.shape.len() != part.shape.len() {
        return None;
    }
    let mut count = 1_i64;
    for (&whole_size, &part_size) in whole.shape.iter().zip(&part.shape) {
        if whole_size.checked_rem(part_size)? != 0 {
            return None;
        }
        count = count.checked_mul(whole_size / part_size)?;
    }
    Some(count)
}

/// Verifies that each of `outer` has the type of the matching `inner` value, or that type distributed over the
/// lanes.
fn verify_distribution(ir: &Module, warp: WarpExecuteOnLane0Op, inner: &[Value], outer: &[Value]) -> Result {
    let ctx = ir.ctx();
    let op = warp.0;
    let lane_count = warp.warp_size(ir);
    ensure!(
        ir,
        op,
        inner.len() == outer.len(),
        "has {} values inside its region but {} outside",
        inner.len(),
        outer.len()
    );
    for (whole, distributed) in
        ir.types(inner).zip(ir.types(outer)).filter(|(whole, distributed)| whole != distributed)
    {
        let partition_count = count_partitions(ctx, whole, distributed);
        ensure!(
            ir,
            op,
            partition_count == Some(lane_count),
            "cannot distribute {} over {lane_count} lanes as {}",
            whole.display(ctx),
            distributed.display(ctx)
        );
    }
    Ok(())
}
