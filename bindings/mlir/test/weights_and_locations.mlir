// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize)' --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: %plugin-opt %s --pass-pipeline='builtin.module(tenure-bufferize)' | FileCheck %s --check-prefix=RESOURCE

// Equal weights share a global.
// CHECK-DAG: memref.global {{.*}} : memref<2xf32> = dense<[1.000000e+00, 2.000000e+00]>
// CHECK-DAG: memref.global {{.*}} : memref<2xf32> = dense_resource<blob>
// CHECK-NOT: memref.global
// CHECK: func.func @weights(%arg0: memref<2xf32> loc("argument"))
// CHECK: memref.alloc(){{.*}} loc("{{empty|first}}")
// CHECK: linalg.add {{.*}} loc("first")
// CHECK: linalg.add {{.*}} loc("second")
// CHECK: linalg.add {{.*}} loc("third")
// RESOURCE: blob: "0x040000000000803F00000040"
func.func @weights(%x: tensor<2xf32> loc("argument")) -> tensor<2xf32> {
  %inline = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %equal = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %resource = arith.constant dense_resource<blob> : tensor<2xf32>
  %empty = tensor.empty() : tensor<2xf32> loc("empty")
  %0 = linalg.add ins(%x, %inline : tensor<2xf32>, tensor<2xf32>) outs(%empty : tensor<2xf32>) -> tensor<2xf32> loc("first")
  %1 = linalg.add ins(%0, %equal : tensor<2xf32>, tensor<2xf32>) outs(%0 : tensor<2xf32>) -> tensor<2xf32> loc("second")
  %2 = linalg.add ins(%1, %resource : tensor<2xf32>, tensor<2xf32>) outs(%1 : tensor<2xf32>) -> tensor<2xf32> loc("third")
  return %2 : tensor<2xf32>
}

{-#
  dialect_resources: { builtin: { blob: "0x040000000000803F00000040" } }
#-}
