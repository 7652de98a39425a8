//! Launching a kernel whose body is inline.

use tenure_ir::text::{Argument, Directive, OpParser, OpPrinter, ParsedOp};
use tenure_ir::{Module, Op, Result, Type, ensure};

use crate::attributions::{self, SHARED_COUNT};
use crate::launch_func::verify_cluster;
use crate::tokens::{ASYNC, INT32, TOKEN};

tenure_ir::ops! {
    /// Runs its body on every thread of a grid. The body takes three indices for each of the block's id, the
    /// thread's id, the grid's size and the block's size; then the cluster's id and size, if there are
    /// clusters; then its buffers.
    LaunchOp = "gpu.launch" {
        operands {
            dependencies: Many = TOKEN,
            grid_x: One = INDEX, grid_y: One = INDEX, grid_z: One = INDEX,
            block_x: One = INDEX, block_y: One = INDEX, block_z: One = INDEX,
            cluster_x: Optional = INDEX, cluster_y: Optional = INDEX, cluster_z: Optional = INDEX,
            shared_bytes: Optional = INT32,
        }
        results { token: Optional = TOKEN }
        properties { module: Option<SymbolRef>, function: Option<SymbolRef>, cooperative: Since24<Flag> }
        regions { body: AnyBlocks }
        traits: RECURSIVE_EFFECTS | PARALLEL | ALLOCATION_SCOPE | AFFINE_SCOPE,
        format: "@async @sizes {dynamic_shared_memory_size $shared_bytes} {module($module)} {function($function)} \
                 {cooperative$cooperative} @body",
        directives: &[
            ASYNC,
            Directive { name: "sizes", covers: &[], parse: parse_sizes, print: print_sizes },
            Directive { name: "body", covers: &[], parse: parse_body, print: print_body },
        ],
        extra_groups_in_24: 1,
        verify: verify_launch,
    }

    /// Ends a thread of `gpu.launch`.
    TerminatorOp = "gpu.terminator" {
        traits: PURE | TERMINATOR,
        format: "@attrs",
        parents: &["gpu.launch"],
    }
}

/// One level of a launch, written `keyword(ids) in (size = operand, ...)`.
struct Level {
    keyword: &'static str,
    operands: [&'static str; 3],
    /// Where the body's arguments for the ids and for the sizes start.
    ids: usize,
    sizes: usize,
}

const LEVELS: [Level; 3] = [
    Level { keyword: "clusters", operands: ["cluster_x", "cluster_y", "cluster_z"], ids: 12, sizes: 15 },
    Level { keyword: "blocks", operands: ["grid_x", "grid_y", "grid_z"], ids: 0, sizes: 6 },
    Level { keyword: "threads", operands: ["block_x", "block_y", "block_z"], ids: 3, sizes: 9 },
];

fn levels(clustered: bool) -> &'static [Level] {
    &LEVELS[usize::from(!clustered)..]
}

impl LaunchOp {
    fn levels(self, ir: &Module) -> &'static [Level] {
        levels(self.cluster_x(ir).is_some())
    }

    fn index_count(self, ir: &Module) -> usize {
        6 * self.levels(ir).len()
    }
}

fn parse_sizes<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    let mut names = Vec::new();
    for level in levels(parser.at_keyword("clusters")) {
        let mut ids = Vec::new();
        let mut operands = Vec::new();
        parser.expect_keyword(level.keyword)?;
        parser.parse_delimited("(", ")", |parser| parser.parse_value_name().map(|name| ids.push(name)))?;
        parser.expect_keyword("in")?;
        let sizes = parser.parse_assignments(&mut operands)?;
        if ids.len() != 3 || sizes.len() != 3 {
            return Err(parsed.error(format_args!("requires three ids and three sizes of {}", level.keyword)));
        }
        for (group, operand) in level.operands.into_iter().zip(operands) {
            parsed.operands(group).push(operand);
        }
        names.extend((level.ids..).zip(ids).chain((level.sizes..).zip(sizes)));
    }
    names.sort_by_key(|&(position, _)| position);
    parsed.arguments.extend(names.into_iter().map(|(_, name)| Argument::new(name, Type::INDEX)));
    Ok(())
}

fn print_sizes(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let launch = LaunchOp(op);
    let arguments = ir.arguments(ir.blocks(launch.body(ir))[0]);
    for level in launch.levels(ir) {
        printer.print_space();
        printer.print_str(level.keyword);
        printer.print_delimited("(", ") in ", &arguments[level.ids..][..3], |printer, &id| {
            printer.print_value(id)
        });
        printer.print_assignments(
            &arguments[level.sizes..],
            &level.operands.map(|group| ir.operand_group(op, group)[0]),
        );
    }
}

fn parse_body<'s>(parser: &mut OpParser<'_, 's>, parsed: &mut ParsedOp<'s>) -> Result {
    attributions::parse(parser, parsed)?;
    parser.parse_region(parsed)?;
    parser.parse_attributes(parsed)
}

fn print_body(printer: &mut OpPrinter, op: Op) {
    let ir = printer.ir();
    let launch = LaunchOp(op);
    attributions::print(printer, op, launch.index_count(ir));
    printer.print_space();
    printer.print_region(launch.body(ir));
    printer.print_attributes(op, &["module", "function", "cooperative", SHARED_COUNT]);
}

fn verify_launch(ir: &Module, op: Op) -> Result {
    let body = LaunchOp(op).body(ir);
    let indices = LaunchOp(op).index_count(ir);
    verify_cluster(ir, op)?;
    attributions::verify(ir, op, indices)?;
    let is_valid = ir.types(&ir.arguments(ir.blocks(body)[0])[..indices]).all(|ty| ty == Type::INDEX);
    ensure!(ir, op, is_valid, "requires its body's first {indices} arguments to be indices");
    ensure!(
        ir,
        op,
        ir.exits(body).all(|exit| ir.is::<TerminatorOp>(exit)),
        "requires its body to end in 'gpu.terminator'"
    );
    Ok(())
}
