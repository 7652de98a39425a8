// RUN: --bufferize=workspace

// A writable argument that is returned is the result.
// CHECK: @in_place($V: f32, $V: memref<8xf32> {
// CHECK-SAME: tenure.result = 1 : i64}, $V: index, $V: memref<0xi8> {tenure.workspace = 0 : i64}) -> f32
// CHECK-NOT: memref.copy
func.func @in_place(%x: f32, %state: tensor<8xf32> {bufferization.writable = true}, %i: index) -> (f32, tensor<8xf32>) {
  %updated = tensor.insert %x into %state[%i] : tensor<8xf32>
  return %x, %updated : f32, tensor<8xf32>
}

// -----

// CHECK: @reshaped(
// CHECK-SAME: {tenure.workspace = 0 : i64}
// CHECK-NOT: copy
func.func @reshaped(%x: f32) -> tensor<2x6xf32> {
  %filled = tensor.splat %x : tensor<3x4xf32>
  %flat = tensor.collapse_shape %filled [[0, 1]] : tensor<3x4xf32> into tensor<12xf32>
  %result = tensor.expand_shape %flat [[0, 1]] output_shape [2, 6] : tensor<12xf32> into tensor<2x6xf32>
  return %result : tensor<2x6xf32>
}

// -----

// Only one arm runs, so both compute into the parameter.
// CHECK: @both_arms(
// CHECK-SAME: {tenure.workspace = 0 : i64}
// CHECK-NOT: copy
func.func @both_arms(%condition: i1, %x: f32, %y: f32) -> tensor<8xf32> {
  %result = scf.if %condition -> tensor<8xf32> {
    %first = tensor.splat %x : tensor<8xf32>
    scf.yield %first : tensor<8xf32>
  } else {
    %second = tensor.splat %y : tensor<8xf32>
    scf.yield %second : tensor<8xf32>
  }
  return %result : tensor<8xf32>
}

// -----

// Only the path that yields the argument copies.
// CHECK: @one_arm(
// CHECK: $(differs=$V) = arith.cmpi ne
// CHECK-NEXT: scf.if $differs
// CHECK-NEXT: memref.copy
func.func @one_arm(%condition: i1, %x: f32, %other: memref<8xf32>) -> memref<8xf32> {
  %fresh = memref.alloc() : memref<8xf32>
  linalg.fill ins(%x : f32) outs(%fresh : memref<8xf32>)
  %result = arith.select %condition, %fresh, %other : memref<8xf32>
  return %result : memref<8xf32>
}

// -----

// A caller in the module still gets a view of its operand.
// CHECK: func.func @first_half(
// CHECK-SAME: {bufferize.result}
// CHECK: func.func private @first_half_internal($V: memref<8xf32>) -> memref<4xf32>
// CHECK-NOT: copy
// CHECK: call @first_half_internal
func.func @first_half(%whole: memref<8xf32>) -> memref<4xf32> {
  %half = memref.reinterpret_cast %whole to offset: [0], sizes: [4], strides: [1] : memref<8xf32> to memref<4xf32>
  return %half : memref<4xf32>
}
func.func @write_through_result(%whole: memref<8xf32>, %x: f32, %i: index) {
  %half = call @first_half(%whole) : (memref<8xf32>) -> memref<4xf32>
  memref.store %x, %half[%i] : memref<4xf32>
  return
}

// -----

// After an odd number of swaps the result is the second buffer, so that one is the parameter.
// CHECK: @swapped_three_times($(result=$V): memref<8xf32> {bufferize.result}
// CHECK: affine.for
// CHECK-SAME: = $result)
// CHECK-NOT: copy
// CHECK: @swapped_n_times(
// CHECK: arith.select
// CHECK-NOT: copy
func.func @swapped_three_times() -> memref<8xf32> {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  %last:2 = affine.for %i = 0 to 3 iter_args(%front = %a, %back = %b) -> (memref<8xf32>, memref<8xf32>) {
    linalg.negf ins(%front : memref<8xf32>) outs(%back : memref<8xf32>)
    affine.yield %back, %front : memref<8xf32>, memref<8xf32>
  }
  return %last#0 : memref<8xf32>
}
func.func @swapped_n_times(%n: index) -> memref<8xf32> {
  %a = memref.alloc() : memref<8xf32>
  %b = memref.alloc() : memref<8xf32>
  %last:2 = affine.for %i = 0 to %n iter_args(%front = %a, %back = %b) -> (memref<8xf32>, memref<8xf32>) {
    linalg.negf ins(%front : memref<8xf32>) outs(%back : memref<8xf32>)
    affine.yield %back, %front : memref<8xf32>, memref<8xf32>
  }
  return %last#0 : memref<8xf32>
}
