//! How a hub and its member clusters hear from each other.

use crate::fleet::Duration;

/// Who opens the connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// The hub, which gives up on a member that hangs after this long.
    Push { timeout: Duration },
    /// The member. Work waits on the hub for as long as the member is away.
    Pull,
}

/// When a member tells the hub about its copies.
#[derive(Clone, Copy, Debug)]
pub enum CopyReports {
    WithHeartbeats,
    /// At heartbeats, and also this often.
    Every(Duration),
    /// Each copy when it is applied, and then on a timer of its own. That starts over when the copy is applied or is
    /// found to have changed between available and not. The function is given whether it is available and the time
    /// since the start, and returns the time from the start to the next report.
    EachCopy(fn(bool, Duration) -> Duration),
}

#[derive(Clone, Copy, Debug)]
pub struct MemberLink {
    pub calls: Calls,
    pub copy_reports: CopyReports,
    /// Present if a heartbeat is a probe by one of the health controller's workers.
    pub probe_timeout: Option<Duration>,
}

impl Default for MemberLink {
    fn default() -> Self {
        Self {
            calls: Calls::Push { timeout: Duration::seconds(30) },
            copy_reports: CopyReports::WithHeartbeats,
            probe_timeout: None,
        }
    }
}
