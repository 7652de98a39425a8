// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize{explain})' --verify-diagnostics | FileCheck %s --check-prefix=DEFAULT
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize{writable-arguments=0,1})' | FileCheck %s --check-prefix=WRITABLE
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize{workspace})' | FileCheck %s --check-prefix=WORKSPACE
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-pipeline{pipeline={bufferize{writable-arguments=all},cse}})' | FileCheck %s --check-prefix=WRITABLE
// RUN: not %plugin-opt %s --pass-pipeline='builtin.module(tenure-pipeline{pipeline=bufferise})' 2>&1 | FileCheck %s --check-prefix=UNKNOWN-PASS
// RUN: not %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize{models=missing.toml})' 2>&1 | FileCheck %s --check-prefix=MISSING-FILE

// DEFAULT: memref.copy %arg0
// WRITABLE-NOT: memref.copy
// WRITABLE: return %arg0
// WORKSPACE: bufferize.result
// WORKSPACE-NOT: memref.alloc
// UNKNOWN-PASS: error: unknown pass 'bufferise'
// MISSING-FILE: error: cannot read the model file 'missing.toml'

// expected-note @below {{argument}}
func.func @set(%t: tensor<8xf32>, %u: tensor<f32>, %i: index) -> tensor<8xf32> {
  %x = tensor.extract %u[] : tensor<f32>
  // expected-remark @below {{cop}}
  %r = tensor.insert %x into %t[%i] : tensor<8xf32>
  return %r : tensor<8xf32>
}
