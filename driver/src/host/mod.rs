//! Exchanging a module with a host compiler as structure, without printing or parsing its ops.
//!
//! The host writes its module in the flat [`format`](mod@format), [`decode`] builds Tenure's IR from that, and
//! [`encode`] writes the transformed IR in the same format. The output refers to the types and attributes of the
//! input by index, so each is converted at most once, and weights and locations never leave the host.
//!
//! ```
//! use tenure::core::RegistryBuilder;
//! use tenure::host::{NodeIndices, decode, encode};
//! use tenure::ir::{Context, Source};
//!
//! let ctx = Context::new();
//! let module = tenure::parse(&ctx, &Source::new("f.mlir", "func.func private @f(tensor<4xf32>)"))?;
//! let encoded = encode(&module, NodeIndices::default())?;
//! let (decoded, _) = decode(&ctx, &encoded, &[], &mut RegistryBuilder::linked())?;
//! assert_eq!(decoded.to_string(), module.to_string());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod decode_nodes;
mod decode_ops;
mod encode;
pub mod format;
mod host_ops;
mod node_indices;

use std::borrow::Cow;

use tenure_ir::def::{DIALECTS, Dialect, OpDef};
use tenure_ir::{Diagnostic, Location};

pub use decode_ops::decode;
pub use encode::{encode, encode_location};
pub use node_indices::NodeIndices;

/// A `builtin.module` in the exchange [`format`](mod@format).
#[derive(Clone, Debug, Default)]
pub struct EncodedModule<'a> {
    /// The types, attributes and op headers.
    pub nodes: Cow<'a, [i64]>,
    /// The ops.
    pub ops: Cow<'a, [u32]>,
    /// The bytes of the strings that nodes refer to.
    pub strings: Cow<'a, [u8]>,
    /// An upper bound on the value ids in `ops`.
    pub value_count: u32,
}

/// Returns the linked dialect with this namespace.
pub fn find_dialect(namespace: &str) -> Option<&'static Dialect> {
    DIALECTS.iter().copied().find(|dialect| dialect.name == namespace)
}

/// Returns the definition of the op with this full name, if a linked dialect declares it.
pub fn find_op_def(name: &str) -> Option<&'static OpDef> {
    let (namespace, _) = name.split_once('.')?;
    find_dialect(namespace)?.ops().find(|def| def.name == name)
}

const SEGMENT_SIZES: &str = "operandSegmentSizes";

/// The prefix of the names of the attributes that replace opaque nodes.
const OPAQUE_PREFIX: &str = "tenure.opaque";

#[cold]
fn make_format_error(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(Location::UNKNOWN, format!("malformed encoded module: {cause}"))
}
