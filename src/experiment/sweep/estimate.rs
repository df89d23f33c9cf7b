//! Statistics that take the same memory however many values they are given.

use std::collections::BTreeMap;

use crate::results::{Interval, Percentiles};

const Z_95: f64 = 1.959_963_984_540_054;
/// Leaves 7 bits of a value's fraction, so values in one bucket are within 1% of each other.
const DROPPED_BITS: u32 = 45;

fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

/// Wilson's interval, which is valid even when none or all fail.
pub fn share(hits: u64, trials: u64) -> Interval {
    if trials == 0 {
        return Interval { value: 0.0, low: 0.0, high: 1.0 };
    }
    let (hits, trials, square) = (hits as f64, trials as f64, Z_95 * Z_95);
    let margin = Z_95 * (hits * (trials - hits) / trials + square / 4.0).sqrt();
    let end = |margin: f64| rounded(((hits + square / 2.0 + margin) / (trials + square)).clamp(0.0, 1.0));
    Interval { value: rounded(hits / trials), low: end(-margin), high: end(margin) }
}

#[derive(Clone, Copy, Default)]
pub struct Mean {
    count: f64,
    mean: f64,
    /// The sum of squared distances from the mean.
    squared_distances: f64,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        let distance = value - self.mean;
        self.count += 1.0;
        self.mean += distance / self.count;
        self.squared_distances += distance * (value - self.mean);
    }

    pub fn interval(self) -> Interval {
        let margin = Z_95 * (self.squared_distances / (self.count * (self.count - 1.0)).max(1.0)).sqrt();
        Interval { value: rounded(self.mean), low: rounded(self.mean - margin), high: rounded(self.mean + margin) }
    }
}

/// For values that are not negative. Histogram crates give a bucket's bound as a percentile, where reports promise a
/// value that occurred.
#[derive(Clone, Default)]
pub struct Histogram {
    mean: Mean,
    /// How many values each has, and the largest.
    buckets: BTreeMap<u64, (u64, f64)>,
}

impl Histogram {
    pub fn add(&mut self, value: f64) {
        self.mean.add(value);
        let (count, largest) = self.buckets.entry(value.to_bits() >> DROPPED_BITS).or_default();
        (*count, *largest) = (*count + 1, value.max(*largest));
    }

    /// Each is a value that occurred, and at most 1% above the exact one.
    pub fn percentiles(&self) -> Percentiles {
        let at = |percent: u64| {
            let mut left = (self.mean.count as u64 * percent).div_ceil(100);
            let reaches = |(count, _): &&(u64, f64)| {
                left = left.saturating_sub(*count);
                left == 0
            };
            self.buckets.values().find(reaches).map_or(0.0, |(_, largest)| *largest)
        };
        Percentiles { mean: self.mean.interval().value, p5: at(5), p50: at(50), p95: at(95), p99: at(99), max: at(100) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wilsons_interval_has_its_textbook_values() {
        let ends = |hits, trials| [share(hits, trials).low, share(hits, trials).high].map(|end| (end * 1e4).round());
        assert_eq!([ends(0, 100), ends(50, 100), ends(10, 10)], [[0.0, 370.0], [4038.0, 5962.0], [7225.0, 10000.0]]);
    }

    #[test]
    fn percentiles_are_exact_for_small_numbers_and_within_a_percent_for_large() {
        let of = |count: u32| {
            let mut histogram = Histogram::default();
            (1..=count).for_each(|value| histogram.add(value.into()));
            histogram.percentiles()
        };
        assert_eq!(of(100), Percentiles { mean: 50.5, p5: 5.0, p50: 50.0, p95: 95.0, p99: 99.0, max: 100.0 });
        assert!((50_000.0..50_500.0).contains(&of(100_000).p50));
    }
}
