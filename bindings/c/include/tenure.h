// libtenure: MLIR's bufferization as a C library.
//
// Every function is thread-safe. No function keeps a pointer to its arguments after it returns.
// The caller owns each TenureOutput, with all that it points to, until tenure_free_output.
//
// Generated from the Rust sources by `UPDATE_EXPECT=1 cargo test --package tenure-c`. Do not edit.

#ifndef TENURE_H
#define TENURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The severity of a diagnostic.
enum TenureSeverity
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The compilation failed.
  TenureSeverity_Error,
  // The output is correct, but a pass could not do what was requested.
  TenureSeverity_Warning,
  // Information that was requested.
  TenureSeverity_Remark,
  // An addition to the last diagnostic of another severity.
  TenureSeverity_Note,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureSeverity TenureSeverity;
#else
typedef uint32_t TenureSeverity;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The kind of a node: a type, an attribute or an op header.
//
// The array `nodes` is a sequence of records `kind, field_count, fields...`. A node's index is its position in
// that sequence; the nodes of an output are numbered after those of its input, and may refer to them. A field that
// names a type, an attribute or a string holds the index of an earlier node. `field?` may be -1 for none. `text` is
// two fields: an offset into the array `strings`, and a length. A dynamic size, stride or offset is `INT64_MIN`.
enum TenureNodeKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // `text`: any type without a kind of its own, in MLIR syntax.
  TenureNodeKind_TypeText,
  // `element_type, encoding?, sizes...`
  TenureNodeKind_TensorType,
  // `element_type`
  TenureNodeKind_UnrankedTensorType,
  // `element_type, layout?, memory_space?, sizes...`
  TenureNodeKind_MemRefType,
  // `element_type, memory_space?`
  TenureNodeKind_UnrankedMemRefType,
  // `input_count, input_types..., result_types...`
  TenureNodeKind_FunctionType,
  // `text, type?`: any attribute without a kind of its own, in MLIR syntax without the trailing `: type`.
  TenureNodeKind_AttributeText,
  // `text`: a string attribute.
  TenureNodeKind_String,
  // `type, value`: an integer attribute of at most 64 bits.
  TenureNodeKind_Integer,
  // `type`: a type attribute.
  TenureNodeKind_TypeAttribute,
  // `attributes...`
  TenureNodeKind_Array,
  // `(name_string, attribute)...`
  TenureNodeKind_Dictionary,
  // `root_string, nested_strings...`
  TenureNodeKind_SymbolRef,
  // `values...`
  TenureNodeKind_I32Array,
  // `values...`
  TenureNodeKind_I64Array,
  // `offset, strides...`
  TenureNodeKind_StridedLayout,
  // `shaped_type`: elements that stay in the host, such as weights. Only an input has this kind.
  TenureNodeKind_OpaqueElements,
  // `type?`: any other attribute that stays in the host. Only an input has this kind.
  TenureNodeKind_OpaqueAttribute,
  // `name_string, properties?, attribute_dictionary?, summary?`: the part of an op that many ops share. The
  // properties are those of the generic form. A summary is used only if no linked dialect declares the op.
  TenureNodeKind_OpHeader,
  // `handle, op_flags, operand_count, operand_flags..., (result_kind, operand_index)...`: what the host knows
  // about an op. Tenure merges no ops whose handles differ. Only an input has this kind.
  TenureNodeKind_OpSummary,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureNodeKind TenureNodeKind;
#else
typedef uint32_t TenureNodeKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A special value in the array `ops`, which has this grammar:
//
// ```text
// module = header location op_count op...
// op     = header location operand_count value_id... successor_count block_index...
//          result_count (value_id type)... region_count region...
// region = block_count block...
// block  = argument_count (value_id type location)... op_count op...
// ```
//
// A header and a type are node indices. A location is any number that the host chooses, and is copied to the ops
// that replace an op and to diagnostics. A value id may be used before its definition. An output may define an id
// again after its last use.
enum TenureSentinel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The location of something that has none of its own.
  TenureSentinel_NoLocation = 2147483647,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureSentinel TenureSentinel;
#else
typedef uint32_t TenureSentinel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A bit of `op_flags` in an op summary.
enum TenureOpFlag
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The op ends a block.
  TenureOpFlag_Terminator = (1 << 0),
  // Its regions use no value from outside.
  TenureOpFlag_Isolated = (1 << 1),
  // In its regions, a value may be used before its definition.
  TenureOpFlag_GraphRegions = (1 << 2),
  // Its blocks need no terminator.
  TenureOpFlag_NoTerminator = (1 << 3),
  // It defines a symbol.
  TenureOpFlag_Symbol = (1 << 4),
  // Its block is a symbol table.
  TenureOpFlag_SymbolTable = (1 << 5),
  // The values that are defined directly in its regions are affine symbols.
  TenureOpFlag_AffineScope = (1 << 6),
  // Stack buffers that are allocated in its regions are released when the region exits.
  TenureOpFlag_AllocationScope = (1 << 7),
  // It has the effects of the ops in its regions.
  TenureOpFlag_RecursiveEffects = (1 << 8),
  // The summary lists all of its own effects.
  TenureOpFlag_KnownEffects = (1 << 9),
  // It is defined for all operand values.
  TenureOpFlag_Speculatable = (1 << 10),
  // It reads something other than its operands.
  TenureOpFlag_ReadsOtherMemory = (1 << 11),
  // It writes something other than its operands.
  TenureOpFlag_WritesOtherMemory = (1 << 12),
  // The summary covers all of its tensors. The output has the same op on buffers, without the results whose
  // kind is `Destination`.
  TenureOpFlag_Bufferizable = (1 << 13),
  // A result that is not a memref may hold the address of a memref operand.
  TenureOpFlag_MayCapture = (1 << 14),
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureOpFlag TenureOpFlag;
#else
typedef uint32_t TenureOpFlag;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A bit of `operand_flags` in an op summary: an access to a tensor or memref operand.
enum TenureOperandFlag
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The op reads its elements.
  TenureOperandFlag_Read = (1 << 0),
  // The op writes its elements: all of them, unless it also reads them.
  TenureOperandFlag_Write = (1 << 1),
  // The op frees it.
  TenureOperandFlag_Free = (1 << 2),
  // At each position, the op reads all operands with this flag before it writes any.
  TenureOperandFlag_Elementwise = (1 << 3),
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureOperandFlag TenureOperandFlag;
#else
typedef uint32_t TenureOperandFlag;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The `result_kind` in an op summary: the memory that a tensor or memref result refers to.
enum TenureResultKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The result is neither a tensor nor a memref, or its memory is unknown.
  TenureResultKind_Unknown,
  // The operand at `operand_index`, which the op writes.
  TenureResultKind_Destination,
  // All or part of the operand at `operand_index`.
  TenureResultKind_View,
  // A new buffer that `memref.dealloc` can free.
  TenureResultKind_HeapAllocation,
  // A new buffer on the stack.
  TenureResultKind_StackAllocation,
  // Memory that must be neither written nor freed.
  TenureResultKind_ReadOnly,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum TenureResultKind TenureResultKind;
#else
typedef uint32_t TenureResultKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// UTF-8 text. In a `TenureOutput`, `data` is never null, and `data[length]` is NUL.
typedef struct TenureText {
  // The bytes.
  const char *data;
  // The number of bytes.
  size_t length;
} TenureText;

// A `builtin.module` as flat arrays. `TenureNodeKind` and `TenureSentinel` specify their contents.
typedef struct TenureEncodedModule {
  // The types, attributes and op headers.
  const int64_t *nodes;
  // The number of words in `nodes`.
  size_t nodes_length;
  // The ops.
  const uint32_t *ops;
  // The number of words in `ops`.
  size_t ops_length;
  // The bytes of the strings that nodes refer to.
  const char *strings;
  // The number of bytes in `strings`.
  size_t strings_length;
  // An upper bound on the value ids in `ops`.
  uint32_t value_count;
} TenureEncodedModule;

// A message with its location.
typedef struct TenureDiagnostic {
  // The severity.
  TenureSeverity severity;
  // The message, without its location.
  struct TenureText message;
  // The name of the input text or of the model file that the message refers to; otherwise empty.
  struct TenureText file_name;
  // The line in that file, from 1; zero if there is none.
  uint32_t line;
  // The column in bytes, from 1; zero if there is none.
  uint32_t column;
  // A location of the encoded input, or `TenureSentinel_NoLocation`.
  uint32_t location;
} TenureDiagnostic;

// The totals of one function in the memory report. Dynamic sizes count as zero; the JSON has their expressions.
typedef struct TenureFunctionMemory {
  // The name of the function.
  struct TenureText name;
  // The maximum number of bytes that it has allocated at once.
  uint64_t peak_bytes;
  // The number of bytes that one call copies.
  uint64_t copied_bytes;
  // The number of heap allocations in one call.
  uint64_t allocation_count;
  // Whether the totals depend on no dynamic size, trip count or branch.
  bool is_exact;
} TenureFunctionMemory;

// The result of a compilation. It is read-only, and valid until `tenure_free_output`.
typedef struct TenureOutput {
  // If false, the diagnostics contain an error, and all other members are empty.
  bool succeeded;
  // The module that `tenure_compile_text` produced.
  struct TenureText text;
  // The module that `tenure_compile_module` produced.
  struct TenureEncodedModule module;
  // The errors, warnings and remarks, each followed by its notes.
  const struct TenureDiagnostic *diagnostics;
  // The number of diagnostics.
  size_t diagnostic_count;
  // The totals of the memory report, if it was requested.
  const struct TenureFunctionMemory *functions;
  // The number of functions.
  size_t function_count;
  // The complete memory report in the JSON format of `--memory-report`, if it was requested.
  struct TenureText memory_report_json;
} TenureOutput;

// The options of a compilation. A zeroed structure selects the defaults, and so does a null pointer.
typedef struct TenureOptions {
  // A pass pipeline in the syntax of `--pass-pipeline`, such as "bufferize{writable-arguments=all},cse". The
  // outermost anchor may be omitted. Null means "bufferize".
  const char *pipeline;
  // The paths of model files, or the names of built-in ones. May be null if the count is zero.
  const char *const *model_files;
  // The number of model files.
  size_t model_file_count;
  // The release of MLIR whose syntax to print: 22 or 24. Zero means 22.
  uint32_t mlir_version;
  // Whether to report a remark for each copy in the output.
  bool explain;
  // Whether to produce the memory report.
  bool memory_report;
  // Whether text may contain generic ops of unknown dialects. A model file implies it.
  bool allow_unregistered_dialects;
  // Whether to print text in generic form.
  bool print_generic;
  // Whether to print locations.
  bool print_locations;
} TenureOptions;

// An option of a pass. Its texts are static, and not NUL-terminated.
typedef struct TenurePassOption {
  // The name.
  struct TenureText name;
  // A description in one sentence.
  struct TenureText summary;
  // The value when the option is not given.
  struct TenureText default_value;
  // Whether the value is `true` or `false`.
  bool is_flag;
} TenurePassOption;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Parses MLIR text, runs `options->pipeline` on it, and prints the result into the output's `text`.
//
// `file_name` is the name in diagnostics and locations, and may be null. The return value is never null.
//
// # Safety
// `options` is null or valid, `file_name` is null or NUL-terminated, and `text` points to `length` bytes.
struct TenureOutput *tenure_compile_text(const struct TenureOptions *options,
                                         const char *file_name,
                                         const char *text,
                                         size_t length);

// Runs `options->pipeline` on an encoded module, and encodes the result into the output's `module`.
//
// The return value is never null.
//
// # Safety
// `options` and `module` are null or valid.
struct TenureOutput *tenure_compile_module(const struct TenureOptions *options,
                                           const struct TenureEncodedModule *module);

// Frees an output and all that it points to. Does nothing for null.
//
// # Safety
// `output` is null, or was returned by this library and has not been freed.
void tenure_free_output(struct TenureOutput *output);

// Returns whether Tenure declares the op with this full name. Any other op needs a summary or a model file.
//
// # Safety
// `name` points to `length` bytes.
bool tenure_has_op(const char *name, size_t length);

// Returns whether Tenure has the dialect with this namespace. Attributes of any other dialect can be opaque.
//
// # Safety
// `name` points to `length` bytes.
bool tenure_has_dialect(const char *name, size_t length);

// Stores the option at `index` of the pass `pass_name` in `*option`. Returns false if there is no such option.
//
// # Safety
// `pass_name` is NUL-terminated, and `option` is writable.
bool tenure_get_pass_option(const char *pass_name,
                            size_t index,
                            struct TenurePassOption *option);

// Returns the version of the library, such as "0.1.0", as a static NUL-terminated string.
const char *tenure_get_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* TENURE_H */
