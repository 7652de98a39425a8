//! The built-in productions, with their weights.

mod asynchronous;
pub(crate) mod buffers;
mod cfg;
mod conversions;
mod escapes;
mod functions;
mod irregular;
mod parallel;
mod regions;
mod shapes;
pub(crate) mod slices;
pub(crate) mod sources;
mod structured;
mod temporaries;
mod tiling;
mod updates;
mod vectors;

pub(crate) use functions::{Function, Global, write_main};
pub(crate) use slices::Slice;

use crate::Production;

/// The maximum number of elements of an offered tensor. It keeps evaluation fast.
const MAX_ELEMENTS: usize = 24;

macro_rules! productions {
    ($($weight:literal $name:literal $write:path;)*) => {
        &[$(Production { name: $name, weight: $weight, write: $write }),*]
    };
}

/// Statements that need tensors.
pub(crate) const TENSORS: &[Production] = productions! {
    8 "insert" updates::write_insert;
    5 "extract" updates::write_extract;
    6 "fill" updates::write_fill;
    2 "materialize" updates::write_materialize;
    3 "vector transfer" vectors::write_transfer;
    2 "vector gather" vectors::write_gather;
    1 "vector scatter" vectors::write_scatter;
    2 "empty" sources::write_empty;
    1 "poison" sources::write_poison;
    3 "new tensor" sources::write_new_tensor;
    1 "alloc_tensor copy" sources::write_copy;
    1 "memory space" sources::write_memory_space;
    2 "generate" sources::write_generate;
    7 "extract_slice" slices::write_extract_slice;
    8 "insert_slice" slices::write_insert_slice;
    8 "update of a slice" slices::write_slice_update;
    3 "assembly from parts" slices::write_assembly;
    1 "slice of no elements" slices::write_empty_slice;
    3 "expand_shape" shapes::write_expand_shape;
    3 "collapse_shape" shapes::write_collapse_shape;
    1 "reshape" shapes::write_reshape;
    2 "cast" shapes::write_cast;
    1 "unranked tensor" shapes::write_unranked_cast;
    1 "unranked reshape" shapes::write_unranked_reshape;
    4 "pad" shapes::write_pad;
    4 "concat" shapes::write_concat;
    12 "generic" structured::write_generic;
    4 "named elementwise" structured::write_named_elementwise;
    2 "arith on tensors" structured::write_tensor_arithmetic;
    3 "transpose" structured::write_transpose;
    1 "broadcast" structured::write_broadcast;
    2 "reduce" structured::write_reduce;
    2 "matmul" structured::write_matmul;
    3 "layers" temporaries::write_layers;
    2 "chain of temporaries" temporaries::write_chain;
    2 "loop with temporaries" temporaries::write_loop_with_temporaries;
    2 "guarded size" temporaries::write_guarded_size;
    2 "slice of varying size" irregular::write_varying_slice;
    2 "generic that writes a part" irregular::write_partial_generic;
    1 "pack" irregular::write_pack;
    1 "gather and scatter" irregular::write_gather_scatter;
    3 "tiled loop" tiling::write_tiled_loop;
    5 "tiled nest" tiling::write_tiled_nest;
    3 "forall" parallel::write_forall;
    1 "forall that sees all tiles" parallel::write_forall_with_shared_reads;
    2 "sum over a loop" parallel::write_scalar_reduction;
    1 "parallel tensor reduction" parallel::write_tensor_reduction;
    1 "growing loop" regions::write_growing_loop;
    6 "call" functions::write_call;
    2 "recursion" functions::write_recursion;
    2 "global" functions::write_global;
};

/// Statements that pass tensors, buffers or both through control flow.
pub(crate) const CONTROL_FLOW: &[Production] = productions! {
    3 "select" regions::write_select;
    6 "if" regions::write_if;
    1 "index_switch" regions::write_index_switch;
    1 "execute_region" regions::write_execute_region;
    8 "for" regions::write_for;
    1 "affine.for" regions::write_affine_for;
    3 "while" regions::write_while;
    2 "diamond" cfg::write_diamond;
    2 "loop of blocks" cfg::write_loop;
    2 "graph of blocks" cfg::write_graph;
};

/// Statements that need no tensors.
pub(crate) const BUFFERS: &[Production] = productions! {
    3 "alloc" buffers::write_alloc;
    4 "load" buffers::write_load;
    4 "store" buffers::write_store;
    1 "buffer copy" buffers::write_copy;
    1 "buffer view" buffers::write_view;
    1 "stack buffer" buffers::write_alloca;
    2 "explicit free" buffers::write_explicit_free;
    1 "global buffer" buffers::write_global;
    1 "buffer argument" buffers::write_argument;
    2 "returned buffer" buffers::write_result;
    3 "call that returns buffers" functions::write_buffer_call;
    1 "recursion that returns buffers" functions::write_buffer_recursion;
    2 "stored buffer" escapes::write_stored_buffer;
    1 "buffers stored in a loop" escapes::write_buffers_stored_in_loop;
    1 "captured argument" escapes::write_captured_argument;
    1 "buffer freed through a global" escapes::write_free_through_global;
    1 "address of a buffer" escapes::write_address_use;
    1 "gpu token" asynchronous::write_gpu_copy;
    1 "dma" asynchronous::write_dma;
    1 "async.execute" asynchronous::write_async_execute;
};

/// Statements that convert between tensors and buffers.
pub(crate) const MIXED: &[Production] = productions! {
    1 "round trip through a buffer" conversions::write_buffer_round_trip;
    1 "round trip through a tensor" conversions::write_tensor_round_trip;
    1 "read through a buffer" conversions::write_read_only_buffer;
    2 "to_buffer" conversions::write_to_buffer;
    3 "snapshot of a buffer" conversions::write_snapshot;
    2 "read-only tensor of a buffer" conversions::write_read_only_tensor;
    2 "materialize in a buffer" conversions::write_materialize_in_buffer;
    2 "materialize in a restrict buffer" conversions::write_materialize_in_restrict_buffer;
    1 "overlapping materialize" conversions::write_overlapping_materialize;
    3 "state update" conversions::write_state_update;
};
