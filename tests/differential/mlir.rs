//! Validates the evaluator: it must compute what `mlir-runner` computes for the bufferized program.
//!
//! Programs are bufferized in batches. A driver function that uses only buffers is added afterward. It calls each
//! program and prints every element of every output.

use std::fmt::Write;

use tenure::core::Registry;
use tenure::ir::{Context, Type};
use tenure_eval::{Call, Format, Machine, SubtreeSummary, for_each_point, parse_program};
use tenure_generator::{Generator, join};
use tenure_tests::tenure_opt;

use crate::exclude_productions;
use crate::mlir_tools::{
    LLVM_CONFIG, MLIR_OPT, MLIR_RUNNER, get_program_count, get_tool_output, require_mlir,
};

const LOWERING: &str = "--pass-pipeline=builtin.module(\
    func.func(convert-linalg-to-loops, scf-forall-to-for, convert-vector-to-scf{full-unroll}),\
    expand-strided-metadata, lower-affine, convert-scf-to-cf, convert-vector-to-llvm,\
    finalize-memref-to-llvm, convert-to-llvm, reconcile-unrealized-casts)";

/// The number of programs in one run of the tools.
const BATCH_SIZE: u64 = 20;

/// Productions that need a device, a runtime library or an external symbol.
const NOT_RUNNABLE: [&str; 5] = ["gpu token", "dma", "async.execute", "memory space", "address of a buffer"];

/// A function that calls programs and prints their outputs, and the numbers that the evaluator expects from it.
#[derive(Default)]
struct Driver {
    globals: String,
    body: String,
    /// Each printed number, with the seed of its program.
    expected: Vec<(u64, i64)>,
    value_count: usize,
}

/// Converts a tensor type to the memref type that replaces it at a function boundary.
fn to_buffer_type(ctx: &Context, ty: Type) -> Type {
    match ty.as_tensor(ctx) {
        Some(tensor) => ctx.memref_type(&tensor.shape, tensor.element, None, None),
        None => ty,
    }
}

impl Driver {
    fn define_value(&mut self, op: &str) -> String {
        self.value_count += 1;
        writeln!(self.body, "%v{} = {op}", self.value_count).unwrap();
        format!("%v{}", self.value_count)
    }

    /// Defines a scalar, or a new mutable buffer, of type `ty` with these `contents`.
    fn define_argument(&mut self, ctx: &Context, ty: Type, contents: &SubtreeSummary) -> String {
        let type_text = ty.display(ctx);
        if !ty.is_memref(ctx) {
            return self.define_value(&format!("arith.constant {} : {type_text}", contents.bits[0]));
        }
        let mut digits = String::new();
        for bits in &contents.bits {
            for byte in &bits.to_le_bytes()[..contents.format.byte_size()] {
                write!(digits, "{byte:02X}").unwrap();
            }
        }
        let static_type = ty.with_shape(ctx, &contents.sizes).display(ctx);
        let global = format!("@argument{}", self.value_count);
        writeln!(self.globals, "memref.global {global} : {static_type} = dense<\"0x{digits}\">").unwrap();
        let buffer = self.define_value(&format!("memref.get_global {global} : {static_type}"));
        self.define_value(&format!("memref.cast {buffer} : {static_type} to {type_text}"))
    }

    /// Prints the bits of the scalar `value`, which the evaluator expects to be `bits`.
    fn print_scalar(&mut self, seed: u64, mut value: String, format: Format, bits: u64) {
        let width = format.width();
        if let Format::Float(kind) = format {
            // The bits of a NaN depend on the hardware.
            if format.decode(bits).is_nan() {
                return;
            }
            value = self.define_value(&format!("arith.bitcast {value} : {} to i{width}", kind.name()));
        }
        if width < 64 {
            value = self.define_value(&format!("arith.extui {value} : i{width} to i64"));
        }
        writeln!(self.body, "vector.print {value} : i64").unwrap();
        self.expected.push((seed, bits.cast_signed()));
    }

    /// Prints each element of `value`, which the evaluator expects to have these `contents`.
    fn print_value(&mut self, seed: u64, ctx: &Context, value: &str, ty: Type, contents: &SubtreeSummary) {
        let mut elements = contents.bits.iter();
        let print_element = |point: &[i64]| {
            let mut element = value.to_owned();
            if ty.is_memref(ctx) {
                let indices = Vec::from_iter(
                    point.iter().map(|index| self.define_value(&format!("arith.constant {index} : index"))),
                );
                element = self.define_value(&format!(
                    "memref.load {value}[{}] : {}",
                    join(&indices),
                    ty.display(ctx)
                ));
            }
            self.print_scalar(seed, element, contents.format, *elements.next().unwrap());
            Ok(())
        };
        for_each_point(&contents.sizes, print_element).unwrap();
    }

    /// Evaluates the calls of `program`, and adds them to the driver.
    fn add_calls(&mut self, seed: u64, program: &str) {
        let ctx = &Context::new();
        let ir = parse_program(ctx, program, "program").unwrap();
        let (_, main) = ir.symbols(ir.root()).find(|&(name, _)| name == "main").unwrap();
        let signature = ir.function_type(main);
        let input_types = Vec::from_iter(signature.inputs.iter().map(|&ty| to_buffer_type(ctx, ty)));
        let result_types = Vec::from_iter(signature.results.iter().map(|&ty| to_buffer_type(ctx, ty)));
        let function_type = ctx.function_type(&input_types, &result_types).display(ctx);
        let mut machine = Machine::new(&ir, Registry::linked().unwrap());
        for call in Call::parse_all(program) {
            let arguments = call.create_arguments(&mut machine, &signature.inputs).unwrap();
            let mut operands = Vec::new();
            for (argument, &ty) in arguments.iter().zip(&input_types) {
                let contents = SubtreeSummary::read(&mut machine, argument, ty).unwrap();
                operands.push(self.define_argument(ctx, ty, &contents));
            }
            let results = machine.call(main, arguments).unwrap();
            self.expected.extend(machine.printed.drain(..).map(|printed| (seed, printed.bits.cast_signed())));
            self.value_count += 1;
            let name = format!("%v{}", self.value_count);
            writeln!(
                self.body,
                "{name}:{} = call @p{seed}main({}) : {function_type}",
                results.len(),
                join(&operands)
            )
            .unwrap();
            for (index, (result, &ty)) in results.iter().zip(&result_types).enumerate() {
                let contents = SubtreeSummary::read(&mut machine, result, ty).unwrap();
                self.print_value(seed, ctx, &format!("{name}#{index}"), ty, &contents);
            }
        }
    }

    /// Adds the driver as `@main` to the printed `module`.
    fn insert_into(&self, module: &str) -> String {
        let unclosed = module.trim_end().strip_suffix('}').unwrap();
        format!("{unclosed}{}func.func @main() {{\n{}return\n}}\n}}", self.globals, self.body)
    }
}

/// Compares the evaluator with `mlir-runner` on the programs of `generator`, after `bufferize`.
fn compare_with_mlir_runner(generator: &Generator, bufferize: impl Fn(&str) -> String) {
    let library_directory = get_tool_output(LLVM_CONFIG, &["--libdir"], "");
    let libraries = format!("--shared-libs={}/libmlir_c_runner_utils.so", library_directory.trim());
    let program_count = get_program_count(3 * BATCH_SIZE);
    for first_seed in (0..program_count).step_by(BATCH_SIZE as usize) {
        let mut module = String::new();
        let mut driver = Driver::default();
        for seed in first_seed..program_count.min(first_seed + BATCH_SIZE) {
            let program = generator.program(seed).text;
            // One rejected program would fail the whole batch.
            if !program.contains("// may-be-rejected:") {
                driver.add_calls(seed, &program);
                module += &program.replace('@', &format!("@p{seed}"));
            }
        }
        let lowered = get_tool_output(MLIR_OPT, &[LOWERING], &driver.insert_into(&bufferize(&module)));
        let printed = get_tool_output(MLIR_RUNNER, &["--entry-point-result=void", &libraries], &lowered);
        for (line, &(seed, expected)) in printed.lines().zip(&driver.expected) {
            assert_eq!(line, expected.to_string(), "seed {seed}:\n{}", generator.program(seed).text);
        }
        assert_eq!(printed.lines().count(), driver.expected.len());
    }
}

#[test]
fn evaluator_agrees_with_mlir_on_tensor_programs() {
    if !require_mlir("evaluator_agrees_with_mlir_on_tensor_programs") {
        return;
    }
    // Under `copy-before-write`, MLIR 22 reads uninitialized memory at a call on tensors, and may hang.
    let calls = [
        "call",
        "recursion",
        "call that returns buffers",
        "recursion that returns buffers",
        "unranked tensor",
        "unranked reshape",
    ];
    let rejected = [
        "affine.for",
        "graph of blocks",
        "global",
        "pack",
        "gather and scatter",
        "poison",
        "parallel tensor reduction",
        "snapshot of a buffer",
    ];
    let miscompiled = [
        "vector transfer",
        "generic that writes a part",
        "forall",
        "forall that sees all tiles",
        "tiled nest",
        "round trip through a buffer",
        "round trip through a tensor",
        "to_buffer",
        "overlapping materialize",
        "state update",
    ];
    let generator = exclude_productions(&[&NOT_RUNNABLE[..], &calls, &rejected, &miscompiled].concat());
    let passes = [
        "--convert-elementwise-to-linalg",
        "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops copy-before-write \
         function-boundary-type-conversion=identity-layout-map",
        "--convert-bufferization-to-memref",
    ];
    compare_with_mlir_runner(&generator, |module| get_tool_output(MLIR_OPT, &passes, module));
}

#[test]
fn mlir_lowers_and_runs_the_output_of_bufferize() {
    if !require_mlir("mlir_lowers_and_runs_the_output_of_bufferize") {
        return;
    }
    compare_with_mlir_runner(&exclude_productions(&NOT_RUNNABLE), |module| {
        let outcome = tenure_opt(&["--bufferize"], module);
        assert!(outcome.succeeded, "{}", outcome.errors);
        outcome.output
    });
}
