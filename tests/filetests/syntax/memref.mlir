memref.global "private" constant @table : memref<2xi32> = dense<[3, 4]> {alignment = 16 : i64}
memref.global @scratch : memref<8xf32> = uninitialized
memref.global @outside : memref<f32>

func.func @allocation(%n: index) -> f32 {
  %heap = memref.alloc(%n) {alignment = 32 : i64} : memref<?xf32>
  %laid = memref.alloc()[%n] : memref<4xf32, strided<[2], offset: ?>>
  %grown = memref.realloc %heap(%n) : memref<?xf32> to memref<?xf32>
  %fixed = memref.realloc %grown : memref<?xf32> to memref<9xf32>
  memref.dealloc %fixed : memref<9xf32>
  %table = memref.get_global @table : memref<2xi32>
  memref.alloca_scope {
  }
  %x = memref.alloca_scope -> f32 {
    %cell = memref.alloca() : memref<f32>
    %v = memref.load %cell[] {nontemporal = true} : memref<f32>
    memref.alloca_scope.return %v : f32
  }
  return %x : f32
}

func.func @access(%m: memref<4x6xf32>, %far: memref<24xf32, 1>, %tag: memref<1xi32>, %i: index, %x: f32) {
  memref.store %x, %m[%i, %i] {alignment = 4 : i64} : memref<4x6xf32>
  memref.copy %m, %m : memref<4x6xf32> to memref<4x6xf32>
  memref.prefetch %m[%i, %i], write, locality<1>, instr : memref<4x6xf32>
  %old = memref.atomic_rmw maximumf %x, %far[%i] : (f32, memref<24xf32, 1>) -> f32
  %older = memref.generic_atomic_rmw %m[%i, %i] : memref<4x6xf32> {
  ^bb0(%current: f32):
    %square = arith.mulf %current, %current : f32
    memref.atomic_yield %square : f32
  }
  memref.dma_start %m[%i, %i], %far[%i], %i, %tag[%i], %i, %i : memref<4x6xf32>, memref<24xf32, 1>, memref<1xi32>
  memref.dma_wait %tag[%i], %i : memref<1xi32>
  return
}

func.func @views(%m: memref<4x6xf32>, %bytes: memref<96xi8>, %sizes: memref<1xindex>, %i: index) {
  %any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  %rank = memref.rank %any : memref<*xf32>
  %size = memref.dim %any, %i : memref<*xf32>
  %far = memref.memory_space_cast %m : memref<4x6xf32> to memref<4x6xf32, 2>
  %aligned = memref.assume_alignment %m, 64 : memref<4x6xf32>
  %apart:2 = memref.distinct_objects %m, %bytes : memref<4x6xf32>, memref<96xi8>
  %address = memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  %column = memref.subview %m[0, %i] [4, 1] [1, 1] : memref<4x6xf32> to memref<4xf32, strided<[6], offset: ?>>
  %parts:4 = memref.extract_strided_metadata %column : memref<4xf32, strided<[6], offset: ?>> -> memref<f32>, index, index, index
  %again = memref.reinterpret_cast %parts#0 to offset: [%parts#1], sizes: [4], strides: [6] : memref<f32> to memref<4xf32, strided<[6], offset: ?>>
  %square = memref.expand_shape %column [[0, 1]] output_shape [2, 2] : memref<4xf32, strided<[6], offset: ?>> into memref<2x2xf32, strided<[12, 6], offset: ?>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  %listed = memref.reshape %m(%sizes) : (memref<4x6xf32>, memref<1xindex>) -> memref<?xf32>
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  %typed = memref.view %bytes[%i][%i] : memref<96xi8> to memref<?x2xf32>
  return
}
