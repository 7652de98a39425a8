//! The TOML schema of a model file.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use toml::Spanned;

pub(super) const VERSION: u32 = 1;

/// The part of the schema that is common to all versions.
#[derive(Deserialize)]
pub(super) struct Header {
    pub(super) version: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ModelFile {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default)]
    pub(super) ops: BTreeMap<Spanned<String>, OpEntry>,
}

/// A table `[ops."dialect.op"]`. The op reads each tensor operand, unless a key says otherwise.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct OpEntry {
    /// The sources of the tensor results, in order.
    pub(super) results: Vec<ResultEntry>,
    pub(super) unread: Vec<OperandSelector>,
    pub(super) elementwise: Vec<OperandSelector>,
}

/// The source of one result, or of one result for each selected operand.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum ResultEntry {
    Updates(OperandSelector),
    Overwrites(OperandSelector),
    Views(OperandSelector),
    Allocates,
}

/// One operand, or one operand group.
#[derive(Clone, Copy, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected an operand index, or { group = N }")]
pub(super) enum OperandSelector {
    /// A negative index counts from the end.
    Index(i32),
    /// An entry of `operandSegmentSizes`.
    Group { group: usize },
}
