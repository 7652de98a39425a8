// RUN: --bufferize=memory-limit=3KiB
// RUN: --bufferize="memory-limit=3KiB workspace"

// A program that fits is not tiled.
// CHECK-NOT: scf.for
// CHECK2-NOT: scf.for
func.func @fits(%x: tensor<512xf32>, %init: tensor<f32> {bufferization.writable = true}) -> tensor<f32> {
  %exp = linalg.exp ins(%x : tensor<512xf32>) outs(%x : tensor<512xf32>) -> tensor<512xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<512xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// The tiles are as large as the limit allows, and nothing is copied.
// CHECK: memref.alloc() {alignment = 64 : i64} : memref<512xf32>
// CHECK-NOT: copy
// CHECK2: tenure.workspace = 2048
func.func @tiled(%x: tensor<4096xf32>, %init: tensor<f32> {bufferization.writable = true}) -> tensor<f32> {
  %exp = linalg.exp ins(%x : tensor<4096xf32>) outs(%x : tensor<4096xf32>) -> tensor<4096xf32>
  %sum = linalg.reduce { arith.addf } ins(%exp : tensor<4096xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// -----

// CHECK: memref<514xf32>
// CHECK2: memref<514xf32>
// expected-remark @below {{recomputation adds 2 scalar operations}}
func.func @halo(%x: tensor<1026xf32>, %filter: tensor<3xf32>, %y: tensor<1024xf32> {bufferization.writable = true})
    -> tensor<1024xf32> {
  %exp = linalg.exp ins(%x : tensor<1026xf32>) outs(%x : tensor<1026xf32>) -> tensor<1026xf32>
  %result = linalg.conv_1d ins(%exp, %filter : tensor<1026xf32>, tensor<3xf32>) outs(%y : tensor<1024xf32>) -> tensor<1024xf32>
  return %result : tensor<1024xf32>
}
