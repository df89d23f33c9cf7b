//! Its own keys, as an outside scheduler is told them.

use serde_json::{Value, json};

use super::auto_migration::MigrationInfo;
use super::keys::KubeAdmiralSettings;
use super::options::Options;
use crate::fleet::{Demand, Records};
use crate::scheduler::own_keys::{OwnKeys, by_target};

impl OwnKeys for KubeAdmiralSettings {
    fn of_scheduler(&self) -> Value {
        json!({ "version": <&str>::from(self.version), "resources_fit": self.resources_fit })
    }

    fn of_demand(&self, view: &Records, demand: &Demand) -> Value {
        let options = Options::of(demand);
        json!({
            "strategy": if options.binpack { "binpack" } else { "spread" },
            "sticky": options.sticky,
            "avoid_disruption": options.avoid_disruption,
            "reschedule_when": options.reschedule_when.as_ref().map(|all| Vec::from_iter(all.iter().map(<&str>::from))),
            "replicas_path": options.replicas_path,
            "keep_unschedulable": options.keep_unschedulable,
            "priorities": by_target(view, &options.priorities),
            "limits": by_target(view, &options.limits),
            "estimated_capacity": MigrationInfo::of(demand).map(|it| by_target(view, &it.capacity)),
        })
    }
}
