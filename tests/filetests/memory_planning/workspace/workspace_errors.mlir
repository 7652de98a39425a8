// RUN: --bufferize=workspace

func.func @data_dependent_temporary(%size: memref<index>, %x: f32, %i: index) {
  // expected-note @+1 {{it depends on this value}}
  %n = memref.load %size[] : memref<index>
  // expected-error @+1 {{the size of the buffer depends on data}}
  %buffer = memref.alloc(%n) : memref<?xf32>
  memref.store %x, %buffer[%i] : memref<?xf32>
  return
}

// -----

func.func @data_dependent_result(%size: tensor<index>, %x: f32) -> tensor<?xf32> {
  %n = tensor.extract %size[] : tensor<index>
  %result = tensor.splat %x[%n] : tensor<?xf32>
  // expected-error @+1 {{result #0 has a size that depends on data}}
  return %result : tensor<?xf32>
}

// -----

func.func @recursive(%input: memref<8xf32>) {
  %buffer = memref.alloc() : memref<8xf32>
  // expected-error @+1 {{the call is recursive}}
  call @recursive(%buffer) : (memref<8xf32>) -> ()
  return
}

// -----

// expected-error @+1 {{the name 'fill_sizes' of their function is taken}}
func.func @fill(%n: index, %x: f32) -> tensor<?xf32> {
  %result = tensor.splat %x[%n] : tensor<?xf32>
  return %result : tensor<?xf32>
}
// expected-note @+1 {{the name is defined here}}
func.func private @fill_sizes()

// -----

// expected-error @+1 {{its signature must stay}}
func.func private @callback() {
  %buffer = memref.alloc() : memref<8xf32>
  memref.copy %buffer, %buffer : memref<8xf32> to memref<8xf32>
  return
}
func.func @indirect_call() {
  %callee = constant @callback : () -> ()
  call_indirect %callee() : () -> ()
  return
}

// -----

func.func @stored_for_the_caller(%cell: memref<memref<8xf32>>) {
  // expected-error @+1 {{a reference to the buffer may outlive the call}}
  %buffer = memref.alloc() : memref<8xf32>
  memref.store %buffer, %cell[] : memref<memref<8xf32>>
  return
}
