// RUN: --bufferize

// No slice of an empty tensor verifies, so this loop gets no second buffer.
// CHECK: @no_elements(
// CHECK-NOT: memref.subview
func.func @no_elements(%a: tensor<0x0xf32>, %n: index, %one: index) -> tensor<0x0xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%old = %a) -> tensor<0x0xf32> {
    %new = linalg.matmul ins(%old, %a : tensor<0x0xf32>, tensor<0x0xf32>) outs(%old : tensor<0x0xf32>) -> tensor<0x0xf32>
    scf.yield %new : tensor<0x0xf32>
  }
  return %r : tensor<0x0xf32>
}

// -----

func.func @overflow(%a: tensor<4611686018427387904xi8>) -> tensor<8xi8> {
  // expected-error @below {{has a size that overflows}}
  %r = tensor.concat dim(0) %a, %a : (tensor<4611686018427387904xi8>, tensor<4611686018427387904xi8>) -> tensor<8xi8>
  return %r : tensor<8xi8>
}
