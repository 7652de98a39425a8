// Bufferizes a function with libtenure, and prints the result, the remarks and the memory totals.

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "tenure.h"

static const char program[] = //
    "func.func @set(%t: tensor<8xf32>, %i: index, %x: f32) -> tensor<8xf32> {\n"
    "  %r = tensor.insert %x into %t[%i] : tensor<8xf32>\n"
    "  return %r : tensor<8xf32>\n"
    "}\n";

int main(void) {
  TenureOptions options = {.pipeline = "bufferize", .explain = true, .memory_report = true};
  TenureOutput *output = tenure_compile_text(&options, "set.mlir", program, strlen(program));

  for (size_t index = 0; index < output->diagnostic_count; index++) {
    const TenureDiagnostic *diagnostic = &output->diagnostics[index];
    printf("%s:%" PRIu32 ":%" PRIu32 ": %s\n", diagnostic->file_name.data, diagnostic->line,
           diagnostic->column, diagnostic->message.data);
  }
  fputs(output->text.data, stdout);
  for (size_t index = 0; index < output->function_count; index++) {
    const TenureFunctionMemory *function = &output->functions[index];
    printf("@%s: peak %" PRIu64 " bytes, copied %" PRIu64 " bytes\n", function->name.data,
           function->peak_bytes, function->copied_bytes);
  }

  int exit_status = output->succeeded ? 0 : 1;
  tenure_free_output(output);
  return exit_status;
}
