//! Functions whose ops run in order, and graphs whose ops run as their operands allow.

use tenure_ir::function::{self, Dictionaries, FunctionTypeAttr};

tenure_ir::ops! {
    /// Defines or declares a function.
    FuncOp = "ml_program.func" {
        properties {
            sym_name: SymbolName, function_type: FunctionTypeAttr, sym_visibility: Option<Str>,
            arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        regions { body: AnyBlocks }
        traits: SYMBOL | FUNCTION | ISOLATED,
        format: "@visibility $sym_name@prototype @attributes @body",
        directives: function::DIRECTIVES,
        verify: function::verify,
    }

    /// Leaves an `ml_program.func` with its results.
    ReturnOp = "ml_program.return" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | RETURN_LIKE | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["ml_program.func"],
        verify: function::verify_return,
    }

    /// Defines or declares a graph.
    SubgraphOp = "ml_program.subgraph" {
        properties {
            sym_name: SymbolName, function_type: FunctionTypeAttr, sym_visibility: Option<Str>,
            arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
        }
        regions { body: OptionalBlock }
        traits: SYMBOL | FUNCTION | ISOLATED | GRAPH_REGIONS,
        format: "@visibility $sym_name@prototype @attributes @body",
        directives: function::DIRECTIVES,
        verify: function::verify,
    }

    /// Names the results of an `ml_program.subgraph`.
    OutputOp = "ml_program.output" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | RETURN_LIKE | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["ml_program.subgraph"],
        verify: function::verify_return,
    }
}
