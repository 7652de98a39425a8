// Ops of MLIR's own dialects that Tenure does not declare.
// RUN: %plugin-opt %s --split-input-file --pass-pipeline='builtin.module(tenure-bufferize)' | FileCheck %s

// The scalar op is known to be pure, so the second map reuses the buffer of the first.
// CHECK-LABEL: @pure_scalar_op
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @pure_scalar_op(%x: tensor<4xi32>, %shift: i8) -> tensor<4xi32> {
  %empty = tensor.empty() : tensor<4xi32>
  %first = linalg.map ins(%x : tensor<4xi32>) outs(%empty : tensor<4xi32>) (%element: i32, %unused: i32) {
    %count = llvm.intr.ctpop(%element) : (i32) -> i32
    linalg.yield %count : i32
  }
  %second = linalg.map ins(%first : tensor<4xi32>) outs(%empty : tensor<4xi32>) (%element: i32, %unused: i32) {
    %scaled = tosa.apply_scale %element, %element, %shift {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
    linalg.yield %scaled : i32
  }
  return %second : tensor<4xi32>
}

// -----

// An op with effects stays, although its result is unused.
// CHECK-LABEL: @impure_scalar_op
// CHECK: linalg.map
// CHECK: llvm.store
func.func @impure_scalar_op(%x: tensor<4xi32>, %pointer: !llvm.ptr) {
  %empty = tensor.empty() : tensor<4xi32>
  %unused = linalg.map ins(%x : tensor<4xi32>) outs(%empty : tensor<4xi32>) (%element: i32, %old: i32) {
    llvm.store %element, %pointer : i32, !llvm.ptr
    linalg.yield %element : i32
  }
  return
}

// -----

// CHECK-LABEL: @foreign_region
// CHECK: omp.parallel
// CHECK: %[[COPY:.*]] = memref.alloc
// CHECK: memref.dealloc %[[COPY]]
// CHECK: omp.terminator
func.func @foreign_region(%t: tensor<4xf32>, %i: index, %j: index, %x: f32, %output: memref<f32>) {
  omp.parallel {
    %updated = tensor.insert %x into %t[%i] : tensor<4xf32>
    %element = tensor.extract %updated[%j] : tensor<4xf32>
    memref.store %element, %output[] : memref<f32>
    omp.terminator
  }
  return
}

// -----

// An unused pure op needs no model.
// CHECK-LABEL: @dead_tensor_op
// CHECK-NEXT: return
func.func @dead_tensor_op() {
  %unused = "tosa.const"() {values = dense<1.0> : tensor<4xf32>} : () -> tensor<4xf32>
  return
}
