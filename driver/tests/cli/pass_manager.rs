//! Pipelines, anchors and instrumentation.

use crate::{expect_failure, expect_success};

const INSERT: &str = "
    func.func @insert(%t: tensor<4xf32>, %i: index, %x: f32) -> tensor<4xf32> {
      %new = tensor.insert %x into %t[%i] : tensor<4xf32>
      return %new : tensor<4xf32>
    }";

/// Each function has a dead constant, whose value identifies it.
const NESTED: &str = "
    module @inner {
      func.func @a() { %0 = arith.constant 1 : i8  return }
    }
    func.func @b() { %0 = arith.constant 2 : i8  return }
    module {
      module { func.func @c() { %0 = arith.constant 3 : i8  return } }
    }
    func.func @d() { return }";

#[test]
fn passes_run_in_command_line_order() {
    let pipeline = "builtin.module(test-append{word=b}, func.func(test-append{word={c, d}}), test-append)";
    let (output, _) =
        expect_success(&["-test-append=word=a", "--pass-pipeline", pipeline, "--test-append=word=e"], INSERT);
    assert!(output.contains(r#"test.log = "abc, dxe""#), "{output}");
}

#[test]
fn anchors_select_nested_ops() {
    let (unchanged, _) = expect_success(&[], NESTED);
    for (pipeline, erased_values) in [
        ("builtin.module(cse)", &[1, 2, 3][..]),
        ("builtin.module(func.func(cse))", &[2]),
        ("func.func(cse)", &[2]),
        ("builtin.module(builtin.module(cse))", &[1, 3]),
        ("builtin.module(builtin.module(func.func(cse)))", &[1]),
        ("builtin.module(any(any(func.func(cse))))", &[3]),
        ("builtin.module(any(cse))", &[1, 2, 3]),
        ("builtin.module(gpu.module(cse))", &[]),
    ] {
        let is_erased =
            |line: &str| erased_values.iter().any(|value| line.contains(&format!("constant {value}")));
        let expected: String = unchanged.split_inclusive('\n').filter(|line| !is_erased(line)).collect();
        assert_eq!(expect_success(&["--pass-pipeline", pipeline], NESTED).0, expected, "{pipeline}");
    }
}

#[test]
fn dumped_pipeline_is_equivalent_to_bufferize() {
    for flag in ["--bufferize", "--bufferize=workspace writable-arguments=0"] {
        let (expected, pipeline) = expect_success(&[flag, "--dump-pass-pipeline"], INSERT);
        assert!(pipeline.contains("bufferize-tensors, "), "{pipeline}");
        assert_eq!(expect_success(&["--pass-pipeline", &pipeline], INSERT).0, expected);
    }
}

#[test]
fn instrumentation_reports_each_step_of_bufferize() {
    let (_, errors) = expect_success(&["--bufferize", "--mlir-print-ir-after-all", "--mlir-timing"], INSERT);
    for step in ["optimize-tensor-memory", "bufferize-tensors", "deallocate-buffers"] {
        assert!(errors.contains(&format!("IR Dump After {step} ")), "{errors}");
        assert!(errors.contains(&format!("%)  {step}\n")), "{errors}");
    }
}

#[test]
fn print_ir_after_selects_one_pass() {
    let (output, errors) = expect_success(&["--bufferize", "--cse", "--mlir-print-ir-after=cse"], INSERT);
    assert_eq!(errors, format!("// -----// IR Dump After cse //----- //\n{output}\n"));
}

#[test]
fn print_ir_after_failure_dumps_generic_form() {
    let flags = ["--cse", "--test-corrupt", "--verify-each", "--mlir-print-ir-after-failure"];
    let errors = expect_failure(&flags, "");
    assert!(
        errors.starts_with("// -----// IR Dump After test-corrupt Failed //----- //\n\"builtin.module\""),
        "{errors}"
    );
    assert!(errors.contains("the output of '--test-corrupt' does not verify"), "{errors}");
}

#[test]
fn statistics_are_reported_per_pass() {
    let (_, errors) = expect_success(&["--mlir-pass-statistics", "--test-append", "--test-append"], "");
    assert_eq!(errors, "test-append\n  (S) 1 num-words\n".repeat(2));
}

#[test]
fn writable_arguments_are_updated_in_place() {
    assert!(expect_success(&["--bufferize"], INSERT).0.contains("memref.copy"));
    for flag in ["--bufferize=writable-arguments=all", "--bufferize=writable-arguments=0"] {
        let (output, _) = expect_success(&[flag], INSERT);
        assert!(!output.contains("memref.copy") && output.contains("tenure.aliases = 0"), "{output}");
    }
}

#[test]
fn writable_arguments_rejects_invalid_indices() {
    let errors = expect_failure(&["--bufferize=writable-arguments=0,1"], INSERT);
    assert!(errors.contains(":2:5: error: ") && errors.contains("a tensor as argument #1"), "{errors}");
    assert!(expect_failure(&["--bufferize=writable-arguments=first"], INSERT).contains("expected 'all' or"));
}
