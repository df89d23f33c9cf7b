//! When a member's work applier looks at a copy. It does not watch what it has applied.

use crate::fleet::Duration;

const FIRST_WAIT_MICROS: i64 = 5_000_000;
const SECOND_WAIT_MICROS: i64 = 2_000_000;
/// While a copy is not available, waits grow slowly up to this.
const SLOW_UNTIL_MICROS: i64 = 15_000_000;
const LONGEST_WAIT_MICROS: i64 = 900_000_000;

/// The first pass after `age`. Both count from the pass at which the waits last started over.
pub fn next_pass(is_available: bool, age: Duration) -> Duration {
    let age = age.as_millis().saturating_mul(1000) + 999;
    let (mut at, mut wait) = (FIRST_WAIT_MICROS, SECOND_WAIT_MICROS);
    while at <= age && wait < LONGEST_WAIT_MICROS {
        at += wait;
        let slow = Some(wait * 6 / 5).filter(|slow| !is_available && *slow <= SLOW_UNTIL_MICROS);
        wait = slow.unwrap_or(wait * 3 / 2);
    }
    if at <= age {
        at += ((age - at) / LONGEST_WAIT_MICROS + 1) * LONGEST_WAIT_MICROS;
    }
    Duration::millis(at / 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passes(is_available: bool) -> Vec<i64> {
        let all = std::iter::successors(Some(Duration::ZERO), |age| Some(next_pass(is_available, *age)));
        all.map(Duration::as_millis).filter(|at| *at > 100_000).take(10).collect()
    }

    #[test]
    fn passes_fall_when_upstreams_do() {
        let upstream = [
            (true, [103, 155, 232, 347, 520, 779, 1169, 1753, 2628, 3528]),
            (false, [106, 140, 190, 265, 378, 547, 801, 1182, 1753, 2610]),
        ];
        for (is_available, seconds) in upstream {
            let passes = passes(is_available);
            assert!(passes.iter().zip(seconds).all(|(at, second)| (at - 1000 * second).abs() < 1000), "{passes:?}");
        }
    }
}
