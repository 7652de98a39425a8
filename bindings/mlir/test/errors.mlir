// An error is reported at its op, and leaves the module unchanged.
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize)' --verify-diagnostics
// RUN: not %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize)' --mlir-print-ir-after-failure 2>&1 | FileCheck %s

// CHECK: IR Dump After TenureBufferize Failed
// CHECK: @valid(%arg0: tensor<4xf32>) -> tensor<4xf32>
func.func @valid(%x: tensor<4xf32>) -> tensor<4xf32> {
  return %x : tensor<4xf32>
}

func.func @no_interface(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'tosa.abs'}}
  // expected-note @below {{implements none of BufferizableOpInterface}}
  %absolute = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %absolute : tensor<4xf32>
}
