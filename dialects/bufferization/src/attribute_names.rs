//! The names of the discardable attributes that control bufferization or describe its result.

/// On a tensor argument, a boolean: whether the function may overwrite its buffer.
pub const WRITABLE: &str = "bufferization.writable";

/// On a tensor argument, how the function accesses it: `"none"`, `"read"`, `"write"` or `"read-write"`.
pub const ACCESS: &str = "bufferization.access";

/// On a tensor argument, the layout of its buffer.
pub const BUFFER_LAYOUT: &str = "bufferization.buffer_layout";

/// On an allocation or a free that the program manages itself.
pub const MANUAL_DEALLOCATION: &str = "bufferization.manual_deallocation";

/// On an argument that receives a result of the function (an out-parameter).
pub const OUT_PARAMETER: &str = "bufferize.result";

/// On a function result, the index of the writable argument whose buffer it is.
pub const ALIASES: &str = "tenure.aliases";

/// On a writable argument, the index of the original result that is computed in its buffer.
pub const RESULT: &str = "tenure.result";

/// On the workspace argument. Its value is the size in bytes, if that is static.
pub const WORKSPACE: &str = "tenure.workspace";
