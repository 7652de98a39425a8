// MLIR decides which of a dialect's types a memref can hold.
// RUN: not %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize)' 2>&1 | FileCheck %s

// CHECK: error: invalid memref element type
func.func private @quantized(tensor<4x!quant.uniform<i8:f32, 0.5>>)
