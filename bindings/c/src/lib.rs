//! libtenure: the exported functions. `include/tenure.h` is generated from this crate, comments included.

#![allow(unsafe_code)] // A C interface exports unmangled symbols and reads through its caller's pointers.

mod compile;
mod input;
mod linking;
mod output;

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tenure::core::{OptionKind, Pass};

pub use input::{EncodedModule, Options};
use input::{read_slice, read_string};
pub use output::{Diagnostic, FunctionMemory, Output, Severity, Text};
use output::{OutputStorage, Stopped};

/// Parses MLIR text, runs `options->pipeline` on it, and prints the result into the output's `text`.
///
/// `file_name` is the name in diagnostics and locations, and may be null. The return value is never null.
///
/// # Safety
/// `options` is null or valid, `file_name` is null or NUL-terminated, and `text` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_compile_text(
    options: *const Options,
    file_name: *const c_char,
    text: *const c_char,
    length: usize,
) -> *mut Output {
    create_output(|output| {
        // SAFETY: the caller guarantees that each pointer is null or valid.
        let (request, file_name, text) =
            unsafe { (Options::read(options), read_string(file_name), read_slice(text.cast(), length)) };
        let source = tenure::ir::Source::new(file_name.unwrap_or("<input>".into()), text.to_vec());
        compile::compile_text(&request, &source, output)
    })
}

/// Runs `options->pipeline` on an encoded module, and encodes the result into the output's `module`.
///
/// The return value is never null.
///
/// # Safety
/// `options` and `module` are null or valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_compile_module(
    options: *const Options,
    module: *const EncodedModule,
) -> *mut Output {
    create_output(|output| {
        // SAFETY: the caller guarantees that each pointer is null or valid.
        let (request, module) = unsafe { (Options::read(options), EncodedModule::read(module)) };
        compile::compile_module(&request, &module, output)
    })
}

/// Frees an output and all that it points to. Does nothing for null.
///
/// # Safety
/// `output` is null, or was returned by this library and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_free_output(output: *mut Output) {
    if !output.is_null() {
        // SAFETY: the caller guarantees that the pointer came from `into_raw` and is still live.
        unsafe { OutputStorage::free(output) }
    }
}

/// Returns whether Tenure declares the op with this full name. Any other op needs a summary or a model file.
///
/// # Safety
/// `name` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_has_op(name: *const c_char, length: usize) -> bool {
    // SAFETY: the caller guarantees the length.
    let name = unsafe { read_slice(name.cast(), length) };
    str::from_utf8(name).is_ok_and(|name| tenure::host::find_op_def(name).is_some())
}

/// Returns whether Tenure has the dialect with this namespace. Attributes of any other dialect can be opaque.
///
/// # Safety
/// `name` points to `length` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_has_dialect(name: *const c_char, length: usize) -> bool {
    // SAFETY: the caller guarantees the length.
    let name = unsafe { read_slice(name.cast(), length) };
    str::from_utf8(name).is_ok_and(|name| tenure::host::find_dialect(name).is_some())
}

/// An option of a pass. Its texts are static, and not NUL-terminated.
#[repr(C)]
pub struct PassOption {
    /// The name.
    pub name: Text,
    /// A description in one sentence.
    pub summary: Text,
    /// The value when the option is not given.
    pub default_value: Text,
    /// Whether the value is `true` or `false`.
    pub is_flag: bool,
}

/// Stores the option at `index` of the pass `pass_name` in `*option`. Returns false if there is no such option.
///
/// # Safety
/// `pass_name` is NUL-terminated, and `option` is writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_get_pass_option(
    pass_name: *const c_char,
    index: usize,
    option: *mut PassOption,
) -> bool {
    // SAFETY: the caller guarantees the terminator.
    let pass_name = unsafe { read_string(pass_name) }.unwrap_or_default();
    let Some(found) = Pass::find(&pass_name).and_then(|pass| pass.options.get(index)) else { return false };
    let description = PassOption {
        name: Text::new(found.name),
        summary: Text::new(found.summary),
        default_value: Text::new(found.default),
        is_flag: found.kind == OptionKind::Flag,
    };
    // SAFETY: the caller guarantees that `option` is writable.
    unsafe { option.write(description) };
    true
}

/// Returns the version of the library, such as "0.1.0", as a static NUL-terminated string.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_get_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Runs `compile`, and converts a panic into an error diagnostic.
fn create_output(compile: impl FnOnce(&mut OutputStorage) -> Result<(), Stopped>) -> *mut Output {
    let mut storage = OutputStorage::default();
    // After a panic, the storage is replaced, and all other state of the compilation has been dropped.
    let succeeded = match catch_unwind(AssertUnwindSafe(|| compile(&mut storage))) {
        Ok(result) => result.is_ok(),
        Err(payload) => {
            let formatted = payload.downcast_ref::<String>().map(String::as_str);
            let cause = formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("unknown cause");
            storage = OutputStorage::default();
            storage.add_message(format_args!("internal error in Tenure: {cause}"));
            false
        }
    };
    storage.into_raw(succeeded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let raw = create_output(|_| panic!("index {} is out of range", 7));
        // SAFETY: `raw` is a live output until the last statement.
        unsafe {
            assert!(!(*raw).succeeded);
            assert_eq!((*raw).diagnostic_count, 1);
            let message = read_string((*(*raw).diagnostics).message.data);
            assert_eq!(message.unwrap(), "internal error in Tenure: index 7 is out of range");
            tenure_free_output(raw);
        }
    }
}
