//! Its own keys, as an outside scheduler is told them.

use serde_json::{Value, json};

use super::address::ClusterOptions;
use super::keys::{OpenMcpSettings, Template};
use crate::fleet::{Demand, Records, Target};
use crate::scheduler::own_keys::{OwnKeys, requirements};

impl OwnKeys for OpenMcpSettings {
    fn of_scheduler(&self) -> Value {
        json!({ "scope": <&str>::from(self.scope), "strategy": <&str>::from(self.strategy), "selector": requirements(&self.selector) })
    }

    fn of_demand(&self, _view: &Records, demand: &Demand) -> Value {
        let template = demand.policy.purpose.as_deref().and_then(|purpose| Template::of(purpose).ok()).map(|it| {
            json!({
                "selector": requirements(&it.selector), "name": it.name, "generate_name": it.generate_name,
                "namespace": it.namespace, "labels": it.labels, "purposes": it.purposes,
            })
        });
        json!({ "template": template })
    }

    fn of_target(&self, _view: &Records, target: &Target) -> Value {
        json!({ "namespace": target.spec.profile_data.get::<ClusterOptions>().and_then(|it| it.namespace.as_ref()) })
    }
}
