// expected-error @below {{has no body, so it cannot be public}}
func.func @declared()

// -----

func.func @returns(%x: f32) -> i32 {
  // expected-error @below {{forwards f32 as value #0, expected i32}}
  return %x : f32
}

// -----

func.func @calls(%x: f32) {
  // expected-error @below {{forwards 0 values, expected 1}}
  call @calls() : () -> ()
  return
}

// -----

func.func @narrows(%x: i32) {
  // expected-error @below {{wider than}}
  %y = arith.extsi %x : i32 to i8
  return
}

// -----

func.func @flag(%x: f32) {
  // expected-error @below {{expected a flag}}
  %y = arith.negf %x fastmath<nsw> : f32
  return
}

// -----

func.func @cases(%i: index) {
  // expected-error @below {{has the duplicate case 1}}
  scf.index_switch %i case 1 { scf.yield } case 1 { scf.yield } default { scf.yield }
  return
}

// -----

func.func @not_shared(%t: tensor<1xf32>) {
  scf.forall (%i) in (1) {
    scf.forall.in_parallel {
      // expected-error @below {{must write a shared output}}
      tensor.parallel_insert_slice %t into %t[0] [1] [1] : tensor<1xf32> into tensor<1xf32>
    }
  }
  return
}

// -----

func.func @segments(%i: i32) {
  // expected-error @below {{requires 'case_operand_segments' to partition its case operands}}
  "cf.switch"(%i)[^end, ^end] <{case_operand_segments = array<i32: -1>, case_values = dense<1> : vector<1xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^end:
  return
}

// -----

// expected-error @below {{cannot have 'sym_name' in its attribute dictionary, since the signature defines it}}
func.func private @named_twice() attributes {sym_name = "other"}

// -----

func.func @encoding(%t: tensor<2xf32>) {
  // expected-error @below {{cannot change the encoding}}
  %wide = arith.extf %t : tensor<2xf32> to tensor<2xf64, "packed">
  return
}

// -----

func.func @mapping() {
  // expected-error @below {{to list processors}}
  scf.forall (%i) in (1) {} {mapping = [#gpu.address_space<global>]}
  return
}
