// Tests of libtenure from C. bindings/c/test.sh runs them under valgrind.

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <string.h>

#include "tenure.h"

static const char identity[] = //
    "func.func @identity(%t: tensor<8xf32>) -> tensor<8xf32> {\n"
    "  return %t : tensor<8xf32>\n"
    "}\n";

static TenureOutput *compile_text(TenureOptions options, const char *text) {
  return tenure_compile_text(&options, "input.mlir", text, strlen(text));
}

static bool contains_text(TenureText text, const char *expected) {
  assert(strlen(text.data) == text.length);
  return strstr(text.data, expected) != NULL;
}

// Checks that `output` has only an error with this message, and frees it.
static void expect_error(TenureOutput *output, const char *expected) {
  assert(!output->succeeded && output->text.length == 0 && output->module.ops_length == 0);
  assert(output->diagnostics[0].severity == TenureSeverity_Error);
  assert(contains_text(output->diagnostics[0].message, expected));
  tenure_free_output(output);
}

static void test_null_arguments(void) {
  TenureOutput *output = tenure_compile_text(NULL, NULL, identity, strlen(identity));
  assert(output->succeeded && contains_text(output->text, "memref.copy"));
  assert(output->diagnostic_count == 0 && output->function_count == 0);
  tenure_free_output(output);
  tenure_free_output(NULL);
  expect_error(tenure_compile_module(NULL, NULL), "malformed encoded module");
}

static void test_reports(void) {
  TenureOutput *output = compile_text((TenureOptions){.explain = true, .memory_report = true}, identity);
  assert(output->diagnostics[0].severity == TenureSeverity_Remark && output->diagnostics[0].line == 2);
  assert(output->function_count == 1 && contains_text(output->functions[0].name, "identity"));
  assert(output->functions[0].copied_bytes == 32 && output->functions[0].allocation_count == 1);
  assert(contains_text(output->memory_report_json, "\"copied_bytes\":32"));
  tenure_free_output(output);
}

static void test_errors(void) {
  TenureOutput *output = compile_text((TenureOptions){0}, "\n%0 = arith.negf %x : f32");
  assert(contains_text(output->diagnostics[0].file_name, "input.mlir"));
  assert(output->diagnostics[0].line == 2 && output->diagnostics[0].column == 17);
  expect_error(output, "%x");
  expect_error(compile_text((TenureOptions){.pipeline = "bufferise"}, identity), "unknown pass 'bufferise'");
}

static void test_mlir_version(void) {
  const char *allocation = "func.func @f() -> memref<f32> {\n"
                           "  %m = memref.alloc() {alignment = 16} : memref<f32>\n"
                           "  return %m : memref<f32>\n"
                           "}";
  TenureOutput *output = compile_text((TenureOptions){.mlir_version = 24}, allocation);
  assert(contains_text(output->text, "memref.alloc() alignment = 16"));
  tenure_free_output(output);
  expect_error(compile_text((TenureOptions){.mlir_version = 23}, allocation), "unsupported MLIR version");
}

static void test_model_file(void) {
  const char *model_files[] = {"iree_linalg_ext"};
  TenureOptions options = {.model_files = model_files, .model_file_count = 1, .print_generic = true};
  TenureOutput *output =
      compile_text(options, "func.func @f(%t: tensor<8xf32>) -> tensor<8xf32> {\n"
                            "  %r = \"iree_linalg_ext.scatter\"(%t) : (tensor<8xf32>) -> tensor<8xf32>\n"
                            "  return %r : tensor<8xf32>\n"
                            "}");
  assert(contains_text(output->text, "(memref<8xf32>) -> ()") &&
         contains_text(output->text, "\"memref.copy\""));
  tenure_free_output(output);
}

static void test_encoded_module(void) {
  const char strings[] = "builtin.module";
  const int64_t nodes[] = {
      TenureNodeKind_String,   2, 0,
      sizeof strings - 1, //
      TenureNodeKind_OpHeader, 4, 0, -1, -1, -1,
  };
  const uint32_t ops[] = {/*header=*/1, /*location=*/42, /*op_count=*/0};
  TenureEncodedModule module = {nodes, sizeof nodes / sizeof *nodes, ops, 3, strings, sizeof strings - 1, 0};
  TenureOutput *output = tenure_compile_module(NULL, &module);
  assert(output->succeeded && output->module.ops_length == 3 && output->module.ops[1] == 42);
  tenure_free_output(output);
}

static void test_queries(void) {
  assert(tenure_has_op("linalg.matmul", 13) && !tenure_has_op("linalg.matmul", 12));
  assert(tenure_has_dialect("ub", 2) && !tenure_has_dialect("tosa", 4));
  TenurePassOption option;
  assert(tenure_get_pass_option("bufferize", 0, &option) && option.name.length > 0);
  assert(!tenure_get_pass_option("bufferize", 100, &option));
}

static void *run_reports_test(void *unused) {
  test_reports();
  return unused;
}

static void test_threads(void) {
  enum { thread_count = 4 };
  pthread_t threads[thread_count];
  for (int index = 0; index < thread_count; index++)
    assert(pthread_create(&threads[index], NULL, run_reports_test, NULL) == 0);
  for (int index = 0; index < thread_count; index++)
    assert(pthread_join(threads[index], NULL) == 0);
}

int main(void) {
  // This is first, so that the threads also race on the library's lazy initialization.
  test_threads();
  test_null_arguments();
  test_errors();
  test_mlir_version();
  test_model_file();
  test_encoded_module();
  test_queries();
  return 0;
}
