// The pass among MLIR's own, from text and from bytecode.
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(convert-elementwise-to-linalg, tenure-bufferize, convert-linalg-to-loops)' | FileCheck %s
// RUN: mlir-opt %s --emit-bytecode | %plugin-opt --pass-pipeline='builtin.module(convert-elementwise-to-linalg, tenure-bufferize, convert-linalg-to-loops)' | FileCheck %s

// CHECK-LABEL: func.func @add(%arg0: memref<8xf32>) -> memref<8xf32>
// CHECK: %[[SUM:.*]] = memref.alloc()
// CHECK: scf.for
// CHECK: return %[[SUM]]
func.func @add(%x: tensor<8xf32>) -> tensor<8xf32> {
  %sum = arith.addf %x, %x : tensor<8xf32>
  return %sum : tensor<8xf32>
}
