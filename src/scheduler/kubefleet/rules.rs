//! How the world around KubeFleet's scheduler behaves.

use super::Settings;
use crate::fleet::{Duration, RecordKind};
use crate::scheduler::Timing;
use crate::scheduler::rules::{
    Commit, DemandRules, Drain, Evict, HealthRules, LeaveRules, OutOfReach, QueueRules, Rate, Release, Retire, Rules,
    Succession,
};

pub fn timing() -> Timing {
    Timing { heartbeat: Duration::seconds(60), unready: Duration::seconds(300), ..Timing::default() }
}

pub fn rules(settings: &Settings, standard: Rules) -> Rules {
    let write_rate = Some(Rate { every: Duration::millis(4), burst: 1000 });
    Rules {
        workloads: DemandRules {
            queue: QueueRules { paced_deletions: true, write_rate, ..QueueRules::client_go(20) },
            commit: Commit::WritePerEdit,
            retire: Retire::Rolling,
            evict: Evict::BySlack,
            drain: Drain::Rounds(2),
            out_of_reach: OutOfReach::Wait,
            succession: Succession::RemoveFirst,
            owner_waits: false,
        },
        live_reads: &[RecordKind::Binding],
        health: HealthRules { copy_reports: Some(Duration::seconds(5)), ..HealthRules::default() },
        leave: Some(LeaveRules {
            emptied: false,
            release: Release::OnceAnswered { force_after: settings.force_delete },
        }),
        ..standard
    }
}
