//! What detectors may see: the members, the hub and the scenario's deadlines, but no controller.

use super::members::Members;
use crate::fleet::{Duration, Records, Time};

pub use super::copy::MemberCopy;
pub use crate::scenario::Deadlines;

#[derive(Clone, Copy)]
pub struct Truth<'a> {
    pub now: Time,
    pub hub: &'a Records,
    pub members: &'a Members,
    /// Absent while a restart, lag or API errors affect the control plane.
    pub fault_free_since: Option<Time>,
    /// The most by which lag may have aged a controller's view.
    pub injected_lag: Duration,
    /// Whether the scheduler is not the profile's own.
    pub is_scheduler_outside: bool,
}
