//! Functions, calls and tensor globals.

use std::fmt::Write;
use std::mem;

use super::buffers::print_element;
use super::regions::{choose_trip_count, compute_values, write_if_else, write_yield};
use super::sources::choose_dense_literal;
use crate::scalars::{FLAGS, OPAQUE_ONE};
use crate::writer::{ExternalBuffers, FunctionBody};
use crate::{
    Dim, Name, ShapedType, ShapedValue, Writer, define, emit, format_arguments, format_typed, format_types,
    join,
};

/// The size of each dynamic dimension of the arguments of `@main`.
const DYNAMIC_SIZE: usize = 4;
/// The maximum number of otherwise unused tensors that a function returns, and of buffers that it prints from.
const MAX_OBSERVED_VALUES: usize = 4;
/// The argument that holds the remaining recursion depth.
const DEPTH: Name = Name("%depth", 0);
/// One program in this many has a larger statement budget.
const LONG_PROGRAM_PERIOD: u32 = 24;
const LONG_PROGRAM_FACTOR: usize = 4;

/// A callable function. It takes [`FLAGS`], [`OPAQUE_ONE`] and [`DEPTH`] before `arguments`.
#[derive(Clone)]
pub(crate) struct Function {
    name: Name,
    arguments: Vec<ShapedValue>,
    results: Vec<ShapedValue>,
}

/// A global tensor or buffer.
#[derive(Clone, Copy)]
pub(crate) struct Global {
    pub(super) name: Name,
    pub(super) ty: ShapedType,
    pub(super) is_mutable: bool,
}

/// Adds a function with this `body` to the module. `arguments` is the text that follows the common arguments.
fn add_function(w: &mut Writer, name: &str, arguments: &str, result_types: &str, body: &FunctionBody) {
    let [flag0, flag1] = FLAGS;
    w.write_module_line(format_args!(
        "func.func {name}({flag0}: i1, {flag1}: i1, {OPAQUE_ONE}: index{arguments}) -> ({result_types}) {{"
    ));
    let list_members = |set: u64| (0..u64::BITS - set.leading_zeros()).filter(move |bit| set >> bit & 1 == 1);
    for value in list_members(body.constants) {
        w.write_module_line(format_args!("  %c{value} = arith.constant {value} : index"));
    }
    for value in list_members(body.opaque_constants) {
        w.write_module_line(format_args!("  %n{value} = arith.muli {OPAQUE_ONE}, %c{value} : index"));
    }
    w.write_module_line(format_args!("{}}}", body.text));
}

/// Chooses tensors to return: most of the unused ones, which makes their computation observable, and some others.
fn choose_returned_tensors(w: &mut Writer, arguments: &[ShapedValue]) -> Vec<ShapedValue> {
    if !w.generator.uses_tensors {
        return Vec::new();
    }
    let unused =
        w.body.tensors.iter().rev().filter(|candidate| !candidate.is_used).map(|candidate| candidate.value);
    let computed = unused.filter(|tensor| tensor.is_initialized && !arguments.contains(tensor));
    let mut tensors: Vec<ShapedValue> = computed.take(MAX_OBSERVED_VALUES).collect();
    tensors.retain(|_| !w.one_in(16));
    while tensors.is_empty() || (tensors.len() <= MAX_OBSERVED_VALUES && w.one_in(3)) {
        let tensor = w.tensor();
        if tensors.contains(&tensor) {
            w.record_construct("repeated result");
        }
        tensors.push(tensor);
    }
    tensors
}

/// Prints an element of some of the latest buffers, which makes the writes to them observable.
fn print_buffers(w: &mut Writer) {
    let latest = Vec::from_iter(
        w.body.buffers.iter().rev().take(MAX_OBSERVED_VALUES).map(|candidate| candidate.value),
    );
    for buffer in latest {
        if w.one_in(2) {
            print_element(w, buffer);
        }
    }
}

/// Sometimes returns `values` on one path only. Returns the values for the other path.
fn write_early_return(w: &mut Writer, values: Vec<ShapedValue>) -> Vec<ShapedValue> {
    if values.is_empty() || !w.one_in(8) {
        return values;
    }
    w.record_construct("two returns");
    let condition = w.choose_condition();
    let id = w.create_id();
    emit!(w, "cf.cond_br {condition}, ^early{id}, ^late{id}");
    emit!(w, "^early{id}:");
    emit!(w, "return {}", format_typed(&values));
    emit!(w, "^late{id}:");
    compute_values(w, &values)
}

/// Makes static each dimension of `ty` whose size differs from the one that the caller of `@main` passes.
pub(super) fn to_argument_type(mut ty: ShapedType) -> ShapedType {
    for axis in 0..ty.rank() {
        let dim = ty.dims()[axis];
        ty = ty.with_dim(axis, Dim { dynamic: dim.dynamic && dim.size == DYNAMIC_SIZE, ..dim });
    }
    ty
}

/// Writes the whole program.
pub(crate) fn write_main(w: &mut Writer) {
    // The two calls have opposite flags.
    let first_flags = w.choose_below(4);
    for flags in [first_flags, 3 - first_flags] {
        w.write_module_line(format_args!("// run: {DYNAMIC_SIZE} {} {} 1", flags & 1, flags >> 1));
    }
    if w.dynamic_shapes {
        w.record_construct("dynamic shapes");
    }
    w.body.external_buffers = Some(ExternalBuffers::default());
    let (arguments, mut argument_text) = declare_tensor_arguments(w);

    let factor = if w.one_in(LONG_PROGRAM_PERIOD) { LONG_PROGRAM_FACTOR } else { 1 };
    w.statement_budget *= factor;
    w.write_statements(2 * factor..=6 * factor);
    print_buffers(w);

    let mut results = choose_returned_tensors(w, &arguments);
    let unused_scalars = w.body.scalars.iter().filter(|candidate| !candidate.is_used);
    let scalars = Vec::from_iter(unused_scalars.map(|candidate| candidate.value));
    let external_buffers = w.body.external_buffers.take().unwrap_or_default();
    results.extend(external_buffers.results);
    if scalars.is_empty() {
        results = write_early_return(w, results);
    }
    let mut names = Vec::from_iter(results.iter().map(|result| result.name));
    let mut types = Vec::from_iter(results.iter().map(|result| result.ty.to_string()));
    for (name, element) in scalars {
        names.push(name);
        types.push(element.to_string());
    }
    if names.is_empty() {
        emit!(w, "return");
    } else {
        emit!(w, "return {} : {}", join(&names), join(&types));
    }
    for buffer in external_buffers.arguments {
        argument_text += &format!(", {buffer}: {}", buffer.ty);
    }
    let body = mem::take(&mut w.body);
    add_function(w, "@main", &argument_text, &types.join(", "), &body);
}

/// Offers the tensor arguments of `@main`. Returns them, and their text in the signature.
fn declare_tensor_arguments(w: &mut Writer) -> (Vec<ShapedValue>, String) {
    let mut arguments = Vec::new();
    let mut text = String::new();
    let count = if w.generator.uses_tensors { w.choose_below(4) } else { 0 };
    for _ in 0..count {
        let ty = to_argument_type(w.choose_type());
        let argument = w.declare_value(ty);
        write!(text, ", {argument}: {ty}").expect("writing to a string cannot fail");
        if w.one_in(2) {
            w.record_construct("writable argument");
            text += " {bufferization.writable = true}";
        }
        arguments.push(w.offer(argument));
    }
    (arguments, text)
}

impl Function {
    /// Declares a function that takes values like `operands` and returns values like `results`.
    fn declare(w: &mut Writer, operands: &[ShapedValue], results: &[ShapedValue]) -> Self {
        Self {
            name: Name("@f", w.create_id()),
            arguments: w.declare_like(operands),
            results: results.to_vec(),
        }
    }

    /// Adds the function to the module. `write_body` returns the operands of the last `return`, and so does this.
    fn define(
        &self,
        w: &mut Writer,
        write_body: impl FnOnce(&mut Writer) -> Vec<ShapedValue>,
    ) -> Vec<ShapedValue> {
        let visibility = if w.one_in(8) { "" } else { "private " };
        let caller_body = mem::take(&mut w.body);
        w.offer_all(&self.arguments);
        let results = write_body(w);
        emit!(w, "return {}", format_typed(&results));
        let body = mem::replace(&mut w.body, caller_body);
        let name = format!("{visibility}{}", self.name);
        let arguments = format!(", {DEPTH}: index, {}", format_arguments(&self.arguments));
        add_function(w, &name, &arguments, &format_types(&results).to_string(), &body);
        results
    }

    fn write_call(&self, w: &mut Writer, depth: Name, operands: &[ShapedValue]) {
        if (1..operands.len()).any(|index| operands[..index].contains(&operands[index])) {
            w.record_construct("repeated argument");
        }
        let results = w.declare_like(&self.results);
        emit!(
            w,
            "{} = func.call {}({}, {OPAQUE_ONE}, {depth}, {}) : (i1, i1, index, index, {}) -> ({})",
            join(&results),
            self.name,
            join(FLAGS),
            join(operands),
            format_types(operands),
            format_types(&results),
        );
        w.offer_all(&results);
    }
}

pub(super) fn write_call(w: &mut Writer) -> Option<()> {
    call_function(w, choose_returned_tensors)
}

pub(super) fn write_buffer_call(w: &mut Writer) -> Option<()> {
    call_function(w, |w, arguments| [choose_returned_tensors(w, arguments), w.choose_buffers(2)].concat())
}

/// Calls an earlier function, or a new one that returns the values that `choose_results` gives for its arguments.
fn call_function(
    w: &mut Writer,
    choose_results: fn(&mut Writer, &[ShapedValue]) -> Vec<ShapedValue>,
) -> Option<()> {
    // An earlier function may write shared memory, so a parallel region must not call it.
    if !w.functions.is_empty() && !w.is_parallel && w.one_in(2) {
        let index = w.choices.choose_below(w.functions.len());
        let callee = w.functions[index].clone();
        let operands = w.choose_like(&callee.arguments);
        callee.write_call(w, OPAQUE_ONE, &operands);
        return Some(());
    }
    let operands = w.choose_values(3);
    let mut callee = Function::declare(w, &operands, &[]);
    callee.results = callee.define(w, |w| {
        w.write_statements(0..=3);
        print_buffers(w);
        let results = choose_results(w, &callee.arguments);
        write_early_return(w, results)
    });
    callee.write_call(w, OPAQUE_ONE, &operands);
    w.functions.push(callee);
    Some(())
}

pub(super) fn write_recursion(w: &mut Writer) -> Option<()> {
    let results = w.choose_tensors(2);
    call_recursive_function(w, &results)
}

pub(super) fn write_buffer_recursion(w: &mut Writer) -> Option<()> {
    let results = w.choose_buffers(2);
    call_recursive_function(w, &results)
}

/// Calls a function that is recursive, directly or through a second function, and returns values like `results`.
fn call_recursive_function(w: &mut Writer, results: &[ShapedValue]) -> Option<()> {
    let operands = w.choose_values(2);
    let cycle_length = w.choose_from(&[1, 1, 2]);
    let cycle: Vec<Function> = (0..cycle_length).map(|_| Function::declare(w, &operands, results)).collect();
    for (index, caller) in cycle.iter().enumerate() {
        caller.define(w, |w| write_recursive_body(w, &cycle[(index + 1) % cycle_length]));
    }
    let depth = choose_trip_count(w);
    let depth = w.choose_exact_index(depth);
    cycle[0].write_call(w, depth, &operands);
    w.functions.extend(cycle);
    Some(())
}

/// Calls `callee` unless [`DEPTH`] is zero. Returns values like the results of `callee`.
fn write_recursive_body(w: &mut Writer, callee: &Function) -> Vec<ShapedValue> {
    w.write_statements(0..=1);
    let zero = w.get_constant(0);
    let one = w.get_constant(1);
    let results = w.declare_like(&callee.results);
    let recurses = define!(w, "arith.cmpi ne, {DEPTH}, {zero} : index");
    write_if_else(w, recurses, &results, |w, is_then_region| {
        if is_then_region {
            w.write_statements(0..=1);
            let depth = define!(w, "arith.subi {DEPTH}, {one} : index");
            let operands = w.choose_like(&callee.arguments);
            callee.write_call(w, depth, &operands);
        }
        write_yield(w, &results);
    });
    results
}

/// Chooses a global of the same kind as `new_type`, or adds one of that type with `write_definition`.
pub(super) fn choose_global(
    w: &mut Writer,
    new_type: ShapedType,
    write_definition: impl FnOnce(&mut Writer, Global),
) -> Global {
    let existing =
        Vec::from_iter(w.globals.iter().copied().filter(|global| global.ty.container == new_type.container));
    if !existing.is_empty() && !w.one_in(4) {
        return w.choose_from(&existing);
    }
    let is_mutable = new_type.is_memref() || !w.one_in(4);
    let global = Global { name: Name("@g", w.create_id()), ty: new_type.to_static(), is_mutable };
    write_definition(w, global);
    w.globals.push(global);
    global
}

/// Loads a global tensor, and sometimes stores to it after other statements.
pub(super) fn write_global(w: &mut Writer) -> Option<()> {
    let new_type = w.choose_type();
    let Global { name, ty, is_mutable } = choose_global(w, new_type, |w, Global { name, ty, is_mutable }| {
        let keyword = if is_mutable { "mutable " } else { "" };
        let value = choose_dense_literal(w, ty);
        w.write_module_line(format_args!("ml_program.global private {keyword}{name}({value} : {ty}) : {ty}"));
    });
    let op = if is_mutable { "global_load" } else { "global_load_const" };
    let loaded = define!(w, "ml_program.{op} {name} : {ty}");
    w.offer_result(loaded, ty);
    if is_mutable && !w.is_parallel && w.one_in(2) {
        w.write_statements(0..=2);
        let stored = w.tensor_of(ty);
        emit!(w, "ml_program.global_store {name} = {stored} : {ty}");
    }
    Some(())
}
