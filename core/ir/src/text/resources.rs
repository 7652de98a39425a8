//! The `{-# ... #-}` section of a file, which holds data that attributes refer to by name.

use crate::{Blob, Span};

/// The resources of a file, each kept as its text.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    pub(super) entries: Vec<Resource>,
}

/// `section: { group: { key: value } }`
#[derive(Clone, Debug)]
pub(super) struct Resource {
    pub(super) section: &'static str,
    pub(super) group: String,
    pub(super) key: String,
    pub(super) value: Span,
    /// The content of a value that is hexadecimal, after the four bytes that give its alignment.
    pub(super) blob: Option<Blob>,
}

/// The section that holds each dialect's resources.
pub(super) const DIALECT_SECTION: &str = "dialect_resources";
/// The section that holds the resources of tools.
pub(super) const EXTERNAL_SECTION: &str = "external_resources";

impl Resources {
    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The name and the data of each blob that a `dense_resource<name>` can refer to.
    pub fn blobs(&self) -> impl Iterator<Item = (&str, &Blob)> {
        let builtin =
            self.entries.iter().filter(|entry| entry.section == DIALECT_SECTION && entry.group == "builtin");
        builtin.filter_map(|entry| Some((entry.key.as_str(), entry.blob.as_ref()?)))
    }
}
