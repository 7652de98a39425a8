//! For ops that are nested in the bodies of ops of the same kind, the output is linear in the nesting depth.

use tenure::core::Registry;
use tenure::ir::Context;
use tenure_eval::{Pipeline, parse_program};

const INPUT_TYPE: &str = "tensor<2x2xi32>";
const RESULT_TYPE: &str = "tensor<4x5xi32>";

/// Nests `op`, whose type is `op_type`. Each element depends on its indices and on an element of the nested op.
fn create_nest(depth: usize, op: &str, op_type: &str) -> String {
    let mut body = format!("%t0 = tensor.splat %x : {RESULT_TYPE}");
    for level in 1..=depth {
        let inner_level = level - 1;
        body = format!(
            "%t{level} = {op} {{
             ^bb0(%i{level}: index, %j{level}: index):
               {body}
               %element{level} = tensor.extract %t{inner_level}[%i{level}, %j{level}] : {RESULT_TYPE}
               %column{level} = arith.index_cast %j{level} : index to i32
               %sum{level} = arith.addi %element{level}, %column{level} : i32
               tensor.yield %sum{level} : i32
             }} : {op_type}"
        );
    }
    format!(
        "func.func @main(%a: {INPUT_TYPE}, %x: i32) -> {RESULT_TYPE} {{\n{body}\nreturn %t{depth} : {RESULT_TYPE}\n}}"
    )
}

fn check_nest(op: &str, op_type: &str) {
    const DEPTH: usize = 200;
    const MAX_OPS_PER_LEVEL: usize = 100;
    let pipeline = Pipeline::bufferize();
    pipeline.check(&create_nest(3, op, op_type), 0).unwrap();

    let ctx = Context::new();
    let mut ir = parse_program(&ctx, &create_nest(DEPTH, op, op_type), "nest").unwrap();
    pipeline.run(&mut ir, Registry::linked().unwrap(), 0).unwrap();
    assert!(ir.op_capacity() < MAX_OPS_PER_LEVEL * DEPTH, "{} ops were created", ir.op_capacity());
}

#[test]
fn nested_pads() {
    check_nest("tensor.pad %a low[1, 2] high[1, 1]", &format!("{INPUT_TYPE} to {RESULT_TYPE}"));
}

#[test]
fn nested_generates() {
    check_nest("tensor.generate", RESULT_TYPE);
}
