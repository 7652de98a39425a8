//! The structures that the caller fills, and their conversion to safe types.

use std::ffi::{CStr, c_char};

/// The options of a compilation. A zeroed structure selects the defaults, and so does a null pointer.
#[repr(C)]
pub struct Options {
    /// A pass pipeline in the syntax of `--pass-pipeline`, such as "bufferize{writable-arguments=all},cse". The
    /// outermost anchor may be omitted. Null means "bufferize".
    pub pipeline: *const c_char,
    /// The paths of model files, or the names of built-in ones. May be null if the count is zero.
    pub model_files: *const *const c_char,
    /// The number of model files.
    pub model_file_count: usize,
    /// The release of MLIR whose syntax to print: 22 or 24. Zero means 22.
    pub mlir_version: u32,
    /// Whether to report a remark for each copy in the output.
    pub explain: bool,
    /// Whether to produce the memory report.
    pub memory_report: bool,
    /// Whether text may contain generic ops of unknown dialects. A model file implies it.
    pub allow_unregistered_dialects: bool,
    /// Whether to print text in generic form.
    pub print_generic: bool,
    /// Whether to print locations.
    pub print_locations: bool,
}

/// An owned copy of [`Options`].
#[derive(Default)]
pub(crate) struct Request {
    pub(crate) pipeline: Option<String>,
    pub(crate) model_files: Vec<String>,
    pub(crate) mlir_version: u32,
    pub(crate) explain: bool,
    pub(crate) memory_report: bool,
    pub(crate) allow_unregistered: bool,
    pub(crate) print: tenure::ir::text::PrintOptions,
}

impl Options {
    /// # Safety
    /// `options` and the pointers in it are null or valid.
    pub(crate) unsafe fn read(options: *const Options) -> Request {
        let mut request = Request::default();
        // SAFETY: the caller guarantees that each pointer is null or valid.
        unsafe {
            let Some(options) = options.as_ref() else { return request };
            request.pipeline = read_string(options.pipeline);
            for &path in read_slice(options.model_files, options.model_file_count) {
                request.model_files.push(read_string(path).unwrap_or_default());
            }
            request.mlir_version = options.mlir_version;
            request.explain = options.explain;
            request.memory_report = options.memory_report;
            request.allow_unregistered =
                options.allow_unregistered_dialects || !request.model_files.is_empty();
            request.print.generic = options.print_generic;
            request.print.debug_info = options.print_locations;
        }
        request
    }
}

/// A `builtin.module` as flat arrays. `TenureNodeKind` and `TenureSentinel` specify their contents.
#[repr(C)]
pub struct EncodedModule {
    /// The types, attributes and op headers.
    pub nodes: *const i64,
    /// The number of words in `nodes`.
    pub nodes_length: usize,
    /// The ops.
    pub ops: *const u32,
    /// The number of words in `ops`.
    pub ops_length: usize,
    /// The bytes of the strings that nodes refer to.
    pub strings: *const c_char,
    /// The number of bytes in `strings`.
    pub strings_length: usize,
    /// An upper bound on the value ids in `ops`.
    pub value_count: u32,
}

impl EncodedModule {
    /// Borrows the arrays of `module`.
    pub(crate) fn new(module: &tenure::host::EncodedModule) -> Self {
        EncodedModule {
            nodes: module.nodes.as_ptr(),
            nodes_length: module.nodes.len(),
            ops: module.ops.as_ptr(),
            ops_length: module.ops.len(),
            strings: module.strings.as_ptr().cast(),
            strings_length: module.strings.len(),
            value_count: module.value_count,
        }
    }

    /// # Safety
    /// `module` and the pointers in it are null or valid for `'a`.
    pub(crate) unsafe fn read<'a>(module: *const EncodedModule) -> tenure::host::EncodedModule<'a> {
        // SAFETY: the caller guarantees that each pointer is null or valid.
        unsafe {
            let Some(module) = module.as_ref() else { return Default::default() };
            tenure::host::EncodedModule {
                nodes: read_slice(module.nodes, module.nodes_length).into(),
                ops: read_slice(module.ops, module.ops_length).into(),
                strings: read_slice(module.strings.cast(), module.strings_length).into(),
                value_count: module.value_count,
            }
        }
    }
}

/// # Safety
/// `data` is null, or points to `length` elements that are valid for `'a`.
pub(crate) unsafe fn read_slice<'a, T>(data: *const T, length: usize) -> &'a [T] {
    // SAFETY: the pointer is not null, and the caller guarantees the length.
    if data.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(data, length) } }
}

/// # Safety
/// `text` is null or NUL-terminated.
pub(crate) unsafe fn read_string(text: *const c_char) -> Option<String> {
    // SAFETY: the pointer is not null, and the caller guarantees the terminator.
    if text.is_null() { None } else { Some(unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()) }
}
