func.func private @declared(i32 {a.note}, f32) -> (i32 {a.note = 1})
func.func nested @gives_function() -> ((i32, f32) -> i32) attributes {no_inline} {
  %f = constant @declared : (i32, f32) -> i32
  return %f : (i32, f32) -> i32
}
func.func public @labelled(i32, f32) -> i32 {
^entry(%i: i32, %x: f32):
  %f = call @gives_function() {no_inline} : () -> ((i32, f32) -> i32)
  %r = call_indirect %f(%i, %x) : (i32, f32) -> i32
  return %r : i32
}
