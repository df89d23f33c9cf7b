//! The figures of `docs/performance.md`. Machines are noisy, so each is also given in heap units of the same run.
//!
//! `cargo bench -- WORD` runs only the parts with that word in their name.

mod decisions;
mod engine;
mod runs;

use std::time::{Duration, Instant};

/// The median of several timings of `work`, in seconds.
fn seconds(mut work: impl FnMut()) -> f64 {
    let (began, mut timings) = (Instant::now(), Vec::new());
    while timings.is_empty() || (timings.len() < 9 && began.elapsed() < Duration::from_secs(6)) {
        let start = Instant::now();
        work();
        timings.push(start.elapsed().as_secs_f64());
    }
    timings.sort_by(f64::total_cmp);
    timings[timings.len() / 2]
}

/// Takes the heap unit, in seconds.
type Part = fn(f64);

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let parts: [(&str, Part); 9] = [
        ("engine", engine::report),
        ("decisions", decisions::report),
        ("days", runs::days),
        ("scaling", runs::scaling),
        ("superlinear", runs::superlinear),
        ("survive", runs::survive),
        ("sweep", runs::sweep),
        ("explore", runs::explore),
        ("upstreams", runs::upstreams),
    ];
    for (name, part) in
        parts.into_iter().filter(|(name, _)| arguments.is_empty() || arguments.iter().any(|word| name.contains(word)))
    {
        let unit = engine::heap_unit();
        println!("\n{name}, at {:.0} ns a heap unit", unit * 1e9);
        part(unit);
    }
}
