// RUN: --optimize-allocation-liveness

!m = memref<4xf32>

// The free of %a follows the loop that may use it through the select; that of %b follows its allocation.
// CHECK: $(a=$V) = memref.alloc
// CHECK-NEXT: $(b=$V) = memref.alloc
// CHECK-NEXT: memref.dealloc $b
// CHECK: }
// CHECK-NEXT: memref.dealloc $a
func.func @through_aliases(%out: !m, %p: i1, %n: index) {
  %a = memref.alloc() : !m
  %b = memref.alloc() : !m
  %either = arith.select %p, %a, %out : !m
  scf.for %i = %n to %n step %n {
    memref.copy %either, %out : !m to !m
  }
  %last = memref.alloc() : !m
  memref.copy %last, %out : !m to !m
  memref.dealloc %a : !m
  memref.dealloc %b : !m
  memref.dealloc %last : !m
  return
}

// -----

// The second result may be any operand, whatever the first is declared to be.
func.func private @both(memref<f32>, memref<f32>) -> (memref<f32> {tenure.aliases = 0 : i64}, memref<f32>)

// CHECK-NOT: memref.dealloc
// CHECK: memref.load
// CHECK: memref.dealloc
func.func @result_after_a_declared_one() -> f32 {
  %first = memref.alloc() : memref<f32>
  %second = memref.alloc() : memref<f32>
  %r:2 = call @both(%first, %second) : (memref<f32>, memref<f32>) -> (memref<f32>, memref<f32>)
  %x = memref.load %r#1[] : memref<f32>
  %y = arith.negf %x : f32
  memref.dealloc %first : memref<f32>
  memref.dealloc %second : memref<f32>
  return %y : f32
}
