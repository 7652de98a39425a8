//! The memory report: what each function of a bufferized module allocates and copies.
//!
//! It is derived from the final IR alone, so it checks the planner instead of repeating it, and it describes the
//! output of any pipeline. A view of a byte buffer counts as a buffer in an arena. A time is the preorder index of an
//! op in its function.

mod collect;
mod expression;
mod lower_bound;

use serde::Serialize;
use tenure_core::Session;
use tenure_ir::{Location, Module};

/// The memory of each function of a module that has a body.
#[derive(Clone, Default, Debug, Serialize)]
pub struct MemoryReport {
    /// The functions, in program order.
    pub functions: Vec<FunctionReport>,
    /// What `memory-limit` did, if it was given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_limit: Option<MemoryLimitReport>,
}

/// The memory of one function, without its arguments and without the temporaries of its callees.
#[derive(Clone, Default, Debug, Serialize)]
pub struct FunctionReport {
    /// The function's name.
    pub name: String,
    /// The totals, with dynamic sizes accounted for.
    #[serde(flatten)]
    pub totals: Totals,
    /// The maximum of the bytes that its allocations of static size hold at once, with alignment padding.
    #[serde(skip)]
    pub peak_bytes: u64,
    /// `peak_bytes` with the allocations of its callees. A recursive call is not followed.
    #[serde(skip)]
    pub peak_with_callees_bytes: u64,
    /// The bytes that its copies of static size move, if each loop of unknown length runs once.
    #[serde(skip)]
    pub copied_bytes: u64,
    /// The time of `peak_bytes`. Among several, the one with the most live data.
    pub peak_time: u32,
    /// The number of heap allocations in one call, if each loop of unknown length runs once.
    pub allocations: u64,
    /// Whether all sizes, trip counts and paths are static. Otherwise each branch counts as taken.
    pub exact: bool,
    /// The number of its ops.
    pub duration: u32,
    /// Its allocations, ordered by start.
    pub blocks: Vec<AllocationReport>,
    /// Its copies, in program order.
    pub copies: Vec<CopyReport>,
}

/// The totals of a function. A number is `None` if it depends on run-time values; its expression is then an upper
/// bound in terms of the arguments, or `None` if that is unknown too.
#[derive(Clone, Default, Debug, Serialize)]
pub struct Totals {
    /// The maximum of the bytes that the allocations hold at once, with alignment padding.
    pub peak_bytes: Option<u64>,
    /// A bound on a dynamic `peak_bytes`.
    pub peak_expression: Option<String>,
    /// The maximum of the bytes of live data. No placement of the buffers needs less for this order of ops.
    pub lower_bound_bytes: Option<u64>,
    /// The bytes that one call copies.
    pub copied_bytes: Option<u64>,
    /// A bound on a dynamic `copied_bytes`.
    pub copied_expression: Option<String>,
}

/// Where the memory of an allocation comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum AllocationKind {
    /// A heap allocation for one buffer.
    Heap,
    /// A heap allocation that several buffers share.
    Arena,
    /// A heap allocation that the function returns.
    Result,
    /// The workspace argument of the function.
    Workspace,
    /// A stack allocation.
    Stack,
}

impl AllocationKind {
    /// Whether the allocation holds several buffers.
    pub fn is_shared(self) -> bool {
        matches!(self, Self::Arena | Self::Workspace)
    }
}

/// One contiguous allocation.
#[derive(Clone, Debug, Serialize)]
pub struct AllocationReport {
    /// Where its memory comes from.
    pub kind: AllocationKind,
    /// Its size with padding, if that is static.
    pub bytes: Option<u64>,
    /// The time of the allocation.
    pub start: u32,
    /// The time of its free.
    pub end: u32,
    /// The buffers in it.
    pub buffers: Vec<BufferReport>,
}

/// Where an op comes from.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {
    /// The position in the MLIR input, as `line:column`.
    pub source: Option<String>,
    /// What the op's `loc(...)` says about the user's program.
    pub user_location: Option<UserSource>,
    /// The location, for diagnostics.
    #[serde(skip)]
    pub location: Location,
}

/// A position in the program from which the MLIR input was exported.
#[derive(Clone, Debug, Serialize)]
pub struct UserSource {
    /// The name of the file.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u64>,
    /// The name of the operation or variable.
    pub name: Option<String>,
}

/// One buffer.
#[derive(Clone, Debug, Serialize)]
pub struct BufferReport {
    /// Its type.
    #[serde(rename = "type")]
    pub ty: String,
    /// The op that it was created for.
    #[serde(flatten)]
    pub origin: Origin,
    /// Its offset in its allocation, if that is static.
    pub offset: Option<u64>,
    /// Its size, if that is static.
    pub bytes: Option<u64>,
    /// The time of its definition.
    pub start: u32,
    /// The time of its last use.
    pub end: u32,
}

/// One op that copies.
#[derive(Clone, Debug, Serialize)]
pub struct CopyReport {
    /// The type of its source.
    #[serde(rename = "type")]
    pub ty: String,
    /// The op that it was created for.
    #[serde(flatten)]
    pub origin: Origin,
    /// The bytes of one execution, if that is static.
    pub bytes: Option<u64>,
    /// The number of executions in one call, if that is static.
    pub runs: Option<u64>,
    /// Its time.
    pub time: u32,
    /// The remark on it and the notes of that remark, if the session [recorded](Session::explain) one.
    pub reasons: Vec<String>,
}

/// What `memory-limit` did. The pass stores it in the session as an `Option<MemoryLimitReport>`.
#[derive(Clone, Debug, Serialize)]
pub struct MemoryLimitReport {
    /// `None` for `memory-limit=min`.
    pub limit_bytes: Option<u64>,
    /// The peak without the transformations.
    pub original_peak_bytes: u64,
    /// The transformations, in the order in which they were applied.
    pub transformations: Vec<Transformation>,
}

/// How a group of ops was changed to lower the peak.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TransformationKind {
    /// It is computed one tile at a time.
    Tiled,
    /// It is computed again at a later use.
    Recomputed,
}

/// One change that lowers the peak.
#[derive(Clone, Debug, Serialize)]
pub struct Transformation {
    /// What was done.
    pub kind: TransformationKind,
    /// The last op of the group.
    #[serde(flatten)]
    pub origin: Origin,
    /// The number of ops in the group.
    pub op_count: usize,
    /// The number of tiles; `None` if it is dynamic or the group is not tiled.
    pub tile_count: Option<u64>,
    /// The additional scalar operations.
    pub extra_operations: u64,
}

impl MemoryReport {
    /// Describes a module, with the remarks on its copies that `session` holds.
    pub fn new(ir: &Module, session: &Session) -> Self {
        let memory_limit = session.get_state::<Option<MemoryLimitReport>>().cloned().flatten();
        MemoryReport { functions: collect::describe_functions(ir, session), memory_limit }
    }
}

/// Concatenates the reports of several modules.
impl FromIterator<MemoryReport> for MemoryReport {
    fn from_iter<I: IntoIterator<Item = MemoryReport>>(reports: I) -> Self {
        let mut merged = MemoryReport::default();
        for report in reports {
            merged.functions.extend(report.functions);
            match (&mut merged.memory_limit, report.memory_limit) {
                (Some(merged), Some(limit)) => {
                    merged.original_peak_bytes = merged.original_peak_bytes.max(limit.original_peak_bytes);
                    merged.transformations.extend(limit.transformations);
                }
                (merged @ None, limit) => *merged = limit,
                (Some(_), None) => {}
            }
        }
        merged
    }
}

impl Origin {
    /// Resolves `location` in the source of `ir`.
    pub fn new(ir: &Module, location: Location) -> Self {
        let position = ir.source().zip(location.offset()).map(|(source, offset)| source.line_column(offset));
        let user_location =
            tenure_ir::UserLocation::from_location(ir.ctx(), location).map(|user| UserSource {
                line: user.position.as_ref().map(|position| position.line as u64),
                file: user.position.map(|position| position.file),
                name: user.name,
            });
        Origin { source: position.map(|(line, column)| format!("{line}:{column}")), user_location, location }
    }
}

/// Prints the position in the user's program if there is one, and else that in the MLIR input.
impl std::fmt::Display for Origin {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.user_location {
            Some(UserSource { file: Some(file), line: Some(line), .. }) => write!(out, "{file}:{line}")?,
            _ => out.write_str(self.source.as_deref().unwrap_or("unknown"))?,
        }
        match self.user_location.as_ref().and_then(|user| user.name.as_ref()) {
            Some(name) => write!(out, " ({name})"),
            None => Ok(()),
        }
    }
}
