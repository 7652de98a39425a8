// RUN: --outline-fills

// Equal fills share a function. The only fill with another value stays, and so does the one in a nested region.
// CHECK: call @$(fill=\w+)(%arg0)
// CHECK-NOT: linalg.fill
// CHECK: memref.load
// CHECK-NEXT: linalg.fill
// CHECK: scf.if
// CHECK-NEXT: linalg.fill
// CHECK: func.func private @$fill(
// CHECK-NEXT: arith.constant 0.000000e+00
// CHECK-NEXT: linalg.fill
func.func @many_fills(%a: memref<2x2xf32>, %i: index, %condition: i1) -> f32 {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  %x = memref.load %a[%i, %i] : memref<2x2xf32>
  linalg.fill ins(%one : f32) outs(%a : memref<2x2xf32>)
  scf.if %condition {
    linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  }
  return %x : f32
}

// -----

// A function with few fills is unchanged.
// CHECK-NOT: call
// CHECK: return
func.func @few_fills(%a: memref<2x2xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  linalg.fill ins(%zero : f32) outs(%a : memref<2x2xf32>)
  return
}
