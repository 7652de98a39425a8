// RUN: --tensor-bufferize --scf-bufferize --func-bufferize --finalizing-bufferize

// CHECK: @by_dialect(
// CHECK-SAME: %arg0: memref<8xf32>
// CHECK: scf.for
// CHECK: memref.copy
// CHECK: memref.store
// CHECK-NOT: tensor
func.func @by_dialect(%t: tensor<8xf32>, %x: f32, %n: index, %step: index) -> tensor<8xf32> {
  %r = scf.for %i = %step to %n step %step iter_args(%p = %t) -> tensor<8xf32> {
    %u = tensor.insert %x into %p[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

func.func @left_over(%t: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{'linalg.exp' still holds a tensor}}
  %u = linalg.exp ins(%t : tensor<8xf32>) outs(%t : tensor<8xf32>) -> tensor<8xf32>
  return %u : tensor<8xf32>
}
