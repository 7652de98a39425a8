//! Runs tensor programs by their value semantics and buffer programs on a checked heap, and compares the two.
//!
//! A [`Machine`] runs functions. It knows ops only through [`EvaluableOpInterface`], so an op of your own
//! needs a model. One function often serves the tensor form and the buffer form:
//!
//! ```
//! use tenure_core::RegistryBuilder;
//! use tenure_eval::{EvaluableOpInterface, Machine, Result};
//! use tenure_ir::Op;
//!
//! fn clear(m: &mut Machine, op: Op) -> Result {
//!     let target = m.destination(m.ir().operand(op, 0))?;
//!     m.fill(&target, 0)?;
//!     m.finish_update(op, target)
//! }
//!
//! fn register(registry: &mut RegistryBuilder) {
//!     registry.add_named::<dyn EvaluableOpInterface>("toy.clear", Box::new(clear));
//! }
//! tenure_core::models!(register);
//! ```
//!
//! [`Pipeline::check`] tests one program. A [`Campaign`] tests random programs and shrinks the first that fails.

mod access;
mod datum;
mod fault;
mod format;
mod heap;
mod machine;
mod models;
mod property;
mod races;
mod tasks;
#[cfg(test)]
mod tests;
mod view;

use tenure_ir::Op;

pub use datum::{Data, Datum};
pub use fault::{Fault, FaultKind, Result, require};
pub use format::Format;
pub use heap::{Counters, Storage};
pub use machine::{Machine, PrintedValue};
pub use models::register;
pub use property::{
    Call, Campaign, Convention, Counterexample, Failure, Outcome, Pipeline, Report, SubtreeSummary,
    check_output, cli, parse_program,
};
pub use view::{View, for_each_point};

/// The run-time semantics of an op.
pub trait EvaluableOpInterface: Send + Sync {
    /// Runs `op` and sets its results. A terminator with successors calls [`Machine::jump`]. A terminator that
    /// only passes its operands to the parent op needs no model.
    fn evaluate(&self, machine: &mut Machine, op: Op) -> Result;
}

impl tenure_core::Interface for dyn EvaluableOpInterface {
    const NAME: &'static str = "EvaluableOpInterface";
}

impl<F: Fn(&mut Machine, Op) -> Result + Send + Sync> EvaluableOpInterface for F {
    fn evaluate(&self, machine: &mut Machine, op: Op) -> Result {
        self(machine, op)
    }
}
