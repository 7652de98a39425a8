// RUN: --ownership-based-buffer-deallocation

!m = memref<4xf32>

// Each edge frees what it does not forward, in a block of its own.
// CHECK: func.func @both_edges_to_one_block
// CHECK: $(x=$V) = memref.alloc
// CHECK: $(y=$V) = memref.alloc
// CHECK-NOT: memref.dealloc
// CHECK: cf.cond_br
// CHECK-DAG: memref.dealloc $x
// CHECK-DAG: memref.dealloc $y
func.func @both_edges_to_one_block(%p: i1) -> !m {
  %x = memref.alloc() : !m
  %y = memref.alloc() : !m
  cf.cond_br %p, ^join(%x : !m), ^join(%y : !m)
^join(%r: !m):
  return %r : !m
}

// CHECK: func.func @back_edge
// CHECK: ^bb1($(old=$V): memref<4xf32>, $(owned=$V): i1)
// CHECK: memref.copy $old
// CHECK: scf.if $owned
// CHECK-NEXT: memref.dealloc $old
func.func @back_edge(%a: !m, %p: i1) {
  cf.br ^head(%a : !m)
^head(%old: !m):
  cf.cond_br %p, ^body, ^done
^body:
  %new = memref.alloc() : !m
  memref.copy %old, %new : !m to !m
  cf.br ^head(%new : !m)
^done:
  return
}

// CHECK: func.func @switch
// CHECK: $(x=$V) = memref.alloc
// CHECK: cf.switch
// CHECK: scf.if
// CHECK: memref.dealloc $x
func.func @switch(%a: !m, %which: i32) {
  %x = memref.alloc() : !m
  cf.switch %which : i32, [default: ^use(%a : !m), 0: ^use(%x : !m), 1: ^done]
^use(%r: !m):
  memref.copy %r, %a : !m to !m
  cf.br ^done
^done:
  return
^unreachable:
  cf.br ^use(%a : !m)
}

// %r is live throughout the diamond, so %x transfers its ownership before the branch and ^join needs no flag.
// CHECK: func.func @alias_outlives_a_diamond
// CHECK: arith.cmpi eq
// CHECK: cf.cond_br
// CHECK-NOT: : i1)
// CHECK: return
func.func @alias_outlives_a_diamond(%a: !m, %p: i1) {
  %x = memref.alloc() : !m
  %r = arith.select %p, %x, %a : !m
  cf.cond_br %p, ^use, ^join
^use:
  memref.copy %x, %a : !m to !m
  cf.br ^join
^join:
  memref.copy %r, %a : !m to !m
  return
}
