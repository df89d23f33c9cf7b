//! How the world around Karmada's scheduler behaves.

use super::{Purge, Settings};
use crate::fleet::{Duration, Effect, Taint};
use crate::scheduler::Timing;
use crate::scheduler::rules::{
    Backoff, DemandRules, Drain, Evict, FailoverRules, HealthRules, LeaveRules, Migration, OutOfReach, QueueRules,
    Rate, Release, Retire, Rules, Succession,
};

const PROBE: Duration = Duration::seconds(10);
/// How long probes have to disagree with the `Ready` condition before it changes.
const THRESHOLD: Duration = Duration::seconds(30);
const NOT_READY: &str = "cluster.karmada.io/not-ready";

pub fn timing() -> Timing {
    Timing { heartbeat: PROBE, unready: PROBE + THRESHOLD, ..Timing::default() }
}

pub(super) fn drain_taint() -> Taint {
    Taint::new("drain", "", Effect::NoExecute)
}

pub fn rules(settings: &Settings, standard: Rules) -> Rules {
    let mut taints = vec![(Duration::ZERO, Taint::new(NOT_READY, "", Effect::NoSchedule))];
    taints.extend(settings.failover.then(|| (settings.taint_after, Taint::new(NOT_READY, "", Effect::NoExecute))));
    let timeout = settings.eviction_timeout;
    let (retire, succession, out_of_reach) = match settings.purge {
        Purge::Gracefully => (Retire::OnceReplaced { timeout }, Succession::Inherit, OutOfReach::SweepLater),
        Purge::Directly => (Retire::AtOnce, Succession::RemoveEverywhereFirst, OutOfReach::SweepAfter(timeout)),
    };
    Rules {
        workloads: DemandRules {
            queue: QueueRules {
                by_priority: true,
                backoff: Backoff { first: Duration::seconds(1), longest: Duration::seconds(10) },
                wake_forgives: true,
                // 40 requests a second with a burst of 60, and two requests for each result.
                write_rate: Some(Rate { every: Duration::millis(50), burst: 30 }),
                ..QueueRules::serial()
            },
            retire,
            succession,
            out_of_reach,
            evict: Evict::Unschedule,
            drain: Drain::ByMark,
            ..DemandRules::default()
        },
        health: HealthRules { ready_after: THRESHOLD, taints, copy_reports: Some(Duration::seconds(1)) },
        leave: Some(LeaveRules { emptied: true, release: Release::OnceUnbound }),
        // Three workers, each resting 2 s after every binding.
        failover: settings.failover.then(|| FailoverRules {
            pace: Rate { every: Duration::millis(667), burst: 3 },
            drain_taint: drain_taint(),
        }),
        migration: settings.descheduler.then_some(Migration::Lower { period: Duration::minutes(2) }),
        ..standard
    }
}
