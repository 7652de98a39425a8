//! `toy-opt` has the flags of `tenure-opt`, and toy ops get what Tenure's own ops get.

use std::io::Write;
use std::process::{Command, Stdio};

fn run_toy_opt(flags: &[&str], input: &str) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_toy-opt"));
    let mut child = command.args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn models_and_passes_are_found_at_link_time() {
    assert!(run_toy_opt(&["--help"], "").contains("--toy-pool"));
    let models = run_toy_opt(&["--list-models"], "");
    assert!(models.contains("toy.head: BufferViewFlowOpInterface, BufferizableOpInterface"), "{models}");
}

#[test]
fn view_is_updated_in_place() {
    let output = run_toy_opt(
        &["--bufferize"],
        "func.func @f(%all: tensor<4xf32> {bufferization.writable = true}, %x: tensor<2xf32>) -> tensor<4xf32> {
           %head = toy.head %all : tensor<4xf32> to tensor<2xf32>
           %sum = toy.add %x into %head : tensor<2xf32>, tensor<2xf32> -> tensor<2xf32>
           %new = tensor.insert_slice %sum into %all[0] [2] [1] : tensor<2xf32> into tensor<4xf32>
           return %new : tensor<4xf32>
         }",
    );
    assert!(output.contains("toy.add %arg1 into %0 : memref<2xf32>, memref<2xf32>\n"), "{output}");
    assert!(!output.contains("alloc") && !output.contains("copy"), "{output}");
}

#[test]
fn values_pass_through_a_fork_without_a_copy() {
    let output = run_toy_opt(
        &["--bufferize"],
        "func.func @f(%c: i1, %t: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
           %r = toy.fork %c(%t : tensor<4xf32>) -> tensor<4xf32> {
           ^entry(%a: tensor<4xf32>):
             %twice = toy.add %a into %a : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
             toy.yield %twice : tensor<4xf32>
           } else {
           ^entry(%b: tensor<4xf32>):
             toy.yield %b : tensor<4xf32>
           } join {
           ^entry(%j: tensor<4xf32>):
             %again = toy.add %j into %j : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
             toy.yield %again : tensor<4xf32>
           }
           return %r : tensor<4xf32>
         }",
    );
    assert!(!output.contains("tensor") && !output.contains("alloc") && !output.contains("copy"), "{output}");
}

#[test]
fn tensor_like_type_becomes_buffer() {
    let output = run_toy_opt(
        &["--bufferize"],
        "func.func @f(%quad: !toy.quad, %i: index) -> f32 {
           %lanes = toy.unpack %quad
           %x = tensor.extract %lanes[%i] : tensor<4xf32>
           return %x : f32
         }",
    );
    assert!(output.contains("@f(%arg0: memref<4xf32>") && output.contains("memref.load %arg0"), "{output}");
}

#[test]
fn pooled_buffer_is_freed_by_its_allocator() {
    let output = run_toy_opt(
        &["--toy-pool", "--buffer-deallocation-pipeline"],
        "func.func @f(%x: memref<4xf32>) {
           %scratch = memref.alloc() : memref<4xf32>
           memref.copy %x, %scratch : memref<4xf32> to memref<4xf32>
           toy.add %scratch into %x : memref<4xf32>, memref<4xf32>
           return
         }",
    );
    assert!(output.contains("toy.free %0") && !output.contains("memref.dealloc"), "{output}");
}

#[test]
fn memory_report_counts_copies_in_counted_loop() {
    let report = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("toy_report.json");
    run_toy_opt(
        &["--memory-report", report.to_str().unwrap()],
        "func.func @f(%x: memref<4xf32>) {
           %three = arith.constant 3 : index
           toy.repeat %three {
           ^body(%i: index):
             %copy = toy.clone %x : memref<4xf32>
             toy.free %copy : memref<4xf32>
             toy.yield
           }
           return
         }",
    );
    let report = std::fs::read_to_string(report).unwrap();
    assert!(report.contains("\"copied_bytes\": 48"), "{report}");
}
