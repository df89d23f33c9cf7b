//! How the world around KubeAdmiral's scheduler behaves.

use super::Settings;
use crate::fleet::Duration;
use crate::scheduler::Timing;
use crate::scheduler::rules::{
    Backoff, DemandRules, Drain, Evict, HealthRules, LeaveRules, Migration, OutOfReach, QueueRules, Release, Rules,
};

const PROBE: Duration = Duration::seconds(30);
/// A changed probe result has to last 100 s, and takes effect at the probe after that.
const THRESHOLD: Duration = PROBE.times(4);

pub fn timing() -> Timing {
    Timing { heartbeat: PROBE, unready: PROBE + THRESHOLD, ..Timing::default() }
}

pub fn rules(settings: &Settings, standard: Rules) -> Rules {
    Rules {
        workloads: DemandRules {
            queue: QueueRules {
                backoff: Backoff { first: Duration::seconds(5), longest: Duration::seconds(60) },
                after_conflict: Some(Duration::millis(500)),
                ..QueueRules::serial()
            },
            evict: Evict::Bar(Duration::minutes(60)),
            drain: Drain::ByMark,
            out_of_reach: OutOfReach::Abandon,
            owner_waits: true,
            ..DemandRules::default()
        },
        health: HealthRules { ready_after: THRESHOLD, taints: Vec::new(), copy_reports: Some(Duration::seconds(5)) },
        leave: Some(LeaveRules { emptied: settings.cascading_delete, release: Release::LastOnceAnswered }),
        migration: Some(Migration::Report { delay: Duration::seconds(10) }),
        ..standard
    }
}
