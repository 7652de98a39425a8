//! Deallocation of functions with more live buffers than the thresholds at which it changes its strategy.

use tenure::core::Registry;
use tenure::ir::text::ParseOptions;
use tenure::ir::{Context, Module, Source};
use tenure_eval::{Convention, Pipeline};

/// Above the thresholds for wide live ranges, for early frees in branches, and for unrolled comparisons.
const COUNT: usize = 70;
const DEALLOCATION: &str = "ownership-based-buffer-deallocation";

/// Defines the buffer `%b{K}`, which holds `K`, and `%is{K}`, which says whether `%path` is `K`.
const ALLOCATE: &str = "
    %k{K} = arith.constant {K} : i32
    %is{K} = arith.cmpi eq, %path, %k{K} : i32
    %b{K} = memref.alloc() : !m
    memref.store %k{K}, %b{K}[] : !m";
const READ: &str = "%element{K} = memref.load %b{K}[] : !m";
const EARLY_RETURN: &str = "
    cf.cond_br %is{K}, ^exit{K}, ^next{K}
  ^exit{K}:
    return %b{K} : !m
  ^next{K}:";
/// Defines `%s{K+1}`, which may be any buffer up to `%b{K}`.
const SELECT: &str = "%s{K+1} = arith.select %is{K}, %b{K}, %s{K} : !m";
const READ_SELECTED: &str = "%selected{K} = memref.load %s{K+1}[] : !m";

/// Instantiates `template` for each `K` below `count`.
fn repeat_joined(template: &str, count: usize, separator: &str) -> String {
    let instantiate =
        |k: usize| template.replace("{K}", &k.to_string()).replace("{K+1}", &(k + 1).to_string());
    Vec::from_iter((0..count).map(instantiate)).join(separator)
}

fn repeat(template: &str) -> String {
    repeat_joined(template, COUNT, "\n")
}

fn repeat_in_list(template: &str) -> String {
    repeat_joined(template, COUNT, ", ")
}

/// A program whose `@main` reads the buffer that a function with `body` returns, on several paths.
fn build_program(body: &[&str]) -> String {
    let runs = [0, 1, COUNT / 2, COUNT - 1, COUNT].map(|path| format!("// run: 1 {path}\n")).concat();
    let body = body.join("\n");
    format!(
        "{runs}!m = memref<i32>
         func.func private @choose(%path: i32) -> !m {{
           {body}
         }}
         func.func @main(%path: i32) -> i32 {{
           %chosen = call @choose(%path) : (i32) -> !m
           %element = memref.load %chosen[] : !m
           return %element : i32
         }}"
    )
}

/// The number of frees after deallocation, or the error.
fn count_frees(program: String) -> Result<usize, String> {
    let ctx = Context::new();
    let mut ir = Module::parse(&ctx, &Source::new("program", program), &ParseOptions::default()).unwrap();
    let pipeline = Pipeline::new("deallocation", Convention::Freed, &[DEALLOCATION]);
    pipeline.run(&mut ir, Registry::linked().unwrap(), 0).map_err(|failure| failure.to_string())?;
    Ok(ir.walk(ir.root()).filter(|&op| ir.name(op) == "memref.dealloc").count())
}

fn assert_correct(program: &str, passes: &[&str]) {
    if let Err(failure) = Pipeline::new("deallocation", Convention::Freed, passes).check(program, 0) {
        panic!("{failure}");
    }
}

fn assert_correct_and_linear(body: &[&str]) {
    let program = build_program(body);
    assert_correct(&program, &[DEALLOCATION]);
    let free_count = count_frees(program).unwrap();
    assert!(free_count <= 4 * COUNT, "{free_count} frees for {COUNT} buffers");
}

#[test]
fn early_returns_share_their_frees() {
    assert_correct_and_linear(&[&repeat(ALLOCATE), &repeat(EARLY_RETURN), &repeat(READ), "return %b0 : !m"]);
}

#[test]
fn wide_switch_frees_each_buffer_once() {
    let switch = format!(
        "cf.switch %path : i32, [default: ^end(%b0 : !m), {}]",
        repeat_in_list("{K}: ^end(%b{K} : !m)")
    );
    assert_correct_and_linear(&[&repeat(ALLOCATE), &switch, "^end(%picked: !m):", "return %picked : !m"]);
}

#[test]
fn wide_index_switch_frees_after_the_op() {
    let switch = "%case = arith.index_cast %path : i32 to index\n scf.index_switch %case";
    let cases = repeat(&format!("case {{K}} {{ {READ}\n scf.yield }}"));
    assert_correct_and_linear(&[
        &repeat(ALLOCATE),
        switch,
        &cases,
        "default { scf.yield }",
        "return %b0 : !m",
    ]);
}

#[test]
fn paths_that_never_merge_free_all_buffers() {
    let jump = format!("{ALLOCATE}\n cf.cond_br %is{{K}}, ^end(%b{{K}} : !m), ^next{{K}}\n ^next{{K}}:");
    let end = "cf.br ^end(%b1 : !m)\n ^end(%last: !m):\n return %last : !m";
    assert_correct(&build_program(&[&repeat(&jump), &repeat(READ), end]), &[DEALLOCATION]);
}

#[test]
fn owners_pass_their_ownership_to_many_aliases() {
    let returned = format!("return %s{COUNT} : !m");
    let program = build_program(&[
        "%s0 = memref.alloc() : !m\n memref.store %path, %s0[] : !m",
        &repeat(&format!("{ALLOCATE}\n {SELECT}")),
        &repeat(READ),
        "cf.br ^next\n ^next:",
        &repeat(READ_SELECTED),
        &returned,
    ]);
    assert_correct(&program, &[DEALLOCATION]);
}

#[test]
fn dealloc_op_with_many_entries_frees_each_allocation_once() {
    let entries = format!("{} : {}", repeat_in_list("%b{K}, %b{K}"), repeat_in_list("!m, !m"));
    let conditions = repeat_in_list("%is{K}, %true");
    let dealloc = format!("%owned = bufferization.dealloc ({entries}) if ({conditions}) retain (%b1 : !m)");
    let program = build_program(&[
        "%true = arith.constant true",
        &repeat(ALLOCATE),
        &dealloc,
        "%flag = arith.extui %owned : i1 to i32\n memref.store %flag, %b1[] : !m\n return %b1 : !m",
    ]);
    let program = program.replace("return %element", "memref.dealloc %chosen : !m\n return %element");
    assert_correct(&program, &["bufferization-lower-deallocations"]);
}

#[test]
fn quadratically_many_comparisons_are_rejected() {
    let count = 800;
    let program = build_program(&[
        "%s0 = memref.alloc() : !m",
        &repeat_joined(&format!("{ALLOCATE}\n {SELECT}"), count, "\n"),
        &repeat_joined(READ, count, "\n"),
        "cf.br ^next\n ^next:",
        &repeat_joined(READ_SELECTED, count, "\n"),
        "return %s1 : !m",
    ]);
    let error = count_frees(program).unwrap_err();
    assert!(error.contains("too many live buffers may alias each other"), "{error}");
}

#[test]
fn quadratically_many_frees_are_rejected() {
    let count = 1100;
    let jump = format!("{ALLOCATE}\n cf.cond_br %is{{K}}, ^end, ^next{{K}}\n ^next{{K}}:");
    let end = "cf.br ^end\n ^end:\n %new = memref.alloc() : !m\n return %new : !m";
    let program =
        build_program(&[&repeat_joined(&jump, count, "\n"), &repeat_joined(READ, count, "\n"), end]);
    let error = count_frees(program).unwrap_err();
    assert!(error.contains("too many buffers are live across branches"), "{error}");
}
