// RUN: --bufferize

// Without `restrict` the buffer may change, so the tensor is a copy.
// CHECK: @snapshot(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: copy
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load $new
func.func @snapshot(%m: memref<?xf32, strided<[2]>>, %x: f32, %i: index) -> f32 {
  %t = bufferization.to_tensor %m : memref<?xf32, strided<[2]>> to tensor<?xf32>
  memref.store %x, %m[%i] : memref<?xf32, strided<[2]>>
  %old = tensor.extract %t[%i] : tensor<?xf32>
  return %old : f32
}

// CHECK: @computed_in_the_memref(
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: return
func.func @computed_in_the_memref(%m: memref<4xf32>, %x: f32) {
  %e = tensor.empty() : tensor<4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %f in restrict writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}

// CHECK: @freed_once(
// CHECK: memref.dealloc
// CHECK-NOT: memref.dealloc
func.func @freed_once(%t: tensor<4xf32>, %x: f32, %i: index, %j: index) -> f32 {
  %own = bufferization.alloc_tensor() copy(%t) {memory_space = 1 : i64} : tensor<4xf32>
  %edited = tensor.insert %x into %own[%i] : tensor<4xf32>
  %y = tensor.extract %edited[%j] : tensor<4xf32>
  bufferization.dealloc_tensor %edited : tensor<4xf32>
  return %y : f32
}
