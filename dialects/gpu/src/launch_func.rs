//! Launching a kernel by name.

use tenure_ir::def::{Effect, TypeRule};
use tenure_ir::text::{Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{AttrKind, Module, Op, Result, SymbolTables, Type, ensure};

use crate::kernels::KERNEL;
use crate::tokens::{ASYNC, INT32, TOKEN};
use crate::{GPUFuncOp, GPUModuleOp};

const SIZE: TypeRule =
    TypeRule::new("index, i32 or i64", |_, ty| [Type::INDEX, Type::I32, Type::I64].contains(&ty));

const CLUSTER: [&str; 3] = ["cluster_x", "cluster_y", "cluster_z"];

tenure_ir::ops! {
    /// Launches a kernel of a `gpu.module`.
    LaunchFuncOp = "gpu.launch_func" {
        operands {
            dependencies: Many = TOKEN,
            grid_x: One = SIZE, grid_y: One = same_as("grid_x"), grid_z: One = same_as("grid_x"),
            block_x: One = same_as("grid_x"), block_y: One = same_as("grid_x"), block_z: One = same_as("grid_x"),
            cluster_x: Optional = SIZE, cluster_y: Optional = same_as("cluster_x"), cluster_z: Optional = same_as("cluster_x"),
            shared_bytes: Optional = INT32, arguments: Many = ANY.read().written(), stream: Optional = ANY,
        }
        results { token: Optional = TOKEN }
        properties { kernel: AnyAttr, cooperative: Since24<Flag> }
        format: "@async {<$stream : #stream>} $kernel {clusters in ($cluster_x, $cluster_y, $cluster_z)} \
            blocks in ($grid_x, $grid_y, $grid_z) threads in ($block_x, $block_y, $block_z) @size_type \
            {dynamic_shared_memory_size $shared_bytes} {cooperative$cooperative} @arguments @attrs",
        directives: &[
            ASYNC,
            Directive { name: "size_type", covers: &[], parse: parse_size_type, print: print_size_type },
            Directive { name: "arguments", covers: &[], parse: parse_arguments, print: print_arguments },
        ],
        effects: Effect::writes_outside,
        verify: verify_cluster,
        verify_symbols: verify_kernel,
    }
}

fn parse_size_type<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let ty = if parser.eat(":") { parser.parse_type()? } else { Type::INDEX };
    parsed.operand_types("grid_x").push(ty);
    if !parsed.operands("cluster_x").is_empty() {
        parsed.operand_types("cluster_x").push(ty);
    }
    Ok(())
}

fn print_size_type(printer: &mut OpPrinter, op: Op) {
    let ty = printer.ir().ty(LaunchFuncOp(op).grid_x(printer.ir()));
    if ty != Type::INDEX {
        printer.print_str(": ");
        printer.print_type(ty);
    }
}

fn parse_arguments<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    if !parser.eat_keyword("args") {
        return Ok(());
    }
    parser.parse_delimited("(", ")", |parser| {
        parsed.operands("arguments").push(parser.parse_operand()?);
        parser.expect(":")?;
        parser.parse_type().map(|ty| parsed.operand_types("arguments").push(ty))
    })
}

fn print_arguments(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    if let arguments @ [_, ..] = LaunchFuncOp(op).arguments(ir) {
        printer.print_delimited("args(", ")", arguments, |printer, &argument| {
            printer.print_value(argument);
            printer.print_str(" : ");
            printer.print_type(ir.ty(argument));
        });
    }
}

/// Verifies that an op has a size for all axes of a cluster, or for none.
pub(crate) fn verify_cluster(ir: &Module, op: Op) -> Result {
    let sizes: usize = CLUSTER.iter().map(|&axis| ir.operand_group(op, axis).len()).sum();
    ensure!(ir, op, sizes.is_multiple_of(CLUSTER.len()), "requires three cluster sizes or none");
    Ok(())
}

fn verify_kernel(ir: &Module, op: Op, symbols: &mut SymbolTables) -> Result {
    let ctx = ir.ctx();
    let launch = LaunchFuncOp(op);
    let table = ir.symbol_table(op);
    let is_container_module = ir.attribute(table, "gpu.container_module").is_some();
    ensure!(
        ir,
        op,
        is_container_module,
        "requires the enclosing module to have the attribute 'gpu.container_module'"
    );
    let container = match ctx[launch.kernel(ir)] {
        AttrKind::SymbolRef { root, .. } => symbols.find(ir, table, &ctx[root]),
        _ => None,
    };
    let container =
        container.ok_or_else(|| ir.error(op, "requires 'kernel' to start with the name of a module"))?;
    // A binary is opaque, so its kernels cannot be verified.
    if ir.name(container) == "gpu.binary" {
        return Ok(());
    }
    let is_kernel = |&symbol: &Op| ir.is::<GPUModuleOp>(container) && ir.attribute(symbol, KERNEL).is_some();
    let kernel = symbols.find_nested(ir, table, launch.kernel(ir)).filter(is_kernel);
    let kernel =
        kernel.ok_or_else(|| ir.error(op, "requires 'kernel' to name a kernel of a 'gpu.module'"))?;
    if ir.is::<GPUFuncOp>(kernel) {
        let is_valid = ir.types(launch.arguments(ir)).eq(ir.function_type(kernel).inputs.iter().copied());
        ensure!(ir, op, is_valid, "requires arguments of the types that the kernel takes");
    }
    Ok(())
}
