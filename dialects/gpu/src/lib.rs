//! The `gpu` dialect: kernels, launches, ids, barriers and memory. Its other ops pass through in generic form.

mod attributions;
mod ids;
mod kernels;
mod launch;
mod launch_func;
mod memory;
mod threads;
mod tokens;

pub use ids::*;
pub use kernels::{GPUFuncOp, GPUModuleOp, ReturnOp};
pub use launch::{LaunchOp, TerminatorOp};
pub use launch_func::LaunchFuncOp;
pub use memory::{
    AllocOp, DeallocOp, DynamicSharedMemoryOp, HostRegisterOp, HostUnregisterOp, MemcpyOp, MemsetOp,
    SetDefaultDeviceOp,
};
pub use threads::{BarrierOp, BarrierScope, PrintfOp, WarpExecuteOnLane0Op, YieldOp};
pub use tokens::WaitOp;

tenure_ir::dialect!(
    "gpu",
    ops: [tokens::OPS, ids::OPS, kernels::OPS, launch::OPS, launch_func::OPS, memory::OPS, threads::OPS],
    open: true,
);
