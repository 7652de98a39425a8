//! The format in which a host compiler exchanges modules with Tenure.

use tenure::core::RegistryBuilder;
use tenure::host::format::NodeKind;
use tenure::host::{EncodedModule, NodeIndices, decode, encode};
use tenure::ir::text::{ParseOptions, PrintOptions};
use tenure::ir::{Context, Module, Result, Source};

/// Has implied regions, operand groups, successors, a forward use, and an op of an unknown dialect.
const PROGRAM: &str = r#"
module @named attributes {acme.values = [1.5 : f16, "text", @a::@b, array<i32: -1>, unit]} {
  func.func @main(%a: tensor<4x4xf32>, %m: memref<?xf32, strided<[?], offset: ?>, 1>, %u: tensor<*xi1>) -> tensor<2x2xf32> {
    cf.br ^definition
  ^use:
    %slice = tensor.extract_slice %second[0, 1] [2, 2] [1, 1] : tensor<4x4xf32> to tensor<2x2xf32>
    return %slice : tensor<2x2xf32>
  ^definition:
    %first = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
    %second = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%first : tensor<4x4xf32>) -> tensor<4x4xf32>
    %handle = "acme.open"() <{mode = dense<[1, 2]> : vector<2xi8>}> : () -> !acme.handle
    cf.br ^use
  }
}"#;

fn parse_program(ctx: &Context) -> Module<'_> {
    let options = ParseOptions { allow_unregistered: true, ..Default::default() };
    Module::parse(ctx, &Source::new("program.mlir", PROGRAM), &options).unwrap()
}

fn encode_program() -> EncodedModule<'static> {
    encode(&parse_program(&Context::new()), NodeIndices::default()).unwrap()
}

fn decode_module<'c>(ctx: &'c Context, encoded: &EncodedModule) -> Result<(Module<'c>, NodeIndices)> {
    decode(ctx, encoded, &[], &mut RegistryBuilder::default())
}

#[test]
fn decoding_in_another_context_restores_the_module() {
    let print_generic =
        |module: &Module| module.print(PrintOptions { generic: true, ..Default::default() }).to_string();
    let ctx = Context::new();
    let (decoded, _) = decode_module(&ctx, &encode_program()).unwrap();
    assert_eq!(print_generic(&decoded), print_generic(&parse_program(&Context::new())));
}

#[test]
fn an_output_has_nodes_only_for_what_is_new() {
    let ctx = Context::new();
    let (mut module, indices) = decode_module(&ctx, &encode_program()).unwrap();
    let function = module.first_op(module.body()).unwrap();
    module.set_attribute(function, "sym_name", ctx.string_attr("renamed"));
    let output = encode(&module, indices).unwrap();
    assert_eq!(*output.strings, *b"renamed");
    assert_eq!(output.nodes[..4], [NodeKind::String as i64, 2, 0, 7]);
}

#[test]
fn truncated_arrays_are_errors() {
    let encoded = encode_program();
    let ctx = Context::new();
    for length in 0..encoded.ops.len() {
        let truncated = EncodedModule { ops: encoded.ops[..length].into(), ..encoded.clone() };
        assert!(decode_module(&ctx, &truncated).is_err(), "{length} words of ops");
    }
    for length in 0..encoded.nodes.len() {
        let truncated = EncodedModule { nodes: encoded.nodes[..length].into(), ..encoded.clone() };
        assert!(decode_module(&ctx, &truncated).is_err(), "{length} words of nodes");
    }
}

/// A changed word may also be valid, as a location is, so most of the property is that nothing panics.
#[test]
fn corrupt_words_do_not_panic() {
    let encoded = encode_program();
    let ctx = Context::new();
    let mut error_count = 0;
    for word in [0, 1, -1, i64::MAX] {
        for index in 0..encoded.ops.len() {
            let mut corrupt = encoded.clone();
            corrupt.ops.to_mut()[index] = word as u32;
            error_count += usize::from(decode_module(&ctx, &corrupt).is_err());
        }
        for index in 0..encoded.nodes.len() {
            let mut corrupt = encoded.clone();
            corrupt.nodes.to_mut()[index] = word;
            error_count += usize::from(decode_module(&ctx, &corrupt).is_err());
        }
    }
    assert!(error_count > encoded.ops.len() + encoded.nodes.len());
}
