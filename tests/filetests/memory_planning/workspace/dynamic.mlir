// RUN: --bufferize=workspace

// CHECK: @transpose_twice($V: memref<?x16xf32>, $V: memref<?x16xf32> {bufferize.result}, $V: memref<?xi8> {tenure.workspace})
// CHECK-NOT: memref.alloc
// CHECK: func.func @transpose_twice_sizes($(input=$V): memref<?x16xf32>) -> (index, index)
// CHECK: $(rows=$V) = memref.dim $input
// CHECK: $(bytes=$V) = arith.muli $rows
// CHECK-NEXT: return $bytes, $rows
func.func @transpose_twice(%input: tensor<?x16xf32>) -> tensor<?x16xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %input, %c0 : tensor<?x16xf32>
  %wide = tensor.empty(%rows) : tensor<16x?xf32>
  %once = linalg.transpose ins(%input : tensor<?x16xf32>) outs(%wide : tensor<16x?xf32>) permutation = [1, 0]
  %tall = tensor.empty(%rows) : tensor<?x16xf32>
  %twice = linalg.transpose ins(%once : tensor<16x?xf32>) outs(%tall : tensor<?x16xf32>) permutation = [1, 0]
  return %twice : tensor<?x16xf32>
}

// -----

// A tile has at most 16 elements, whichever way its size is computed.
// CHECK: @uneven_tiles(
// CHECK-SAME: {tenure.workspace = 128 : i64}
// CHECK-NOT: @uneven_tiles_sizes
func.func @uneven_tiles() {
  %n = arith.constant 100 : index
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c0 to %n step %c16 {
    %size = affine.min affine_map<(i)[n] -> (16, n - i)>(%i)[%n]
    %next = arith.addi %i, %c16 : index
    %end = arith.minsi %next, %n : index
    %difference = arith.subi %end, %i : index
    %first = memref.alloc(%size) : memref<?xf32>
    %second = memref.alloc(%difference) : memref<?xf32>
    memref.copy %first, %second : memref<?xf32> to memref<?xf32>
  }
  return
}

// -----

// The callee's workspace is bounded by the last iteration of the caller's loop.
// CHECK: @growing_rows(
// CHECK-SAME: {tenure.workspace = 448 : i64}
// CHECK-NOT: memref.alloc
func.func private @process_row(%length: index) {
  %row = memref.alloc(%length) : memref<?xf32>
  memref.copy %row, %row : memref<?xf32> to memref<?xf32>
  return
}
func.func @growing_rows() {
  affine.for %i = 0 to 101 {
    func.call @process_row(%i) : (index) -> ()
  }
  return
}

// -----

// The size function does not divide by zero when the loop does not run.
// CHECK: @guarded_division_sizes(
// CHECK: arith.cmpi eq
// CHECK-NEXT: $(divisor=$V) = arith.select
// CHECK-NEXT: arith.ceildivsi $V, $divisor
func.func @guarded_division(%n: index) {
  affine.for %i = 0 to %n {
    %size = affine.apply affine_map<()[n] -> (64 ceildiv n)>()[%n]
    %buffer = memref.alloc(%size) : memref<?xf32>
    memref.copy %buffer, %buffer : memref<?xf32> to memref<?xf32>
  }
  return
}

// -----

// CHECK: @dynamic_thread_count(
// CHECK-SAME: memref<?xi8> {tenure.workspace}
// CHECK-NOT: memref.alloc
func.func @dynamic_thread_count(%n: index, %output: memref<8xf32>) {
  scf.forall (%i) in (%n) {
    %buffer = memref.alloc() : memref<8xf32>
    memref.copy %buffer, %output : memref<8xf32> to memref<8xf32>
  }
  return
}
