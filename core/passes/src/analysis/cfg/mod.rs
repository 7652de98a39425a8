//! The structure of control-flow graphs, whose nodes are the blocks of a region or the regions of an op.

mod loop_forest;
mod sese_regions;

pub(crate) use loop_forest::LoopForest;
pub(crate) use sese_regions::SeseRegions;
