//! The `ml_program` dialect: the state and the entry points of a machine-learning program.

mod functions;
mod globals;

pub use functions::{FuncOp, OutputOp, ReturnOp, SubgraphOp};
pub use globals::{
    GlobalLoadConstOp, GlobalLoadGraphOp, GlobalLoadOp, GlobalOp, GlobalStoreGraphOp, GlobalStoreOp, TokenOp,
};

tenure_ir::dialect!("ml_program", ops: [globals::OPS, functions::OPS]);
