//! Its own keys, as an outside scheduler is told them.

use serde_json::{Value, json};

use super::keys::ClusterKeys;
use super::options::{Location, Options};
use crate::fleet::{Demand, Records, Target};
use crate::scheduler::own_keys::{OwnKeys, Term};

pub struct KcpKeys;

impl OwnKeys for KcpKeys {
    fn of_demand(&self, view: &Records, demand: &Demand) -> Value {
        let location =
            |it: &Location| json!({ "name": it.name, "workspace": it.workspace, "term": Term::new(view, &it.targets) });
        let locations = demand.policy.profile_data.get::<Options>().and_then(|it| it.locations.as_ref());
        json!({ "locations": locations.map(|all| Value::from_iter(all.iter().map(location))) })
    }

    fn of_target(&self, _view: &Records, target: &Target) -> Value {
        json!({ "evict_after_ms": target.spec.profile_data.get::<ClusterKeys>().and_then(|it| it.evict_after) })
    }
}
