//! Spreads functions over threads, where that pays.

use std::num::NonZeroUsize;

/// The stack of a thread that optimizes: twice what a main thread usually has, so that no input works only on one thread.
pub const STACK_BYTES: usize = 16 << 20;

/// The results in the order of the items, each of which comes with its size in instructions.
#[cfg(not(feature = "parallel"))]
pub(super) fn map<T, R>(items: &[(T, usize)], _: Option<NonZeroUsize>, work: impl Fn(&(T, usize)) -> R) -> Vec<R> {
    items.iter().map(work).collect()
}

/// The results in the order of the items, each of which comes with its size in instructions.
#[cfg(feature = "parallel")]
pub(super) fn map<T: Sync, R: Send>(
    items: &[(T, usize)],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&(T, usize)) -> R + Sync,
) -> Vec<R> {
    use rayon::prelude::*;

    /// With fewer instructions than this beside the largest function, starting threads costs more than it saves.
    const LEAST_SHARED_SIZE: usize = 1500;

    let sizes = || items.iter().map(|item| item.1);
    if sizes().sum::<usize>() - sizes().max().unwrap_or(0) >= LEAST_SHARED_SIZE
        && let Some(jobs) = jobs.or_else(|| std::thread::available_parallelism().ok()).filter(|jobs| jobs.get() > 1)
        && let Ok(pool) =
            rayon::ThreadPoolBuilder::new().num_threads(jobs.get().min(items.len())).stack_size(STACK_BYTES).build()
    {
        // Sizes differ widely, so a thread takes one function at a time.
        return pool.install(|| items.par_iter().with_max_len(1).map(&work).collect());
    }
    items.iter().map(work).collect()
}
