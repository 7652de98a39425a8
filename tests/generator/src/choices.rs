//! The choice sequence that determines a program.
//!
//! Every sequence gives a valid program, and smaller numbers give simpler programs. The shrinker therefore edits
//! the sequence and needs no knowledge of ops.

use std::ops::Range;

use fastrand::Rng;

/// Makes random choices or replays earlier ones, and records them in both cases.
pub struct Choices {
    source: ChoiceSource,
    pub(crate) recorded: Vec<u32>,
    /// For each statement, its range in `recorded`. The shrinker removes such a range as a whole.
    pub(crate) statements: Vec<Range<usize>>,
}

enum ChoiceSource {
    Random(Rng),
    Replay(std::vec::IntoIter<u32>),
}

impl Choices {
    pub(crate) fn from_seed(seed: u64) -> Self {
        Self::new(ChoiceSource::Random(Rng::with_seed(seed)))
    }

    /// Replays `recorded`. Every further choice is zero.
    pub(crate) fn from_recording(recorded: Vec<u32>) -> Self {
        Self::new(ChoiceSource::Replay(recorded.into_iter()))
    }

    fn new(source: ChoiceSource) -> Self {
        Self { source, recorded: Vec::with_capacity(256), statements: Vec::new() }
    }

    /// Chooses a number below `bound`, with the distribution of `draw`.
    pub(crate) fn choose_with(&mut self, bound: usize, draw: impl FnOnce(&mut Rng) -> usize) -> usize {
        let choice = match &mut self.source {
            ChoiceSource::Random(rng) => draw(rng),
            ChoiceSource::Replay(remaining) => remaining.next().map_or(0, |choice| choice as usize % bound),
        };
        self.recorded.push(choice as u32);
        choice
    }

    /// Randomness that is not recorded, and may only affect the distribution of later choices. A replay has none.
    pub(crate) fn unrecorded_rng(&mut self) -> Option<&mut Rng> {
        match &mut self.source {
            ChoiceSource::Random(rng) => Some(rng),
            ChoiceSource::Replay(_) => None,
        }
    }

    /// Chooses a number below `bound`.
    pub fn choose_below(&mut self, bound: usize) -> usize {
        self.choose_with(bound, |rng| rng.u32(..bound as u32) as usize)
    }

    /// Chooses a number from `min` to `max`, inclusive.
    pub fn choose_between(&mut self, min: usize, max: usize) -> usize {
        min + self.choose_below(max - min + 1)
    }

    /// Returns true with probability `1 / denominator`. False should lead to the simpler program.
    pub fn one_in(&mut self, denominator: u32) -> bool {
        self.choose_with(2, |rng| usize::from(rng.u32(..denominator) == 0)) == 1
    }

    /// Chooses one of `options`. The first should lead to the simplest program.
    pub fn choose_from<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.choose_below(options.len())]
    }

    /// Chooses one of `count` definitions by its distance from the last. Zero is the most likely.
    pub(crate) fn choose_distance(&mut self, count: usize) -> usize {
        self.choose_with(count, |rng| if rng.u8(..5) < 2 { 0 } else { rng.u32(..count as u32) as usize })
    }
}
