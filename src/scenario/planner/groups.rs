//! Workloads that are placed as one. They have one policy, so the scenario may not give them several.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::fleet::{Catalog, Demand, DemandId, Name};
use crate::keys::{Diagnostic, Result};
use crate::scenario::plan::{Action, DemandAction, PlannedDemand};

fn are_placed_alike(one: &Demand, other: &Demand) -> bool {
    let (first, second) = (&one.policy, &other.policy);
    (one.clusters, &first.only, &first.selector, &first.affinity)
        == (other.clusters, &second.only, &second.selector, &second.affinity)
        && (&first.prefer, &first.tolerations, &first.spread) == (&second.prefer, &second.tolerations, &second.spread)
}

pub fn link(demands: &[PlannedDemand], catalog: &mut Catalog) -> Result<()> {
    let mut groups: BTreeMap<&Name, Vec<&Demand>> = BTreeMap::new();
    for PlannedDemand { record, .. } in demands {
        record.policy.rules.group.iter().for_each(|name| groups.entry(name).or_default().push(record));
    }
    for (name, members) in groups {
        let [first, others @ ..] = &members[..] else { continue };
        if let Some(other) = others.iter().find(|other| !are_placed_alike(first, other)) {
            let [first, other] = [first, other].map(|it| &catalog.demands[it.id].name);
            return Err(Diagnostic::new(format!(
                "{first} and {other} share the placement `{name}`, but not its policy"
            ))
            .help(
                "give them the same `clusters`, `only`, `selector`, `affinity`, `prefer`, `tolerations` and `spread`",
            ));
        }
        let ids: Arc<[DemandId]> = members.iter().map(|it| it.id).collect();
        ids.iter().filter(|_| !others.is_empty()).for_each(|id| catalog.demands[*id].group = Some(Arc::clone(&ids)));
    }
    Ok(())
}

/// `picks_one` says that the action is chaos, which strikes one of its workloads at a time.
pub fn require_whole(action: &Action, picks_one: bool, catalog: &Catalog) -> Result<()> {
    let Action::Demands(named, DemandAction::Edit { clusters, policy, .. }) = action else { return Ok(()) };
    for id in named.iter().filter(|_| clusters.is_some() || policy.is_some()) {
        let mut others = catalog.demands[*id].group.iter().flat_map(|all| all.iter()).filter(|other| *other != id);
        if let Some(other) = others.find(|other| picks_one || !named.contains(other)) {
            let [changed, other] = [id, other].map(|it| &catalog.demands[*it].name);
            return Err(Diagnostic::new(format!(
                "an event changes the policy of {changed}, but not of {other}, which shares its placement"
            ))
            .help("name all workloads of the placement in one [[event]]"));
        }
    }
    Ok(())
}
