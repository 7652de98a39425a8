// RUN: --optimize-allocation-liveness

func.func private @start_transfer(memref<4xf32>)
func.func private @wait()

// The external function may use its argument until the wait. Nothing can reach the local buffer after its copy.
// CHECK: memref.copy $(local=$V), $(exposed=$V)
// CHECK-NEXT: memref.dealloc $local
// CHECK: call @wait
// CHECK-NEXT: memref.dealloc $exposed
func.func @exposed() {
  %local = memref.alloc() : memref<4xf32>
  %exposed = memref.alloc() : memref<4xf32>
  memref.copy %local, %exposed : memref<4xf32> to memref<4xf32>
  call @start_transfer(%exposed) : (memref<4xf32>) -> ()
  call @wait() : () -> ()
  memref.dealloc %exposed : memref<4xf32>
  memref.dealloc %local : memref<4xf32>
  return
}

// -----

// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc
func.func @stored(%cell: memref<memref<4xf32>>, %output: memref<4xf32>) {
  %buffer = memref.alloc() : memref<4xf32>
  memref.store %buffer, %cell[] : memref<memref<4xf32>>
  %loaded = memref.load %cell[] : memref<memref<4xf32>>
  memref.copy %loaded, %output : memref<4xf32> to memref<4xf32>
  memref.dealloc %buffer : memref<4xf32>
  return
}
