//! The position of an op in the program that the IR was generated from.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::{Attr, Context, Location, LocationKind, Module, Op};

/// What a `loc(...)` says about the user's program, such as a line of a PyTorch model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UserLocation {
    /// The position in a source file.
    pub position: Option<FilePosition>,
    /// The name of the operation or of the variable.
    pub name: Option<String>,
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePosition {
    /// The name of the file.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, as the frontend counts it.
    pub column: u32,
}

impl UserLocation {
    /// The first file position and the first name in `location`, or `None` if it has neither.
    ///
    /// A callee comes before its caller, and the parts of a fused location come in their order.
    pub fn from_location(ctx: &Context, location: Location) -> Option<UserLocation> {
        let to_string =
            |attr: Attr| String::from_utf8_lossy(attr.as_bytes(ctx).unwrap_or_default()).into_owned();
        let mut result = UserLocation::default();
        let mut stack = vec![location.attr()?];
        // Aliases make locations a DAG, whose paths can be exponentially many.
        let mut visited = FxHashSet::default();
        while let Some(attr) = stack.pop() {
            if !visited.insert(attr) {
                continue;
            }
            match attr.as_location(ctx)? {
                &LocationKind::File { name, start: (line, column), .. } => {
                    result.position = Some(FilePosition { file: to_string(name), line, column });
                    break;
                }
                &LocationKind::Name { name, child } => {
                    result.name.get_or_insert_with(|| to_string(name));
                    stack.extend(child);
                }
                &LocationKind::CallSite { callee, caller } => stack.extend([caller, callee]),
                LocationKind::Fused { parts, .. } => stack.extend(parts.iter().rev()),
                LocationKind::Unknown | LocationKind::Deferred(_) => {}
            }
        }
        (result != UserLocation::default()).then_some(result)
    }
}

/// `file:line:column`
impl fmt::Display for FilePosition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// `file:line:column (name)`, or the part that is known.
impl fmt::Display for UserLocation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (&self.position, &self.name) {
            (Some(position), Some(name)) => write!(formatter, "{position} ({name})"),
            (Some(position), None) => position.fmt(formatter),
            (None, name) => formatter.write_str(name.as_deref().unwrap_or_default()),
        }
    }
}

impl Module<'_> {
    /// The [`UserLocation`] in the `loc(...)` of `op`.
    pub fn user_location(&self, op: Op) -> Option<UserLocation> {
        UserLocation::from_location(self.ctx, self.location(op))
    }
}
