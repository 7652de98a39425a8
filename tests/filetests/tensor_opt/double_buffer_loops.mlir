// RUN: --double-buffer-loops

// The old value is read while the new one is written, so the loop carries a back buffer.
// CHECK: iter_args($(old=$V) = %arg0, $(back=$V) =
// CHECK-NEXT: $(new=$V) = linalg.transpose $(=.*) outs($back :
// CHECK-NEXT: scf.yield $new, $old
func.func @back_buffer(%a: tensor<4x4xf32>, %n: index, %one: index) -> tensor<4x4xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%old = %a) -> tensor<4x4xf32> {
    %e = tensor.empty() : tensor<4x4xf32>
    %new = linalg.transpose ins(%old : tensor<4x4xf32>) outs(%e : tensor<4x4xf32>) permutation = [1, 0]
    scf.yield %new : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}

// -----

// The old value is dead at the write, so its buffer holds the new one.
// CHECK: iter_args($(old=$V) = %arg0)
// CHECK: linalg.fill $(=.*) outs($old :
func.func @dead_old_value(%a: tensor<4xf32>, %n: index, %one: index) -> tensor<4xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%old = %a) -> tensor<4xf32> {
    %x = tensor.extract %old[%one] : tensor<4xf32>
    %e = tensor.empty() : tensor<4xf32>
    %new = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// -----

// The old value is still carried, so the buffer of the older one holds the new value.
// CHECK: iter_args($V = %arg0, $(older=$V) = %arg0)
// CHECK-NEXT: linalg.exp $(=.*) outs($older :
func.func @history(%a: tensor<4xf32>, %n: index, %one: index) -> tensor<4xf32> {
  %r:2 = scf.for %i = %one to %n step %one iter_args(%old = %a, %older = %a) -> (tensor<4xf32>, tensor<4xf32>) {
    %e = tensor.empty() : tensor<4xf32>
    %new = linalg.exp ins(%old : tensor<4xf32>) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    scf.yield %new, %old : tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// -----

// The back buffer starts as a copy of a destination that is read.
// CHECK: iter_args($(old=$V) = %arg0, $(back=$V) =
// CHECK-NEXT: $(copy=$V) = tensor.insert_slice $old into $back
// CHECK-NEXT: linalg.matmul $(=.*) outs($copy :
func.func @accumulate(%a: tensor<4x4xf32>, %n: index, %one: index) -> tensor<4x4xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%old = %a) -> tensor<4x4xf32> {
    %new = linalg.matmul ins(%old, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%old : tensor<4x4xf32>) -> tensor<4x4xf32>
    scf.yield %new : tensor<4x4xf32>
  }
  return %r : tensor<4x4xf32>
}

// -----

// A back buffer with dynamic sizes is replaced if they differ.
// CHECK: $(resized=$V) = scf.if
// CHECK: bufferization.alloc_tensor(%arg1, %arg1)
// CHECK: linalg.transpose $(=.*) outs($resized :
func.func @dynamic_while(%a: tensor<?x?xf32>, %n: index, %i: index) -> tensor<?x?xf32> {
  %r = scf.while (%x = %a) : (tensor<?x?xf32>) -> tensor<?x?xf32> {
    %element = tensor.extract %x[%i, %i] : tensor<?x?xf32>
    %continue = arith.cmpf uno, %element, %element : f32
    scf.condition(%continue) %x : tensor<?x?xf32>
  } do {
  ^bb0(%old: tensor<?x?xf32>):
    %e = tensor.empty(%n, %n) : tensor<?x?xf32>
    %new = linalg.transpose ins(%old : tensor<?x?xf32>) outs(%e : tensor<?x?xf32>) permutation = [1, 0]
    scf.yield %new : tensor<?x?xf32>
  }
  return %r : tensor<?x?xf32>
}

// -----

// The memref of the initial value must not become the back buffer.
// CHECK-NOT: bufferization.alloc_tensor
// CHECK: $(empty=$V) = tensor.empty
// CHECK: outs($empty :
func.func @observable_initial_value(%m: memref<64xf32>, %n: index, %one: index) -> tensor<64xf32> {
  %t = bufferization.to_tensor %m restrict writable : memref<64xf32> to tensor<64xf32>
  %r = scf.for %i = %one to %n step %one iter_args(%old = %t) -> tensor<64xf32> {
    %x = tensor.extract %old[%one] : tensor<64xf32>
    %e = tensor.empty() : tensor<64xf32>
    %new = linalg.fill ins(%x : f32) outs(%e : tensor<64xf32>) -> tensor<64xf32>
    scf.yield %new : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}

// -----

// A tile that covers the carried tensor is updated in place and inserted back, which needs no second buffer.
// CHECK-NOT: bufferization.alloc_tensor
// CHECK: iter_args($V = %arg0)
func.func @whole_tile(%a: tensor<4xf32>, %n: index, %one: index) -> tensor<4xf32> {
  %r = scf.for %i = %one to %n step %one iter_args(%old = %a) -> tensor<4xf32> {
    %tile = tensor.extract_slice %old[0] [4] [1] : tensor<4xf32> to tensor<4xf32>
    %updated = linalg.exp ins(%tile : tensor<4xf32>) outs(%tile : tensor<4xf32>) -> tensor<4xf32>
    %new = tensor.insert_slice %updated into %old[0] [4] [1] : tensor<4xf32> into tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
