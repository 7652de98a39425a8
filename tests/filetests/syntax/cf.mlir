func.func @jumps(%c: i1, %i: i8, %x: f32) {
  cf.assert %c, "it \"must\" hold"
  cf.cond_br %c weights([9, 1]), ^cases(%i : i8), ^only_default
^cases(%j: i8):
  cf.switch %j : i8, [
    default: ^never,
    -3: ^end(%x, %j : f32, i8),
    4: ^only_default,
    200: ^cases(%i : i8)
  ]
^only_default:
  cf.switch %i : i8, [default: ^cases(%i : i8)]
^never:
  ub.unreachable
^end(%y: f32, %k: i8):
  cf.br ^never
}

// MLIR cannot parse a numbered result in the default case, so this is printed in generic form.
func.func @numbered_default(%a: i32) -> i32 {
  %low, %high = arith.mului_extended %a, %a : i32
  cf.switch %a : i32, [default: ^exit(%high : i32)]
^exit(%r: i32):
  return %r : i32
}
