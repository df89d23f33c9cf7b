//! Counts how many records and copies are walked over, so that a test can tell when work turns quadratic.
//!
//! Only a build with debug assertions counts.

use std::cell::Cell;

thread_local! {
    static VISITS: Cell<u64> = const { Cell::new(0) };
}

pub fn add(count: usize) {
    if cfg!(debug_assertions) {
        VISITS.set(VISITS.get() + count as u64);
    }
}

/// For a check that an optimised build leaves out.
pub fn uncounted<T>(check: impl FnOnce() -> T) -> T {
    let (before, result) = (VISITS.get(), check());
    VISITS.set(before);
    result
}

/// On this thread, since the last call.
#[cfg(feature = "internals")]
pub fn take() -> u64 {
    VISITS.take()
}
