//! Its own keys, as an outside scheduler is told them.

use serde_json::{Value, json};

use super::grades;
use super::keys::KarmadaSettings;
use super::options::{Affinity, ClusterOptions, Options};
use super::triggers::LastPass;
use crate::fleet::{Demand, Records, Target};
use crate::scheduler::own_keys::{Amounts, OwnKeys, Term};

impl OwnKeys for KarmadaSettings {
    fn of_scheduler(&self) -> Value {
        json!({ "failover": self.failover, "keep_empty": self.keep_empty, "purge": <&str>::from(self.purge) })
    }

    fn of_demand(&self, view: &Records, demand: &Demand) -> Value {
        let options = Options::of(&demand.policy);
        let weights = options.weights.as_ref().map(|all| {
            Value::from_iter(
                all.iter().map(|(term, weight)| json!({ "term": Term::new(view, term), "weight": weight })),
            )
        });
        let affinity = |it: &Affinity| json!({ "name": it.name, "tiers": Vec::from_iter(it.tiers.iter().map(|term| Term::new(view, term))) });
        let placed = demand
            .memo
            .get::<LastPass>()
            .map(|it| json!({ "affinity": it.affinity, "is_edited": it.is_edited(demand) }));
        json!({
            "strategy": Options::strategy(&demand.policy).map(<&str>::from),
            "weights": weights,
            "affinities": Value::from_iter(options.affinities.iter().map(affinity)),
            "uid": options.uid.as_ref().unwrap_or(view.demand_name(demand.id)),
            "priority": options.priority,
            "placed": placed,
        })
    }

    fn of_target(&self, view: &Records, target: &Target) -> Value {
        let models = target.spec.profile_data.get::<ClusterOptions>().into_iter().flat_map(|options| {
            let counts = grades::count(options, &view.catalog().targets[target.id].initial_load, &target.report);
            options.grades.iter().zip(counts)
        });
        let models = models
            .map(|(grade, nodes)| json!({ "free": Amounts::of_request(view.catalog(), &grade.floor), "nodes": nodes }));
        json!({ "models": Value::from_iter(models) })
    }
}
