#inside = affine_set<(d0)[s0] : (d0 - 2 >= 0, s0 - d0 == 0)>
func.func @loops(%n: index, %x: f32, %m: memref<?x8xf32>) -> f32 {
  affine.for %i = -2 to %n step 3 {
    affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%i)[%n] {
      affine.if #inside(%j)[%n] {
        affine.store %x, %m[%i + 1, %j floordiv 2] : memref<?x8xf32>
      } {note}
    } {note}
  }
  %sum = affine.for %i = 0 to 8 iter_args(%acc = %x) -> (f32) {
    %picked = affine.if #inside(%i)[%n] -> f32 {
      %v = affine.load %m[symbol(%n) - %i, %i] {note} : memref<?x8xf32>
      affine.yield %v : f32
    } else {
      affine.yield %acc : f32
    }
    affine.yield %picked : f32
  }
  %all:2 = affine.parallel (%i, %j) = (max(0, %n), 0) to (min(8, symbol(%n) + 1), %n) step (2, 1) reduce ("addf", "maximumf") -> (f32, f32) {
    affine.yield %x, %sum : f32, f32
  }
  affine.parallel (%i) = (0) to (4) {
  }
  return %sum : f32
}
func.func @indices(%a: index, %b: index) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 * 2 + s0)>(%a)[%b]
  %1 = affine.min affine_map<()[s0] -> (s0, 4)>()[%b] {note}
  %2 = affine.max affine_map<(d0) -> (d0, 0)>(%a)
  %3:3 = affine.delinearize_index %a into (%b, 4) : index, index, index
  %4 = affine.linearize_index disjoint [%3#0, %3#1] by (2, %b) : index
  %5 = affine.linearize_index [%a, %b] by (8) : index
  return
}
func.func @memory(%m: memref<8xf32>, %fast: memref<8xf32, 1>, %tag: memref<1xi32>, %cell: memref<f32>, %n: index) {
  %0 = affine.vector_load %m[%n] : memref<8xf32>, vector<4xf32>
  affine.vector_store %0, %m[4] : memref<8xf32>, vector<4xf32>
  %1 = affine.load %cell[] : memref<f32>
  affine.prefetch %m[%n + 1], write, locality<2>, instr : memref<8xf32>
  affine.dma_start %m[%n], %fast[0], %tag[0], %n : memref<8xf32>, memref<8xf32, 1>, memref<1xi32>
  affine.dma_start %m[0], %fast[%n], %tag[%n], %n, %n, %n : memref<8xf32>, memref<8xf32, 1>, memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  return
}
// Two results of one op cannot appear in subscripts, so the load is printed in generic form.
func.func @digits(%m: memref<4x4xf32>, %i: index) -> f32 {
  %row, %column = affine.delinearize_index %i into (4, 4) : index, index
  %0 = affine.load %m[%row, %column] : memref<4x4xf32>
  return %0 : f32
}

// Subscripts would make this one value a dimension throughout, and the product would not be affine.
func.func @dimension_and_symbol(%m: memref<9xf32>, %i: index) -> f32 {
  %x = "affine.load"(%m, %i, %i) <{map = affine_map<(d0)[s0] -> (d0 * s0)>}> : (memref<9xf32>, index, index) -> f32
  return %x : f32
}
