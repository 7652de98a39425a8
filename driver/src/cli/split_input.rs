//! `--split-input-file`: the chunks of an input, and the threads that compile them.

use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use tenure_ir::Source;

/// Separates the chunks of an input, and their outputs.
pub(super) const MARKER: &str = "// -----";

/// A smaller share of the input does not amortize the start of a thread.
const MIN_BYTES_PER_THREAD: usize = 256 << 10;

/// The byte ranges that start at each marker if `split` is set, or else the whole source.
pub(super) fn split_source(source: &Source, split: bool) -> Vec<Range<usize>> {
    let text = source.bytes();
    let mut boundaries = vec![0];
    if split {
        // A longer run of dashes is an ordinary comment.
        let markers = memchr::memmem::find_iter(text, MARKER);
        boundaries.extend(markers.filter(|offset| text.get(offset + MARKER.len()) != Some(&b'-')));
    }
    boundaries.push(text.len());
    boundaries.array_windows().map(|&[start, end]| start..end).collect()
}

/// Calls `compile` on each chunk. The results, and the messages in `errors`, are in the order of the chunks.
pub(super) fn map_chunks<T: Send>(
    chunks: &[Range<usize>],
    allow_threads: bool,
    errors: &mut dyn Write,
    compile: impl Fn(Range<usize>, &mut dyn Write) -> T + Sync,
) -> Vec<T> {
    let thread_count = if allow_threads { choose_thread_count(chunks) } else { 1 };
    if thread_count == 1 {
        return chunks.iter().map(|chunk| compile(chunk.clone(), errors)).collect();
    }

    let next_index = AtomicUsize::new(0);
    let run_worker = || {
        let mut results = Vec::new();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(chunk) = chunks.get(index) else { return results };
            let mut messages = Vec::new();
            results.push((index, compile(chunk.clone(), &mut messages), messages));
        }
    };
    let mut results = thread::scope(|scope| {
        // If no thread can be spawned, the calling thread compiles every chunk.
        let workers: Vec<_> =
            (1..thread_count).flat_map(|_| thread::Builder::new().spawn_scoped(scope, run_worker)).collect();
        let mut results = run_worker();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(index, ..)| index);
    for (_, _, messages) in &results {
        // A failure to write to standard error cannot be reported.
        let _ = errors.write_all(messages);
    }
    results.into_iter().map(|(_, result, _)| result).collect()
}

fn choose_thread_count(chunks: &[Range<usize>]) -> usize {
    let input_size = chunks.last().map_or(0, |chunk| chunk.end);
    match chunks.len().min(input_size / MIN_BYTES_PER_THREAD) {
        0 | 1 => 1,
        max_count => thread::available_parallelism().map_or(1, |core_count| max_count.min(core_count.get())),
    }
}
