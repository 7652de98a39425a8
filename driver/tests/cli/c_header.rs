//! `--emit-c-header`. The wrappers are compiled by `cc`, and call entry points that are written in C here.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::process::Command;

use tempfile::TempDir;

use crate::{expect_failure, expect_success};

/// Returns the header, after running it with `c_source` as C and compiling it as C++.
fn run_with_header(pass: &str, input: &str, c_source: &str) -> String {
    let directory = TempDir::new().unwrap();
    let header = directory.path().join("model.h");
    let (output, _) = expect_success(&[pass, "--emit-c-header", header.to_str().unwrap()], input);
    assert!(output.contains("llvm.emit_c_interface"), "{output}");
    let includes = "#include <assert.h>\n#include \"model.h\"\n";
    fs::write(directory.path().join("main.c"), [includes, c_source].concat()).unwrap();
    fs::write(directory.path().join("main.cpp"), includes).unwrap();
    let header = fs::read_to_string(header).unwrap();
    for command_line in [
        "cc -std=c99 -pedantic -Wall -Wextra -Werror main.c -o main",
        "c++ -std=c++11 -pedantic -Wall -Wextra -Werror -fsyntax-only main.cpp",
        "env ./main",
    ] {
        let words: Vec<_> = command_line.split(' ').collect();
        let output = match Command::new(words[0]).args(&words[1..]).current_dir(&directory).output() {
            // Building the workspace needs a C compiler, but no C++ compiler.
            Err(error) if words[0] == "c++" && error.kind() == ErrorKind::NotFound => {
                // The test harness would capture `eprintln!`.
                io::stderr()
                    .write_all(b"skipped: the header is not compiled as C++, since 'c++' is not installed\n")
                    .unwrap();
                continue;
            }
            result => result.unwrap(),
        };
        assert!(output.status.success(), "{}\n{header}", String::from_utf8_lossy(&output.stderr));
    }
    header
}

#[test]
fn heap_wrapper_builds_descriptors_and_unpacks_results() {
    let input = "
        func.func @f(%a: tensor<2x?x3xf32>, %w: tensor<i8> {bufferization.writable = true}, %c: i1)
            -> (tensor<2x?x3xf32>, tensor<i8>, i1) {
          return %a, %w, %c : tensor<2x?x3xf32>, tensor<i8>, i1
        }
        func.func @stride(%m: memref<4xi32, strided<[?], offset: 2>>) -> f64 {
          %zero = arith.constant 0.0 : f64
          return %zero : f64
        }
        func.func private @hidden() { return }";
    let c_source = "
        static float block[64];
        void _mlir_ciface_f(tenure_f_descriptors *out, TenureMemRef3D *a, TenureMemRef0D *w, uint8_t c) {
          assert(a->offset == 0 && a->sizes[0] == 2 && a->sizes[1] == 5 && a->sizes[2] == 3);
          assert(a->strides[0] == 15 && a->strides[1] == 3 && a->strides[2] == 1 && c == 1);
          out->result0 = *a;
          out->result0.allocation = block;
          out->result0.data = block + 16;
          out->result1 = *w;
          out->result2 = 0xFE;
        }
        double _mlir_ciface_stride(TenureMemRef1D *m) { return (double)(10 * m->strides[0] + m->offset); }
        int main(void) {
          const float a[30] = {0};
          int8_t w = 0;
          tenure_f_results results = tenure_f(a, 5, &w, true);
          assert(results.result0 == block + 16 && results.result0_allocation == block);
          assert(results.result0_size1 == 5 && results.result1 == &w && !results.result2);
          assert(tenure_stride(NULL, 7).result0 == 72.0);
        }";
    let header = run_with_header("--bufferize", input, c_source);
    assert!(
        header.contains("tenure_f(const float *arg0, int64_t arg0_size1, int8_t *arg1, bool arg2)"),
        "{header}"
    );
    assert!(
        header.contains("free(result0_allocation)") && !header.contains("result1_allocation"),
        "{header}"
    );
    assert!(!header.contains("hidden"), "{header}");
}

#[test]
fn workspace_wrapper_takes_sizes_from_sizes_function() {
    let input = "
        func.func @f(%cache: tensor<8xf32>, %a: tensor<?x4xf32>) -> (tensor<8xf32>, tensor<?x4xf32>) {
          return %cache, %a : tensor<8xf32>, tensor<?x4xf32>
        }";
    let c_source = "
        void _mlir_ciface_f_sizes(tenure_f_sizes_descriptors *out, TenureMemRef1D *cache, TenureMemRef2D *a) {
          assert(cache->sizes[0] == 8);
          out->result0 = 64;
          out->result1 = a->sizes[0] + 1;
        }
        void _mlir_ciface_f(TenureMemRef1D *cache, TenureMemRef2D *a, TenureMemRef2D *out, TenureMemRef1D *workspace) {
          assert(a->sizes[0] == 2 && out->sizes[0] == 3 && out->strides[0] == 4 && workspace->data == cache->data);
          *(float *)out->data = 5;
        }
        int main(void) {
          float cache[8] = {0}, a[8] = {0}, out[12] = {0};
          tenure_f_sizes_results sizes = tenure_f_sizes(2);
          assert(sizes.workspace_bytes == 64 && sizes.out1_size0 == 3 && tenure_f_WORKSPACE_ALIGNMENT == 64);
          tenure_f(cache, a, 2, out, cache);
          assert(out[0] == 5);
        }";
    let header = run_with_header("--bufferize=workspace writable-arguments=0", input, c_source);
    assert!(header.contains("holds result 0 after the call"), "{header}");
}

#[test]
fn symbol_names_stay_text() {
    let input = r#"
        func.func @"a*/ b??/"() { return }
        func.func @a___b___() { return }"#;
    let c_source = "
        static int call_count;
        void tenure_a___b____entry_point(void) { call_count += 1; }
        void _mlir_ciface_a___b___(void) { call_count += 10; }
        int main(void) {
          tenure_a___b___();
          tenure_a___b____1();
          assert(call_count == 11);
        }";
    run_with_header("--bufferize", input, c_source);
}

#[test]
fn type_without_c_equivalent_is_a_located_error() {
    let input = "\nfunc.func @f(%t: tensor<4xf32>) { return }";
    let errors = expect_failure(&["--emit-c-header=/dev/null"], input);
    assert!(
        errors.contains(":2:1: error: ") && errors.contains("'arg0' has type 'tensor<4xf32>'"),
        "{errors}"
    );
}
