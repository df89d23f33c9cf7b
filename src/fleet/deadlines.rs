//! How long the detectors wait before they call something a finding.

use super::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadlines {
    pub scale_up: Duration,
    pub recovery: Duration,
    pub drain: Duration,
    pub orphan_grace: Duration,
    /// How stale a controller's view may fairly be.
    pub view_tolerance: Duration,
}

impl Default for Deadlines {
    fn default() -> Self {
        Self {
            scale_up: Duration::minutes(5),
            recovery: Duration::minutes(10),
            drain: Duration::minutes(30),
            orphan_grace: Duration::minutes(5),
            view_tolerance: Duration::seconds(10),
        }
    }
}
