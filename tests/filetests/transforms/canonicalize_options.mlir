// RUN: --canonicalize=cse-between-iterations
// RUN: --canonicalize=filter-dialects=memref

// The comparison folds only once its operands are merged, and the size only with the folds of memref.
// CHECK: arith.constant true
// CHECK-NOT: arith.cmpi
// CHECK2: arith.cmpi
// CHECK2: arith.constant 4 : index
// CHECK2: arith.addi
func.func @options(%x: index, %m: memref<4xf32>) -> (i1, index) {
  %a = arith.muli %x, %x : index
  %b = arith.muli %x, %x : index
  %equal = arith.cmpi eq, %a, %b : index
  %c0 = arith.constant 0 : index
  %size = memref.dim %m, %c0 : memref<4xf32>
  %sum = arith.addi %size, %c0 : index
  return %equal, %sum : i1, index
}
