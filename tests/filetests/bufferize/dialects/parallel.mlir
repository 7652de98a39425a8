// RUN: --bufferize

// The loop is the first op of the function, and its iterations still may not share the argument's buffer.
// CHECK: @first_op(
// CHECK: scf.parallel
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @first_op(%t: tensor<4xi32> {bufferization.writable = true}, %x: i32, %n: index, %one: index) -> i32 {
  %sum = scf.parallel (%i) = (%one) to (%n) step (%one) init (%x) -> i32 {
    %u = tensor.insert %x into %t[%i] : tensor<4xi32>
    %y = tensor.extract %u[%one] : tensor<4xi32>
    scf.reduce(%y : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  return %sum : i32
}

// -----

func.func private @size_only(%t: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  return %n : index
}

// The view needs another layout, but nothing reads its elements, so they are not copied.
// CHECK: @unread_elements(
// CHECK-NOT: copy
func.func @unread_elements(%t: tensor<4x?xi32>, %n: index) -> index {
  %s = tensor.extract_slice %t[0, 0] [2, %n] [2, 1] : tensor<4x?xi32> to tensor<2x?xi32>
  %flat = tensor.collapse_shape %s [[0, 1]] : tensor<2x?xi32> into tensor<?xi32>
  %size = func.call @size_only(%flat) : (tensor<?xi32>) -> index
  return %size : index
}

// -----

// The insertion counts as a read of %t, although it replaces all of it. So the loop must not write %t concurrently.
// CHECK: @copy_in_parallel_region(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK-NEXT: scf.forall
func.func @copy_in_parallel_region(%t: tensor<2xi32> {bufferization.writable = true}, %u: tensor<2xi32>, %zero: index) -> tensor<2xi32> {
  %r = scf.forall (%i) in (2) shared_outs(%shared = %t) -> tensor<2xi32> {
    %all = tensor.insert_slice %u into %t[%zero] [2] [1] : tensor<2xi32> into tensor<2xi32>
    %tile = tensor.extract_slice %all[%i] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %shared[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %r : tensor<2xi32>
}
