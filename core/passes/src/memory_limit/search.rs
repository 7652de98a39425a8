//! The search for the lightest transformation that meets a limit.
//!
//! The memory-pressure model only proposes. Each attempt is bufferized on a copy of the module and judged by the peak
//! of the emitted program, and the target of the next attempt is corrected by the error of the model. The number of
//! attempts is bounded by a constant.

use tenure_core::{PassManager, Registry, Session};
use tenure_ir::{Module, Result};

use super::transform::{Strategy, count_module_operations, estimate_peak, transform};
use crate::report::{FunctionReport, MemoryReport, Transformation};
use crate::tensor_opt::{order_for_memory, recompute_fills};

/// The attempts for one kind of strategy.
const MAX_ATTEMPTS: usize = 5;
/// Under `min`, a lighter transformation is preferred if its peak is higher by less than this fraction.
const TOLERANCE_DIVISOR: u64 = 50;
/// The targets of recomputation, in percent of the limit. Tiling is left to remove the rest.
const RECOMPUTATION_PERCENTAGES: [u64; 10] = [300, 200, 160, 140, 125, 112, 100, 90, 75, 50];

/// A program on tensors, and what it takes once it is bufferized.
pub(super) struct Attempt<'c> {
    pub(super) ir: Module<'c>,
    pub(super) transformations: Vec<Transformation>,
    /// The peak of the emitted program, without buffers of dynamic size.
    pub(super) peak_bytes: u64,
    /// The function that has that peak.
    pub(super) peak_function: Option<FunctionReport>,
    pub(super) has_dynamic_sizes: bool,
    pub(super) operation_count: u64,
    estimated_bytes: u64,
}

impl Attempt<'_> {
    /// What `min` minimizes. Only the estimate accounts for dynamic sizes.
    fn get_score(&self, has_dynamic_sizes: bool) -> u64 {
        if has_dynamic_sizes { self.estimated_bytes } else { self.peak_bytes }
    }
}

pub(super) struct Search<'a, 'c> {
    registry: &'a Registry,
    /// The passes that will bufferize the result.
    bufferization: &'a PassManager,
    /// The module in the order in which it will be bufferized.
    scheduled: Module<'c>,
    /// Whether the untransformed program allocates buffers of dynamic size.
    has_dynamic_sizes: bool,
}

/// Bufferizes a copy of `ir`.
pub(super) fn measure<'c>(
    ir: Module<'c>,
    registry: &Registry,
    bufferization: &PassManager,
) -> Result<Attempt<'c>> {
    let mut bufferized = ir.clone();
    let mut session = Session::new(registry);
    bufferization.run(&mut bufferized, &mut session)?;
    let functions = MemoryReport::new(&bufferized, &session).functions;
    let has_dynamic_sizes =
        functions.iter().flat_map(|function| &function.blocks).any(|block| block.bytes.is_none());
    let peak_function = functions.into_iter().max_by_key(|function| function.peak_with_callees_bytes);
    Ok(Attempt {
        transformations: Vec::new(),
        peak_bytes: peak_function.as_ref().map_or(0, |function| function.peak_with_callees_bytes),
        peak_function,
        has_dynamic_sizes,
        operation_count: count_module_operations(&ir, registry),
        estimated_bytes: 0,
        ir,
    })
}

impl<'a, 'c> Search<'a, 'c> {
    pub(super) fn new(
        original: &Attempt<'c>,
        registry: &'a Registry,
        bufferization: &'a PassManager,
    ) -> Self {
        let mut scheduled = original.ir.clone();
        let mut session = Session::new(registry);
        recompute_fills(&mut scheduled, &mut session);
        order_for_memory(&mut scheduled, &mut session);
        Search { registry, bufferization, scheduled, has_dynamic_sizes: original.has_dynamic_sizes }
    }

    /// Returns `None` if `strategy` changes nothing, or if its result cannot be bufferized.
    fn run_attempt(&self, strategy: Strategy) -> Option<Attempt<'c>> {
        let mut ir = self.scheduled.clone();
        let transformations = transform(&mut ir, self.registry, strategy);
        if transformations.is_empty() {
            return None;
        }
        let estimated_bytes = estimate_peak(&ir, self.registry);
        let attempt = measure(ir, self.registry, self.bufferization)
            .inspect_err(|error| log::debug!("{strategy:?} cannot be bufferized: {}", error.message()))
            .ok()?;
        log::debug!("{strategy:?}: estimated {estimated_bytes} bytes, emitted {} bytes", attempt.peak_bytes);
        // A buffer of dynamic size would escape the measurement.
        if attempt.has_dynamic_sizes && !self.has_dynamic_sizes {
            return None;
        }
        Some(Attempt { transformations, estimated_bytes, ..attempt })
    }

    /// The lowest peak without extra arithmetic.
    pub(super) fn minimize(&self, mut original: Attempt<'c>) -> Attempt<'c> {
        let has_dynamic_sizes = self.has_dynamic_sizes;
        original.estimated_bytes = estimate_peak(&self.scheduled, self.registry);
        let mut attempts = vec![(u64::MAX, original)];
        // The first attempt finds what can be reached. The second reaches it with fewer and larger tiles, which often
        // leaves room to go lower.
        let mut target_bytes = 0;
        for attempt_index in 0..MAX_ATTEMPTS {
            let Some(attempt) = self.run_attempt(Strategy::tiling(target_bytes)) else { break };
            let estimated_bytes = attempt.estimated_bytes;
            attempts.push((target_bytes, attempt));
            if attempt_index == 0 {
                target_bytes = estimated_bytes + estimated_bytes / (2 * TOLERANCE_DIVISOR);
            } else if estimated_bytes <= target_bytes {
                target_bytes = estimated_bytes - estimated_bytes / 8;
            } else {
                break;
            }
        }
        let lowest =
            attempts.iter().map(|(_, attempt)| attempt.get_score(has_dynamic_sizes)).min().unwrap_or(0);
        attempts.retain(|(_, attempt)| {
            attempt.get_score(has_dynamic_sizes) <= lowest + lowest / TOLERANCE_DIVISOR
        });
        attempts
            .into_iter()
            .max_by_key(|&(target_bytes, _)| target_bytes)
            .expect("the lowest attempt is retained")
            .1
    }

    /// The lightest attempt whose peak is at most `limit_bytes`, or else the one with the lowest peak.
    pub(super) fn fit(&self, original: Attempt<'c>, limit_bytes: u64) -> Attempt<'c> {
        let estimated_bytes = estimate_peak(&self.scheduled, self.registry);
        let initial_target =
            limit_bytes.min(scale(estimated_bytes, limit_bytes, original.peak_bytes).max(limit_bytes / 2));
        let mut best = Best { attempt: original, limit_bytes };
        self.calibrate(&mut best, Strategy::tiling(initial_target));
        if !best.fits() {
            best.attempt = self.minimize(best.attempt);
        }
        if best.fits() {
            return best.attempt;
        }

        let with_halos = Strategy { allows_halos: true, ..Strategy::tiling(initial_target) };
        self.calibrate(&mut best, with_halos);
        if !best.fits() {
            best.offer(self.run_attempt(Strategy { target_bytes: 0, ..with_halos }));
        }
        for percentage in RECOMPUTATION_PERCENTAGES {
            let target_bytes = scale(limit_bytes, percentage, 100);
            if target_bytes < estimated_bytes
                && self.calibrate(
                    &mut best,
                    Strategy { recomputation_target_bytes: Some(target_bytes), ..with_halos },
                )
            {
                break;
            }
        }
        best.attempt
    }

    /// Adjusts the target of `strategy` until the emitted peak is just within the limit. Returns whether it got there.
    fn calibrate(&self, best: &mut Best<'c>, mut strategy: Strategy) -> bool {
        let mut has_fitted = false;
        for _ in 0..MAX_ATTEMPTS {
            let Some(attempt) = self.run_attempt(strategy) else {
                strategy.target_bytes /= 2;
                continue;
            };
            let fits = attempt.peak_bytes <= best.limit_bytes;
            let corrected_target = scale(attempt.estimated_bytes, best.limit_bytes, attempt.peak_bytes);
            let is_out_of_reach =
                attempt.estimated_bytes > strategy.target_bytes + strategy.target_bytes / 16;
            if fits || !has_fitted {
                best.offer(Some(attempt));
            }
            if fits && corrected_target > strategy.target_bytes + strategy.target_bytes / 16 {
                // The model overestimates, so larger tiles may do.
                strategy.target_bytes = corrected_target;
            } else if fits || has_fitted || is_out_of_reach {
                return fits || has_fitted;
            } else {
                let lower_target = corrected_target.min(strategy.target_bytes);
                strategy.target_bytes = lower_target - lower_target / 64;
            }
            has_fitted |= fits;
        }
        has_fitted
    }
}

/// The best attempt so far for a limit.
struct Best<'c> {
    attempt: Attempt<'c>,
    limit_bytes: u64,
}

impl<'c> Best<'c> {
    fn fits(&self) -> bool {
        self.attempt.peak_bytes <= self.limit_bytes
    }

    /// Takes `attempt` if it is closer to the limit, or fits with no more arithmetic.
    fn offer(&mut self, attempt: Option<Attempt<'c>>) {
        let get_rank =
            |attempt: &Attempt| (attempt.peak_bytes.max(self.limit_bytes), attempt.operation_count);
        if let Some(attempt) = attempt
            && get_rank(&attempt) <= get_rank(&self.attempt)
        {
            self.attempt = attempt;
        }
    }
}

/// `value * numerator / denominator`, saturated.
fn scale(value: u64, numerator: u64, denominator: u64) -> u64 {
    u64::try_from(u128::from(value) * u128::from(numerator) / u128::from(denominator.max(1)))
        .unwrap_or(u64::MAX)
}
