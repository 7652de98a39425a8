// The ops of the example dialect, which have no model file.
// RUN: %toy-opt %s --split-input-file --tenure-bufferize | FileCheck %s

// One copy of the read-only argument serves both updates.
// CHECK-LABEL: @destination_style
// CHECK: memref.copy %arg1, %[[SUM:[a-z]*]]
// CHECK-NEXT: toy.accumulate %arg0, %[[SUM]] : (memref<8xf32>, memref<8xf32>) -> ()
// CHECK-NEXT: toy.accumulate %arg0, %[[SUM]]
// CHECK-NEXT: return %[[SUM]]
func.func @destination_style(%x: tensor<8xf32>, %sum: tensor<8xf32>) -> tensor<8xf32> {
  %once = toy.accumulate %x, %sum : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %twice = toy.accumulate %x, %once : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %twice : tensor<8xf32>
}

// -----

// The view is read after the update, so the update writes a copy.
// CHECK-LABEL: @live_view
// CHECK: %[[VIEW:.*]] = toy.window %arg1
// CHECK: memref.copy %arg1, %[[COPY:[a-z]*]]
// CHECK: toy.accumulate %arg0, %[[COPY]]
// CHECK: memref.load %[[VIEW]]
func.func @live_view(%x: tensor<8xf32>, %sum: tensor<8xf32> {bufferization.writable = true}, %i: index) -> (tensor<8xf32>, f32) {
  %window = toy.window %sum {offset = 4} : (tensor<8xf32>) -> tensor<4xf32>
  %updated = toy.accumulate %x, %sum : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  %old = tensor.extract %window[%i] : tensor<4xf32>
  return %updated, %old : tensor<8xf32>, f32
}

// -----

// The ops' own rewrites run. The allocation is freed after the last use of its view.
// CHECK-LABEL: @own_rewrites
// CHECK: %[[BUFFER:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %arg0, %[[BUFFER]]
// CHECK-NEXT: memref.subview %[[BUFFER]][0] [2] [1]
// CHECK: memref.load
// CHECK-NEXT: memref.dealloc %[[BUFFER]]
// CHECK-NEXT: return
func.func @own_rewrites(%x: tensor<8xf32>, %i: index) -> f32 {
  %copy = toy.duplicate %x : (tensor<8xf32>) -> tensor<8xf32>
  %head = toy.head %copy : (tensor<8xf32>) -> tensor<2xf32>
  %element = tensor.extract %head[%i] : tensor<2xf32>
  return %element : f32
}

// -----

// Only the read-only operand is copied, and the rewrite's temporary buffer is freed.
// CHECK-LABEL: @temporary_buffer
// CHECK: memref.copy %arg1, %[[RHS:[a-z]*]]
// CHECK-NEXT: %[[TEMPORARY:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %arg0, %[[TEMPORARY]]
// CHECK-NEXT: memref.copy %[[RHS]], %arg0
// CHECK-NEXT: memref.copy %[[TEMPORARY]], %[[RHS]]
// CHECK-NEXT: memref.dealloc %[[TEMPORARY]]
// CHECK-NEXT: return %arg0, %[[RHS]]
func.func @temporary_buffer(%lhs: tensor<8xf32> {bufferization.writable = true}, %rhs: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %swapped:2 = toy.swap %lhs, %rhs : (tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>)
  return %swapped#0, %swapped#1 : tensor<8xf32>, tensor<8xf32>
}

// -----

// On memrefs, a view keeps its source allocated.
// CHECK-LABEL: @memref_view
// CHECK: toy.accumulate
// CHECK-NEXT: memref.dealloc
func.func @memref_view(%sum: memref<4xf32>) {
  %buffer = memref.alloc() : memref<8xf32>
  %window = toy.window %buffer {offset = 4} : (memref<8xf32>) -> memref<4xf32, strided<[1], offset: 4>>
  toy.accumulate %window, %sum : (memref<4xf32, strided<[1], offset: 4>>, memref<4xf32>) -> ()
  return
}

// -----

func.func private @use_address(i64)

// The op has no effects, but its result may refer to the buffer.
// CHECK-LABEL: @captured_address
// CHECK: call @use_address
// CHECK-NEXT: memref.dealloc
func.func @captured_address() {
  %buffer = memref.alloc() : memref<8xf32>
  %address = toy.address %buffer : (memref<8xf32>) -> i64
  func.call @use_address(%address) : (i64) -> ()
  return
}
