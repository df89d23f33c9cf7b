//! How the world around kcp's scheduler behaves.

use crate::fleet::Duration;
use crate::scheduler::Timing;
use crate::scheduler::rules::{DemandRules, Drain, Evict, QueueRules, Retire, Rules, Succession};

pub fn timing() -> Timing {
    Timing { heartbeat: Duration::seconds(20), unready: Duration::seconds(60), ..Timing::default() }
}

pub fn rules(standard: Rules) -> Rules {
    let queue = QueueRules::client_go(2);
    Rules {
        workloads: DemandRules {
            queue,
            retire: Retire::AfterGrace(Duration::seconds(5)),
            evict: Evict::Unschedule,
            drain: Drain::ByMark,
            succession: Succession::RemoveFirst,
            ..DemandRules::default()
        },
        workspaces: DemandRules { queue, ..DemandRules::default() },
        ..standard
    }
}
