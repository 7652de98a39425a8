// RUN: --bufferize

// CHECK: @assume(
// CHECK-NOT: memref.alloc
// CHECK: memref.store %arg2, %arg0[
// CHECK: return %arg0
func.func @assume(%t: tensor<2xf32> {bufferization.writable = true}, %i: index, %x: f32) -> tensor<2xf32> {
  %witness = shape.const_witness true
  %result = shape.assuming %witness -> (tensor<2xf32>) {
    %new = tensor.insert %x into %t[%i] : tensor<2xf32>
    shape.assuming_yield %new : tensor<2xf32>
  }
  return %result : tensor<2xf32>
}
