//! How long things take. Each profile brings its own defaults.

use crate::fleet::{Delay, Duration};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// From a write to its arrival in a controller's cache.
    pub watch: Delay,
    /// For each write that a reconcile makes.
    pub reconcile: Delay,
    /// For a call from sync to a member.
    pub apply: Delay,
    pub startup: Delay,
    pub provision: Delay,
    pub heartbeat: Duration,
    /// The silence after which a target is marked unready.
    pub unready: Duration,
    /// How long replicas stay on an unready target.
    pub failover: Duration,
    pub resync: Option<Duration>,
}

impl Default for Timing {
    fn default() -> Self {
        Self {
            watch: Delay::between(Duration::millis(10), Duration::millis(100)),
            reconcile: Delay::between(Duration::millis(1), Duration::millis(10)),
            apply: Delay::between(Duration::millis(100), Duration::seconds(1)),
            startup: Delay::between(Duration::seconds(5), Duration::seconds(30)),
            provision: Delay::between(Duration::minutes(1), Duration::minutes(3)),
            heartbeat: Duration::seconds(10),
            unready: Duration::seconds(40),
            failover: Duration::minutes(5),
            resync: None,
        }
    }
}
