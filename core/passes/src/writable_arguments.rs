//! Marks tensor arguments of public functions as writable, so that bufferization may update them in place.

use tenure_bufferization::attribute_names::WRITABLE;
use tenure_core::{ArgumentError, Arguments, OptionKind, Pass, PassOption};
use tenure_ir::function::Side;
use tenure_ir::{Diagnostic, Location, Module, Result};

pub(crate) const WRITABLE_ARGUMENTS: PassOption = PassOption::new(
    "writable-arguments",
    OptionKind::Text,
    "",
    "The tensor arguments of public functions that may be overwritten: `all`, or indices such as `0,3`.",
);

tenure_core::pass! {
    static MARK_WRITABLE_ARGUMENTS = Pass {
        name: "mark-writable-arguments",
        summary: "Sets `bufferization.writable` on tensor arguments of public functions.",
        options: &[WRITABLE_ARGUMENTS],
        run: |ir, arguments, _| mark_writable_arguments(ir, parse_indices(arguments)?.as_deref()),
    };
}

/// The selected indices, or `None` for all.
fn parse_indices(arguments: &Arguments) -> Result<Option<Vec<usize>>> {
    let text = arguments.text(WRITABLE_ARGUMENTS.name);
    if text == "all" {
        return Ok(None);
    }
    match arguments.list(WRITABLE_ARGUMENTS.name).iter().map(|index| index.parse()).collect() {
        Ok(indices) if !text.is_empty() => Ok(Some(indices)),
        _ => {
            let expected = "'all' or a list of indices such as '0,3'".into();
            let error = ArgumentError::BadValue(WRITABLE_ARGUMENTS.name, text.into(), expected);
            Err(Diagnostic::error(Location::UNKNOWN, error.to_string()))
        }
    }
}

/// Marks the tensor arguments at `indices`, or all of them for `None`, in each public function. An index that
/// selects no tensor argument of any function is an error.
pub fn mark_writable_arguments(ir: &mut Module, indices: Option<&[usize]>) -> Result {
    let ctx = ir.ctx();
    let mut functions = ir.functions(ir.root());
    functions.retain(|&function| ir.is_public(function) && ir.function_entry(function).is_some());
    let is_tensor_argument = |ir: &Module, function, index: usize| {
        ir.function_type(function).inputs.get(index).is_some_and(|ty| ty.is_tensor(ctx))
    };
    for &index in indices.unwrap_or_default() {
        if !functions.iter().any(|&function| is_tensor_argument(ir, function, index)) {
            let location = ir.location(functions.first().copied().unwrap_or(ir.root()));
            let message =
                format!("'writable-arguments': no public function has a tensor as argument #{index}");
            return Err(Diagnostic::error(location, message));
        }
    }
    for function in functions {
        let mut dictionaries = ir.signature_dictionaries(function, Side::Arguments);
        for (index, dictionary) in dictionaries.iter_mut().enumerate() {
            if is_tensor_argument(ir, function, index)
                && indices.is_none_or(|indices| indices.contains(&index))
            {
                let entries =
                    dictionary.and_then(|dictionary| dictionary.as_dictionary(ctx)).unwrap_or_default();
                *dictionary = Some(ctx.dictionary_attr(
                    entries.iter().copied().chain([(ctx.ident(WRITABLE), ctx.bool_attr(true))]),
                ));
            }
        }
        ir.set_signature_dictionaries(function, Side::Arguments, &dictionaries);
    }
    Ok(())
}
