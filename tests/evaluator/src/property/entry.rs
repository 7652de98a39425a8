//! Calls a program's entry function as an external caller would, and checks who owns the results.

use std::mem;

use tenure::dialects::bufferization::attribute_names::{ALIASES, RESULT, WORKSPACE};
use tenure_core::Registry;
use tenure_ir::function::Side;
use tenure_ir::{DYNAMIC, Module, Op, Shape, Traits};

use super::convention::Signature;
use super::{Call, Convention, Failure, SubtreeSummary};
use crate::{Data, Datum, Fault, FaultKind, Format, Machine, PrintedValue, Storage};

/// Everything that a caller can observe of one call.
pub(super) struct Observation {
    /// The results of the original function, then the final contents of its memref arguments.
    pub(super) outputs: Vec<SubtreeSummary>,
    pub(super) printed: Vec<PrintedValue>,
}

/// The function `@main` of a program, and the machine that runs it.
pub(super) struct EntryPoint<'m> {
    pub(super) machine: Machine<'m>,
    pub(super) function: Op,
    stage: &'static str,
}

fn find_function(ir: &Module, expected_name: &str) -> Option<Op> {
    let (_, op) = ir.symbols(ir.root()).find(|&(name, _)| name == expected_name)?;
    ir.has_any_trait(op, Traits::FUNCTION).then_some(op)
}

impl<'m> EntryPoint<'m> {
    pub(super) fn new(
        ir: &'m Module<'m>,
        registry: &'m Registry,
        stage: &'static str,
    ) -> Result<Self, Failure> {
        let function =
            find_function(ir, "main").ok_or_else(|| Failure::new(stage, "there is no function '@main'"))?;
        Ok(Self { machine: Machine::new(ir, registry), function, stage })
    }

    /// Calls the entry function as a caller of `original` does under `convention`.
    pub(super) fn call(
        &mut self,
        call: &Call,
        original: &Signature,
        convention: Convention,
    ) -> Result<Observation, Failure> {
        let arguments =
            self.create_arguments(call, original, convention).map_err(|fault| self.describe(fault))?;
        let results =
            self.machine.call(self.function, arguments.clone()).map_err(|fault| self.describe(fault))?;

        let ctx = self.machine.ir().ctx();
        let original_results = self.locate_results(original, &arguments, &results)?;
        let mut observed: Vec<_> = original_results.into_iter().zip(&original.results).collect();
        observed.extend(arguments.iter().zip(&original.inputs).filter(|(_, ty)| ty.is_memref(ctx)));
        let mut outputs = Vec::new();
        for (datum, &ty) in observed {
            outputs.push(
                SubtreeSummary::read(&mut self.machine, datum, ty).map_err(|fault| self.describe(fault))?,
            );
        }

        if convention != Convention::Unfreed {
            self.free_results(&arguments, &results)?;
        }
        if convention == Convention::Workspace {
            self.require(self.machine.counters().allocations == 0, "the program allocates on the heap")?;
        }
        Ok(Observation { outputs, printed: mem::take(&mut self.machine.printed) })
    }

    /// Creates the arguments of `original`, followed by an uninitialized buffer for each added parameter.
    fn create_arguments(
        &mut self,
        call: &Call,
        original: &Signature,
        convention: Convention,
    ) -> crate::Result<Vec<Datum>> {
        let ir = self.machine.ir();
        let (own_types, added_types) = ir.function_type(self.function).inputs.split_at(original.inputs.len());
        let mut arguments = call.create_arguments(&mut self.machine, own_types)?;
        for (index, argument) in arguments.iter().enumerate() {
            if let Datum::Shaped(view) = argument
                && view.storage() != Storage::Value
                && !original.is_writable(index, convention)
            {
                view.set_storage(Storage::Argument);
            }
        }

        // The size of the workspace comes first, then the dynamic sizes of the result parameters.
        let queried_sizes = self.query_sizes(&arguments)?;
        let mut result_sizes = queried_sizes.iter().skip(1);
        for &ty in added_types {
            let is_workspace =
                ir.signature_attribute(self.function, Side::Arguments, arguments.len(), WORKSPACE).is_some();
            let mut sizes = Shape::from(ty.shape(ir.ctx()).ok_or(FaultKind::Unsupported)?);
            for size in &mut sizes {
                if *size == DYNAMIC {
                    let queried = if is_workspace { queried_sizes.first() } else { result_sizes.next() };
                    *size = queried.ok_or(FaultKind::Unsupported)?.bits()?.cast_signed();
                }
            }
            let buffer = self.machine.allocate(Storage::Borrowed, Format::of(ir.ctx(), ty)?, &sizes)?;
            arguments.push(buffer.into());
        }
        Ok(arguments)
    }

    /// Calls `@main_sizes`, if it exists. It may read only shapes and scalars, so its buffers are uninitialized.
    fn query_sizes(&mut self, arguments: &[Datum]) -> crate::Result<Data> {
        let Some(function) = find_function(self.machine.ir(), "main_sizes") else { return Ok(Data::new()) };
        let mut shape_arguments = arguments.to_vec();
        for argument in &mut shape_arguments {
            if let Datum::Shaped(view) = argument {
                *argument = self.machine.allocate(Storage::Argument, view.format, &view.sizes)?.into();
            }
        }
        self.machine.call(function, shape_arguments)
    }

    /// Finds each result of `original` among the `arguments` and the `results` of the call.
    fn locate_results<'d>(
        &self,
        original: &Signature,
        arguments: &'d [Datum],
        results: &'d [Datum],
    ) -> Result<Vec<&'d Datum>, Failure> {
        let ctx = self.machine.ir().ctx();
        let removed_count = original.results.len().saturating_sub(results.len());
        let tensor_count = original.results.iter().filter(|ty| ty.is_tensor(ctx)).count();
        let mut returned = results.iter();
        let mut parameters = arguments[original.inputs.len()..].iter();
        let mut located = Vec::new();
        for (result_index, ty) in original.results.iter().enumerate() {
            let is_marked = |&index: &usize| {
                self.get_index_attribute(Side::Arguments, index, RESULT) == Some(result_index)
            };
            let is_parameter = (ty.is_tensor(ctx) && removed_count > 0)
                || (ty.is_memref(ctx) && removed_count > tensor_count);
            let datum = match (0..original.inputs.len()).find(is_marked) {
                Some(index) => arguments.get(index),
                None if is_parameter => parameters.next(),
                None => returned.next(),
            };
            located.push(datum.ok_or_else(|| Failure::new(self.stage, "a result is missing"))?);
        }
        Ok(located)
    }

    /// Frees the results as the caller would, and checks that no allocation remains.
    fn free_results(&mut self, arguments: &[Datum], results: &[Datum]) -> Result<(), Failure> {
        let mut aliased_arguments = Vec::new();
        for (result_index, result) in results.iter().enumerate() {
            let Datum::Shaped(view) = result else { continue };
            if view.storage() == Storage::Value {
                continue;
            }
            let Some(argument_index) = self.get_index_attribute(Side::Results, result_index, ALIASES) else {
                let is_freed = view.base == 0 && self.machine.free(view).is_ok();
                self.require(is_freed, "a result is not a separate heap allocation")?;
                continue;
            };
            let argument = arguments.get(argument_index).and_then(|argument| argument.view().ok());
            let is_alias = argument.is_some_and(|argument| argument.shares_allocation(view));
            let is_writable = view.storage() == Storage::Borrowed;
            self.require(
                is_alias && is_writable,
                "a result is not the writable argument in its 'tenure.aliases'",
            )?;
            self.require(
                !aliased_arguments.contains(&argument_index),
                "two results alias the same argument",
            )?;
            aliased_arguments.push(argument_index);
        }
        self.machine.check_leaks().map_err(|fault| self.describe(fault))
    }

    fn get_index_attribute(&self, side: Side, index: usize, name: &str) -> Option<usize> {
        let ir = self.machine.ir();
        Some(ir.signature_attribute(self.function, side, index, name)?.as_int(ir.ctx())? as usize)
    }

    fn describe(&self, fault: Fault) -> Failure {
        let ir = self.machine.ir();
        Failure::from_diagnostic(self.stage, &fault.to_diagnostic(ir), ir.source())
    }

    fn require(&self, condition: bool, message: &str) -> Result<(), Failure> {
        if condition { Ok(()) } else { Err(Failure::new(self.stage, message)) }
    }
}
