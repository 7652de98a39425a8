func.func @f(%a: memref<?xf32>, %i: index, %x: f32) {
  // expected-error @below {{requires 1 dynamic sizes, not 0}}
  %r = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{power of two}}
  %r = memref.alloc() {alignment = 24} : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4x4xf32>, %i: index, %x: f32) {
  // expected-error @below {{requires 2 indices, not 1}}
  %r = memref.load %a[%i] : memref<4x4xf32>
  return
}

// -----

func.func @f(%a: memref<1x4xf32, strided<[9, 1]>>, %i: index, %x: f32) {
  // expected-error @below {{cannot cast}}
  %r = memref.cast %a : memref<1x4xf32, strided<[9, 1]>> to memref<1x4xf32>
  return
}

// -----

func.func @f(%a: memref<4x4xf32>, %i: index, %x: f32) {
  // expected-error @below {{requires a result with the layout strided<[4, 1], offset: 4>}}
  %r = memref.subview %a[1, 0] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%a: memref<2x2xf32, strided<[4, 1]>>, %i: index, %x: f32) {
  // expected-error @below {{not contiguous}}
  %r = memref.collapse_shape %a [[0, 1]] : memref<2x2xf32, strided<[4, 1]>> into memref<4xf32, strided<[1]>>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{refers to '@missing', which is not a 'memref.global'}}
  %r = memref.get_global @missing : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %i: index, %x: f32) {
  // expected-error @below {{cannot apply 'addi'}}
  %r = memref.atomic_rmw addi %x, %a[%i] : (f32, memref<4xf32>) -> f32
  return
}
