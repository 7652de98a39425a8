//! The MLIR releases whose syntax is supported.
//!
//! The parser accepts the syntax of every supported release, and the printer selects one. Each difference is
//! declared with its op:
//!
//! | difference in MLIR 24 | declaration |
//! | --- | --- |
//! | a property has its own syntax | `{24: ...}` or `@properties` in the [`Format`](super::Format) |
//! | a property is new | [`Since24`](crate::def::property::Since24) |
//! | an attribute became a property of another name | [`OpDef::renamed_in_24`] |
//! | an enum attribute has another name | [`Storage::RenamedDialect`](crate::def::property::Storage) |
//! | an operand group is new | [`OpDef::extra_groups_in_24`] |
//! | an op was removed | [`OpDef::replaced_in_24`] |

use std::borrow::Cow;
use std::str::FromStr;

use crate::Module;
#[cfg(doc)]
use crate::def::OpDef;

/// A release of MLIR.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum MlirVersion {
    /// MLIR 22.
    #[default]
    V22,
    /// MLIR 24.
    V24,
}

impl FromStr for MlirVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "22" => Ok(Self::V22),
            "24" => Ok(Self::V24),
            _ => Err(format!("unsupported MLIR version '{text}', expected 22 or 24")),
        }
    }
}

impl Module<'_> {
    /// This module, or a copy in which the ops that `version` does not have are replaced.
    pub(super) fn replace_removed_ops(&self, version: MlirVersion) -> Cow<'_, Self> {
        let mut module = Cow::Borrowed(self);
        if version == MlirVersion::V24 {
            for op in self.walk(self.root()) {
                if let Some(replace) = self.def(op).replaced_in_24 {
                    replace(module.to_mut(), op);
                }
            }
        }
        module
    }
}
