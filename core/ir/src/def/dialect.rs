//! Dialects, collected at link time.

use super::OpDef;

/// Every dialect that is linked, in no particular order.
#[allow(unsafe_code)] // The lint covers `link_section`, which is how linkme collects entries.
#[linkme::distributed_slice]
pub static DIALECTS: [&'static Dialect];

/// A namespace of ops, declared with [`dialect!`](crate::dialect).
#[derive(Debug)]
pub struct Dialect {
    /// The prefix of its ops' names.
    pub name: &'static str,
    /// Its ops, in any number of lists.
    pub op_lists: &'static [&'static [&'static OpDef]],
    /// Whether ops that it does not declare pass through in generic form.
    pub open: bool,
    /// Whether its ops are printed in generic form for MLIR 24, which tools without the dialect can also parse.
    pub generic_in_24: bool,
}

impl Dialect {
    /// A dialect that declares all of its ops.
    pub const fn new(name: &'static str, op_lists: &'static [&'static [&'static OpDef]]) -> Self {
        Dialect { name, op_lists, open: false, generic_in_24: false }
    }

    /// The dialect's ops.
    pub fn ops(&self) -> impl Iterator<Item = &'static OpDef> + use<> {
        self.op_lists.iter().copied().flatten().copied()
    }
}
