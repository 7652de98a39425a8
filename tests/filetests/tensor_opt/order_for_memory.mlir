// RUN: --order-for-memory

// Each weight is transposed just before its product.
// CHECK: linalg.transpose
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.transpose
// CHECK-NEXT: linalg.matmul
func.func @lazy_transposes(%x: tensor<1x64xf32>, %v: tensor<64x64xf32>, %w: tensor<64x64xf32>) -> tensor<1x64xf32> {
  %e = tensor.empty() : tensor<64x64xf32>
  %vt = linalg.transpose ins(%v : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) permutation = [1, 0]
  %wt = linalg.transpose ins(%w : tensor<64x64xf32>) outs(%e : tensor<64x64xf32>) permutation = [1, 0]
  %0 = linalg.matmul ins(%x, %vt : tensor<1x64xf32>, tensor<64x64xf32>) outs(%x : tensor<1x64xf32>) -> tensor<1x64xf32>
  %1 = linalg.matmul ins(%0, %wt : tensor<1x64xf32>, tensor<64x64xf32>) outs(%x : tensor<1x64xf32>) -> tensor<1x64xf32>
  return %1 : tensor<1x64xf32>
}

// -----

// A large tensor is reduced before the next one is defined, and nothing moves above the assertion.
// CHECK-NOT: linalg.
// CHECK: cf.assert
// CHECK: linalg.exp
// CHECK-NEXT: linalg.reduce
// CHECK: linalg.log
func.func @guard(%a: tensor<64xf32>, %init: tensor<f32>, %ok: i1) -> (tensor<f32>, tensor<f32>) {
  cf.assert %ok, "checked"
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.log ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %2 = linalg.reduce { arith.addf } ins(%0 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  %3 = linalg.reduce { arith.addf } ins(%1 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %2, %3 : tensor<f32>, tensor<f32>
}

// -----

// The reads of a buffer stay before the store to it.
// CHECK: linalg.exp
// CHECK-NEXT: linalg.log
// CHECK-NEXT: memref.store
func.func @store_barrier(%m: memref<64xf32>, %init: tensor<f32>, %x: f32, %i: index) -> (tensor<f32>, tensor<f32>) {
  %a = bufferization.to_tensor %m restrict : memref<64xf32> to tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.log ins(%a : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  memref.store %x, %m[%i] : memref<64xf32>
  %2 = linalg.reduce { arith.addf } ins(%0 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  %3 = linalg.reduce { arith.addf } ins(%1 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %2, %3 : tensor<f32>, tensor<f32>
}

// -----

// The broadcast would be cheaper after the product, but it reads the state that the materialization overwrites.
// CHECK: linalg.broadcast $(=.*) dimensions = [1]
// CHECK: bufferization.materialize_in_destination
func.func @materialization_barrier(%state: tensor<64xf32> {bufferization.writable = true}, %x: tensor<64xf32>) -> tensor<64x64xf32> {
  %condition = arith.constant true
  %view = arith.select %condition, %state, %x : tensor<64xf32>
  %e = tensor.empty() : tensor<64x64xf32>
  %old = linalg.broadcast ins(%view : tensor<64xf32>) outs(%e : tensor<64x64xf32>) dimensions = [1]
  %matrix = linalg.broadcast ins(%x : tensor<64xf32>) outs(%e : tensor<64x64xf32>) dimensions = [0]
  %new = linalg.matvec ins(%matrix, %x : tensor<64x64xf32>, tensor<64xf32>) outs(%x : tensor<64xf32>) -> tensor<64xf32>
  %stored = bufferization.materialize_in_destination %new in %state : (tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %old : tensor<64x64xf32>
}

// -----

// An update of a tensor in a memref stays before a load from that memref.
// CHECK: linalg.fill
// CHECK: memref.load
func.func @update_before_load(%m: memref<64xf32>, %x: f32, %i: index) -> (f32, tensor<64xf32>, f32) {
  %t = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %large = tensor.splat %x : tensor<1000xf32>
  %filled = linalg.fill ins(%x : f32) outs(%t : tensor<64xf32>) -> tensor<64xf32>
  %loaded = memref.load %m[%i] : memref<64xf32>
  %element = tensor.extract %large[%i] : tensor<1000xf32>
  return %loaded, %filled, %element : f32, tensor<64xf32>, f32
}

// -----

// Reads of a tensor in a memref are scheduled freely as long as nothing writes.
// CHECK: linalg.exp
// CHECK-NEXT: linalg.reduce
// CHECK: linalg.log
func.func @observable_reads(%m: memref<64xf32>, %init: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %t = bufferization.to_tensor %m restrict : memref<64xf32> to tensor<64xf32>
  %e = tensor.empty() : tensor<64xf32>
  %0 = linalg.exp ins(%t : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %1 = linalg.log ins(%t : tensor<64xf32>) outs(%e : tensor<64xf32>) -> tensor<64xf32>
  %2 = linalg.reduce { arith.addf } ins(%0 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  %3 = linalg.reduce { arith.addf } ins(%1 : tensor<64xf32>) outs(%init : tensor<f32>) dimensions = [0]
  return %2, %3 : tensor<f32>, tensor<f32>
}
