//! Back-off and token buckets on the virtual clock.

use crate::fleet::{Duration, Time};

/// Doubles with each failure in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backoff {
    pub base: Duration,
    pub max: Duration,
}

impl Backoff {
    pub fn after(self, earlier_failures: u32) -> Duration {
        self.base.times(1 << earlier_failures.min(40)).min(self.max)
    }
}

/// Tokens come evenly, and up to `burst` of them are saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    every_micros: i64,
    burst: u32,
}

impl Rate {
    /// `per_second` is above zero.
    pub fn new(per_second: f64, burst: u32) -> Self {
        Self { every_micros: (1e6 / per_second).round() as i64, burst }
    }

    /// The time that one token takes.
    pub fn every(self) -> Duration {
        Duration::millis(self.every_micros / 1000)
    }
}

#[derive(Clone)]
pub struct TokenBucket {
    /// Absent: no limit.
    rate: Option<Rate>,
    /// When it will be full again if no more is taken.
    full_at_micros: i64,
}

impl TokenBucket {
    pub fn new(rate: Option<Rate>) -> Self {
        Self { rate, full_at_micros: 0 }
    }

    /// Reserves a token, and returns when it is there.
    pub fn take(&mut self, now: Time) -> Time {
        let Some(Rate { every_micros, burst }) = self.rate else { return now };
        self.full_at_micros =
            self.full_at_micros.max(now.as_millis().saturating_mul(1000)).saturating_add(every_micros);
        let there_at = self.full_at_micros.saturating_sub(every_micros.saturating_mul(burst.into()));
        now.max(Time::ZERO + Duration::millis(there_at / 1000))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_at_once_and_the_rest_at_the_rate() {
        let mut bucket = TokenBucket::new(Some(Rate::new(10.0, 2)));
        assert_eq!([(); 4].map(|()| bucket.take(Time::ZERO).as_millis()), [0, 0, 100, 200]);
        let later = Time::ZERO + Duration::seconds(1);
        assert_eq!([(); 3].map(|()| bucket.take(later).as_millis()), [1000, 1000, 1100]);
    }
}
