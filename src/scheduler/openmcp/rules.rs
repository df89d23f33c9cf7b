//! How the world around openMCP's scheduler behaves.

use crate::fleet::RecordKind;
use crate::scheduler::rules::{Commit, DemandRules, QueueRules, Rules};

pub fn rules(standard: Rules) -> Rules {
    Rules {
        requests: DemandRules {
            queue: QueueRules::client_go(1),
            commit: Commit::WritePerEdit,
            ..DemandRules::default()
        },
        live_reads: &[RecordKind::Cluster],
        claims_hold: true,
        keep_unrecorded: None,
        ..standard
    }
}
