//! Thread ids and launch dimensions.

tenure_ir::enum_property! {
    /// An axis of a grid, a cluster or a block.
    pub enum Dimension in RenamedDialect(["gpu<dim ", "gpu.dim<"]) { X = "x", Y = "y", Z = "z" }
}

macro_rules! id_ops {
    ($($(#[$doc:meta])* $type:ident = $name:literal $(along $axis:ident)?, $format:expr;)*) => {
        tenure_ir::ops! {$(
            $(#[$doc])*
            $type = $name {
                results { result: One = INDEX }
                properties { $($axis: Dimension,)? upper_bound: Option<Index> }
                traits: PURE,
                format: $format,
            }
        )*}
    };
}

const DIMENSION_FORMAT: &str = "$dimension {upper_bound $upper_bound} @attrs";
const TYPED_FORMAT: &str = "{upper_bound $upper_bound} @attrs : #result";

id_ops! {
    /// The thread's position in its block.
    ThreadIdOp = "gpu.thread_id" along dimension, DIMENSION_FORMAT;
    /// The thread's position in the grid.
    GlobalIdOp = "gpu.global_id" along dimension, DIMENSION_FORMAT;
    /// The block's position in the grid.
    BlockIdOp = "gpu.block_id" along dimension, DIMENSION_FORMAT;
    /// The block's position in its cluster.
    ClusterBlockIdOp = "gpu.cluster_block_id" along dimension, DIMENSION_FORMAT;
    /// The cluster's position in the grid.
    ClusterIdOp = "gpu.cluster_id" along dimension, DIMENSION_FORMAT;
    /// The number of threads in a block.
    BlockDimOp = "gpu.block_dim" along dimension, DIMENSION_FORMAT;
    /// The number of blocks in the grid.
    GridDimOp = "gpu.grid_dim" along dimension, DIMENSION_FORMAT;
    /// The number of blocks in a cluster.
    ClusterDimBlocksOp = "gpu.cluster_dim_blocks" along dimension, DIMENSION_FORMAT;
    /// The number of clusters in the grid.
    ClusterDimOp = "gpu.cluster_dim" along dimension, DIMENSION_FORMAT;
    /// The thread's position in its subgroup.
    LaneIdOp = "gpu.lane_id", "{upper_bound $upper_bound} @attrs";
    /// The subgroup's position in its block.
    SubgroupIdOp = "gpu.subgroup_id", TYPED_FORMAT;
    /// The number of subgroups in a block.
    NumSubgroupsOp = "gpu.num_subgroups", TYPED_FORMAT;
    /// The number of threads in a subgroup.
    SubgroupSizeOp = "gpu.subgroup_size", TYPED_FORMAT;
}
