//! Asynchronous work.
//!
//! A task runs as late as possible: when the program waits for it, or for a task that depends on it. A buffer
//! that is freed or reused before the wait therefore causes a fault or a wrong result.

use std::mem;

use tenure_ir::Op;

use crate::{Datum, FaultKind, Machine, Result};

pub(crate) struct Task {
    op: Op,
    run: fn(&mut Machine, Op) -> Result,
    /// The tokens of the tasks that must complete first.
    dependencies: Vec<u64>,
    /// The SSA values at the time when the task was started.
    environment: Vec<Option<Datum>>,
}

impl Machine<'_> {
    /// Defers `run(machine, op)` until the program waits for it. Returns the token of the task.
    pub fn start_task(&mut self, op: Op, dependencies: Vec<u64>, run: fn(&mut Machine, Op) -> Result) -> u64 {
        self.tasks.push(Some(Task { op, run, dependencies, environment: self.values.clone() }));
        self.tasks.len() as u64 - 1
    }

    /// Runs the task of `token` after its dependencies, unless it has completed.
    pub fn wait_for_task(&mut self, token: u64) -> Result {
        let pending = self.tasks.get_mut(token as usize).ok_or(FaultKind::Undefined)?;
        let Some(task) = pending.take() else { return Ok(()) };
        for dependency in task.dependencies {
            self.wait_for_task(dependency)?;
        }
        let environment = mem::replace(&mut self.values, task.environment);
        let result = (task.run)(self, task.op);
        self.values = environment;
        result.map_err(|fault| fault.locate_at(task.op))
    }
}
