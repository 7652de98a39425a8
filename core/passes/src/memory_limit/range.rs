//! The range of a dimension that each iteration of a tile loop computes.
//!
//! Invariant: all tiles have one static size. A tile that would be out of bounds is shifted into bounds, so it
//! still contains every element of the unshifted tile that exists.

use tenure_core::Window;

/// Iteration `i` covers the `size` indices from `i * step + offset` on, shifted into bounds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(super) struct TileRange {
    pub(super) step: i64,
    pub(super) offset: i64,
    pub(super) size: i64,
}

impl TileRange {
    /// The partition of a dimension of `dim_size` into `tile_count` tiles, if they are equal.
    pub(super) fn partition(dim_size: i64, tile_count: i64) -> Option<TileRange> {
        let size = dim_size / tile_count;
        (dim_size % tile_count == 0).then_some(TileRange { step: size, offset: 0, size })
    }

    /// Whether the tiles are adjacent and start at zero.
    pub(super) fn is_partition(self) -> bool {
        self.offset == 0 && self.size == self.step
    }

    /// Whether the last of `tile_count` tiles ends beyond `dim_size`, so that it is shifted.
    pub(super) fn overshoots(self, dim_size: i64, tile_count: i64) -> bool {
        (tile_count - 1) * self.step + self.offset + self.size > dim_size
    }

    /// The smallest range that contains both; `None` if they advance at different rates.
    pub(super) fn union(self, other: TileRange) -> Option<TileRange> {
        let offset = self.offset.min(other.offset);
        let end = (self.offset + self.size).max(other.offset + other.size);
        (self.step == other.step).then_some(TileRange { step: self.step, offset, size: end - offset })
    }

    /// The range of a tensor dimension of `tensor_size` that contains what these iterations, out of
    /// `iteration_count`, access through `window`.
    pub(super) fn map_through(
        self,
        window: Window,
        iteration_count: i64,
        tensor_size: i64,
        tile_count: i64,
    ) -> TileRange {
        let mut range = TileRange {
            step: self.step * window.stride,
            offset: self.offset * window.stride + window.offset,
            size: window.get_span(self.size),
        };
        // A shifted tile stops at the first or last element that any iteration accesses, but its producer's tile
        // moves on to the bounds of the tensor. The producer's tile grows by that distance.
        if self.offset < 0 {
            range.size += window.offset.max(0);
        }
        if self.overshoots(iteration_count, tile_count) {
            let unused_count = (tensor_size - window.offset - window.get_span(iteration_count)).max(0);
            range.offset -= unused_count;
            range.size += unused_count;
        }
        range
    }

    /// The iterations that compute this range of a result, each of which computes `chunk_size` elements.
    pub(super) fn to_iterations(self, chunk_size: i64) -> Option<TileRange> {
        if [self.step, self.offset, self.size].iter().any(|value| value % chunk_size != 0) {
            return None;
        }
        Some(TileRange {
            step: self.step / chunk_size,
            offset: self.offset / chunk_size,
            size: self.size / chunk_size,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_start(range: TileRange, dim_size: i64, index: i64) -> i64 {
        (index * range.step + range.offset).clamp(0, (dim_size - range.size).max(0))
    }

    #[test]
    fn mapped_range_contains_the_accesses_of_shifted_tiles() {
        let (iteration_count, tile_count) = (12, 4);
        for case in 0..3 * 3 * 5 * 4 * 4 * 4 {
            let mut digits = case;
            let [stride, extent, offset, unused_count, low_halo, high_halo] =
                [3, 3, 5, 4, 4, 4].map(|base| {
                    let digit = digits % base;
                    digits /= base;
                    digit
                });
            let window = Window { dim: 0, stride: stride + 1, extent: extent + 1, offset: offset - 2 };
            let tensor_size = window.offset + window.get_span(iteration_count) + unused_count - 1;
            let iterations = TileRange { step: 3, offset: -low_halo, size: 3 + low_halo + high_halo };
            let mapped = iterations.map_through(window, iteration_count, tensor_size, tile_count);
            for index in 0..tile_count {
                let accessed = TileRange {
                    step: 0,
                    offset: get_start(iterations, iteration_count, index) * window.stride + window.offset,
                    size: window.get_span(iterations.size),
                };
                let accessed_start = get_start(accessed, tensor_size, 0);
                let mapped_start = get_start(mapped, tensor_size, index);
                assert!(
                    mapped_start <= accessed_start
                        && accessed_start + accessed.size <= mapped_start + mapped.size,
                    "tile {index} of {iterations:?} through {window:?} into {tensor_size} elements"
                );
            }
        }
    }
}
