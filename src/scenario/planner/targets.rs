//! Plans clusters and shards.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::context::{self, Context};
use crate::fleet::{
    Capacity, Catalog, Load, Name, Origin, Report, Target, TargetEntry, TargetId, TargetKind, TargetSpec, Time,
};
use crate::keys::{Group, Leaf, Result, Written};
use crate::profile::Profile;
use crate::scenario::plan::{PlannedDemand, PlannedTarget};
use crate::scenario::typed::ScenarioKeys;
use crate::scenario::typed::targets::{ClusterOnlyKeys, MAX_TARGETS, ShardKeys};

/// Clusters first, and then shards.
pub fn groups(keys: &ScenarioKeys) -> Result<Vec<Group<TargetKind>>> {
    let clusters = keys.cluster.iter().map(|it| (TargetKind::Cluster, it.span(), &it.target));
    let all = clusters.chain(keys.shard.iter().map(|it| (TargetKind::Shard, it.span(), &**it)));
    context::groups(
        all.map(|(kind, span, it)| (kind, span, &it.name, it.count.as_ref())),
        MAX_TARGETS,
        "clusters and shards",
    )
}

/// In name order.
pub fn plan(
    keys: &ScenarioKeys,
    groups: &[Group<TargetKind>],
    context: &mut Context,
    catalog: &mut Catalog,
) -> Result<Vec<PlannedTarget>> {
    let for_shards = ClusterOnlyKeys::default();
    let entries =
        keys.cluster.iter().map(|it| (&it.target, &it.cluster)).chain(keys.shard.iter().map(|it| (&**it, &for_shards)));
    let mut targets: Vec<PlannedTarget> = Vec::new();
    for ((keys, more), Group { kind, members, .. }) in entries.zip(groups) {
        if let Some(at) = keys.at.as_ref().filter(|_| keys.gone) {
            return Err(at.error("a target that is gone never joins").help("remove `at` or `gone`"));
        }
        let joins = Some(context.timeline.add_or_zero(keys.at.as_ref())?).filter(|_| !keys.gone);
        require_lists_for_groups(&keys.labels, keys)?;
        require_lists_for_groups(&more.properties, keys)?;
        let template = template(*kind, keys, more, context)?;
        for (index, name) in members.iter().enumerate() {
            let (id, name): (TargetId, Name) = (context.resolver.targets.id(name), name.clone());
            let (mut labels, properties) = (of_member(&keys.labels, index), of_member(&more.properties, index));
            if *kind == TargetKind::Shard {
                labels.entry("name".into()).or_insert_with(|| name.clone());
            }
            let spec = Arc::new(TargetSpec { labels, properties, ..TargetSpec::clone(&template.spec) });
            catalog.targets[id] = TargetEntry {
                name: name.clone(),
                origin: Origin::Declared,
                foreign: template.report.used.clone(),
                foreign_pending: template.report.pending.clone(),
                initial_load: template.report.used.clone(),
            };
            if joins > Some(Time::ZERO) {
                context.late_joiners.insert(id, name.clone());
            }
            targets.push(PlannedTarget { record: Target { id, name, spec, ..template.clone() }, joins });
        }
    }
    targets.sort_by_key(|target| target.record.id);
    Ok(targets)
}

/// What all the members of a group have in common.
fn template(kind: TargetKind, keys: &ShardKeys, more: &ClusterOnlyKeys, context: &mut Context) -> Result<Target> {
    let spec = TargetSpec {
        taints: more.taints.as_deref().cloned().unwrap_or_default(),
        purposes: more.purposes.iter().map(|name| Ok(context.purpose(name)?.name.clone())).collect::<Result<_>>()?,
        cordoned: keys.cordoned,
        ..TargetSpec::default()
    };
    let resources = &mut context.resolver.resources;
    let capacity = match &keys.capacity {
        Some(limits) => Capacity::listing(&resources.capacity(limits, |limit| *limit)?),
        None => Capacity::default(),
    };
    let (mut used, mut pending) = (Load::default(), Load::default());
    used.add(&resources.request(&more.used)?, 1);
    pending.add(&resources.request(&more.pending)?, 1);
    let report = Report { apis: more.apis.clone(), capacity, used, pending, ..Report::default() };
    let mut template = Target { kind, spec: Arc::new(spec), report, ..Target::default() };
    context.profiles.resolve(&more.profiles.0, Profile::resolve_cluster, &mut context.resolver, &mut template)?;
    context.warn_of_taints(more.taints.as_ref());
    Ok(template)
}

fn require_lists_for_groups<T>(table: &[Leaf<Written<Vec<T>>>], keys: &ShardKeys) -> Result<()> {
    table.iter().try_for_each(|Leaf { value: list, .. }| match list.len() {
        0 => Err(list.error("an empty list has nothing to deal")),
        2.. if keys.count.is_none() => {
            Err(list.error("a list is dealt round a group's members").help("add `count`, or give one value"))
        }
        _ => Ok(()),
    })
}

/// The members of a group take the values of each list in turn.
fn of_member<T: Clone>(table: &[Leaf<Written<Vec<T>>>], index: usize) -> BTreeMap<Name, T> {
    table.iter().map(|Leaf { name, value: list, .. }| (name.clone(), list[index % list.len()].clone())).collect()
}

/// A cluster on which a request is `placed` serves that request's purpose.
pub fn host_placed_requests(targets: &mut [PlannedTarget], demands: &[PlannedDemand]) {
    for demand in demands {
        let Some(purpose) = &demand.record.policy.purpose else { continue };
        for (id, _) in demand.placed.iter() {
            let host = targets.get_mut(usize::from(id)).map(|host| &mut host.record.spec);
            if let Some(spec) = host.filter(|spec| !spec.purposes.contains(&purpose.name)) {
                Arc::make_mut(spec).purposes.push(purpose.name.clone());
            }
        }
    }
}

/// Adds what is `placed` to each target's initial load, as far as it fits.
pub fn load_with_placed(targets: &[PlannedTarget], demands: &[PlannedDemand], catalog: &mut Catalog) {
    for demand in demands {
        let entry = &catalog.demands[demand.record.id];
        for (id, count) in demand.placed.iter() {
            let load = &mut catalog.targets[id].initial_load;
            let room =
                targets.get(usize::from(id)).map_or(0, |it| it.record.report.capacity.room(load, entry.request_on(id)));
            load.add(entry.request_on(id), room.clamp(0, entry.overrides.get(id).unwrap_or(count)));
        }
    }
}
