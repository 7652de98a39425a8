//! Modules of device code, and the functions in them.

use tenure_ir::function::{self, Dictionaries, FunctionTypeAttr};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Attr, Module, Op, Result, ensure};

use crate::attributions::{self, SHARED_COUNT};

/// The attribute of a function that the host may launch.
pub(crate) const KERNEL: &str = "gpu.kernel";

/// MLIR keeps this op's name among its discardable attributes.
const NAME: Directive = Directive {
    name: "name",
    covers: &[],
    parse: |parser, parsed| {
        let name = parser.parse_symbol_name()?;
        let ctx = parser.ctx();
        parsed.attributes.push((ctx.ident("sym_name"), ctx.string_attr(&ctx[name])));
        Ok(())
    },
    print: |printer, op| {
        let name = printer.ir().symbol_name(op);
        printer.print_symbol_name(name.unwrap_or_default());
    },
};

const FUNCTION_SUFFIX: Directive =
    Directive { name: "suffix", covers: &[], parse: parse_function_suffix, print: print_function_suffix };

tenure_ir::ops! {
    /// A scope of code that is compiled for a device.
    GPUModuleOp = "gpu.module" {
        properties {
            sym_name: SymbolName,
            targets: Option<Array>,
            handler as "offloadingHandler": Option<AnyAttr>,
            sym_visibility: Since24<Option<Str>>,
        }
        regions { body: OneBlock }
        traits: ISOLATED | GRAPH_REGIONS | NO_TERMINATOR | SYMBOL | SYMBOL_TABLE,
        format: "{24: $sym_visibility} $sym_name{<$offloadingHandler>} {$targets} @attributes @body",
        directives: &[tenure_ir::builtin::BLOCK_BODY],
        verify: |ir, op| {
            ensure!(ir, op, ir.arguments(GPUModuleOp(op).body(ir)).is_empty(), "cannot have block arguments");
            Ok(())
        },
    }

    /// A kernel, or a function that kernels call. Its body takes its inputs, and then its buffers.
    GPUFuncOp = "gpu.func" {
        properties {
            function_type: FunctionTypeAttr,
            arg_attrs: Option<Dictionaries>, res_attrs: Option<Dictionaries>,
            workgroup_attrib_attrs: Option<Dictionaries>, private_attrib_attrs: Option<Dictionaries>,
            known_block_size: Option<I32Array>, known_grid_size: Option<I32Array>, known_cluster_size: Option<I32Array>,
        }
        regions { body: AnyBlocks }
        traits: SYMBOL | FUNCTION | ISOLATED | ALLOCATION_SCOPE | AFFINE_SCOPE,
        format: "@name@prototype @suffix @body",
        directives: &[NAME, function::PROTOTYPE, FUNCTION_SUFFIX, function::BODY],
        renamed_in_24: &[("kernel", KERNEL)],
        parents: &["gpu.module"],
        verify: verify_function,
    }

    /// Leaves a `gpu.func` with its results.
    ReturnOp = "gpu.return" {
        operands { operands: Many = ANY }
        traits: TERMINATOR | RETURN_LIKE | PURE,
        format: "@attrs {$operands : #operands}",
        parents: &["gpu.func"],
        verify: function::verify_return,
    }
}

fn parse_function_suffix<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    attributions::parse(parser, parsed)?;
    if parser.eat_keyword("kernel") {
        parsed.attributes.push((parser.ctx().ident(KERNEL), Attr::UNIT));
    }
    parser.parse_keyword_attributes(parsed)
}

fn print_function_suffix(printer: &mut OpPrinter, op: Op) {
    attributions::print(printer, op, printer.ir().function_type(op).inputs.len());
    if printer.ir().attribute(op, KERNEL).is_some() {
        printer.print_space();
        printer.print_str("kernel");
    }
    let elided = ["sym_name", KERNEL, SHARED_COUNT, "workgroup_attrib_attrs", "private_attrib_attrs"];
    printer.print_keyword_attributes(op, &[function::PROTOTYPE.covers, &elided].concat());
}

fn verify_function(ir: &Module, op: Op) -> Result {
    let gpu_func = GPUFuncOp(op);
    let ty = ir.function_type(op);
    ensure!(ir, op, ir.symbol_name(op).is_some(), "requires the attribute 'sym_name' to be a string");
    function::verify_header(ir, op)?;
    attributions::verify(ir, op, ty.inputs.len())?;
    let takes_inputs =
        |entry| ir.types(&ir.arguments(entry)[..ty.inputs.len()]).eq(ty.inputs.iter().copied());
    ensure!(
        ir,
        op,
        ir.function_entry(op).is_some_and(takes_inputs),
        "requires its entry block to take the inputs of its type"
    );
    ensure!(
        ir,
        op,
        ty.results.is_empty() || ir.attribute(op, KERNEL).is_none(),
        "is a kernel, and cannot have results"
    );
    let known_sizes =
        [gpu_func.known_block_size(ir), gpu_func.known_grid_size(ir), gpu_func.known_cluster_size(ir)];
    ensure!(
        ir,
        op,
        known_sizes.iter().flatten().all(|sizes| sizes.len() == 3),
        "requires each known size to have three entries"
    );
    Ok(())
}
