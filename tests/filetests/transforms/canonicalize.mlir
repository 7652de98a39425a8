// RUN: --canonicalize=test-convergence

!any = memref<?xf32, strided<[?], offset: ?>>

// CHECK: @casts_and_sizes(
// CHECK-NEXT: memref.load %arg0[
// CHECK-NEXT: arith.constant 4
// CHECK-NEXT: return
func.func @casts_and_sizes(%m: memref<4xf32>, %n: index) -> (f32, index, index) {
  %c0 = arith.constant 0 : index
  %once = memref.cast %m : memref<4xf32> to memref<?xf32>
  %twice = memref.cast %once : memref<?xf32> to !any
  %x = memref.load %twice[%n] : !any
  %four = memref.dim %twice, %c0 : !any
  %unread = memref.alloc(%n) : memref<?xf32>
  memref.store %x, %unread[%c0] : memref<?xf32>
  %same = memref.dim %unread, %c0 : memref<?xf32>
  memref.dealloc %unread : memref<?xf32>
  return %x, %four, %same : f32, index, index
}

// CHECK: @copies(
// CHECK: memref.copy
// CHECK-NOT: memref.copy
func.func @copies(%m: memref<?xf32>, %i: index, %j: index) {
  %a = memref.subview %m[%i] [%j] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %b = memref.subview %m[%i] [%j] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %c = memref.subview %m[%j] [%j] [1] : memref<?xf32> to memref<?xf32, strided<[1], offset: ?>>
  memref.copy %a, %b : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  memref.copy %a, %c : memref<?xf32, strided<[1], offset: ?>> to memref<?xf32, strided<[1], offset: ?>>
  return
}

// The second pair stays, since the buffer is written in between.
// CHECK: @conversions(
// CHECK-NEXT: memref.load %arg0[]
// CHECK: bufferization.to_buffer
// CHECK: bufferization.to_tensor
func.func @conversions(%m: memref<f32>, %t: tensor<f32>, %x: f32) -> (f32, tensor<f32>) {
  %tensor = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
  %back = bufferization.to_buffer %tensor : tensor<f32> to memref<f32>
  %y = memref.load %back[] : memref<f32>
  %buffer = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  memref.store %x, %buffer[] : memref<f32>
  %changed = bufferization.to_tensor %buffer restrict : memref<f32> to tensor<f32>
  return %y, %changed : f32, tensor<f32>
}

// CHECK: @flags(
// CHECK: -> (i1) {
// CHECK-NOT: memref.dealloc
func.func @flags(%n: index, %m: memref<f32>, %c: i1) -> i1 {
  %false = arith.constant false
  %r:3 = scf.for %i = %n to %n step %n iter_args(%buffer = %m, %owned = %false, %odd = %c) -> (memref<f32>, i1, i1) {
    %next = arith.xori %odd, %c : i1
    scf.yield %buffer, %owned, %next : memref<f32>, i1, i1
  }
  %free = arith.andi %c, %r#1 : i1
  scf.if %free {
    memref.dealloc %r#0 : memref<f32>
  }
  return %r#2 : i1
}

// The two values are swapped, so neither phi is constant.
// CHECK: @swap(
// CHECK: -> (f32, f32) {
func.func @swap(%n: index, %x: f32, %y: f32) -> f32 {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %y) -> (f32, f32) {
    scf.yield %b, %a : f32, f32
  }
  return %r#0 : f32
}

// CHECK: @blocks(
// CHECK: ^bb1:
// CHECK: return %arg1
func.func @blocks(%c: i1, %x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  cf.cond_br %true, ^head(%x, %y : f32, f32), ^head(%y, %x : f32, f32)
^head(%same: f32, %unused: f32):
  cf.cond_br %c, ^head(%same, %x : f32, f32), ^end
^unreachable:
  cf.br ^head(%y, %y : f32, f32)
^end:
  return %same : f32
}

// The first loop writes only a buffer that it allocates.
// CHECK: @temporaries(
// CHECK: scf.for
// CHECK: memref.copy $V, %arg1
// CHECK-NOT: scf.for
func.func @temporaries(%n: index, %m: memref<f32>) {
  scf.for %i = %n to %n step %n {
    %local = memref.alloc() : memref<f32>
    memref.copy %m, %local : memref<f32> to memref<f32>
  }
  scf.for %i = %n to %n step %n {
    %local = memref.alloc() : memref<f32>
    memref.copy %local, %m : memref<f32> to memref<f32>
  }
  return
}

// -----

// The insertion may go to %m, so the load must stay a read of the tensor.
// CHECK: @writable_to_tensor(
// CHECK: $(old=$V) = bufferization.to_buffer
// CHECK: memref.load $old[]
func.func @writable_to_tensor(%m: memref<f32>, %x: f32) -> (tensor<f32>, f32) {
  %t = bufferization.to_tensor %m restrict writable : memref<f32> to tensor<f32>
  %new = tensor.insert %x into %t[] : tensor<f32>
  %old = bufferization.to_buffer %t read_only : tensor<f32> to memref<f32>
  %y = memref.load %old[] : memref<f32>
  return %new, %y : tensor<f32>, f32
}

// -----

// The tensor keeps its value when its buffer is overwritten, directly, through a view or by a callee.
// CHECK: @source_overwritten(
// CHECK: $(direct=$V) = bufferization.to_buffer
// CHECK: memref.load $direct[]
// CHECK: $(through_view=$V) = bufferization.to_buffer
// CHECK: memref.load $through_view[]
// CHECK: $(by_callee=$V) = bufferization.to_buffer
// CHECK: memref.load $by_callee[]
func.func private @overwrite(memref<f32>)
func.func @source_overwritten(%m: memref<f32>, %x: f32) -> (f32, f32, f32) {
  %t0 = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  memref.store %x, %m[] : memref<f32>
  %b0 = bufferization.to_buffer %t0 read_only : tensor<f32> to memref<f32>
  %y0 = memref.load %b0[] : memref<f32>

  %t1 = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  %b1 = bufferization.to_buffer %t1 read_only : tensor<f32> to memref<f32>
  %view = memref.expand_shape %m [] output_shape [1] : memref<f32> into memref<1xf32>
  linalg.fill ins(%y0 : f32) outs(%view : memref<1xf32>)
  %y1 = memref.load %b1[] : memref<f32>

  %t2 = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  %b2 = bufferization.to_buffer %t2 read_only : tensor<f32> to memref<f32>
  func.call @overwrite(%m) : (memref<f32>) -> ()
  %y2 = memref.load %b2[] : memref<f32>
  return %y0, %y1, %y2 : f32, f32, f32
}

// A write to another allocation does not prevent the fold.
// CHECK: @other_buffer_written(
// CHECK-NOT: bufferization.to_buffer
// CHECK: return
func.func @other_buffer_written(%m: memref<f32>) -> memref<f32> {
  %t = bufferization.to_tensor %m : memref<f32> to tensor<f32>
  %b = bufferization.to_buffer %t read_only : tensor<f32> to memref<f32>
  %result = memref.alloc() : memref<f32>
  memref.copy %b, %result : memref<f32> to memref<f32>
  return %result : memref<f32>
}

// The load must see what is materialized in the buffer.
// CHECK: @materialized_in_buffer(
// CHECK: $(dest=$V) = bufferization.to_tensor
// CHECK: in $dest
func.func @materialized_in_buffer(%t: tensor<f32>, %source: tensor<f32>) -> f32 {
  %buffer = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %dest = bufferization.to_tensor %buffer restrict writable : memref<f32> to tensor<f32>
  %new = bufferization.materialize_in_destination %source in %dest : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %y = memref.load %buffer[] : memref<f32>
  return %y : f32
}
