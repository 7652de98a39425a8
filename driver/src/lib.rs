//! MLIR's bufferization, rebuilt in Rust.
//!
//! This crate links the IR, the passes, and a dialect with its models for each Cargo feature.
//!
//! ```
//! use tenure::core::{Registry, Session};
//!
//! let ctx = tenure::ir::Context::new();
//! let source = tenure::ir::Source::new("first.mlir", "
//!     func.func @first(%a: tensor<4xf32>) -> tensor<4xf32> {
//!       return %a : tensor<4xf32>
//!     }");
//! let mut module = tenure::parse(&ctx, &source)?;
//! tenure::passes::bufferize(&mut module, &mut Session::new(Registry::linked()?))?;
//! assert!(module.to_string().contains("memref.copy"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | module | holds |
//! | --- | --- |
//! | [`ir`] | ops, types, attributes, their text, and the macros that declare a dialect |
//! | [`core`] | the interfaces, their options, the registry and the session |
//! | [`passes`] | the analysis, the rewrite, deallocation and every other pass, as functions |
//! | [`dialects`], [`models`] | the ops that are linked, and how they bufferize |
//! | [`model_file`] | models from a TOML file |
//! | [`host`] | exchanging a module with a host compiler, without text |
//!
//! [`cli`] holds the whole command line, so a tool with dialects, models or passes of its own is this short:
//!
//! ```no_run
//! // use my_models as _;
//!
//! fn main() -> std::process::ExitCode {
//!     tenure::cli::main()
//! }
//! ```

mod c_header;
pub mod cli;
mod compiler;
pub mod dialects;
pub mod host;
pub mod model_file;
pub mod models;
pub mod report;

pub use compiler::{Compiler, Reports};
pub use {tenure_core as core, tenure_ir as ir, tenure_passes as passes};

/// Reads and verifies a source in the dialects that are linked.
///
/// ```
/// let ctx = tenure::ir::Context::new();
/// let source = tenure::ir::Source::new("bad.mlir", "%0 = arith.negf %x : f32");
/// let error = tenure::parse(&ctx, &source).err().unwrap();
/// assert!(error.render(&source).starts_with("bad.mlir:1:17: error: "));
/// ```
pub fn parse<'c>(ctx: &'c ir::Context, source: &ir::Source) -> ir::Result<ir::Module<'c>> {
    let options = ir::text::ParseOptions { advise: dialects::advise, ..Default::default() };
    ir::Module::parse(ctx, source, &options)
}
