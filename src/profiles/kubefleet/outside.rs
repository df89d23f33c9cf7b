//! Its own keys, as an outside scheduler is told them.

use serde_json::{Value, json};

use super::keys::{ClusterKeys, KubeFleetSettings, Options};
use crate::fleet::{Demand, Records, Target};
use crate::scheduler::own_keys::OwnKeys;

impl OwnKeys for KubeFleetSettings {
    fn of_scheduler(&self) -> Value {
        json!({ "wake_on": <&str>::from(self.wake_on) })
    }

    fn of_demand(&self, _view: &Records, demand: &Demand) -> Value {
        let Options { placement, namespaced } = Options::of(&demand.policy);
        json!({ "placement": placement, "namespaced": namespaced })
    }

    fn of_target(&self, _view: &Records, target: &Target) -> Value {
        let keys = target.spec.profile_data.get::<ClusterKeys>();
        json!({ "joined": keys.is_none_or(|it| it.joined), "unhealthy_for_ms": keys.and_then(|it| it.unhealthy_for) })
    }
}
