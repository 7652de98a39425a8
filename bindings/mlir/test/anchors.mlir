// RUN: %plugin-opt %s --pass-pipeline='builtin.module(builtin.module(tenure-bufferize))' | FileCheck %s --check-prefixes=CHECK,MODULE
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(func.func(tenure-bufferize))' | FileCheck %s --check-prefixes=CHECK,FUNCTION

// CHECK: func.func private @log(f32)
func.func private @log(f32)

// A function anchor keeps the public convention, since its callers are not visible.
// MODULE: func.func private @outer(%arg0: tensor<4xf32>
// FUNCTION: func.func private @outer(%arg0: memref<4xf32>
// FUNCTION: memref.copy %arg0
func.func private @outer(%t: tensor<4xf32>, %i: index, %x: f32) -> tensor<4xf32> {
  func.call @log(%x) : (f32) -> ()
  %updated = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %updated : tensor<4xf32>
}

// CHECK: module @inner
module @inner {
  // MODULE-NEXT: memref.global
  // MODULE: memref.get_global
  // FUNCTION: arith.constant dense
  func.func @lookup(%i: index) -> f32 {
    %table = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
    %element = tensor.extract %table[%i] : tensor<2xf32>
    return %element : f32
  }
}
