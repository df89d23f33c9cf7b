//! How long the detectors wait before they call something a finding.

use super::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deadlines {
    pub scale_up: Duration,
    pub recovery: Duration,
    pub drain: Duration,
    pub orphan_grace: Duration,
    /// How stale a controller's view may be before a decision based on it counts as a fault.
    pub view_tolerance: Duration,
}
