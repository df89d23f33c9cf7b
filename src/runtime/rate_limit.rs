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

/// One token in each `every`, with up to `burst` of them saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate {
    pub every: Duration,
    pub burst: u32,
}

pub struct TokenBucket {
    /// Absent: no limit.
    rate: Option<Rate>,
    /// When it will be full again if no more is taken.
    full_at: Time,
}

impl TokenBucket {
    pub fn new(rate: Option<Rate>) -> Self {
        Self { rate, full_at: Time::LONG_AGO }
    }

    /// Reserves a token, and returns when it is there.
    pub fn take(&mut self, now: Time) -> Time {
        let Some(Rate { every, burst }) = self.rate else { return now };
        self.full_at = self.full_at.max(now) + every;
        now.max(self.full_at - every.times(burst.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_at_once_and_the_rest_at_the_rate() {
        let mut bucket = TokenBucket::new(Some(Rate { every: Duration::millis(100), burst: 2 }));
        assert_eq!([(); 4].map(|()| bucket.take(Time::ZERO).as_millis()), [0, 0, 100, 200]);
        let later = Time::ZERO + Duration::seconds(1);
        assert_eq!([(); 3].map(|()| bucket.take(later).as_millis()), [1000, 1000, 1100]);
    }
}
