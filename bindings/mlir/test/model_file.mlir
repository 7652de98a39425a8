// RUN: %plugin-opt %s --allow-unregistered-dialect --pass-pipeline='builtin.module(tenure-bufferize{models=tm_tensor})' | FileCheck %s

// CHECK: memref.copy %arg0, %[[COPY:[a-z]*]]
// CHECK: "tm_tensor.sort"(%[[COPY]])
func.func @sort(%t: tensor<8xf32>) -> tensor<8xf32> {
  %sorted = "tm_tensor.sort"(%t) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 0, 1>}> ({
  ^bb0(%a: f32, %b: f32):
    %less = arith.cmpf olt, %a, %b : f32
    "tm_tensor.yield"(%less) : (i1) -> ()
  }) : (tensor<8xf32>) -> tensor<8xf32>
  return %sorted : tensor<8xf32>
}
