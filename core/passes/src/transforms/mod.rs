//! General simplifications of what bufferization leaves behind: canonicalization, CSE and DCE.

mod canonicalize;
mod cse;
mod dce;

pub use canonicalize::{CanonicalizeOptions, canonicalize};
pub use cse::eliminate_common_subexpressions;
pub use dce::erase_dead_code;
