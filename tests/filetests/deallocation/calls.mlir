// RUN: --ownership-based-buffer-deallocation

!m = memref<4xf32>

// CHECK: func.func @public_results_are_separate_allocations
// CHECK: $(x=$V) = memref.alloc
// CHECK-NEXT: $(first=$V) = bufferization.clone %arg0
// CHECK-NEXT: $(third=$V) = bufferization.clone $x
// CHECK-NEXT: return $first, $x, $third
func.func @public_results_are_separate_allocations(%a: !m) -> (!m, !m, !m) {
  %x = memref.alloc() : !m
  return %a, %x, %x : !m, !m, !m
}

// CHECK: func.func @declared
// CHECK-NEXT: return %arg0
func.func @declared(%a: !m) -> (!m {tenure.aliases = 0 : i64}) {
  return %a : !m
}

// CHECK: func.func private @inferred
// CHECK-NOT: bufferization.clone
// CHECK: return
func.func private @inferred(%a: !m) -> !m {
  %r = call @declared(%a) : (!m) -> !m
  return %r : !m
}

// CHECK: func.func private @sometimes
// CHECK-NOT: bufferization.clone
// CHECK: return
func.func private @sometimes(%a: !m, %p: i1) -> !m {
  %r = scf.if %p -> !m {
    %new = memref.alloc() : !m
    scf.yield %new : !m
  } else {
    scf.yield %a : !m
  }
  return %r : !m
}

func.func private @consumes(%a: !m) {
  memref.dealloc %a : !m
  return
}

// CHECK: func.func @caller
// CHECK: $(x=$V) = memref.alloc
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $x
// CHECK: call @sometimes
// CHECK: arith.cmpi eq
// CHECK: scf.if
// CHECK: call @consumes
// CHECK-NEXT: return
func.func @caller(%out: !m, %p: i1) {
  %x = memref.alloc() : !m
  %same = call @inferred(%x) : (!m) -> !m
  memref.copy %same, %out : !m to !m
  %maybe = call @sometimes(%out, %p) : (!m, i1) -> !m
  memref.copy %maybe, %out : !m to !m
  %given = memref.alloc() : !m
  call @consumes(%given) : (!m) -> ()
  return
}

// Either buffer may be the one that the program frees through a loaded alias.
// CHECK: func.func @frees_what_it_loads
// CHECK: $(first=$V) = memref.load
// CHECK-NEXT: memref.dealloc $first
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @frees_what_it_loads(%table: memref<2x!m>, %i: index, %j: index) {
  %x = memref.alloc() : !m
  %y = memref.alloc() : !m
  memref.store %x, %table[%i] : memref<2x!m>
  memref.store %y, %table[%j] : memref<2x!m>
  %first = memref.load %table[%i] : memref<2x!m>
  memref.dealloc %first : !m
  %second = memref.load %table[%j] : memref<2x!m>
  call @consumes(%second) : (!m) -> ()
  return
}

// CHECK: func.func @only_reads_what_it_loads
// CHECK: $(x=$V) = memref.alloc() : memref<4xf32>
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc $x
func.func @only_reads_what_it_loads(%out: !m) {
  %table = memref.alloc() : memref<!m>
  %x = memref.alloc() : !m
  memref.store %x, %table[] : memref<!m>
  %loaded = memref.load %table[] : memref<!m>
  memref.copy %loaded, %out : !m to !m
  memref.dealloc %table : memref<!m>
  return
}
