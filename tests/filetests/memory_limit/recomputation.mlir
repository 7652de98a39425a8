// RUN: --lower-memory-pressure=target=3000
// RUN: --lower-memory-pressure="target=3000 allow-halos"
// RUN: --lower-memory-pressure="target=100000 recompute-above=8192"

// Overlapping tiles repeat some exponentials, so only the second run fuses their producer.
// CHECK: linalg.exp
// CHECK-SAME: -> tensor<1026xf32>
// CHECK2: scf.for
// CHECK2: linalg.exp
// CHECK2-SAME: -> tensor<514xf32>
// CHECK3-NOT: scf.for
func.func @halo(%x: tensor<1026xf32>, %filter: tensor<3xf32>, %y: tensor<1024xf32> {bufferization.writable = true})
    -> tensor<1024xf32> {
  %e = tensor.empty() : tensor<1026xf32>
  %exp = linalg.exp ins(%x : tensor<1026xf32>) outs(%e : tensor<1026xf32>) -> tensor<1026xf32>
  %result = linalg.conv_1d ins(%exp, %filter : tensor<1026xf32>, tensor<3xf32>) outs(%y : tensor<1024xf32>) -> tensor<1024xf32>
  return %result : tensor<1024xf32>
}

// -----

// The forward value is not kept across the products, but computed again for its last use.
// CHECK3: linalg.exp
// CHECK3: linalg.matmul
// CHECK3: linalg.matmul
// CHECK3: $(again=$V) = linalg.exp
// CHECK3: linalg.mul
// CHECK3-SAME: $again
func.func @forward_value(%x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %e = tensor.empty() : tensor<32x32xf32>
  %exp = linalg.exp ins(%x : tensor<32x32xf32>) outs(%e : tensor<32x32xf32>) -> tensor<32x32xf32>
  %first = linalg.matmul ins(%exp, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  %second = linalg.matmul ins(%first, %first : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  %result = linalg.mul ins(%second, %exp : tensor<32x32xf32>, tensor<32x32xf32>) outs(%e : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %result : tensor<32x32xf32>
}
