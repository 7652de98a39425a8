// RUN: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"

// The read is in the other branch.
// CHECK: @siblings(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @siblings(%t: tensor<8xf32>, %x: f32, %i: index, %p: i1) -> tensor<8xf32> {
  %r = scf.if %p -> tensor<8xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<8xf32>
    scf.yield %u : tensor<8xf32>
  } else {
    scf.yield %t : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

// The next iteration reads the outer tensor again.
// CHECK: @outer_value(
// CHECK: scf.for
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
func.func @outer_value(%t: tensor<8xf32>, %x: f32, %n: index, %step: index) -> f32 {
  %r = scf.for %i = %step to %n step %step iter_args(%sum = %x) -> f32 {
    %u = tensor.insert %sum into %t[%i] : tensor<8xf32>
    %v = tensor.extract %u[%step] : tensor<8xf32>
    scf.yield %v : f32
  }
  return %r : f32
}

// -----

// Two carried buffers are swapped with no copy.
// CHECK: @swap(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @swap(%a: tensor<8xf32>, %b: tensor<8xf32>, %n: index, %step: index) -> tensor<8xf32> {
  %r:2 = scf.for %i = %step to %n step %step iter_args(%p = %a, %q = %b) -> (tensor<8xf32>, tensor<8xf32>) {
    %new = linalg.exp ins(%p : tensor<8xf32>) outs(%q : tensor<8xf32>) -> tensor<8xf32>
    scf.yield %new, %p : tensor<8xf32>, tensor<8xf32>
  }
  return %r#0 : tensor<8xf32>
}

// -----

// One buffer cannot be yielded as two values that are written.
// CHECK: @duplicate(
// CHECK: linalg.add
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg1, $new
// CHECK-NEXT: scf.yield $new
func.func @duplicate(%a: tensor<8xf32>, %b: tensor<8xf32>, %x: f32, %n: index, %step: index) -> tensor<8xf32> {
  %r:2 = scf.for %i = %step to %n step %step iter_args(%p = %a, %q = %b) -> (tensor<8xf32>, tensor<8xf32>) {
    %u = tensor.insert %x into %p[%i] : tensor<8xf32>
    %v = linalg.add ins(%u, %q : tensor<8xf32>, tensor<8xf32>) outs(%q : tensor<8xf32>) -> tensor<8xf32>
    scf.yield %v, %v : tensor<8xf32>, tensor<8xf32>
  }
  return %r#0 : tensor<8xf32>
}

// -----

// A loop between blocks updates its argument in place.
// CHECK: @back_edge(
// CHECK-NOT: memref.copy
// CHECK-NOT: memref.alloc
func.func @back_edge(%t: tensor<8xf32>, %x: f32, %n: index) -> tensor<8xf32> {
  cf.br ^head(%t, %n : tensor<8xf32>, index)
^head(%carried: tensor<8xf32>, %i: index):
  %u = tensor.insert %x into %carried[%i] : tensor<8xf32>
  %next = arith.subi %i, %n : index
  %again = arith.cmpi sgt, %next, %n : index
  cf.cond_br %again, ^head(%u, %next : tensor<8xf32>, index), ^exit
^exit:
  return %u : tensor<8xf32>
}

// -----

// Each iteration reads an element outside its own slice, which must be the old one.
// CHECK: @reads_other_slice(
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy %arg0, $new
// CHECK: memref.subview %arg0[%arg1]
// CHECK: memref.subview $new[
func.func @reads_other_slice(%t: tensor<8xf32>, %j: index) -> tensor<8xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<8xf32> {
    %tile = tensor.extract_slice %o[%j] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %o[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

// -----

// The first insertion overwrites the source of the second.
// CHECK: @exchange(
// CHECK: $(slice=$V) = memref.subview %arg0
// CHECK: $(new=$V) = memref.alloc
// CHECK-NEXT: memref.copy $slice, $new
// CHECK: memref.copy $new,
func.func @exchange(%a: tensor<8xf32>, %b: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %r:2 = scf.forall (%i) in (8) shared_outs(%x = %a, %y = %b) -> (tensor<8xf32>, tensor<8xf32>) {
    %p = tensor.extract_slice %x[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    %q = tensor.extract_slice %y[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %q into %x[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
      tensor.parallel_insert_slice %p into %y[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  return %r#0, %r#1 : tensor<8xf32>, tensor<8xf32>
}

// -----

// The elements of %empty are undefined, but one iteration may copy them while another writes the destination.
// CHECK: @undefined_read_in_parallel_region(
// CHECK: $(empty=$V) = memref.alloc
// CHECK: $(output=$V) = memref.alloc
// CHECK: arith.select %arg1, %arg0, $empty
// CHECK: return $output
func.func @undefined_read_in_parallel_region(%t: tensor<2xi32>, %flag: i1, %x: i32) -> tensor<2xi32> {
  %empty = tensor.empty() : tensor<2xi32>
  %r = scf.forall (%i) in (2) shared_outs(%shared = %empty) -> tensor<2xi32> {
    %either = arith.select %flag, %t, %empty : tensor<2xi32>
    %set = tensor.insert %x into %either[%i] : tensor<2xi32>
    %tile = tensor.extract_slice %set[%i] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %shared[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %r : tensor<2xi32>
}
