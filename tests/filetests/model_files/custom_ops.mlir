// RUN: --models filetests/model_files/custom_ops.toml --bufferize

// CHECK-NOT: memref.alloc
// CHECK: "acme.axpy"(%arg0, %arg0) : (memref<8xf32>, memref<8xf32>) -> ()
func.func @in_place(%y: tensor<8xf32> {bufferization.writable = true}) -> tensor<8xf32> {
  %sum = "acme.axpy"(%y, %y) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %sum : tensor<8xf32>
}
// -----
// The view is read after the update, so the update writes a copy.
// CHECK: "acme.window"(%arg0)
// CHECK: memref.copy %arg0, $(copy=$V)
// CHECK: "acme.axpy"(%arg0, $copy)
func.func @live_view(%y: tensor<8xf32> {bufferization.writable = true}, %i: index) -> (tensor<8xf32>, f32) {
  %window = "acme.window"(%y) : (tensor<8xf32>) -> tensor<2xf32>
  %sum = "acme.axpy"(%y, %y) : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %old = tensor.extract %window[%i] : tensor<2xf32>
  return %sum, %old : tensor<8xf32>, f32
}
// -----
// Read-only destinations that are overwritten get new buffers, and no copies.
// CHECK: $(a=$V) = memref.alloc
// CHECK: $(b=$V) = memref.alloc
// CHECK-NOT: memref.copy
// CHECK: "acme.zero"(%arg0, $a, $b)
func.func @overwritten(%n: index, %a: tensor<2xf32>, %b: tensor<3xf32>) -> (tensor<2xf32>, index, tensor<3xf32>) {
  %r:3 = "acme.zero"(%n, %a, %b) <{operandSegmentSizes = array<i32: 1, 2>}>
    : (index, tensor<2xf32>, tensor<3xf32>) -> (tensor<2xf32>, index, tensor<3xf32>)
  return %r#0, %r#1, %r#2 : tensor<2xf32>, index, tensor<3xf32>
}
// -----
// The op's allocation is freed after the last use of its view.
// CHECK: $(noise=$V) = "acme.noise"
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc $noise
func.func @allocated(%like: tensor<?xf32>, %i: index) -> f32 {
  %noise = "acme.noise"(%like) : (tensor<?xf32>) -> tensor<?xf32>
  %window = "acme.window"(%noise) : (tensor<?xf32>) -> tensor<2xf32>
  %x = tensor.extract %window[%i] : tensor<2xf32>
  return %x : f32
}
// -----
// The operand of an op that returns a token stays allocated until the token's last use.
// CHECK: "acme.wait"
// CHECK: memref.dealloc
func.func @token(%like: tensor<8xf32>) {
  %noise = "acme.noise"(%like) : (tensor<8xf32>) -> tensor<8xf32>
  %token = "acme.send"(%noise) : (tensor<8xf32>) -> !acme.token
  "acme.wait"(%token) : (!acme.token) -> ()
  return
}
