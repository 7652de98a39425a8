func.func @all(%m: memref<?xf32>, %n: index, %owned: i1) {
  %t = bufferization.to_tensor %m restrict writable : memref<?xf32> to tensor<?xf32>
  %back = bufferization.to_buffer %t read_only : tensor<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  %new = bufferization.alloc_tensor(%n) size_hint=%n {memory_space = 3 : i64} : tensor<?xf32>
  %twin = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %put = bufferization.materialize_in_destination %twin in %new : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  bufferization.materialize_in_destination %put in restrict writable %m : (tensor<?xf32>, memref<?xf32>) -> ()
  bufferization.dealloc_tensor %twin : tensor<?xf32>
  %clone = bufferization.clone %m : memref<?xf32> to memref<?xf32>
  %kept = bufferization.dealloc (%clone : memref<?xf32>) if (%owned) retain (%m : memref<?xf32>)
  bufferization.dealloc
  return
}
