// RUN: --buffer-hoisting

// Both buffers reach the join, so both move to the entry block with their sizes, which are clamped to 0.
// CHECK: @diamond(
// CHECK: $(size=$V) = arith.maxsi
// CHECK-NEXT: memref.alloc($size)
// CHECK: arith.addi
// CHECK: memref.alloc
// CHECK: cf.cond_br
// CHECK-NOT: memref.alloc
func.func @diamond(%c: i1, %n: index) -> memref<?xf32> {
  cf.cond_br %c, ^left, ^right
^left:
  %twice = arith.addi %n, %n : index
  %a = memref.alloc(%twice) : memref<?xf32>
  cf.br ^join(%a : memref<?xf32>)
^right:
  %b = memref.alloc(%n) : memref<?xf32>
  cf.br ^join(%b : memref<?xf32>)
^join(%r: memref<?xf32>):
  return %r : memref<?xf32>
}

// The old buffer is read while the new one is written, so they must stay two.
// CHECK: @loop_of_blocks(
// CHECK: cf.br
// CHECK: memref.alloc
func.func @loop_of_blocks(%c: i1, %first: memref<2xf32>) {
  cf.br ^head(%first : memref<2xf32>)
^head(%old: memref<2xf32>):
  %new = memref.alloc() : memref<2xf32>
  memref.copy %old, %new : memref<2xf32> to memref<2xf32>
  cf.cond_br %c, ^head(%new : memref<2xf32>), ^end
^end:
  return
}

// Only the buffer that leaves the branch moves.
// CHECK: @branch(
// CHECK-NEXT: memref.alloc() : memref<2xf32>
// CHECK: scf.if
// CHECK-NEXT: memref.alloc() : memref<3xf32>
func.func @branch(%c: i1, %other: memref<2xf32>) -> memref<2xf32> {
  %r = scf.if %c -> memref<2xf32> {
    %local = memref.alloc() : memref<3xf32>
    %out = memref.alloc() : memref<2xf32>
    scf.yield %out : memref<2xf32>
  } else {
    scf.yield %other : memref<2xf32>
  }
  return %r : memref<2xf32>
}
