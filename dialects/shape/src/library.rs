//! Functions that compute the shapes of other ops' results.

use tenure_ir::function::{self, Dictionaries, FunctionTypeAttr};

tenure_ir::ops! {
    /// A scope of shape functions, and which op each is for.
    FunctionLibraryOp = "shape.function_library" {
        properties { sym_name: SymbolName, sym_visibility: Option<Str>, mapping: Dictionary }
        regions { body: OptionalBlock }
        traits: ISOLATED | NO_TERMINATOR | SYMBOL | SYMBOL_TABLE | AFFINE_SCOPE,
        format: "$sym_name @attributes @body mapping $mapping",
        directives: &[tenure_ir::builtin::BLOCK_BODY],
        default_dialect: "shape",
    }

    /// Defines or declares a shape function.
    FuncOp = "shape.func" {
        properties {
            sym_name: SymbolName, function_type: FunctionTypeAttr, sym_visibility: Option<Str>,
            arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        regions { body: AnyBlocks }
        traits: SYMBOL | FUNCTION | ISOLATED | ALLOCATION_SCOPE | AFFINE_SCOPE,
        format: "@visibility $sym_name@prototype @attributes @body",
        directives: function::DIRECTIVES,
        default_dialect: "shape",
        verify: function::verify,
    }

    /// Leaves a `shape.func` with its results.
    ReturnOp = "shape.return" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | RETURN_LIKE | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["shape.func"],
        verify: function::verify_return,
    }
}
