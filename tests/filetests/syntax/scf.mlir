func.func @sequential(%n: index, %i: i32, %c: i1, %x: f32) {
  scf.for unsigned %k = %i to %i step %i : i32 {
    scf.if %c {
    } {a.note}
  }
  %a = scf.for %k = %n to %n step %n iter_args(%y = %x) -> f32 {
    %z = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %y : f32 }
    scf.yield %z : f32
  }
  %b = scf.while (%y = %x) : (f32) -> i32 {
    scf.condition(%c) %i : i32
  } do {
  ^body(%j: i32):
    scf.yield %x : f32
  } attributes {a.note}
  scf.while : () -> () { scf.condition(%c) } do { scf.yield }
  %d = scf.index_switch %n -> f32
  case -1 { scf.yield %x : f32 }
  case 7 { scf.yield %a : f32 }
  default { scf.yield %x : f32 }
  scf.index_switch %n
  case 0 { scf.yield }
  default {}
  %e = scf.execute_region -> f32 no_inline {
    cf.cond_br %c, ^good, ^bad
  ^good:
    scf.yield %x : f32
  ^bad:
    ub.unreachable
  }
  return
}

func.func @parallel(%n: index, %x: f32, %t: tensor<8xf32>, %part: tensor<1xf32>) {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  }
  %sum = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> f32 {
    scf.reduce(%x : f32) {
    ^combine(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }
  }
  scf.forall (%i, %j) = (1, %n) to (%n, 9) step (2, 1) {
  }
  %r = scf.forall (%i) in (8) shared_outs(%o = %t) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  } {mapping = [#gpu.thread<x>]}
  return
}
