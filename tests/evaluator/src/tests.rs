//! The evaluator detects each kind of fault at the op that causes it, and counts each cost.

use tenure_core::Registry;
use tenure_ir::Context;

use crate::{Convention, Counters, FaultKind, Machine, Pipeline, check_output, parse_program};

/// Runs `body` with some constants and the uninitialized heap buffer `%a` in scope, and then frees `%a`.
fn run_body(body: &str) -> Result<Counters, (FaultKind, String)> {
    let text = format!(
        "func.func @main() {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c4 = arith.constant 4 : index
           %x = arith.constant 7 : i32
           %a = memref.alloc() : memref<4xi32>
           {body}
           memref.dealloc %a : memref<4xi32>
           return
         }}
         memref.global constant @table : memref<4xi32> = dense<1>
         func.func private @memcpy(index, index, index) -> index"
    );
    let ctx = Context::new();
    let ir = parse_program(&ctx, &text, "test").unwrap();
    let mut machine = Machine::new(&ir, Registry::linked().unwrap());
    machine.fuel = 100;
    let main = ir.first_op(ir.body()).unwrap();
    match machine.call(main, []).and_then(|_| machine.check_leaks()) {
        Ok(()) => Ok(machine.counters()),
        Err(fault) => Err((fault.kind, ir.name(fault.op.unwrap()).to_owned())),
    }
}

macro_rules! fault_tests {
    ($($test:ident: $kind:ident at $op:literal in $body:literal;)*) => {$(
        #[test]
        fn $test() {
            assert_eq!(run_body($body), Err((FaultKind::$kind, $op.to_owned())));
        }
    )*};
}

fault_tests! {
    detects_uninitialized_buffer: Uninitialized at "memref.load" in "memref.load %a[%c0] : memref<4xi32>";
    detects_uninitialized_tensor: Uninitialized at "tensor.extract" in
        "%t = tensor.empty() : tensor<4xi32>
         tensor.extract %t[%c0] : tensor<4xi32>";
    detects_index_out_of_bounds: OutOfBounds at "memref.store" in "memref.store %x, %a[%c4] : memref<4xi32>";
    detects_access_outside_allocation: OutOfBounds at "memref.store" in
        "%v = memref.reinterpret_cast %a to offset: [0], sizes: [8], strides: [1] : memref<4xi32> to memref<8xi32>
         memref.store %x, %v[%c4] : memref<8xi32>";
    detects_misaligned_view: Misaligned at "memref.view" in
        "%b = memref.alloca() : memref<8xi8>
         memref.view %b[%c1][] : memref<8xi8> to memref<i32>";
    detects_use_after_free: UseAfterFree at "memref.store" in
        "memref.dealloc %a : memref<4xi32>
         memref.store %x, %a[%c0] : memref<4xi32>";
    detects_use_after_scope: UseAfterFree at "memref.store" in
        "%s = memref.alloca_scope -> memref<i32> {
           %b = memref.alloca() : memref<i32>
           memref.alloca_scope.return %b : memref<i32>
         }
         memref.store %x, %s[] : memref<i32>";
    detects_double_free: DoubleFree at "memref.dealloc" in "memref.dealloc %a : memref<4xi32>";
    detects_free_of_stack_buffer: InvalidFree at "memref.dealloc" in
        "%b = memref.alloca() : memref<i32>
         memref.dealloc %b : memref<i32>";
    detects_leak: Leak at "bufferization.clone" in "bufferization.clone %a : memref<4xi32> to memref<4xi32>";
    detects_write_to_constant: WriteToConstant at "linalg.fill" in
        "%g = memref.get_global @table : memref<4xi32>
         linalg.fill ins(%x : i32) outs(%g : memref<4xi32>)";
    detects_race_between_iterations: Race at "memref.store" in
        "scf.forall (%i) in (2) { memref.store %x, %a[%c0] : memref<4xi32> }";
    detects_race_in_structured_op: Race at "linalg.negf" in
        "%b = memref.alloca() : memref<4xf32>
         %zero = arith.constant 0.0 : f32
         linalg.fill ins(%zero : f32) outs(%b : memref<4xf32>)
         %low = memref.subview %b[0] [3] [1] : memref<4xf32> to memref<3xf32, strided<[1]>>
         %high = memref.subview %b[1] [3] [1] : memref<4xf32> to memref<3xf32, strided<[1], offset: 1>>
         linalg.negf ins(%high : memref<3xf32, strided<[1], offset: 1>>) outs(%low : memref<3xf32, strided<[1]>>)";
    detects_overlapping_copy: OverlappingCopy at "memref.copy" in
        "%low = memref.subview %a[0] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1]>>
         %high = memref.subview %a[1] [3] [1] : memref<4xi32> to memref<3xi32, strided<[1], offset: 1>>
         memref.copy %high, %low : memref<3xi32, strided<[1], offset: 1>> to memref<3xi32, strided<[1]>>";
    detects_invalid_cast: TypeViolation at "memref.cast" in
        "%v = memref.subview %a[%c1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: ?>>
         memref.cast %v : memref<2xi32, strided<[1], offset: ?>> to memref<2xi32>";
    detects_size_mismatch: ShapeMismatch at "memref.copy" in
        "%b = memref.alloca(%c1) : memref<?xi32>
         memref.copy %a, %b : memref<4xi32> to memref<?xi32>";
    detects_division_by_zero: Undefined at "arith.divui" in "arith.divui %c1, %c0 : index";
    detects_write_behind_restrict_tensor: RestrictViolation at "tensor.extract" in
        "%t = bufferization.to_tensor %a restrict : memref<4xi32> to tensor<4xi32>
         memref.store %x, %a[%c0] : memref<4xi32>
         tensor.extract %t[%c0] : tensor<4xi32>";
    detects_free_before_gpu_wait: UseAfterFree at "gpu.memset" in
        "%t = gpu.memset async %a, %x : memref<4xi32>, i32
         memref.dealloc %a : memref<4xi32>
         gpu.wait [%t]";
    detects_free_before_dma_wait: UseAfterFree at "memref.dma_start" in
        "%b = memref.alloca() : memref<4xi32, 1>
         %tag = memref.alloca() : memref<1xi32>
         memref.dma_start %a[%c0], %b[%c0], %c4, %tag[%c0] : memref<4xi32>, memref<4xi32, 1>, memref<1xi32>
         memref.dealloc %a : memref<4xi32>
         memref.dma_wait %tag[%c0], %c4 : memref<1xi32>";
    detects_dangling_address: UseAfterFree at "func.call" in
        "%p = memref.extract_aligned_pointer_as_index %a : memref<4xi32> -> index
         memref.dealloc %a : memref<4xi32>
         func.call @memcpy(%p, %p, %c4) : (index, index, index) -> index";
    detects_infinite_loop: LimitExceeded at "scf.execute_region" in "scf.execute_region { cf.br ^again ^again: cf.br ^again }";
}

#[test]
fn counts_peak_copies_and_allocations() {
    let counters = run_body(
        "scf.forall (%i) in (4) { memref.store %x, %a[%i] : memref<4xi32> }
         scf.for %i = %c0 to %c4 step %c1 {
           %b = bufferization.clone %a : memref<4xi32> to memref<4xi32>
           memref.dealloc %b : memref<4xi32>
         }",
    );
    assert_eq!(counters, Ok(Counters { peak_bytes: 32, bytes_copied: 64, allocations: 5 }));
}

/// Checks `program` with a pipeline that has no pass, and returns the message of the failure.
fn get_failure_message(program: &str) -> String {
    Pipeline::new("none", Convention::Strict, &[]).check(program, 0).unwrap_err().message
}

#[test]
fn requires_a_separate_allocation_for_each_result() {
    let returns_twice = "func.func @main() -> (memref<0xi32>, memref<0xi32>) {
        %a = memref.alloc() : memref<0xi32>
        return %a, %a : memref<0xi32>, memref<0xi32>
    }";
    let returns_argument = "func.func @main(%a: memref<i32>) -> memref<i32> { return %a : memref<i32> }";
    for program in [returns_twice, returns_argument] {
        assert_eq!(get_failure_message(program), "a result is not a separate heap allocation");
    }
}

#[test]
fn detects_remaining_tensor() {
    let program = "func.func @main(%a: tensor<i32>) -> tensor<i32> { return %a : tensor<i32> }";
    assert_eq!(get_failure_message(program), "a tensor remains after bufferization");
}

#[test]
fn detects_dropped_materialization() {
    let program = "func.func @main(%m: memref<i32>, %x: tensor<i32>) {
        %t = bufferization.to_tensor %m restrict writable : memref<i32> to tensor<i32>
        bufferization.materialize_in_destination %x in %t : (tensor<i32>, tensor<i32>) -> tensor<i32>
        return
    }";
    let check_body = |body: &str| {
        let output = format!("func.func @main(%m: memref<i32>, %x: memref<i32>) {{ {body} return }}");
        check_output(program, &output, Convention::Strict)
    };
    assert!(check_body("memref.copy %x, %m : memref<i32> to memref<i32>").is_ok());
    assert_eq!(check_body("").unwrap_err().message, "a result is wrong");
}

#[test]
fn detects_changed_memory_space() {
    let create_program = |ty: &str| {
        format!(
            "func.func @main(%x: i32) {{
               %m = memref.alloca() : {ty}
               memref.store %x, %m[] : {ty}
               %y = memref.load %m[] : {ty}
               vector.print %y : i32
               return
             }}"
        )
    };
    let program = create_program("memref<i32, 3>");
    assert!(check_output(&program, &program, Convention::Strict).is_ok());
    let failure = check_output(&program, &create_program("memref<i32>"), Convention::Strict).unwrap_err();
    assert_eq!(failure.message, "a printed value is wrong");
}
