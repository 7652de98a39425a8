//! Tenure's interfaces, the registry that finds an op's model of each, and the pass manager.

mod op_interfaces;
mod pass;
mod registry;

pub use op_interfaces::*;
pub use pass::*;
pub use registry::{DuplicateModel, Interface, Lookup, Models, Registry, RegistryBuilder};
#[doc(hidden)]
pub use {inventory, linkme};
