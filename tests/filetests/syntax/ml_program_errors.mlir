// expected-error @+1 {{is immutable, so it requires a value}}
ml_program.global private @empty : i32
// -----
ml_program.global private @fixed(1 : i32) : i32
func.func @store(%x: i32) {
  // expected-error @+1 {{cannot refer to an immutable global}}
  ml_program.global_store @fixed = %x : i32
  return
}
